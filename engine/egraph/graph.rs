//! The nodes and classes of an e-graph, with the one-way replacements that must not merge classes.

use smallvec::SmallVec;

use super::node::{Head, Key, Node};
use crate::execution::plan::Skip;
use crate::language::RuleId;
use crate::semantics::known_bits::KnownBits;
use crate::spirv::{Class, Op};

/// It holds no id of a value, so it serves for all code that has the same seed.
#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    /// For each node, in the order of their keys.
    pub states: Vec<NodeState>,
    /// The node of each value of the module that is in the graph, those nearest to the root first.
    pub values: SmallVec<[Key; 8]>,
    pub refinements: Vec<Refinement>,
    /// The classes from which one of those leads one way, each as a bit that other classes may share.
    pub refined: u128,
    pub root: Key,
}

#[derive(Clone, Copy)]
pub struct NodeState {
    pub class: Key,
    /// The refinement that made it. The others are the module's.
    pub made_by: Option<usize>,
    /// Its class has proved to be a constant or one of its operands, so it is of no more interest.
    pub is_subsumed: bool,
    /// Rules are tried on it.
    pub is_open: bool,
}

/// What one match of a rule has added.
pub struct Refinement {
    pub rule: RuleId,
    pub from: Key,
    pub to: Key,
    /// The classes were merged. Otherwise `to` may stand for `from`, but not the reverse.
    pub is_exact: bool,
    pub matched: SmallVec<[MatchedNode; 3]>,
}

#[derive(Clone, Copy)]
pub struct MatchedNode {
    pub node: Key,
    /// The one-way refinement that led to it, by index.
    pub via: Option<u32>,
}

/// What rules were told of the bits of a value. They may rest on more code than the graph has.
pub struct BitsRead {
    /// Its place among the graph's values.
    pub value: usize,
    pub bits: KnownBits,
}

/// What there is to say of a run of the rules, beside its graph.
#[derive(Clone, Default)]
pub struct Remarks {
    /// If a budget ended: the rule that matched most.
    pub over_budget: Option<RuleId>,
    /// There were too many nodes or matches.
    pub has_hit_limit: bool,
    /// Matches that had no effect, each with its rule.
    pub skipped: Vec<(RuleId, Skip)>,
}

#[derive(Clone, Copy)]
pub struct StandIn {
    pub class: Key,
    /// The refinement that leads there, by index.
    pub via: Option<u32>,
}

pub type StandIns = SmallVec<[StandIn; 8]>;

pub struct RuleError {
    pub rule: RuleId,
    pub message: String,
}

fn bit(class: Key) -> u128 {
    1 << (number(class) % u128::BITS)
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
    pub fn state(&self, key: Key) -> NodeState {
        self.states[usize::from(key)]
    }

    #[inline]
    pub fn find(&self, key: Key) -> Key {
        self.states[usize::from(key)].class
    }

    #[inline]
    pub fn keys(&self) -> impl Iterator<Item = Key> + use<> {
        (0..self.states.len()).map(Key::from)
    }

    /// The nodes of a class that are still of interest.
    #[inline]
    pub fn members(&self, class: Key) -> impl Iterator<Item = Key> {
        let class = self.find(class);
        self.keys()
            .zip(&self.states)
            .filter(move |(_, state)| state.class == class && !state.is_subsumed)
            .map(|(key, _)| key)
    }

    /// A class, and those that may stand for it.
    #[inline]
    pub fn stand_ins(&self, class: Key) -> StandIns {
        let mut found = StandIns::new();
        found.push(StandIn { class: self.find(class), via: None });
        if self.refined & bit(self.find(class)) != 0 {
            self.add_stand_ins(&mut found);
        }
        found
    }

    fn add_stand_ins(&self, found: &mut StandIns) {
        let mut next = 0;
        while let Some(&StandIn { class: from, .. }) = found.get(next) {
            next += 1;
            if self.refined & bit(from) == 0 {
                continue;
            }
            for (index, refinement) in self.refinements.iter().enumerate() {
                if !refinement.is_exact
                    && self.find(refinement.from) == from
                    && found.iter().all(|it| it.class != self.find(refinement.to))
                {
                    found.push(StandIn { class: self.find(refinement.to), via: Some(index as u32) });
                }
            }
        }
    }

    /// To be called when refinements or classes have changed.
    pub fn index_refinements(&mut self) {
        let one_way = self.refinements.iter().filter(|it| !it.is_exact);
        self.refined = one_way.fold(0, |bits, it| bits | bit(self.find(it.from)));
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
