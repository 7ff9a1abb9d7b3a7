//! The bits of an integer that are the same whatever the program's input, in every lane.

use crate::spirv::Op::{self, *};
use crate::spirv::decorations::DecorationFlags;
use crate::spirv::{Class, Constant, Numeric};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KnownBits {
    pub zeros: u64,
    pub ones: u64,
}

impl KnownBits {
    pub fn of(constant: &Constant) -> KnownBits {
        let lanes = constant.lanes.iter().map(|&lane| KnownBits { zeros: !lane & constant.ty.mask(), ones: lane });
        lanes.reduce(KnownBits::either).unwrap_or_default()
    }

    /// What holds of a value that is one of the two.
    pub fn either(self, other: KnownBits) -> KnownBits {
        KnownBits { zeros: self.zeros & other.zeros, ones: self.ones & other.ones }
    }

    /// What holds of a value that is both.
    pub fn both(self, other: KnownBits) -> KnownBits {
        KnownBits { zeros: self.zeros | other.zeros, ones: self.ones | other.ones }
    }

    pub fn at_most(limit: u64) -> KnownBits {
        KnownBits { zeros: !u64::MAX.unbounded_shr(limit.leading_zeros()), ones: 0 }
    }

    fn multiple_of_power(exponent: u32) -> KnownBits {
        KnownBits { zeros: !u64::MAX.unbounded_shl(exponent), ones: 0 }
    }
}

/// An integer operand: its type, and what is known of it.
#[derive(Clone, Copy)]
pub struct Operand(pub Numeric, pub KnownBits);

impl Operand {
    fn highest(self) -> u64 {
        !self.1.zeros & self.0.mask()
    }

    /// The value of every lane, if that is known and less than `limit`.
    fn exactly_below(self, limit: u8) -> Option<u64> {
        Some(self.1.ones).filter(|&value| value == self.highest() && value < limit.into())
    }
}

/// What is known of an instruction's result. `operands` are those that are ids.
pub fn transfer(op: Op, ty: Numeric, operands: &[Operand], flags: DecorationFlags) -> KnownBits {
    // The upper bits of a relaxed result are up to the device.
    if ty.class != Class::Int || flags.contains(DecorationFlags::RELAXED) {
        return KnownBits::default();
    }
    let known = match (op, operands) {
        (CopyObject | CompositeExtract, &[a]) => a.1,
        (Bitcast, &[a]) if a.0.width == ty.width => a.1,
        (CompositeConstruct | CompositeInsert, _) => {
            operands.iter().map(|it| it.1).reduce(KnownBits::either).unwrap_or_default()
        }
        (Select, &[_, a, b]) => a.1.either(b.1),
        (Not, &[a]) => KnownBits { zeros: a.1.ones, ones: a.1.zeros },
        (UConvert, &[a]) => KnownBits { zeros: a.1.zeros | !a.0.mask(), ..a.1 },
        (BitCount, &[a]) => KnownBits::at_most(a.0.width.into()),
        (_, &[a, b]) => binary(op, ty, a, b).unwrap_or_default(),
        _ => KnownBits::default(),
    };
    KnownBits { zeros: known.zeros & ty.mask(), ones: known.ones & ty.mask() }
}

fn binary(op: Op, ty: Numeric, a: Operand, b: Operand) -> Option<KnownBits> {
    let (x, y) = (a.1, b.1);
    let (low_x, low_y) = (x.zeros.trailing_ones(), y.zeros.trailing_ones());
    let bounded = |highest: Option<u64>| highest.map(KnownBits::at_most).unwrap_or_default();
    Some(match op {
        BitwiseAnd => KnownBits { zeros: x.zeros | y.zeros, ones: x.ones & y.ones },
        BitwiseOr => KnownBits { zeros: x.zeros & y.zeros, ones: x.ones | y.ones },
        BitwiseXor => {
            KnownBits { zeros: x.zeros & y.zeros | x.ones & y.ones, ones: x.zeros & y.ones | x.ones & y.zeros }
        }
        ShiftLeftLogical => {
            b.exactly_below(ty.width).map(|by| KnownBits { zeros: !(!x.zeros << by), ones: x.ones << by })?
        }
        ShiftRightLogical => {
            b.exactly_below(ty.width).map(|by| KnownBits { zeros: !(a.highest() >> by), ones: x.ones >> by })?
        }
        IAdd => KnownBits::multiple_of_power(low_x.min(low_y)).both(bounded(a.highest().checked_add(b.highest()))),
        IMul => KnownBits::multiple_of_power(low_x + low_y).both(bounded(a.highest().checked_mul(b.highest()))),
        // With a divisor that may be zero, the result may be anything.
        UDiv => KnownBits::at_most(a.highest().checked_div(y.ones)?),
        UMod if y.ones != 0 => KnownBits::at_most(a.highest().min(b.highest().saturating_sub(1))),
        GlslUMin => KnownBits::at_most(a.highest().min(b.highest())),
        _ => return None,
    })
}
