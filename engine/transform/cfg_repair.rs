//! CFG repair after edges have gone or come: unreachable code elimination, phis, and the order of blocks.
//!
//! The invariant that it restores: each phi has one value for each predecessor, a selection has two targets, and a
//! block stands after those that dominate it.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::editor::NarrowedBranch;
use super::{Editor, declarations, ssa_repair};
use crate::analysis::cfg::Cfg;
use crate::analysis::constructs::Constructs;
use crate::spirv::module::{Words, encode};
use crate::spirv::{Constant, Id, Inst, Numeric, Op};

pub fn repair(editor: &mut Editor) {
    let narrowed = std::mem::take(&mut editor.repairs.narrowed);
    let undominated = std::mem::take(&mut editor.repairs.dominance);
    for &function in BTreeSet::from_iter(narrowed.keys().chain(&undominated)) {
        if let Some(branches) = narrowed.get(&function) {
            editor.db.sync();
            dissolve_selections(editor, function, branches);
        }
        editor.db.sync();
        // What follows changes no edge between blocks that can be reached.
        let cfg = editor.db.get::<Cfg>(function);
        if narrowed.contains_key(&function) {
            prune(editor, function, &cfg);
        }
        repair_phis(editor, function);
        order_blocks(editor, function, &cfg);
        // With fewer edges, a value dominates all that it did.
        if undominated.contains(&function) {
            ssa_repair::repair(editor, function, &cfg);
        }
    }
}

/// Removes the merge of each selection that has one target left. One whose code leaves it early gets its branch back.
fn dissolve_selections(editor: &mut Editor, function: Id, branches: &[NarrowedBranch]) {
    let module = &editor.db.module;
    let (cfg, constructs) = (&*editor.db.get::<Cfg>(function), editor.db.get::<Constructs>(function));
    let judge = |&NarrowedBranch { branch, former_op: former }| {
        let merge = module
            .merge_before(branch)
            .filter(|&it| module.op(it) == Op::SelectionMerge && module.op(branch) == Op::Branch)?;
        Some((branch, former, merge, constructs.has_early_exits(module, cfg, merge, module.operand(branch, 0))))
    };
    let judged = Vec::from_iter(branches.iter().filter_map(judge));
    for &(branch, former, merge, must_stay) in &judged {
        let (target, end) = (editor.db.module.operand(branch, 0), editor.db.module.operand(merge, 0));
        let operands = match former {
            _ if !must_stay => {
                editor.db.module.remove(merge);
                continue;
            }
            Op::Switch => vec![declarations::declare_constant(editor, &Constant::splat(Numeric::U32, 0)), target],
            _ => vec![declarations::declare_constant(editor, &Constant::splat(Numeric::BOOL, 1)), target, end],
        };
        editor.db.module.rewrite(branch, &encode(former, 0, 0, &operands));
    }
}

/// Removes the blocks that can't be reached. Those that a live construct names stay, with nothing in them.
fn prune(editor: &mut Editor, function: Id, cfg: &Cfg) {
    let (module, mut stubs) = (&editor.db.module, FxHashMap::<Id, Words>::default());
    let constructs = LazyCell::new(|| editor.db.get::<Constructs>(function));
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
    let dead =
        dead.flat_map(|(start, label)| [start].into_iter().chain(module.block_body(label)).map(move |it| (it, label)));
    for (inst, label) in dead.collect::<Vec<_>>() {
        match (stubs.get(&label), editor.db.module.op(inst)) {
            (Some(_), Op::Label) => {}
            (Some(words), op) if op.is_terminator() => editor.overwrite(inst, words, Default::default()),
            _ => editor.discard(inst),
        }
    }
}

/// Gives each phi one value for each predecessor.
fn repair_phis(editor: &mut Editor, function: Id) {
    let module = &editor.db.module;
    for phi in module.body(function).filter(|&inst| module.op(inst) == Op::Phi).collect::<Vec<_>>() {
        let module = &editor.db.module;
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
        lacking.into_iter().for_each(|from| operands.extend([declarations::filler(editor, ty), from]));
        let marks = editor.db.module.marks(id);
        editor.overwrite(phi, &encode(Op::Phi, ty, id, &operands), marks);
    }
}

/// A block must come after those that dominate it.
fn order_blocks(editor: &mut Editor, function: Id, cfg: &Cfg) {
    let module = &mut editor.db.module;
    let order = |block: usize| module.definition(cfg.labels[block]).map(|label| module.order(label));
    if cfg.immediate_dominators.iter().enumerate().all(|(block, &parent)| order(parent) <= order(block)) {
        return;
    }
    let Some(end) = module.body(function).last().and_then(|last| module.after(last).next()) else { return };
    let labels = module.body(function).filter(|&inst| module.op(inst) == Op::Label).map(|inst| module.result(inst));
    let labels = cfg.labels.iter().copied().chain(labels.filter(|&label| cfg.block(label).is_none()));
    let moved: Vec<Inst> =
        labels.flat_map(|label| module.definition(label).into_iter().chain(module.block_body(label))).collect();
    moved.into_iter().for_each(|inst| module.move_before(inst, end));
}
