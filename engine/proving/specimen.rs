//! An expression that takes shape as the matcher asks about it. Each answer is a choice.

use std::cell::{self, RefCell};

use smallvec::SmallVec;

use super::formula::Formula;
use super::gap::Gap;
use super::universe::Universe;
use crate::execution::{Classes, Origin};
use crate::language::Value;
use crate::semantics::flat::{Cell, Cells, Datum, Evaluator, FLAG, POISON, UNDEFINED};
use crate::semantics::known_bits::KnownBits;
use crate::semantics::typing::Type;
use crate::semantics::{Dialect, Domain};
use crate::spirv::decorations::DecorationFlags;
use crate::spirv::{Constant, Id, Lane, Numeric, Op};

pub struct Specimen<'a> {
    pub formula: &'a Formula,
    pub universe: &'a Universe<'a>,
    pub dialect: Dialect,
    /// The first is the root.
    pub parts: RefCell<Vec<Part>>,
    /// An operand differs in signedness from its instruction. No second one will.
    pub has_mixed_signs: cell::Cell<bool>,
    /// The parts that were made instructions for a pattern that they have not matched, or not yet. A path that ends
    /// with one says no more than that on which it was denied.
    pub in_vain: RefCell<Vec<u32>>,
    /// The parts that are known to be neither undefined nor poison.
    stable: RefCell<Vec<u32>>,
    pub gap: cell::Cell<Option<Gap>>,
}

#[derive(Clone)]
pub struct Part {
    pub ty: Type,
    /// Variables, which are defined once the part proves to be computed.
    pub cells: Cells,
    pub state: State,
    /// What it has been said not to be.
    denied: SmallVec<[Denied; 2]>,
    /// Which bits the engine happens to know: of the zeros, and of the ones.
    knowledge: Option<[Lane; 2]>,
}

#[derive(Clone)]
pub enum State {
    Open,
    Constant,
    Computed { op: Op, operands: SmallVec<[u32; 4]>, literals: Vec<u32> },
    Same(u32),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Denied {
    Constant,
    Op(Option<Op>),
    Same(u32),
    Stable,
}

impl<'a> Specimen<'a> {
    pub fn new(formula: &'a Formula, universe: &'a Universe<'a>, dialect: Dialect, root: Type) -> Specimen<'a> {
        let (parts, has_mixed_signs, in_vain, stable, gap) = Default::default();
        let specimen = Specimen { formula, universe, dialect, parts, has_mixed_signs, in_vain, stable, gap };
        specimen.add(root);
        specimen
    }

    pub fn evaluator(&self) -> Evaluator<'a> {
        Evaluator { layout: &self.universe.layout, domain: self.formula, dialect: self.dialect }
    }

    fn add(&self, ty: Type) -> u32 {
        let variable = |ty| self.formula.variable(ty);
        let cell = |&scalar: &Numeric| Cell { value: variable(scalar), undefined: variable(FLAG) };
        let cells = self.universe.layout.scalars(ty).iter().map(cell).collect();
        let mut parts = self.parts.borrow_mut();
        parts.push(Part { ty, cells, state: State::Open, denied: SmallVec::new(), knowledge: None });
        parts.len() as u32 - 1
    }

    pub fn find(&self, class: u32) -> u32 {
        if let State::Same(other) = self.parts.borrow()[class as usize].state { self.find(other) } else { class }
    }

    pub fn part(&self, class: u32) -> Part {
        self.parts.borrow()[self.find(class) as usize].clone()
    }

    fn settle(&self, class: u32, state: State, cells: &[Cell]) {
        let part = &mut self.parts.borrow_mut()[class as usize];
        for (own, cell) in part.cells.iter().zip(cells) {
            self.formula.define(own.value, cell.value);
            self.formula.define(own.undefined, cell.undefined);
        }
        part.state = state;
    }

    /// What is still open is an input, which may be poison. Gives the variables that say if it is.
    pub fn close(&self) -> Vec<Lane> {
        let (formula, mut poisons) = (self.formula, Vec::new());
        let stable: Vec<u32> = self.stable.borrow().iter().map(|&class| self.find(class)).collect();
        let flag = |bits| formula.term(formula.literal(FLAG.width, bits));
        for (class, part) in (0..).zip(self.parts.borrow().iter()) {
            for cell in &part.cells {
                match (&part.state, stable.contains(&class)) {
                    (State::Constant, _) | (State::Open, true) => formula.define(cell.undefined, flag(0).lane),
                    (State::Open, false) => {
                        let is_poison = formula.term(formula.variable(Numeric::BOOL));
                        poisons.push(is_poison.lane);
                        formula.define(cell.undefined, is_poison.choose(flag(POISON), flag(0)).lane);
                    }
                    (_, true) => formula.assume(formula.term(cell.undefined).is(0)),
                    (_, false) => {}
                }
            }
        }
        poisons
    }

    /// Chooses whether something is so of an open part, unless that was denied before.
    fn grants(&self, class: u32, question: Denied) -> bool {
        let part = &mut self.parts.borrow_mut()[class as usize];
        let is_granted = !part.denied.contains(&question) && self.formula.pick(2) == 0;
        part.denied.extend((!is_granted).then_some(question));
        is_granted
    }

    /// Makes an open part the result of `op`. False if it can't be.
    pub fn compute(&self, class: u32, op: Op) -> bool {
        let Part { ty, cells, .. } = self.part(class);
        let filled = |bits: u64, flag: u64| -> Cells {
            let literal = |cell: &Cell| self.formula.literal(self.formula.term(cell.value).width, bits);
            cells
                .iter()
                .map(|it| Cell { value: literal(it), undefined: self.formula.literal(FLAG.width, flag) })
                .collect()
        };
        let (mut operands, mut literals) = (SmallVec::new(), Vec::new());
        let values = match op {
            Op::Undef => filled(0, UNDEFINED),
            Op::ConstantNull => filled(0, 0),
            Op::ConstantTrue | Op::ConstantFalse if ty == Type::Numeric(Numeric::BOOL) => {
                filled((op == Op::ConstantTrue).into(), 0)
            }
            _ => {
                let Some(chosen) = self.choose_operands(op, ty) else { return false };
                (operands, literals) = (chosen.0.iter().map(|&ty| self.add(ty)).collect(), chosen.1);
                let parts: SmallVec<[Part; 3]> = operands.iter().map(|&operand| self.part(operand)).collect();
                let data: SmallVec<[_; 3]> = parts.iter().map(|it| Datum { ty: it.ty, cells: &it.cells }).collect();
                let Some(values) = self.evaluator().evaluate(op, ty, &data, &literals) else {
                    self.gap.set(Some(Gap::NoMeaning(op)));
                    return false;
                };
                values
            }
        };
        self.settle(class, State::Computed { op, operands, literals }, &values);
        true
    }

    fn reaches(&self, from: u32, to: u32) -> bool {
        let below = |operands: &[u32]| operands.iter().any(|&operand| self.reaches(operand, to));
        self.find(from) == to || matches!(self.part(from).state, State::Computed { operands, .. } if below(&operands))
    }
}

impl Classes for Specimen<'_> {
    fn origins(&self, class: u32, wanted: Option<Op>, origins: &mut Vec<Origin>) {
        let class = self.find(class);
        if wanted == Some(Op::Constant) {
            let is_number = self.constant(class).is_some_and(|it| it.ty.lanes == 1 && it.ty != Numeric::BOOL);
            return origins.extend(is_number.then_some(Origin::Node(class, None)));
        }
        if matches!(self.part(class).state, State::Open) && self.grants(class, Denied::Op(wanted)) {
            let op = wanted.or_else(|| self.formula.pick_from(&Op::pure().collect::<Vec<_>>())).unwrap_or(Op::Unknown);
            if !op.is_pure() && !op.is_constant() && op != Op::Undef || op.is_access_chain() {
                self.gap.set(Some(Gap::NoMeaning(op)));
            }
            self.in_vain.borrow_mut().push(class);
            self.compute(class, op);
        }
        let suits =
            matches!(self.part(class).state, State::Computed { op, .. } if wanted.is_none_or(|wanted| op == wanted));
        origins.extend(suits.then_some(Origin::Node(class, None)));
    }

    fn op(&self, node: u32) -> Op {
        match self.parts.borrow()[node as usize].state {
            State::Computed { op, .. } => op,
            State::Constant => Op::Constant,
            _ => Op::Unknown,
        }
    }

    fn flags(&self, _node: u32) -> DecorationFlags {
        DecorationFlags::empty()
    }

    fn operands(&self, node: u32, all: &mut Vec<Value>) {
        match self.part(node).state {
            State::Computed { operands, literals, .. } => {
                all.extend(operands.into_iter().map(Value::Class));
                all.extend(literals.iter().map(|&word| Value::Int(word.into())));
            }
            State::Constant => all.extend(self.constant(node).map(Value::Constant)),
            _ => {}
        }
    }

    fn ty(&self, class: u32) -> Type {
        self.parts.borrow()[class as usize].ty
    }

    fn constant(&self, class: u32) -> Option<Constant> {
        let (class, ty) = (self.find(class), self.ty(class).numeric()?);
        if matches!(self.part(class).state, State::Open) && self.grants(class, Denied::Constant) {
            self.settle(class, State::Constant, &[]);
        }
        let part = self.part(class);
        matches!(part.state, State::Constant)
            .then(|| Constant { ty, lanes: part.cells.iter().map(|it| it.value).collect() })
    }

    fn same(&self, a: u32, b: u32) -> bool {
        let (a, b) = (self.find(a), self.find(b));
        if a == b || self.ty(a) != self.ty(b) || !self.grants(a.max(b), Denied::Same(a.min(b))) {
            return a == b;
        }
        let may_become =
            |&(open, other): &(u32, u32)| matches!(self.part(open).state, State::Open) && !self.reaches(other, open);
        match [(a.max(b), a.min(b)), (a.min(b), a.max(b))].into_iter().find(may_become) {
            Some((open, other)) => self.settle(open, State::Same(other), &self.part(other).cells),
            None => {
                let pairs = self.part(a).cells.into_iter().zip(self.part(b).cells);
                pairs.for_each(|(x, y)| {
                    self.formula.assume(self.formula.term(x.value).equals(self.formula.term(y.value)))
                });
            }
        }
        true
    }

    fn known_bits(&self, class: u32) -> KnownBits {
        let class = self.find(class);
        let part = &mut self.parts.borrow_mut()[class as usize];
        let scalar = self.universe.layout.scalars(part.ty)[0];
        let known = part.knowledge.get_or_insert_with(|| [(); 2].map(|()| self.formula.variable(scalar)));
        let lanes = || part.cells.iter().map(|cell| self.formula.term(cell.value));
        let zeros = lanes().fold(self.formula.term(known[0]), |all, lane| all & !lane);
        KnownBits { zeros: zeros.lane, ones: lanes().fold(self.formula.term(known[1]), |all, lane| all & lane).lane }
    }

    fn is_stable(&self, class: u32) -> bool {
        let (class, part) = (self.find(class), self.part(class));
        let is_stable = matches!(part.state, State::Constant) || self.grants(class, Denied::Stable);
        self.stable.borrow_mut().extend(is_stable.then_some(class));
        is_stable
    }

    fn id(&self, _class: u32) -> Option<Id> {
        None
    }
}
