//! The conditions under which a case is wrong.

use super::case::{Case, CaseValue, Goal};
use super::gap::Gap;
use super::query::Assignment;
use crate::semantics::flat::{Cell, POISON};
use crate::semantics::{FastMath, Term};
use crate::spirv::{Class, Lane, Numeric, Op};

/// All ways to make a device's choices are written out, for up to this many in one scalar.
const MAX_DEVICE_CHOICES: usize = 10;

/// How closely the sides must agree.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rigour {
    Exact,
    /// Floats may differ by rounding.
    Rough,
    /// As if each `OpUndef` on the left were zero. What holds so is right, however arithmetic narrows its values.
    ZeroForUndefined,
}

/// Each way to set some booleans.
fn settings(variables: &[Lane]) -> impl Iterator<Item = Vec<(Lane, bool)>> {
    (0..1 << variables.len()).map(move |bits| (0..).zip(variables).map(|(at, &it)| (it, bits >> at & 1 != 0)).collect())
}

impl<'a> Case<'a> {
    fn traps(&self, entries: &[CaseValue]) -> Term<'a> {
        let traps = |it: &CaseValue| Some(self.specimen.evaluator().traps(it.op?, it.ty, &self.data(&it.operands)));
        entries.iter().filter_map(traps).fold(self.formula.truth(false), |any, one| any | one)
    }

    /// Whether the right side's behaviour is undefined, and not that of the left.
    fn adds_trap(&self) -> Term<'a> {
        let (matched, made) = self.entries.split_at(self.matched);
        self.traps(made) & !self.traps(matched)
    }

    pub fn has_trapped(&self, assignment: &Assignment) -> bool {
        self.bits(self.adds_trap().lane, assignment) != 0
    }

    /// Whether the left side computes with an undefined value, so that its result may be less than arbitrary.
    pub fn narrows_undefined(&self) -> bool {
        use Op::*;
        let ops = || self.entries[..self.matched].iter().filter_map(|it| it.op);
        let only_moves = |op: Op| {
            matches!(op, Undef | CopyObject | CompositeConstruct | CompositeExtract | CompositeInsert | VectorShuffle)
                || matches!(op, Select | VectorExtractDynamic | VectorInsertDynamic | Bitcast | Transpose)
                || op.is_constant()
        };
        let has_no_source = |it: &CaseValue| it.op == Some(VectorShuffle) && it.literals.contains(&u32::MAX);
        (ops().any(|op| op == Undef) || self.entries[..self.matched].iter().any(has_no_source))
            && !ops().all(only_moves)
    }

    /// Each way to be wrong: by a value, by poison, or by undefined behaviour.
    pub fn faults(&self, rigour: Rigour) -> Result<Vec<Goal>, Gap> {
        let (left, right) = (&self.entries[0], &self.entries[self.result.unwrap_or(0)]);
        let (evaluator, mut goals) = (self.specimen.evaluator(), Vec::new());
        let scalars = self.specimen.universe.layout.scalars(left.ty);
        for (ty, (a, b)) in scalars.into_iter().zip(left.cells.iter().zip(&right.cells)) {
            let is_worse = evaluator.flag(a).below(evaluator.flag(b));
            let differs = self.differs(ty, a, b, rigour);
            // The solver is far quicker on each alone, but one choice on the left must escape both.
            if self.among(&self.formula.device_choices.borrow(), &[is_worse.lane]).is_empty() {
                self.add_goals(is_worse, b, &mut goals)?;
                self.add_goals(differs, b, &mut goals)?;
            } else {
                self.add_goals(is_worse | differs, b, &mut goals)?;
            }
            self.add_poison_goals(is_worse, &mut goals);
        }
        goals.push(self.goal(self.adds_trap(), self.poisons.iter().map(|&it| (it, false)).collect()));
        self.add_poison_goals(self.adds_trap(), &mut goals);
        goals.retain(|goal| self.formula.bits(goal.condition) != Some(0));
        Ok(goals)
    }

    fn goal(&self, condition: Term, given: Vec<(Lane, bool)>) -> Goal {
        Goal { condition: self.formula.substitute(self.formula.resolve(condition.lane), given.clone()).lane, given }
    }

    /// Those of `candidates` that some formulas depend on.
    fn among(&self, candidates: &[Lane], lanes: &[Lane]) -> Vec<Lane> {
        let query = self.query_of(&lanes.iter().map(|&lane| self.formula.resolve(lane)).collect::<Vec<_>>());
        query.variables().filter(|it| candidates.contains(it)).collect()
    }

    /// With no poison among the inputs: for some way that the device may take on the right, none on the left agrees.
    fn add_goals(&self, is_wrong: Term<'a>, right: &Cell, goals: &mut Vec<Goal>) -> Result<(), Gap> {
        let is_wrong = self.goal(is_wrong, self.poisons.iter().map(|&it| (it, false)).collect());
        let choices = self.among(&self.formula.device_choices.borrow(), &[is_wrong.condition]);
        if choices.len() > MAX_DEVICE_CHOICES {
            return Err(Gap::DeviceChoices);
        }
        let on_right = self.among(&choices, &[right.value, right.undefined]);
        let on_left: Vec<Lane> = choices.into_iter().filter(|it| !on_right.contains(it)).collect();
        for given in settings(&on_right) {
            let is_wrong = self.formula.substitute(is_wrong.condition, given.clone()).lane;
            let each = settings(&on_left).map(|setting| self.formula.substitute(is_wrong, setting));
            goals.push(Goal { condition: each.fold(self.formula.truth(true), |all, one| all & one).lane, given });
        }
        Ok(())
    }

    /// Poison spreads from each input by itself, so one at a time is enough.
    fn add_poison_goals(&self, is_wrong: Term<'a>, goals: &mut Vec<Goal>) {
        let inputs = self.among(&self.poisons, &[is_wrong.lane]);
        let only = |poison: &Lane| self.goal(is_wrong, inputs.iter().map(|it| (*it, it == poison)).collect());
        goals.extend(inputs.iter().map(only));
    }

    fn differs(&self, ty: Numeric, a: &Cell, b: &Cell, rigour: Rigour) -> Term<'a> {
        let (x, y, flag) = (self.formula.term(a.value), self.formula.term(b.value), self.specimen.evaluator().flag(a));
        let agree =
            if ty.class == Class::Float { self.floats_agree(x, y, rigour == Rigour::Rough) } else { x.equals(y) };
        match rigour {
            Rigour::ZeroForUndefined => !flag.is(POISON.into()) & !(agree & self.specimen.evaluator().flag(b).is(0)),
            _ => flag.is(0) & !agree,
        }
    }

    fn floats_agree(&self, x: Term<'a>, y: Term<'a>, roughly: bool) -> Term<'a> {
        let mut agree = x.equals(y) | x.is_nan() & y.is_nan();
        if self.needs.contains(FastMath::NO_SIGNED_ZERO) {
            agree = agree | x.feq(y);
        }
        if roughly {
            let error = x.fabs().fadd(x.float(1.0)).fmul(x.float(1.0 / 64.0));
            agree = agree | !x.feq(y) & x.fsub(y).fabs().flt(error);
        }
        agree
    }

    /// Each way in which something is undefined after the rule has had its turn, though the operands were defined.
    pub fn undefined_after(&self) -> Vec<Goal> {
        let evaluator = self.specimen.evaluator();
        let operands = self.entries[0].operands.iter().flat_map(|&it| &self.entries[it].cells);
        let (given, result) = (evaluator.worst(operands).is(0), &self.entries[self.result.unwrap_or(0)]);
        let lanes = result.cells.iter().map(|cell| !evaluator.flag(cell).is(0));
        let goal = |undefined| self.goal(given & undefined, self.poisons.iter().map(|&it| (it, false)).collect());
        let goals = lanes.chain([self.traps(&self.entries[self.matched..])]).map(goal);
        goals.filter(|goal| self.formula.bits(goal.condition) != Some(0)).collect()
    }
}
