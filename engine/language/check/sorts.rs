//! What the checker knows of a term's value.

use crate::semantics::typing::Unknown;
use crate::spirv::{Kind, Op};

#[derive(Clone, PartialEq)]
pub enum Sort {
    /// A value of this type, or the type itself.
    Id(Unknown),
    Constant(Unknown),
    Int,
    Float,
    Bool,
    Text,
    Enumerant(Option<Kind>),
    Op,
    List(Box<Sort>),
    Table,
    /// An instruction with no result.
    Statement(Op),
    /// A block with no value.
    Nothing,
    Any,
}

/// What a place in a rule asks for.
#[derive(Clone)]
pub struct Want {
    pub sort: Sort,
    /// The operand's kind, which decides what a bare word means.
    pub kind: Option<Kind>,
    pub reads_signed: Option<bool>,
    /// The instruction that asks.
    pub by: Option<Op>,
}

impl From<Sort> for Want {
    fn from(sort: Sort) -> Want {
        let kind = if let Sort::Enumerant(kind) = sort { kind } else { None };
        Want { sort, kind, reads_signed: None, by: None }
    }
}

impl Sort {
    pub fn of_kind(kind: Kind) -> Sort {
        match kind {
            Kind::LiteralInteger | Kind::LiteralExtInstInteger => Sort::Int,
            Kind::LiteralFloat => Sort::Float,
            Kind::LiteralString => Sort::Text,
            Kind::LiteralSpecConstantOpInteger => Sort::Op,
            _ if kind.is_enumerated() => Sort::Enumerant(Some(kind)),
            _ => Sort::Any,
        }
    }

    pub fn item(&self) -> Sort {
        if let Sort::List(item) = self { (**item).clone() } else { Sort::Any }
    }

    /// What holds of it in another body, which has types of its own.
    pub fn general(&self) -> Sort {
        match self {
            Sort::Id(_) | Sort::Constant(_) => Sort::Any,
            Sort::List(_) => Sort::List(Box::new(Sort::Any)),
            other => other.clone(),
        }
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Sort::Int | Sort::Float | Sort::Constant(_) | Sort::Any)
    }
}
