//! The requests about the word at a place: how it may go on, what it means, where it is declared and where it is used.

use std::ops::Range;

use lsp_types::*;
use miette::{IntoDiagnostic, Result};

use super::bundled::Copies;
use super::document::{Document, Open, range_in, resolve};
use super::uris::PathStyle;
use crate::authoring::context::{self, word_at};
use crate::authoring::{self, Category, Meaning, Offer};
use crate::language::Source;

pub fn completion(document: &Document, offset: usize, open: &Open) -> CompletionList {
    let text = &*document.source.text;
    let completions = authoring::complete(text, offset, &document.vocabulary(open));
    let range = range_in(text, completions.typed);
    let item = |Offer { name, category, meaning }| CompletionItem {
        kind: Some(match category {
            Category::File => CompletionItemKind::FILE,
            Category::Keyword => CompletionItemKind::KEYWORD,
            Category::Enumerant => CompletionItemKind::ENUM_MEMBER,
            Category::Type => CompletionItemKind::STRUCT,
            Category::Builtin => CompletionItemKind::FUNCTION,
            Category::Opcode => CompletionItemKind::CONSTRUCTOR,
            Category::Class => CompletionItemKind::CLASS,
            _ => CompletionItemKind::VARIABLE,
        }),
        detail: meaning.map(|it| it.usage),
        text_edit: Some(TextEdit::new(range, name.clone()).into()),
        label: name,
        ..CompletionItem::default()
    };
    CompletionList {
        is_incomplete: completions.is_incomplete,
        items: completions.offers.into_iter().map(item).collect(),
    }
}

pub fn hover(document: &Document, offset: usize, open: &Open) -> Option<Hover> {
    let (text, word) = (&*document.source.text, word_at(&document.source.text, offset));
    let Meaning { usage, doc } = document.vocabulary(open).meaning(&text[word.clone()])?;
    let contents = MarkupContent { kind: MarkupKind::Markdown, value: format!("```rules\n{usage}\n```\n{doc}") };
    Some(Hover { contents: HoverContents::Markup(contents), range: Some(range_in(text, word)) })
}

pub fn signature_help(document: &Document, offset: usize, open: &Open) -> Option<SignatureHelp> {
    let call = context::call_around(&document.source.text, offset)?;
    let Meaning { usage: label, doc } = document.vocabulary(open).meaning(call.name)?;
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
        _ if name.starts_with(['%', '$']) => {
            (document.source.clone(), occurrences(text, context::item_around(text, offset), name).into_iter().next()?)
        }
        _ => {
            let vocabulary = document.vocabulary(open);
            let (source, heading) = vocabulary.declaration(name)?;
            (source.clone(), heading.name_span.start..heading.name_span.end)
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
        _ if name.starts_with(['%', '$']) => vec![(document.source.clone(), context::item_around(text, offset))],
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
