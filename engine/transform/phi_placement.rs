//! Where the phis of one variable may stand, and which definition reaches a block.
//!
//! Joins are at the iterated dominance frontier of the stores. The invariant: the nearest writer that dominates a block
//! gives the variable its contents there.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::cfg::{Block, Cfg, Edges};
use crate::spirv::Id;

/// A block that gives a variable other contents: by its stores, or by joining edges.
struct Writer {
    block: Block,
    is_join: bool,
    /// What the last store leaves.
    last: Option<Id>,
    /// The nearest that dominates it, by index.
    above: Option<usize>,
}

pub struct Placement<'a> {
    cfg: &'a Cfg,
    /// In preorder of the dominator tree.
    writers: Vec<Writer>,
}

pub enum Definition {
    Initial,
    Stored(Id),
    /// It takes a phi in that block.
    Joined(Block),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Start,
    End,
}

impl<'a> Placement<'a> {
    /// `stores` come in the order of the code, each with what it leaves.
    pub fn new(stores: impl Iterator<Item = (Block, Id)>, cfg: &'a Cfg, frontiers: &Edges) -> Placement<'a> {
        let lasts: FxHashMap<Block, Id> = stores.collect();
        let (mut joins, mut pending) = (FxHashSet::default(), Vec::from_iter(lasts.keys().copied()));
        let mut blocks = pending.clone();
        while let Some(block) = pending.pop() {
            pending.extend(frontiers[block].iter().filter(|&&join| joins.insert(join)));
        }
        blocks.extend(&joins);
        blocks.sort_unstable_by_key(|&block| cfg.rank(block));
        blocks.dedup();
        let mut writers: Vec<Writer> = Vec::with_capacity(blocks.len());
        for block in blocks {
            let mut outer = std::iter::successors(writers.len().checked_sub(1), |&index| writers[index].above);
            let above = outer.find(|&index| cfg.dominates(writers[index].block, block));
            writers.push(Writer { block, is_join: joins.contains(&block), last: lasts.get(&block).copied(), above });
        }
        Placement { cfg, writers }
    }

    pub fn reaching(&self, block: Block, side: Side) -> Definition {
        let Placement { cfg, writers } = self;
        let nearest = writers.partition_point(|it| cfg.rank(it.block) <= cfg.rank(block)).checked_sub(1);
        let outer = std::iter::successors(nearest, |&index| writers[index].above).map(|index| &writers[index]);
        let definition = |writer: &Writer| match writer.last.filter(|_| side == Side::End || writer.block != block) {
            Some(value) => Some(Definition::Stored(value)),
            None => writer.is_join.then_some(Definition::Joined(writer.block)),
        };
        outer.filter(|writer| cfg.dominates(writer.block, block)).find_map(definition).unwrap_or(Definition::Initial)
    }

    /// Whether the phis that give the contents at the starts of some blocks have at most so many values in all.
    pub fn needs_at_most(&self, starts: impl Iterator<Item = Block>, mut values: usize) -> bool {
        let (mut pending, mut phis) = (Vec::from_iter(starts.map(|block| (block, Side::Start))), FxHashSet::default());
        while let Some((block, side)) = pending.pop() {
            if let Definition::Joined(join) = self.reaching(block, side)
                && phis.insert(join)
            {
                let Some(left) = values.checked_sub(self.cfg.predecessors[join].len()) else { return false };
                values = left;
                pending.extend(self.cfg.predecessors[join].iter().map(|&from| (from, Side::End)));
            }
        }
        true
    }
}
