//! The translation of patterns.

use super::assembler::Label;
use super::translate::{Subject, Translator, slot};
use crate::language::code::{Input, Layout, Operation, Rest};
use crate::language::tree::{InstructionPattern, Operands, Pattern};
use crate::spirv::Op;

impl Translator {
    pub fn pattern(&mut self, pattern: &Pattern, subject: Subject, fail: Label) -> Label {
        let value = |this: &mut Self| match subject {
            Subject::Root => this.compute(fail, Operation::Root),
            Subject::Written(from) => this.compute(fail, |to| Operation::Bind { to, from: Input::Register(from) }),
            Subject::Value(value) => value,
        };
        let operation = match *pattern {
            Pattern::Any => return fail,
            Pattern::Instruction(ref instruction) => return self.instruction(instruction, subject, fail),
            Pattern::All(ref all) => return all.iter().fold(fail, |retry, part| self.pattern(part, subject, retry)),
            Pattern::Either(ref any) => {
                // Several opcodes in a row are looked for at once.
                let runs = Vec::from_iter(any.chunk_by(|a, b| a.bare_opcode().and(b.bare_opcode()).is_some()));
                let mut run = |this: &mut Self, run: &&[Pattern], fail| match run {
                    [only] => this.pattern(only, subject, fail),
                    _ => this.opcodes(run.iter().filter_map(Pattern::bare_opcode).collect(), subject, fail),
                };
                return if let [only] = &runs[..] { run(self, only, fail) } else { self.either(&runs, fail, &mut run) };
            }
            Pattern::At(at, ref inner) => return self.pattern(inner, Subject::Value(Input::Register(slot(at))), fail),
            Pattern::Traced(span, ref inner) => {
                let value = value(self);
                self.trace(span, Some(value), fail);
                return self.pattern(inner, subject, fail);
            }
            Pattern::OfType(ref ty) => {
                let from = value(self);
                return self.type_pattern(ty, from, fail);
            }
            Pattern::Mask { bits, exact, ref parameters } => {
                let from = value(self);
                let from = self.compute(fail, |to| Operation::MaskParameters { to, from, bits, exact });
                return self.list_pattern(parameters, from, fail);
            }
            Pattern::List(ref items) => {
                let from = value(self);
                return self.list_pattern(items, from, fail);
            }
            Pattern::Bind(to) => Operation::Bind { to: slot(to), from: value(self) },
            Pattern::BindKnown(to, reads_signed) => {
                Operation::BindKnown { to: slot(to), from: value(self), reads_signed }
            }
            Pattern::Equal(ref expected) => Operation::Same(value(self), self.value(expected, fail)),
        };
        self.code.emit(operation, fail);
        fail
    }

    pub(super) fn opcodes(&mut self, ops: Box<[Op]>, subject: Subject, fail: Label) -> Label {
        let (cursor, opcode) = (self.code.cursor(), self.code.register());
        self.code
            .emit(Operation::OpenForms { cursor, subject: subject.input(), op: None, reads_operands: false }, fail);
        let next = Operation::NextForm {
            cursor,
            op: None,
            opcode: Some(opcode),
            result: None,
            needs_result: false,
            is_matched: self.is_matching,
        };
        let retry = self.code.generator(next, fail);
        self.code.emit(Operation::IsOneOf(opcode, ops), retry);
        if self.is_observed && matches!(subject, Subject::Value(_)) {
            self.code.emit(Operation::Observe(cursor), retry);
        }
        retry
    }

    pub(super) fn type_pattern(&mut self, ty: &Pattern, from: Input, fail: Label) -> Label {
        let own = self.compute(fail, |to| Operation::TypeOf { to, from });
        self.pattern(ty, Subject::Value(own), fail)
    }

    pub(super) fn list_pattern(&mut self, items: &Operands, from: Input, fail: Label) -> Label {
        let layout = self.layout(items, 0);
        self.code.emit(Operation::UnpackList { from, layout: layout.clone().into() }, fail);
        self.sequence(items, &layout, fail)
    }

    pub(super) fn instruction(&mut self, pattern: &InstructionPattern, subject: Subject, fail: Label) -> Label {
        let InstructionPattern { op, ref opcode, ref result, ref ty, ref operands } = *pattern;
        let (cursor, is_any) = (self.code.cursor(), |pattern: &Pattern| matches!(pattern, Pattern::Any));
        self.code.emit(
            Operation::OpenForms { cursor, subject: subject.input(), op, reads_operands: !operands.is_free() },
            fail,
        );
        let opcode_register = (!is_any(opcode)).then(|| self.code.register());
        let result_register = match *result {
            Pattern::Bind(to) => Some(slot(to)),
            _ => (!is_any(result) || !is_any(ty)).then(|| self.code.register()),
        };
        let needs_result = op.is_none() && matches!(result, Pattern::Bind(_));
        let next = Operation::NextForm {
            cursor,
            op,
            opcode: opcode_register,
            result: result_register,
            needs_result,
            is_matched: self.is_matching,
        };
        let mut retry = self.code.generator(next, fail);
        if let Some(register) = opcode_register {
            retry = self.pattern(opcode, Subject::Value(Input::Register(register)), retry);
        }
        if let Some(value) = result_register.map(Input::Register) {
            retry =
                if let Pattern::Bind(_) = result { retry } else { self.pattern(result, Subject::Value(value), retry) };
            retry = if is_any(ty) { retry } else { self.type_pattern(ty, value, retry) };
        }
        if !operands.is_free() {
            let layout = self.layout(operands, op.map_or(0, Op::leading_ids));
            let may_commute = op.is_none_or(Op::is_commutative) && !operands.leading.is_empty();
            self.code.emit(Operation::UnpackOperands { cursor, layout: layout.clone().into(), may_commute }, retry);
            if may_commute {
                retry = self.code.generator(Operation::Commute { cursor, layout: layout.clone().into() }, retry);
            }
            retry = self.sequence(operands, &layout, retry);
        }
        if self.is_observed && matches!(subject, Subject::Value(_)) {
            self.code.emit(Operation::Observe(cursor), retry);
        }
        retry
    }

    /// The first `ids` values are sure to be ids, so a `%name` among them takes its value with no test.
    pub(super) fn layout(&mut self, Operands { leading, defaults, rest, trailing }: &Operands, ids: usize) -> Layout {
        let rest = match rest.as_deref() {
            None => Rest::Forbidden,
            Some(Pattern::Any) => Rest::Ignored,
            Some(_) => Rest::Listed(self.code.register()),
        };
        let place = |(index, pattern): (usize, &Pattern)| match *pattern {
            Pattern::Any => None,
            Pattern::Bind(to) if index < ids.min(leading.len() - defaults.len()) => Some(slot(to)),
            _ => Some(self.code.register()),
        };
        let places = leading.iter().chain(trailing).enumerate().map(place).collect();
        Layout { places, leading: leading.len() as u32, defaults: defaults.clone(), rest }
    }

    pub(super) fn sequence(&mut self, patterns: &Operands, layout: &Layout, fail: Label) -> Label {
        let rest = if let Rest::Listed(register) = layout.rest { Some(register) } else { None };
        let (leading, trailing) = layout.places.split_at(patterns.leading.len());
        let all = patterns.leading.iter().zip(leading).chain(patterns.rest.as_deref().zip(Some(&rest)));
        all.chain(patterns.trailing.iter().zip(trailing)).fold(fail, |retry, (pattern, &place)| {
            match (pattern, place) {
                (&Pattern::Bind(to), Some(register)) if slot(to) == register => retry,
                (_, Some(register)) => self.pattern(pattern, Subject::Value(Input::Register(register)), retry),
                (_, None) => retry,
            }
        })
    }
}
