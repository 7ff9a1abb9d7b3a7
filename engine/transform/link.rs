//! Copying a function from another module, with all that it rests on.
//!
//! The invariant: each id of a donor becomes one id here, and an undecorated declaration is shared.

use rustc_hash::FxHashMap;

use super::{Editor, declarations};
use crate::spirv::module::{Parent, Words};
use crate::spirv::traits::Section;
use crate::spirv::use_lists::Role;
use crate::spirv::{FunctionId, Id, Inst, Module, Op, TypeId};

#[derive(Default)]
pub struct Linker {
    /// What each id of a used module, known by its source, has become.
    ids: FxHashMap<(usize, Id), Id>,
}

impl Linker {
    /// What has been copied from the same source before is shared.
    pub fn link(&mut self, editor: &mut Editor, source: usize, donor: &Module, function: FunctionId) -> FunctionId {
        let function = function.id();
        let is_there = |linker: &Linker, editor: &Editor, id: Id| {
            linker.ids.get(&(source, id)).is_some_and(|&own| editor.db.module.definition(own).is_some())
        };
        if !is_there(self, editor, function) {
            let owner =
                |inst: Inst| donor.function(inst).map(FunctionId::id).or(donor.result(inst)).or(donor.operand(inst, 0));
            let mut new = donor.closure(function);
            new.retain(|&inst| !owner(inst).is_some_and(|id| is_there(self, editor, id)) && !donor.is_linkage(inst));
            // Annotations come first in a module, and must wait to learn what their targets are.
            new.sort_by_key(|&inst| matches!(donor.op(inst).section(), Some(Section::Names | Section::Annotations)));
            new.into_iter().for_each(|inst| self.copy(editor, source, donor, inst));
        }
        self.translate(editor, source, function).as_function()
    }

    fn translate(&mut self, editor: &mut Editor, source: usize, id: Id) -> Id {
        *self.ids.entry((source, id)).or_insert_with(|| editor.db.module.fresh_id())
    }

    fn copy(&mut self, editor: &mut Editor, source: usize, donor: &Module, inst: Inst) {
        let (op, id, mut words) = (donor.op(inst), donor.result(inst), Words::from_slice(donor.words(inst)));
        for mention in donor.mentions(inst).iter().filter(|it| it.role != Role::Possible) {
            words[usize::from(mention.index)] = self.translate(editor, source, mention.id).word();
        }
        let (ty, operands) = (op.has_type().then(|| TypeId(words[1])), &words[op.head()..]);
        let module = &editor.db.module;
        let equal = match op {
            Op::ExtInstImport => {
                module.with_op(op).find(|&own| module.operands(own) == operands).and_then(|own| module.result(own))
            }
            _ if let Some(id) = id
                && op.is_shared()
                && donor.decorations(id).is_empty()
                && !self.ids.contains_key(&(source, id)) =>
            {
                editor.db.find_declaration(op, ty, operands)
            }
            _ => None,
        };
        if let Some((id, equal)) = id.zip(equal) {
            self.ids.insert((source, id), equal);
            return;
        }
        if let Some(id) = id {
            words[1 + usize::from(op.has_type())] = self.translate(editor, source, id).word();
        }
        let parent = match donor.parent(inst) {
            Parent::Module if op != Op::Function => {
                declarations::add_to(editor, op.section().unwrap_or(Section::Globals), &words);
                return;
            }
            Parent::Module => Parent::Module,
            Parent::Function(function) => self.translate(editor, source, function.id()).as_function().into(),
            Parent::Block(label) => self.translate(editor, source, label.id()).as_label().into(),
        };
        editor.db.module.insert(editor.db.module.end_of(Section::Functions), parent, &words);
    }
}
