//! The translation of each pattern, condition and expression.
//!
//! Each is given the label to `fail` to. A pattern or a condition may hold in several ways, so it gives back the label
//! that tries the next, and keeps its registers until the expression around it ends.

use super::assembler::{Assembler, Label};
use crate::language::builtins::Builtin;
use crate::language::code::{
    Aggregate, Code, Control, Cursor, Input, KNOWN_OPERANDS, KnownOperand, Layout, Operation, Output, Register, Rest,
    Search, Wanted,
};
use crate::language::source::Span;
use crate::language::syntax::{BinaryOp, UnaryOp};
use crate::language::tree::{Condition, Expr, InstructionPattern, Items, Operands, Pattern, Slot};
use crate::language::value::Value;
use crate::spirv::Op;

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
    fn input(self) -> Option<Input> {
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
    /// How many traced parts lie on the way here.
    progress: u32,
}

fn slot(slot: Slot) -> Register {
    Register(slot as u32)
}

impl Translator {
    pub fn new(code: Assembler) -> Translator {
        Translator { code, is_matching: false, progress: 0 }
    }

    pub fn finish(mut self, action: &Expr) -> Code {
        let (start, stop) = (self.code.address(), self.code.stop());
        let value = self.value(action, stop);
        self.code.emit(Operation::Return(value), stop);
        self.code.finish(start)
    }

    /// For code that nothing fails back into.
    fn enclosed<T>(&mut self, translate: impl FnOnce(&mut Self) -> T) -> T {
        let (height, was_matching) = (self.code.height, std::mem::take(&mut self.is_matching));
        let outcome = translate(self);
        (self.code.height, self.is_matching) = (height, was_matching);
        outcome
    }

    /// Emits an operation that gives a value, in a new register.
    fn compute(&mut self, fail: Label, operation: impl FnOnce(Register) -> Operation) -> Input {
        let to = self.code.register();
        self.code.emit(operation(to), fail);
        Input::Register(to)
    }

    fn either<T>(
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

    fn trace(&mut self, span: Span, subject: Option<Input>, fail: Label) {
        if self.is_matching {
            self.progress += 1;
            self.code.emit(Operation::Trace { span: span.into(), subject, progress: self.progress }, fail);
        }
    }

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

    fn opcodes(&mut self, ops: Box<[Op]>, subject: Subject, fail: Label) -> Label {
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
        if matches!(subject, Subject::Value(_)) {
            self.code.emit(Operation::Observe(cursor), retry);
        }
        retry
    }

    fn type_pattern(&mut self, ty: &Pattern, from: Input, fail: Label) -> Label {
        let own = self.compute(fail, |to| Operation::TypeOf { to, from });
        self.pattern(ty, Subject::Value(own), fail)
    }

    fn list_pattern(&mut self, items: &Operands, from: Input, fail: Label) -> Label {
        let layout = self.layout(items, 0);
        self.code.emit(Operation::UnpackList { from, layout: layout.clone().into() }, fail);
        self.sequence(items, &layout, fail)
    }

    fn instruction(&mut self, pattern: &InstructionPattern, subject: Subject, fail: Label) -> Label {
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
        if matches!(subject, Subject::Value(_)) {
            self.code.emit(Operation::Observe(cursor), retry);
        }
        retry
    }

    /// The first `ids` values are sure to be ids, so a `%name` among them takes its value with no test.
    fn layout(&mut self, Operands { leading, defaults, rest, trailing }: &Operands, ids: usize) -> Layout {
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

    fn sequence(&mut self, patterns: &Operands, layout: &Layout, fail: Label) -> Label {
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

    pub fn condition(&mut self, condition: &Condition, fail: Label) -> Label {
        match condition {
            Condition::Holds(expr) => self.enclosed(|this| this.require(expr, fail)),
            Condition::Not(inner) => self.refute(inner, fail),
            Condition::Is(subject, pattern) => {
                let value = self.value(subject, fail);
                return self.pattern(pattern, Subject::Value(value), fail);
            }
            Condition::Traced(span, inner) => {
                self.trace(*span, None, fail);
                return self.condition(inner, fail);
            }
            Condition::All(all) => return all.iter().fold(fail, |retry, part| self.condition(part, retry)),
            Condition::Either(any) => return self.either(any, fail, Self::condition),
            Condition::Each { pattern, items, shuffled, filter } => {
                let (item, next) = self.items(pattern, items, *shuffled, fail);
                let Some(filter) = filter else { return self.pattern(pattern, item, next) };
                self.enclosed(|this| {
                    let matched = this.pattern(pattern, item, next);
                    filter.iter().fold(matched, |retry, condition| this.condition(condition, retry))
                });
                return next;
            }
        }
        fail
    }

    /// Goes on if an expression is true, by jumps where it needs no value for that.
    fn require(&mut self, expr: &Expr, fail: Label) {
        match expr {
            Expr::Test(inner) => self.test(inner, fail),
            Expr::Unary(UnaryOp::Not, inner) if let Expr::Test(inner) = &**inner => self.refute(inner, fail),
            Expr::Binary(BinaryOp::And, both) => both.iter().for_each(|side| self.require(side, fail)),
            Expr::Block(steps, last) => {
                self.steps(steps, fail);
                self.require(last, fail);
            }
            Expr::Builtin(Builtin::All, arguments)
                if let [Expr::Collect(condition, item)] = &arguments[..]
                    && !matches!(**item, Expr::Spread(_)) =>
            {
                let done = self.code.label();
                let retry = self.condition(condition, done);
                self.enclosed(|this| this.require(item, fail));
                self.code.emit(Operation::Fail, retry);
                self.code.place(done);
            }
            _ => {
                let to = self.code.register();
                match self.last_operation(to, expr, fail) {
                    Some(Operation::Move { from, .. }) => self.code.emit(Operation::Require(from), fail),
                    Some(mut last) => {
                        let is_fused = last.output().map(|output| *output = Output::Required).is_some();
                        self.code.emit(last, fail);
                        if !is_fused {
                            self.code.emit(Operation::Require(Input::Register(to)), fail);
                        }
                    }
                    None => self.code.emit(Operation::Require(Input::Register(to)), fail),
                }
            }
        }
    }

    fn refute(&mut self, condition: &Condition, fail: Label) {
        let is_false = self.code.label();
        self.test(condition, is_false);
        self.code.emit(Operation::Fail, fail);
        self.code.place(is_false);
    }

    fn steps(&mut self, steps: &[(Option<Slot>, Expr)], fail: Label) {
        let unused = self.code.register();
        steps.iter().for_each(|(at, step)| self.assign(at.map_or(unused, slot), step, fail));
    }

    /// What tells the instructions of the module that a pattern may match.
    fn search(&mut self, pattern: &Pattern) -> Search {
        let alternatives = pattern.alternatives().filter(|all| all.iter().all(|&(op, _)| op != Op::ExtInst));
        let Some(alternatives) = alternatives else { return Search::Everything };
        let mut wanted = |(op, instruction): (Op, &InstructionPattern)| {
            let Operands { leading, defaults, .. } = &instruction.operands;
            let stated = if op.is_commutative() { &[][..] } else { &leading[..leading.len() - defaults.len()] };
            let known =
                (0..).zip(stated).take(op.one_word_operands().min(KNOWN_OPERANDS)).filter_map(|(index, operand)| {
                    match *operand {
                        Pattern::Equal(Expr::Slot(at)) if !pattern.binds(at) => {
                            Some(KnownOperand { index, value: Input::Register(slot(at)) })
                        }
                        Pattern::Equal(Expr::Value(ref value)) => {
                            Some(KnownOperand { index, value: self.code.constant(value.clone()) })
                        }
                        _ => None,
                    }
                });
            Wanted { op, known: known.collect() }
        };
        Search::Among(alternatives.into_iter().map(&mut wanted).collect())
    }

    /// Goes on if a condition holds in some way. Its variables keep the values of the first.
    fn test(&mut self, condition: &Condition, fail: Label) {
        self.enclosed(|this| this.condition(condition, fail));
    }

    /// A generator of what `pattern` is tried on.
    fn items(&mut self, pattern: &Pattern, items: &Items, shuffled: bool, fail: Label) -> (Subject, Label) {
        let (cursor, to) = (self.code.cursor(), self.code.register());
        let list = match items {
            Items::List(list) => Some(self.value(list, fail)),
            Items::Module => {
                let search = self.search(pattern);
                self.code.emit(Operation::OpenModule { cursor, search: search.into() }, fail);
                None
            }
        };
        let (open, next) = match list {
            _ if shuffled => (Operation::OpenChoice { cursor, list }, Operation::NextChoice { cursor, to }),
            Some(list) => (Operation::OpenList { cursor, list }, Operation::NextItem { cursor, to }),
            None => {
                return (Subject::Written(to), self.code.generator(Operation::NextInstruction { cursor, to }, fail));
            }
        };
        self.code.emit(open, fail);
        (Subject::Value(Input::Register(to)), self.code.generator(next, fail))
    }

    /// Computes an expression, or fails if it has no value.
    pub fn value(&mut self, expr: &Expr, fail: Label) -> Input {
        match expr {
            Expr::Value(value) => self.code.constant(value.clone()),
            Expr::Slot(at) => Input::Register(slot(*at)),
            _ => {
                let to = self.code.register();
                self.assign(to, expr, fail);
                Input::Register(to)
            }
        }
    }

    fn assign(&mut self, to: Register, expr: &Expr, fail: Label) {
        self.enclosed(|this| this.last_operation(to, expr, fail).map(|last| this.code.emit(last, fail)));
    }

    /// Emits an expression but for its last operation, if it ends in one.
    fn last_operation(&mut self, to: Register, expr: &Expr, fail: Label) -> Option<Operation> {
        let gather = |list, into: Aggregate| Operation::Gather { list, to, into: into.into() };
        let control = |control: Control| Operation::Control(control.into());
        Some(match *expr {
            Expr::Value(_) | Expr::Slot(_) => Operation::Move { to, from: self.value(expr, fail) },
            Expr::Option(option) => Operation::Option { to, option },
            Expr::Unary(op, ref inner) => Operation::Unary { op, to, from: self.value(inner, fail) },
            Expr::Binary(op, ref operands) => return self.binary(op, to, operands, fail),
            Expr::Index(ref operands) => {
                Operation::Index { to, whole: self.value(&operands[0], fail), index: self.value(&operands[1], fail) }
            }
            Expr::Builtin(builtin, ref arguments) => Operation::Builtin {
                builtin,
                to: Output::Register(to),
                arguments: arguments.iter().map(|it| self.value(it, fail)).collect(),
            },
            Expr::Test(ref condition) => {
                return self.choice(to, condition, &[true, false].map(|it| Expr::Value(Value::Bool(it))), fail);
            }
            Expr::If(ref condition, ref arms) => match &**condition {
                Condition::Holds(test) if test.may_be_id() => self.branch(to, test, arms, fail),
                _ => return self.choice(to, condition, arms, fail),
            },
            Expr::Block(ref steps, ref value) => {
                self.steps(steps, fail);
                return self.last_operation(to, value, fail);
            }
            Expr::List(ref items) => gather(self.list(items, fail), Aggregate::List),
            Expr::Collect(ref condition, ref item) => {
                let (list, done) = (self.list(&[], fail), self.code.label());
                let retry = self.condition(condition, done);
                self.append(list, item, fail);
                self.code.emit(Operation::Fail, retry);
                self.code.place(done);
                gather(list, Aggregate::List)
            }
            Expr::Mask(kind, bits, ref parameters) => gather(self.list(parameters, fail), Aggregate::Mask(kind, bits)),
            Expr::Message(ref pieces) => gather(self.pieces(pieces, fail), Aggregate::Message),
            Expr::Instruction(ref head, ref operands) => {
                let into = Aggregate::Instruction { op: self.value(&head[0], fail), ty: self.value(&head[1], fail) };
                gather(self.list(operands, fail), into)
            }
            Expr::CallHelper(helper, ref arguments) => {
                gather(self.list(arguments, fail), Aggregate::CallHelper(helper))
            }
            Expr::CallFunction(function, ref arguments) => {
                Operation::Call { function, arguments: self.list(arguments, fail), to }
            }
            Expr::AskFact(fact, ref arguments) => gather(self.list(arguments, fail), Aggregate::AskFact(fact)),
            Expr::RecordFact(fact, ref arguments) => gather(self.list(arguments, fail), Aggregate::RecordFact(fact)),
            Expr::Records(fact, ref known, ref are_ids) => {
                gather(self.list(known, fail), Aggregate::Records(fact, are_ids.clone()))
            }
            Expr::Placed(position, ref parts) => {
                let at = self.value(&parts[0], fail);
                self.code.emit(control(Control::Enter { position, at }), fail);
                self.assign(to, &parts[1], fail);
                control(Control::Leave { value: to })
            }
            Expr::Once(span, ref mentioned, ref block) => {
                self.code.emit(
                    control(Control::OpenOnce { span, mentioned: mentioned.iter().copied().map(slot).collect() }),
                    fail,
                );
                self.assign(to, block, fail);
                control(Control::CloseOnce)
            }
            Expr::Loop(carried, ref parts) => {
                let first = self.value(&parts[0], fail);
                self.code.emit(control(Control::OpenLoop { first, carried: carried.map(slot) }), fail);
                self.assign(to, &parts[1], fail);
                control(Control::CloseLoop { value: to })
            }
            Expr::Break => control(Control::Break { continues: false, to }),
            Expr::Continue => control(Control::Break { continues: true, to }),
            // It has a meaning only within a list.
            Expr::Spread(_) => Operation::Fail,
        })
    }

    fn binary(&mut self, op: BinaryOp, to: Register, [left, right]: &[Expr; 2], fail: Label) -> Option<Operation> {
        let left = self.value(left, fail);
        match (op, right) {
            (BinaryOp::In, Expr::Binary(BinaryOp::Range, ends)) => Some(Operation::InRange {
                to: Output::Register(to),
                inputs: [left, self.value(&ends[0], fail), self.value(&ends[1], fail)].into(),
            }),
            (BinaryOp::And | BinaryOp::Or, _) => {
                let end = self.code.label();
                self.code.emit(Operation::ShortCircuit { decisive: op == BinaryOp::Or, to, from: left }, end);
                let right = self.value(right, fail);
                self.code.emit(Operation::Binary { op, to: Output::Register(to), left, right }, fail);
                self.code.place(end);
                None
            }
            _ => Some(Operation::Binary { op, to: Output::Register(to), left, right: self.value(right, fail) }),
        }
    }

    /// An `if` that is decided when the rule runs.
    fn choice(
        &mut self,
        to: Register,
        condition: &Condition,
        [then, otherwise]: &[Expr; 2],
        fail: Label,
    ) -> Option<Operation> {
        let (is_false, end) = (self.code.label(), self.code.label());
        self.test(condition, is_false);
        self.assign(to, then, fail);
        self.code.emit(Operation::Fail, end);
        self.code.place(is_false);
        self.assign(to, otherwise, fail);
        self.code.place(end);
        None
    }

    /// An `if` whose test may turn out to be a value of the shader.
    fn branch(&mut self, to: Register, test: &Expr, [then, otherwise]: &[Expr; 2], fail: Label) -> Operation {
        let (cursor, is_false, end) = (self.code.cursor(), self.code.label(), self.code.label());
        let control = |control: Control| Operation::Control(control.into());
        self.code.emit(control(Control::StartBranch(cursor)), fail);
        let test = self.value(test, is_false);
        self.code.emit(control(Control::Branch { cursor, test }), is_false);
        self.assign(to, then, fail);
        self.code.emit(control(Control::EndThen { cursor, value: to }), end);
        self.code.place(is_false);
        self.assign(to, otherwise, fail);
        self.code.place(end);
        control(Control::EndElse { cursor, value: to })
    }

    fn list(&mut self, items: &[Expr], fail: Label) -> Cursor {
        let list = self.code.cursor();
        self.code.emit(Operation::StartList(list), fail);
        items.iter().for_each(|item| self.append(list, item, fail));
        list
    }

    fn append(&mut self, list: Cursor, item: &Expr, fail: Label) {
        let (item, spreads) = if let Expr::Spread(inner) = item { (&**inner, true) } else { (item, false) };
        self.enclosed(|this| {
            let from = this.value(item, fail);
            this.code.emit(Operation::Append { list, from, spreads }, fail);
        });
    }

    /// A piece of a message that has no value is shown as a question mark.
    fn pieces(&mut self, pieces: &[Expr], fail: Label) -> Cursor {
        let list = self.list(&[], fail);
        for piece in pieces {
            if let Expr::Value(_) | Expr::Slot(_) = piece {
                self.append(list, piece, fail);
                continue;
            }
            let (has_none, end) = (self.code.label(), self.code.label());
            self.append(list, piece, has_none);
            self.code.emit(Operation::Fail, end);
            self.code.place(has_none);
            self.append(list, &Expr::Value(Value::Text("?".into())), fail);
            self.code.place(end);
        }
        list
    }
}
