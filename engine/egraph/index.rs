//! Finding the `simplify` rules that may match an instruction, by the shapes of its operands.

use std::sync::Arc;

use super::cost::Costs;
use super::memo::SharedMemo;
use crate::execution::tree::{DecisionTree, Found, Leaf};
use crate::language::outline::{SHAPED_OPERANDS, Shape, Test};
use crate::spirv::Op;

/// What the decision tree asks of an instruction or of a node.
pub struct Profile {
    pub op: Op,
    pub is_constant: bool,
    pub operands: [Shape; SHAPED_OPERANDS],
    /// Its first two operands may be the same value.
    pub may_repeat: bool,
}

pub struct Index<'a> {
    /// Its leaves know a rule by its index in the program.
    tree: DecisionTree<'a>,
    pub costs: Costs,
    /// Some rule matches every constant. Operands come first, so one that is computed from constants has then become
    /// one or is known to have that form, and needs no look below it.
    pub folds: bool,
    /// To test the graph: the last form that was found of each value is taken, whatever it costs.
    pub takes_worst: bool,
    pub(super) memo: Arc<SharedMemo>,
}

impl<'a> Index<'a> {
    pub fn new(leaves: Vec<Leaf<'a>>, costs: Costs) -> Index<'a> {
        let folds = leaves.iter().any(|leaf| leaf.variant.roots.is_none() && leaf.variant.body.matches_all_constants);
        Index { folds, tree: DecisionTree::new(leaves), costs, takes_worst: false, memo: Arc::default() }
    }

    /// Goes on with what an index of the same rules has worked out: with its graphs too, if `has_same_options`.
    pub fn reuse(&mut self, other: &Index, has_same_options: bool) {
        if self.tree.reuse(&other.tree) && has_same_options {
            self.memo = Arc::clone(&other.memo);
        }
    }

    #[inline]
    pub fn has(&self, op: Op) -> bool {
        op.is_pure() && self.tree.has(op)
    }

    /// The indices of leaves, in the order of the rules.
    pub fn candidates(&self, profile: &Profile) -> Found {
        let found = self.tree.find(profile.op, |test| match *test {
            Test::Shape { operand, demand } => profile.operands[usize::from(operand)].meets(demand),
            Test::IsConstant => profile.is_constant,
            Test::Repeats => profile.may_repeat,
            _ => true,
        });
        if profile.op.is_pure() { found } else { Found::new() }
    }

    pub fn leaf(&self, index: u32) -> Leaf<'a> {
        self.tree.leaf(index)
    }
}
