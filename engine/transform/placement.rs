//! Where instructions may stand: the first code of a block, the places beside an instruction, and declarations.

use rustc_hash::FxHashSet;

use crate::language::Position;
use crate::spirv::traits::Section;
use crate::spirv::{Id, Inst, Label, Module, Op};

/// The first instruction of a block after its phis and variables.
pub fn first_code(module: &Module, label: Label) -> Option<Inst> {
    module.after(module.last_of_head(label).or(module.definition(label))?).next()
}

/// The nearest place to one side of an instruction where code may stand, by the instruction that follows it.
pub fn beside(module: &Module, position: Position, at: Inst) -> Option<Inst> {
    let place = nearest(module, position, at)?;
    // It stays in the first block when that is cut, so it can't mark a place.
    let stays = module.op(place) == Op::ShaderDebugInfo_DebugFunctionDefinition;
    if stays { module.after(place).next() } else { Some(place) }
}

fn nearest(module: &Module, position: Position, at: Inst) -> Option<Inst> {
    let op = module.op(at);
    match op {
        Op::Function => first_code(module, module.labels(module.started_function(at)).next()?),
        Op::FunctionParameter => first_code(module, module.labels(module.function(at)).next()?),
        Op::Label => first_code(module, module.label(at)?),
        _ if op == Op::Phi || op.is_variable() => first_code(module, module.block(at)?),
        _ if module.block(at).is_none() => None,
        // These may stand among the phis and variables.
        _ if matches!(op, Op::Line | Op::NoLine | Op::Undef) || op.is_debug_info() => {
            let own = if position == Position::After { module.after(at).next() } else { Some(at) };
            let block = module.block(at)?;
            let place = first_code(module, block).into_iter().chain(own).max_by_key(|&inst| module.order(inst))?;
            // A line may also stand between blocks.
            let end = module.terminator(block).filter(|&end| module.order(end) >= module.order(place))?;
            if place == end { module.merge_before(end).or(Some(end)) } else { Some(place) }
        }
        _ if op.is_terminator() => module.merge_before(at).or(Some(at)),
        _ if position == Position::After && !op.is_merge() => module.after(at).next(),
        _ => Some(at),
    }
}

/// The instruction before which a new parameter goes. After a function, it is the last.
pub fn among_parameters(module: &Module, position: Position, at: Inst) -> Option<Inst> {
    // Lines may stand between them.
    let next = |ops: &[Op]| module.after(at).find(|&inst| ops.contains(&module.op(inst)));
    match (module.op(at), position) {
        (Op::FunctionParameter, Position::Before) => Some(at),
        (Op::FunctionParameter, Position::After) | (Op::Function, Position::Before) => {
            next(&[Op::FunctionParameter, Op::Label, Op::FunctionEnd])
        }
        (Op::Function, _) => next(&[Op::Label, Op::FunctionEnd]),
        _ => None,
    }
}

/// Moves declarations, and those that they use, before `limit`. Gives the ones that moved.
pub fn hoist_declarations(module: &mut Module, ids: &[Id], limit: Inst) -> Vec<Inst> {
    let (mut pending, mut late) = (ids.to_vec(), FxHashSet::default());
    let end = module.order(module.end_of(Section::Globals));
    // A type may hold a pointer that has only been announced, and that may lead back to it.
    let is_announced = |id: Id| {
        let announces =
            |user: Inst| module.op(user) == Op::TypeForwardPointer && module.order(user) < module.order(limit);
        module.op(limit).is_type() && module.op_of(id) == Op::TypePointer && module.users(id).any(announces)
    };
    while let Some(id) = pending.pop() {
        let is_late = |&inst: &Inst| (module.order(limit)..end).contains(&module.order(inst)) && !is_announced(id);
        if let Some(inst) = module.definition(id).filter(is_late).filter(|&inst| late.insert(inst)) {
            pending.extend(module.mentions(inst).iter().map(|mention| mention.id));
        }
    }
    let mut late: Vec<_> = late.into_iter().collect();
    module.sort(&mut late);
    // Where `limit` is among them, the others follow it.
    let stays = late.first() == Some(&limit);
    let next = if stays { module.after(limit).find(|inst| !late.contains(inst)) } else { Some(limit) };
    if let Some(next) = next.filter(|&next| module.order(next) < end) {
        late.iter().for_each(|&inst| module.move_before(inst, next));
    }
    late
}
