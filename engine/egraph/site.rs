//! A graph as it grows at one place in a module, and as rules see it. egg keeps its classes congruent.

use std::cell::{Cell, RefCell};
use std::sync::LazyLock;

use egg::{EGraph, Language};
use smallvec::SmallVec;

use super::graph::{Graph, Note, key, number};
use super::import::Seed;
use super::node::{Evaluator, Head, Key, Node};
use crate::analysis::{Db, values};
use crate::execution::{Classes, Form, Origin, Origins};
use crate::language::Value;
use crate::semantics::known_bits::KnownBits;
use crate::semantics::typing::Type;
use crate::spirv::{Constant, Id, Lane, Op};

/// egg times each rebuild for its log, and the first look at a real clock spends 10 ms or more calibrating it.
static STOPPED_CLOCK: LazyLock<quanta::Clock> = LazyLock::new(|| quanta::Clock::mock().0);

pub struct Site<'a> {
    pub db: &'a Db,
    pub graph: Graph,
    pub egraph: EGraph<Node, Evaluator>,
    /// Those of the graph's values.
    pub ids: &'a mut SmallVec<[Id; 16]>,
    /// What rules have been told of the bits of some values, by their places in `ids`.
    pub told: RefCell<Vec<(usize, KnownBits)>>,
    /// Rules have learned more of a value than that.
    pub is_particular: Cell<bool>,
}

impl<'a> Site<'a> {
    pub fn new(db: &'a Db, seed: &Seed, ids: &'a mut SmallVec<[Id; 16]>) -> Site<'a> {
        let (graph, told, is_particular) = Default::default();
        let mut site = Site { db, graph, egraph: EGraph::new(Evaluator(db.folding())), ids, told, is_particular };
        site.graph.nodes.reserve_exact(seed.nodes.len() + 4);
        let mut keys: SmallVec<[Key; 16]> = SmallVec::new();
        for (node, is_open) in &seed.nodes {
            let key = site.add(node.clone().map_children(|child| keys[usize::from(child)]), None);
            site.graph.notes[usize::from(key)].is_open |= is_open;
            site.graph.root = key;
            keys.push(key);
        }
        site.graph.values = seed.values.iter().map(|&node| keys[usize::from(node)]).collect();
        site
    }

    /// Adds a node unless it is there already, perhaps with its operands the other way round.
    pub fn add(&mut self, node: Node, made_by: Option<usize>) -> Key {
        if matches!(node.head, Head::Op(op) if op.is_commutative()) && node.children.len() > 1 {
            let mut swapped = node.clone();
            swapped.children.swap(0, 1);
            if let Some(class) = self.egraph.lookup(swapped) {
                return class;
            }
        }
        let key = self.egraph.add_uncanonical(node);
        if let Some(new) = self.egraph.nodes().get(self.graph.nodes.len()) {
            let note = Note { class: self.egraph.find(key), made_by, is_subsumed: false, is_open: made_by.is_some() };
            self.graph.nodes.push(new.clone());
            self.graph.notes.push(note);
        }
        key
    }

    pub fn union(&mut self, a: Key, b: Key) {
        if self.egraph.union(a, b) {
            self.note_classes();
        }
    }

    /// Merges the classes that unions have made equal.
    pub fn rebuild(&mut self) {
        quanta::with_clock(&STOPPED_CLOCK, || self.egraph.rebuild());
        self.note_classes();
    }

    fn note_classes(&mut self) {
        self.graph.keys().for_each(|key| self.graph.notes[usize::from(key)].class = self.egraph.find(key));
    }
}

impl Classes for Site<'_> {
    fn origins(&self, class: u32, wanted: Option<Op>) -> Origins {
        let mut origins = Origins::new();
        for (class, via) in self.graph.stand_ins(key(class)) {
            let suits = |&node: &Key| self.graph.op(node).is_some_and(|op| wanted.is_none_or(|wanted| op.is_a(wanted)));
            origins.extend(self.graph.members(class).filter(suits).map(|node| Origin::Node(number(node), via)));
        }
        origins
    }

    fn form(&self, at: u32, via: Option<u32>) -> Form {
        let node = self.graph.node(key(at));
        let operands = match node.constant() {
            Some(Constant { ty, .. }) if ty == crate::spirv::Numeric::BOOL => SmallVec::new(),
            Some(Constant { ty, lanes }) => {
                lanes.iter().map(|&it| Value::Constant(Constant::splat(ty.scalar(), it))).collect()
            }
            None => {
                let children = node.children.iter().map(|&child| Value::Class(number(child)));
                children.chain(node.literals.iter().map(|&word| Value::Int(word.into()))).collect()
            }
        };
        let op = self.graph.op(key(at)).unwrap_or(Op::Unknown);
        Form { op, result: Value::Class(at), operands, marks: node.marks, origin: Origin::Node(at, via) }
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

    fn known_bits(&self, class: u32) -> (Lane, Lane) {
        let mut told = self.told.borrow_mut();
        let deeper = self.graph.value_in(key(class)).map(|value| {
            told.iter().find(|it| it.0 == value).map(|it| it.1).unwrap_or_else(|| {
                told.push((value, values::known_bits(&self.db, self.ids[value])));
                told[told.len() - 1].1
            })
        });
        let bits = self.egraph[key(class)].data.bits.both(deeper.unwrap_or_default());
        (bits.zeros, bits.ones)
    }

    fn is_stable(&self, class: u32) -> bool {
        self.constant(class).is_some() || self.id(class).is_some_and(|id| values::is_stable(&self.db, id))
    }

    fn id(&self, class: u32) -> Option<Id> {
        self.graph.value_in(key(class)).map(|value| self.ids[value]).inspect(|_| self.is_particular.set(true))
    }
}
