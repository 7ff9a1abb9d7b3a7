//! Removing instructions, alone or in groups that only use one another.
//!
//! The invariant: nothing that stays mentions what has gone.

use enumerants::Decoration;
use rustc_hash::FxHashMap;

use super::simplify_cfg::{Bypass, Joining, Unmerging};
use super::{Editor, Phase, Reason, Refusal, Transformation, declarations};
use crate::analysis::Db;
use crate::spirv::traits::Section;
use crate::spirv::uses::Use;
use crate::spirv::{FunctionId, Id, Inst, Module, Op};

pub const IN_USE: Reason = Reason("what it removes is in use, or holds the module together");

pub enum Removal {
    Branch(Joining),
    EmptyBlock(Bypass),
    Merge(Unmerging),
    /// A block that nothing names. All of its function that can't be reached goes with it.
    Orphan(FunctionId),
    /// Anything else, with all that belongs to it.
    Whole(Inst),
}

impl Transformation for Removal {
    const PHASE: Phase = Phase::Removing;

    fn check(db: &Db, inst: Inst) -> Result<Removal, Reason> {
        let module = &db.module;
        let removal = match module.op(inst) {
            Op::Branch => Joining::check(db, inst).ok().map(Removal::Branch),
            Op::Label if module.users(module.result(inst)).all(|user| module.op(user) == Op::Phi) => {
                module.function(inst).filter(|&it| module.labels(it).next() != module.label(inst)).map(Removal::Orphan)
            }
            Op::Label => Bypass::check(db, inst).ok().map(Removal::EmptyBlock),
            Op::SelectionMerge => Unmerging::check(db, inst).ok().map(Removal::Merge),
            _ => (is_separable(module, inst) && keepers(module, inst).next().is_none()).then_some(Removal::Whole(inst)),
        };
        removal.ok_or(IN_USE)
    }

    fn apply(self, editor: &mut Editor) {
        match self {
            Removal::Branch(joining) => joining.apply(editor),
            Removal::EmptyBlock(bypass) => bypass.apply(editor),
            Removal::Merge(unmerging) => unmerging.apply(editor),
            Removal::Orphan(function) => _ = editor.repairs.narrowed.entry(function).or_default(),
            Removal::Whole(inst) => {
                let id = remove_whole(editor, inst);
                hide_from_debugger(editor, id);
            }
        }
    }

    fn apply_all(editor: &mut Editor, places: Vec<Inst>) -> Result<(), Refusal> {
        let mut in_use = Vec::new();
        for at in places {
            match editor.db.module.is_present(at).then(|| Removal::check(&editor.db, at)) {
                Some(Ok(removal)) => removal.apply(editor),
                Some(Err(_)) if is_separable(&editor.db.module, at) => in_use.push(vec![at]),
                _ => {}
            }
        }
        in_use.retain(|group| editor.db.module.is_present(group[0]));
        let verdicts = removable(&editor.db.module, &in_use);
        let mut going =
            Vec::from_iter(in_use.iter().zip(verdicts).filter(|&(_, goes)| goes).map(|(group, _)| group[0]));
        editor.db.module.sort(&mut going);
        // Users go first, since how some are read depends on their operands.
        let mut ids = Vec::new();
        for inst in going.into_iter().rev() {
            ids.extend(editor.db.module.is_present(inst).then(|| remove_whole(editor, inst)));
        }
        ids.into_iter().for_each(|id| hide_from_debugger(editor, id));
        Ok(())
    }
}

/// Whether the module holds together without an instruction that nothing uses.
pub fn is_separable(module: &Module, inst: Inst) -> bool {
    let op = module.op(inst);
    !(op.is_terminator() || op.is_merge() || matches!(op, Op::Label | Op::FunctionEnd | Op::MemoryModel))
}

/// An entry point's interface and debug information follow what is removed. Any other user keeps it, and a constant
/// stays for a debugger that shows it.
fn keepers(module: &Module, inst: Inst) -> impl Iterator<Item = Inst> {
    let op = module.op(inst);
    let is_declaration = op.is_variable() || op == Op::Function;
    let follows = move |user: Inst| {
        op.is_variable() && module.op(user) == Op::EntryPoint || is_declaration && module.op(user).is_debug_info()
    };
    let shown =
        module.annotations(module.result(inst)).filter(move |&it| op.is_shared() && module.op(it).is_debug_location());
    module.users(module.result(inst)).filter(move |&user| !follows(user)).chain(shown)
}

/// For each group of instructions, whether all that uses them is in groups that can go too.
pub fn removable(module: &Module, groups: &[Vec<Inst>]) -> Vec<bool> {
    let owners: FxHashMap<Inst, usize> =
        (0..).zip(groups).flat_map(|(index, all)| all.iter().map(move |&it| (it, index))).collect();
    let owner = |user: Inst| {
        let is_mode = module.op(user).section() == Some(Section::ExecutionModes);
        let entry_point =
            is_mode.then(|| module.users(module.operand(user, 0)).find(|&it| module.op(it) == Op::EntryPoint));
        let holders = [Some(user), module.definition(module.function(user)), entry_point.flatten()];
        holders.into_iter().flatten().find_map(|inst| owners.get(&inst).copied())
    };
    // For each group, those that must stay if it does.
    let (mut kept, mut staying) = (vec![Vec::new(); groups.len()], Vec::new());
    for (index, group) in groups.iter().enumerate() {
        for user in group.iter().flat_map(|&inst| keepers(module, inst)) {
            owner(user).map_or(&mut staying, |owner| &mut kept[owner]).push(index);
        }
    }
    let mut verdicts = vec![true; groups.len()];
    while let Some(index) = staying.pop() {
        verdicts[index] = false;
        staying.append(&mut kept[index]);
    }
    verdicts
}

/// Removes the functions and variables that only the removed entry points needed. It waits for the end of the run, since
/// a later rule may give them another. A module that is left with none is a library, and keeps all.
pub fn remove_abandoned(editor: &mut Editor) {
    let mut pending = std::mem::take(&mut editor.abandoned);
    pending.retain(|_| editor.db.module.with_op(Op::EntryPoint).next().is_some());
    while let Some(id) = pending.pop() {
        let module = &editor.db.module;
        let is_linked =
            |&inst: &Inst| module.is_global(inst) && (module.op(inst) == Op::Function || module.op(inst).is_variable());
        let is_needed = || {
            module.users(id).any(|user| !module.op(user).is_debug_info())
                || module.decoration(id, Decoration::LinkageAttributes).is_some()
        };
        if let Some(inst) = module.definition(id).filter(is_linked).filter(|_| !is_needed()) {
            pending.extend(module.body(module.started_function(inst)).flat_map(|it| module.used_by(it)));
            Removal::Whole(inst).apply(editor);
        }
    }
}

/// Gives its id, which debug information may still have.
fn remove_whole(editor: &mut Editor, inst: Inst) -> Option<Id> {
    let module = &editor.db.module;
    let (op, id, mut parts) = (module.op(inst), module.result(inst), vec![inst]);
    editor.repairs.sweeps_types = true;
    match op {
        Op::FunctionParameter => editor.repairs.signatures.extend(module.function(inst)),

        Op::Function => parts.extend(module.body_and_end(module.started_function(inst))),
        Op::EntryPoint => {
            editor.abandoned.extend(module.used_by(inst));
            let users = || module.users(module.operand(inst, 1));
            let is_last = users().all(|user| user == inst || module.op(user) != Op::EntryPoint);
            parts.extend(users().filter(|&user| is_last && module.op(user).section() == Some(Section::ExecutionModes)));
        }
        _ => {}
    }
    parts.into_iter().for_each(|part| editor.discard(part));
    id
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
