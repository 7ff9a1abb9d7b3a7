//! What an instruction does and where it may stand.

use super::Op;
use super::traits::{Effect, Section, Traits};

macro_rules! predicates {
    ($($name:ident $flag:ident)*) => {$(
        #[inline]
        pub fn $name(self) -> bool {
            self.has(Traits::$flag)
        }
    )*};
}

impl Op {
    #[inline]
    pub fn effect(self) -> Effect {
        self.brief().effect
    }

    #[inline]
    pub fn section(self) -> Option<Section> {
        self.info().row.section
    }

    /// Whether it has any of these traits.
    #[inline]
    pub fn has(self, traits: Traits) -> bool {
        self.brief().traits.intersects(traits)
    }

    predicates!(is_type TYPE is_constant CONSTANT is_spec_constant SPEC_CONSTANT is_variable VARIABLE);
    predicates!(is_decoration DECORATION is_member_decoration OF_MEMBER);
    predicates!(is_debug_info DEBUG_INFO is_debug_location DEBUG_LOCATION);
    predicates!(is_merge MERGE is_terminator TERMINATOR is_branch BRANCH is_access_chain CHAIN is_atomic ATOMIC);
    predicates!(is_total TOTAL is_commutative COMMUTATIVE);

    /// Whether one declaration serves wherever an equal one is needed.
    #[inline]
    pub fn is_shared(self) -> bool {
        self.has_result() && self.has(Traits::TYPE | Traits::CONSTANT | Traits::UNDEFINED)
    }

    /// Whether two equal declarations of it are different types.
    #[inline]
    pub fn is_aggregate(self) -> bool {
        matches!(self, Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray)
    }

    /// The bits of an operand that settle the result, even if the other operand is `OpUndef`.
    #[inline]
    pub fn deciding_bits(self) -> Option<i128> {
        self.has(Traits::ZERO_DECIDES).then_some(0).or(self.has(Traits::ONES_DECIDE).then_some(-1))
    }
}
