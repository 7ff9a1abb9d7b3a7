//! Dead code elimination for what rewrites have left unused. What was unused before stays.
//!
//! The invariant: only an instruction with no effect and no use goes, or a store that no load can read.

use smallvec::SmallVec;

use super::Editor;
use crate::analysis::Db;
use crate::analysis::effects::{self, is_plain_access};
use crate::analysis::locals::{Locals, Source};
use crate::spirv::traits::Traits;
use crate::spirv::uses::Use;
use crate::spirv::{Id, Inst, Op};

/// How many instructions [`would_die`] looks at.
const MAX_FORESEEN: usize = 64;

/// Whether an instruction may go once nothing uses its result.
fn is_disposable(db: &Db, inst: Inst) -> bool {
    let (module, Some(id)) = (&db.module, db.module.result(inst)) else { return false };
    match module.op(inst) {
        Op::Load => {
            let is_known = || Locals::of_access(db, inst).is_some_and(|locals| locals.source(id).is_some());
            is_plain_access(&module.operands(inst)[1..]) && (!db.features.has_volatile || is_known())
        }
        // A decorated constant, such as the workgroup size, speaks to the host.
        op if op.is_constant() || op.has(Traits::UNDEFINED) => {
            module.annotations(id).all(|annotation| module.op(annotation) == Op::Name)
        }
        _ => effects::has_no_effect(db, inst) && !module.is_global(inst),
    }
}

/// The store that a load reads, if only loads like it do, and how many of those remain. `forget` counts this one out.
fn feeding_store(db: &Db, load: Inst, forget: bool) -> Option<(Inst, u32)> {
    let locals = (db.module.op(load) == Op::Load).then(|| Locals::of_access(db, load))??;
    let Source::Store(store) = locals.source(db.module.result(load)?)? else { return None };
    let readers = locals.readers(store)?;
    readers.remaining.update(|count| count.saturating_sub(forget.into()));
    (!readers.has_others).then(|| (store, readers.remaining.get()))
}

/// An instruction that would go with another.
#[derive(Clone, Copy)]
pub struct Dying {
    pub inst: Inst,
    /// A bit for it and for each of the others that must stay if it does.
    pub keeps: u64,
    level: u8,
}

/// The instructions that would go with `root`, which comes first, down to `depth` computations below it.
pub fn would_die(db: &Db, root: Inst, depth: u8) -> SmallVec<[Dying; 8]> {
    let module = &db.module;
    let mut dying: SmallVec<[Dying; 8]> = SmallVec::from_slice(&[Dying { inst: root, keeps: 1, level: 0 }]);
    let mut lost_uses: SmallVec<[(usize, Inst); 16]> = SmallVec::new();
    let mut user = 0;
    while let Some(&Dying { inst, level, .. }) = dying.get(user) {
        let passes_on = matches!(module.op(inst), Op::Load | Op::Store | Op::CopyObject);
        if level >= depth && !passes_on {
            user += 1;
            continue;
        }
        let mut losing: SmallVec<[(Inst, u32); 4]> = SmallVec::new();
        module.each_mention(inst, |mention| {
            if !module.is_global_id(mention.id)
                && let Some(used) = module.definition(mention.id).filter(|&it| is_disposable(db, it))
            {
                losing.push((used, module.use_count(mention.id)));
            }
        });
        feeding_store(db, inst, false).inspect(|&store| losing.push(store));
        for &(used, count) in losing.iter().take(MAX_FORESEEN) {
            lost_uses.push((user, used));
            if lost_uses.iter().filter(|&&(_, own)| own == used).count() == count as usize && dying.len() < MAX_FORESEEN
            {
                dying.push(Dying { inst: used, keeps: 1 << dying.len(), level: level + u8::from(!passes_on) });
            }
        }
        user += 1;
    }
    for &(user, used) in lost_uses.iter().rev() {
        dying[user].keeps |= dying.iter().find(|it| it.inst == used).map_or(0, |it| it.keeps);
    }
    dying
}

/// Adds to `variables` the local variables that have lost a use.
pub fn sweep_values(editor: &mut Editor, variables: &mut Vec<Id>) {
    while let Some(id) = editor.db.module.orphans.pop() {
        let module = &editor.db.module;
        let Some(inst) = module.definition(id) else { continue };
        if module.op(inst) == Op::Variable && !module.is_global(inst) {
            variables.push(id);
        } else if editor.repairs.sweeps_types && module.op(inst).is_type() {
            if module.use_count(id) == 0 {
                editor.discard(inst);
            }
        } else if module.use_count(id) == 0 && is_disposable(&editor.db, inst) {
            if let Some((store, 0)) = feeding_store(&editor.db, inst, true) {
                editor.discard(store);
            }
            editor.discard(inst);
        }
    }
}

/// Removes the local variables that are no longer read.
pub fn sweep_variables(editor: &mut Editor, mut pending: Vec<Id>) {
    while !pending.is_empty() {
        let mut variables = std::mem::take(&mut pending);
        variables.sort_unstable();
        variables.dedup();
        for id in variables {
            let module = &editor.db.module;
            let only_writes = |Use { user, word }| {
                module.op(user) == Op::Store && word == 1 && is_plain_access(&module.operands(user)[2..])
            };
            if !editor.db.features.has_volatile && module.uses(id).all(only_writes) {
                let unread: Vec<Inst> = module.users(id).chain(module.definition(id)).collect();
                unread.into_iter().for_each(|inst| editor.discard(inst));
                sweep_values(editor, &mut pending);
            }
        }
    }
}
