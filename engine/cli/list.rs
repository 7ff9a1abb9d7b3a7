//! `rewrite list`.

use miette::Result;
use serde_json::{Value as Json, json};

use super::arguments::Rules;
use super::console::Console;
use super::{Status, rules};
use crate::language::options::OptionDeclaration;
use crate::language::program::Rule;
use crate::language::{Duty, Program, Purpose, Span, Stage, Value};

pub fn run(arguments: &Rules, console: &Console) -> Result<Status> {
    let program = rules::compile(&arguments.rules, Purpose::Running, console)?;
    console.answer(&if console.is_json { format!("{:#}", to_json(&program)) } else { to_text(&program) });
    Ok(Status::Done)
}

pub fn to_json_value(value: &Value) -> Json {
    match value {
        Value::Bool(truth) => json!(truth),
        Value::Int(int) => serde_json::Number::from_i128(*int).into(),
        Value::Float(float) => json!(float),
        Value::Text(text) => json!(**text),
        Value::List(items) | Value::Table(items) => items.iter().map(to_json_value).collect(),
        Value::Word(meanings) => json!(meanings[0].name),
        Value::Enumerant(kind, number, _) => json!(kind.spell(*number)),
        Value::Op(op) => json!(op.to_string()),
        Value::Type(ty) => json!(ty.to_string()),
        _ => Json::Null,
    }
}

fn needs(rule: &Rule) -> Vec<String> {
    rule.needs.iter_names().map(|(name, _)| name.to_lowercase()).collect()
}

fn to_json(program: &Program) -> Json {
    let placed = |mut object: Json, span: Option<Span>| {
        let source = span.map(|span| (&program.sources[span.file], span.start));
        object["file"] = json!(source.map(|it| &it.0.name));
        object["line"] = json!(source.map(|it| it.0.line(it.1)));
        object
    };
    let rule = |it: &Rule| {
        placed(
            json!({ "name": it.name, "kind": it.kind.keyword(), "stage": it.stage.map(Stage::word), "duty": it.duty.map(Duty::word), "doc": it.doc, "needs": needs(it) }),
            Some(it.span),
        )
    };
    let option = |it: &OptionDeclaration| {
        placed(
            json!({ "name": it.name, "type": it.ty.name(), "default": to_json_value(&it.default), "doc": it.doc }),
            it.span,
        )
    };
    json!({
        "rules": program.rules.iter().map(rule).collect::<Vec<_>>(),
        "options": program.options.iter().map(option).collect::<Vec<_>>(),
    })
}

fn to_text(program: &Program) -> String {
    let options = program.options.iter().filter_map(|it| {
        Some((it.span?, "option", format!("{}: {} = {}", it.name, it.ty.name(), to_json_value(&it.default)), &it.doc))
    });
    let rules = program.rules.iter().map(|it| {
        let needs = if it.needs.is_empty() { String::new() } else { format!(" needs {}", needs(it).join(", ")) };
        let words = it.stage.map(Stage::word).into_iter().chain(it.duty.map(Duty::word));
        let stage: String = words.map(|word| format!(" {word}")).collect();
        (it.span, it.kind.keyword(), format!("{}{stage}{needs}", it.name), &it.doc)
    });
    let mut items: Vec<_> = options.chain(rules).collect();
    items.sort_by_key(|item| item.0);
    let mut text = String::new();
    for file in items.chunk_by(|a, b| a.0.file == b.0.file) {
        text += &format!("{}\n", program.sources[file[0].0.file].name);
        let width = file.iter().map(|item| item.2.len()).max().unwrap_or(0).min(48);
        for (_, kind, head, doc) in file {
            let line = format!("  {kind:<8} {head:<width$}  {}", crate::text::first_sentence(doc));
            text += &format!("{}\n", line.trim_end());
        }
    }
    if text.is_empty() { "no rules".into() } else { text }
}
