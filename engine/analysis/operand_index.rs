//! An inverted index of the instructions that have one opcode, by their first operands.
//!
//! With it, a rule that asks for the decoration of one member among thousands doesn't look at them all.

use super::db::{Analysis, Db};
use crate::language::code::KNOWN_OPERANDS;
use crate::spirv::log::Part;
use crate::spirv::{Inst, Op};

/// A word of an instruction's operands, by its index among those.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct OperandWord {
    pub index: u8,
    pub word: u32,
}

/// Sorted.
pub struct OperandIndex(Vec<(OperandWord, Inst)>);

impl Analysis for OperandIndex {
    type Scope = Op;

    fn depends_on(op: Op) -> Part {
        Part::Opcode(op)
    }

    fn compute(Db { module, .. }: &Db, op: Op) -> OperandIndex {
        let words =
            |inst| (0..).zip(module.operands(inst)).map(move |(index, &word)| (OperandWord { index, word }, inst));
        let mut entries = Vec::from_iter(module.with_op(op).flat_map(|inst| words(inst).take(KNOWN_OPERANDS)));
        entries.sort_unstable();
        OperandIndex(entries)
    }
}

impl OperandIndex {
    pub fn with(&self, wanted: OperandWord) -> impl ExactSizeIterator<Item = Inst> {
        let OperandIndex(entries) = self;
        let rest = &entries[entries.partition_point(|&(own, _)| own < wanted)..];
        rest[..rest.partition_point(|&(own, _)| own == wanted)].iter().map(|&(_, inst)| inst)
    }
}
