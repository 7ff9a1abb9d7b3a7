//! Mending the instructions whose meaning is plain under new types: those that move parts, and conversions that have
//! come to convert nothing.
//!
//! The invariant: a value keeps the type that it has, so its users are not disturbed. What can't be mended stays as it is.

use super::conversion::{add_value, convert, convert_constant};
use super::{Editor, retype};
use crate::analysis::typing;
use crate::spirv::module::{Words, encode};
use crate::spirv::{Id, Inst, Op, TypeId, words};

pub fn refit(editor: &mut Editor, inst: Inst) -> Option<()> {
    let module = &editor.db.module;
    let (op, result, id) = (module.op(inst), module.result_type(inst)?, module.result(inst));
    let mut operands = Words::from_slice(module.operands(inst));
    let type_of = |index: usize| module.type_of(module.operand(inst, index));
    let part_at =
        |whole, first: usize| typing::part_type(module, whole, operands.iter().skip(first).copied().map(Some));
    let converts = |op| matches!(op, Op::FConvert | Op::UConvert | Op::SConvert | Op::Bitcast | Op::CopyLogical);
    match op {
        _ if typing::first_index(op).is_some() => return retype::retype_chain(editor, inst),
        _ if converts(op) && type_of(0) == Some(result) => editor.pass_on(inst, Id(operands[0])),
        Op::SpecConstantOp if converts(Op::from_opcode(operands[0])) && type_of(1) == Some(result) => {
            editor.replace_uses(id?, Id(operands[1]), &[]);
            editor.discard(inst);
        }
        Op::UConvert | Op::SConvert
            if module.numeric(type_of(0))?.with_sign(false) == module.numeric(result)?.with_sign(false) =>
        {
            editor.db.module.rewrite(inst, &encode(Op::Bitcast, result, id, &operands))
        }
        Op::CompositeExtract if let Some(part) = part_at(type_of(0), 1).filter(|&it| it != result) => {
            let extracted = add_value(editor, inst, op, part, &operands);
            let converted = convert(editor, extracted, result, inst, 0, &mut 0)?;
            editor.db.module.rewrite(inst, &encode(Op::CopyObject, result, id, &words![converted]));
        }
        Op::CompositeInsert => {
            let part = part_at(Some(result), 2)?;
            operands[0] = convert(editor, Id(operands[0]), part, inst, 0, &mut 0)?.word();
            editor.db.module.rewrite(inst, &encode(op, result, id, &operands));
        }
        Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite => {
            for (index, part) in (0..).zip(&mut operands) {
                *part = convert_part(editor, inst, Id(*part), editor.db.module.part_type(result, Some(index))?)?.word();
            }
            editor.overwrite(inst, &encode(op, result, id, &operands), editor.db.module.flags(id));
        }
        _ => {}
    }
    Some(())
}

fn convert_part(editor: &mut Editor, whole: Inst, part: Id, ty: TypeId) -> Option<Id> {
    let module = &editor.db.module;
    // A vector may be built of shorter ones, which have changed as it has.
    let is_of_lanes = module.numeric_of(part).is_some_and(|own| Some(own.scalar()) == module.numeric(ty));
    match module.is_global(whole) {
        _ if is_of_lanes && module.numeric(module.result_type(whole)).is_some() => Some(part),
        true => convert_constant(editor, part, ty, 0),
        false => convert(editor, part, ty, whole, 0, &mut 0),
    }
}
