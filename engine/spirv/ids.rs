//! The names of what a module holds.

use std::num::NonZeroU32;

/// A SPIR-V id. Zero stands for none.
pub type Id = u32;

/// An instruction of one module. It stays the same while the instruction is rewritten or moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Inst(pub(super) NonZeroU32);

impl Inst {
    /// Below the module's count of slots.
    #[inline]
    pub fn index(self) -> usize {
        self.0.get() as usize
    }
}
