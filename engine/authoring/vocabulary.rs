//! The words that a rule file may use, and what they mean.

use serde::Serialize;

use crate::language::builtins::Builtin;
use crate::language::{self, Heading, Resolver, Source};
use crate::spirv::grammar::{Count, Word};
use crate::spirv::{Op, classes};

/// The named items of a file and of those that it uses. They hide the builtins and the words of SPIR-V.
pub struct Vocabulary {
    pub declared: Vec<(Source, Heading)>,
}

/// What an editor shows for a word.
#[derive(Serialize)]
pub struct Meaning {
    /// How it is written, with its parameters.
    pub usage: String,
    /// Its documentation, which may be empty.
    pub doc: String,
}

impl Vocabulary {
    pub fn of(source: &Source, resolve: &Resolver) -> Vocabulary {
        let uses = language::headings(&source.text).into_iter().filter(|it| it.is_use);
        let sources = [source.clone()].into_iter().chain(uses.filter_map(|it| resolve(source, &it.name).ok()));
        let items = |source: Source| language::headings(&source.text).into_iter().map(move |it| (source.clone(), it));
        Vocabulary { declared: sources.flat_map(items).filter(|(_, it)| !it.is_use && !it.name.is_empty()).collect() }
    }

    pub fn declaration(&self, word: &str) -> Option<&(Source, Heading)> {
        self.declared.iter().find(|(_, heading)| heading.name == word)
    }

    pub fn meaning(&self, word: &str) -> Option<Meaning> {
        let (usage, doc) = if let Some((source, heading)) = self.declaration(word) {
            (source.text[heading.span.start..heading.span.end].lines().next()?.into(), heading.doc.clone())
        } else if let Some(op) = Op::from_name(word) {
            (signature(op), String::new())
        } else if let Some(builtin) = Builtin::from_name(word) {
            (builtin.signature(), builtin.doc().into())
        } else if let Some(members) = classes::members(word) {
            (word.into(), Vec::from_iter(members.iter().map(Op::to_string)).join(", "))
        } else {
            let kinds = Word::meanings(word).iter().map(|it| format!("{:?} {}", it.kind, it.value));
            (word.into(), kinds.reduce(|all, kind| format!("{all}, or {kind}"))?)
        };
        Some(Meaning { usage, doc })
    }
}

fn signature(op: Op) -> String {
    let operands = op.info().operands.iter().map(|it| match it.count {
        Count::One => format!("{:?}", it.kind),
        Count::ZeroOrOne => format!("{:?}?", it.kind),
        Count::ZeroOrMore => format!("{:?}..", it.kind),
    });
    format!("{op}{}({})", if op.has_type() { "<TYPE>" } else { "" }, operands.collect::<Vec<_>>().join(", "))
}
