//! The domain of formulas. A lane is the index of a node, and a branch is a choice that leaves an assumption.

use std::cell::{Cell, RefCell};
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::choices::Choices;
use crate::semantics::Primitive::{self, *};
use crate::semantics::{Concrete, Domain, Term};
use crate::spirv::{Lane, Numeric};

/// Where a rule needs a constant as a number, such as an index, the numbers below this are tried.
const KNOWN_BELOW: i128 = 5;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Literal(u8, u64),
    Variable(Numeric),
    /// With the width of the first operand.
    Apply(Primitive, u8, SmallVec<[Lane; 3]>),
}

impl Node {
    pub fn width(&self) -> u8 {
        match *self {
            Node::Literal(width, _) | Node::Variable(Numeric { width, .. }) => width,
            Node::Apply(primitive, width, _) => primitive.result_width(width),
        }
    }

    pub fn operands(&self) -> &[Lane] {
        if let Node::Apply(_, _, operands) = self { operands } else { &[] }
    }
}

#[derive(Default)]
pub struct Formula {
    nodes: RefCell<Vec<Node>>,
    /// For each node, a hash that doesn't tell variables of one type apart.
    shapes: RefCell<Vec<u64>>,
    index: RefCell<FxHashMap<Node, Lane>>,
    /// What variables have turned out to be.
    definitions: RefCell<FxHashMap<Lane, Lane>>,
    resolved: RefCell<FxHashMap<Lane, Lane>>,
    assumptions: RefCell<Vec<Lane>>,
    pub choices: RefCell<Choices>,
    /// The variables that stand for what the device chooses.
    pub device_choices: RefCell<Vec<Lane>>,
    /// A fused multiply-add is taken to be a product and a sum, as contraction allows.
    pub unfuses: bool,
    /// A number was needed that is not among those tried.
    pub lacks_number: Cell<bool>,
}

impl Formula {
    pub fn new(choices: Choices, unfuses: bool) -> Formula {
        Formula { choices: choices.into(), unfuses, ..Formula::default() }
    }

    pub fn node(&self, lane: Lane) -> Node {
        self.nodes.borrow()[lane as usize].clone()
    }

    pub fn term(&self, lane: Lane) -> Term<'_> {
        Term { domain: self, width: self.nodes.borrow()[lane as usize].width(), lane }
    }

    pub fn truth(&self, value: bool) -> Term<'_> {
        Term::literal(self, 1, value.into())
    }

    fn push(&self, node: Node) -> Lane {
        let mut blurred = node.clone();
        if let Node::Apply(_, _, operands) = &mut blurred {
            operands.iter_mut().for_each(|operand| *operand = self.rank(*operand).0);
        }
        self.shapes.borrow_mut().push(FxBuildHasher.hash_one(blurred));
        let mut nodes = self.nodes.borrow_mut();
        nodes.push(node);
        nodes.len() as Lane - 1
    }

    fn intern(&self, node: Node) -> Lane {
        *self.index.borrow_mut().entry(node).or_insert_with_key(|node| self.push(node.clone()))
    }

    pub fn variable(&self, ty: Numeric) -> Lane {
        self.push(Node::Variable(ty.with_sign(false)))
    }

    pub fn define(&self, variable: Lane, value: Lane) {
        self.definitions.borrow_mut().insert(variable, value);
        self.resolved.borrow_mut().clear();
    }

    /// The same formula without the variables that are defined.
    pub fn resolve(&self, lane: Lane) -> Lane {
        if let Some(&known) = self.resolved.borrow().get(&lane) {
            return known;
        }
        let definition = self.definitions.borrow().get(&lane).copied();
        let resolved = match (definition, self.node(lane)) {
            (Some(value), _) => self.resolve(value),
            (_, Node::Apply(primitive, width, operands)) => {
                self.apply(primitive, width, &operands.iter().map(|&it| self.resolve(it)).collect::<SmallVec<[_; 3]>>())
            }
            _ => lane,
        };
        self.resolved.borrow_mut().insert(lane, resolved);
        resolved
    }

    /// A resolved formula with other values for some variables.
    pub fn substitute(&self, lane: Lane, values: impl IntoIterator<Item = (Lane, bool)>) -> Term<'_> {
        let mut known = values.into_iter().map(|(variable, value)| (variable, self.truth(value).lane)).collect();
        self.term(self.rebuild(lane, &mut known))
    }

    fn rebuild(&self, lane: Lane, known: &mut FxHashMap<Lane, Lane>) -> Lane {
        if let Some(&rebuilt) = known.get(&lane) {
            return rebuilt;
        }
        let Node::Apply(primitive, width, operands) = self.node(lane) else { return lane };
        let new: SmallVec<[_; 3]> = operands.iter().map(|&it| self.rebuild(it, known)).collect();
        let rebuilt = if new == operands { lane } else { self.apply(primitive, width, &new) };
        *known.entry(lane).or_insert(rebuilt)
    }

    pub fn assume(&self, truth: Term) {
        self.assumptions.borrow_mut().push(truth.lane);
    }

    /// A variable that equals a number is that number, which spares a sampler the search for it.
    fn learn(&self, truth: Term) {
        self.assume(truth);
        match self.node(self.resolve(truth.lane)) {
            Node::Variable(_) => self.define(self.resolve(truth.lane), self.truth(true).lane),
            Node::Apply(Equal, _, sides) => match (self.node(sides[0]), self.node(sides[1])) {
                (Node::Variable(_), Node::Literal(..) | Node::Variable(_)) => self.define(sides[0], sides[1]),
                (Node::Literal(..), Node::Variable(_)) => self.define(sides[1], sides[0]),
                _ => {}
            },
            _ => {}
        }
    }

    /// An order in which formulas that differ only in their variables come out alike.
    pub fn rank(&self, lane: Lane) -> (u64, Lane) {
        (self.shapes.borrow()[lane as usize], lane)
    }

    /// Those that are not plainly true.
    pub fn assumptions(&self) -> Vec<Lane> {
        let mut resolved: Vec<_> = self.assumptions.borrow().iter().map(|&lane| self.resolve(lane)).collect();
        resolved.retain(|&lane| self.bits(lane) != Some(1));
        resolved.sort_unstable_by_key(|&lane| self.rank(lane));
        resolved.dedup();
        resolved
    }

    pub fn bits(&self, lane: Lane) -> Option<u64> {
        if let Node::Literal(_, bits) = self.nodes.borrow()[lane as usize] { Some(bits) } else { None }
    }

    pub fn pick(&self, count: usize) -> usize {
        self.choices.borrow_mut().pick(count)
    }

    pub fn pick_from<T: Clone>(&self, items: &[T]) -> Option<T> {
        (!items.is_empty()).then(|| items[self.pick(items.len())].clone())
    }

    /// Just enough to see that both sides of most structural rules are one formula.
    fn shortcut(&self, primitive: Primitive, width: u8, operands: &[Lane]) -> Option<Lane> {
        let (&[a, b, ..], ones) = (operands, u64::MAX >> (64 - width)) else { return None };
        let is = |lane: Lane, bits: u64| self.bits(lane) == Some(bits);
        match primitive {
            Choose if a == b => Some(a),
            Choose => self.bits(operands[2]).map(|condition| if condition != 0 { a } else { b }),
            Equal if a == b => Some(self.truth(true).lane),
            And | Or if a == b => Some(a),
            And => [(a, b), (b, a)].into_iter().find(|&(x, y)| is(x, 0) || is(y, ones)).map(|it| it.0),
            Or => [(a, b), (b, a)].into_iter().find(|&(x, y)| is(x, ones) || is(y, 0)).map(|it| it.0),
            _ => None,
        }
    }

    /// A product is the same whichever factor is negated. The solver takes minutes to see that, so the last always is.
    fn order_factors(&self, width: u8, factors: &mut [Lane]) {
        let mut is_negated = false;
        for factor in &mut *factors {
            if let Node::Apply(FloatNegate, _, inner) = self.node(*factor) {
                (*factor, is_negated) = (inner[0], !is_negated);
            }
        }
        factors.sort_unstable_by_key(|&factor| self.rank(factor));
        if is_negated {
            factors[1] = self.apply(FloatNegate, width, &factors[1..]);
        }
    }
}

impl Domain for Formula {
    fn literal(&self, width: u8, bits: u64) -> Lane {
        self.intern(Node::Literal(width, bits))
    }

    fn apply(&self, primitive: Primitive, width: u8, operands: &[Lane]) -> Lane {
        if primitive == FloatFma && self.unfuses {
            return self.term(operands[0]).fmul(self.term(operands[1])).fadd(self.term(operands[2])).lane;
        }
        if let Some(bits) = operands.iter().map(|&lane| self.bits(lane)).collect::<Option<SmallVec<[_; 3]>>>() {
            return self.literal(primitive.result_width(width), Concrete.apply(primitive, width, &bits));
        }
        self.shortcut(primitive, width, operands).unwrap_or_else(|| {
            let mut operands = SmallVec::from_slice(operands);
            match primitive {
                FloatMul | FloatFma => self.order_factors(width, &mut operands[..2]),
                Add | Mul | And | Or | Xor | Equal | FloatAdd | FloatEqual => {
                    operands.sort_unstable_by_key(|&operand| self.rank(operand));
                }
                _ => {}
            }
            self.intern(Node::Apply(primitive, width, operands))
        })
    }

    fn either(&self, usual: Lane, other: Lane) -> Lane {
        if usual == other {
            return usual;
        }
        let choice = self.variable(Numeric::BOOL);
        self.device_choices.borrow_mut().push(choice);
        self.term(choice).choose(self.term(other), self.term(usual)).lane
    }

    fn known(&self, lane: Lane) -> Option<u64> {
        let tried = || (0..KNOWN_BELOW).find(|&number| self.decide(self.term(lane).is(number).lane));
        let number = self.bits(self.resolve(lane)).or_else(|| tried().map(|number| number as u64));
        self.lacks_number.update(|lacks| lacks || number.is_none());
        number
    }

    fn decide(&self, lane: Lane) -> bool {
        self.decide_all(&[lane])
    }

    fn decide_all(&self, lanes: &[Lane]) -> bool {
        let assumed = self.assumptions();
        let tests = lanes.iter().map(|&lane| self.term(self.resolve(lane)));
        let open: SmallVec<[Term; 4]> =
            tests.filter(|it| self.bits(it.lane) != Some(1) && !assumed.contains(&it.lane)).collect();
        let Some(all) = open.iter().copied().reduce(|a, b| a & b) else { return true };
        if self.bits(all.lane) == Some(0) || open.iter().chain([&all]).any(|&it| assumed.contains(&(!it).lane)) {
            return false;
        }
        let holds = self.pick(2) == 0;
        if holds {
            open.into_iter().for_each(|test| self.learn(test))
        } else {
            self.assume(!all)
        }
        holds
    }

    fn suppose(&self, _actual: bool) -> bool {
        self.pick(2) == 0
    }
}
