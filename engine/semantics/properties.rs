//! What may be assumed of an instruction because its types are stated, and what a float rule may assume.

use bitflags::bitflags;
use serde::{Deserialize, Serialize};

use super::signature::{Classes, pure_signature, signature};
use crate::spirv::Op::{self, *};

bitflags! {
    /// What a float rule may assume or do. The bits are those of `FPFastMathMode`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
    pub struct FastMath: u32 {
        const NO_NAN = 1;
        const NO_INFINITY = 2;
        const NO_SIGNED_ZERO = 4;
        const CONTRACTION = 0x1_0000;
        const REASSOCIATION = 0x2_0000;
    }
}

impl Op {
    /// Whether it only computes from its operands, and has a signature.
    #[inline]
    pub fn is_pure(self) -> bool {
        static PURE: [bool; Op::COUNT] = {
            let (mut table, mut index) = ([false; Op::COUNT], 0);
            while index < Op::COUNT {
                table[index] = pure_signature(Op::EACH[index]).is_some();
                index += 1;
            }
            table
        };
        PURE[self as usize]
    }

    pub fn pure() -> impl Iterator<Item = Op> {
        Op::all().filter(|op| op.is_pure())
    }

    /// Whether it does arithmetic on floats, as opposed to moving their bits.
    pub fn computes_with_floats(self) -> bool {
        let Some(signature) = signature(self) else { return false };
        signature.operands.iter().chain([&signature.result]).any(|shape| shape.classes == Classes::FLOAT)
            || matches!(self, MatrixTimesScalar | MatrixTimesVector | VectorTimesMatrix | MatrixTimesMatrix)
            || matches!(self, GlslMatrixInverse)
    }
}
