//! The meaning of the integer and boolean instructions, one lane at a time.

use super::{Dialect, Outcome, Primitive, Term};
use crate::spirv::Op::{self, *};

/// `width` is the result's.
pub fn evaluate<'a>(op: Op, width: u8, operands: &[Term<'a>], dialect: Dialect) -> Option<Outcome<'a>> {
    match *operands {
        [a] => unary(op, width, a).map(Term::always),
        [a, amount] if matches!(op, ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic) => {
            Some(shift(op, a, amount))
        }
        [a, b] if a.width == b.width => binary(op, a, b).map(Term::always).or_else(|| division(op, a, b, dialect)),
        [condition, a, b] if op == Select => Some(condition.choose(a, b).always()),
        [x, low, high] if matches!(op, GlslSClamp | GlslUClamp) => {
            let signed = op == GlslSClamp;
            Some(x.max(low, signed).min(high, signed).unless(high.less(low, signed)))
        }
        [a, b, c] if op.set().is_some() => {
            let signed = matches!(op, AMD_SMin3AMD | AMD_SMax3AMD | AMD_SMid3AMD);
            let (low, high) = (a.min(b, signed), a.max(b, signed));
            Some(Term::always(match op {
                AMD_SMin3AMD | AMD_UMin3AMD => low.min(c, signed),
                AMD_SMax3AMD | AMD_UMax3AMD => high.max(c, signed),
                AMD_SMid3AMD | AMD_UMid3AMD => low.max(high.min(c, signed), signed),
                _ => return None,
            }))
        }
        [base, offset, count] if matches!(op, BitFieldSExtract | BitFieldUExtract) => {
            let field = Field::new(base, offset, count);
            let at_top = base << (field.unused - field.offset);
            let value = if op == BitFieldSExtract { at_top.signed_shr(field.unused) } else { at_top >> field.unused };
            Some(count.is(0).choose(base.int(0), value).unless(field.too_long))
        }
        [base, insert, offset, count] if op == BitFieldInsert => {
            let field = Field::new(base, offset, count);
            let mask = (base.int(-1) >> field.unused) << field.offset;
            Some((base & !mask | (insert << field.offset) & mask).unless(field.too_long))
        }
        _ => None,
    }
}

fn unary(op: Op, width: u8, a: Term<'_>) -> Option<Term<'_>> {
    Some(match op {
        CopyObject => a,
        SNegate => a.int(0) - a,
        Not | LogicalNot => !a,
        UConvert => a.resize(width, false),
        SConvert => a.resize(width, true),
        BitReverse => a.map(Primitive::Reverse),
        BitCount => a.map(Primitive::CountOnes).resize(width, false),
        GlslSAbs => a.abs(),
        GlslSSign => a.min(a.int(1), true).max(a.int(-1), true),
        GlslFindILsb => a.is(0).choose(a.int(-1), a.trailing_zeros()),
        GlslFindUMsb => a.highest_one(),
        GlslFindSMsb => a.is_negative().choose(!a, a).highest_one(),
        _ => return None,
    })
}

fn binary<'a>(op: Op, a: Term<'a>, b: Term<'a>) -> Option<Term<'a>> {
    let signed = matches!(op, SLessThan | SLessThanEqual | SGreaterThan | SGreaterThanEqual | GlslSMin | GlslSMax);
    Some(match op {
        IAdd => a + b,
        ISub => a - b,
        IMul => a * b,
        BitwiseAnd | LogicalAnd => a & b,
        BitwiseOr | LogicalOr => a | b,
        BitwiseXor | LogicalNotEqual => a ^ b,
        IEqual | LogicalEqual => a.equals(b),
        INotEqual => !a.equals(b),
        SLessThan | ULessThan => a.less(b, signed),
        SGreaterThan | UGreaterThan => b.less(a, signed),
        SLessThanEqual | ULessThanEqual => !b.less(a, signed),
        SGreaterThanEqual | UGreaterThanEqual => !a.less(b, signed),
        GlslSMin | GlslUMin => a.min(b, signed),
        GlslSMax | GlslUMax => a.max(b, signed),
        _ => return None,
    })
}

fn division<'a>(op: Op, a: Term<'a>, b: Term<'a>, dialect: Dialect) -> Option<Outcome<'a>> {
    let no_quotient = || b.is(0) | a.equals(a.sign_bit()) & b.is(-1);
    let no_remainder = || if dialect == Dialect::Shader { b.is(0) | (a | b).is_negative() } else { no_quotient() };
    Some(match op {
        UDiv => a.unsigned_div(b).unless(b.is(0)),
        UMod => a.unsigned_rem(b).unless(b.is(0)),
        SDiv => a.signed_div(b).unless(no_quotient()),
        SRem => a.signed_rem(b).unless(no_remainder()),
        SMod => {
            let remainder = a.signed_rem(b);
            let wrong_sign = !remainder.is(0) & (remainder ^ b).is_negative();
            wrong_sign.choose(remainder + b, remainder).unless(no_remainder())
        }
        _ => return None,
    })
}

fn shift<'a>(op: Op, base: Term<'a>, amount: Term<'a>) -> Outcome<'a> {
    let by = amount.resize(base.width, false);
    let value = match op {
        ShiftLeftLogical => base << by,
        ShiftRightLogical => base >> by,
        _ => base.signed_shr(by),
    };
    value.unless(!amount.below(amount.int(base.width.into())))
}

/// A bit field's place, at the width of its base.
struct Field<'a> {
    offset: Term<'a>,
    /// The bits of the base that are not in the field.
    unused: Term<'a>,
    too_long: Term<'a>,
}

impl<'a> Field<'a> {
    fn new(base: Term<'a>, offset: Term<'a>, count: Term<'a>) -> Field<'a> {
        let beyond = |term: Term<'a>| term.int(base.width.into()).below(term);
        let (start, length) = (offset.resize(base.width, false), count.resize(base.width, false));
        let too_long = beyond(offset) | beyond(count) | beyond(start + length);
        Field { offset: start, unused: base.int(base.width.into()) - length, too_long }
    }
}
