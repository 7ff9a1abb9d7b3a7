//! Checking the index against the words, for tests.

use rustc_hash::FxHashMap;

use super::{Module, Parent};
use crate::spirv::Op;
use crate::spirv::ids::Id;
use crate::spirv::use_lists::Role;

impl Module {
    /// Panics unless the index is what reading the instructions afresh would give.
    pub fn assert_indexed(&self) {
        let (mut uses, mut words) = (FxHashMap::<Id, u32>::default(), 0);
        let (mut order, mut function, mut parent) = (0, None, Parent::Module);
        for inst in self.instructions() {
            let op = self.op(inst);
            assert!(std::mem::replace(&mut order, self.order(inst)) < self.order(inst), "an {op} is out of order");
            let expected = if matches!(op, Op::Label | Op::FunctionParameter | Op::FunctionEnd) {
                function.into()
            } else {
                parent
            };
            assert_eq!(self.parent(inst), expected, "the parent of an {op}");
            match op {
                Op::Function => (function, parent) = (self.started_function(inst), self.started_function(inst).into()),
                Op::FunctionEnd => (function, parent) = (None, Parent::Module),
                Op::Label => parent = self.label(inst).into(),
                _ => {}
            }
            if let Some(id) = self.result(inst) {
                assert_eq!((self.definition(id), self.type_of(id)), (Some(inst), self.result_type(inst)), "%{id}");
            }
            self.each_mention(inst, |it| *uses.entry(it.id).or_default() += u32::from(it.role == Role::Use));
            words += self.words(inst).len();
        }
        assert_eq!(self.word_count(), words);
        for (id, count) in uses.into_iter().filter(|&(id, _)| !self.is_pinned(id)) {
            let listed = self.uses(id).filter(|it| self.words(it.user)[it.word] == id.word()).count();
            assert_eq!((self.use_count(id), listed), (count, count as usize), "the uses of %{id}");
        }
    }
}
