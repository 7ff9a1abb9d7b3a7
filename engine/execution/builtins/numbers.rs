//! The builtins that compute with numbers, constants and lists.

use crate::execution::context::Context;
use crate::execution::operators;
use crate::execution::plan::planner::Planner;
use crate::language::{BinaryOp, UnaryOp, Value};
use crate::semantics::{Operation, Primitive, Term, is_ordinary};
use crate::spirv::{Class, Constant, Numeric};

pub fn is_power_of_two(Planner { cx, .. }: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    let constant = match arguments[0] {
        &Value::Int(int) => return Some(Value::Bool(int > 0 && int.count_ones() == 1)),
        Value::Constant(constant) => constant,
        _ => return None,
    };
    operators::lanewise(Numeric::BOOL.with_lanes(constant.ty.lanes), |index| {
        let a = cx.lane(constant, index);
        match constant.ty.class {
            // A normal float with no fraction bits, so that its reciprocal is exact.
            Class::Float => Some((a & a.float(f64::INFINITY)).equals(a) & !a.is(0) & !a.is_infinite()),
            Class::Int => Some(a.int(0).less(a, constant.ty.signed) & (a & (a - a.int(1))).is(0)),
            Class::Bool => None,
        }
    })
}

/// A function of a number, and of each lane of an integer constant, with that one's signedness.
fn on_integers<'a>(
    cx: &Context<'a>,
    value: &Value,
    on_number: impl Fn(i128) -> Option<i128>,
    on_lane: impl Fn(Term<'a>, bool) -> Option<Term<'a>>,
) -> Option<Value> {
    match value {
        &Value::Int(int) => on_number(int).map(Value::Int),
        Value::Constant(it) if it.ty.class == Class::Int => {
            operators::lanewise(it.ty, |index| on_lane(cx.lane(it, index), it.ty.signed))
        }
        _ => None,
    }
}

pub fn log2(Planner { cx, .. }: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    on_integers(
        cx,
        arguments[0],
        |int| Some(int.checked_ilog2()?.into()),
        |a, signed| cx.domain.decide(a.int(0).less(a, signed).lane).then(|| a.highest_one()),
    )
}

pub fn count_ones(Planner { cx, .. }: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    on_integers(
        cx,
        arguments[0],
        |int| Some(u64::try_from(int).ok()?.count_ones().into()),
        |a, _| Some(a.map(Primitive::CountOnes)),
    )
}

pub fn trailing_zeros(Planner { cx, .. }: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    on_integers(
        cx,
        arguments[0],
        |int| (int != 0).then(|| int.trailing_zeros().into()),
        |a, _| Some(a.trailing_zeros()),
    )
}

pub fn abs(Planner { cx, .. }: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    match arguments[0] {
        Value::Float(float) => Some(Value::Float(float.abs())),
        Value::Constant(it) if it.ty.class == Class::Float => {
            operators::lanewise(it.ty, |index| Some(cx.lane(it, index).fabs()))
        }
        value => on_integers(cx, value, i128::checked_abs, |a, signed| Some(if signed { a.abs() } else { a })),
    }
}

/// The least or the greatest, of two or of a list.
pub fn extreme(is_least: bool) -> impl Fn(&mut Planner, &[&Value]) -> Option<Value> {
    move |Planner { cx, .. }, arguments| {
        let of_two = |a: &Value, b: &Value| match (a, b) {
            (&Value::Int(a), &Value::Int(b)) => Some(Value::Int(if is_least { a.min(b) } else { a.max(b) })),
            (&Value::Float(a), &Value::Float(b)) => Some(Value::Float(if is_least { a.min(b) } else { a.max(b) })),
            _ => {
                let (a, b) = operators::align(cx, a, b)?;
                operators::lanewise(a.ty, |index| {
                    let (x, y) = (cx.lane(&a, index), cx.lane(&b, index));
                    let less = if a.ty.class == Class::Float { x.flt(y) } else { x.less(y, a.ty.signed) };
                    Some(if is_least { less.choose(x, y) } else { less.choose(y, x) })
                })
            }
        };
        let [list] = arguments else { return of_two(arguments[0], arguments[1]) };
        let (first, rest) = list.as_list()?.split_first()?;
        rest.iter().try_fold(first.clone(), |best, item| of_two(&best, item))
    }
}

pub fn with_sign(signed: bool) -> impl Fn(&mut Planner, &[&Value]) -> Option<Value> {
    move |_, arguments| match arguments[0] {
        &Value::Int(int) => Some(Value::Int(int)),
        Value::Constant(constant) => Some(Value::Constant(constant.clone().with_sign(signed))),
        _ => None,
    }
}

/// What an instruction gives by its stated meaning, if that is defined and no lane is one that devices treat apart.
pub fn evaluate(planner: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    let &Value::Op(op) = arguments[0] else { return None };
    let (cx, ty) = (&planner.cx, planner.numeric_of(arguments[1])?);
    let operands: Vec<Constant> = arguments[2].as_list()?.iter().map(|it| cx.constant_of(it)).collect::<Option<_>>()?;
    let outcomes = Operation { op, ty, operands: &operands, literals: &[] }.evaluate(cx.domain, cx.db.dialect())?;
    let result = Constant { ty, lanes: outcomes.iter().map(|it| it.value.lane).collect() };
    let floats = operands.iter().chain([&result]).filter(|it| it.ty.class == Class::Float);
    let lanes = floats.flat_map(|it| (0..it.lanes.len()).map(|lane| is_ordinary(cx.lane(it, lane))));
    let is_sure: Vec<_> = lanes.chain(outcomes.iter().map(|it| !it.undefined)).map(|it| it.lane).collect();
    (!cx.db.folding().rounds_otherwise && cx.domain.decide_all(&is_sure)).then_some(Value::Constant(result))
}

pub fn sum(Planner { cx, budget, .. }: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    arguments[0]
        .as_list()?
        .iter()
        .try_fold(Value::Int(0), |sum, item| operators::binary(cx, budget, BinaryOp::Add, &sum, item))
}

/// The items of a list, or else the value itself.
fn items(value: &Value) -> &[Value] {
    value.as_list().unwrap_or(std::slice::from_ref(value))
}

pub fn all(Planner { cx, .. }: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    Some(Value::Bool(items(arguments[0]).iter().all(|item| cx.is_true(item))))
}

pub fn any(Planner { cx, .. }: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    let negated: Option<Vec<_>> =
        items(arguments[0]).iter().map(|item| operators::unary(cx, UnaryOp::Not, item)).collect();
    Some(Value::Bool(!negated?.iter().all(|item| cx.is_true(item))))
}
