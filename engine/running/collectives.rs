//! Which instructions several invocations run together.

use crate::spirv::Op::{self, *};
use crate::spirv::traits::Traits;

pub fn is_of_quads(op: Op) -> bool {
    op.has(Traits::DERIVATIVE)
        || matches!(op, GroupNonUniformQuadBroadcast | GroupNonUniformQuadSwap)
        || matches!(op, GroupNonUniformQuadAllKHR | GroupNonUniformQuadAnyKHR)
}

/// Whether it is run here. Vendors' operations are made-up functions.
pub fn is_collective(op: Op) -> bool {
    is_of_quads(op)
        || (GroupNonUniformElect..=GroupNonUniformLogicalXor).contains(&op)
        || matches!(op, GroupNonUniformRotateKHR | SubgroupBallotKHR | SubgroupFirstInvocationKHR)
        || matches!(op, SubgroupAllKHR | SubgroupAnyKHR | SubgroupAllEqualKHR | SubgroupReadInvocationKHR)
}

/// A set of lanes as a shader holds it.
pub fn words_of(lanes: u128) -> [u32; 4] {
    [0, 32, 64, 96].map(|shift| (lanes >> shift) as u32)
}
