//! Where the instructions of a plan go.

use rspirv::spirv::StorageClass;

use crate::language::Position;
use crate::matching::plan::{Operand, Plan, Step};
use crate::spirv::opcodes::{Section, Traits};
use crate::spirv::{Id, Inst, Module, Op};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Section(Section),
    Parameters,
    /// Among the variables at the start of the function.
    Variables,
    /// Among the phis at the start of the block.
    Phis,
    /// Where the matched code is, or where `before` or `after` says.
    Code,
}

impl Place {
    pub fn of(step: &Step) -> Place {
        let is_local =
            matches!(step.operands.first(), Some(&Operand::Literal(class)) if class == StorageClass::Function as u32);
        match step.op {
            Op::Phi if step.directive.is_none() => Place::Phis,
            Op::FunctionParameter => Place::Parameters,
            op if op.is_variable() && is_local => Place::Variables,
            op if op.is_variable() || op.has(Traits::UNDEFINED) => Place::Section(Section::Globals),
            op => op.section().map_or(Place::Code, Place::Section),
        }
    }
}

/// Whether the plan computes something from the value that it matched, which must then stay.
pub fn builds_on(module: &Module, plan: &Plan, root: Inst) -> bool {
    let id = module.result(root);
    let computes = |step: &&Step| !matches!(Place::of(step), Place::Section(section) if section < Section::Globals);
    let mut operands = plan.steps.iter().filter(computes).flat_map(|step| &step.operands);
    operands.any(|operand| matches!(*operand, Operand::Id(used) if used == id))
}

/// The first block of a function.
pub fn entry_block(module: &Module, function: Id) -> Option<Id> {
    module.body(function).find(|&inst| module.op(inst) == Op::Label).map(|label| module.result(label))
}

/// The first instruction of a block after its phis and variables.
pub fn first_code(module: &Module, label: Id) -> Option<Inst> {
    let is_head = |op: Op| op == Op::Phi || op.is_variable();
    let is_between = |op: Op| matches!(op, Op::Line | Op::NoLine | Op::Undef) || op.is_debug_info();
    let head = module.block_body(label).take_while(|&inst| is_head(module.op(inst)) || is_between(module.op(inst)));
    let last = head.filter(|&inst| is_head(module.op(inst))).last();
    module.after(last.or(module.definition(label))?).next()
}

/// The instruction before which the code for a match goes. `None` outside functions.
pub fn anchor(module: &Module, plan: &Plan, root: Inst) -> Option<Inst> {
    beside(module, if builds_on(module, plan, root) { Position::After } else { Position::Before }, root)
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
        Op::Function => first_code(module, entry_block(module, module.result(at))?),
        Op::FunctionParameter => first_code(module, entry_block(module, module.function(at)?)?),
        Op::Label => first_code(module, module.result(at)),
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
