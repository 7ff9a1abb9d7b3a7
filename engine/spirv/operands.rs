//! Walking an instruction's operands by the grammar.

use std::ops::Range;

use smallvec::SmallVec;

use super::grammar::{Count, Operand};
use super::{Kind, Op};

/// The operands that an instruction still expects. Readers, writers and the rule checker all step through one.
#[derive(Clone)]
pub struct Expected {
    listed: &'static [Operand],
    /// Parameters of an enumerant, and the second half of a pair, that come first. The next is last.
    pending: SmallVec<[Operand; 4]>,
    switch: bool,
}

impl Expected {
    pub fn new(op: Op) -> Expected {
        Expected { switch: op == Op::Switch, ..Expected::list(op.info().operands) }
    }

    pub fn list(listed: &'static [Operand]) -> Expected {
        Expected { listed, pending: SmallVec::new(), switch: false }
    }

    fn peek(&self) -> Option<Operand> {
        self.pending.last().or(self.listed.first()).copied()
    }

    /// Whether the instruction may end here.
    pub fn is_complete(&self) -> bool {
        self.peek().is_none_or(|operand| operand.count != Count::One)
    }

    /// Takes the kind of the next operand. A case of a switch is a number of the selector's type.
    pub fn take(&mut self) -> Option<Kind> {
        let operand = self.peek()?;
        if operand.count != Count::ZeroOrMore && self.pending.pop().is_none() {
            self.listed = &self.listed[1..];
        }
        let (first, second) = match operand.kind {
            Kind::PairLiteralIntegerIdRef if self.switch => (Kind::LiteralContextDependentNumber, Kind::IdRef),
            Kind::PairLiteralIntegerIdRef => (Kind::LiteralInteger, Kind::IdRef),
            Kind::PairIdRefLiteralInteger => (Kind::IdRef, Kind::LiteralInteger),
            Kind::PairIdRefIdRef => (Kind::IdRef, Kind::IdRef),
            kind => return Some(kind),
        };
        self.pending.push(Operand { kind: second, count: Count::One });
        Some(first)
    }

    /// Expects what the operand just taken brings with it. False if the grammar doesn't know its value.
    pub fn follow(&mut self, kind: Kind, value: u32) -> bool {
        let below = self.pending.len();
        if kind == Kind::LiteralSpecConstantOpInteger {
            self.listed = Op::from_opcode(value).info().operands;
            return Op::from_opcode(value) != Op::Unknown;
        }
        if !kind.is_enumerated() {
            return true;
        }
        if !kind.is_mask() {
            let Some(enumerant) = kind.enumerant(value) else { return false };
            enumerant.parameters.iter().rev().for_each(|&parameter| self.pending.push(parameter));
            return true;
        }
        for part in kind.parts(value) {
            let Some(enumerant) = part else { return false };
            self.pending.extend_from_slice(enumerant.parameters);
        }
        self.pending[below..].reverse();
        true
    }
}

/// One operand of a binary instruction.
pub struct Span {
    /// `None` for a word whose meaning the grammar doesn't give. It may be an id.
    pub kind: Option<Kind>,
    pub words: Range<usize>,
}

/// Splits the operand words of an instruction.
pub struct Spans<'a> {
    words: &'a [u32],
    position: usize,
    expected: Option<Expected>,
    number_words: usize,
}

impl<'a> Spans<'a> {
    /// `number_words` is the size of a number whose width depends on a type.
    pub fn new(op: Op, words: &'a [u32], number_words: usize) -> Spans<'a> {
        Spans { words, position: 0, expected: Some(Expected::new(op)), number_words }
    }

    /// After the last span: whether something that the grammar requires was missing.
    pub fn ended_early(&self) -> bool {
        self.position > self.words.len() || self.expected.as_ref().is_some_and(|expected| !expected.is_complete())
    }
}

impl Iterator for Spans<'_> {
    type Item = Span;

    fn next(&mut self) -> Option<Span> {
        let start = self.position;
        let &word = self.words.get(start)?;
        let kind = self.expected.as_mut().and_then(Expected::take);
        self.position += match kind {
            Some(Kind::LiteralString) => {
                1 + self.words[start..].iter().take_while(|word| !word.to_le_bytes().contains(&0)).count()
            }
            Some(Kind::LiteralContextDependentNumber) => self.number_words.max(1),
            _ => 1,
        };
        if let (Some(kind), Some(expected)) = (kind, &mut self.expected)
            && !expected.follow(kind, word)
        {
            self.expected = None;
        }
        Some(Span { kind, words: start..self.position.min(self.words.len()) })
    }
}

/// The bytes of a string operand, without its terminator.
pub fn string_bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect()
}

pub fn string(words: &[u32]) -> String {
    String::from_utf8_lossy(&string_bytes(words)).into_owned()
}

pub fn string_words(bytes: &[u8]) -> impl Iterator<Item = u32> {
    (0..=bytes.len() / 4)
        .map(move |index| bytes[index * 4..].iter().take(4).rev().fold(0, |word, &byte| word << 8 | u32::from(byte)))
}
