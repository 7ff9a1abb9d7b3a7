//! What the page's editors ask. All offsets count UTF-16.

use miette::Report;
use serde::Serialize;
use serde_json::json;

use super::experiment::RuleFile;
use super::places::{Places, offset_of};
use super::remarks::Remark;
use crate::authoring::{self, Offer, Token, Vocabulary, context};
use crate::drivers::load::{self, LoadError};
use crate::language::{self, COMPILING_STACK};
use crate::spirv::{Environment, assemble, binary, disassemble};
use crate::text;

pub fn highlight_rules(text: &str) -> impl Serialize + use<> {
    placed(text, authoring::highlight_rules(text))
}

pub fn highlight_assembly(text: &str) -> impl Serialize + use<> {
    placed(text, authoring::highlight_assembly(text))
}

fn placed(text: &str, tokens: Vec<Token>) -> impl Serialize + use<> {
    let mut places = Places::new(text);
    Vec::from_iter(tokens.into_iter().map(|it| (places.of(it.bytes), it.category)))
}

pub fn complete(rules: &RuleFile, offset: usize) -> impl Serialize + use<> {
    let completions = authoring::complete(&rules.text, offset_of(&rules.text, offset), &vocabulary(rules));
    let offer = |Offer { name, category, meaning }| json!({ "name": name, "category": category, "meaning": meaning });
    let offers = Vec::from_iter(completions.offers.into_iter().map(offer));
    json!({ "typed": Places::new(&rules.text).of(completions.typed), "offers": offers })
}

/// The word at a place, with its meaning.
pub fn describe(rules: &RuleFile, offset: usize) -> Option<impl Serialize + use<>> {
    let word = context::word_at(&rules.text, offset_of(&rules.text, offset));
    let meaning = vocabulary(rules).meaning(&rules.text[word.clone()])?;
    Some((Places::new(&rules.text).of(word), meaning))
}

fn vocabulary(rules: &RuleFile) -> Vocabulary {
    let files = rules.files();
    stacker::grow(COMPILING_STACK, || Vocabulary::of(&rules.source(), &|from, path| files.resolve(from, path)))
}

/// `None` while it has a syntax error.
pub fn format(text: &str) -> Option<String> {
    stacker::grow(COMPILING_STACK, || language::format(text).ok())
}

/// Where some instructions stand in assembly, each by how many come before it.
pub fn instruction_places(text: &str, positions: &[usize]) -> impl Serialize + use<> {
    let all = assemble::assemble(text, None).map_or(Vec::new(), |it| it.places);
    let mut places = Places::new(text);
    Vec::from_iter(positions.iter().map(|&position| all.get(position).map(|(_, bytes)| places.of(bytes.clone()))))
}

/// What the editor shows for a file. Assembly opens even with errors, so that they can be mended.
pub fn open(name: &str, bytes: &[u8], most_shown: usize) -> impl Serialize + use<> {
    let written = || text::without_colours(text::decode(bytes));
    match load::load(name, bytes, None) {
        Ok(module) if module.instruction_count() > most_shown => json!({ "text": null, "isRead": true }),
        Ok(module) if binary::is_binary(bytes) || load::word_list(&written()).is_some() => {
            json!({ "text": disassemble::friendly(&module), "isRead": true, "isDisassembly": true })
        }
        Ok(_) => json!({ "text": written(), "isRead": true }),
        Err(LoadError::Text(_)) => json!({ "text": written(), "isRead": false }),
        Err(error) => json!({ "refusal": Remark::of(Report::as_ref(&error.naming(name))) }),
    }
}

/// The text of a file, in whichever encoding it was saved.
pub fn decode(bytes: &[u8]) -> String {
    text::decode(bytes)
}

pub fn environments() -> Vec<String> {
    Environment::names().map(String::from).into()
}
