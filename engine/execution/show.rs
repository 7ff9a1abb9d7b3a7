//! Values as messages show them.

use super::context::Context;
use crate::analysis::values;
use crate::language::Value;
use crate::spirv::names::Names;
use crate::spirv::{Inst, disassemble};

/// A value by the instruction that it comes from, if there is one.
pub fn describe(cx: &Context, value: &Value) -> String {
    let (db, shown) = (cx.db, show(cx, value, &mut Vec::new()));
    let origin =
        cx.id_of(value).and_then(|id| db.module.definition(if cx.sees_through { values::origin(db, id) } else { id }));
    let text = origin.map(|inst| disassemble::instruction(&db.module, inst, &db.get::<Names>(())));
    format!("`{}`", text.unwrap_or(shown))
}

/// A value as a message shows it.
///
/// The instructions that it names are added to `evidence`.
pub fn show(cx: &Context, value: &Value, evidence: &mut Vec<Inst>) -> String {
    match value {
        Value::Absent => "nothing".into(),
        Value::Bool(truth) => truth.to_string(),
        Value::Int(int) => int.to_string(),
        Value::Float(float) => format!("{float:?}"),
        Value::Text(text) => text.to_string(),
        Value::Word(meanings) => meanings[0].name.into(),
        Value::Enumerant(kind, number, _) => kind.spell(*number).unwrap_or_else(|| number.to_string()),
        Value::Op(op) => op.to_string(),
        Value::Constant(constant) => constant.to_string(),
        Value::Inst(inst) if cx.id_of(value).is_none() => {
            evidence.push(*inst);
            cx.db.module.op(*inst).to_string()
        }
        Value::List(items) | Value::Table(items) => {
            items.iter().map(|item| show(cx, item, evidence)).collect::<Vec<_>>().join(", ")
        }
        _ if let Some(id) = cx.id_of(value) => {
            evidence.extend(cx.db.module.definition(id));
            cx.db.get::<Names>(()).of(id)
        }
        Value::Type(numeric) => numeric.to_string(),
        _ => "a new value".into(),
    }
}
