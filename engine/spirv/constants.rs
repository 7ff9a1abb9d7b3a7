//! The values of scalar and vector constants.

use std::fmt;

use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

use super::ids::AnyId;
use super::{Class, Id, Module, Numeric, Op, numbers};

/// The bits of one lane, zero above its width.
pub type Lane = u64;

pub type Lanes = SmallVec<[Lane; 4]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Constant {
    pub ty: Numeric,
    pub lanes: Lanes,
}

impl Constant {
    pub fn splat(ty: Numeric, lane: Lane) -> Constant {
        Constant { ty, lanes: smallvec![lane; ty.lanes.into()] }
    }

    /// A scalar has the same value in every lane.
    pub fn lane(&self, index: usize) -> Lane {
        self.lanes[index.min(self.lanes.len() - 1)]
    }

    pub fn with_sign(mut self, signed: bool) -> Constant {
        self.ty = self.ty.with_sign(signed);
        self
    }
}

/// The number that `bits` stand for in an integer type.
pub fn integer_value(ty: Numeric, bits: u64) -> i128 {
    let unused = 64 - ty.width;
    if ty.signed { (((bits << unused) as i64) >> unused).into() } else { bits.into() }
}

/// A scalar's words in `OpConstant`: a narrow signed integer is sign-extended.
pub fn literal_words(ty: Numeric, bits: u64) -> SmallVec<[u32; 2]> {
    let extended = integer_value(ty, bits) as u64;
    if ty.width > 32 { smallvec![extended as u32, (extended >> 32) as u32] } else { smallvec![extended as u32] }
}

/// The opcode and the operands that declare a scalar.
pub fn spell_scalar(ty: Numeric, bits: u64) -> (Op, SmallVec<[u32; 2]>) {
    match (ty.class, bits) {
        (Class::Bool, 0) => (Op::ConstantFalse, SmallVec::new()),
        (Class::Bool, _) => (Op::ConstantTrue, SmallVec::new()),
        _ => (Op::Constant, literal_words(ty, bits)),
    }
}

/// The low 64 bits of a literal number.
pub fn literal_bits(words: &[u32]) -> u64 {
    words.iter().take(2).rev().fold(0, |bits, &word| bits << 32 | u64::from(word))
}

impl fmt::Display for Constant {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let show = |&bits: &Lane| match self.ty.class {
            Class::Bool => (bits != 0).to_string(),
            Class::Int => integer_value(self.ty, bits).to_string(),
            Class::Float if self.ty.width == 32 => format!("{:?}", f32::from_bits(bits as u32)),
            Class::Float => format!("{:?}", numbers::float_value(self.ty.width, bits)),
        };
        match self.lanes.as_slice() {
            [scalar] => formatter.write_str(&show(scalar)),
            lanes => write!(formatter, "({})", lanes.iter().map(show).collect::<Vec<_>>().join(", ")),
        }
    }
}

impl Module {
    /// The value of a scalar or vector constant, however it is declared. Never that of a specialisation constant.
    pub fn constant(&self, id: impl AnyId) -> Option<Constant> {
        let (op, operands) = self.op_of(id).is_constant().then(|| self.definition_of(id))??;
        let ty = self.numeric_of(id)?;
        let lane = |id: Id| Some(self.scalar_constant(id)? & ty.mask());
        let lanes = match op {
            Op::ConstantComposite => Id::all(operands).iter().map(|&part| lane(part)).collect::<Option<_>>()?,
            Op::ConstantCompositeReplicateEXT => return Some(Constant::splat(ty, lane(Id(operands[0]))?)),
            Op::ConstantNull => return Some(Constant::splat(ty, 0)),
            _ => Lanes::from_buf_and_len([lane(id.any()?)?; 4], 1),
        };
        (usize::from(ty.lanes) == lanes.len()).then_some(Constant { ty, lanes })
    }

    pub fn scalar_constant(&self, id: impl AnyId) -> Option<u64> {
        let bits = match self.definition_of(id)? {
            (Op::ConstantTrue, _) => 1,
            (Op::ConstantFalse | Op::ConstantNull, _) => 0,
            (Op::Constant, words) => literal_bits(words),
            _ => return None,
        };
        self.numeric_of(id).filter(|ty| ty.lanes == 1).map(|ty| bits & ty.mask())
    }
}
