//! Removing what a rule asks to.

use super::Editor;
use crate::spirv::layout::Section;
use crate::spirv::{Id, Inst, Module, Op};

/// An entry point's interface and debug information follow what is removed. Any other use keeps it.
pub fn is_removable(module: &Module, inst: Inst) -> bool {
    let (op, id) = (module.op(inst), module.result(inst));
    if op == Op::Branch {
        return joins_two_blocks(module, inst);
    }
    let is_declaration = op.is_variable() || op == Op::Function;
    let follows = |user: Inst| {
        op.is_variable() && module.op(user) == Op::EntryPoint || is_declaration && module.op(user).is_debug_info()
    };
    let holds_together =
        op.is_terminator() || op.is_merge() || matches!(op, Op::Label | Op::FunctionEnd | Op::MemoryModel);
    !holds_together && module.uses(id).all(|it| follows(it.0))
}

/// Whether a branch is the only way to a block that has no other role.
fn joins_two_blocks(module: &Module, branch: Inst) -> bool {
    let target = module.operand(branch, 0);
    let is_later = module.definition(target).is_some_and(|label| module.order(label) > module.order(branch));
    is_later
        && module.merge_before(branch).is_none()
        && module.loop_merge(target).is_none()
        && module.uses(target).all(|(user, _)| user == branch || module.op(user) == Op::Phi)
}

impl Editor {
    fn join_blocks(&mut self, branch: Inst) {
        let module = &mut self.view.module;
        let (block, target) = (module.block(branch).unwrap_or(0), module.operand(branch, 0));
        self.pending.reshaped.extend(module.function(branch));
        for inst in module.block_body(target).collect::<Vec<_>>() {
            let module = &mut self.view.module;
            module.move_into(inst, branch, block);
            if module.op(inst) == Op::Phi {
                module.replace_uses(module.result(inst), module.operand(inst, 0), &[]);
                self.discard(inst);
            }
        }
        self.view.module.remove(branch);
        self.view.module.replace_uses(target, block, &[]);
        self.view.module.definition(target).into_iter().for_each(|label| self.discard(label));
    }

    pub(super) fn carry_out_removals(&mut self) {
        for inst in std::mem::take(&mut self.pending.removals) {
            let module = &self.view.module;
            // Another match may have come to use it.
            if !module.is_present(inst) || !is_removable(module, inst) {
                continue;
            }
            if module.op(inst) == Op::Branch {
                self.join_blocks(inst);
                continue;
            }
            let (op, id, mut parts) = (module.op(inst), module.result(inst), vec![inst]);
            self.pending.stale.extend(module.function(inst));
            self.pending.reaches_further |= op.is_variable();
            self.pending.sweeps_types = true;
            match op {
                Op::FunctionParameter => self.pending.resigned.extend(module.function(inst)),
                Op::Function => parts.extend(module.after(inst).take_while(|&it| module.function(it) == Some(id))),
                Op::EntryPoint => {
                    let users = || module.uses(module.operand(inst, 1)).map(|it| it.0);
                    let is_last = users().all(|user| user == inst || module.op(user) != Op::EntryPoint);
                    parts.extend(
                        users().filter(|&user| is_last && module.op(user).section() == Some(Section::ExecutionModes)),
                    );
                }
                _ => {}
            }
            parts.into_iter().for_each(|part| self.discard(part));
            self.hide_from_debugger(id);
        }
    }

    fn hide_from_debugger(&mut self, id: Id) {
        let module = &self.view.module;
        for (user, word) in module.uses(id).filter(|it| module.op(it.0).is_debug_info()).collect::<Vec<_>>() {
            let module = &self.view.module;
            let (ty, Some(none)) = (module.result_type(user), module.op(user).set().and_then(|set| set.op(0))) else {
                continue;
            };
            let nothing = self.view.module.fresh_id();
            let words = self.encode(none, ty, nothing, &[]);
            self.view.module.insert_before(user, &words);
            self.view.module.set_word(user, word, nothing);
        }
    }
}
