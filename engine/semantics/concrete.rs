//! The domain of actual bits.

use super::{Domain, Primitive};
use crate::spirv::numbers::{float_bits, float_value};
use crate::spirv::{Lane, Op};

pub struct Concrete;

impl Domain for Concrete {
    fn literal(&self, _width: u8, bits: u64) -> Lane {
        bits
    }

    fn known(&self, lane: Lane) -> Option<u64> {
        Some(lane)
    }

    fn decide(&self, lane: Lane) -> bool {
        lane != 0
    }

    fn apply(&self, primitive: Primitive, width: u8, operands: &[Lane]) -> Lane {
        use Primitive::*;
        let operand = |index: usize| operands.get(index).copied().unwrap_or(0);
        let (a, b, unused) = (operand(0), operand(1), 64 - width);
        let signed = |bits: u64| ((bits << unused) as i64) >> unused;
        let float = |index: usize| float_value(width, operand(index));
        // A double has over twice the digits of the narrower floats, so rounding twice is rounding once. Which NaN
        // comes out is up to the device, so here it is always the same.
        let rounded = |value: f64| float_bits(width, if value.is_nan() { f64::NAN } else { value });
        let bits = match primitive {
            Add => a.wrapping_add(b),
            Sub => a.wrapping_sub(b),
            Mul => a.wrapping_mul(b),
            UnsignedDiv => a.checked_div(b).unwrap_or(u64::MAX),
            SignedDiv if signed(b) == 0 => (if signed(a) < 0 { 1 } else { -1i64 }) as u64,
            SignedDiv => signed(a).wrapping_div(signed(b)) as u64,
            UnsignedRem => a.checked_rem(b).unwrap_or(a),
            SignedRem if signed(b) == 0 => a,
            SignedRem => signed(a).wrapping_rem(signed(b)) as u64,
            And => a & b,
            Or => a | b,
            Xor => a ^ b,
            ShiftLeft => a.unbounded_shl(b.min(64) as u32),
            ShiftRight => a.unbounded_shr(b.min(64) as u32),
            SignedShiftRight => (signed(a) >> b.min(63)) as u64,
            CountOnes => a.count_ones().into(),
            LeadingZeros => a.leading_zeros().saturating_sub(unused.into()).into(),
            Reverse => a.reverse_bits() >> unused,
            Equal => (a == b).into(),
            UnsignedLess => (a < b).into(),
            SignedLess => (signed(a) < signed(b)).into(),
            Choose if operand(2) != 0 => a,
            Choose => b,
            Resize { signed: true, .. } => signed(a) as u64,
            Resize { .. } => a,
            FloatNegate => a ^ 1 << (width - 1),
            FloatAbs => a & !(1 << (width - 1)),
            IsNan => float(0).is_nan().into(),
            IsInfinite => float(0).is_infinite().into(),
            FloatAdd => rounded(float(0) + float(1)),
            FloatMul => rounded(float(0) * float(1)),
            FloatDiv => rounded(float(0) / float(1)),
            FloatFma if width == 32 => rounded((float(0) as f32).mul_add(float(1) as f32, float(2) as f32).into()),
            FloatFma => rounded(float(0).mul_add(float(1), float(2))),
            FloatSqrt => rounded(float(0).sqrt()),
            FloatEqual => (float(0) == float(1)).into(),
            FloatLess => (float(0) < float(1)).into(),
            Floor => rounded(float(0).floor()),
            Truncate => rounded(float(0).trunc()),
            RoundEven => rounded(float(0).round_ties_even()),
            FloatResize { to } => float_bits(to, float(0)),
            IntToFloat { to, signed: is_signed } => {
                let value = if is_signed { i128::from(signed(a)) } else { i128::from(a) };
                float_bits(to, if to == 32 { (value as f32).into() } else { value as f64 })
            }
            FloatToInt { .. } => float(0) as i128 as u64,
            Function(op) => rounded(elementary(op, float(0), float(1))),
        };
        bits & u64::MAX >> (64 - primitive.result_width(width))
    }
}

/// Each system's own library rounds these in its own way, and folded constants must be the same everywhere.
fn elementary(op: Op, x: f64, y: f64) -> f64 {
    match op {
        Op::GlslSin => libm::sin(x),
        Op::GlslCos => libm::cos(x),
        Op::GlslTan => libm::tan(x),
        Op::GlslAsin => libm::asin(x),
        Op::GlslAcos => libm::acos(x),
        Op::GlslAtan => libm::atan(x),
        Op::GlslSinh => libm::sinh(x),
        Op::GlslCosh => libm::cosh(x),
        Op::GlslTanh => libm::tanh(x),
        Op::GlslAsinh => libm::asinh(x),
        Op::GlslAcosh => libm::acosh(x),
        Op::GlslAtanh => libm::atanh(x),
        Op::GlslExp => libm::exp(x),
        Op::GlslExp2 => libm::exp2(x),
        Op::GlslLog => libm::log(x),
        Op::GlslLog2 => libm::log2(x),
        Op::GlslPow => libm::pow(x, y),
        Op::GlslAtan2 => libm::atan2(x, y),
        // In two halves, since the power alone may overflow.
        Op::GlslLdexp => x * libm::exp2((y / 2.0).floor()) * libm::exp2((y / 2.0).ceil()),
        _ => unreachable!("{op} is no elementary function"),
    }
}
