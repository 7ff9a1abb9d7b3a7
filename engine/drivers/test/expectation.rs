//! What the rules have given, written as the right side of a test.

use super::{Sample, fragment, listing, term};
use crate::drivers::apply::Applied;
use crate::execution::{Datum as Value, Record};
use crate::language::Program;
use crate::language::program::Test;
use crate::spirv::disassemble;
use crate::spirv::names::Names;

pub fn of(program: &Program, test: &Test, input: &Sample, applied: &Applied) -> Option<String> {
    let Applied { db, findings, tally, .. } = applied;
    if let Some(first) = findings.first() {
        return Some(format!("{} {}", first.severity.word(), quoted(&first.message)));
    }
    Some(match input.function {
        _ if tally.omissions.iter().any(|it| it.is_error(program, false)) => return None,
        _ if !tally.records.is_empty() => of_records(&tally.records),
        _ if tally.fired.is_empty() => "unchanged".into(),
        Some(function) => term::of_function(&db.module, function),
        None => of_module(test, input, applied)?,
    })
}

pub fn of_records(records: &[Record]) -> String {
    let line = |it: &Record| format!("    {}({}),\n", it.name, listed(it.fields.iter().map(|(_, value)| value)));
    format!("[\n{}]", String::from_iter(records.iter().map(line)))
}

fn listed<'a>(values: impl IntoIterator<Item = &'a Value>) -> String {
    let written = values.into_iter().map(|value| match value {
        Value::Null => "[][0]".into(),
        Value::Bool(truth) => truth.to_string(),
        Value::Int(int) => int.to_string(),
        Value::Float(float) => format!("{float:?}"),
        Value::Text(text) => quoted(text),
        Value::List(items) => format!("[{}]", listed(items)),
    });
    Vec::from_iter(written).join(", ")
}

fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' | '{' | '}' => quoted.extend(['\\', character]),
            '\n' => quoted += "\\n",
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}

/// The shortest of three texts that is completed to the module.
fn of_module(test: &Test, input: &Sample, applied: &Applied) -> Option<String> {
    let module = &applied.db.module;
    let names = Names::friendly_after(module, &input.names);
    let whole = Vec::from_iter(module.instructions().map(|inst| disassemble::instruction(module, inst, &names)));
    let is_kept = |line: &String, level: usize| match level {
        0 => !fragment::is_implied_declaration(line) && !fragment::is_implied_frame(line),
        1 => !fragment::is_implied_declaration(line),
        _ => true,
    };
    let mut texts = (0..3)
        .map(|level| String::from_iter(whole.iter().filter(|it| is_kept(it, level)).map(|it| format!("    {it}\n"))));
    let is_faithful = |text: &String| {
        fragment::complete(text, test.environment).is_ok_and(|(sample, _)| {
            let [wanted, found] = listing::align(&sample, module);
            wanted == found
        })
    };
    texts.find(is_faithful).map(|text| format!("\"\"\"\n{text}\"\"\""))
}
