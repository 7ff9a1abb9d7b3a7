//! Copying a function from another module, with all that it rests on.

use super::Editor;
use crate::spirv::module::Words;
use crate::spirv::opcodes::Section;
use crate::spirv::uses::Role;
use crate::spirv::{Id, Inst, Module, Op};

impl Editor {
    /// What has been copied from the same source before is shared.
    pub fn link(&mut self, source: usize, donor: &Module, function: Id) -> Id {
        let is_there = |editor: &Editor, id: Id| {
            editor.linked.get(&(source, id)).is_some_and(|&own| editor.view.module.definition(own).is_some())
        };
        if !is_there(self, function) {
            let owner = |inst: Inst| {
                donor
                    .function(inst)
                    .or(Some(donor.result(inst)).filter(|&id| id != 0))
                    .unwrap_or(donor.operand(inst, 0))
            };
            let mut new = donor.closure(function);
            new.retain(|&inst| !is_there(self, owner(inst)) && !donor.is_linkage(inst));
            // Notes come first in a module, and must wait to learn what their targets are.
            new.sort_by_key(|&inst| matches!(donor.op(inst).section(), Some(Section::Names | Section::Annotations)));
            new.into_iter().for_each(|inst| self.copy(source, donor, inst));
            self.pending.reaches_further = true;
        }
        self.translate(source, function)
    }

    fn translate(&mut self, source: usize, id: Id) -> Id {
        *self.linked.entry((source, id)).or_insert_with(|| self.view.module.fresh_id())
    }

    fn copy(&mut self, source: usize, donor: &Module, inst: Inst) {
        let (op, id, mut words) = (donor.op(inst), donor.result(inst), Words::from_slice(donor.words(inst)));
        for mention in donor.mentions(inst).iter().filter(|it| it.role != Role::Possible) {
            words[usize::from(mention.index)] = self.translate(source, mention.id);
        }
        let (ty, operands) = (if op.has_type() { words[1] } else { 0 }, &words[op.head()..]);
        let module = &self.view.module;
        let equal = match op {
            Op::ExtInstImport => {
                module.with_op(op).find(|&own| module.operands(own) == operands).map(|own| module.result(own))
            }
            _ if op.is_shared() && donor.decorations(id).is_empty() && !self.linked.contains_key(&(source, id)) => {
                self.view.find_declaration(op, ty, operands)
            }
            _ => None,
        };
        if let Some(equal) = equal {
            self.linked.insert((source, id), equal);
            return;
        }
        if id != 0 {
            words[1 + usize::from(op.has_type())] = self.translate(source, id);
        }
        match donor.block(inst).or(donor.function(inst)).map(|parent| self.translate(source, parent)) {
            None if op != Op::Function => _ = self.add_to(op.section().unwrap_or(Section::Globals), &words),
            parent => {
                _ = self.view.module.insert(self.view.module.end_of(Section::Functions), parent.unwrap_or(0), &words)
            }
        }
    }
}
