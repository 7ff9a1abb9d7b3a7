//! Structured control flow: the nest of a function's selections and loops, as its merge instructions declare it.
//!
//! One pass in reverse postorder gives each block the construct of its immediate dominator, unless it is a merge block
//! or a continue target. The invariant: a construct's header dominates all its blocks.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cfg::{Block, Cfg};
use super::db::{Analysis, Db};
use crate::spirv::log::Part;
use crate::spirv::{FunctionId, Id, Inst, Label, Module, Op};

pub struct Constructs {
    /// The merge instruction of each header.
    merges: FxHashMap<Block, Inst>,
    /// For each block, the header of the innermost construct around it, apart from one that it heads itself.
    outer: Vec<Option<Block>>,
}

impl Analysis for Constructs {
    type Scope = FunctionId;

    fn depends_on(function: FunctionId) -> Part {
        Part::Cfg(function)
    }

    fn compute(db: &Db, function: FunctionId) -> Constructs {
        let (module, cfg) = (&db.module, db.get::<Cfg>(function));
        let (mut merges, mut ends, mut continues) = (FxHashMap::default(), FxHashMap::default(), FxHashMap::default());
        for inst in cfg.labels.iter().filter_map(|&label| module.merge_before(module.terminator(label)?)) {
            let Some(header) = module.block(inst).and_then(|label| cfg.block(label)) else { continue };
            merges.insert(header, inst);
            ends.insert(module.label_operand(inst, 0), header);
            continues.extend((module.op(inst) == Op::LoopMerge).then(|| (module.label_operand(inst, 1), header)));
        }
        let mut outer: Vec<Option<Block>> = Vec::with_capacity(cfg.labels.len());
        for (block, (label, &parent)) in cfg.labels.iter().zip(&cfg.immediate_dominators).enumerate() {
            let earlier = |headers: &FxHashMap<Option<Label>, Block>| {
                headers.get(&Some(*label)).copied().filter(|&header| header < block)
            };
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
}

/// The blocks of the construct of a merge instruction, from its header and in the module's order.
pub fn blocks_of(db: &Db, merge: Inst) -> Vec<Label> {
    let module = &db.module;
    // A selection may be left for the merge block or the continue target of a construct around it.
    let outer = module.function(merge).filter(|_| module.op(merge) != Op::LoopMerge).and_then(|function| {
        Some((db.get::<Constructs>(function), db.get::<Cfg>(function).block(module.block(merge))?))
    });
    let outer = outer.iter().flat_map(|(constructs, header)| constructs.around(module, *header));
    let exits = outer.flat_map(|it| module.used_by(it)).map(Id::as_label).chain(module.label_operand(merge, 0));
    let (mut seen, mut found) = (FxHashSet::from_iter(exits.filter(|&it| Some(it) != module.block(merge))), Vec::new());
    let mut pending = Vec::from_iter(module.block(merge));
    while let Some(label) = pending.pop() {
        let Some(branch) = module.terminator(label).filter(|_| seen.insert(label)) else { continue };
        found.extend(module.definition(label));
        let named = module.merge_before(branch).into_iter().chain([branch]).flat_map(|inst| module.used_by(inst));
        pending.extend(named.filter(|&id| module.op_of(id) == Op::Label).map(Id::as_label));
    }
    module.sort(&mut found);
    found.into_iter().filter_map(|inst| module.label(inst)).collect()
}

impl Constructs {
    /// The merge instructions of the constructs in which a block's code runs, from the innermost.
    pub fn around(&self, module: &Module, block: Block) -> impl Iterator<Item = Inst> {
        let own = self.merges.get(&block).copied().filter(|&merge| module.op(merge) == Op::LoopMerge);
        let headers = std::iter::successors(self.outer[block], |&header| self.outer[header]);
        own.into_iter().chain(headers.map(|header| self.merges[&header]))
    }

    /// The loops around a block, from the innermost, each with whether the block is in its continue construct.
    pub fn loops(&self, module: &Module, cfg: &Cfg, block: Block) -> impl Iterator<Item = (Inst, bool)> {
        self.around(module, block).filter(|&merge| module.op(merge) == Op::LoopMerge).map(move |merge| {
            let target = module.label_operand(merge, 1).filter(|&target| module.block(merge) != Some(target));
            (merge, target.and_then(|target| cfg.block(target)).is_some_and(|target| cfg.dominates(target, block)))
        })
    }

    /// Whether a selection that always goes to `target` must stay one, because that arm has other ways to its end
    /// than running into it.
    pub fn has_early_exits(&self, module: &Module, cfg: &Cfg, merge: Inst, target: Label) -> bool {
        let (Some(end), Some(arm)) = (module.label_operand(merge, 0), cfg.block(target)) else { return false };
        let exits =
            module.branches_to(end).into_iter().filter_map(|branch| Some((branch, cfg.block(module.block(branch)?)?)));
        let runs_into_it = |branch: Inst, block: Block| {
            module.op(branch) == Op::Branch && self.around(module, block).next() == Some(merge)
        };
        let mut exits = exits.filter(|&(_, block)| target != end && cfg.dominates(arm, block));
        exits.next().is_some_and(|(branch, block)| !runs_into_it(branch, block)) || exits.next().is_some()
    }
}
