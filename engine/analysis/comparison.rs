//! Comparisons of integers, in one form.

use crate::spirv::{Id, Module, Op};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    Less,
    AtMost,
    Equal,
    Unequal,
}

/// `left RELATION right`.
#[derive(Clone, Copy)]
pub struct Comparison {
    pub left: Id,
    pub relation: Relation,
    pub right: Id,
    pub is_signed: bool,
}

impl Comparison {
    /// What holds if a condition has the value `truth`.
    pub fn of(module: &Module, condition: Id, truth: bool) -> Option<Comparison> {
        let (op, &[a, b]) = module.definition_of(condition).filter(|_| module.flags(condition).is_empty())? else {
            return None;
        };
        let (left, relation, right) = match op {
            Op::SLessThan | Op::ULessThan => (a, Relation::Less, b),
            Op::SLessThanEqual | Op::ULessThanEqual => (a, Relation::AtMost, b),
            Op::SGreaterThan | Op::UGreaterThan => (b, Relation::Less, a),
            Op::SGreaterThanEqual | Op::UGreaterThanEqual => (b, Relation::AtMost, a),
            Op::IEqual => (a, Relation::Equal, b),
            Op::INotEqual => (a, Relation::Unequal, b),
            _ => return None,
        };
        let is_signed = matches!(op, Op::SLessThan | Op::SLessThanEqual | Op::SGreaterThan | Op::SGreaterThanEqual);
        let stated = Comparison { left: Id(left), relation, right: Id(right), is_signed };
        Some(if truth { stated } else { stated.negated() })
    }

    fn negated(self) -> Comparison {
        let relation = match self.relation {
            Relation::Less => Relation::AtMost,
            Relation::AtMost => Relation::Less,
            Relation::Equal => Relation::Unequal,
            Relation::Unequal => Relation::Equal,
        };
        Comparison { left: self.right, relation, right: self.left, ..self }
    }
}
