//! Look-up tables for every instruction and enumerant, which are generated from `grammar/spirv.txt`.

use std::fmt;

use super::traits::{Effect, Row, Section, Traits};

include!("../../grammar/tables.rs");

pub struct Instruction {
    /// `OpIAdd`, or `GLSL.Pow` for an extended instruction.
    pub name: &'static str,
    /// The opcode, or the number within the extended set.
    pub number: u32,
    set: Option<usize>,
    has_type: bool,
    has_result: bool,
    head: u8,
    pub row: Row,
    /// What follows the result type and the result, and an extended instruction's set and number.
    pub operands: &'static [Operand],
    leading_ids: u32,
    /// All that follow those are one-word numbers.
    pub ends_in_numbers: bool,
    /// The operands that can't be left out.
    pub required: u8,
    pub requirements: Requirements,
}

#[derive(Clone, Copy)]
pub(super) struct Brief {
    pub traits: Traits,
    leading_ids: u32,
    pub effect: Effect,
    has_type: bool,
    has_result: bool,
    ends_in_numbers: bool,
    head: u8,
}

impl Brief {
    const fn of(
        &Instruction { ref row, leading_ids, has_type, has_result, ends_in_numbers, head, .. }: &Instruction,
    ) -> Brief {
        Brief { traits: row.traits, leading_ids, effect: row.effect, has_type, has_result, ends_in_numbers, head }
    }
}

/// What a module must declare to use an instruction or an enumerant.
pub struct Requirements {
    /// Any one of these.
    pub capabilities: &'static [u32],
    /// Any one of these, below version `since`.
    pub extensions: &'static [&'static str],
    /// The first and the last minor version that have it, `u8::MAX` for none.
    pub since: u8,
    pub until: u8,
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub kind: Kind,
    pub count: Count,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    One,
    ZeroOrOne,
    ZeroOrMore,
}

pub struct Enumerant {
    pub name: &'static str,
    pub value: u32,
    pub parameters: &'static [Operand],
    pub requirements: Requirements,
}

/// One meaning of an enumerant's name: `Volatile` has three.
#[derive(Debug)]
pub struct Word {
    pub name: &'static str,
    pub kind: Kind,
    pub value: u32,
}

/// An extended instruction set.
pub struct Set {
    pub import: &'static str,
    /// The part of that name before the revision, if it has one.
    stem: Option<&'static str>,
    prefix: &'static str,
    by_number: &'static [Op],
}

struct KindInfo {
    is_mask: bool,
    enumerants: &'static [Enumerant],
}

const fn needs(
    capabilities: &'static [u32],
    extensions: &'static [&'static str],
    minor_versions: std::ops::RangeInclusive<u8>,
) -> Requirements {
    Requirements { capabilities, extensions, since: *minor_versions.start(), until: *minor_versions.end() }
}

const UNKNOWN: Instruction = Instruction {
    name: "OpUnknown",
    number: 0,
    set: None,
    has_type: false,
    has_result: false,
    operands: &[],
    leading_ids: 0,
    ends_in_numbers: false,
    head: 1,
    row: Row::UNKNOWN,
    required: 0,
    requirements: needs(&[], &[], 0..=u8::MAX),
};

impl Op {
    pub const COUNT: usize = Op::Unknown as usize + 1;
    pub const EACH: &[Op; Op::COUNT] = &EACH_OP;

    pub fn from_opcode(opcode: u32) -> Op {
        BY_OPCODE.get(opcode as usize).copied().unwrap_or(Op::Unknown)
    }

    pub fn from_name(name: &str) -> Option<Op> {
        BY_NAME.binary_search_by_key(&name, |entry| entry.0).ok().map(|index| BY_NAME[index].1)
    }

    pub fn all() -> impl Iterator<Item = Op> {
        BY_NAME.iter().map(|entry| entry.1)
    }

    /// Whether a pattern for `other` may match it: an extended instruction is an `OpExtInst` too.
    #[inline]
    pub fn is_a(self, other: Op) -> bool {
        self == other || other == Op::ExtInst && self.set().is_some()
    }

    /// Every name of every instruction.
    pub fn names() -> impl Iterator<Item = &'static str> {
        BY_NAME.iter().map(|entry| entry.0)
    }

    /// What the hottest questions need, apart from the rest so that it stays in the cache.
    #[inline(always)]
    pub(super) fn brief(self) -> &'static Brief {
        static BRIEFS: [Brief; Op::COUNT] = {
            let (mut table, mut index) = ([Brief::of(&UNKNOWN); Op::COUNT], 0);
            while index < Op::COUNT {
                table[index] = Brief::of(&INSTRUCTIONS[index]);
                index += 1;
            }
            table
        };
        &BRIEFS[self as usize]
    }

    pub fn info(self) -> &'static Instruction {
        &INSTRUCTIONS[self as usize]
    }

    /// The set of an extended instruction.
    #[inline]
    pub fn set(self) -> Option<&'static Set> {
        self.info().set.map(|index| &SETS[index])
    }

    #[inline]
    pub fn has_type(self) -> bool {
        self.brief().has_type
    }

    #[inline]
    pub fn has_result(self) -> bool {
        self.brief().has_result
    }

    /// The number of words before the first operand.
    #[inline]
    pub fn head(self) -> usize {
        self.brief().head.into()
    }

    /// This many operands at the start are sure to be ids.
    pub fn leading_ids(self) -> usize {
        self.brief().leading_ids as usize
    }

    /// This many operands at the start are each an id, a number or an enumerant, in the word with the same index.
    pub fn one_word_operands(self) -> usize {
        let is_word =
            |kind: Kind| kind.is_id() || kind == Kind::LiteralInteger || kind.is_enumerated() && !kind.is_mask();
        let words = self.info().operands.iter().take_while(|it| it.count == Count::One && is_word(it.kind));
        let has_parameters = |it: &Operand| it.kind.enumerants().iter().any(|it| !it.parameters.is_empty());
        words.clone().position(has_parameters).map_or(words.count(), |last| last + 1)
    }

    /// How many of `count` operands are ids, if those come first and all others are one-word numbers.
    #[inline]
    pub fn plain_ids(self, count: usize) -> Option<usize> {
        let ids = self.leading_ids();
        (count <= ids || self.brief().ends_in_numbers).then(|| count.min(ids))
    }
}

impl fmt::Display for Op {
    #[inline]
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.info().name)
    }
}

impl Set {
    /// The set that a module imports by this name. Some names end in a revision, which is ignored.
    pub fn from_import(name: &str) -> Option<&'static Set> {
        SETS.iter().find(|set| set.import == name || set.stem.is_some_and(|stem| name.starts_with(stem)))
    }

    #[inline]
    pub fn op(&self, number: u32) -> Option<Op> {
        self.by_number.get(number as usize).copied().filter(|&op| op != Op::Unknown)
    }

    /// The instruction that assembly text calls `name`.
    #[inline]
    pub fn op_named(&self, name: &str) -> Option<Op> {
        let op = Op::from_name(&format!("{}.{name}", self.prefix))?;
        op.set().is_some_and(|set| std::ptr::eq(set, self)).then_some(op)
    }
}

impl Kind {
    const fn one(self) -> Operand {
        Operand { kind: self, count: Count::One }
    }

    const fn optional(self) -> Operand {
        Operand { kind: self, count: Count::ZeroOrOne }
    }

    const fn many(self) -> Operand {
        Operand { kind: self, count: Count::ZeroOrMore }
    }

    #[inline]
    pub fn is_id(self) -> bool {
        matches!(self, Kind::IdRef | Kind::IdScope | Kind::IdMemorySemantics)
    }

    #[inline]
    pub fn is_mask(self) -> bool {
        KINDS[self as usize].is_mask
    }

    /// Whether operands of this kind are enumerants or masks.
    #[inline]
    pub fn is_enumerated(self) -> bool {
        !self.enumerants().is_empty()
    }

    /// The kind whose enumerants can be written for an operand of this kind: a scope is the id of a `Scope` number.
    pub fn spelled_as(self) -> Kind {
        match self {
            Kind::IdScope => Kind::Scope,
            Kind::IdMemorySemantics => Kind::MemorySemantics,
            _ => self,
        }
    }

    /// Sorted by value.
    #[inline]
    pub fn enumerants(self) -> &'static [Enumerant] {
        KINDS[self as usize].enumerants
    }

    pub fn enumerant(self, value: u32) -> Option<&'static Enumerant> {
        let all = self.enumerants();
        // Most kinds start with consecutive values.
        if let Some(enumerant) = all.get(value as usize).filter(|it| it.value == value) {
            return Some(enumerant);
        }
        all.binary_search_by_key(&value, |enumerant| enumerant.value).ok().map(|index| &all[index])
    }

    #[inline]
    pub fn value_named(self, name: &str) -> Option<u32> {
        Word::meanings(name).iter().find(|word| word.kind == self).map(|word| word.value)
    }

    /// The enumerant that `value` is, or each bit of a mask from the lowest; `None` for one that is unknown.
    pub fn parts(self, value: u32) -> impl Iterator<Item = Option<&'static Enumerant>> {
        let mut rest = Some(value).filter(|&value| value != 0 || !self.is_mask());
        std::iter::from_fn(move || {
            let all = rest?;
            let part = if self.is_mask() { all & all.wrapping_neg() } else { all };
            rest = Some(all ^ part).filter(|&rest| rest != 0);
            Some(self.enumerant(part))
        })
    }

    /// An enumerant or a mask as assembly text has it.
    pub fn spell(self, value: u32) -> Option<String> {
        if value == 0 {
            return Some(self.enumerant(0)?.name.into());
        }
        let names: Option<Vec<_>> = self.parts(value).map(|part| Some(part?.name)).collect();
        Some(names?.join("|"))
    }
}

impl Word {
    pub fn meanings(name: &str) -> &'static [Word] {
        let start = WORDS.partition_point(|word| word.name < name);
        let count = WORDS[start..].iter().take_while(|word| word.name == name).count();
        &WORDS[start..start + count]
    }

    /// The same for a name that may start with its kind, as `MemoryAccess.None` does.
    pub fn qualified(name: &str) -> &'static [Word] {
        let Some((kind, name)) = name.split_once('.') else { return Word::meanings(name) };
        Word::meanings(name).iter().find(|word| format!("{:?}", word.kind) == kind).map_or(&[], std::slice::from_ref)
    }

    pub fn all() -> &'static [Word] {
        WORDS
    }
}

/// Within one build, by its place in the tables.
macro_rules! serialize_by_index {
    ($name:ident, $all:expr) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_u16(*self as u16)
            }
        }

        impl<'a> serde::Deserialize<'a> for $name {
            fn deserialize<D: serde::Deserializer<'a>>(deserializer: D) -> Result<$name, D::Error> {
                $all.get(usize::from(u16::deserialize(deserializer)?))
                    .copied()
                    .ok_or_else(|| serde::de::Error::custom("past the table"))
            }
        }
    };
}

serialize_by_index!(Op, EACH_OP);
serialize_by_index!(Kind, EACH_KIND);
