//! Keeping a function's blocks and phis in order after its edges have changed.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::Editor;
use crate::spirv::cfg::Cfg;
use crate::spirv::constructs::Constructs;
use crate::spirv::module::{Words, encode};
use crate::spirv::{Constant, Id, Inst, Numeric, Op};

impl Editor {
    pub(super) fn mend_functions(&mut self) {
        let (narrowed, rewired) =
            (std::mem::take(&mut self.pending.narrowed), std::mem::take(&mut self.pending.rewired));
        for &function in BTreeSet::from_iter(narrowed.keys().chain(&rewired)) {
            let mut cfg = Cfg::of(&self.view.module, function);
            if let Some(branches) = narrowed.get(&function) {
                self.dissolve_selections(function, branches, &mut cfg);
                self.prune(function, &cfg);
            }
            self.mend_phis(function);
            self.order_blocks(function, &cfg);
            // With fewer ways, a value reaches all that it did.
            if rewired.contains(&function) {
                self.mend_uses(function, &cfg);
            }
            self.view.renew_analysis(function, cfg);
            self.pending.reshaped.remove(&function);
        }
    }

    /// A selection with one way left is none, unless code within it leaves early. Each comes with its former opcode.
    fn dissolve_selections(&mut self, function: Id, branches: &[(Inst, Op)], cfg: &mut Cfg) {
        let module = &self.view.module;
        let constructs = LazyCell::new(|| Constructs::of(module, function, cfg));
        let judge = |&(branch, former): &(Inst, Op)| {
            let merge = module
                .merge_before(branch)
                .filter(|&it| module.op(it) == Op::SelectionMerge && module.op(branch) == Op::Branch)?;
            Some((branch, former, merge, constructs.has_early_exits(module, cfg, merge, module.operand(branch, 0))))
        };
        let judged = Vec::from_iter(branches.iter().filter_map(judge));
        for &(branch, former, merge, must_stay) in &judged {
            let (target, end) = (self.view.module.operand(branch, 0), self.view.module.operand(merge, 0));
            let operands = match former {
                _ if !must_stay => {
                    self.view.module.remove(merge);
                    continue;
                }
                Op::Switch => vec![self.declare_constant(&Constant::splat(Numeric::U32, 0)), target],
                _ => vec![self.declare_constant(&Constant::splat(Numeric::BOOL, 1)), target, end],
            };
            self.view.module.rewrite(branch, &encode(former, 0, 0, &operands));
        }
        if judged.iter().any(|it| it.3) {
            *cfg = Cfg::of(&self.view.module, function);
        }
    }

    /// Removes the blocks that can't be reached. Those that a live construct names stay, with nothing in them.
    fn prune(&mut self, function: Id, cfg: &Cfg) {
        let (module, mut stubs) = (&self.view.module, FxHashMap::<Id, Words>::default());
        let constructs = LazyCell::new(|| Constructs::of(module, function, cfg));
        for merge in module.body(function).filter(|&inst| module.op(inst).is_merge()) {
            let Some((header, block)) = module.block(merge).and_then(|label| Some((label, cfg.block(label)?))) else {
                continue;
            };
            if module.op(merge) == Op::LoopMerge {
                stubs.insert(module.operand(merge, 1), encode(Op::Branch, 0, 0, &[header]));
            }
            if cfg.block(module.operand(merge, 0)).is_none() {
                // The back edge of a loop around it would go too.
                let has_it_in_continue = |it: Inst| {
                    module.op(it) == Op::LoopMerge
                        && it != merge
                        && cfg.block(module.operand(it, 1)).is_some_and(|it| cfg.dominates(it, block))
                };
                if constructs.around(module, block).any(has_it_in_continue) {
                    return;
                }
                stubs.entry(module.operand(merge, 0)).or_insert(encode(Op::Unreachable, 0, 0, &[]));
            }
        }
        let labels = module.body(function).filter(|&it| module.op(it) == Op::Label).map(|it| (it, module.result(it)));
        let dead = labels.filter(|it| cfg.block(it.1).is_none());
        let dead = dead
            .flat_map(|(start, label)| [start].into_iter().chain(module.block_body(label)).map(move |it| (it, label)));
        for (inst, label) in dead.collect::<Vec<_>>() {
            match (stubs.get(&label), self.view.module.op(inst)) {
                (Some(_), Op::Label) => {}
                (Some(words), op) if op.is_terminator() => self.overwrite(inst, words, Default::default()),
                _ => self.discard(inst),
            }
        }
    }

    /// What a value is on a way that doesn't compute it.
    pub(super) fn filler(&mut self, ty: Id) -> Id {
        match self.view.module.numeric(ty) {
            Some(numeric) => self.declare_constant(&Constant::splat(numeric, 0)),
            None => self.declare(Op::Undef, ty, &[]),
        }
    }

    /// Gives each phi one value for each predecessor.
    fn mend_phis(&mut self, function: Id) {
        let module = &self.view.module;
        for phi in module.body(function).filter(|&inst| module.op(inst) == Op::Phi).collect::<Vec<_>>() {
            let module = &self.view.module;
            let (ty, id) = (module.result_type(phi), module.result(phi));
            let branches = module.branches_to(module.block(phi).unwrap_or(0));
            let mut lacking: Vec<Id> = branches.into_iter().filter_map(|branch| module.block(branch)).collect();
            let mut operands = Words::new();
            for &[value, from] in module.operands(phi).as_chunks().0 {
                if let Some(index) =
                    lacking.iter().position(|&it| it == from).filter(|_| module.definition(value).is_some())
                {
                    operands.extend([value, lacking.remove(index)]);
                }
            }
            lacking.into_iter().for_each(|from| operands.extend([self.filler(ty), from]));
            let marks = self.view.module.marks(id);
            self.overwrite(phi, &encode(Op::Phi, ty, id, &operands), marks);
        }
    }

    /// A block must come after those that dominate it.
    fn order_blocks(&mut self, function: Id, cfg: &Cfg) {
        let module = &mut self.view.module;
        let order = |block: usize| module.definition(cfg.labels[block]).map(|label| module.order(label));
        if cfg.parents.iter().enumerate().all(|(block, &parent)| order(parent) <= order(block)) {
            return;
        }
        let Some(end) = module.body(function).last().and_then(|last| module.after(last).next()) else { return };
        let labels = module.body(function).filter(|&inst| module.op(inst) == Op::Label).map(|inst| module.result(inst));
        let labels = cfg.labels.iter().copied().chain(labels.filter(|&label| cfg.block(label).is_none()));
        let moved: Vec<Inst> =
            labels.flat_map(|label| module.definition(label).into_iter().chain(module.block_body(label))).collect();
        moved.into_iter().for_each(|inst| module.move_before(inst, end));
    }
}
