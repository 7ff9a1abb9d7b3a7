//! What may be assumed of an instruction. Each property is a list of what is allowed, so the unknown has none.

use std::sync::LazyLock;

use bitflags::bitflags;
use serde::{Deserialize, Serialize};

use super::signature::{Classes, pure_signature, signature};
use crate::spirv::Op::{self, *};

bitflags! {
    /// What a float rule may assume or do. The bits are those of `FPFastMathMode`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
    pub struct Freedoms: u32 {
        const NO_NAN = 1;
        const NO_INFINITY = 2;
        const NO_SIGNED_ZERO = 4;
        const CONTRACTION = 0x1_0000;
        const REASSOCIATION = 0x2_0000;
    }
}

impl Op {
    /// Whether its result depends on its operands alone, and it does nothing else.
    pub fn is_pure(self) -> bool {
        static PURE: LazyLock<Vec<bool>> = LazyLock::new(|| {
            let mut table = vec![false; Op::COUNT];
            Op::all().for_each(|op| table[op as usize] = pure_signature(op).is_some());
            table
        });
        PURE[self as usize]
    }

    pub fn pure() -> impl Iterator<Item = Op> {
        Op::all().filter(|op| op.is_pure())
    }

    pub fn is_integer_division(self) -> bool {
        matches!(self, UDiv | SDiv | UMod | SRem | SMod)
    }

    /// Whether it may go once nothing uses its result. Loads are judged one by one.
    pub fn is_removable(self) -> bool {
        self.is_pure()
            || matches!(
                self,
                Phi | Undef | SampledImage | Image | ArrayLength | PtrAccessChain | InBoundsPtrAccessChain
            )
            || (ImageSampleImplicitLod..=ImageDrefGather).contains(&self)
            || (ImageQueryFormat..=ImageQuerySamples).contains(&self)
            || (DPdx..=FwidthCoarse).contains(&self)
    }

    /// Whether its first two operands may change places.
    pub fn is_commutative(self) -> bool {
        matches!(self, IAdd | IMul | BitwiseAnd | BitwiseOr | BitwiseXor | IEqual | INotEqual)
            || matches!(self, LogicalAnd | LogicalOr | LogicalEqual | LogicalNotEqual)
            || matches!(self, FAdd | FMul | Dot | FOrdEqual | FOrdNotEqual | FUnordEqual | FUnordNotEqual)
            || matches!(self, GlslSMin | GlslSMax | GlslUMin | GlslUMax | GlslFMin | GlslFMax | GlslNMin | GlslNMax)
            || matches!(self, GlslFma | GlslDistance | IAddCarry | UMulExtended | SMulExtended)
    }

    /// Whether it is defined on all operands.
    pub fn is_total(self) -> bool {
        matches!(self, IAdd | ISub | IMul | SNegate | Not | BitwiseAnd | BitwiseOr | BitwiseXor | BitReverse | BitCount)
            || matches!(self, UConvert | SConvert | Bitcast | CopyObject | Any | All | IsNan | IsInf)
            || matches!(self, CompositeConstruct | CompositeExtract | CompositeInsert)
            || matches!(self, GlslSMin | GlslSMax | GlslUMin | GlslUMax | GlslSAbs | GlslSSign)
            || matches!(self, FAdd | FSub | FMul | FNegate | VectorTimesScalar | GlslFAbs | Dot)
            || matches!(
                self,
                ConvertSToF | ConvertUToF | GlslFloor | GlslCeil | GlslTrunc | GlslFract | GlslNMin | GlslNMax
            )
            || (LogicalEqual..=FUnordGreaterThanEqual).contains(&self)
    }

    /// The bits of an operand that settle the result, even if the other operand is undefined.
    pub fn deciding_bits(self) -> Option<i128> {
        match self {
            BitwiseAnd | LogicalAnd | IMul | UMulExtended | SMulExtended => Some(0),
            BitwiseOr | LogicalOr => Some(-1),
            _ => None,
        }
    }

    /// Whether it does arithmetic on floats, as opposed to moving their bits.
    pub fn computes_with_floats(self) -> bool {
        let Some(signature) = signature(self) else { return false };
        signature.operands.iter().chain([&signature.result]).any(|shape| shape.classes == Classes::FLOAT)
            || matches!(self, MatrixTimesScalar | MatrixTimesVector | VectorTimesMatrix | MatrixTimesMatrix)
            || matches!(self, GlslMatrixInverse)
    }

    /// Whether Vulkan and OpenCL both want the float result that is nearest to the true one.
    pub fn is_correctly_rounded(self) -> bool {
        matches!(self, FAdd | FSub | FMul | FNegate | VectorTimesScalar | IsNan | IsInf)
            || matches!(self, FConvert | ConvertFToS | ConvertFToU | ConvertSToF | ConvertUToF)
            || matches!(self, GlslFAbs | GlslFloor | GlslCeil | GlslTrunc | GlslRoundEven | GlslStep)
            || matches!(self, GlslFMin | GlslFMax | GlslFClamp | GlslNMin | GlslNMax | GlslNClamp)
            || (FOrdEqual..=FUnordGreaterThanEqual).contains(&self)
    }
}
