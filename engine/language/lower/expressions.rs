//! The translation of expressions.

use super::assembler::Label;
use super::translate::{Translator, slot};
use crate::language::code::{Aggregate, Control, Cursor, Input, Operation, Output, Register};
use crate::language::syntax::BinaryOp;
use crate::language::tree::{Condition, Expr, Slot};
use crate::language::value::Value;

impl Translator {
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

    pub(super) fn steps(&mut self, steps: &[(Option<Slot>, Expr)], fail: Label) {
        let unused = self.code.register();
        steps.iter().for_each(|(at, step)| self.assign(at.map_or(unused, slot), step, fail));
    }

    pub(super) fn assign(&mut self, to: Register, expr: &Expr, fail: Label) {
        self.enclosed(|this| this.last_operation(to, expr, fail).map(|last| this.code.emit(last, fail)));
    }

    /// Emits an expression but for its last operation, if it ends in one.
    pub(super) fn last_operation(&mut self, to: Register, expr: &Expr, fail: Label) -> Option<Operation> {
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
            Expr::Slice(ref parts) => {
                Operation::Slice { to, inputs: parts.each_ref().map(|it| self.value(it, fail)).into() }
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
            Expr::Question(function, ref arguments) => {
                gather(self.list(arguments, fail), Aggregate::Question(function))
            }
            Expr::Emit(ref ty, ref fields) => gather(self.list(fields, fail), Aggregate::Emit(ty.clone())),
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
            // A spread has a meaning only within a list.
            Expr::NoValue | Expr::Spread(_) => Operation::Fail,
        })
    }

    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        to: Register,
        [left, right]: &[Expr; 2],
        fail: Label,
    ) -> Option<Operation> {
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
    pub(super) fn choice(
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
    pub(super) fn branch(
        &mut self,
        to: Register,
        test: &Expr,
        [then, otherwise]: &[Expr; 2],
        fail: Label,
    ) -> Operation {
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

    pub(super) fn list(&mut self, items: &[Expr], fail: Label) -> Cursor {
        let list = self.code.cursor();
        self.code.emit(Operation::StartList(list), fail);
        items.iter().for_each(|item| self.append(list, item, fail));
        list
    }

    pub(super) fn append(&mut self, list: Cursor, item: &Expr, fail: Label) {
        let (item, spreads) = if let Expr::Spread(inner) = item { (&**inner, true) } else { (item, false) };
        self.enclosed(|this| {
            let from = this.value(item, fail);
            this.code.emit(Operation::Append { list, from, spreads }, fail);
        });
    }

    /// A piece of a message that has no value is shown as a question mark.
    pub(super) fn pieces(&mut self, pieces: &[Expr], fail: Label) -> Cursor {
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
