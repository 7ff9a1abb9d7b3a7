//! How the word at a place may go on.

use std::collections::BTreeSet;
use std::ops::Range;

use super::context::{self, Call, word_at};
use super::highlighting::Category;
use super::vocabulary::{Meaning, Vocabulary};
use crate::language::builtins::{Builtin, Role};
use crate::language::{ITEM_KEYWORDS, bundled};
use crate::spirv::grammar::Word;
use crate::spirv::{Kind, Op, classes};

/// Completion gives this many, and more as more is typed.
const MOST_OFFERED: usize = 200;

/// The ways in which a word may go on.
pub struct Completions {
    /// What an offer would replace.
    pub typed: Range<usize>,
    /// Each starts with what is typed.
    pub offers: Vec<Offer>,
    /// Whether there are more.
    pub is_incomplete: bool,
}

/// A word that may be meant.
pub struct Offer {
    pub name: String,
    pub category: Category,
    /// Variables and keywords have none.
    pub meaning: Option<Meaning>,
}

type Names = Vec<(String, Category)>;

fn named(category: Category, names: impl IntoIterator<Item = impl Into<String>>) -> Names {
    names.into_iter().map(|name| (name.into(), category)).collect()
}

pub fn complete(text: &str, offset: usize, vocabulary: &Vocabulary) -> Completions {
    let line = text[..offset].rsplit('\n').next().unwrap_or_default();
    let path = line.strip_prefix("use \"");
    let typed = path.map_or(word_at(text, offset).start.min(offset), |path| offset - path.len())..offset;
    let (word, before) = (&text[typed.clone()], &line[..line.len() - typed.len()]);
    let mut names = match context::call_around(text, offset).and_then(enumerated_kind) {
        _ if path.is_some() => named(Category::File, bundled::all().map(|source| source.name)),
        _ if word.starts_with('%') => named(Category::Id, other_words(text, typed.start)),
        _ if word.starts_with('$') => named(Category::Constant, other_words(text, typed.start)),
        _ if before.ends_with('<') => types(),
        Some(kind) => named(Category::Enumerant, kind.enumerants().iter().map(|it| it.name)),
        None if before.is_empty() => [named(Category::Keyword, ITEM_KEYWORDS), anything(vocabulary)].concat(),
        None => anything(vocabulary),
    };
    names.retain(|(name, _)| name.to_lowercase().starts_with(&word.to_lowercase()));
    let offer = |(name, category): (String, Category)| Offer { meaning: vocabulary.meaning(&name), name, category };
    let is_incomplete = names.len() > MOST_OFFERED;
    Completions { typed, offers: names.into_iter().take(MOST_OFFERED).map(offer).collect(), is_incomplete }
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
fn other_words(text: &str, typed: usize) -> BTreeSet<&str> {
    let words = context::words(text, context::item_around(text, typed));
    words.into_iter().filter(|word| word.start != typed).map(|word| &text[word]).collect()
}

fn types() -> Names {
    let scalars = ["bool", "u32", "i32", "f32", "u64", "i64", "f64", "u16", "i16", "f16", "u8", "i8"];
    let numeric = ["", "v2", "v3", "v4"].into_iter().flat_map(|lanes| scalars.map(|scalar| format!("{lanes}{scalar}")));
    let others = Op::names().filter(|name| name.starts_with("OpType")).map(String::from);
    named(Category::Type, numeric.chain(others))
}

fn anything(vocabulary: &Vocabulary) -> Names {
    [
        named(Category::Declaration, vocabulary.declared.iter().map(|(_, it)| &it.name)),
        named(Category::Builtin, Builtin::ALL.iter().map(|it| it.name())),
        named(Category::Opcode, Op::names()),
        named(Category::Class, classes::names()),
        named(Category::Enumerant, Word::all().chunk_by(|a, b| a.name == b.name).map(|it| it[0].name)),
    ]
    .concat()
}
