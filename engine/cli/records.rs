//! Records as JSON.

use serde_json::{Map, Value, json};

use crate::execution::{Datum, Record};
use crate::language::Program;

/// A list of objects for each kind of record that the rules declare.
pub fn to_json(program: &Program, records: &[Record]) -> Value {
    let mut lists = Map::from_iter(program.records.iter().map(|it| (it.ty.name.to_string(), json!([]))));
    for Record { name, fields } in records {
        let object = Map::from_iter(fields.iter().map(|(name, value)| (name.to_string(), value_to_json(value))));
        lists
            .get_mut(&**name)
            .and_then(Value::as_array_mut)
            .into_iter()
            .for_each(|list| list.push(object.clone().into()));
    }
    lists.into()
}

fn value_to_json(value: &Datum) -> Value {
    match value {
        Datum::Null => Value::Null,
        Datum::Bool(truth) => json!(truth),
        Datum::Int(int) => serde_json::Number::from_i128(*int).into(),
        // JSON has no number for these.
        Datum::Float(float) if !float.is_finite() => json!(float.to_string()),
        Datum::Float(float) => json!(float),
        Datum::Text(text) => json!(text),
        Datum::List(items) => items.iter().map(value_to_json).collect(),
    }
}
