//! The nodes and classes of an e-graph, with the one-way replacements that must not merge classes.

use smallvec::{SmallVec, smallvec};

use super::node::{Head, Key, Node};
use crate::spirv::{Class, Op};

/// It holds no id of a value, so it serves for all code that has the same seed.
#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    /// For each node, in the order of their keys.
    pub notes: Vec<Note>,
    /// The node of each value of the module that is in the graph, those nearest to the root first.
    pub values: SmallVec<[Key; 8]>,
    pub offers: Vec<Offer>,
    pub root: Key,
}

#[derive(Clone, Copy)]
pub struct Note {
    pub class: Key,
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

impl Graph {
    #[inline]
    pub fn node(&self, key: Key) -> &Node {
        &self.nodes[usize::from(key)]
    }

    #[inline]
    pub fn note(&self, key: Key) -> Note {
        self.notes[usize::from(key)]
    }

    #[inline]
    pub fn find(&self, key: Key) -> Key {
        self.notes[usize::from(key)].class
    }

    #[inline]
    pub fn keys(&self) -> impl Iterator<Item = Key> + use<> {
        (0..self.notes.len()).map(Key::from)
    }

    /// The nodes of a class that are still of interest.
    #[inline]
    pub fn members(&self, class: Key) -> impl Iterator<Item = Key> {
        let class = self.find(class);
        self.keys().zip(&self.notes).filter(move |(_, note)| note.class == class && !note.is_subsumed).map(|it| it.0)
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
            (Head::Leaf(_, op), _) => op.filter(|op| matches!(op, Op::Undef | Op::ConstantNull)),
            (_, Some(ty)) if ty.lanes > 1 => Some(Op::ConstantComposite),
            (_, Some(ty)) if ty.class == Class::Bool => {
                Some([Op::ConstantFalse, Op::ConstantTrue][node.literals[0] as usize])
            }
            _ => Some(Op::Constant),
        }
    }

    /// The place in `values` of the first that is in a class.
    #[inline]
    pub fn value_in(&self, class: Key) -> Option<usize> {
        self.values.iter().position(|&value| self.find(value) == self.find(class))
    }
}
