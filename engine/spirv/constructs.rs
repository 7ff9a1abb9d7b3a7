//! The selections and loops of a function, and which blocks lie within each.

use rustc_hash::FxHashMap;

use super::cfg::{Block, Cfg};
use super::{Id, Inst, Module, Op};

pub struct Constructs {
    /// The merge instruction of each header.
    merges: FxHashMap<Block, Inst>,
    /// For each block, the header of the innermost construct around it, apart from one that it heads itself.
    outer: Vec<Option<Block>>,
}

impl Module {
    /// The merge instruction that goes with a terminator.
    pub fn merge_before(&self, terminator: Inst) -> Option<Inst> {
        self.before(terminator).next().filter(|&inst| self.op(inst).is_merge())
    }

    /// The terminators that may branch to a block, in the module's order.
    pub fn branches_to(&self, label: Id) -> Vec<Inst> {
        let mut branches: Vec<Inst> =
            self.uses(label).map(|it| it.0).filter(|&user| self.op(user).is_branch()).collect();
        branches.sort_unstable_by_key(|&branch| self.order(branch));
        branches.dedup();
        branches
    }

    /// An earlier block that dominates this one, if its neighbours alone show one.
    pub fn near_dominator(&self, label: Id) -> Option<Id> {
        let own = self.order(self.definition(label)?);
        let (mut before, mut has_later) = (None, false);
        let mut users = self.uses(label).filter(|it| self.op(it.0) != Op::Phi);
        if let Some((merge, _)) = self.uses(label).find(|&(user, word)| self.op(user).is_merge() && word == 1) {
            return self.block(merge).filter(|_| self.order(merge) < own);
        }
        let is_sole = users.all(|(user, _)| match self.op(user) {
            Op::LoopMerge => true,
            _ if self.order(user) > own => !std::mem::replace(&mut has_later, true),
            _ => *before.get_or_insert(user) == user,
        });
        before
            .filter(|_| is_sole && (!has_later || self.loop_merge(label).is_some()))
            .and_then(|branch| self.block(branch))
    }

    /// The merge instruction of the loop that a block heads.
    pub fn loop_merge(&self, label: Id) -> Option<Inst> {
        self.merge_before(self.terminator(label)?).filter(|&inst| self.op(inst) == Op::LoopMerge)
    }
}

impl Constructs {
    pub fn of(module: &Module, function: Id, cfg: &Cfg) -> Constructs {
        let (mut merges, mut ends, mut continues) = (FxHashMap::default(), FxHashMap::default(), FxHashMap::default());
        for inst in module.body(function).filter(|&inst| module.op(inst).is_merge()) {
            let Some(header) = module.block(inst).and_then(|label| cfg.block(label)) else { continue };
            merges.insert(header, inst);
            ends.insert(module.operand(inst, 0), header);
            continues.extend((module.op(inst) == Op::LoopMerge).then(|| (module.operand(inst, 1), header)));
        }
        let mut outer: Vec<Option<Block>> = Vec::with_capacity(cfg.labels.len());
        for (block, (label, &parent)) in cfg.labels.iter().zip(&cfg.parents).enumerate() {
            let earlier = |headers: &FxHashMap<Id, Block>| headers.get(label).copied().filter(|&header| header < block);
            outer.push(match (earlier(&continues), earlier(&ends)) {
                _ if block == 0 => None,
                (Some(header), _) => Some(header),
                (_, Some(header)) => outer[header],
                _ if merges.contains_key(&parent) => Some(parent),
                _ => outer[parent],
            });
        }
        Constructs { merges, outer }
    }

    /// The merge instructions of the constructs in which a block's code runs, from the innermost.
    pub fn around(&self, module: &Module, block: Block) -> impl Iterator<Item = Inst> {
        let own = self.merges.get(&block).copied().filter(|&merge| module.op(merge) == Op::LoopMerge);
        let headers = std::iter::successors(self.outer[block], |&header| self.outer[header]);
        own.into_iter().chain(headers.map(|header| self.merges[&header]))
    }

    /// The loops around a block, from the innermost, each with whether the block is in its continue construct.
    pub fn loops(&self, module: &Module, cfg: &Cfg, block: Block) -> impl Iterator<Item = (Inst, bool)> {
        self.around(module, block).filter(|&merge| module.op(merge) == Op::LoopMerge).map(move |merge| {
            let target = Some(module.operand(merge, 1)).filter(|&target| module.block(merge) != Some(target));
            (merge, target.and_then(|target| cfg.block(target)).is_some_and(|target| cfg.dominates(target, block)))
        })
    }

    /// Whether a selection that always goes to `target` must stay one, because that arm has other ways to its end
    /// than running into it.
    pub fn has_early_exits(&self, module: &Module, cfg: &Cfg, merge: Inst, target: Id) -> bool {
        let (end, Some(arm)) = (module.operand(merge, 0), cfg.block(target)) else { return false };
        let exits =
            module.branches_to(end).into_iter().filter_map(|branch| Some((branch, cfg.block(module.block(branch)?)?)));
        let runs_into_it = |branch: Inst, block: Block| {
            module.op(branch) == Op::Branch && self.around(module, block).next() == Some(merge)
        };
        let mut exits = exits.filter(|&(_, block)| target != end && cfg.dominates(arm, block));
        exits.next().is_some_and(|(branch, block)| !runs_into_it(branch, block)) || exits.next().is_some()
    }
}
