//! CFG repair after edges have gone or come: unreachable code elimination, phis, and the order of blocks.
//!
//! The invariant that it restores: each phi has one value for each predecessor, a selection has two targets, and a
//! block stands after those that dominate it.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::editor::NarrowedBranch;
use super::{Editor, declarations, ssa_repair};
use crate::analysis::cfg::Cfg;
use crate::analysis::constructs::Constructs;
use crate::spirv::module::{Words, encode, statement};
use crate::spirv::{Constant, FunctionId, Inst, Label, Numeric, Op, words};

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
fn dissolve_selections(editor: &mut Editor, function: FunctionId, branches: &[NarrowedBranch]) {
    let module = &editor.db.module;
    let (cfg, constructs) = (&*editor.db.get::<Cfg>(function), editor.db.get::<Constructs>(function));
    let judge = |&NarrowedBranch { branch, former_op: former }| {
        let merge = module
            .merge_before(branch)
            .filter(|&it| module.op(it) == Op::SelectionMerge && module.op(branch) == Op::Branch)?;
        Some((branch, former, merge, constructs.has_early_exits(module, cfg, merge, module.label_operand(branch, 0)?)))
    };
    let judged = Vec::from_iter(branches.iter().filter_map(judge));
    for &(branch, former, merge, must_stay) in &judged {
        let (target, end) = (editor.db.module.operands(branch)[0], editor.db.module.operands(merge)[0]);
        let operands = match former {
            _ if !must_stay => {
                editor.db.module.remove(merge);
                continue;
            }
            Op::Switch => {
                vec![declarations::declare_constant(editor, &Constant::splat(Numeric::U32, 0)).word(), target]
            }
            _ => vec![declarations::declare_constant(editor, &Constant::splat(Numeric::BOOL, 1)).word(), target, end],
        };
        editor.db.module.rewrite(branch, &statement(former, &operands));
    }
}

/// Removes the blocks that can't be reached. Those that a live construct names stay, with nothing in them.
fn prune(editor: &mut Editor, function: FunctionId, cfg: &Cfg) {
    let (module, mut stubs) = (&editor.db.module, FxHashMap::<Label, Words>::default());
    let constructs = LazyCell::new(|| editor.db.get::<Constructs>(function));
    for merge in module.body(function).filter(|&inst| module.op(inst).is_merge()) {
        let Some((header, block)) = module.block(merge).and_then(|label| Some((label, cfg.block(label)?))) else {
            continue;
        };
        if module.op(merge) == Op::LoopMerge {
            stubs.insert(Label(module.operands(merge)[1]), statement(Op::Branch, &[header.word()]));
        }
        let end = Label(module.operands(merge)[0]);
        if cfg.block(end).is_none() {
            // The back edge of a loop around it would go too.
            let has_it_in_continue = |it: Inst| {
                module.op(it) == Op::LoopMerge
                    && it != merge
                    && cfg.block(module.label_operand(it, 1)).is_some_and(|it| cfg.dominates(it, block))
            };
            if constructs.around(module, block).any(has_it_in_continue) {
                return;
            }
            stubs.entry(end).or_insert(statement(Op::Unreachable, &[]));
        }
    }
    let whole =
        |label: Label| module.definition(label).into_iter().chain(module.block_body(label)).map(move |it| (it, label));
    let dead = module.labels(function).filter(|&label| cfg.block(label).is_none()).flat_map(whole);
    for (inst, label) in dead.collect::<Vec<_>>() {
        match (stubs.get(&label), editor.db.module.op(inst)) {
            (Some(_), Op::Label) => {}
            (Some(words), op) if op.is_terminator() => editor.overwrite(inst, words, Default::default()),
            _ => editor.discard(inst),
        }
    }
}

/// Gives each phi one value for each predecessor.
fn repair_phis(editor: &mut Editor, function: FunctionId) {
    for label in Vec::from_iter(editor.db.module.labels(function)) {
        let phis = Vec::from_iter(editor.db.module.phis(label));
        let predecessors =
            if phis.is_empty() { continue } else { Vec::from_iter(editor.db.module.predecessors(label)) };
        let all = FxHashSet::from_iter(predecessors.iter().copied());
        for phi in phis {
            let (module, mut lacking) = (&editor.db.module, all.clone());
            let (ty, id) = (module.result_type(phi), module.result(phi));
            let kept = module
                .incoming(phi)
                .filter(|&(value, from)| module.definition(value).is_some() && lacking.remove(&from));
            let mut operands: Words = kept.flat_map(|(value, from)| words![value, from]).collect();
            for &from in predecessors.iter().filter(|from| lacking.contains(from)) {
                operands.extend(words![declarations::undef_or_zero(editor, ty), from]);
            }
            editor.overwrite(phi, &encode(Op::Phi, ty, id, &operands), editor.db.module.flags(id));
        }
    }
}

/// A block must come after those that dominate it.
fn order_blocks(editor: &mut Editor, function: FunctionId, cfg: &Cfg) {
    let module = &mut editor.db.module;
    let order = |block: usize| module.definition(cfg.labels[block]).map(|label| module.order(label));
    if cfg.immediate_dominators.iter().enumerate().all(|(block, &parent)| order(parent) <= order(block)) {
        return;
    }
    let Some(end) = module.body(function).last().and_then(|last| module.after(last).next()) else { return };
    let labels = module.labels(function);
    let labels = cfg.labels.iter().copied().chain(labels.filter(|&label| cfg.block(label).is_none()));
    let moved: Vec<Inst> =
        labels.flat_map(|label| module.definition(label).into_iter().chain(module.block_body(label))).collect();
    moved.into_iter().for_each(|inst| module.move_before(inst, end));
}
