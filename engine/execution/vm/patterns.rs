//! The operations that match instructions and bind variables.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::frame::{CursorState, Frame};
use crate::analysis::values;
use crate::execution::context::Context;
use crate::execution::forms::{self, Origin};
use crate::execution::operators;
use crate::language::Value;
use crate::language::code::{Layout, Rest};
use crate::semantics::typing::Type;
use crate::spirv::decorations::DecorationFlags;
use crate::spirv::{Inst, Op};

/// Long runs of the operands of instructions, as lists. A struct's members may be matched once for each of them.
pub type LongLists = FxHashMap<(Inst, Range<usize>), Value>;
const LONG_LIST: usize = 32;

/// Finds the instructions that compute a value: the one that is written, and then those that it only copies.
#[inline]
pub fn open_forms(cx: &Context, cursor: &mut CursorState, value: &Value, op: Option<Op>, reads_operands: bool) {
    let (module, suits) = (&cx.db.module, |own: Op| op.is_none_or(|op| own.is_a(op)));
    match *value {
        Value::Class(class) => cx.classes().origins(class, op, &mut cursor.origins),
        Value::Inst(inst) if suits(module.op(inst)) => cursor.origins.push(Origin::Inst(inst)),
        Value::Type(ty) if suits(ty.op()) => cursor.origins.push(Origin::Type(ty)),
        Value::Id(id)
            if let Some(inst) = module.head(id)
                && (!cx.sees_through || !matches!(module.op(inst), Op::Load | Op::CopyObject)) =>
        {
            let inst = Some(inst).filter(|&inst| suits(module.op(inst)));
            let inst = if reads_operands { inst.and_then(|_| module.definition(id)) } else { inst };
            cursor.origins.extend(inst.map(Origin::Inst));
        }
        Value::Id(id) => {
            for id in values::trace(cx.db, id) {
                cursor.passed |= module.flags(id) & DecorationFlags::NON_UNIFORM;
                let inst = module.head(id).filter(|&inst| suits(module.op(inst)));
                let inst = if reads_operands { inst.and_then(|_| module.definition(id)) } else { inst };
                cursor.origins.extend(inst.map(Origin::Inst));
            }
        }
        _ => {}
    }
}

/// Puts the operands of the cursor's instruction in their registers, with the first two exchanged if it says so.
#[inline]
pub fn unpack_operands(
    cx: &Context,
    frame: &mut Frame,
    cursor: &mut CursorState,
    layout: &Layout,
    long_lists: &mut LongLists,
) -> Option<()> {
    let (origin, is_swapped) = (cursor.origins[cursor.next - 1], cursor.is_second);
    let place = |index: usize| if is_swapped && index < 2 { index ^ 1 } else { index };
    if let Origin::Inst(inst) = origin
        && cursor.prefix == 0
    {
        let (op, words) = (cx.db.module.op(inst), cx.db.module.operands(inst));
        if let Some(ids) = op.plain_ids(words.len()) {
            (!is_swapped || op.is_commutative() && ids >= 2 && words[0] != words[1]).then_some(())?;
            let operand = |index| forms::plain_operand(words, ids, place(index));
            let others = frame.unpack_ends(layout, words.len(), operand)?;
            if let Rest::Listed(rest) = layout.rest {
                let list = || Value::List(others.clone().map(operand).collect());
                let is_kept = others.len() > LONG_LIST && !is_swapped;
                frame.set(
                    rest,
                    if is_kept {
                        long_lists.entry((inst, others.clone())).or_insert_with(list).clone()
                    } else {
                        list()
                    },
                );
            }
            return Some(());
        }
    }
    let (operands, op) = (&mut cursor.values, cx.op(origin));
    operands.truncate(cursor.prefix);
    // An entry point may list thousands of variables, and be matched for each. Any first two may be exchanged.
    cx.operands(origin, layout.deciding().max(2), operands);
    let differ = match operands[..] {
        [Value::Id(a), Value::Id(b), ..] => a != b,
        [Value::Class(a), Value::Class(b), ..] => a != b,
        _ => false,
    };
    (!is_swapped || differ && op.is_commutative()).then_some(())?;
    frame.unpack(layout, operands.len(), |index| std::mem::take(&mut operands[place(index)]))
}

/// Makes an extended instruction look like the `OpExtInst` that it is: its set and its number come first.
pub fn unextend(cx: &Context, cursor: &mut CursorState, op: Op) -> Option<()> {
    let import = cx.db.module.find_import(op.set()?)?;
    cursor.values.clear();
    cursor.values.extend([Value::Id(import), Value::Int(op.info().number.into())]);
    cursor.prefix = 2;
    Some(())
}

/// What `$name` binds.
pub fn known(cx: &Context, value: &Value, reads_signed: Option<bool>) -> Option<Value> {
    match value {
        Value::Id(_) | Value::Class(_) => match cx.constant_of(value) {
            Some(constant) => Some(Value::Constant(match reads_signed {
                Some(signed) => constant.with_sign(signed),
                None => constant,
            })),
            // A constant matrix, array or struct has no lanes to compute with, but can be passed on.
            None if cx.type_of(value).or_else(|| cx.as_type(value)).and_then(Type::numeric).is_some() => None,
            None => cx.id_of(value).filter(|&id| cx.db.module.op_of(id).is_constant()).map(|_| value.clone()),
        },
        Value::Inst(_) => Some(cx.by_result(value)).filter(Value::is_id).and_then(|id| known(cx, &id, reads_signed)),
        Value::List(items) if items.iter().any(|item| matches!(item, Value::Id(_) | Value::Class(_))) => {
            items.iter().map(|item| known(cx, item, reads_signed)).collect::<Option<_>>().map(Value::List)
        }
        _ => Some(value.clone()),
    }
}

/// The parameters of some bits of a mask that has them, and has no others if `exact`.
pub fn mask_parameters(value: &Value, bits: u32, exact: bool) -> Option<Value> {
    let &Value::Enumerant(kind, own, _) = value else { return None };
    let wanted = operators::parameters_by_bit(kind, value).filter(|(bit, _)| bits & bit != 0);
    (own & bits == bits && (!exact || own == bits))
        .then(|| Value::List(wanted.flat_map(|(_, parameters)| parameters).cloned().collect()))
}
