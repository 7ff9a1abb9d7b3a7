//! The meaning of the float and conversion instructions, one lane at a time.
//!
//! Where Vulkan allows an error, the meaning is the formula that defines the instruction, rounded at each step.

use std::f64::consts::PI;

use super::{Outcome, Primitive, Term};
use crate::spirv::Op::{self, *};

/// `width` is the result's.
pub fn evaluate<'a>(op: Op, width: u8, operands: &[Term<'a>]) -> Option<Outcome<'a>> {
    match *operands {
        [x] => conversion(op, width, x).or_else(|| unary(op, x).map(Term::always)),
        [x, exponent] if op == GlslLdexp => Some(scale(x, exponent)),
        [a, b] if a.width == b.width => comparison(op, a, b).map(Term::always).or_else(|| binary(op, a, b)),
        [a, b, c] => ternary(op, a, b, c),
        _ => None,
    }
}

/// Whether it is no infinity, NaN or subnormal, which devices treat in different ways.
pub fn is_ordinary(x: Term<'_>) -> Term<'_> {
    let infinity = x.float(f64::INFINITY);
    x.fabs().is(0) | !(x & infinity).is(0) & !(x & infinity).equals(infinity)
}

fn conversion(op: Op, to: u8, x: Term<'_>) -> Option<Outcome<'_>> {
    let signed = matches!(op, ConvertFToS | ConvertSToF);
    Some(match op {
        FConvert => x.map(Primitive::FloatResize { to }).always(),
        ConvertSToF | ConvertUToF => x.map(Primitive::IntToFloat { to, signed }).always(),
        ConvertFToS | ConvertFToU => {
            let whole = x.map(Primitive::Truncate);
            let end = 2f64.powi(i32::from(to) - i32::from(signed));
            let in_range = x.float(if signed { -end } else { 0.0 }).fle(whole) & whole.flt(x.float(end));
            x.map(Primitive::FloatToInt { to, signed }).unless(!in_range | x.is_infinite())
        }
        QuantizeToF16 => {
            let rounded = x.map(Primitive::FloatResize { to: 16 }).map(Primitive::FloatResize { to });
            rounded.fabs().flt(x.float(2f64.powi(-14))).choose(x & x.sign_bit(), rounded).always()
        }
        _ => return None,
    })
}

fn unary(op: Op, x: Term<'_>) -> Option<Term<'_>> {
    Some(match op {
        FNegate => x.fneg(),
        GlslFAbs => x.fabs(),
        IsNan => x.is_nan(),
        IsInf => x.is_infinite(),
        GlslFloor => x.map(Primitive::Floor),
        GlslCeil => x.fneg().map(Primitive::Floor).fneg(),
        GlslTrunc => x.map(Primitive::Truncate),
        GlslRoundEven => x.map(Primitive::RoundEven),
        GlslRound => round(x),
        GlslFSign => {
            // That of a NaN is any of 1, 0, -1 and -0, and that of -0 is either zero.
            let sign = x.feq(x.float(0.0)).choose(x, x & x.sign_bit() | x.float(1.0));
            let sign = sign.either(x.is_nan().choose(x.float(0.0), sign));
            sign.either((x.is_nan() | x.equals(x.sign_bit())).choose(sign.fneg(), sign))
        }
        GlslSqrt => x.map(Primitive::FloatSqrt),
        GlslInverseSqrt => x.float(1.0).fdiv(x.map(Primitive::FloatSqrt)),
        GlslSin | GlslCos | GlslTan | GlslAsin | GlslAcos | GlslAtan | GlslSinh | GlslCosh | GlslTanh | GlslAsinh
        | GlslAcosh | GlslExp | GlslExp2 | GlslLog | GlslLog2 => x.map(Primitive::Function(op)),
        GlslAtanh => x.fabs().flt(x.float(1.0)).choose(x.map(Primitive::Function(op)), x.float(f64::NAN)),
        GlslFract => x.fsub(x.map(Primitive::Floor)),
        GlslRadians => x.fmul(x.float(PI / 180.0)),
        GlslDegrees => x.fmul(x.float(180.0 / PI)),
        _ => return None,
    })
}

fn comparison<'a>(op: Op, a: Term<'a>, b: Term<'a>) -> Option<Term<'a>> {
    Some(match op {
        FOrdEqual => a.feq(b),
        FUnordNotEqual => !a.feq(b),
        FOrdNotEqual => a.flt(b) | b.flt(a),
        FUnordEqual => !(a.flt(b) | b.flt(a)),
        FOrdLessThan => a.flt(b),
        FUnordGreaterThanEqual => !a.flt(b),
        FOrdGreaterThan => b.flt(a),
        FUnordLessThanEqual => !b.flt(a),
        FOrdLessThanEqual => a.fle(b),
        FUnordGreaterThan => !a.fle(b),
        FOrdGreaterThanEqual => b.fle(a),
        FUnordLessThan => !b.fle(a),
        _ => return None,
    })
}

fn binary<'a>(op: Op, a: Term<'a>, b: Term<'a>) -> Option<Outcome<'a>> {
    let call = || a.apply(Primitive::Function(op), &[a.lane, b.lane]);
    let remainder = |round| a.fsub(b.fmul(a.fdiv(b).map(round))).unless(b.feq(b.float(0.0)));
    let zero = || a.float(0.0);
    Some(match op {
        FAdd => a.fadd(b).always(),
        FSub => a.fsub(b).always(),
        FMul | VectorTimesScalar => a.fmul(b).always(),
        FDiv => a.fdiv(b).always(),
        FRem => remainder(Primitive::Truncate),
        FMod => remainder(Primitive::Floor),
        GlslFMin => loose(min, a, b).always(),
        GlslFMax => loose(max, a, b).always(),
        GlslNMin => min(a, b).always(),
        GlslNMax => max(a, b).always(),
        GlslStep => b.flt(a).choose(zero(), a.float(1.0)).always(),
        GlslPow => {
            // The powers that arithmetic can state are stated, so that a solver knows them.
            let exact = [(1.0, a), (2.0, a.fmul(a)), (0.5, a.fabs().map(Primitive::FloatSqrt))];
            let value =
                exact.into_iter().fold(call(), |other, (power, value)| b.equals(b.float(power)).choose(value, other));
            value.unless(a.flt(zero()) | a.feq(zero()) & b.fle(zero()))
        }
        GlslAtan2 => call().unless(a.feq(zero()) & b.feq(zero())),
        _ => return None,
    })
}

fn ternary<'a>(op: Op, a: Term<'a>, b: Term<'a>, c: Term<'a>) -> Option<Outcome<'a>> {
    let fused = || a.apply(Primitive::FloatFma, &[a.lane, b.lane, c.lane]);
    Some(match op {
        FmaKHR => fused().always(),
        GlslFma => fused().either(a.fmul(b).fadd(c)).always(),
        GlslFClamp => loose(min, loose(max, a, b), c).unless(c.flt(b)),
        GlslNClamp => min(max(a, b), c).unless(c.flt(b)),
        GlslFMix => a.fmul(a.float(1.0).fsub(c)).fadd(b.fmul(c)).always(),
        AMD_FMin3AMD => loose(min, loose(min, a, b), c).always(),
        AMD_FMax3AMD => loose(max, loose(max, a, b), c).always(),
        AMD_FMid3AMD => loose(min, loose(max, a, loose(min, b, c)), loose(max, b, c)).always(),
        GlslSmoothStep => {
            let ratio = c.fsub(a).fdiv(b.fsub(a));
            let t = loose(min, loose(max, ratio, a.float(0.0)), a.float(1.0));
            t.fmul(t).fmul(a.float(3.0).fsub(a.float(2.0).fmul(t))).unless(b.fle(a))
        }
        _ => return None,
    })
}

/// A half may go either way.
pub fn round(x: Term<'_>) -> Term<'_> {
    let (even, inward) = (x.map(Primitive::RoundEven), x.map(Primitive::Truncate));
    let outward = inward.fadd(x & x.sign_bit() | x.float(1.0));
    even.either(x.fsub(inward).fabs().feq(x.float(0.5)).choose(even.feq(inward).choose(outward, inward), even))
}

/// A minimum or a maximum that may give either operand if one is a NaN.
fn loose<'a>(pick: fn(Term<'a>, Term<'a>) -> Term<'a>, a: Term<'a>, b: Term<'a>) -> Term<'a> {
    let number = pick(a, b);
    number.either(a.is_nan().choose(a, b.is_nan().choose(b, number)))
}

/// The lesser operand that is a number; -0 is less than +0.
pub fn min<'a>(a: Term<'a>, b: Term<'a>) -> Term<'a> {
    (b.flt(a) | a.is_nan() | a.feq(b) & b.is_negative()).choose(b, a)
}

pub fn max<'a>(a: Term<'a>, b: Term<'a>) -> Term<'a> {
    min(a.fneg(), b.fneg()).fneg()
}

fn scale<'a>(x: Term<'a>, exponent: Term<'a>) -> Outcome<'a> {
    let limit = match x.width {
        16 => 16,
        32 => 128,
        _ => 1024,
    };
    let power = exponent.map(Primitive::IntToFloat { to: x.width, signed: true });
    let value = x.apply(Primitive::Function(GlslLdexp), &[x.lane, power.lane]);
    value.unless(x.float(limit.into()).flt(power) | value.is_infinite())
}
