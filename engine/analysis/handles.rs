//! Where a block may be cut, given that a handle must be used in the block that makes it.
//!
//! After a cut the editor makes each handle again where it is used. A handle that can't be made again is *stuck*, and
//! no cut may come between it and its last user.

use std::ops::RangeInclusive;

use enumerants::StorageClass;

use super::db::{Analysis, Db};
use crate::spirv::log::Part;
use crate::spirv::traits::Effect;
use crate::spirv::{Id, Inst, Label, Module, Op};

/// How many handles are followed from one that is made of others.
const MAX_DEPTH: usize = 8;

/// Whether an instruction gives a handle, and would give the same anywhere from the same operands.
pub fn is_repeatable(module: &Module, inst: Inst) -> bool {
    let (op, pointer) = (module.op(inst), module.type_of(module.operand(inst, 0)));
    module.is_handle(module.result_type(inst))
        && match op {
            Op::Load if module.has_image_handles_only && module.pointer(pointer).is_none() => false,
            Op::Load => module.storage_class(pointer) == Some(StorageClass::UniformConstant as u32),
            _ if module.has_image_handles_only => matches!(op, Op::SampledImage | Op::Image | Op::CopyObject),
            _ => op.effect() == Effect::Computes && op != Op::Phi,
        }
}

/// Whether a value is a handle that must stay in the block where it is.
pub fn is_stuck(module: &Module, id: Id) -> bool {
    !module.has_image_handles_only && is_stuck_within(module, id, MAX_DEPTH, false)
}

/// The same once variables have become values, as they must before Vulkan takes a module that has handles in them.
pub fn stays_stuck(module: &Module, id: Id) -> bool {
    !module.has_image_handles_only && is_stuck_within(module, id, MAX_DEPTH, true)
}

fn loads_own_variable(module: &Module, inst: Inst) -> bool {
    let class = module.storage_class(module.type_of(module.operand(inst, 0))).and_then(StorageClass::from_u32);
    module.op(inst) == Op::Load && matches!(class, Some(StorageClass::Function | StorageClass::Private))
}

fn is_stuck_within(module: &Module, id: Id, depth: usize, promotes: bool) -> bool {
    let is_local_handle = |&inst: &Inst| module.block(inst).is_some() && module.is_handle(module.result_type(inst));
    let Some(inst) = module.definition(id).filter(is_local_handle) else { return false };
    let is_beside = |&part: &Id| module.definition(part).is_some_and(|it| module.block(it) == module.block(inst));
    // An unknown user can't be given another id.
    module.is_pinned(id)
        || !(is_repeatable(module, inst) || promotes && loads_own_variable(module, inst))
        || module
            .used_by(inst)
            .filter(is_beside)
            .any(|part| depth == 0 || is_stuck_within(module, part, depth - 1, promotes))
}

/// The stretches of a block in which it can't be cut: each from a stuck handle to its last user. They are sorted, and
/// don't overlap.
struct Uncuttable(Vec<RangeInclusive<Inst>>);

impl Analysis for Uncuttable {
    type Scope = Label;

    fn depends_on(block: Label) -> Part {
        Part::Block(block.id())
    }

    fn compute(db: &Db, block: Label) -> Uncuttable {
        let module = &db.module;
        let mut spans: Vec<RangeInclusive<Inst>> = Vec::new();
        for inst in module.block_body(block).filter(|_| !module.has_image_handles_only) {
            // What an unknown instruction defines may be a handle.
            let unknown = (module.op(inst) == Op::Unknown).then(|| module.used_by(inst)).into_iter().flatten();
            let stuck = module.result(inst).filter(|&id| is_stuck(module, id));
            let users =
                unknown.filter(|&id| module.definition(id).is_none()).chain(stuck).flat_map(|id| module.users(id));
            let beside = users.filter(|&user| module.block(user) == Some(block) && !module.op(user).is_debug_info());
            let Some(last) = beside.max_by_key(|&user| module.order(user)) else { continue };
            match spans.last_mut() {
                Some(open) if module.order(inst) <= module.order(*open.end()) => {
                    *open = *open.start()..=std::cmp::max_by_key(last, *open.end(), |&user| module.order(user));
                }
                _ => spans.push(inst..=last),
            }
        }
        Uncuttable(spans)
    }
}

/// Whether a cut before an instruction would part a handle from its users for good.
pub fn strands_handle(db: &Db, at: Inst) -> bool {
    let (module, Some(block)) = (&db.module, db.module.block(at)) else { return false };
    let Uncuttable(spans) = &*db.get(block);
    let next = spans.partition_point(|span| module.order(*span.end()) < module.order(at));
    spans.get(next).is_some_and(|span| module.order(*span.start()) < module.order(at))
}
