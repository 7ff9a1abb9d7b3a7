//! The translation of conditions.

use super::assembler::Label;
use super::translate::{Subject, Translator, slot};
use crate::language::builtins::Builtin;
use crate::language::code::{Input, KNOWN_OPERANDS, KnownOperand, Operation, Output, Search, Wanted};
use crate::language::syntax::{BinaryOp, UnaryOp};
use crate::language::tree::{Condition, Expr, InstructionPattern, Items, Operands, Pattern};
use crate::spirv::Op;

impl Translator {
    pub fn condition(&mut self, condition: &Condition, fail: Label) -> Label {
        match condition {
            Condition::Holds(expr) => self.enclosed(|this| this.require(expr, fail)),
            Condition::Not(inner) => self.refute(inner, fail),
            Condition::Let(to, expr) => {
                let doubt = self.doubt(fail);
                self.assign(slot(*to), expr, doubt)
            }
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
    pub(super) fn require(&mut self, expr: &Expr, fail: Label) {
        match expr {
            Expr::Test(inner) => self.test(inner, fail),
            Expr::Unary(UnaryOp::Not, inner) if let Expr::Test(inner) = &**inner => self.refute(inner, fail),
            Expr::Binary(BinaryOp::And, both) => both.iter().for_each(|side| self.require(side, fail)),
            Expr::Block(steps, last) => {
                let doubt = self.doubt(fail);
                self.steps(steps, doubt);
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
                let (to, doubt) = (self.code.register(), self.doubt(fail));
                match self.last_operation(to, expr, doubt) {
                    Some(Operation::Move { from, .. }) => self.code.emit(Operation::Require(from), fail),
                    Some(mut last) => {
                        let is_fused = last.output().map(|output| *output = Output::Required).is_some();
                        self.code.emit(last, if is_fused { fail } else { doubt });
                        if !is_fused {
                            self.code.emit(Operation::Require(Input::Register(to)), fail);
                        }
                    }
                    None => self.code.emit(Operation::Require(Input::Register(to)), fail),
                }
            }
        }
    }

    pub(super) fn refute(&mut self, condition: &Condition, fail: Label) {
        let is_false = self.code.label();
        self.test(condition, is_false);
        self.code.emit(Operation::Fail, fail);
        self.code.place(is_false);
    }

    /// What tells the instructions of the module that a pattern may match.
    pub(super) fn search(&mut self, pattern: &Pattern) -> Search {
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
    pub(super) fn test(&mut self, condition: &Condition, fail: Label) {
        self.enclosed(|this| this.condition(condition, fail));
    }

    /// A generator of what `pattern` is tried on.
    pub(super) fn items(&mut self, pattern: &Pattern, items: &Items, shuffled: bool, fail: Label) -> (Subject, Label) {
        let (cursor, to) = (self.code.cursor(), self.code.register());
        let list = match items {
            Items::List(list) => {
                let doubt = self.doubt(fail);
                Some(self.value(list, doubt))
            }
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
}
