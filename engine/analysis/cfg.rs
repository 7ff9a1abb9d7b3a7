//! A function's control-flow graph, its dominator tree and its dominance frontiers.
//!
//! Dominators come from the iteration of Cooper, Harvey and Kennedy. The invariant: blocks are numbered in reverse
//! postorder, so a dominator has a lower number than all that it dominates, and unreachable blocks have none.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::db::{Analysis, Db};
use crate::spirv::blocks::targets;
use crate::spirv::log::Part;
use crate::spirv::{FunctionId, Inst, Label, Module, Op};

/// A reachable block, numbered in reverse postorder: the entry is zero, and a dominator has the lower number.
pub type Block = usize;

pub type Edges = Vec<SmallVec<[Block; 2]>>;

pub struct Cfg {
    pub labels: Vec<Label>,
    /// The others, in the order of the code.
    pub unreachable: Vec<Label>,
    numbers: FxHashMap<Label, Block>,
    pub predecessors: Edges,
    /// Each block's immediate dominator; the entry's is itself.
    pub immediate_dominators: Vec<Block>,
    /// The blocks in preorder of the dominator tree.
    pub preorder: Vec<Block>,
    /// The part of `preorder` that each block dominates.
    dominated: Vec<std::ops::Range<usize>>,
}

impl Analysis for Cfg {
    type Scope = FunctionId;

    fn depends_on(function: FunctionId) -> Part {
        Part::Cfg(function)
    }

    fn compute(db: &Db, function: FunctionId) -> Cfg {
        Cfg::of(&db.module, function)
    }
}

pub struct DominanceFrontiers {
    /// For each block, the joins where its dominance ends.
    pub joins: Edges,
    /// How many edges lead to joins in all, and to any one.
    pub joining_edges: usize,
    pub widest_join: usize,
}

impl Analysis for DominanceFrontiers {
    type Scope = FunctionId;

    fn depends_on(function: FunctionId) -> Part {
        Part::Cfg(function)
    }

    fn compute(db: &Db, function: FunctionId) -> DominanceFrontiers {
        let cfg = db.get::<Cfg>(function);
        let widths = || cfg.predecessors.iter().map(SmallVec::len).filter(|&edges| edges > 1);
        DominanceFrontiers {
            joins: cfg.frontiers(),
            joining_edges: widths().sum(),
            widest_join: widths().max().unwrap_or(0),
        }
    }
}

impl Cfg {
    pub fn successors(&self) -> Edges {
        let mut successors: Edges = vec![SmallVec::new(); self.labels.len()];
        for (block, predecessors) in self.predecessors.iter().enumerate() {
            predecessors.iter().for_each(|&from| successors[from].push(block));
        }
        successors
    }

    pub fn frontiers(&self) -> Edges {
        let mut frontiers: Edges = vec![SmallVec::new(); self.labels.len()];
        for (join, predecessors) in self.predecessors.iter().enumerate().filter(|(_, from)| from.len() > 1) {
            for mut block in predecessors.iter().copied() {
                while block != self.immediate_dominators[join] && frontiers[block].last() != Some(&join) {
                    frontiers[block].push(join);
                    block = self.immediate_dominators[block];
                }
            }
        }
        frontiers
    }

    pub fn of(module: &Module, function: FunctionId) -> Cfg {
        Cfg::of_blocks(&written_blocks(module, function))
    }

    /// With edges from each header to its continue target and its merge block as well.
    pub fn structural(module: &Module, function: FunctionId) -> Cfg {
        let mut written = written_blocks(module, function);
        for WrittenBlock { label, targets, merge } in &mut written {
            let declared = merge.iter().flat_map(|&merge| module.inputs(merge).iter().rev());
            targets.extend(declared.map(|id| id.as_label()).filter(|target| target != label));
        }
        Cfg::of_blocks(&written)
    }

    fn of_blocks(written: &[WrittenBlock]) -> Cfg {
        let mut numbers: FxHashMap<Label, Block> = written.iter().map(|it| it.label).zip(0..).collect();
        let place = |label: &Label| numbers.get(label).copied();
        let successors: Edges = written.iter().map(|it| it.targets.iter().filter_map(place).collect()).collect();
        let (order, mut renumbered) = (reverse_postorder(&successors), vec![None; written.len()]);
        order.iter().enumerate().for_each(|(block, &place)| renumbered[place] = Some(block));
        numbers.retain(|_, number| renumbered[*number].map(|block| *number = block).is_some());
        let mut predecessors: Edges = vec![SmallVec::new(); order.len()];
        // Latest first, which keeps the dominator search linear when many blocks leave for one.
        for (block, &place) in order.iter().enumerate().rev() {
            successors[place].iter().filter_map(|&to| renumbered[to]).for_each(|to| predecessors[to].push(block));
        }
        let labels = order.iter().map(|&place| written[place].label).collect();
        let immediate_dominators = dominator_tree(&predecessors);
        debug_assert!((1..order.len()).all(|block| immediate_dominators[block] < block));
        let (preorder, dominated) = number_tree(&immediate_dominators);
        let unreachable =
            written.iter().zip(renumbered).filter(|(_, block)| block.is_none()).map(|(it, _)| it.label).collect();
        Cfg { labels, unreachable, numbers, predecessors, immediate_dominators, preorder, dominated }
    }

    /// `None` for a block that can't be reached.
    #[inline]
    pub fn block(&self, label: impl Into<Option<Label>>) -> Option<Block> {
        self.numbers.get(&label.into()?).copied()
    }

    /// A block's place in `preorder`.
    #[inline]
    pub fn rank(&self, block: Block) -> usize {
        self.dominated[block].start
    }

    #[inline]
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        self.dominated[above].contains(&self.dominated[below].start)
    }
}

struct WrittenBlock {
    label: Label,
    targets: SmallVec<[Label; 4]>,
    merge: Option<Inst>,
}

/// In the order of the code.
fn written_blocks(module: &Module, function: FunctionId) -> Vec<WrittenBlock> {
    let mut blocks: Vec<WrittenBlock> = Vec::with_capacity(32);
    for inst in module.body(function) {
        match (module.op(inst), blocks.last_mut()) {
            (Op::Label, _) => blocks.extend(module.label(inst).map(|label| WrittenBlock {
                label,
                targets: SmallVec::new(),
                merge: None,
            })),
            (Op::LoopMerge | Op::SelectionMerge, Some(block)) => block.merge = Some(inst),
            (Op::Branch, Some(block)) => block.targets.push(Label(module.operands(inst)[0])),
            (Op::BranchConditional, Some(block)) => {
                module.operands(inst)[1..3].iter().for_each(|&to| block.targets.push(Label(to)))
            }
            (op, Some(block)) if op.is_branch() || op == Op::Unknown => block.targets.extend(targets(module, inst)),
            _ => {}
        }
    }
    blocks
}

pub fn reverse_postorder(successors: &Edges) -> Vec<usize> {
    let mut seen = Vec::from_iter((0..successors.len()).map(|place| place == 0));
    // Successors are taken from the last, so that the first comes first in the result.
    let (mut stack, mut order) = (Vec::with_capacity(seen.len()), Vec::with_capacity(seen.len()));
    stack.extend(successors.first().map(|targets| (0, targets.iter().rev())));
    while let Some((place, rest)) = stack.last_mut() {
        match rest.find(|&&next| !std::mem::replace(&mut seen[next], true)) {
            Some(&next) => stack.push((next, successors[next].iter().rev())),
            None => {
                order.push(*place);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

pub(super) fn dominator_tree(predecessors: &Edges) -> Vec<Block> {
    const UNSET: Block = Block::MAX;
    let mut parents: Vec<Block> = (0..predecessors.len()).map(|block| if block == 0 { 0 } else { UNSET }).collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for block in 1..parents.len() {
            let known = predecessors[block].iter().copied().filter(|&from| parents[from] != UNSET);
            let common = known.reduce(|mut a, mut b| {
                while a != b {
                    if a > b { a = parents[a] } else { b = parents[b] }
                }
                a
            });
            let parent = common.unwrap_or(0);
            changed |= std::mem::replace(&mut parents[block], parent) != parent;
        }
    }
    parents
}

pub(super) fn number_tree(parents: &[Block]) -> (Vec<Block>, Vec<std::ops::Range<usize>>) {
    let mut sizes = vec![1; parents.len()];
    (1..parents.len()).rev().for_each(|block| sizes[parents[block]] += sizes[block]);
    let mut next_free = vec![0; parents.len()];
    let (mut preorder, mut dominated) = (vec![0; parents.len()], Vec::with_capacity(parents.len()));
    for (block, &parent) in parents.iter().enumerate() {
        let start = next_free[parent];
        next_free[parent] += sizes[block];
        next_free[block] = start + 1;
        preorder[start] = block;
        dominated.push(start..start + sizes[block]);
    }
    (preorder, dominated)
}
