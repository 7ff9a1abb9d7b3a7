//! The operators of expressions, on numbers, constants and masks.

use std::cmp::Ordering;

use super::budget::Budget;
use super::context::{Context, bits_in};
use crate::language::BinaryOp::{self, *};
use crate::language::{UnaryOp, Value};
use crate::semantics::{Primitive, Term};
use crate::spirv::constants::{Lanes, integer_value};
use crate::spirv::{Class, Constant, Kind, Numeric};

/// Each known bit of a mask, with the parameters that the value carries for it.
pub fn parameters_by_bit(kind: Kind, mask: &Value) -> impl Iterator<Item = (u32, &[Value])> {
    let mut rest = mask.parameters();
    kind.parts(mask.as_enumerant(kind).unwrap_or(0)).flatten().map(move |bit| {
        let own;
        (own, rest) = rest.split_at(bit.parameters.len().min(rest.len()));
        (bit.value, own)
    })
}

fn holds(op: BinaryOp, ordering: Ordering) -> bool {
    match op {
        Less => ordering.is_lt(),
        LessEqual => ordering.is_le(),
        Greater => ordering.is_gt(),
        GreaterEqual => ordering.is_ge(),
        _ => ordering.is_eq() == (op == Equal),
    }
}

fn on_ints(op: BinaryOp, a: i128, b: i128) -> Option<i128> {
    match op {
        Add => a.checked_add(b),
        Subtract => a.checked_sub(b),
        Multiply => a.checked_mul(b),
        Divide => a.checked_div(b),
        Remainder => a.checked_rem(b),
        BitAnd => Some(a & b),
        BitOr => Some(a | b),
        BitXor => Some(a ^ b),
        ShiftLeft => a.checked_mul(2i128.checked_pow(b.try_into().ok()?)?),
        ShiftRight => Some(a.unbounded_shr(b.try_into().ok()?)),
        _ => None,
    }
}

fn on_floats(op: BinaryOp, a: f64, b: f64) -> Option<f64> {
    Some(match op {
        Add => a + b,
        Subtract => a - b,
        Multiply => a * b,
        Divide => a / b,
        _ => return None,
    })
}

fn on_masks(op: BinaryOp, a: &Value, b: &Value) -> Option<Value> {
    let kinds = |value: &Value| match value {
        Value::Enumerant(kind, ..) => vec![*kind],
        Value::Word(meanings) => meanings.iter().map(|word| word.kind).collect(),
        _ => Vec::new(),
    };
    let kind = kinds(a).into_iter().find(|&kind| kind.is_mask() && b.as_enumerant(kind).is_some())?;
    let bits = on_ints(op, a.as_enumerant(kind)?.into(), b.as_enumerant(kind)?.into())? as u32;
    let of = |bit: u32| {
        [a, b]
            .into_iter()
            .flat_map(|mask| parameters_by_bit(kind, mask))
            .find(|(own, parameters)| *own == bit && !parameters.is_empty())
    };
    let parameters: Vec<_> = kind
        .parts(bits)
        .flatten()
        .filter_map(|bit| of(bit.value))
        .flat_map(|(_, parameters)| parameters)
        .cloned()
        .collect();
    Some(Value::Enumerant(kind, bits, (!parameters.is_empty()).then(|| parameters.into())))
}

/// A constant with one lane from each call of `lane`.
pub fn lanewise<'a>(ty: Numeric, lane: impl Fn(usize) -> Option<Term<'a>>) -> Option<Value> {
    let lanes: Lanes = (0..ty.lanes.into()).map(|index| Some(lane(index)?.lane)).collect::<Option<_>>()?;
    Some(Value::Constant(Constant { ty, lanes }))
}

pub fn unary(cx: &Context, op: UnaryOp, value: &Value) -> Option<Value> {
    Some(match (op, value) {
        (UnaryOp::Not, Value::Bool(truth)) => Value::Bool(!truth),
        (UnaryOp::Not, Value::Int(int)) => Value::Int(!int),
        (UnaryOp::Not, Value::Enumerant(kind, bits, _)) => Value::enumerant(*kind, !bits),
        (UnaryOp::Negate, Value::Int(int)) => Value::Int(int.checked_neg()?),
        (UnaryOp::Negate, Value::Float(float)) => Value::Float(-float),
        (_, Value::Constant(constant)) => lanewise(constant.ty, |index| {
            let lane = cx.lane(constant, index);
            match (op, constant.ty.class) {
                (UnaryOp::Negate, Class::Float) => Some(lane.fneg()),
                (UnaryOp::Negate, _) => Some(lane.int(0) - lane),
                (UnaryOp::Not, class) => (class != Class::Float).then(|| !lane),
            }
        })?,
        _ => return None,
    })
}

#[inline]
pub fn binary(cx: &Context, budget: &mut Budget, op: BinaryOp, a: &Value, b: &Value) -> Option<Value> {
    match (a, b) {
        (Value::Int(x), Value::Int(y)) if op.is_ordering() || op.is_equality() => {
            Some(Value::Bool(holds(op, x.cmp(y))))
        }
        _ => on_any(cx, budget, op, a, b),
    }
}

fn on_any(cx: &Context, budget: &mut Budget, op: BinaryOp, a: &Value, b: &Value) -> Option<Value> {
    use Value::{Bool, Float, Int};
    let compares = op.is_ordering() || op.is_equality();
    match (op, a, b) {
        (In, _, Value::Table(entries)) => Some(Bool(look_up(cx, entries, a).is_some())),
        (In, Value::Text(part), Value::Text(whole)) => Some(Bool(whole.contains(&**part))),
        (In, ..) => Some(Bool(b.as_list()?.iter().any(|item| cx.same(a, item)))),
        (And | Or, Bool(_), _) => Some(b.clone()),
        (Range, ..) => {
            let (from, to) = (cx.integer(a)?, cx.integer(b)?);
            let count = to.saturating_sub(from).clamp(0, u32::MAX.into()) as u64;
            budget.spend(count.saturating_mul(16)).map(|()| Value::List((from..to).map(Int).collect()))
        }

        (_, Int(x), Int(y)) => on_ints(op, *x, *y).map(Int),
        (_, Float(x), Float(y)) if compares => Some(Bool(holds(op, x.partial_cmp(y)?))),
        (_, Float(x), Float(y)) => on_floats(op, *x, *y).map(Float),
        (BitAnd | BitOr | BitXor, Bool(x), Bool(y)) => on_ints(op, (*x).into(), (*y).into()).map(|bit| Bool(bit != 0)),
        (_, Value::Constant(_), Value::Constant(_) | Int(_) | Float(_) | Bool(_))
        | (_, Int(_) | Float(_) | Bool(_), Value::Constant(_)) => on_constants(cx, op, a, b),
        (Equal | NotEqual, ..) => Some(Bool(cx.same(a, b) == (op == Equal))),
        (_, Value::Constant(_), &Value::Enumerant(_, bits, _)) => on_constants(cx, op, a, &Int(bits.into())),
        (BitAnd | BitOr | BitXor, ..) => on_masks(op, a, b),
        _ => None,
    }
}

fn look_up(cx: &Context, entries: &[Value], key: &Value) -> Option<Value> {
    entries.iter().filter_map(Value::as_list).find(|entry| cx.same(key, &entry[0])).map(|entry| entry[1].clone())
}

/// Two constants at the wider of their widths; a bare number takes the other's type.
pub fn align(cx: &Context, a: &Value, b: &Value) -> Option<(Constant, Constant)> {
    let (first, second) = match (a, b) {
        (Value::Constant(x), Value::Constant(y)) => (x.ty, y.ty),
        (Value::Constant(only), _) | (_, Value::Constant(only)) => (only.ty, only.ty),
        _ => return None,
    };
    let lanes_agree = first.lanes == second.lanes || first.lanes.min(second.lanes) == 1;
    let ty = Numeric { width: first.width.max(second.width), lanes: first.lanes.max(second.lanes), ..first };
    let convert = |value| if let Value::Constant(constant) = convert(cx, value, ty)? { Some(constant) } else { None };
    (first.class == second.class && lanes_agree).then(|| convert(a).zip(convert(b)))?
}

fn on_constants(cx: &Context, op: BinaryOp, a: &Value, b: &Value) -> Option<Value> {
    if let Some(answer) = out_of_range(op, a, b) {
        return Some(Value::Bool(answer));
    }
    let (x, y) = align(cx, a, b)?;
    let ty = if op.is_ordering() || op.is_equality() { Numeric::BOOL.with_lanes(x.ty.lanes) } else { x.ty };
    lanewise(ty, |index| on_lanes(cx, op, x.ty, cx.lane(&x, index), cx.lane(&y, index)))
}

fn on_lanes<'a>(cx: &Context<'a>, op: BinaryOp, ty: Numeric, a: Term<'a>, b: Term<'a>) -> Option<Term<'a>> {
    let is_float = ty.class == Class::Float;
    let less = |a: Term<'a>, b| if is_float { a.flt(b) } else { a.less(b, ty.signed) };
    let at_most = |a: Term<'a>, b| if is_float { a.fle(b) } else { !b.less(a, ty.signed) };
    Some(match op {
        Equal => a.equals(b),
        NotEqual => !a.equals(b),
        Less => less(a, b),
        Greater => less(b, a),
        LessEqual => at_most(a, b),
        GreaterEqual => at_most(b, a),
        Add if is_float => a.fadd(b),
        Subtract if is_float => a.fsub(b),
        Multiply if is_float => a.fmul(b),
        Divide if is_float => a.fdiv(b),
        _ if is_float => return None,
        Add => a + b,
        Subtract => a - b,
        Multiply => a * b,
        Divide | Remainder if cx.domain.decide(b.is(0).lane) => return None,
        Divide if ty.signed => a.signed_div(b),
        Divide => a.unsigned_div(b),
        Remainder if ty.signed => a.signed_rem(b),
        Remainder => a.unsigned_rem(b),
        And | BitAnd => a & b,
        Or | BitOr => a | b,
        BitXor => a ^ b,
        ShiftLeft => a << b,
        ShiftRight if ty.signed => a.signed_shr(b),
        ShiftRight => a >> b,
        Range | In | As => return None,
    })
}

/// `value as ty`. A scalar fills every lane, and a vector keeps its lanes under a scalar type.
pub fn convert(cx: &Context, value: &Value, ty: Numeric) -> Option<Value> {
    let Value::Constant(from) = value else {
        let bits = match (value, ty.class) {
            (&Value::Int(int), Class::Int) => int as u64 & ty.mask(),
            (&Value::Int(int), Class::Float) => bits_in(&Value::Float(int as f64), ty)?,
            _ => bits_in(value, ty)?,
        };
        return Some(Value::Constant(cx.splat(ty, bits)));
    };
    let (to, signed) = (ty.width, from.ty.signed);
    let lanes =
        Some(from.ty.lanes.max(ty.lanes)).filter(|_| from.ty.lanes == ty.lanes || from.ty.lanes.min(ty.lanes) == 1)?;
    lanewise(ty.with_lanes(lanes), |index| {
        let lane = cx.lane(from, index);
        match (from.ty.class, ty.class) {
            (Class::Int | Class::Bool, Class::Int) | (Class::Bool, Class::Bool) => Some(lane.resize(to, signed)),
            (Class::Int, Class::Float) => Some(lane.map(Primitive::IntToFloat { to, signed })),
            (Class::Float, Class::Float) if to == lane.width => Some(lane),
            (Class::Float, Class::Float) => Some(lane.map(Primitive::FloatResize { to })),
            _ => None,
        }
    })
}

/// The answer to comparing a constant with a number that its type can't hold.
fn out_of_range(op: BinaryOp, a: &Value, b: &Value) -> Option<bool> {
    let (constant, number, flipped) = match (a, b) {
        (Value::Constant(constant), Value::Int(number)) => (constant, *number, false),
        (Value::Int(number), Value::Constant(constant)) => (constant, *number, true),
        _ => return None,
    };
    // Equality goes by bits, so -1 is in range for an unsigned constant too.
    let in_range = match bits_in(&Value::Int(number), constant.ty) {
        Some(bits) => op.is_equality() || integer_value(constant.ty, bits) == number,
        None => constant.ty.class != Class::Int,
    };
    let ordering = if flipped { number.cmp(&0) } else { 0.cmp(&number) };
    (!in_range && (op.is_ordering() || op.is_equality())).then(|| holds(op, ordering))
}

/// A number is compared with the ends, so that a long range costs nothing.
pub fn is_in_range(cx: &Context, budget: &mut Budget, [item, from, to]: [&Value; 3]) -> Option<bool> {
    if let Value::Int(number) = item {
        return Some((cx.integer(from)?..cx.integer(to)?).contains(number));
    }
    Some(binary(cx, budget, Range, from, to)?.as_list()?.iter().any(|it| cx.same(item, it)))
}

pub fn index(cx: &Context, whole: &Value, index: &Value) -> Option<Value> {
    let place = || usize::try_from(cx.integer(index)?).ok();
    match whole {
        Value::Table(entries) => look_up(cx, entries, index),
        Value::Constant(Constant { ty, lanes }) => {
            Some(Value::Constant(Constant::splat(ty.scalar(), *lanes.get(place()?)?)))
        }
        list => list.as_list()?.get(place()?).map(|item| cx.by_result(item)),
    }
}

/// The items or characters from one index up to another, or to the end, as far as there are any.
pub fn slice(cx: &Context, budget: &mut Budget, [whole, from, to]: [&Value; 3]) -> Option<Value> {
    let place = |index: &Value| usize::try_from(cx.integer(index)?).ok();
    let (from, to) = (place(from)?, if let Value::Absent = to { usize::MAX } else { place(to)? });
    if let Value::Text(text) = whole {
        budget.spend(text.len() as u64 / 16)?;
        return Some(Value::Text(String::from_iter(text.chars().take(to).skip(from)).into()));
    }
    let items = whole.as_list()?;
    let part = items.get(from..to.min(items.len())).unwrap_or_default();
    budget.spend(part.len() as u64).map(|()| Value::List(part.into()))
}
