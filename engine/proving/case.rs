//! One specimen, what a rule made of it, and the conditions under which that is wrong.

use std::fmt;

use smallvec::SmallVec;

use super::formula::Formula;
use super::query::{Assignment, Query};
use super::specimen::{Specimen, State};
use crate::matching::plan::{Operand, Plan};
use crate::semantics::flat::{Cell, Cells, Datum};
use crate::semantics::typing::Type;
use crate::semantics::{Dialect, Freedoms, Term};
use crate::spirv::{Class, Constant, Lane, Numeric, Op};

/// Why formulas can't say whether a rule is right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap {
    NotAnExpression,
    NoMeaning(Op),
    ReadsModule,
    LargeNumber,
    Fails,
}

impl fmt::Display for Gap {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Gap::NotAnExpression => write!(formatter, "it doesn't replace a pure value by an expression"),
            Gap::NoMeaning(op) => write!(formatter, "{op} has no stated meaning as a value"),
            Gap::ReadsModule => write!(formatter, "it looks at other parts of the module"),
            Gap::LargeNumber => write!(formatter, "it takes any constant as a literal"),
            Gap::Fails => write!(formatter, "it stops with an error on some matches"),
        }
    }
}

/// A value on the left or on the right, for people to read.
pub struct Line {
    pub name: String,
    /// The instruction that gives it. Inputs and constants have none.
    pub source: Option<String>,
    pub ty: String,
    pub value: String,
}

/// A value of either side.
#[derive(Clone)]
struct Entry {
    ty: Type,
    cells: Cells,
    op: Option<Op>,
    operands: SmallVec<[usize; 4]>,
    literals: Vec<u32>,
}

pub struct Case<'a> {
    specimen: &'a Specimen<'a>,
    formula: &'a Formula,
    /// The specimen's parts, and then the values that the rule made.
    entries: Vec<Entry>,
    matched: usize,
    /// The entry that takes the root's place, if the rule fired.
    result: Option<usize>,
    needs: Freedoms,
    /// The rule's names for the parts.
    pub(super) names: Vec<(u32, &'a str)>,
    /// It stands for all constants too large to have been tried as a literal, so it must be impossible.
    pub lacks_number: bool,
}

impl<'a> Case<'a> {
    pub(super) fn new(specimen: &'a Specimen<'a>, plan: Option<&Plan>, needs: Freedoms) -> Result<Case<'a>, Gap> {
        specimen.close();
        let entry = |part: &super::specimen::Part| {
            let entry =
                Entry { ty: part.ty, cells: part.cells.clone(), op: None, operands: SmallVec::new(), literals: vec![] };
            let State::Computed { op, operands, literals } = part.state.clone() else { return entry };
            Entry {
                op: Some(op),
                operands: operands.iter().map(|&it| specimen.find(it) as usize).collect(),
                literals,
                ..entry
            }
        };
        let entries: Vec<_> = specimen.parts.borrow().iter().map(entry).collect();
        let (formula, matched) = (specimen.formula, entries.len());
        let (names, lacks_number) = (Vec::new(), formula.lacks_number.get());
        let mut case = Case { specimen, formula, entries, matched, result: None, needs, names, lacks_number };
        case.assume_freedoms();
        case.result = plan.map(|plan| case.carry_out(plan, SmallVec::new())).transpose()?;
        Ok(case)
    }

    fn floats(&self, entry: &Entry) -> Vec<Term<'a>> {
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
                if self.needs.contains(Freedoms::NO_NAN) {
                    self.formula.assume(!value.is_nan());
                }
                if self.needs.contains(Freedoms::NO_INFINITY) {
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
                    let datum = |&it: &usize| Datum { ty: self.entries[it].ty, cells: &self.entries[it].cells };
                    let data: Vec<_> = operands.iter().map(datum).collect();
                    let cells =
                        self.specimen.evaluator().evaluate(op, ty, &data, &literals).ok_or(Gap::NoMeaning(op))?;
                    self.add(Entry { ty, cells, op: Some(op), operands, literals })
                }
                _ => return Err(Gap::NotAnExpression),
            });
        }
        self.operand(plan.result.as_ref().ok_or(Gap::NotAnExpression)?, &made)
    }

    fn add(&mut self, entry: Entry) -> usize {
        self.entries.push(entry);
        self.entries.len() - 1
    }

    fn operand(&mut self, operand: &Operand, made: &[usize]) -> Result<usize, Gap> {
        match operand {
            Operand::Class(class) => Ok(self.specimen.find(*class) as usize),
            Operand::Step(step) => Ok(made[*step as usize]),
            Operand::Constant(Constant { ty, lanes }) => {
                let cells =
                    lanes.iter().map(|&value| Cell { value, undefined: self.formula.truth(false).lane }).collect();
                Ok(self.add(Entry {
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

    /// Whether one of these divides by zero, which may do more harm than to give an undefined value.
    fn traps(&self, entries: &[Entry]) -> Term<'a> {
        let divisions = entries.iter().filter(|it| it.op.is_some_and(Op::is_integer_division));
        self.specimen.evaluator().any_undefined(divisions.flat_map(|it| &it.cells))
    }

    /// Each way to be wrong. With `roughly`, floats may differ by rounding.
    pub fn faults(&self, roughly: bool) -> Vec<Lane> {
        let (left, right) = (&self.entries[0], &self.entries[self.result.unwrap_or(0)]);
        let term = |lane| self.formula.term(lane);
        let differs = |(ty, (a, b)): (Numeric, (&Cell, &Cell))| {
            let (x, y) = (term(a.value), term(b.value));
            let agree = if ty.class == Class::Float { self.floats_agree(x, y, roughly) } else { x.equals(y) };
            !term(a.undefined) & (term(b.undefined) | !agree)
        };
        let scalars = self.specimen.universe.layout.scalars(left.ty);
        let differences = scalars.into_iter().zip(left.cells.iter().zip(&right.cells)).map(differs);
        let (matched, made) = self.entries.split_at(self.matched);
        let was_sound = !self.specimen.evaluator().any_undefined(matched.iter().flat_map(|it| &it.cells));
        self.possible(differences.chain([was_sound & self.traps(made)]))
    }

    fn floats_agree(&self, x: Term<'a>, y: Term<'a>, roughly: bool) -> Term<'a> {
        let mut agree = x.equals(y) | x.is_nan() & y.is_nan();
        if self.needs.contains(Freedoms::NO_SIGNED_ZERO) {
            agree = agree | x.feq(y);
        }
        if roughly {
            let error = x.fabs().fadd(x.float(1.0)).fmul(x.float(1.0 / 64.0));
            agree = agree | !x.feq(y) & x.fsub(y).fabs().flt(error);
        }
        agree
    }

    /// Each way in which something is undefined after the rule has had its turn, though the operands were defined.
    pub fn undefined_after(&self) -> Vec<Lane> {
        let evaluator = self.specimen.evaluator();
        let operands = self.entries[0].operands.iter().flat_map(|&it| &self.entries[it].cells);
        let (given, result) = (!evaluator.any_undefined(operands), &self.entries[self.result.unwrap_or(0)]);
        let lanes = result.cells.iter().map(|cell| self.formula.term(cell.undefined));
        self.possible(lanes.chain([self.traps(&self.entries[self.matched..])]).map(|undefined| given & undefined))
    }

    fn possible(&self, conditions: impl Iterator<Item = Term<'a>>) -> Vec<Lane> {
        let resolved = conditions.map(|condition| self.formula.resolve(condition.lane));
        resolved.filter(|&lane| self.formula.bits(lane) != Some(0)).collect()
    }

    pub fn bare_query(&self, goal: Lane) -> Query {
        Query::new(self.formula, &[goal])
    }

    /// A goal with just the assumptions that speak of its own variables alone. If this has no answer, nor has the case.
    pub fn narrow_query(&self, goal: Lane) -> Query {
        let (own, mut assumptions) = (self.bare_query(goal), self.formula.assumptions());
        assumptions.retain(|&lane| {
            Query::new(self.formula, &[lane]).variables().all(|it| own.variables().any(|own| own == it))
        });
        Query::new(self.formula, &[&assumptions[..], &[goal]].concat())
    }

    /// All the assumptions, and the goal if there is one.
    pub fn query(&self, goal: Option<Lane>) -> Query {
        Query::new(self.formula, &Vec::from_iter(self.formula.assumptions().into_iter().chain(goal)))
    }

    /// The values of the left side, the root last, and those that the rule makes, its result last.
    pub fn lines(&self, assignment: &Assignment) -> [Vec<Line>; 2] {
        let mut shown = Vec::new();
        self.in_order(0, &mut shown);
        let left = shown.len();
        let result = self.result.unwrap_or(0);
        (self.matched..self.entries.len())
            .filter(|&it| self.entries[it].op.is_some())
            .for_each(|it| self.in_order(it, &mut shown));
        if shown[left..].last() != Some(&result) {
            shown.push(result);
        }
        let line = |&index: &usize| {
            let Entry { ty, op, operands, literals, .. } = &self.entries[index];
            let operands = operands.iter().map(|&it| self.name(it, &shown, assignment));
            let operands: Vec<_> = operands.chain(literals.iter().map(u32::to_string)).collect();
            Line {
                name: self.name(index, &shown, assignment),
                source: op.map(|op| format!("{op}({})", operands.join(", "))),
                ty: self.specimen.universe.name(*ty),
                value: self.value(index, assignment),
            }
        };
        [&shown[..left], &shown[left..]].map(|side| side.iter().map(line).collect())
    }

    /// Lists an entry after its operands. Constants that the rule doesn't name are shown in place.
    fn in_order(&self, index: usize, shown: &mut Vec<usize>) {
        let is_constant = index >= self.matched || matches!(self.specimen.part(index as u32).state, State::Constant);
        let is_inline = is_constant && self.entries[index].op.is_none() && self.given_name(index).is_none();
        if !shown.contains(&index) && (index == 0 || !is_inline) {
            self.entries[index].operands.iter().for_each(|&operand| self.in_order(operand, shown));
            shown.push(index);
        }
    }

    fn given_name(&self, index: usize) -> Option<&str> {
        self.names.iter().find(|it| self.specimen.find(it.0) as usize == index).map(|it| it.1)
    }

    fn name(&self, index: usize, shown: &[usize], assignment: &Assignment) -> String {
        let mut unnamed = shown.iter().filter(|&&it| self.given_name(it).is_none());
        let numbered = unnamed.position(|&it| it == index).map(|number| format!("%{}", number + 1));
        self.given_name(index).map(String::from).or(numbered).unwrap_or_else(|| self.value(index, assignment))
    }

    fn value(&self, index: usize, assignment: &Assignment) -> String {
        let entry = &self.entries[index];
        let bits = |lane: Lane| Query::new(self.formula, &[self.formula.resolve(lane)]).value(assignment);
        let show = |(ty, cell): (Numeric, &Cell)| match bits(cell.undefined) {
            0 => Constant::splat(ty, bits(cell.value)).to_string(),
            _ => "undefined".into(),
        };
        let lanes: Vec<_> =
            self.specimen.universe.layout.scalars(entry.ty).into_iter().zip(&entry.cells).map(show).collect();
        if lanes.len() == 1 { lanes.concat() } else { format!("({})", lanes.join(", ")) }
    }
}
