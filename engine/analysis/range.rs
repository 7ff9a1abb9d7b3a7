//! The range of an integer at one place, by a bounded look at its operands and at the branches that lead there.
//!
//! The invariant: wherever the value is defined, its bits read as unsigned lie in the range.

use super::comparison::{Comparison, Relation};
use super::dataflow::ranges::ValueRange;
use super::{Db, dominance, induction, values};
use crate::spirv::decorations::DecorationFlags;
use crate::spirv::{Class, Id, Inst, Numeric, Op};

/// How many levels of operands are looked at, how many dominators, and how many conditions.
const MAX_DEPTH: usize = 5;
const MAX_BLOCKS: usize = 64;
const MAX_GUARDS: usize = 16;

/// `None` unless it is an integer scalar.
pub fn range(db: &Db, id: Id, at: Option<Inst>) -> Option<ValueRange> {
    within(db, id, &at.map_or(Vec::new(), |at| guards(db, at)), MAX_DEPTH)
}

/// Comparisons that hold wherever an instruction runs.
fn guards(db: &Db, at: Inst) -> Vec<Comparison> {
    let (module, Some(place)) = (&db.module, dominance::locate(db, at)) else { return Vec::new() };
    let cfg = &place.cfg;
    let above =
        std::iter::successors(Some(place.block), |&block| (block != 0).then(|| cfg.immediate_dominators[block]));
    let decided = |block: usize| {
        let [from] = cfg.predecessors[block][..] else { return None };
        let branch = module.terminator(cfg.labels[from]).filter(|&it| module.op(it) == Op::BranchConditional)?;
        Some((module.operand(branch, 0)?, module.label_operand(branch, 1)? == cfg.labels[block]))
    };
    let mut known = Vec::from_iter(above.take(MAX_BLOCKS).filter_map(decided).take(MAX_GUARDS));
    let (mut next, mut guards) = (0, Vec::new());
    while let Some(&(condition, truth)) = known.get(next).filter(|_| next < 2 * MAX_GUARDS) {
        let condition = values::origin(db, condition);
        next += 1;
        match (module.definition_of(condition), truth) {
            (Some((Op::LogicalNot, &[inner])), _) => known.push((Id(inner), !truth)),
            (Some((Op::LogicalAnd, &[a, b])), true) | (Some((Op::LogicalOr, &[a, b])), false) => {
                known.extend([(Id(a), truth), (Id(b), truth)])
            }
            _ => guards.extend(Comparison::of(module, condition, truth)),
        }
    }
    guards
}

fn between(least: u64, greatest: u64) -> ValueRange {
    ValueRange { least, greatest }
}

/// Where both hold. If they have nothing in common the code never runs, and any range will do.
fn narrowed(range: ValueRange, other: Option<ValueRange>) -> ValueRange {
    let both = other.map(|other| between(range.least.max(other.least), range.greatest.min(other.greatest)));
    both.filter(|it| it.least <= it.greatest).unwrap_or(range)
}

fn within(db: &Db, id: Id, guards: &[Comparison], depth: usize) -> Option<ValueRange> {
    let ty = db.module.numeric_of(id).filter(|ty| ty.class == Class::Int && ty.lanes == 1)?;
    // The upper bits of a relaxed value are up to the device.
    if db.module.flags(id).intersects(DecorationFlags::RELAXED | DecorationFlags::OTHER) {
        return Some(between(0, ty.mask()));
    }
    let bits = values::known_bits(db, id);
    let by_operands = depth.checked_sub(1).and_then(|depth| computed(db, values::origin(db, id), ty, guards, depth));
    let range =
        [by_operands, counted(db, id, ty)].into_iter().fold(between(bits.ones, !bits.zeros & ty.mask()), narrowed);
    // That a signed value is below a bound tells nothing until it is known not to be negative.
    Some(guards.iter().chain(guards).fold(range, |range, guard| narrowed(range, guarded(db, id, ty, range, guard))))
}

fn computed(db: &Db, id: Id, ty: Numeric, guards: &[Comparison], depth: usize) -> Option<ValueRange> {
    let (module, inst) = (&db.module, db.module.definition(id).filter(|&it| db.module.op(it).is_pure())?);
    let (op, inputs) = (module.op(inst), module.inputs(inst));
    let inputs = inputs.get(usize::from(op == Op::Select)..).filter(|it| it.len() <= 3)?;
    let operands: Vec<ValueRange> = inputs.iter().map(|&it| within(db, it, guards, depth)).collect::<Option<_>>()?;
    let is_natural =
        |(&id, range): (&Id, &ValueRange)| module.numeric_of(id).is_some_and(|ty| range.greatest <= ty.mask() >> 1);
    let are_natural = inputs.iter().zip(&operands).all(is_natural);
    let least_of = |a: ValueRange, b: ValueRange| between(a.least.min(b.least), a.greatest.min(b.greatest));
    let greatest_of = |a: ValueRange, b: ValueRange| between(a.least.max(b.least), a.greatest.max(b.greatest));
    let range = match (op, &operands[..]) {
        (Op::Bitcast | Op::UConvert, &[a]) => a,
        (Op::IAdd, &[a, b]) => between(a.least.checked_add(b.least)?, a.greatest.checked_add(b.greatest)?),
        (Op::ISub, &[a, b]) => between(a.least.checked_sub(b.greatest)?, a.greatest - b.least),
        (Op::IMul, &[a, b]) => between(a.least.checked_mul(b.least)?, a.greatest.checked_mul(b.greatest)?),
        (Op::BitwiseAnd, &[a, b]) => between(0, a.greatest.min(b.greatest)),
        (Op::Select, &[a, b]) => between(a.least.min(b.least), a.greatest.max(b.greatest)),
        (Op::ShiftRightLogical, &[a, b]) if b.greatest < ty.width.into() => {
            between(a.least >> b.greatest, a.greatest >> b.least)
        }
        (Op::GlslSClamp, &[_, low, high]) if low.greatest.max(high.greatest) <= ty.mask() >> 1 => {
            between(low.least, high.greatest)
        }
        // The signed instructions below agree with the unsigned ones on these operands alone.
        (Op::SConvert | Op::SDiv | Op::SRem | Op::SMod | Op::GlslSMin | Op::GlslSMax, _) if !are_natural => {
            return None;
        }
        (Op::SConvert, &[a]) => a,
        (Op::UDiv | Op::SDiv, &[a, b]) => between(a.least.checked_div(b.greatest)?, a.greatest / b.least.max(1)),
        (Op::UMod | Op::SRem | Op::SMod, &[a, b]) => between(0, a.greatest.min(b.greatest.checked_sub(1)?)),
        (Op::GlslUMin | Op::GlslSMin, &[a, b]) => least_of(a, b),
        (Op::GlslUMax | Op::GlslSMax, &[a, b]) => greatest_of(a, b),
        (Op::GlslUClamp, &[a, low, high]) => least_of(greatest_of(a, low), high),
        _ => return None,
    };
    (range.greatest <= ty.mask()).then_some(range)
}

/// The values that a loop's counter goes through.
fn counted(db: &Db, id: Id, ty: Numeric) -> Option<ValueRange> {
    let reading = values::trace(db, id).find_map(|id| induction::reading(db, id))?;
    let step = reading.counter.step?;
    let first =
        i128::from(values::constant(db, reading.counter.first)?.lanes[0]) + i128::from(reading.is_updated) * step;
    let last = first.checked_add(step.checked_mul(reading.trips?.back_edges.into())?)?;
    let (least, greatest) = (first.min(last).try_into().ok()?, first.max(last).try_into().ok()?);
    (greatest <= ty.mask()).then_some(between(least, greatest))
}

fn are_equal(db: &Db, a: Id, b: Id) -> bool {
    let identity = |id| induction::reading(db, id).map(|it| (it.header, it.counter.id, it.is_updated));
    values::origin(db, a) == values::origin(db, b) || identity(a).is_some_and(|own| identity(b) == Some(own))
}

/// What a comparison tells of a value that is known to be in `range`.
fn guarded(db: &Db, id: Id, ty: Numeric, range: ValueRange, guard: &Comparison) -> Option<ValueRange> {
    let is_left = are_equal(db, id, guard.left);
    let other = if is_left { guard.right } else { are_equal(db, id, guard.right).then_some(guard.left)? };
    let (bound, gap) = (within(db, other, &[], 2)?, u64::from(guard.relation == Relation::Less));
    let top = if guard.is_signed { ty.mask() >> 1 } else { ty.mask() };
    match guard.relation {
        Relation::Unequal => None,
        Relation::Equal => Some(bound),
        _ if is_left => Some(between(0, bound.greatest.min(top).checked_sub(gap)?)).filter(|_| range.greatest <= top),
        _ => Some(between(bound.least.checked_add(gap)?, top)).filter(|_| bound.greatest <= top),
    }
}
