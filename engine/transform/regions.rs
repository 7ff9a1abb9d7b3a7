//! Which code can be moved or copied as a whole.
//!
//! A *region* runs from one instruction up to another at the same depth of control flow, with whole constructs between.

use std::iter::successors;

use enumerants::{Capability, StorageClass};
use rustc_hash::FxHashSet;

use super::placement::first_code;
use super::split;
use crate::analysis::{Db, dominance, handles};
use crate::spirv::decorations::DecorationFlags;
use crate::spirv::features::Missing;
use crate::spirv::{Id, Inst, Label, Module, Op};

/// How many blocks of one level are passed, wherever they stand, in the search for a region's end.
const NEAR: usize = 128;
/// SPIR-V's limit on the parameters of a function.
const MAX_PARAMETERS: usize = 255;

/// The instructions from `first` up to `end`, in the module's order, if they lead nowhere else but out of the function.
pub fn between(module: &Module, first: Inst, end: Inst) -> Option<Vec<Inst>> {
    let (mut found, mut pending, mut seen) = (Vec::new(), vec![first], FxHashSet::from_iter(module.block(first)));
    let (start, mut has_end) = (module.block(first)?, false);
    while let Some(from) = pending.pop() {
        let block = module.block(from).or(module.label(from))?;
        for inst in [from].into_iter().chain(module.after(from).take_while(|&it| module.block(it) == Some(block))) {
            if inst == end {
                has_end = true;
                break;
            }
            found.push(inst);
            if module.op(inst).is_branch() || module.op(inst).is_merge() {
                let labels = module.used_by(inst).filter(|&id| module.op_of(id) == Op::Label).map(Id::as_label);
                for label in labels {
                    (label != start).then_some(())?;
                    pending.extend(module.definition(label).filter(|_| seen.insert(label)));
                }
            }
        }
    }
    module.sort(&mut found);
    (has_end && found.first() == Some(&first)).then_some(found)
}

/// The values of other parts of the function that some code uses, and those of its own that others use.
pub fn crossing(module: &Module, code: &[Inst]) -> [Vec<Id>; 2] {
    let (within, mut seen): (FxHashSet<Inst>, FxHashSet<Id>) = (code.iter().copied().collect(), FxHashSet::default());
    let is_outer = |&id: &Id| {
        module.type_of(id).is_some()
            && module.definition(id).is_some_and(|it| !module.is_global(it) && !within.contains(&it))
    };
    let taken =
        code.iter().flat_map(|&inst| module.used_by(inst)).filter(is_outer).filter(|&id| seen.insert(id)).collect();
    let own = code.iter().filter(|&&inst| module.op(inst).has_type()).filter_map(|&inst| module.result(inst));
    [
        taken,
        own.filter(|&id| {
            module
                .users(id)
                .chain(module.annotations(id).filter(|&it| !module.is_global(it)))
                .any(|user| !within.contains(&user))
        })
        .collect(),
    ]
}

/// Whether a value can be kept in a local variable, or be passed to a function.
fn is_plain(db: &Db, id: Id) -> bool {
    let mut missing = Missing::new();
    db.module.numeric_of(id).is_some_and(|ty| db.features.require_arithmetic(ty, &mut missing).is_ok())
        && missing.is_empty()
        && !db.module.flags(id).contains(DecorationFlags::OTHER)
}

/// The instructions of a region, if it can be moved.
pub fn region(db: &Db, first: Inst, end: Inst, is_outlined: bool) -> Option<Vec<Inst>> {
    let module = &db.module;
    let is_start = |inst: Inst| {
        let block = module.block(inst).filter(|&block| module.loop_merge(block).is_none());
        block.and_then(|block| first_code(module, block)).is_some_and(|code| module.order(code) <= module.order(inst))
            && !(module.op(inst).is_terminator() && module.merge_before(inst).is_some())
            && !handles::strands_handle(db, inst)
    };
    // The way from one to the other passes over each construct as a whole.
    let onwards = |&block: &Label| {
        let branch = module.terminator(block)?;
        let leading = module.merge_before(branch).or((module.op(branch) == Op::Branch).then_some(branch))?;
        module.label_operand(leading, 0)
    };
    let may_lead_there = |&(step, block): &(usize, Label)| {
        step < NEAR || module.definition(block).is_some_and(|it| module.order(it) < module.order(end))
    };
    let level = successors(module.block(first), onwards).take(module.slot_count()).enumerate();
    let is_level = || level.take_while(may_lead_there).any(|(_, it)| Some(it) == module.block(end));
    let code = (is_start(first) && is_start(end) && is_level()).then(|| between(module, first, end))??;
    let within: FxHashSet<Inst> = code.iter().copied().collect();
    let stays_whole = |&inst: &Inst| match module.op(inst) {
        Op::Label => module.users(module.result(inst)).all(|user| within.contains(&user) || module.op(user) == Op::Phi),
        Op::Unknown | Op::ExtInst | Op::ShaderDebugInfo_DebugFunctionDefinition => false,
        op if op.is_debug_info() || op.is_terminator() && !op.is_branch() && op != Op::Unreachable => !is_outlined,
        _ => !module.is_pinned(module.result(inst)),
    };
    let [taken, given] = crossing(module, &code);
    let is_passed = |&id: &Id| {
        let is_memory = matches!(module.op_of(id), Op::Variable | Op::FunctionParameter) && module.flags(id).is_empty();
        let pointer = module.pointer(module.type_of(id)).filter(|it| it.class == StorageClass::Function as u32);
        is_plain(db, id)
            || is_memory && pointer.is_some() && !db.features.has(Capability::PhysicalStorageBufferAddresses)
    };
    let is_movable = code.iter().all(stays_whole)
        && given.iter().all(|&id| is_plain(db, id))
        && (!is_outlined || taken.len() <= MAX_PARAMETERS && taken.iter().all(is_passed));
    is_movable.then_some(code)
}

/// Whether the code of a region may stand before another instruction than the one that follows it.
pub fn may_move_to(db: &Db, code: &[Inst], anchor: Inst) -> bool {
    let module = &db.module;
    let ([taken, _], leaves) =
        (crossing(module, code), |&inst: &Inst| module.op(inst).is_terminator() && !module.op(inst).is_branch());
    module.function(anchor) == module.function(code[0])
        && taken.iter().all(|&id| dominance::is_available(db, id, anchor))
        && dominance::continues(db, anchor).is_some_and(|continues| !continues || !code.iter().any(leaves))
        && split::can_split(db, anchor)
}
