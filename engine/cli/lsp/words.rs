//! What an editor asks of the word at a place: how it may go on, what it means, and where it comes from.

use std::ops::Range;

use lsp_types::*;

use super::document::{Document, Open, range_in, resolve};
use super::uris::PathStyle;
use crate::language::builtins::Builtin;
use crate::language::{self, Heading, Source};
use crate::spirv::Op;
use crate::spirv::grammar::{Count, Word};

/// Completion gives this many, and more as more is typed.
const MOST_OFFERED: usize = 200;

fn is_letter(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// With its `%` or `$`, or with the name of its instruction set.
fn word_at(text: &str, offset: usize) -> Range<usize> {
    let offset = offset + usize::from(text[offset..].starts_with(['%', '$']));
    let mut start = text[..offset].trim_end_matches(is_letter).len();
    let mut end = text.len() - text[offset..].trim_start_matches(is_letter).len();
    if let Some(set) = text[..start].strip_suffix('.').filter(|it| it.ends_with(is_letter)) {
        start = set.trim_end_matches(is_letter).len();
    } else if let Some(name) = text[end..].strip_prefix('.').filter(|it| it.starts_with(is_letter)) {
        end = text.len() - name.trim_start_matches(is_letter).len();
    }
    start - usize::from(text[..start].ends_with(['%', '$']))..end
}

/// The named items of a file and of those that it uses.
fn declarations(document: &Document, open: &Open) -> Vec<(Source, Heading)> {
    let sources = [document.source.clone()].into_iter().chain(document.used(open));
    let of_source = |source: Source| language::headings(&source.text).into_iter().map(move |it| (source.clone(), it));
    sources.flat_map(of_source).filter(|(_, it)| !it.is_use && !it.name.is_empty()).collect()
}

fn signature(op: Op) -> String {
    let operands = op.info().operands.iter().map(|it| match it.count {
        Count::One => format!("{:?}", it.kind),
        Count::ZeroOrOne => format!("{:?}?", it.kind),
        Count::ZeroOrMore => format!("{:?}..", it.kind),
    });
    format!("{op}{}({})", if op.has_type() { "<TYPE>" } else { "" }, operands.collect::<Vec<_>>().join(", "))
}

pub fn complete(document: &Document, offset: usize, open: &Open) -> CompletionList {
    let text = &*document.source.text;
    let typed = word_at(text, offset).start.min(offset)..offset;
    let (start, declared) = (text[typed.clone()].to_lowercase(), declarations(document, open));
    let names = declared.iter().map(|(_, it)| (it.name.as_str(), CompletionItemKind::VARIABLE));
    let names = names
        .chain(Builtin::ALL.iter().map(|it| (it.name(), CompletionItemKind::FUNCTION)))
        .chain(Op::names().map(|name| (name, CompletionItemKind::CONSTRUCTOR)))
        .chain(Word::all().chunk_by(|a, b| a.name == b.name).map(|it| (it[0].name, CompletionItemKind::ENUM_MEMBER)));
    let item = |(name, kind): (&str, _)| CompletionItem {
        label: name.into(),
        kind: Some(kind),
        detail: meaning(name, &declared).map(|it| it.0),
        text_edit: Some(TextEdit::new(range_in(text, typed.clone()), name.into()).into()),
        ..CompletionItem::default()
    };
    let items: Vec<_> =
        names.filter(|it| it.0.to_lowercase().starts_with(&start)).take(MOST_OFFERED).map(item).collect();
    CompletionList { is_incomplete: items.len() == MOST_OFFERED, items }
}

/// How a word is used, and what is said of it.
fn meaning(word: &str, declared: &[(Source, Heading)]) -> Option<(String, String)> {
    if let Some((source, heading)) = declared.iter().find(|it| it.1.name == word) {
        let first_line = source.text[heading.span.start..heading.span.end].lines().next()?;
        return Some((first_line.into(), heading.doc.clone()));
    }
    let of_enumerant = || {
        let kinds = Word::meanings(word).iter().map(|it| format!("{:?} {}", it.kind, it.value));
        Some((word.into(), kinds.reduce(|all, kind| format!("{all}, or {kind}"))?))
    };
    let of_builtin = || Builtin::from_name(word).map(|it| (it.signature(), it.doc().into()));
    Op::from_name(word).map(|op| (signature(op), String::new())).or_else(of_builtin).or_else(of_enumerant)
}

pub fn hover(document: &Document, offset: usize, open: &Open) -> Option<Hover> {
    let (text, word) = (&*document.source.text, word_at(&document.source.text, offset));
    let (usage, doc) = meaning(&text[word.clone()], &declarations(document, open))?;
    let contents = MarkupContent { kind: MarkupKind::Markdown, value: format!("```rules\n{usage}\n```\n{doc}") };
    Some(Hover { contents: HoverContents::Markup(contents), range: Some(range_in(text, word)) })
}

pub fn definition(document: &Document, offset: usize, open: &Open) -> Option<Location> {
    let (text, word) = (&*document.source.text, word_at(&document.source.text, offset));
    let (name, around) = (&text[word.clone()], document.headings.iter().rfind(|it| it.span.start <= offset));
    let (source, bytes) = match around {
        Some(item) if item.is_use && offset < item.span.end => {
            (resolve(&document.source, &item.name, open).ok()?, 0..0)
        }
        // A variable is bound where its item first has it.
        Some(item) if name.starts_with(['%', '$']) => {
            let starts = text[item.span.start..].match_indices(name).map(|it| item.span.start + it.0);
            (document.source.clone(), starts.map(|start| word_at(text, start)).find(|it| text[it.clone()] == *name)?)
        }
        _ => {
            let (source, heading) = declarations(document, open).into_iter().find(|it| it.1.name == name)?;
            (source, heading.name_span.start..heading.name_span.end)
        }
    };
    let uri = if source.key == document.source.key {
        document.uri.clone()
    } else {
        PathStyle::NATIVE.uri_of(source.key.to_str()?)?
    };
    Some(Location::new(uri, range_in(&source.text, bytes)))
}
