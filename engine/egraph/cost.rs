//! What an instruction costs. The count comes first; among equal counts, the cheaper operation and fewer operands.

use crate::spirv::Op::{self, *};

const INSTRUCTION: u32 = 64;

pub fn cost(op: Op, operands: usize) -> u32 {
    let extra = match op {
        _ if op.is_shared() => return 0,
        UDiv | SDiv | UMod | SRem | SMod | FRem | FMod => 24,
        FDiv => 16,
        _ if (GlslSin..=GlslMatrixInverse).contains(&op) => 20,
        MatrixTimesMatrix => 16,
        VectorExtractDynamic | VectorInsertDynamic => 8,
        IMul | FMul | VectorTimesScalar => 4,
        _ => 0,
    };
    INSTRUCTION + extra + operands.min(8) as u32
}
