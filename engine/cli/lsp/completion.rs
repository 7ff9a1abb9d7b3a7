//! How the word at a place may go on.

use lsp_types::{CompletionItem, CompletionItemKind as Sort, CompletionList, TextEdit};

use super::context::{self, Call, word_at};
use super::document::{Document, Open, range_in};
use super::words::{declarations, meaning};
use crate::language::builtins::{Builtin, Role};
use crate::language::{Heading, Source, bundled};
use crate::spirv::grammar::Word;
use crate::spirv::{Kind, Op, classes};

/// Completion gives this many, and more as more is typed.
const MOST_OFFERED: usize = 200;

type Offers = Vec<(String, Sort)>;

fn offers(sort: Sort, names: impl IntoIterator<Item = impl Into<String>>) -> Offers {
    names.into_iter().map(|name| (name.into(), sort)).collect()
}

pub fn complete(document: &Document, offset: usize, open: &Open) -> CompletionList {
    let (text, declared) = (&*document.source.text, declarations(document, open));
    let line = text[..offset].rsplit('\n').next().unwrap_or_default();
    let path = line.strip_prefix("use \"");
    let typed = path.map_or(word_at(text, offset).start.min(offset), |path| offset - path.len())..offset;
    let (word, before) = (&text[typed.clone()], &line[..line.len() - typed.len()]);
    let kind = context::call_around(document, offset).and_then(enumerated_kind);
    let mut offered = match kind {
        _ if path.is_some() => offers(Sort::FILE, bundled::all().map(|source| source.name)),
        _ if word.starts_with(['%', '$']) => variables(document, typed.start),
        _ if before.ends_with('<') => types(),
        Some(kind) => offers(Sort::ENUM_MEMBER, kind.enumerants().iter().map(|it| it.name)),
        None if before.is_empty() => [offers(Sort::KEYWORD, context::ITEM_WORDS), anything(&declared)].concat(),
        None => anything(&declared),
    };
    offered.retain(|(name, _)| name.to_lowercase().starts_with(&word.to_lowercase()));
    let item = |(name, sort): (String, Sort)| CompletionItem {
        kind: Some(sort),
        detail: meaning(&name, &declared).map(|it| it.0),
        text_edit: Some(TextEdit::new(range_in(text, typed.clone()), name.clone()).into()),
        label: name,
        ..CompletionItem::default()
    };
    CompletionList {
        is_incomplete: offered.len() > MOST_OFFERED,
        items: offered.into_iter().take(MOST_OFFERED).map(item).collect(),
    }
}

/// That of the argument at hand, if it is one of a few names.
fn enumerated_kind(Call { name, argument }: Call) -> Option<Kind> {
    match (Op::from_name(name), Builtin::from_name(name).and_then(|it| it.roles().0.get(argument))) {
        (Some(op), _) => Some(op.info().operands.get(argument)?.kind).filter(|kind| kind.is_enumerated()),
        (_, Some(&Role::Enumerant(kind))) => Some(kind),
        _ => None,
    }
}

/// Those of the item, without the one that is being typed.
fn variables(document: &Document, typed: usize) -> Offers {
    let text = &*document.source.text;
    let others = context::words(text, context::item_around(document, typed)).into_iter().filter(|it| it.start != typed);
    offers(Sort::VARIABLE, std::collections::BTreeSet::from_iter(others.map(|word| &text[word])))
}

fn types() -> Offers {
    let scalars = ["bool", "u32", "i32", "f32", "u64", "i64", "f64", "u16", "i16", "f16", "u8", "i8"];
    let numeric = ["", "v2", "v3", "v4"].into_iter().flat_map(|lanes| scalars.map(|scalar| format!("{lanes}{scalar}")));
    let others = Op::names().filter(|name| name.starts_with("OpType")).map(String::from);
    offers(Sort::STRUCT, numeric.chain(others))
}

fn anything(declared: &[(Source, Heading)]) -> Offers {
    [
        offers(Sort::VARIABLE, declared.iter().map(|(_, it)| &it.name)),
        offers(Sort::FUNCTION, Builtin::ALL.iter().map(|it| it.name())),
        offers(Sort::CONSTRUCTOR, Op::names()),
        offers(Sort::CLASS, classes::names()),
        offers(Sort::ENUM_MEMBER, Word::all().chunk_by(|a, b| a.name == b.name).map(|it| it[0].name)),
    ]
    .concat()
}
