//! Removing what a rule asks to.

use super::Editor;
use crate::matching::abilities::{is_removable, way_through};
use crate::spirv::opcodes::Section;
use crate::spirv::{Id, Inst, Op};

impl Editor {
    fn join_blocks(&mut self, branch: Inst) {
        let module = &mut self.view.module;
        let (block, target) = (module.block(branch).unwrap_or(0), module.operand(branch, 0));
        self.pending.reshaped.extend(module.function(branch));
        let (merge, end) = (module.merge_before(branch), module.terminator(target));
        for inst in module.block_body(target).collect::<Vec<_>>() {
            let module = &mut self.view.module;
            module.move_into(inst, branch, block);
            if module.op(inst) == Op::Phi {
                let value = module.operand(inst, 0);
                self.pass_on(inst, value);
            }
        }
        let module = &mut self.view.module;
        merge.zip(end).into_iter().for_each(|(merge, end)| module.move_before(merge, end));
        module.remove(branch);
        module.replace_uses(target, block, &[]);
        module.definition(target).into_iter().for_each(|label| self.discard(label));
    }

    /// Leads the one way into an empty block on to where that goes.
    fn bypass(&mut self, label: Inst) {
        let module = &mut self.view.module;
        let block = module.result(label);
        let Some((branch, target)) = way_through(module, block) else { return };
        self.pending.reshaped.extend(module.function(label));
        for (user, word) in module.uses(block).collect::<Vec<_>>() {
            module.set_word(user, word, if user == branch { target } else { module.block(branch).unwrap_or(0) });
        }
        module.block_body(block).chain([label]).collect::<Vec<_>>().into_iter().for_each(|inst| self.discard(inst));
    }

    pub(super) fn carry_out_removals(&mut self) {
        for inst in std::mem::take(&mut self.pending.removals) {
            let module = &self.view.module;
            // Another match may have come to use it.
            if !module.is_present(inst) || !is_removable(module, inst) {
                continue;
            }
            match module.op(inst) {
                Op::Branch => self.join_blocks(inst),
                Op::Label => self.bypass(inst),
                _ => self.remove_whole(inst),
            }
        }
    }

    fn remove_whole(&mut self, inst: Inst) {
        let module = &self.view.module;
        let (op, id, mut parts) = (module.op(inst), module.result(inst), vec![inst]);
        self.pending.stale.extend(module.function(inst));
        self.pending.reaches_further |= op.is_variable();
        self.pending.sweeps_types = true;
        match op {
            Op::FunctionParameter => self.pending.resigned.extend(module.function(inst)),
            Op::SelectionMerge => self.pending.reshaped.extend(module.function(inst)),
            Op::Function => parts.extend(module.body_and_end(id)),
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
