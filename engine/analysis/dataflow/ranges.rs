//! Value ranges through phis, above all those of loop counters.
//!
//! A range lies among the numbers that are the same signed and unsigned, and only a value that is computed from
//! constants has one. So such a value is never undefined, and a loop's test tells of all its uses in the body.

use rustc_hash::FxHashMap;

use super::solver::{Client, Solver};
use crate::analysis::cfg::{Block, Cfg};
use crate::analysis::comparison::{Comparison, Relation};
use crate::analysis::db::{Analysis, Db};
use crate::analysis::loops::{ExitTest, Loop, Loops};
use crate::spirv::log::Part;
use crate::spirv::{Class, Constant, FunctionId, Id, Inst, Label, Module, Numeric, Op};

#[derive(Clone, Copy, PartialEq)]
pub struct ValueRange {
    pub least: u64,
    pub greatest: u64,
}

pub struct PhiRanges(pub FxHashMap<Id, ValueRange>);

impl Analysis for PhiRanges {
    type Scope = FunctionId;

    fn depends_on(function: FunctionId) -> Part {
        Part::Code(function)
    }

    fn compute(db: &Db, function: FunctionId) -> PhiRanges {
        let (module, cfg) = (&db.module, db.get::<Cfg>(function));
        let guards = db.get::<Loops>(function).all.iter().filter_map(|it| guard(module, &cfg, it)).collect();
        PhiRanges(Solver::solve(module, function, Ranges { module, cfg: &cfg, guards }).into_phis())
    }
}

/// What a loop's test tells of a counter in the blocks that `body` dominates.
struct Guard {
    body: Block,
    allowed: ValueRange,
}

fn greatest_natural(ty: Numeric) -> u64 {
    ty.mask() >> 1
}

/// The phi of a loop's header that its test compares with a bound.
fn guard(module: &Module, cfg: &Cfg, Loop { header, test, .. }: &Loop) -> Option<(Id, Guard)> {
    let &ExitTest { condition, goes_on_if, body } = test.as_ref()?;
    let Comparison { left: low, relation, right: high, is_signed } = Comparison::of(module, condition, goes_on_if)?;
    let gap = match relation {
        Relation::Less => 1,
        Relation::AtMost => 0,
        Relation::Equal | Relation::Unequal => return None,
    };
    let top = greatest_natural(module.numeric_of(low)?);
    let natural = |id: Id| module.scalar_constant(id).filter(|&bound| bound <= top);
    let is_counter = |id: Id| {
        module.op_of(id) == Op::Phi
            && module.definition(id).and_then(|it| module.block(it)) == Some(cfg.labels[*header])
    };
    let (counter, allowed) = if is_counter(low) {
        (low, ValueRange { least: 0, greatest: natural(high).or(is_signed.then_some(top))?.checked_sub(gap)? })
    } else {
        (high, ValueRange { least: natural(low).filter(|_| is_counter(high))? + gap, greatest: top })
    };
    Some((counter, Guard { body, allowed }))
}

struct Ranges<'a> {
    module: &'a Module,
    cfg: &'a Cfg,
    guards: FxHashMap<Id, Guard>,
}

impl Client for Ranges<'_> {
    type State = ValueRange;

    fn tracks(&self, ty: Numeric) -> bool {
        ty.class == Class::Int && ty.lanes == 1
    }

    fn of_constant(&self, Constant { ty, lanes }: Constant) -> Option<ValueRange> {
        (lanes[0] <= greatest_natural(ty)).then(|| ValueRange { least: lanes[0], greatest: lanes[0] })
    }

    fn transfer(&self, inst: Inst, ty: Numeric, operands: &[Option<ValueRange>]) -> Option<ValueRange> {
        let (least, greatest) = match (self.module.op(inst), operands) {
            (Op::CopyObject | Op::Bitcast | Op::SConvert | Op::UConvert, &[Some(a)]) => (a.least, a.greatest),
            (Op::IAdd, &[Some(a), Some(b)]) => (a.least + b.least, a.greatest + b.greatest),
            (Op::ISub, &[Some(a), Some(b)]) => (a.least.checked_sub(b.greatest)?, a.greatest - b.least),
            (Op::IMul, &[Some(a), Some(b)]) => (a.least.checked_mul(b.least)?, a.greatest.checked_mul(b.greatest)?),
            (Op::UDiv | Op::SDiv, &[Some(a), Some(b)]) => {
                (a.least.checked_div(b.greatest)?, a.greatest.checked_div(b.least)?)
            }
            (Op::ShiftRightLogical | Op::ShiftRightArithmetic, &[Some(a), Some(b)]) if b.greatest < ty.width.into() => {
                (a.least >> b.greatest, a.greatest >> b.least)
            }
            _ => return None,
        };
        (greatest <= greatest_natural(ty)).then_some(ValueRange { least, greatest })
    }

    fn is_strict(&self, _: Op) -> bool {
        true
    }

    fn join(&self, a: &ValueRange, b: &ValueRange) -> Option<ValueRange> {
        Some(ValueRange { least: a.least.min(b.least), greatest: a.greatest.max(b.greatest) })
    }

    fn widen(&self, ty: Numeric, old: &ValueRange, new: ValueRange) -> Option<ValueRange> {
        let least = if new.least < old.least { 0 } else { new.least };
        Some(ValueRange {
            least,
            greatest: if new.greatest > old.greatest { greatest_natural(ty) } else { new.greatest },
        })
    }

    /// Where no value passes the test the body can't run, and any range will do.
    fn refine(&self, value: Id, block: Label, range: ValueRange) -> ValueRange {
        let is_within =
            |guard: &&Guard| self.cfg.block(block).is_some_and(|block| self.cfg.dominates(guard.body, block));
        let Some(Guard { allowed, .. }) = self.guards.get(&value).filter(is_within) else { return range };
        let (least, greatest) = (range.least.max(allowed.least), range.greatest.min(allowed.greatest));
        if least <= greatest { ValueRange { least, greatest } } else { range }
    }
}
