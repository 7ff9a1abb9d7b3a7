//! CFG simplification: merging two blocks, bypassing an empty one, and dropping the merge of a conditional exit.
//!
//! The invariant: every construct keeps its merge block.

use super::{Editor, Phase, Reason, Transformation};
use crate::analysis::Db;
use crate::spirv::uses::Use;
use crate::spirv::{Id, Inst, Label, Module, Op, blocks};

/// With the only branch to a block.
pub struct Joining(Inst);

impl Transformation for Joining {
    const PHASE: Phase = Phase::Removing;

    fn check(Db { module, .. }: &Db, branch: Inst) -> Result<Joining, Reason> {
        let is_legal = module.op(branch) == Op::Branch && joins_two_blocks(module, branch);
        is_legal.then_some(Joining(branch)).ok_or(Reason("that is no branch between two blocks that can be one"))
    }

    fn apply(self, editor: &mut Editor) {
        join_blocks(editor, self.0)
    }
}

/// A block that only leads on, with the conditional branch that can go straight to its target.
pub struct Bypass {
    label: Inst,
    branch: Inst,
    target: Label,
}

impl Transformation for Bypass {
    const PHASE: Phase = Phase::Removing;

    fn check(Db { module, .. }: &Db, label: Inst) -> Result<Bypass, Reason> {
        let edge = module.label(label).and_then(|label| bypassing_edge(module, label));
        edge.map(|(branch, target)| Bypass { label, branch, target })
            .ok_or(Reason("that is no block that a branch can go past"))
    }

    fn apply(self, editor: &mut Editor) {
        bypass(editor, self.label, self.branch, self.target)
    }
}

/// With the merge of a selection that needs none.
pub struct Unmerging(Inst);

impl Transformation for Unmerging {
    const PHASE: Phase = Phase::Removing;

    fn check(Db { module, .. }: &Db, merge: Inst) -> Result<Unmerging, Reason> {
        let is_legal = module.op(merge) == Op::SelectionMerge && guards_only_an_exit(module, merge);
        is_legal.then_some(Unmerging(merge)).ok_or(Reason("that is no merge of a conditional `break` or `continue`"))
    }

    fn apply(self, editor: &mut Editor) {
        editor.discard(self.0)
    }
}

/// Whether a branch is the only way to a block, and the two blocks' roles can be had by one.
fn joins_two_blocks(module: &Module, branch: Inst) -> bool {
    let (head, target) = (module.block(branch), module.label_operand(branch, 0));
    let mut is_continue = false;
    let is_only_edge = module.uses(target).all(|Use { user, word }| match module.op(user) {
        Op::LoopMerge if word == 2 => !std::mem::replace(&mut is_continue, true),
        op => user == branch || op == Op::Phi,
    });
    let is_later = module.definition(target).is_some_and(|label| module.order(label) > module.order(branch));
    let Some(end) = (is_only_edge && is_later).then(|| module.terminator(target)).flatten() else { return false };
    let (own_merge, merge) = (module.merge_before(branch), module.merge_before(end));
    match own_merge {
        Some(own) => {
            let goes_on = matches!(module.op(end), Op::Branch | Op::BranchConditional) && merge.is_none();
            module.op(own) == Op::LoopMerge
                && goes_on
                && (!is_continue || blocks::targets(module, end).any(|to| Some(to) == head))
        }
        None if merge.is_some_and(|merge| module.op(merge) == Op::LoopMerge) => false,
        None => {
            !is_continue
                || module
                    .users(head)
                    .all(|user| matches!(module.op(user), Op::Phi | Op::Branch | Op::BranchConditional))
        }
    }
}

/// Whether a selection either leaves its loop's body or its switch, or goes straight on, so that it needs no merge.
fn guards_only_an_exit(module: &Module, merge: Inst) -> bool {
    let (end, branch) = (module.operand(merge, 0), module.after(merge).next());
    let Some(branch) = branch.filter(|&branch| module.op(branch) == Op::BranchConditional) else { return false };
    let is_exit = |label: Option<Id>| module.construct_uses(label).any(|it| module.is_breakable(it.user));
    let (yes, no) = (module.operand(branch, 1), module.operand(branch, 2));
    (yes == end && is_exit(no) || no == end && is_exit(yes))
        && module.users(end).all(|user| user == merge || user == branch || module.op(user) == Op::Phi)
}

/// For a block that does nothing but lead on: the conditional branch that can go past it, and where to.
fn bypassing_edge(module: &Module, label: Label) -> Option<(Inst, Label)> {
    let own = module.block_body(label).find(|&inst| !matches!(module.op(inst), Op::Line | Op::NoLine))?;
    let target = module.label_operand(own, 0).filter(|_| module.op(own) == Op::Branch)?;
    let mut users = module.users(label).filter(|&user| module.op(user) != Op::Phi);
    let branch = users.next().filter(|&it| module.op(it) == Op::BranchConditional && users.next().is_none())?;
    let is_forward =
        module.order(module.definition(target)?) > module.order(own) && module.loop_merge(target).is_none();
    let is_case = module.construct_uses(target).any(|Use { user, word }| module.op(user) == Op::Switch && word > 1);
    (is_forward && !is_case && blocks::targets(module, branch).all(|to| to != target)).then_some((branch, target))
}

fn join_blocks(editor: &mut Editor, branch: Inst) {
    let module = &mut editor.db.module;
    let Some((block, target)) = module.block(branch).zip(module.label_operand(branch, 0)) else { return };
    let (merge, end) = (module.merge_before(branch), module.terminator(target));
    for inst in module.block_body(target).collect::<Vec<_>>() {
        let module = &mut editor.db.module;
        module.move_into(inst, branch, block);
        if module.op(inst) == Op::Phi
            && let Some(value) = module.operand(inst, 0)
        {
            editor.pass_on(inst, value);
        }
    }
    let module = &mut editor.db.module;
    merge.zip(end).into_iter().for_each(|(merge, end)| module.move_before(merge, end));
    module.remove(branch);
    module.replace_uses(target.id(), block.id(), &[]);
    module.definition(target).into_iter().for_each(|label| editor.discard(label));
}

/// Leads the one way into an empty block on to where that goes.
fn bypass(editor: &mut Editor, label: Inst, branch: Inst, target: Label) {
    let module = &mut editor.db.module;
    let Some((block, from)) = module.label(label).zip(module.block(branch)) else { return };

    for Use { user, word } in module.uses(block).collect::<Vec<_>>() {
        module.set_word(user, word, if user == branch { target } else { from });
    }
    module.block_body(block).chain([label]).collect::<Vec<_>>().into_iter().for_each(|inst| editor.discard(inst));
}
