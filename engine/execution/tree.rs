//! One decision tree for all the rules of a stage.
//!
//! The root asks for the opcode, and the nodes below for the [`Test`]s of the rules' outlines, so a test that several
//! rules start with is made once. A value can have several shapes, so a walk follows every branch whose test passes.
//! The invariant: a walk finds each variant that can match. The subtree of an opcode is built when that is first met.

use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;

use crate::analysis::Db;
use crate::language::outline::{Outline, Test};
use crate::language::program::Variant;
use crate::spirv::{Inst, Module, Op};

/// A variant of a rule.
#[derive(Clone, Copy)]
pub struct Leaf<'a> {
    /// What the tree's owner knows the rule by.
    pub rule: usize,
    pub variant: &'a Variant,
}

#[derive(Default)]
struct Node {
    /// The leaves that have no further test, by index.
    accepted: Vec<u32>,
    branches: Vec<(Test, Node)>,
}

/// The leaves that name one opcode, and their subtree.
#[derive(Default)]
struct Subtree {
    leaves: Vec<u32>,
    root: OnceLock<Node>,
}

pub struct DecisionTree<'a> {
    leaves: Vec<Leaf<'a>>,
    /// For each opcode, its place in `subtrees`. The first of those is for all that no pattern names.
    by_op: Vec<u16>,
    subtrees: Arc<[Subtree]>,
}

pub type Found = SmallVec<[u32; 16]>;

impl<'a> DecisionTree<'a> {
    pub fn new(leaves: Vec<Leaf<'a>>) -> DecisionTree<'a> {
        let (mut by_op, mut subtrees) = (vec![0; Op::COUNT], vec![Subtree::default()]);
        for (index, leaf) in (0..).zip(&leaves) {
            let Some(roots) = leaf.variant.roots.as_ref().filter(|roots| !roots.contains(&Op::ExtInst)) else {
                subtrees[0].leaves.push(index);
                continue;
            };
            for &op in roots {
                if by_op[op as usize] == 0 {
                    by_op[op as usize] = subtrees.len() as u16;
                    subtrees.push(Subtree::default());
                }
                subtrees[usize::from(by_op[op as usize])].leaves.push(index);
            }
        }
        DecisionTree { leaves, by_op, subtrees: subtrees.into() }
    }

    /// Goes on with the subtrees that another tree has built. False, with nothing done, if that has other leaves.
    pub fn reuse(&mut self, other: &DecisionTree) -> bool {
        let place = |leaf: &Leaf| std::ptr::from_ref(leaf.variant);
        let is_same = self.leaves.iter().map(place).eq(other.leaves.iter().map(place));
        if is_same {
            self.subtrees = Arc::clone(&other.subtrees);
        }
        is_same
    }

    pub fn leaf(&self, index: u32) -> Leaf<'a> {
        self.leaves[index as usize]
    }

    /// False if no rule can match an instruction with this opcode.
    #[inline]
    pub fn has(&self, op: Op) -> bool {
        self.by_op[op as usize] != 0 || !self.subtrees[0].leaves.is_empty()
    }

    /// The indices of the leaves whose tests pass, in order.
    #[inline]
    pub fn find(&self, op: Op, mut passes: impl FnMut(&Test) -> bool) -> Found {
        let mut found = Found::new();
        self.root(op).walk(&mut passes, &mut |leaf| found.push(leaf));
        if found.len() > 1 {
            found.sort_unstable();
            found.dedup();
        }
        found
    }

    /// The same for an instruction as it is written, by its words and by what the module declares.
    #[inline]
    pub fn find_in(&self, db: &Db, inst: Inst) -> Found {
        self.find(db.module.op(inst), |test| match test {
            Test::Capabilities(any) => any.iter().any(|&capability| db.features.has_capability(capability)),
            Test::Exists(any) => any.iter().any(|&op| db.module.history_len(op) > 0),
            Test::Targets(start) => db.target().name.starts_with(&**start),
            _ => passes_on_words(test, db.module.operands(inst)),
        })
    }

    /// Visits the rules of the leaves that its words suit, in any order and perhaps with repeats.
    #[inline]
    pub fn each_rule_for(&self, module: &Module, inst: Inst, mut visit: impl FnMut(usize)) {
        let (root, words) = (self.root(module.op(inst)), module.operands(inst));
        root.walk(&mut |test| passes_on_words(test, words), &mut |leaf| visit(self.leaf(leaf).rule));
    }

    #[inline]
    fn root(&self, op: Op) -> &Node {
        let place = usize::from(self.by_op[op as usize]);
        self.subtrees[place].root.get_or_init(|| self.build(place, op))
    }

    fn build(&self, place: usize, op: Op) -> Node {
        let mut root = Node::default();
        let named = if place == 0 { &[][..] } else { &self.subtrees[place].leaves };
        for &index in named.iter().chain(&self.subtrees[0].leaves) {
            // An `OpExtInst` stands for many opcodes, so it is taken to match any that no other pattern names.
            let suits = |outline: &&Outline| outline.op.is_none_or(|own| place != 0 && op.is_a(own));
            let variant = self.leaf(index).variant;
            match place == 0 && variant.roots.is_some() {
                true => root.accepted.push(index),
                false => variant
                    .outlines
                    .alternatives
                    .iter()
                    .filter(suits)
                    .for_each(|outline| root.insert(&outline.tests, index)),
            }
        }
        root
    }
}

#[inline]
fn passes_on_words(test: &Test, words: &[u32]) -> bool {
    match test {
        Test::Length(range) => range.contains(&(words.len() as u16)),
        Test::Word { operand, values } => words.get(usize::from(*operand)).is_some_and(|word| values.contains(word)),
        Test::OtherWord { operand, values } => {
            words.get(usize::from(*operand)).is_none_or(|word| !values.contains(word))
        }
        _ => true,
    }
}

impl Node {
    fn insert(&mut self, tests: &[Test], leaf: u32) {
        let node = tests.iter().fold(self, |node, test| {
            let place = node.branches.iter().position(|(own, _)| own == test).unwrap_or_else(|| {
                node.branches.push((test.clone(), Node::default()));
                node.branches.len() - 1
            });
            &mut node.branches[place].1
        });
        node.accepted.push(leaf);
    }

    fn walk(&self, passes: &mut impl FnMut(&Test) -> bool, found: &mut impl FnMut(u32)) {
        self.accepted.iter().for_each(|&leaf| found(leaf));
        for (test, node) in &self.branches {
            if passes(test) {
                node.walk(passes, found);
            }
        }
    }
}
