//! Deciding preconditions.

use super::machine::Then;
use super::{Form, Machine};
use crate::language::Value;
use crate::language::program::{Condition, Expr, Items, Pattern};
use crate::spirv::opcodes::Section;
use crate::spirv::{Id, Inst, Op};

impl<'a> Machine<'a> {
    pub(super) fn all(&mut self, mut conditions: &[Condition], then: Then<'_, 'a>) -> bool {
        while let [Condition::Holds(expr), rest @ ..] = conditions {
            if !self.evaluate(expr).is_some_and(|value| self.is_true(&value)) {
                return self.state.fault.is_some();
            }
            conditions = rest;
        }
        match conditions {
            [] => self.state.fault.is_some() || then(self),
            [first, rest @ ..] => self.solve(first, &mut |machine| machine.all(rest, then)),
        }
    }

    pub(super) fn solve(&mut self, condition: &Condition, then: Then<'_, 'a>) -> bool {
        match condition {
            Condition::Holds(_) => self.all(std::slice::from_ref(condition), then),
            Condition::Is(subject, pattern) => {
                self.evaluate(subject).is_some_and(|value| self.match_value(pattern, &value, then))
            }
            Condition::Traced(span, inner) => self.trace(*span, None, |machine| machine.solve(inner, then)),
            Condition::All(all) => self.all(all, then),
            Condition::Either(any) => any.iter().any(|condition| self.solve(condition, then)),
            Condition::Not(inner) => !self.holds(inner) && then(self) || self.state.fault.is_some(),
            Condition::Each { pattern, items: Items::List(list), shuffled, filter } => {
                let list = self.evaluate(list);
                let Some(items) = list.as_ref().and_then(Value::as_list) else {
                    return false;
                };
                if *shuffled {
                    return self.choose(items.to_vec(), |machine, item| machine.match_value(pattern, item, then));
                }
                items.iter().any(|item| {
                    !self.spend(1)
                        || self.filtered(filter, |machine, then| machine.match_value(pattern, item, then), then)
                })
            }
            Condition::Each { pattern, items: Items::Module, shuffled, filter } => {
                self.state.has_read_module = true;
                let candidates = self.candidates(pattern);
                if *shuffled {
                    let items = candidates.into_iter().map(Value::Inst).collect();
                    return self.choose(items, |machine, item| machine.match_value(pattern, item, then));
                }
                !self.spend(candidates.len() as u64)
                    || candidates.into_iter().any(|inst| {
                        let form = Form::of(self.cx.db, inst);
                        self.filtered(filter, |machine, then| machine.match_form(pattern, &form, then), then)
                    })
            }
        }
    }

    /// Goes on from each way in which an item matches, or with a filter from the first that passes it.
    fn filtered(
        &mut self,
        filter: &Option<Vec<Condition>>,
        matches: impl FnOnce(&mut Self, Then<'_, 'a>) -> bool,
        then: Then<'_, 'a>,
    ) -> bool {
        let Some(filter) = filter else { return matches(self, then) };
        matches(self, &mut |machine| machine.all(filter, &mut |_| true)) && (self.state.fault.is_some() || then(self))
    }

    /// Whether a condition holds in some way. Its variables keep the values of the first.
    pub(super) fn holds(&mut self, condition: &Condition) -> bool {
        // What is tried within an expression is no progress of the match.
        let furthest = self.state.furthest.take();
        let holds = self.solve(condition, &mut |_| true);
        self.state.furthest = furthest;
        holds
    }

    /// The instructions that a pattern may match, in the module's order.
    fn candidates(&self, pattern: &Pattern) -> Vec<Inst> {
        let module = &self.cx.db.module;
        let Pattern::Instruction(instruction) = pattern else {
            return self.cx.db.module.instructions_with(pattern.roots().as_deref());
        };
        let describes = instruction.op.is_some_and(|op| op.is_decoration() || op.section() == Some(Section::Names));
        // A value may also be matched behind a copy, so only the users of other ids are sure to be all there is.
        let is_exact = |&id: &Id| {
            describes || module.type_of(id) == 0 || module.op_of(id).is_variable() || module.op_of(id) == Op::Function
        };
        let bound = |pattern: &Pattern| {
            if let Pattern::Equal(Expr::Slot(slot)) = pattern { self.id_of(self.slot(*slot)) } else { None }
        };
        let first = instruction.operands.leading.first().and_then(bound).inspect(|&id| self.depend_on(&Value::Id(id)));
        let mut found: Vec<Inst> = match first.filter(is_exact) {
            Some(id) if describes => module.notes(id).collect(),
            Some(id)
                if instruction.op.is_some_and(|op| module.with_op(op).nth(module.use_count(id) as usize).is_some()) =>
            {
                module.uses(id).map(|(user, _)| user).collect()
            }
            _ => return self.cx.db.module.instructions_with(pattern.roots().as_deref()),
        };
        found.sort_unstable_by_key(|&inst| module.order(inst));
        found.dedup();
        found
    }
}
