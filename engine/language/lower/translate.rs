//! What the translations of patterns, conditions and expressions share.
//!
//! Each is given the label to `fail` to. A pattern or a condition may hold in several ways, so it gives back the label
//! that tries the next, and keeps its registers until the expression around it ends.

use super::assembler::{Assembler, Label};
use crate::language::code::{Code, Input, Operation, Register};
use crate::language::source::Span;
use crate::language::tree::{Expr, Slot};

/// What a pattern is matched against.
#[derive(Clone, Copy)]
pub enum Subject {
    /// What the search started at, as it is written.
    Root,
    /// An instruction of the module, as it is written.
    Written(Register),
    Value(Input),
}

impl Subject {
    pub fn input(self) -> Option<Input> {
        match self {
            Subject::Root => None,
            Subject::Written(register) => Some(Input::Register(register)),
            Subject::Value(value) => Some(value),
        }
    }
}

pub struct Translator {
    pub code: Assembler,
    /// It is at the rule's own pattern or preconditions, and not within an expression.
    pub is_matching: bool,
    /// The prover may run this code, and asks what matched.
    pub is_observed: bool,
    /// How many traced parts lie on the way here.
    progress: u32,
    /// In code that a check may run: where a condition goes that has no value, and where it fails to from there.
    pub doubts: Option<Vec<[Label; 2]>>,
}

pub fn slot(slot: Slot) -> Register {
    Register(slot as u32)
}

impl Translator {
    pub fn new(code: Assembler) -> Translator {
        Translator { code, is_matching: false, is_observed: true, progress: 0, doubts: None }
    }

    pub fn finish(mut self, action: &Expr) -> Code {
        let (start, stop) = (self.code.address(), self.code.stop());
        let value = self.value(action, stop);
        self.code.emit(Operation::Return(value), stop);
        for [doubt, fail] in self.doubts.unwrap_or_default() {
            self.code.place(doubt);
            self.code.emit(Operation::Undecided, fail);
        }
        self.code.finish(start)
    }

    /// The label for a condition to fail to if it has no value.
    pub fn doubt(&mut self, fail: Label) -> Label {
        let Some(doubts) = &mut self.doubts else { return fail };
        let doubt = self.code.label();
        doubts.push([doubt, fail]);
        doubt
    }

    /// For code that nothing fails back into.
    pub fn enclosed<T>(&mut self, translate: impl FnOnce(&mut Self) -> T) -> T {
        let (height, was_matching) = (self.code.height, std::mem::take(&mut self.is_matching));
        let outcome = translate(self);
        (self.code.height, self.is_matching) = (height, was_matching);
        outcome
    }

    /// Emits an operation that gives a value, in a new register.
    pub fn compute(&mut self, fail: Label, operation: impl FnOnce(Register) -> Operation) -> Input {
        let to = self.code.register();
        self.code.emit(operation(to), fail);
        Input::Register(to)
    }

    pub fn either<T>(
        &mut self,
        alternatives: &[T],
        fail: Label,
        mut translate: impl FnMut(&mut Self, &T, Label) -> Label,
    ) -> Label {
        let (cursor, end, progress) = (self.code.cursor(), self.code.label(), self.progress);
        let mut furthest = progress;
        for one in alternatives {
            let next = self.code.label();
            let retry = translate(self, one, next);
            self.code.emit(Operation::SetResume(cursor), retry);
            self.code.emit(Operation::Fail, end);
            self.code.place(next);
            furthest = furthest.max(std::mem::replace(&mut self.progress, progress));
        }
        self.code.emit(Operation::Fail, fail);
        let resume = self.code.generator(Operation::Resume(cursor), fail);
        self.code.place(end);
        self.progress = furthest;
        resume
    }

    pub fn trace(&mut self, span: Span, subject: Option<Input>, fail: Label) {
        if self.is_matching {
            self.progress += 1;
            self.code.emit(Operation::Trace { span: span.into(), subject, progress: self.progress }, fail);
        }
    }
}
