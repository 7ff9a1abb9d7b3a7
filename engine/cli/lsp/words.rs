//! What an editor asks of the word at a place: what it means, where it comes from, and where it is used.

use std::ops::Range;

use lsp_types::*;
use miette::{IntoDiagnostic, Result};

use super::bundled::Copies;
use super::context::{self, word_at};
use super::document::{Document, Open, range_in, resolve};
use super::uris::PathStyle;
use crate::language::builtins::Builtin;
use crate::language::{self, Heading, Source};
use crate::spirv::grammar::{Count, Word};
use crate::spirv::{Op, classes};

/// The named items of a file and of those that it uses.
pub fn declarations(document: &Document, open: &Open) -> Vec<(Source, Heading)> {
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

/// How a word is used, and what is said of it.
pub fn meaning(word: &str, declared: &[(Source, Heading)]) -> Option<(String, String)> {
    if let Some((source, heading)) = declared.iter().find(|it| it.1.name == word) {
        let first_line = source.text[heading.span.start..heading.span.end].lines().next()?;
        return Some((first_line.into(), heading.doc.clone()));
    }
    let of_enumerant = || {
        let kinds = Word::meanings(word).iter().map(|it| format!("{:?} {}", it.kind, it.value));
        Some((word.into(), kinds.reduce(|all, kind| format!("{all}, or {kind}"))?))
    };
    let of_builtin = || Builtin::from_name(word).map(|it| (it.signature(), it.doc().into()));
    let of_class =
        || classes::members(word).map(|ops| (word.into(), Vec::from_iter(ops.iter().map(Op::to_string)).join(", ")));
    Op::from_name(word)
        .map(|op| (signature(op), String::new()))
        .or_else(of_builtin)
        .or_else(of_class)
        .or_else(of_enumerant)
}

pub fn hover(document: &Document, offset: usize, open: &Open) -> Option<Hover> {
    let (text, word) = (&*document.source.text, word_at(&document.source.text, offset));
    let (usage, doc) = meaning(&text[word.clone()], &declarations(document, open))?;
    let contents = MarkupContent { kind: MarkupKind::Markdown, value: format!("```rules\n{usage}\n```\n{doc}") };
    Some(Hover { contents: HoverContents::Markup(contents), range: Some(range_in(text, word)) })
}

pub fn signature_help(document: &Document, offset: usize, open: &Open) -> Option<SignatureHelp> {
    let call = context::call_around(document, offset)?;
    let (label, doc) = meaning(call.name, &declarations(document, open))?;
    let parameters = parameters_in(&label);
    let repeats = |last: &Range<usize>| label[last.clone()].ends_with("..");
    let active =
        if parameters.last().is_some_and(repeats) { call.argument.min(parameters.len() - 1) } else { call.argument };
    let parameter = |bytes: Range<usize>| {
        let offsets = [bytes.start, bytes.end].map(|end| label[..end].encode_utf16().count() as u32);
        ParameterInformation { label: ParameterLabel::LabelOffsets(offsets), documentation: None }
    };
    let (parameters, active_parameter) = (Some(parameters.into_iter().map(parameter).collect()), Some(active as u32));
    let signature =
        SignatureInformation { label, documentation: Some(Documentation::String(doc)), parameters, active_parameter };
    Some(SignatureHelp { signatures: vec![signature], active_signature: Some(0), active_parameter })
}

/// What the commas part in the first parentheses.
fn parameters_in(usage: &str) -> Vec<Range<usize>> {
    let (mut parameters, mut depth, mut start) = (Vec::new(), 0, 0);
    for (at, character) in usage.char_indices() {
        depth += i32::from(character == '(');
        if depth == 1 && matches!(character, '(' | ',' | ')') {
            parameters.extend((character != '(' && start < at).then_some(start..at));
            start = usage.len() - usage[at + 1..].trim_start().len();
        }
        depth -= i32::from(character == ')');
        if character == ')' && depth == 0 {
            break;
        }
    }
    parameters
}

/// Where a word stands in a part of a text.
fn occurrences(text: &str, bytes: Range<usize>, word: &str) -> Vec<Range<usize>> {
    context::words(text, bytes).into_iter().filter(|it| text[it.clone()] == *word).collect()
}

type Place = (Source, Range<usize>);

fn declaration(document: &Document, offset: usize, open: &Open) -> Option<Place> {
    let text = &*document.source.text;
    let name = &text[word_at(text, offset)];
    Some(match document.headings.iter().rfind(|it| it.span.start <= offset) {
        Some(item) if item.is_use && offset < item.span.end => {
            (resolve(&document.source, &item.name, open).ok()?, 0..0)
        }
        // A variable is bound where its item first has it.
        _ if name.starts_with(['%', '$']) => (
            document.source.clone(),
            occurrences(text, context::item_around(document, offset), name).into_iter().next()?,
        ),
        _ => {
            let (source, heading) = declarations(document, open).into_iter().find(|it| it.1.name == name)?;
            (source, heading.name_span.start..heading.name_span.end)
        }
    })
}

fn locate((source, bytes): Place, open: &Open, copies: &Copies) -> Result<Option<Location>> {
    let uri = match open.values().find(|it| it.source.key == source.key) {
        Some(document) => Some(document.uri.clone()),
        None => copies.path_of(&source).into_diagnostic()?.to_str().and_then(|path| PathStyle::NATIVE.uri_of(path)),
    };
    Ok(uri.map(|uri| Location::new(uri, range_in(&source.text, bytes))))
}

pub fn definition(document: &Document, offset: usize, open: &Open, copies: &Copies) -> Result<Option<Location>> {
    declaration(document, offset, open).map_or(Ok(None), |place| locate(place, open, copies))
}

/// For a variable, those in its item. For a declaration, those in its file and in the open files that use that.
pub fn references(
    document: &Document,
    offset: usize,
    open: &Open,
    copies: &Copies,
    with_declaration: bool,
) -> Result<Vec<Location>> {
    let text = &*document.source.text;
    let (name, declared) = (&text[word_at(text, offset)], declaration(document, offset, open));
    let whole = |source: &Source| (source.clone(), 0..source.text.len());
    let searched: Vec<Place> = match &declared {
        _ if name.starts_with(['%', '$']) => vec![(document.source.clone(), context::item_around(document, offset))],
        None => vec![whole(&document.source)],
        Some((home, _)) => {
            let mut users = Vec::from_iter(open.values().filter(|it| it.used(open).any(|used| used.key == home.key)));
            users.sort_by_key(|it| it.uri.as_str());
            [home].into_iter().chain(users.iter().map(|it| &it.source)).map(whole).collect()
        }
    };
    let mut found = Vec::new();
    for (source, bytes) in searched {
        let is_declaration =
            |bytes: &Range<usize>| declared.as_ref().is_some_and(|it| it.0.key == source.key && it.1 == *bytes);
        for bytes in
            occurrences(&source.text, bytes, name).into_iter().filter(|it| with_declaration || !is_declaration(it))
        {
            found.extend(locate((source.clone(), bytes), open, copies)?);
        }
    }
    Ok(found)
}
