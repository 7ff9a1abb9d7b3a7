//! Removal, and the CFG simplifications that a rule asks for by the same name: merging two blocks, skipping an empty
//! one, and dropping the merge of a conditional exit.
//!
//! The invariant: nothing that stays mentions what has gone, and every construct keeps its merge block.

use super::transformation::{Phase, Reason, Transformation};
use super::{Editor, declarations};
use crate::analysis::Db;
use crate::spirv::traits::Section;
use crate::spirv::uses::Use;
use crate::spirv::{Id, Inst, Label, Module, Op, blocks};

pub const IN_USE: Reason = Reason("what it removes is in use, or holds the module together");

pub enum Removal {
    /// The only branch to a block.
    Branch(Inst),
    /// A block that only leads on, with the conditional branch that can go straight to its target.
    EmptyBlock { label: Inst, branch: Inst, target: Label },
    /// Anything else, with all that belongs to it.
    Whole(Inst),
}

impl Transformation for Removal {
    const PHASE: Phase = Phase::Removing;

    fn check(db: &Db, inst: Inst) -> Result<Removal, Reason> {
        let module = &db.module;
        let removal = match module.op(inst) {
            Op::Branch => joins_two_blocks(module, inst).then_some(Removal::Branch(inst)),
            Op::Label => module
                .label(inst)
                .and_then(|label| bypassing_edge(module, label))
                .map(|(branch, target)| Removal::EmptyBlock { label: inst, branch, target }),
            Op::SelectionMerge => guards_only_an_exit(module, inst).then_some(Removal::Whole(inst)),
            _ => is_unused(module, inst).then_some(Removal::Whole(inst)),
        };
        removal.ok_or(IN_USE)
    }

    fn apply(self, editor: &mut Editor) {
        match self {
            Removal::Branch(branch) => join_blocks(editor, branch),
            Removal::EmptyBlock { label, branch, target } => bypass(editor, label, branch, target),
            Removal::Whole(inst) => remove_whole(editor, inst),
        }
    }
}

/// An entry point's interface and debug information follow what is removed. Any other use keeps it.
fn is_unused(module: &Module, inst: Inst) -> bool {
    let op = module.op(inst);
    let is_declaration = op.is_variable() || op == Op::Function;
    let follows = |user: Inst| {
        op.is_variable() && module.op(user) == Op::EntryPoint || is_declaration && module.op(user).is_debug_info()
    };
    let holds_together = op.is_terminator() || op.is_merge() || matches!(op, Op::FunctionEnd | Op::MemoryModel);
    !holds_together && module.users(module.result(inst)).all(follows)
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

fn remove_whole(editor: &mut Editor, inst: Inst) {
    let module = &editor.db.module;
    let (op, id, mut parts) = (module.op(inst), module.result(inst), vec![inst]);
    editor.repairs.sweeps_types = true;
    match op {
        Op::FunctionParameter => editor.repairs.signatures.extend(module.function(inst)),

        Op::Function => parts.extend(module.body_and_end(module.started_function(inst))),
        Op::EntryPoint => {
            let users = || module.users(module.operand(inst, 1));
            let is_last = users().all(|user| user == inst || module.op(user) != Op::EntryPoint);
            parts.extend(users().filter(|&user| is_last && module.op(user).section() == Some(Section::ExecutionModes)));
        }
        _ => {}
    }
    parts.into_iter().for_each(|part| editor.discard(part));
    hide_from_debugger(editor, id);
}

fn hide_from_debugger(editor: &mut Editor, id: Option<Id>) {
    let module = &editor.db.module;
    for Use { user, word } in module.uses(id).filter(|it| module.op(it.user).is_debug_info()).collect::<Vec<_>>() {
        let module = &editor.db.module;
        let (ty, Some(none)) = (module.result_type(user), module.op(user).set().and_then(|set| set.op(0))) else {
            continue;
        };
        let nothing = editor.db.module.fresh_id();
        let words = declarations::encode_any(editor, none, ty, Some(nothing), &[]);
        editor.db.module.insert_before(user, &words);
        editor.db.module.set_word(user, word, nothing);
    }
}
