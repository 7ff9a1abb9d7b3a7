//! Numbering the ids from 1, with no gaps. The invariant: each instruction stays the one that findings and diffs know.

use rustc_hash::FxHashMap;

use super::{Module, Parent, Words};
use crate::spirv::log::Part;
use crate::spirv::use_lists::Uses;
use crate::spirv::{Id, Inst};

impl Module {
    /// False if a word that the grammar doesn't describe may be an id.
    pub fn can_renumber(&self) -> bool {
        self.instructions().flat_map(|inst| self.mentions(inst)).all(|it| !self.is_pinned(it.id))
    }

    /// Ids get their numbers in the order of their definitions.
    pub fn renumber(&mut self) {
        let all: Vec<Inst> = self.instructions().collect();
        let numbers: FxHashMap<Id, Id> = all.iter().filter_map(|&inst| self.result(inst)).zip((1..).map(Id)).collect();
        let new = |id: Id| numbers.get(&id).copied().unwrap_or(id);
        let renumbered = |&inst: &Inst| {
            let mut words = Words::from_slice(self.words(inst));
            self.each_mention(inst, |it| words[usize::from(it.index)] = new(it.id).word());
            self.result(inst).inspect(|&id| words[1 + usize::from(self.op(inst).has_type())] = new(id).word());
            let parent = match self.parent(inst) {
                Parent::Module => Parent::Module,
                Parent::Function(function) => new(function.id()).as_function().into(),
                Parent::Block(label) => new(label.id()).as_label().into(),
            };
            (words, parent)
        };
        let changed = Vec::from_iter(all.iter().map(renumbered));
        (self.definitions, self.imports, self.numeric_types, self.orphans) = Default::default();
        (self.uses, self.last_reused) = (Uses::default(), 0);
        self.declared_bound = numbers.len() as u32 + 1;
        self.next_id = self.declared_bound;
        for (&inst, (words, parent)) in all.iter().zip(changed) {
            let start = self.words.len() as u32;
            self.words.extend(words);
            (self.slot_mut(inst).start, self.slot_mut(inst).parent) = (start, parent);
            self.define(inst);
        }
        all.into_iter().for_each(|inst| self.add_uses(inst, 0..0));
        self.changes.add(Part::Globals);
    }
}
