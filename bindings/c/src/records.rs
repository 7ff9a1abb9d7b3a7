//! The records that rules emit, as plain structs.

use std::ffi::c_char;
use std::ptr::null;

use crate::reports::Arena;

/// Which field of a value holds it.
#[repr(C)]
pub enum ValueKind {
    /// None: the rule has left it empty.
    Null,
    /// `integer`, as 0 or 1.
    Bool,
    /// `integer`.
    Int,
    /// `integer`, cast to `uint64_t`. It is above `INT64_MAX`.
    LargeInt,
    /// `number`.
    Float,
    /// `text`.
    Text,
    /// `items` and `item_count`.
    List,
}

/// That of a field of a record.
#[repr(C)]
pub struct Value {
    kind: ValueKind,
    integer: i64,
    number: f64,
    text: *const c_char,
    items: *const *const Value,
    item_count: usize,
}

/// What a rule has emitted. Its fields are in the order of its declaration.
#[repr(C)]
pub struct Record {
    name: *const c_char,
    fields: *const *const c_char,
    values: *const *const Value,
    field_count: usize,
}

impl Arena {
    pub fn record(&mut self, record: &engine::Record) -> Record {
        Record {
            name: self.string(&*record.name),
            fields: self.list(record.fields.iter().map(|(name, _)| &**name)),
            values: self.values(record.fields.iter().map(|(_, value)| value)),
            field_count: record.fields.len(),
        }
    }

    fn values<'a>(&mut self, values: impl Iterator<Item = &'a engine::Value>) -> *const *const Value {
        let values = Vec::from_iter(values.map(|value| self.value(value)));
        let (count, start) = (values.len(), self.array(values));
        self.array((0..count).map(|index| start.wrapping_add(index)).collect())
    }

    fn value(&mut self, value: &engine::Value) -> Value {
        let empty =
            Value { kind: ValueKind::Null, integer: 0, number: 0.0, text: null(), items: null(), item_count: 0 };
        match *value {
            engine::Value::Bool(truth) => Value { kind: ValueKind::Bool, integer: truth.into(), ..empty },
            engine::Value::Int(int) if int > i64::MAX.into() => {
                Value { kind: ValueKind::LargeInt, integer: int as i64, ..empty }
            }
            engine::Value::Int(int) => Value { kind: ValueKind::Int, integer: int as i64, ..empty },
            engine::Value::Float(number) => Value { kind: ValueKind::Float, number, ..empty },
            engine::Value::Text(ref text) => Value { kind: ValueKind::Text, text: self.string(text), ..empty },
            engine::Value::List(ref items) => {
                Value { kind: ValueKind::List, items: self.values(items.iter()), item_count: items.len(), ..empty }
            }
            _ => empty,
        }
    }
}
