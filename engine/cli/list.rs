//! `rewrite list`.

use std::path::PathBuf;

use miette::Result;
use serde_json::{Value as Json, json};

use super::console::Console;
use super::{Status, rules};
use crate::language::options::OptionDeclaration;
use crate::language::program::Rule;
use crate::language::records::RecordDeclaration;
use crate::language::{Duty, Program, Purpose, Source, Span, Stage, Value, bundled};

pub fn run(paths: &[PathBuf], console: &Console) -> Result<Status> {
    let all_patches = format!("{}{}", bundled::PREFIX, bundled::PATCHES);
    let is_overview = paths.iter().all(|path| path.to_string_lossy().trim_end_matches('/') == all_patches);
    let patches = Vec::from_iter(bundled::patches().filter(|_| is_overview).map(|it| PathBuf::from(it.name)));
    let program = rules::compile(if is_overview { &patches } else { paths }, Purpose::Running, console)?;
    console.answer(&match console.is_json {
        true => format!("{:#}", to_json(&program)),
        false => to_text(&program, is_overview),
    });
    Ok(Status::Done)
}

/// The first sentence of the comment that a file starts with.
fn purpose(source: &Source) -> String {
    let comment = Vec::from_iter(source.text.lines().map_while(|line| line.strip_prefix("// ")));
    crate::text::first_sentence(&comment.join(" "))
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
    let record = |it: &RecordDeclaration| {
        let fields =
            Vec::from_iter(it.ty.fields.iter().map(|field| json!({ "name": *field.name, "type": field.type_name() })));
        placed(json!({ "name": *it.ty.name, "fields": fields, "doc": it.doc }), Some(it.span))
    };
    let files =
        program.sources.iter().filter(|it| it.is_asked_for).map(|it| json!({ "name": it.name, "doc": purpose(it) }));
    json!({
    "files": files.collect::<Vec<_>>(),
    "records": program.records.iter().map(record).collect::<Vec<_>>(),
    "rules": program.rules.iter().map(rule).collect::<Vec<_>>(),
        "options": program.options.iter().map(option).collect::<Vec<_>>(),
    })
}

/// An overview has what each file is for, and its options alone.
fn to_text(program: &Program, is_overview: bool) -> String {
    let options = program.options.iter().filter_map(|it| {
        Some((it.span?, "option", format!("{}: {} = {}", it.name, it.ty.name(), to_json_value(&it.default)), &it.doc))
    });
    let rules = program.rules.iter().map(|it| {
        let needs = if it.needs.is_empty() { String::new() } else { format!(" needs {}", needs(it).join(", ")) };
        let words = it.stage.map(Stage::word).into_iter().chain(it.duty.map(Duty::word));
        let stage: String = words.map(|word| format!(" {word}")).collect();
        (it.span, it.kind.keyword(), format!("{}{stage}{needs}", it.name), &it.doc)
    });
    let records = program.records.iter().map(|it| {
        let fields = Vec::from_iter(it.ty.fields.iter().map(|field| format!("{}: {}", field.name, field.type_name())));
        (it.span, "record", format!("{}({})", it.ty.name, fields.join(", ")), &it.doc)
    });
    let mut items: Vec<_> = options.chain(records.chain(rules).filter(|_| !is_overview)).collect();
    items.sort_by_key(|item| item.0);
    let mut text = String::new();
    for (index, source) in program.sources.iter().enumerate() {
        let file =
            &items[items.partition_point(|it| it.0.file < index)..items.partition_point(|it| it.0.file <= index)];
        text += &match is_overview {
            true if source.is_asked_for => format!("{}  {}\n", source.name, purpose(source)),
            false if !file.is_empty() => format!("{}\n", source.name),
            _ => continue,
        };
        let width = file.iter().map(|item| item.2.len()).max().unwrap_or(0).min(48);
        for (_, kind, head, doc) in file {
            let line = format!("  {kind:<8} {head:<width$}  {}", crate::text::first_sentence(doc));
            text += &format!("{}\n", line.trim_end());
        }
    }
    if text.is_empty() { "no rules".into() } else { text }
}
