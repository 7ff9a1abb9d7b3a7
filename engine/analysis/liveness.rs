//! Liveness of SSA values: those on which nothing that a function does depends.
//!
//! The search goes forward from each suspect through its users. The invariant: every user of a dead value is dead.

use rustc_hash::{FxHashMap, FxHashSet};

use super::db::{Analysis, Db};
use super::effects;
use crate::spirv::log::Part;
use crate::spirv::{FunctionId, Inst, Op};

pub struct DeadValues(pub FxHashSet<Inst>);

impl Analysis for DeadValues {
    type Scope = FunctionId;

    fn depends_on(function: FunctionId) -> Part {
        Part::Code(function)
    }

    fn compute(db: &Db, function: FunctionId) -> DeadValues {
        let module = &db.module;
        let has_no_effect = |inst: Inst| effects::is_disposable(db, inst);
        // Only by a phi can a value keep itself alive. Any other goes when its last user does.
        let is_suspect = |&inst: &Inst| {
            module.op(inst) == Op::Phi || module.use_count(module.result(inst)) == 0 && has_no_effect(inst)
        };
        let (mut dead, mut live) = (FxHashSet::default(), FxHashSet::<Inst>::default());
        for start in module.body(function).filter(is_suspect) {
            if live.contains(&start) || dead.contains(&start) {
                continue;
            }
            let (mut seen, mut pending) = (FxHashMap::from_iter([(start, start)]), vec![start]);
            let mut reason = None;
            while let Some(inst) = pending.pop() {
                if live.contains(&inst) || !has_no_effect(inst) {
                    reason = Some(inst);
                    break;
                }
                for user in module.users(module.result(inst)).filter(|user| !dead.contains(user)) {
                    seen.entry(user).or_insert_with(|| {
                        pending.push(user);
                        inst
                    });
                }
            }
            match reason {
                Some(end) => {
                    live.extend(std::iter::successors(Some(end), |&inst| (inst != start).then(|| seen[&inst])))
                }
                None => dead.extend(seen.into_keys()),
            }
        }
        DeadValues(dead)
    }
}
