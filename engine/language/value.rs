//! What a rule's variables hold.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::spirv::grammar::Word;
use crate::spirv::{Constant, Id, Inst, Kind, Numeric, Op};

type Meanings = &'static [Word];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub enum Value {
    /// An optional operand that isn't there.
    #[default]
    Absent,
    Bool(bool),
    /// A number with no type yet, or a literal operand.
    Int(i128),
    Float(f64),
    Text(Arc<str>),
    /// An enumerant's name whose kind depends on what it meets.
    Word(#[serde(with = "by_name")] Meanings),
    /// An enumerant or a mask. A mask carries the parameters of its bits, from the lowest.
    Enumerant(Kind, u32, Option<Arc<[Value]>>),
    Op(Op),
    Constant(Constant),
    List(Arc<[Value]>),
    /// A list of pairs, which is indexed by the first of each.
    Table(Arc<[Value]>),
    /// A scalar or vector type, which the module may not have declared.
    Type(Numeric),
    /// Anything that the module defines.
    Id(Id),
    /// A class of equal values in an e-graph.
    Class(u32),
    /// The result of a step of the rewrite that is being planned.
    New(u32),
    /// An instruction as it is written, which need not have a result.
    #[serde(skip)]
    Inst(Inst),
}

impl Value {
    pub fn enumerant(kind: Kind, value: u32) -> Value {
        Value::Enumerant(kind, value, None)
    }

    /// The number of an enumerant or a mask of the given kind.
    pub fn as_enumerant(&self, kind: Kind) -> Option<u32> {
        match self {
            Value::Enumerant(own, value, _) => (*own == kind).then_some(*value),
            Value::Word(meanings) => meanings.iter().find(|word| word.kind == kind).map(|word| word.value),
            _ => None,
        }
    }

    #[inline]
    pub fn parameters(&self) -> &[Value] {
        if let Value::Enumerant(_, _, Some(parameters)) = self { parameters } else { &[] }
    }

    #[inline]
    pub fn as_list(&self) -> Option<&[Value]> {
        if let Value::List(items) | Value::Table(items) = self { Some(items) } else { None }
    }

    /// Whether it stands for an id, as `%name` does.
    #[inline]
    pub fn is_id(&self) -> bool {
        matches!(self, Value::Id(_) | Value::Class(_) | Value::New(_) | Value::Type(_))
    }
}

mod by_name {
    use super::*;

    pub fn serialize<S: serde::Serializer>(meanings: &Meanings, serializer: S) -> Result<S::Ok, S::Error> {
        meanings[0].name.serialize(serializer)
    }

    pub fn deserialize<'a, D: serde::Deserializer<'a>>(deserializer: D) -> Result<Meanings, D::Error> {
        <&str>::deserialize(deserializer).map(Word::meanings)
    }
}
