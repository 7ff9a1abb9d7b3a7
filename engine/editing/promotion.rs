//! Turning the contents of variables into values, with phis where a load needs them.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Editor;
use super::commit::follow;
use crate::matching::abilities::{Access, Accesses, accesses};
use crate::spirv::cfg::{Block, Cfg};
use crate::spirv::decorations::Marks;
use crate::spirv::module::{Words, encode};
use crate::spirv::{Class, Id, Inst, Op};

/// A block that gives a variable other contents: by its stores, or by joining ways.
struct Writer {
    block: Block,
    is_join: bool,
    /// What the last store leaves.
    last: Option<Id>,
    phi: Option<Id>,
    /// The nearest that dominates it, by index.
    above: Option<usize>,
}

struct Promotion<'a> {
    cfg: &'a Cfg,
    ty: Id,
    marks: Marks,
    first: Option<Id>,
    /// In preorder of the dominator tree.
    writers: Vec<Writer>,
    /// The phis that have no operands yet, each with its block.
    open: Vec<(Inst, Block)>,
}

impl Editor {
    pub(super) fn carry_out_promotions(&mut self) {
        let mut frontiers = FxHashMap::default();
        self.pending.reshaped.iter().for_each(|&function| self.view.forget_analysis(function));
        for variable in std::mem::take(&mut self.pending.promotions) {
            let Some(found) = self.view.module.is_present(variable).then(|| accesses(&self.view, variable)).flatten()
            else {
                continue;
            };
            if let Some(function) = found.function {
                let analysis = self.view.analysis(function);
                let frontiers = frontiers.entry(function).or_insert_with(|| analysis.cfg.frontiers());
                self.promote(variable, found, &analysis.cfg, frontiers);
                self.pending.stale.insert(function);
            }
            self.pending.removals.push(variable);
        }
    }

    fn promote(&mut self, variable: Inst, mut found: Accesses, cfg: &Cfg, frontiers: &[SmallVec<[Block; 2]>]) {
        let module = &self.view.module;
        found.moves.sort_unstable_by_key(|access| module.order(access.0));
        let (id, first) = (module.result(variable), module.operands(variable).get(1).copied());
        let ty = module.pointer(module.type_of(id)).map_or(0, |it| it.1);
        let is_number = module.numeric(ty).is_some_and(|ty| ty.class != Class::Bool);
        let marks = if is_number { module.marks(id) & Marks::RELAXED } else { Marks::empty() };
        // Each access with its block, and for a store what the variable then holds.
        let mut steps: Vec<(Access, Option<Block>, Option<Id>)> = Vec::with_capacity(found.moves.len());
        for (inst, path) in found.moves {
            let module = &mut self.view.module;
            let block = module.block(inst).and_then(|label| cfg.block(label));
            let is_store = module.op(inst) == Op::Store;
            let left = is_store.then(|| if path.is_empty() { module.operand(inst, 1) } else { module.fresh_id() });
            steps.push(((inst, path), block, left));
        }
        let stores = steps.iter().filter_map(|step| step.1.zip(step.2));
        let mut promotion =
            Promotion { cfg, ty, marks, first, writers: writers(stores, cfg, frontiers), open: Vec::new() };
        let mut held: Option<(Block, Id)> = None;
        for ((inst, path), block, left) in steps {
            if left.is_some() && path.is_empty() {
                self.discard(inst);
            } else {
                let whole = match (held, block) {
                    (Some((last, value)), Some(block)) if last == block => follow(&self.pending.replaced, value),
                    (_, Some(block)) => self.contents(&mut promotion, block, false),
                    _ => self.declare(Op::Undef, ty, &[]),
                };
                held = block.map(|block| (block, whole));
                self.access_value(inst, whole, &path, left, &promotion);
            }
            held = block.zip(left).or(held);
        }
        while let Some((phi, block)) = promotion.open.pop() {
            let mut operands = Words::new();
            for branch in self.view.module.branches_to(cfg.labels[block]) {
                let from = self.view.module.block(branch).unwrap_or(0);
                let value = cfg.block(from).map(|from| self.contents(&mut promotion, from, true));
                operands.extend([value.unwrap_or_else(|| self.declare(Op::Undef, ty, &[])), from]);
            }
            self.view.module.rewrite(phi, &encode(Op::Phi, ty, self.view.module.result(phi), &operands));
        }
        found.chains.into_iter().rev().for_each(|chain| self.discard(chain));
    }

    /// Makes a load, or the store of a part, work on the value `whole`.
    fn access_value(&mut self, inst: Inst, whole: Id, path: &[u32], left: Option<Id>, promotion: &Promotion) {
        let module = &mut self.view.module;
        let (id, ty) = (module.result(inst), module.result_type(inst));
        let words = match left {
            Some(new) => {
                encode(Op::CompositeInsert, promotion.ty, new, &[&[module.operand(inst, 1), whole], path].concat())
            }
            None if !path.is_empty() => encode(Op::CompositeExtract, ty, id, &[&[whole], path].concat()),
            None => return self.pass_on(inst, whole),
        };
        module.rewrite(inst, &words);
        self.pending.orphans.push(left.unwrap_or(id));
        left.into_iter().for_each(|new| self.decorate(new, promotion.marks));
    }

    /// What the variable holds where a block starts, or where it ends.
    fn contents(&mut self, promotion: &mut Promotion, block: Block, mut is_at_end: bool) -> Id {
        let Promotion { cfg, writers, ty, .. } = promotion;
        let mut next = writers.partition_point(|it| cfg.rank(it.block) <= cfg.rank(block)).checked_sub(1);
        while let Some(writer) = next.map(|index| &mut writers[index]) {
            next = writer.above;
            is_at_end |= writer.block != block;
            match (writer.last.filter(|_| is_at_end).or(writer.phi), writer.is_join) {
                _ if !cfg.dominates(writer.block, block) => {}
                (Some(value), _) => return follow(&self.pending.replaced, value),
                (None, true) => {
                    let (module, label) = (&mut self.view.module, cfg.labels[writer.block]);
                    let (id, first) = (module.fresh_id(), module.block_body(label).next());
                    let phi = first.map(|next| module.insert_before(next, &encode(Op::Phi, *ty, id, &[])));
                    promotion.open.extend(phi.map(|phi| (phi, writer.block)));
                    writer.phi = Some(id);
                    self.decorate(id, promotion.marks);
                    return id;
                }
                (None, false) => {}
            }
        }
        promotion.first.unwrap_or_else(|| self.declare(Op::Undef, *ty, &[]))
    }
}

/// `stores` come in the order of the code, each with what it leaves.
fn writers(stores: impl Iterator<Item = (Block, Id)>, cfg: &Cfg, frontiers: &[SmallVec<[Block; 2]>]) -> Vec<Writer> {
    let lasts: FxHashMap<Block, Id> = stores.collect();
    let (mut joins, mut pending) = (FxHashSet::default(), Vec::from_iter(lasts.keys().copied()));
    while let Some(block) = pending.pop() {
        pending.extend(frontiers[block].iter().filter(|&&join| joins.insert(join)));
    }
    let mut blocks = Vec::from_iter(lasts.keys().chain(&joins).copied());
    blocks.sort_unstable_by_key(|&block| cfg.rank(block));
    blocks.dedup();
    let mut writers: Vec<Writer> = Vec::with_capacity(blocks.len());
    for block in blocks {
        let mut outer = std::iter::successors(writers.len().checked_sub(1), |&index| writers[index].above);
        let above = outer.find(|&index| cfg.dominates(writers[index].block, block));
        writers.push(Writer {
            block,
            is_join: joins.contains(&block),
            last: lasts.get(&block).copied(),
            phi: None,
            above,
        });
    }
    writers
}
