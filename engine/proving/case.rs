//! One specimen, and what a rule made of it.

use smallvec::SmallVec;

use super::formula::Formula;
use super::gap::Gap;
use super::query::{Assignment, Query};
use super::specimen::{Specimen, State};
use crate::execution::plan::{Operand, Plan};
use crate::semantics::flat::{Cell, Cells, Datum, FLAG};
use crate::semantics::typing::Type;
use crate::semantics::{Dialect, Domain, FastMath, Term, is_ordinary};
use crate::spirv::traits::Traits;
use crate::spirv::{Class, Constant, Lane, Numeric, Op};

/// A value of either side.
#[derive(Clone)]
pub(super) struct CaseValue {
    pub ty: Type,
    pub cells: Cells,
    pub op: Option<Op>,
    pub operands: SmallVec<[usize; 4]>,
    pub literals: Vec<u32>,
}

pub struct Case<'a> {
    pub(super) specimen: &'a Specimen<'a>,
    pub(super) formula: &'a Formula,
    /// The specimen's parts, and then the values that the rule made.
    pub(super) entries: Vec<CaseValue>,
    pub(super) matched: usize,
    /// The entry that takes the root's place, if the rule fired.
    pub(super) result: Option<usize>,
    pub(super) needs: FastMath,
    /// For each scalar of an input, the variable that says whether it is poison.
    pub(super) poisons: Vec<Lane>,
    /// The variables that say whether an approximate instruction on the right errs.
    errors: Vec<Lane>,
    /// The rule's names for the parts.
    pub(super) names: Vec<(u32, &'a str)>,
    /// It stands for all constants too large to have been tried as a literal, so it must be impossible.
    pub lacks_number: bool,
}

impl<'a> Case<'a> {
    pub(super) fn new(specimen: &'a Specimen<'a>, plan: Option<&Plan>, needs: FastMath) -> Result<Case<'a>, Gap> {
        let poisons = specimen.close();
        let entry = |part: &super::specimen::Part| {
            let entry = CaseValue {
                ty: part.ty,
                cells: part.cells.clone(),
                op: None,
                operands: SmallVec::new(),
                literals: vec![],
            };
            let State::Computed { op, operands, literals } = part.state.clone() else { return entry };
            CaseValue {
                op: Some(op),
                operands: operands.iter().map(|&it| specimen.find(it) as usize).collect(),
                literals,
                ..entry
            }
        };
        let entries: Vec<_> = specimen.parts.borrow().iter().map(entry).collect();
        let (formula, matched) = (specimen.formula, entries.len());
        let (names, errors, lacks_number) = (Vec::new(), Vec::new(), formula.lacks_number.get());
        let mut case =
            Case { specimen, formula, entries, matched, result: None, needs, poisons, errors, names, lacks_number };
        case.assume_freedoms();
        case.result = plan.map(|plan| case.carry_out(plan, SmallVec::new())).transpose()?;
        if case.may_err() {
            case.errors.drain(..).for_each(|errs| formula.define(errs, formula.truth(false).lane));
        }
        Ok(case)
    }

    /// Whether the right side may be approximate: the rule asks to round otherwise, or replaces what was approximate.
    fn may_err(&self) -> bool {
        let (mut kept, mut pending) = (Vec::new(), Vec::from_iter(self.result));
        while let Some(index) = pending.pop() {
            if !kept.contains(&index) {
                kept.push(index);
                pending.extend(&self.entries[index].operands);
            }
        }
        let is_approximate = |index: usize| self.entries[index].op.is_some_and(|op| op.has(Traits::APPROXIMATE));
        self.needs.intersects(FastMath::CONTRACTION | FastMath::REASSOCIATION)
            || (0..self.matched).any(|index| is_approximate(index) && !kept.contains(&index))
    }

    /// Lets the result of an approximate instruction be off by its last bit.
    fn blur(&mut self, ty: Type, cells: &mut Cells) {
        let errs = self.formula.term(self.formula.variable(Numeric::BOOL));
        self.errors.push(errs.lane);
        for (scalar, cell) in self.specimen.universe.layout.scalars(ty).into_iter().zip(cells) {
            let value = self.formula.term(cell.value);
            let is_firm =
                if scalar.class == Class::Float { value.fabs().is(0) | !is_ordinary(value) } else { errs.truth(false) };
            cell.value = (errs & !is_firm).choose(value ^ value.int(1), value).lane;
        }
    }

    pub fn has_erred(&self, assignment: &Assignment) -> bool {
        self.errors.iter().any(|&errs| self.bits(errs, assignment) != 0)
    }

    pub(super) fn data(&self, entries: &[usize]) -> Vec<Datum<'_>> {
        entries.iter().map(|&it| Datum { ty: self.entries[it].ty, cells: &self.entries[it].cells }).collect()
    }

    fn floats(&self, entry: &CaseValue) -> Vec<Term<'a>> {
        let typed = self.specimen.universe.layout.scalars(entry.ty).into_iter().zip(&entry.cells);
        typed.filter(|it| it.0.class == Class::Float).map(|it| self.formula.term(it.1.value)).collect()
    }

    fn assume_freedoms(&self) {
        for entry in
            self.entries.iter().filter(|it| !self.needs.is_empty() && it.op.is_some_and(Op::computes_with_floats))
        {
            for value in
                entry.operands.iter().map(|&it| &self.entries[it]).chain([entry]).flat_map(|it| self.floats(it))
            {
                if self.needs.contains(FastMath::NO_NAN) {
                    self.formula.assume(!value.is_nan());
                }
                if self.needs.contains(FastMath::NO_INFINITY) {
                    self.formula.assume(!value.is_infinite());
                }
            }
        }
    }

    /// Adds the values of a plan, whose first steps are `made` already, and gives that of its result.
    fn carry_out(&mut self, plan: &Plan, mut made: SmallVec<[usize; 4]>) -> Result<usize, Gap> {
        for step in &plan.steps[made.len()..] {
            let (mut operands, mut literals) = (SmallVec::new(), Vec::new());
            for operand in &step.operands {
                match operand {
                    Operand::Literal(word) => literals.push(*word),
                    Operand::Helper(_) => {}
                    _ => operands.push(self.operand(operand, &made)?),
                }
            }
            made.push(match (step.op, step.operands.first(), step.ty) {
                _ if step.directive.is_some() => return Err(Gap::NotAnExpression),
                (Op::ReturnValue, ..) => return Ok(operands[0]),
                (_, Some(Operand::Helper(helper)), _) => self.carry_out(&helper.body, operands)?,
                (op, _, Some(ty)) => {
                    let cells = self.specimen.evaluator().evaluate(op, ty, &self.data(&operands), &literals);
                    let mut cells = cells.ok_or(Gap::NoMeaning(op))?;
                    if op.has(Traits::APPROXIMATE) {
                        self.blur(ty, &mut cells);
                    }
                    self.add(CaseValue { ty, cells, op: Some(op), operands, literals })
                }
                _ => return Err(Gap::NotAnExpression),
            });
        }
        self.operand(plan.result.as_ref().ok_or(Gap::NotAnExpression)?, &made)
    }

    fn add(&mut self, entry: CaseValue) -> usize {
        self.entries.push(entry);
        self.entries.len() - 1
    }

    fn operand(&mut self, operand: &Operand, made: &[usize]) -> Result<usize, Gap> {
        match operand {
            Operand::Class(class) => Ok(self.specimen.find(*class) as usize),
            Operand::Step(step) => Ok(made[*step as usize]),
            Operand::Constant(Constant { ty, lanes }) => {
                let cells =
                    lanes.iter().map(|&value| Cell { value, undefined: self.formula.literal(FLAG.width, 0) }).collect();
                Ok(self.add(CaseValue {
                    ty: Type::Numeric(*ty),
                    cells,
                    op: None,
                    operands: SmallVec::new(),
                    literals: vec![],
                }))
            }
            _ => Err(Gap::NotAnExpression),
        }
    }

    pub fn dialect(&self) -> Dialect {
        self.specimen.dialect
    }

    pub fn has_fired(&self) -> bool {
        self.result.is_some()
    }

    /// The widest scalar type on the left, which the case is counted under.
    pub fn width(&self) -> Numeric {
        let layout = &self.specimen.universe.layout;
        let scalars = self.entries[..self.matched].iter().map(|entry| layout.scalars(entry.ty)[0].with_sign(false));
        scalars.max_by_key(|ty| (ty.width, ty.class)).unwrap_or(Numeric::BOOL)
    }

    pub(super) fn query_of(&self, lanes: &[Lane]) -> Query {
        Query::new(self.formula, lanes)
    }

    pub fn bare_query(&self, goal: &Goal) -> Query {
        self.query_of(&[goal.condition])
    }

    fn assumptions(&self, goal: &Goal) -> Vec<Lane> {
        let settled = |lane| self.formula.substitute(lane, goal.given.iter().copied()).lane;
        self.formula.assumptions().into_iter().map(settled).collect()
    }

    /// A goal with just the assumptions that speak of its own variables alone. If this has no answer, nor has the case.
    pub fn narrow_query(&self, goal: &Goal) -> Query {
        let (own, mut assumptions) = (self.bare_query(goal), self.assumptions(goal));
        assumptions.retain(|&lane| self.query_of(&[lane]).variables().all(|it| own.variables().any(|own| own == it)));
        self.query_of(&[&assumptions[..], &[goal.condition]].concat())
    }

    pub fn full_query(&self, goal: &Goal) -> Query {
        self.query_of(&[&self.assumptions(goal)[..], &[goal.condition]].concat())
    }

    /// Whether the case can arise at all.
    pub fn premises(&self) -> Query {
        self.query_of(&self.formula.assumptions())
    }
}

/// A condition that shows a fault, once some variables are set.
pub struct Goal {
    pub condition: Lane,
    pub given: Vec<(Lane, bool)>,
}
