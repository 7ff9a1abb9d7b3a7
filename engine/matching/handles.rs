//! Where a block may be cut, given that a handle must be used in the block that makes it.
//!
//! After a cut the editor makes each handle again where it is used. A handle that can't be made again is *stuck*, and
//! no cut may come between it and its last user.

use std::ops::RangeInclusive;

use rspirv::spirv::StorageClass;

use crate::spirv::opcodes::Effect;
use crate::spirv::{Id, Inst, Module, Op};

/// How many handles are followed from one that is made of others.
const MAX_DEPTH: usize = 8;

/// Whether an instruction gives a handle, and would give the same anywhere from the same operands.
pub fn is_repeatable(module: &Module, inst: Inst) -> bool {
    let (op, pointer) = (module.op(inst), module.type_of(module.operand(inst, 0)));
    module.is_handle(module.result_type(inst))
        && match op {
            Op::Load => module.storage_class(pointer) == Some(StorageClass::UniformConstant as u32),
            _ if module.has_image_handles_only => matches!(op, Op::SampledImage | Op::Image | Op::CopyObject),
            _ => op.effect() == Effect::Computes && op != Op::Phi,
        }
}

/// Whether a value is a handle that must stay in the block where it is.
pub fn is_stuck(module: &Module, id: Id) -> bool {
    !module.has_image_handles_only && is_stuck_within(module, id, MAX_DEPTH)
}

fn is_stuck_within(module: &Module, id: Id, depth: usize) -> bool {
    let is_local_handle = |&inst: &Inst| module.block(inst).is_some() && module.is_handle(module.result_type(inst));
    let Some(inst) = module.definition(id).filter(is_local_handle) else { return false };
    let is_beside = |&part: &Id| module.definition(part).is_some_and(|it| module.block(it) == module.block(inst));
    // An unknown user can't be given another id.
    module.is_pinned(id)
        || !is_repeatable(module, inst)
        || module.used_by(inst).filter(is_beside).any(|part| depth == 0 || is_stuck_within(module, part, depth - 1))
}

/// The places in a block, by [`Module::order`], before which it can't be cut. They are sorted and don't overlap.
pub fn uncuttable(module: &Module, block: Id) -> Vec<RangeInclusive<u64>> {
    let mut spans: Vec<RangeInclusive<u64>> = Vec::new();
    for inst in module.block_body(block).filter(|_| !module.has_image_handles_only) {
        // What an unknown instruction defines may be a handle.
        let unknown = (module.op(inst) == Op::Unknown).then(|| module.used_by(inst)).into_iter().flatten();
        let stuck = Some(module.result(inst)).filter(|&id| is_stuck(module, id));
        let users = unknown.filter(|&id| module.definition(id).is_none()).chain(stuck).flat_map(|id| module.uses(id));
        let beside = users.filter(|&(user, _)| module.block(user) == Some(block) && !module.op(user).is_debug_info());
        let Some(last) = beside.map(|(user, _)| module.order(user)).max() else { continue };
        match spans.last_mut() {
            Some(open) if open.contains(&module.order(inst)) => *open = *open.start()..=last.max(*open.end()),
            _ => spans.push(module.order(inst) + 1..=last),
        }
    }
    spans
}
