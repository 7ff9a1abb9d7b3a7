//! The few operations on bits from which every meaning is built.

use std::ops;

use crate::spirv::numbers::float_bits;
use crate::spirv::{Constant, Lane, Op};

/// Integer primitives are total, with the values that SMT-LIB gives them. Floats are their IEEE bits, and round to
/// nearest even. A boolean is one bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Primitive {
    Add,
    Sub,
    Mul,
    UnsignedDiv,
    SignedDiv,
    UnsignedRem,
    SignedRem,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    SignedShiftRight,
    CountOnes,
    LeadingZeros,
    Reverse,
    Equal,
    UnsignedLess,
    SignedLess,
    /// The operands are the two choices, then the condition.
    Choose,
    /// To another width.
    Resize {
        to: u8,
        signed: bool,
    },
    FloatNegate,
    FloatAbs,
    IsNan,
    IsInfinite,
    FloatAdd,
    FloatMul,
    FloatDiv,
    FloatFma,
    FloatSqrt,
    FloatEqual,
    FloatLess,
    Floor,
    Truncate,
    RoundEven,
    FloatResize {
        to: u8,
    },
    IntToFloat {
        to: u8,
        signed: bool,
    },
    /// Towards zero; any value if that is out of range.
    FloatToInt {
        to: u8,
        signed: bool,
    },
    /// An elementary function of one or two floats, which only the concrete domain can compute.
    Function(Op),
}

impl Primitive {
    pub fn result_width(self, operand_width: u8) -> u8 {
        use Primitive::*;
        match self {
            Equal | UnsignedLess | SignedLess | FloatEqual | FloatLess | IsNan | IsInfinite => 1,
            Resize { to, .. } | FloatResize { to } | IntToFloat { to, .. } | FloatToInt { to, .. } => to,
            _ => operand_width,
        }
    }
}

/// What a [`Lane`] holds, and how to compute with it: the bits themselves, or a handle to a formula.
pub trait Domain {
    fn literal(&self, width: u8, bits: u64) -> Lane;

    /// `width` is that of the first operand.
    fn apply(&self, primitive: Primitive, width: u8, operands: &[Lane]) -> Lane;

    /// One of two values, as the device pleases.
    fn either(&self, usual: Lane, _other: Lane) -> Lane {
        usual
    }

    /// Takes a branch on all the bits. `None` if there are too many to try.
    fn known(&self, lane: Lane) -> Option<u64>;

    /// Takes a branch on a boolean.
    fn decide(&self, lane: Lane) -> bool;

    /// Takes one branch on whether all of some booleans are true.
    fn decide_all(&self, lanes: &[Lane]) -> bool {
        lanes.iter().all(|&lane| self.decide(lane))
    }

    /// The answer to a question about the module, which a proof must hold without.
    fn suppose(&self, actual: bool) -> bool {
        actual
    }
}

/// A lane with its width, so that meanings read as arithmetic.
#[derive(Clone, Copy)]
pub struct Term<'a> {
    pub domain: &'a dyn Domain,
    pub width: u8,
    pub lane: Lane,
}

macro_rules! binary {
    ($($method:ident $primitive:ident)*) => {$(
        pub fn $method(self, other: Term<'a>) -> Term<'a> {
            self.apply(Primitive::$primitive, &[self.lane, other.lane])
        }
    )*};
}

macro_rules! operators {
    ($($name:ident $method:ident $primitive:ident)*) => {$(
        impl<'a> ops::$name for Term<'a> {
            type Output = Term<'a>;

            fn $method(self, other: Term<'a>) -> Term<'a> {
                self.apply(Primitive::$primitive, &[self.lane, other.lane])
            }
        }
    )*};
}

operators!(Add add Add Sub sub Sub Mul mul Mul BitAnd bitand And BitOr bitor Or BitXor bitxor Xor);
operators!(Shl shl ShiftLeft Shr shr ShiftRight);

impl<'a> ops::Not for Term<'a> {
    type Output = Term<'a>;

    fn not(self) -> Term<'a> {
        self ^ self.int(-1)
    }
}

impl<'a> Term<'a> {
    pub fn literal(domain: &'a dyn Domain, width: u8, value: i128) -> Term<'a> {
        Term { domain, width, lane: domain.literal(width, value as u64 & u64::MAX >> (64 - width)) }
    }

    pub fn of(domain: &'a dyn Domain, constant: &Constant, lane: usize) -> Term<'a> {
        Term { domain, width: constant.ty.width, lane: constant.lane(lane) }
    }

    pub fn apply(self, primitive: Primitive, operands: &[Lane]) -> Term<'a> {
        let lane = self.domain.apply(primitive, self.width, operands);
        Term { domain: self.domain, width: primitive.result_width(self.width), lane }
    }

    pub fn map(self, primitive: Primitive) -> Term<'a> {
        self.apply(primitive, &[self.lane])
    }

    /// An integer of the same width.
    pub fn int(self, value: i128) -> Term<'a> {
        Term::literal(self.domain, self.width, value)
    }

    /// A float of the same width.
    pub fn float(self, value: f64) -> Term<'a> {
        self.int(float_bits(self.width, value).into())
    }

    pub fn truth(self, value: bool) -> Term<'a> {
        Term::literal(self.domain, 1, value.into())
    }

    pub fn sign_bit(self) -> Term<'a> {
        self.int(1 << (self.width - 1))
    }

    binary!(equals Equal unsigned_div UnsignedDiv signed_div SignedDiv unsigned_rem UnsignedRem signed_rem SignedRem);
    binary!(signed_shr SignedShiftRight below UnsignedLess signed_less SignedLess);
    binary!(fadd FloatAdd fmul FloatMul fdiv FloatDiv feq FloatEqual flt FloatLess);

    pub fn is(self, value: i128) -> Term<'a> {
        self.equals(self.int(value))
    }

    pub fn less(self, other: Term<'a>, signed: bool) -> Term<'a> {
        if signed { self.signed_less(other) } else { self.below(other) }
    }

    pub fn is_negative(self) -> Term<'a> {
        self.signed_less(self.int(0))
    }

    pub fn choose(self, then: Term<'a>, otherwise: Term<'a>) -> Term<'a> {
        then.apply(Primitive::Choose, &[then.lane, otherwise.lane, self.lane])
    }

    /// This or the other: the device chooses, and both are right.
    pub fn either(self, other: Term<'a>) -> Term<'a> {
        Term { lane: self.domain.either(self.lane, other.lane), ..self }
    }

    pub fn resize(self, to: u8, signed: bool) -> Term<'a> {
        if to == self.width { self } else { self.map(Primitive::Resize { to, signed }) }
    }

    pub fn min(self, other: Term<'a>, signed: bool) -> Term<'a> {
        other.less(self, signed).choose(other, self)
    }

    pub fn max(self, other: Term<'a>, signed: bool) -> Term<'a> {
        self.less(other, signed).choose(other, self)
    }

    pub fn abs(self) -> Term<'a> {
        self.is_negative().choose(self.int(0) - self, self)
    }

    /// The index of the highest one, or -1.
    pub fn highest_one(self) -> Term<'a> {
        self.int(i128::from(self.width) - 1) - self.map(Primitive::LeadingZeros)
    }

    pub fn trailing_zeros(self) -> Term<'a> {
        self.map(Primitive::Reverse).map(Primitive::LeadingZeros)
    }

    pub fn fneg(self) -> Term<'a> {
        self.map(Primitive::FloatNegate)
    }

    pub fn fabs(self) -> Term<'a> {
        self.map(Primitive::FloatAbs)
    }

    pub fn fsub(self, other: Term<'a>) -> Term<'a> {
        self.fadd(other.fneg())
    }

    pub fn fle(self, other: Term<'a>) -> Term<'a> {
        self.flt(other) | self.feq(other)
    }

    pub fn is_nan(self) -> Term<'a> {
        self.map(Primitive::IsNan)
    }

    pub fn is_infinite(self) -> Term<'a> {
        self.map(Primitive::IsInfinite)
    }
}
