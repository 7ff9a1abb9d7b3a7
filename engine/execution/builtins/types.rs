//! The builtins that take types and constants as they are declared, however odd.

use crate::execution::context::Context;
use crate::execution::plan::planner::Planner;
use crate::language::Value;
use crate::spirv::constants::literal_bits;
use crate::spirv::{Class, Id, Module, Op};

fn declaration<'a>(cx: &Context<'a>, ty: &Value) -> Option<(Op, &'a [u32])> {
    cx.db.module.definition_of(cx.id_of(ty)?)
}

fn has_components(op: Op) -> bool {
    matches!(op, Op::TypeVector | Op::TypeVectorIdEXT | Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV)
}

pub fn parts(Planner { cx, budget, .. }: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    let is_uniform =
        |op| matches!(op, Op::TypeArray | Op::TypeRuntimeArray | Op::TypeMatrix | Op::TypeNodePayloadArrayAMDX);
    let parts = match (arguments[0], declaration(cx, arguments[0])) {
        (Value::Type(ty), _) if ty.lanes > 1 => return Some(Value::List([Value::Type(ty.scalar())].into())),
        (_, Some((Op::TypeStruct, members))) => members,
        (_, Some((op, operands))) if has_components(op) || is_uniform(op) => &operands[..1],
        _ => &[],
    };
    budget.spend(parts.len() as u64).map(|()| Value::List(parts.iter().map(|&part| Value::Id(Id(part))).collect()))
}

fn scalar(cx: &Context, ty: &Value) -> Value {
    match ty {
        Value::Type(ty) => Value::Type(ty.scalar()),
        _ if let Some((_, operands)) = declaration(cx, ty).filter(|&(op, _)| has_components(op)) => {
            Value::Id(Id(operands[0]))
        }
        _ => ty.clone(),
    }
}

pub fn scalar_type(Planner { cx, .. }: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    Some(scalar(cx, arguments[0]))
}

pub fn scalar_width(Planner { cx, .. }: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    Some(Value::Int(match scalar(cx, arguments[0]) {
        Value::Type(ty) if ty.class != Class::Bool => ty.width.into(),
        ty if let Some((Op::TypeInt | Op::TypeFloat, &[width, ..])) = declaration(cx, &ty) => width.into(),
        _ => 0,
    }))
}

pub fn vector_size(Planner { cx, .. }: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    Some(Value::Int(match arguments[0] {
        Value::Type(ty) => ty.lanes.into(),
        ty => match declaration(cx, ty) {
            Some((Op::TypeVector, &[_, size, ..])) => size.into(),
            Some((Op::TypeVectorIdEXT, &[_, size, ..])) => integer(&cx.db.module, Id(size)).unwrap_or_default().into(),
            _ => 1,
        },
    }))
}

fn integer(module: &Module, id: Id) -> Option<u64> {
    let is_fixed =
        matches!(module.op_of(id), Op::Constant | Op::ConstantNull) && module.op_of(module.type_of(id)) == Op::TypeInt;
    let (_, words) = is_fixed.then(|| module.definition_of(id))??;
    Some(literal_bits(words))
}

pub fn literal_value(Planner { cx, .. }: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    Some(Value::Int(integer(&cx.db.module, cx.id_of(arguments[0])?)?.into()))
}
