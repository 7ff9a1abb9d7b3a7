//! The records that rules emit, as plain data.

use std::sync::Arc;

use super::context::Context;
use super::show;
use crate::language;
use crate::language::options::OptionType;
use crate::language::records::RecordType;
use crate::spirv::constants::integer_value;
use crate::spirv::numbers::float_value;
use crate::spirv::{Class, Constant};

/// What a rule has emitted.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Record {
    /// That of its `record` declaration.
    pub name: Arc<str>,
    /// Each with its name, in the order of the declaration.
    pub fields: Vec<(Arc<str>, Value)>,
}

/// The value of a field of a [`Record`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// The rule has left the field empty.
    Null,
    /// A boolean.
    Bool(bool),
    /// A signed or an unsigned integer of up to 64 bits.
    Int(i128),
    /// A float of any width.
    Float(f64),
    /// A string, or the name of an enumerant, an opcode, a type or an id.
    Text(String),
    /// A list, a tuple, or the lanes of a vector.
    List(Vec<Value>),
}

impl Record {
    /// The value of the field with that name.
    pub fn get(&self, field: &str) -> Option<&Value> {
        self.fields.iter().find(|(name, _)| **name == *field).map(|(_, value)| value)
    }

    /// Says which field a value doesn't suit, if any.
    pub(super) fn new(cx: &Context, ty: &RecordType, values: &[language::Value]) -> Result<Record, String> {
        let mut fields = Vec::with_capacity(values.len());
        for (field, value) in ty.fields.iter().zip(values) {
            let shown = || show::show(cx, value, &mut Vec::new());
            let typed = match (field.ty, Value::of(cx, value)) {
                (_, Some(Value::Null)) => Some(Value::Null),
                (Some(OptionType::Text), Some(_)) => Some(Value::Text(shown())),
                (Some(OptionType::Float), Some(Value::Int(int))) => Some(Value::Float(int as f64)),
                (None, plain)
                | (Some(OptionType::Bool), plain @ Some(Value::Bool(_)))
                | (Some(OptionType::Int), plain @ Some(Value::Int(_)))
                | (Some(OptionType::Float), plain @ Some(Value::Float(_)))
                | (Some(OptionType::List | OptionType::Table), plain @ Some(Value::List(_))) => plain,
                _ => None,
            };
            let unsuited = || {
                format!(
                    "the field `{}` of `{}` is of type `{}`, and is given {}",
                    field.name,
                    ty.name,
                    field.type_name(),
                    shown()
                )
            };
            fields.push((field.name.clone(), typed.ok_or_else(unsuited)?));
        }
        Ok(Record { name: ty.name.clone(), fields })
    }
}

impl Value {
    /// `None` for what has no name or number yet, and for a number past 64 bits.
    fn of(cx: &Context, value: &language::Value) -> Option<Value> {
        use language::Value::*;
        Some(match *value {
            Absent => Value::Null,
            Bool(truth) => Value::Bool(truth),
            Int(int) => (i64::MIN.into()..=u64::MAX.into()).contains(&int).then_some(Value::Int(int))?,
            Float(float) => Value::Float(float),
            Constant(ref constant) => Value::of_constant(constant),
            List(ref items) | Table(ref items) => {
                Value::List(items.iter().map(|it| Value::of(cx, it)).collect::<Option<_>>()?)
            }
            New(_) => return None,
            _ => Value::Text(show::show(cx, value, &mut Vec::new())),
        })
    }

    fn of_constant(Constant { ty, lanes }: &Constant) -> Value {
        let lane = |&bits: &u64| match ty.class {
            Class::Bool => Value::Bool(bits != 0),
            Class::Int => Value::Int(integer_value(*ty, bits)),
            Class::Float => Value::Float(float_value(ty.width, bits)),
        };
        if let [only] = &lanes[..] { lane(only) } else { Value::List(lanes.iter().map(lane).collect()) }
    }
}
