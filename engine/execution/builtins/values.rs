//! The builtins about a value or its type.

use crate::analysis::values;
use crate::execution::plan::planner::Planner;
use crate::language::Value;
use crate::semantics::known_bits::KnownBits;
use crate::semantics::typing::Type;
use crate::spirv::{Class, Constant, Kind, Numeric};

pub fn type_of(planner: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    planner.type_of(arguments[0]).map(Value::from)
}

pub fn element(planner: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    match planner.type_of(arguments[0]).or_else(|| planner.as_type(arguments[0]))? {
        Type::Numeric(ty) => Some(Value::Type(ty.scalar())),
        ty => planner.part_type(ty, None).map(Value::from),
    }
}

pub fn with_lanes(planner: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    let lanes =
        u8::try_from(planner.cx.integer(arguments[1])?).ok().filter(|lanes| Numeric::LANE_COUNTS.contains(lanes))?;
    Some(Value::Type(planner.numeric_of(arguments[0])?.with_lanes(lanes)))
}

pub fn width(planner: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    let ty = planner.type_of(arguments[0]).or_else(|| planner.as_type(arguments[0]))?;
    Some(Value::Int(planner.cx.scalar_of(ty)?.width.into()))
}

pub fn lanes(planner: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    Some(Value::Int(planner.numeric_of(arguments[0])?.lanes.into()))
}

pub fn is_of(class: Class) -> impl Fn(&mut Planner, &[&Value]) -> Option<Value> {
    move |planner, arguments| Some(Value::Bool(planner.numeric_of(arguments[0]).is_some_and(|ty| ty.class == class)))
}

pub fn is_signed(planner: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    Some(Value::Bool(planner.numeric_of(arguments[0]).is_some_and(|ty| ty.signed)))
}

pub fn opcode(Planner { cx, .. }: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    Some(Value::Op(match *arguments[0] {
        Value::Type(ty) => ty.op(),
        Value::Inst(inst) => cx.db.module.op(inst),
        ref value => cx.db.module.op_of(cx.id_of(value)?),
    }))
}

pub fn is_global(Planner { cx, .. }: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    cx.suppose(cx.id_of(arguments[0]).is_some_and(|id| cx.db.module.is_global_id(id)))
}

/// What the e-graph has made and nothing uses yet would have only the use at hand.
pub fn single_use(Planner { cx, .. }: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    cx.suppose(cx.id_of(arguments[0]).is_none_or(|id| values::has_single_use(cx.db, id)))
}

pub fn known_bits(are_ones: bool) -> impl Fn(&mut Planner, &[&Value]) -> Option<Value> {
    move |planner, arguments| {
        let (cx, ty) = (&planner.cx, planner.numeric_of(arguments[0]).filter(|ty| ty.class == Class::Int)?);
        let ty = ty.scalar().with_sign(false);
        let KnownBits { zeros, ones } = match *arguments[0] {
            Value::Class(class) => cx.classes().known_bits(class),
            Value::Id(id) if cx.sees_through => values::known_bits(cx.db, id),
            Value::Id(id) => values::nearby_known_bits(cx.db, id),
            _ => KnownBits { zeros: cx.splat(ty, 0).lanes[0], ones: cx.splat(ty, 0).lanes[0] },
        };
        Some(Value::Constant(Constant::splat(ty, if are_ones { ones } else { zeros })))
    }
}

pub fn is_stable(Planner { cx, .. }: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    Some(Value::Bool(match *arguments[0] {
        Value::Class(class) => cx.classes().is_stable(class),
        Value::Id(id) => values::is_stable(cx.db, id),
        ref value => matches!(value, Value::Constant(_)),
    }))
}

pub fn decorated(Planner { cx, draft, .. }: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    let decoration = arguments[1].as_enumerant(Kind::Decoration)?;
    let own = |id| Some(cx.db.module.find_decoration(id, decoration)?.inst);
    let found = cx.id_of(arguments[0]).and_then(own);
    draft.evidence.extend(found);
    cx.suppose(found.is_some())
}
