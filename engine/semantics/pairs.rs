//! The meaning of the instructions that give a struct of two results, one lane at a time.

use super::{Outcome, Primitive, Term};
use crate::spirv::Op::{self, *};

/// `width` is that of the second result.
pub fn evaluate<'a>(op: Op, width: u8, operands: &[Term<'a>]) -> Option<[Outcome<'a>; 2]> {
    let values = match (op, operands) {
        (IAddCarry, &[a, b]) => [a + b, (a + b).below(a).resize(width, false)],
        (ISubBorrow, &[a, b]) => [a - b, a.below(b).resize(width, false)],
        (UMulExtended, &[a, b]) => [a * b, high_product(a, b)],
        (SMulExtended, &[a, b]) => {
            let if_negative = |sign: Term<'a>, other: Term<'a>| sign.is_negative().choose(other, other.int(0));
            [a * b, high_product(a, b) - if_negative(a, b) - if_negative(b, a)]
        }
        (GlslModfStruct, &[x]) => {
            let whole = x.map(Primitive::Truncate);
            [x.is_infinite().choose(x.float(0.0), x.fsub(whole).fabs()) | x & x.sign_bit(), whole]
        }
        (GlslFrexpStruct, &[x]) => return Some(split_exponent(x, width)),
        _ => return None,
    };
    Some(values.map(Term::always))
}

/// The upper half of an unsigned product, by long multiplication of halves.
fn high_product<'a>(a: Term<'a>, b: Term<'a>) -> Term<'a> {
    let half = a.int((a.width / 2).into());
    let low = |x: Term<'a>| x & x.int(-1) >> half;
    let middle = (a >> half) * low(b) + ((low(a) * low(b)) >> half);
    (a >> half) * (b >> half) + (middle >> half) + ((low(a) * (b >> half) + low(middle)) >> half)
}

/// A subnormal may be taken for zero, so it has no one result either.
fn split_exponent(x: Term<'_>, width: u8) -> [Outcome<'_>; 2] {
    let (field, half, is_zero) = (x.float(f64::INFINITY), x.float(0.5), x.fabs().is(0));
    let exponent = ((x & field) - half).signed_shr(field.trailing_zeros()).resize(width, true);
    let undefined = (x & field).equals(field) | (x & field).is(0) & !is_zero;
    [is_zero.choose(x, x & !field | half), is_zero.choose(exponent.int(0), exponent)].map(|it| it.unless(undefined))
}
