//! The e-graph, with the one-way replacements that must not merge classes.

use egg::EGraph;
use smallvec::{SmallVec, smallvec};

use super::node::{Evaluator, Head, Key, Node};
use crate::language::Value;
use crate::matching::{Classes, Form, Origin, Origins, View};
use crate::semantics::typing::Type;
use crate::spirv::{Class, Constant, Id, Lane, Op};

pub struct Graph<'a> {
    pub view: &'a View,
    pub egraph: EGraph<Node, Evaluator<'a>>,
    /// For each node, in the order of their keys.
    pub notes: Vec<Note>,
    /// The values of the module that are in the graph, those nearest to the root first.
    pub values: Vec<(Id, Key)>,
    pub offers: Vec<Offer>,
}

#[derive(Clone, Copy, Default)]
pub struct Note {
    /// The offer that made it. The others are the module's.
    pub made_by: Option<usize>,
    /// Its class has proved to be a constant or one of its operands, so it is of no more interest.
    pub is_subsumed: bool,
    /// Rules are tried on it.
    pub is_open: bool,
}

/// What one match of a rule has added.
pub struct Offer {
    pub rule: usize,
    pub from: Key,
    pub to: Key,
    /// The classes were merged. Otherwise `to` may stand for `from`, but not the reverse.
    pub is_exact: bool,
    /// The nodes that it matched, and the one-way offers that led to them.
    pub matched: SmallVec<[(Key, Option<u32>); 3]>,
}

pub fn key(number: u32) -> Key {
    Key::from(number as usize)
}

pub fn number(key: Key) -> u32 {
    usize::from(key) as u32
}

impl<'a> Graph<'a> {
    pub fn new(view: &'a View) -> Graph<'a> {
        Graph { view, egraph: EGraph::new(Evaluator(view)), notes: Vec::new(), values: Vec::new(), offers: Vec::new() }
    }

    pub fn node(&self, key: Key) -> &Node {
        self.egraph.id_to_node(key)
    }

    pub fn note(&self, key: Key) -> Note {
        self.notes[usize::from(key)]
    }

    pub fn find(&self, key: Key) -> Key {
        self.egraph.find(key)
    }

    pub fn keys(&self) -> impl Iterator<Item = Key> + use<> {
        (0..self.notes.len()).map(Key::from)
    }

    /// The nodes of a class that are still of interest.
    pub fn members(&self, class: Key) -> impl Iterator<Item = Key> {
        let class = self.find(class);
        self.keys().filter(move |&key| self.find(key) == class && !self.note(key).is_subsumed)
    }

    /// Adds a node unless it is there already, perhaps with its operands the other way round.
    pub fn add(&mut self, node: Node, note: Note) -> Key {
        if matches!(node.head, Head::Op(op) if op.is_commutative()) && node.children.len() > 1 {
            let mut swapped = node.clone();
            swapped.children.swap(0, 1);
            if let Some(class) = self.egraph.lookup(swapped) {
                return class;
            }
        }
        let key = self.egraph.add_uncanonical(node);
        self.notes.resize(self.egraph.nodes().len(), note);
        key
    }

    /// A class, and those that may stand for it, each with the offer that leads there.
    pub fn stand_ins(&self, class: Key) -> SmallVec<[(Key, Option<u32>); 2]> {
        let mut found: SmallVec<[(Key, Option<u32>); 2]> = smallvec![(self.find(class), None)];
        let mut next = 0;
        while let Some(&(from, _)) = found.get(next) {
            next += 1;
            for (index, offer) in (0..).zip(&self.offers).filter(|(_, it)| !it.is_exact && self.find(it.from) == from) {
                if found.iter().all(|it| it.0 != self.find(offer.to)) {
                    found.push((self.find(offer.to), Some(index)));
                }
            }
        }
        found
    }

    /// The opcode that patterns see in a node.
    pub fn op(&self, key: Key) -> Option<Op> {
        let node = self.node(key);
        match (node.head, node.ty.numeric()) {
            (Head::Op(op), _) => Some(op),
            (Head::Leaf(id), _) => {
                Some(self.view.module.op_of(id)).filter(|op| matches!(op, Op::Undef | Op::ConstantNull))
            }
            (_, Some(ty)) if ty.lanes > 1 => Some(Op::ConstantComposite),
            (_, Some(ty)) if ty.class == Class::Bool => {
                Some([Op::ConstantFalse, Op::ConstantTrue][node.literals[0] as usize])
            }
            _ => Some(Op::Constant),
        }
    }
}

impl Classes for Graph<'_> {
    fn origins(&self, class: u32, wanted: Option<Op>) -> Origins {
        let mut origins = Origins::new();
        for (class, via) in self.stand_ins(key(class)) {
            let suits = |&node: &Key| self.op(node).is_some_and(|op| wanted.is_none_or(|wanted| op.is_a(wanted)));
            origins.extend(self.members(class).filter(suits).map(|node| Origin::Node(number(node), via)));
        }
        origins
    }

    fn form(&self, at: u32, via: Option<u32>) -> Form {
        let node = self.node(key(at));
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
        let op = self.op(key(at)).unwrap_or(Op::Unknown);
        Form { op, result: Value::Class(at), operands, marks: node.marks, origin: Origin::Node(at, via) }
    }

    fn ty(&self, class: u32) -> Type {
        self.node(key(class)).ty
    }

    fn constant(&self, class: u32) -> Option<Constant> {
        self.egraph[key(class)].data.constant.clone()
    }

    fn same(&self, a: u32, b: u32) -> bool {
        self.find(key(a)) == self.find(key(b))
    }

    fn known_bits(&self, class: u32) -> (Lane, Lane) {
        let deeper = self.id(class).map(|id| self.view.known_bits(id)).unwrap_or_default();
        let bits = self.egraph[key(class)].data.bits.both(deeper);
        (bits.zeros, bits.ones)
    }

    fn id(&self, class: u32) -> Option<Id> {
        self.values.iter().find(|value| self.same(number(value.1), class)).map(|value| value.0)
    }
}
