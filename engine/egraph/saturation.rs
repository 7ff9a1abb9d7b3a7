//! A graph as it grows at one place in a module, and as rules see it. egg keeps its classes congruent.

use std::cell::{Cell, RefCell};
use std::sync::LazyLock;

use egg::{EGraph, Language};
use smallvec::SmallVec;

use super::graph::{BitsRead, Graph, NodeState, StandIn, key, number};
use super::import::{Ids, Seed};
use super::index::Profile;
use super::node::{Evaluator, Head, Key, Node};
use crate::analysis::{Db, values};
use crate::execution::{Classes, Origin};
use crate::language::Value;
use crate::language::outline::Shape;
use crate::semantics::known_bits::KnownBits;
use crate::semantics::typing::Type;
use crate::spirv::decorations::DecorationFlags;
use crate::spirv::{Constant, Id, Numeric, Op};

/// egg times each rebuild for its log, and the first look at a real clock spends 10 ms or more calibrating it.
static STOPPED_CLOCK: LazyLock<quanta::Clock> = LazyLock::new(|| quanta::Clock::mock().0);

pub struct Saturation<'a> {
    pub db: &'a Db,
    pub graph: Graph,
    pub egraph: EGraph<Node, Evaluator>,
    /// Those of the graph's values.
    pub ids: &'a mut Ids,

    pub bits_read: RefCell<Vec<BitsRead>>,
    /// Rules have learned which value of the module a class is.
    pub knows_ids: Cell<bool>,
}

impl<'a> Saturation<'a> {
    pub fn new(db: &'a Db, seed: &Seed, ids: &'a mut Ids) -> Saturation<'a> {
        let (graph, bits_read, knows_ids) = Default::default();
        let mut saturation =
            Saturation { db, graph, egraph: EGraph::new(Evaluator(db.folding())), ids, bits_read, knows_ids };
        saturation.graph.nodes.reserve_exact(seed.nodes.len() + 4);
        saturation.graph.states.reserve_exact(seed.nodes.len() + 4);
        let mut keys: SmallVec<[Key; 16]> = SmallVec::new();
        for (node, is_open) in &seed.nodes {
            let key = saturation.add(node.clone().map_children(|child| keys[usize::from(child)]), None);
            saturation.graph.states[usize::from(key)].is_open |= is_open;
            saturation.graph.root = key;
            keys.push(key);
        }
        saturation.graph.values = seed.values.iter().map(|&node| keys[usize::from(node)]).collect();
        saturation
    }

    /// Adds a node unless it is there already, perhaps with its operands the other way round.
    pub fn add(&mut self, node: Node, made_by: Option<usize>) -> Key {
        let may_be_there = |&class: &Key| self.egraph[class].parents().len() > 0;
        if matches!(node.head, Head::Op(op) if op.is_commutative())
            && node.children.len() > 1
            && node.children.iter().all(may_be_there)
        {
            let mut swapped = node.clone();
            swapped.children.swap(0, 1);
            if let Some(class) = self.egraph.lookup(swapped) {
                return class;
            }
        }
        let key = self.egraph.add_uncanonical(node);
        if let Some(new) = self.egraph.nodes().get(self.graph.nodes.len()) {
            let state =
                NodeState { class: self.egraph.find(key), made_by, is_subsumed: false, is_open: made_by.is_some() };
            self.graph.nodes.push(new.clone());
            self.graph.states.push(state);
        }
        key
    }

    pub fn union(&mut self, a: Key, b: Key) {
        if self.egraph.union(a, b) {
            self.copy_classes();
        }
    }

    pub fn shape(&self, class: Key) -> Shape {
        let nodes = self.graph.stand_ins(class).into_iter().flat_map(|it| self.graph.members(it.class));
        let known = self.egraph[class].data.constant.as_ref().map_or(Shape::ANY, Shape::of_constant);
        let op = |node| if let Head::Leaf(_, op) = self.graph.node(node).head { op } else { self.graph.op(node) };
        nodes.filter_map(op).map(Shape::of_op).fold(known, |all, shape| all | shape)
    }

    pub fn profile(&self, key: Key, op: Op) -> Profile {
        let children = &self.graph.node(key).children;
        let operands =
            std::array::from_fn(|position| children.get(position).map_or(Shape::ANY, |&child| self.shape(child)));
        let is_repeated = matches!(children[..], [a, b, ..] if self.graph.find(a) == self.graph.find(b));
        let may_repeat = is_repeated || children.len() > 1 && operands[0].shares(operands[1], Shape::CONSTANT);
        Profile { op, is_constant: self.egraph[key].data.constant.is_some(), operands, may_repeat }
    }

    /// Merges the classes that unions have made equal.
    pub fn rebuild(&mut self) {
        quanta::with_clock(&STOPPED_CLOCK, || self.egraph.rebuild());
        self.copy_classes();
    }

    fn copy_classes(&mut self) {
        self.graph.keys().for_each(|key| self.graph.states[usize::from(key)].class = self.egraph.find(key));
        self.graph.index_refinements();
    }
}

impl Classes for Saturation<'_> {
    fn origins(&self, class: u32, wanted: Option<Op>, origins: &mut Vec<Origin>) {
        for &StandIn { class, via } in &self.graph.stand_ins(key(class)) {
            let suits = |&node: &Key| self.graph.op(node).is_some_and(|op| wanted.is_none_or(|wanted| op.is_a(wanted)));
            origins.extend(self.graph.members(class).filter(suits).map(|node| Origin::Node(number(node), via)));
        }
    }

    fn op(&self, node: u32) -> Op {
        self.graph.op(key(node)).unwrap_or(Op::Unknown)
    }

    fn flags(&self, node: u32) -> DecorationFlags {
        self.graph.node(key(node)).flags
    }

    fn operands(&self, node: u32, operands: &mut Vec<Value>) {
        let node = self.graph.node(key(node));
        match node.constant() {
            Some(Constant { ty: Numeric::BOOL, .. }) => {}
            Some(Constant { ty, lanes }) => {
                operands.extend(lanes.iter().map(|&it| Value::Constant(Constant::splat(ty.scalar(), it))))
            }
            None => {
                operands.extend(node.children.iter().map(|&child| Value::Class(number(child))));
                operands.extend(node.literals.iter().map(|&word| Value::Int(word.into())));
            }
        }
    }

    fn ty(&self, class: u32) -> Type {
        self.graph.node(key(class)).ty
    }

    fn constant(&self, class: u32) -> Option<Constant> {
        self.egraph[key(class)].data.constant.clone()
    }

    fn same(&self, a: u32, b: u32) -> bool {
        self.graph.find(key(a)) == self.graph.find(key(b))
    }

    fn known_bits(&self, class: u32) -> KnownBits {
        let mut bits_read = self.bits_read.borrow_mut();
        let deeper = self.graph.value_in(key(class)).map(|value| {
            bits_read.iter().find(|it| it.value == value).map(|it| it.bits).unwrap_or_else(|| {
                let bits = self.db.module.reads.apart(|| values::known_bits(self.db, self.ids[value]));
                bits_read.push(BitsRead { value, bits });
                bits
            })
        });
        self.egraph[key(class)].data.bits.both(deeper.unwrap_or_default())
    }

    fn is_stable(&self, class: u32) -> bool {
        self.constant(class).is_some() || self.id(class).is_some_and(|id| values::is_stable(self.db, id))
    }

    fn id(&self, class: u32) -> Option<Id> {
        self.graph.value_in(key(class)).map(|value| self.ids[value]).inspect(|_| self.knows_ids.set(true))
    }
}
