//! Post-dominators and control dependence: the dominators and the frontiers of the reversed control-flow graph.
//!
//! One virtual exit follows every block with no successor, and the last block of every endless loop. The invariant:
//! each block that can be reached has a place in the tree.

use std::ops::Range;

use smallvec::SmallVec;

use super::cfg::{self, Block, Cfg, Edges};
use super::{Analysis, Db, dominance};
use crate::spirv::log::Part;
use crate::spirv::{FunctionId, Inst};

/// A block's number in reverse postorder of the reversed graph. The exit is zero.
type Node = usize;

pub struct PostDominators {
    nodes: Vec<Node>,
    parents: Vec<Node>,
    dominated: Vec<Range<usize>>,
}

impl Analysis for PostDominators {
    type Scope = FunctionId;

    fn depends_on(function: FunctionId) -> Part {
        Part::Cfg(function)
    }

    fn compute(db: &Db, function: FunctionId) -> PostDominators {
        PostDominators::of(&db.get(function))
    }
}

impl PostDominators {
    pub fn of(cfg: &Cfg) -> PostDominators {
        let after_exit = |blocks: &[Block]| blocks.iter().map(|block| block + 1).collect();
        let mut reversed: Edges = vec![after_exit(&last_blocks(cfg))];
        reversed.extend(cfg.predecessors.iter().map(|from| after_exit(from)));
        let (order, mut nodes) = (cfg::reverse_postorder(&reversed), vec![0; reversed.len()]);
        order.iter().enumerate().for_each(|(node, &place)| nodes[place] = node);
        let mut predecessors: Edges = vec![SmallVec::new(); order.len()];
        for (node, &place) in order.iter().enumerate().rev() {
            reversed[place].iter().for_each(|&to| predecessors[nodes[to]].push(node));
        }
        let parents = cfg::dominator_tree(&predecessors);
        let (_, dominated) = cfg::number_tree(&parents);
        PostDominators { nodes: nodes.split_off(1), parents, dominated }
    }

    /// Whether every way from `earlier` to the exit is through `later`.
    pub fn holds(&self, later: Block, earlier: Block) -> bool {
        self.dominated[self.nodes[later]].contains(&self.dominated[self.nodes[earlier]].start)
    }
}

/// The blocks that lead to the virtual exit.
fn last_blocks(cfg: &Cfg) -> Vec<Block> {
    let (successors, mut has_end, mut last) = (cfg.successors(), vec![false; cfg.labels.len()], Vec::new());
    let blocks = (0..cfg.labels.len()).rev();
    for block in blocks.clone().filter(|&block| successors[block].is_empty()).chain(blocks) {
        let mut pending = Vec::from_iter((!has_end[block]).then_some(block));
        last.extend(&pending);
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut has_end[block], true) {
                pending.extend(&cfg.predecessors[block]);
            }
        }
    }
    last
}

impl PostDominators {
    /// For each block, those whose branches decide whether it runs.
    pub fn control_dependences(&self, cfg: &Cfg) -> Edges {
        let mut deciders: Edges = vec![SmallVec::new(); self.parents.len()];
        for (block, targets) in cfg.successors().iter().enumerate().filter(|(_, targets)| targets.len() > 1) {
            for mut node in targets.iter().map(|&target| self.nodes[target]) {
                while node != self.parents[self.nodes[block]] && deciders[node].last() != Some(&block) {
                    deciders[node].push(block);
                    node = self.parents[node];
                }
            }
        }
        self.nodes.iter().map(|&node| std::mem::take(&mut deciders[node])).collect()
    }
}

/// Whether every path from `earlier` to the end of its function is through `later`, or they are the same.
pub fn post_dominates(db: &Db, later: Inst, earlier: Inst) -> bool {
    let (Some(last), Some(first)) = (dominance::locate(db, later), dominance::locate(db, earlier)) else {
        return later == earlier;
    };
    last.function == first.function
        && db.get::<PostDominators>(last.function).holds(last.block, first.block)
        && (last.block != first.block || db.module.order(earlier) <= db.module.order(later))
}
