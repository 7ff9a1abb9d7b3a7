//! Copying a function from another module, with all that it rests on.

use rustc_hash::FxHashMap;

use super::{Editor, declarations};
use crate::spirv::module::Words;
use crate::spirv::opcodes::Section;
use crate::spirv::uses::Role;
use crate::spirv::{Id, Inst, Module, Op};

#[derive(Default)]
pub struct Linker {
    /// What each id of a used module, known by its source, has become.
    ids: FxHashMap<(usize, Id), Id>,
}

impl Linker {
    /// What has been copied from the same source before is shared.
    pub fn link(&mut self, editor: &mut Editor, source: usize, donor: &Module, function: Id) -> Id {
        let is_there = |linker: &Linker, editor: &Editor, id: Id| {
            linker.ids.get(&(source, id)).is_some_and(|&own| editor.db.module.definition(own).is_some())
        };
        if !is_there(self, editor, function) {
            let owner = |inst: Inst| {
                donor
                    .function(inst)
                    .or(Some(donor.result(inst)).filter(|&id| id != 0))
                    .unwrap_or(donor.operand(inst, 0))
            };
            let mut new = donor.closure(function);
            new.retain(|&inst| !is_there(self, editor, owner(inst)) && !donor.is_linkage(inst));
            // Notes come first in a module, and must wait to learn what their targets are.
            new.sort_by_key(|&inst| matches!(donor.op(inst).section(), Some(Section::Names | Section::Annotations)));
            new.into_iter().for_each(|inst| self.copy(editor, source, donor, inst));
        }
        self.translate(editor, source, function)
    }

    fn translate(&mut self, editor: &mut Editor, source: usize, id: Id) -> Id {
        *self.ids.entry((source, id)).or_insert_with(|| editor.db.module.fresh_id())
    }

    fn copy(&mut self, editor: &mut Editor, source: usize, donor: &Module, inst: Inst) {
        let (op, id, mut words) = (donor.op(inst), donor.result(inst), Words::from_slice(donor.words(inst)));
        for mention in donor.mentions(inst).iter().filter(|it| it.role != Role::Possible) {
            words[usize::from(mention.index)] = self.translate(editor, source, mention.id);
        }
        let (ty, operands) = (if op.has_type() { words[1] } else { 0 }, &words[op.head()..]);
        let module = &editor.db.module;
        let equal = match op {
            Op::ExtInstImport => {
                module.with_op(op).find(|&own| module.operands(own) == operands).map(|own| module.result(own))
            }
            _ if op.is_shared() && donor.decorations(id).is_empty() && !self.ids.contains_key(&(source, id)) => {
                editor.db.find_declaration(op, ty, operands)
            }
            _ => None,
        };
        if let Some(equal) = equal {
            self.ids.insert((source, id), equal);
            return;
        }
        if id != 0 {
            words[1 + usize::from(op.has_type())] = self.translate(editor, source, id);
        }
        match donor.block(inst).or(donor.function(inst)).map(|parent| self.translate(editor, source, parent)) {
            None if op != Op::Function => {
                _ = declarations::add_to(editor, op.section().unwrap_or(Section::Globals), &words)
            }
            parent => {
                _ = editor.db.module.insert(editor.db.module.end_of(Section::Functions), parent.unwrap_or(0), &words)
            }
        }
    }
}
