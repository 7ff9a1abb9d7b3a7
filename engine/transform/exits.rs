//! Leaving several constructs at once, which SPIR-V has no branch for.
//!
//! A `return`, or a jump that is to be copied where no loop encloses it, must stand outside all loops and switches but the
//! one that it leaves. So it breaks out of each in turn with a flag set, and is made again after that one's merge. The
//! invariant: all paths do what they did, once phis and dominance are repaired.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Editor, declarations, split};
use crate::analysis::cfg::Cfg;
use crate::analysis::{Db, dominance};
use crate::spirv::module::{Words, encode, statement};
use crate::spirv::{Constant, Id, Inst, Label, Module, Numeric, Op, TypeId, blocks, words};

/// A terminator, with the merges of the loops and switches that it must get out of, from the outermost.
pub struct Exit {
    pub end: Inst,
    crossed: Vec<Inst>,
}

impl Exit {
    /// `None` if there are none within the construct of `boundary`.
    pub fn new(db: &Db, end: Inst, boundary: Option<Inst>) -> Option<Exit> {
        let within = dominance::constructs_around(db, end)?.into_iter().take_while(|&merge| Some(merge) != boundary);
        let mut crossed = Vec::from_iter(within.filter(|&merge| db.module.is_breakable(merge)));
        crossed.reverse();
        (!crossed.is_empty()).then_some(Exit { end, crossed })
    }
}

/// The branches to a block but for the back edge of its loop. `cfg` may lack new blocks, which stand before their targets.
pub fn forward_branches(module: &Module, cfg: &Cfg, label: Label) -> Vec<Inst> {
    let is_back = |&branch: &Inst| match cfg.block(label).zip(cfg.block(module.block(branch))) {
        Some((header, from)) => cfg.dominates(header, from),
        None => module.definition(label).is_some_and(|own| module.order(own) < module.order(branch)),
    };
    let is_header = module.loop_merge(label).is_some();
    module.branches_to(label).into_iter().filter(|branch| !(is_header && is_back(branch))).collect()
}

/// Makes a branch or a merge name another block.
pub fn retarget(module: &mut Module, inst: Inst, old: Label, new: Label) {
    let mut words = Words::from_slice(module.words(inst));
    module.each_mention(inst, |it| {
        words[usize::from(it.index)] = if it.id == old.id() { new.word() } else { it.id.word() }
    });
    module.rewrite(inst, &words);
}

pub fn add_phi(editor: &mut Editor, block: Label, ty: Option<TypeId>, incoming: &[(Id, Label)]) -> Option<Id> {
    let module = &mut editor.db.module;
    let (id, operands): (Id, Words) =
        (module.fresh_id(), incoming.iter().flat_map(|&(value, from)| words![value, from]).collect());
    let first = module.block_body(block).next()?;
    module.insert_before(first, &encode(Op::Phi, ty, id, &operands));
    Some(id)
}

pub fn set_incoming(module: &mut Module, phi: Inst, incoming: impl IntoIterator<Item = (Id, Label)>) {
    let operands: Words = incoming.into_iter().flat_map(|(value, from)| words![value, from]).collect();
    module.rewrite(phi, &encode(Op::Phi, module.result_type(phi), module.result(phi), &operands));
}

/// Puts a block before `target` that takes over some of the branches to it, with their share of its phis.
pub fn interpose(editor: &mut Editor, target: Label, branches: &[Inst]) -> Option<Label> {
    let next = editor.db.module.definition(target).filter(|&inst| editor.db.module.op(inst) == Op::Label)?;
    let block = editor.db.module.fresh_label();
    split::add_label(editor, next, block);
    split::append(editor, next, block, Op::Branch, &words![target]);
    let module = &mut editor.db.module;
    let sources: FxHashSet<Label> = branches.iter().filter_map(|&branch| module.block(branch)).collect();
    branches.iter().for_each(|&branch| retarget(module, branch, target, block));
    for phi in Vec::from_iter(module.phis(target)) {
        let (ty, module) = (editor.db.module.result_type(phi), &editor.db.module);
        let (taken, kept): (Vec<_>, Vec<_>) = module.incoming(phi).partition(|(_, from)| sources.contains(from));
        let value = match taken[..] {
            [] => declarations::undef_or_zero(editor, ty),
            [(first, _), ref others @ ..] if others.iter().all(|&(other, _)| other == first) => first,
            _ => add_phi(editor, block, ty, &taken)?,
        };
        set_incoming(&mut editor.db.module, phi, kept.into_iter().chain([(value, block)]));
    }
    Some(block)
}

/// Makes a branch the start of a switch with one case, so that code can `break` to `end`.
pub fn open_switch(editor: &mut Editor, branch: Inst, end: Label) {
    let (zero, module) =
        (declarations::declare_constant(editor, &Constant::splat(Numeric::U32, 0)), &mut editor.db.module);
    module.insert_before(branch, &statement(Op::SelectionMerge, &words![end, 0]));
    module.rewrite(branch, &statement(Op::Switch, &words![zero, module.operands(branch)[0]]));
}

/// Gives the edge from a conditional branch to `target` a block of its own, and gives that one's terminator.
fn isolate(editor: &mut Editor, branch: Inst, target: Label) -> Option<Inst> {
    let other = blocks::targets(&editor.db.module, branch).find(|&it| it != target);
    let own = interpose(editor, target, &[branch])?;
    // It needed no merge while it was itself the `break` or the `continue`.
    if editor.db.module.merge_before(branch).is_none() {
        let merge = interpose(editor, other.unwrap_or(own), &[branch])?;
        editor.db.module.insert_before(branch, &statement(Op::SelectionMerge, &words![merge, 0]));
    }
    editor.db.module.terminator(own)
}

/// Moves some exits out of all that they cross. They go to `target`, or with none they are returns.
pub fn lift(editor: &mut Editor, cfg: &Cfg, exits: Vec<Exit>, target: Option<Label>) -> Option<()> {
    let mut pending = BTreeMap::<_, Vec<Exit>>::new();
    let add = |pending: &mut BTreeMap<_, Vec<Exit>>, exit: Exit| {
        exit.crossed
            .last()
            .copied()
            .into_iter()
            .zip([exit])
            .for_each(|(merge, exit)| pending.entry((Reverse(exit.crossed.len()), merge)).or_default().push(exit))
    };
    for Exit { end, crossed } in exits {
        let is_conditional = editor.db.module.op(end) == Op::BranchConditional;
        editor.repairs.dominance.extend(editor.db.module.function(end));
        add(&mut pending, Exit { end: if is_conditional { isolate(editor, end, target?)? } else { end }, crossed });
    }
    while let Some(((_, merge), mut exits)) = pending.pop_first() {
        let end = lift_out_of(editor, cfg, merge, &Vec::from_iter(exits.iter().map(|it| it.end)))?;
        let mut crossed = exits.pop()?.crossed;
        crossed.pop();
        add(&mut pending, Exit { end, crossed });
    }
    Some(())
}

/// Turns terminators that are alike into `break`s of one construct, and gives the one that stands for them after it.
fn lift_out_of(editor: &mut Editor, cfg: &Cfg, merge: Inst, ends: &[Inst]) -> Option<Inst> {
    let module = &editor.db.module;
    let (after, op) = (module.label_operand(merge, 0)?, module.op(ends[0]));
    let usual = forward_branches(module, cfg, after);
    let [leaving, staying] = [ends, &usual].map(|all| Vec::from_iter(all.iter().filter_map(|&it| module.block(it))));
    let gate = interpose(editor, after, &usual)?;
    editor.db.module.set_word(merge, 1, gate);
    let join = |editor: &mut Editor, ty: Option<TypeId>, is_flag: bool, value_from: &dyn Fn(Label) -> Option<Id>| {
        // No code reads it on those edges, and a driver makes more of that than of a zero. A fuzz log has the zero.
        let other = match is_flag || editor.is_replayable {
            true => declarations::undef_or_zero(editor, ty),
            false => declarations::declare(editor, Op::Undef, ty, &[]),
        };
        editor.db.module.orphans.push(other);
        let given = leaving.iter().map(|&from| (value_from(from).unwrap_or(other), from));
        add_phi(editor, gate, ty, &Vec::from_iter(given.chain(staying.iter().map(|&from| (other, from)))))
    };
    let mut end = editor.db.module.terminator(gate)?;
    if !staying.is_empty() {
        let truth = declarations::declare_constant(editor, &Constant::splat(Numeric::BOOL, 1));
        let flag = join(editor, editor.db.module.type_of(truth), true, &|_| Some(truth))?;
        let (next, way_out) = (editor.db.module.definition(after)?, editor.db.module.fresh_label());
        editor.db.module.insert_before(end, &statement(Op::SelectionMerge, &words![after, 0]));
        editor.db.module.rewrite(end, &statement(Op::BranchConditional, &words![flag, way_out, after]));
        split::add_label(editor, next, way_out);
        end = split::append(editor, next, way_out, Op::Unreachable, &[]);
    }
    let (module, source) = (&editor.db.module, editor.db.module.block(end)?);
    let mut operands = Words::from_slice(module.operands(ends[0]));
    if op == Op::ReturnValue {
        let values: FxHashMap<Label, Id> =
            ends.iter().filter_map(|&it| module.block(it).zip(module.operand(it, 0))).collect();
        operands[0] = join(editor, module.type_of(Id(operands[0])), false, &|from| values.get(&from).copied())?.word();
    }
    let sources = FxHashSet::from_iter(leaving.iter().copied());
    for phi in Vec::from_iter(editor.db.module.phis(operands.first().filter(|_| op == Op::Branch).copied().map(Label)))
    {
        let (taken, kept): (Vec<_>, Vec<_>) =
            editor.db.module.incoming(phi).partition(|(_, from)| sources.contains(from));
        let values: FxHashMap<Label, Id> = taken.into_iter().map(|(value, from)| (from, value)).collect();
        let value = join(editor, editor.db.module.result_type(phi), false, &|from| values.get(&from).copied())?;
        set_incoming(&mut editor.db.module, phi, kept.into_iter().chain([(value, source)]));
    }
    editor.db.module.rewrite(end, &statement(op, &operands));
    ends.iter().for_each(|&it| editor.db.module.rewrite(it, &statement(Op::Branch, &words![gate])));
    Some(end)
}
