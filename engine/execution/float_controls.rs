//! Whether a float rewrite is one that the module allows.
//!
//! A rule is proved with rounding to nearest and with subnormals kept, under the freedoms that it states. Here the
//! module's fast-math flags must grant those freedoms, and its modes must not tell the two sides apart.

use enumerants::{Decoration, FPFastMathMode as Flags};

use super::Matched;
use super::context::Context;
use super::plan::{Operand, Plan};
use crate::analysis::invariance;
use crate::language::Value;
use crate::semantics::FastMath;
use crate::spirv::decorations::DecorationFlags;
use crate::spirv::float_controls::{Widths, fast_math_flags};
use crate::spirv::traits::Traits;
use crate::spirv::{Class, Op};

/// The flags that an identity of the real numbers takes, given the float instructions on both its sides.
fn flags_to_regroup(ops: &[Op]) -> Flags {
    let only = |family: [Op; 2]| ops.iter().all(|op| family.contains(op) || *op == Op::FNegate);
    let mut flags = Flags::ALLOW_REASSOC;
    flags.set(Flags::ALLOW_TRANSFORM, !only([Op::FAdd, Op::FSub]) && !only([Op::FMul, Op::VectorTimesScalar]));
    flags.set(Flags::ALLOW_RECIP, ops.contains(&Op::FDiv));
    flags
}

/// Whether a match may use these freedoms.
pub fn allows(cx: &Context, trail: &[Matched], needs: FastMath) -> bool {
    cx.options.fast_math() && has_flags(cx, trail, Flags::from_bits_retain(needs.bits()))
}

/// Whether a plan may replace a match, if it is equal to that under `needs`.
pub fn allows_plan(cx: &Context, trail: &[Matched], needs: FastMath, plan: &Plan) -> bool {
    let controls = &cx.db.features.floats;
    let has_modes = controls.flushes | controls.keeps_subnormals | controls.keeps_specials != 0;
    if !has_modes && !controls.is_unusual && !needs.contains(FastMath::REASSOCIATION) {
        return true;
    }
    let matched: Vec<Op> = float_matches(trail).map(|it| it.op).collect();
    let steps = plan.steps.iter().filter(|step| step.op.computes_with_floats());
    let made: Vec<Op> = steps.clone().map(|step| step.op).collect();
    let made_widths = steps.filter_map(|step| step.ty?.numeric()).filter(|ty| ty.class == Class::Float);
    let widths = made_widths.map(|ty| ty.width).chain(float_matches(trail).flat_map(|it| float_widths(cx, it)));
    let widths = widths.fold(0, |all, width| all | Widths::from(width));
    // Vulkan holds only some instructions to each mode.
    let keeps =
        |mode: Widths, held: Traits| mode & widths == 0 || made.iter().all(|op| op.has(held) || matched.contains(op));
    // Every step flushes, so only a rule that may round otherwise can drop one, and not the last.
    let still_flushes = || {
        needs.intersects(FastMath::CONTRACTION | FastMath::REASSOCIATION)
            && match plan.result {
                Some(Operand::Step(step)) => plan.steps[step as usize].op.has(Traits::FLUSHES),
                _ => matches!(plan.result, Some(Operand::Constant(_))),
            }
    };
    matched.is_empty() && made.is_empty()
        || !controls.is_unusual
            && keeps(controls.keeps_subnormals, Traits::KEEPS_SUBNORMALS)
            && keeps(controls.keeps_specials, Traits::KEEPS_SPECIALS)
            && (controls.flushes & widths == 0 || still_flushes())
            && (!needs.contains(FastMath::REASSOCIATION)
                || has_flags(cx, trail, flags_to_regroup(&[&matched[..], &made].concat())))
}

/// The matched instructions that do float arithmetic. An extended instruction of unstated types may.
fn float_matches(trail: &[Matched]) -> impl Iterator<Item = &Matched> {
    trail.iter().filter(|it| it.op.computes_with_floats() || it.op.set().is_some() && !it.op.is_pure())
}

fn float_widths(cx: &Context, matched: &Matched) -> impl Iterator<Item = u8> {
    let mut values = vec![cx.subject(matched.origin)];
    cx.operands(matched.origin, usize::MAX, &mut values);
    let types = values.into_iter().filter_map(|value| cx.scalar_of(cx.type_of(&value).or_else(|| cx.as_type(&value))?));
    types.filter(|ty| ty.class == Class::Float).map(|ty| ty.width)
}

fn has_flags(cx: &Context, trail: &[Matched], wanted: Flags) -> bool {
    let db = cx.db;
    float_matches(trail).all(|matched| {
        let id = if let Value::Id(id) = cx.subject(matched.origin) { Some(id) } else { None };
        let stated = id.and_then(|id| db.module.decoration(id, Decoration::FPFastMathMode)?.first().copied());
        let flags = match stated {
            _ if id.is_some_and(|id| invariance::feeds_invariant(db, id)) => None,
            Some(mask) => Some(fast_math_flags(mask)),
            None if cx.flags(matched).intersects(DecorationFlags::PRECISE | DecorationFlags::OTHER) => None,
            // There is no width for a cooperative matrix, or for a float that isn't IEEE's.
            None => float_widths(cx, matched).map(|it| db.features.floats.default_flags(it)).reduce(|a, b| a & b),
        };
        flags.is_some_and(|flags| flags.contains(wanted))
    })
}
