//! Matching patterns.

use smallvec::SmallVec;

use super::machine::{Matched, Then};
use super::{Form, Machine, Origin};
use crate::language::Value;
use crate::language::program::{Expr, InstructionPattern, Operands, Pattern};
use crate::spirv::Op;

impl<'a> Machine<'a> {
    /// Matches one particular instruction, as it is written.
    pub(super) fn match_form(&mut self, pattern: &Pattern, form: &Form, then: Then<'_, 'a>) -> bool {
        match pattern {
            Pattern::Instruction(instruction) => self.match_instruction(instruction, form, then),
            Pattern::All(all) => {
                self.match_all(all, &|machine, pattern, then| machine.match_form(pattern, form, then), then)
            }
            Pattern::Either(any) => any.iter().any(|pattern| self.match_form(pattern, form, then)),
            _ => self.match_value(pattern, &form.subject(), then),
        }
    }

    pub(super) fn match_value(&mut self, pattern: &Pattern, value: &Value, then: Then<'_, 'a>) -> bool {
        match pattern {
            Pattern::Instruction(instruction) => {
                let (origins, passed) = self.origins(value, instruction.op);
                let is_root = |origin: &Origin| self.matched().first().is_some_and(|root| root.origin == *origin);
                if !instruction.operands.is_free() && !origins.iter().all(is_root) {
                    self.depend_on(value);
                }
                origins.into_iter().any(|origin| {
                    let mut form = self.form_at(origin);
                    form.marks |= passed;
                    self.match_instruction(instruction, &form, &mut |machine| {
                        machine.cx.observer.inspect(|observe| observe(origin));
                        then(machine)
                    })
                })
            }
            Pattern::OfType(ty) => self.type_of(value).is_some_and(|own| self.match_value(ty, &own.into(), then)),
            Pattern::Mask { bits, exact, parameters } => {
                let own = self.mask_parameters(value, *bits, *exact);
                own.is_some_and(|own| self.match_operands(parameters, &own, then))
            }
            Pattern::List(items) => value.as_list().is_some_and(|values| self.match_operands(items, values, then)),
            Pattern::All(all) => {
                self.match_all(all, &|machine, pattern, then| machine.match_value(pattern, value, then), then)
            }
            Pattern::Either(any) => any.iter().any(|pattern| self.match_value(pattern, value, then)),
            Pattern::Traced(span, inner) => {
                self.trace(*span, Some(value), |machine| machine.match_value(inner, value, then))
            }
            Pattern::At(slot, inner) => self.match_value(inner, &self.slot(*slot).clone(), then),
            _ => self.test(pattern, value) == Some(true) && then(self),
        }
    }

    /// Decides a pattern that can match in one way only. `None` for any other.
    fn test(&mut self, pattern: &Pattern, value: &Value) -> Option<bool> {
        let (slot, bound) = match *pattern {
            Pattern::Any => return Some(true),
            Pattern::Equal(Expr::Value(ref expected)) => return Some(self.same(value, expected)),
            Pattern::Equal(Expr::Slot(slot)) => return Some(self.same(value, self.slot(slot))),
            Pattern::Equal(ref expr) => {
                return Some(self.evaluate(expr).is_some_and(|expected| self.same(value, &expected)));
            }
            Pattern::Bind(slot) => {
                let is_literal =
                    matches!(value, Value::Int(_) | Value::Float(_) | Value::Text(_) | Value::Enumerant(..));
                (slot, (!is_literal).then(|| self.by_result(value)))
            }
            Pattern::BindKnown(slot, reads_signed) => (slot, self.known(value, reads_signed)),
            _ => return None,
        };
        Some(bound.map(|bound| self.set(slot, bound)).is_some())
    }

    /// What `$name` binds.
    fn known(&self, value: &Value, reads_signed: Option<bool>) -> Option<Value> {
        match value {
            Value::Id(_) | Value::Class(_) => match self.constant_of(value) {
                Some(constant) => Some(Value::Constant(match reads_signed {
                    Some(signed) => constant.with_sign(signed),
                    None => constant,
                })),
                // A constant matrix, array or struct has no lanes to compute with, but can be passed on.
                None if self.numeric_of(value).is_some() => None,
                None => {
                    self.id_of(value).filter(|&id| self.cx.db.module.op_of(id).is_constant()).map(|_| value.clone())
                }
            },
            Value::Inst(_) => {
                Some(self.by_result(value)).filter(Value::is_id).and_then(|id| self.known(&id, reads_signed))
            }
            Value::List(items) if items.iter().any(|item| matches!(item, Value::Id(_) | Value::Class(_))) => {
                items.iter().map(|item| self.known(item, reads_signed)).collect::<Option<_>>().map(Value::List)
            }
            _ => Some(value.clone()),
        }
    }

    fn match_all(
        &mut self,
        all: &[Pattern],
        one: &dyn Fn(&mut Self, &Pattern, Then<'_, 'a>) -> bool,
        then: Then<'_, 'a>,
    ) -> bool {
        match all {
            [] => then(self),
            [first, rest @ ..] => one(self, first, &mut |machine| machine.match_all(rest, one, then)),
        }
    }

    fn match_instruction(&mut self, pattern: &InstructionPattern, form: &Form, then: Then<'_, 'a>) -> bool {
        if pattern.op.is_some_and(|op| op != form.op) {
            let plain = (pattern.op == Some(Op::ExtInst)).then(|| form.unextended(self.cx.db)).flatten();
            return plain.is_some_and(|plain| self.match_instruction(pattern, &plain, then));
        }
        if !self.spend(1) {
            return true;
        }
        let mut operands = |machine: &mut Self| {
            machine.match_operands(&pattern.operands, &form.operands, then)
                || machine.match_swapped(&pattern.operands, form, then)
        };
        self.state.trail.push(Matched { op: form.op, marks: form.marks, origin: form.origin });
        let stop = match (&pattern.opcode, &pattern.result, &pattern.ty) {
            (Pattern::Any, Pattern::Any, Pattern::Any) => operands(self),
            (_, Pattern::Bind(_), _) if pattern.op.is_none() && matches!(form.result, Value::Absent) => false,
            (opcode, result, ty) => self.match_value(opcode, &Value::Op(form.op), &mut |machine| {
                machine.match_value(result, &form.subject(), &mut |machine| match ty {
                    Pattern::Any => operands(machine),
                    _ => machine
                        .type_of(&form.result)
                        .is_some_and(|own| machine.match_value(ty, &own.into(), &mut operands)),
                })
            }),
        };
        self.state.trail.pop();
        stop
    }

    fn match_swapped(&mut self, patterns: &Operands, form: &Form, then: Then<'_, 'a>) -> bool {
        let differ = match form.operands.as_slice() {
            [Value::Id(a), Value::Id(b), ..] | [Value::Class(a), Value::Class(b), ..] => a != b,
            _ => false,
        };
        if !differ || !self.cx.commutes || !form.op.is_commutative() || patterns.leading.is_empty() {
            return false;
        }
        let mut swapped = form.operands.clone();
        swapped.swap(0, 1);
        self.match_operands(patterns, &swapped, then)
    }

    fn match_operands(&mut self, patterns: &Operands, values: &[Value], then: Then<'_, 'a>) -> bool {
        let Operands { leading, defaults, rest, trailing } = patterns;
        let missing = leading.len().saturating_sub(values.len());
        if missing > 0 {
            let Some(first) = defaults.len().checked_sub(missing) else { return false };
            return self.match_operands(patterns, &[values, &defaults[first..]].concat(), then);
        }
        let (front, others) = values.split_at(leading.len());
        let Some(rest) = rest else { return others.is_empty() && self.match_each(leading, front, then) };
        let Some(count) = others.len().checked_sub(trailing.len()) else { return false };
        self.match_each(leading, front, &mut |machine| match **rest {
            Pattern::Any => machine.match_each(trailing, &others[count..], then),
            _ => machine.match_value(rest, &Value::List(others[..count].into()), &mut |machine| {
                machine.match_each(trailing, &others[count..], then)
            }),
        })
    }

    fn match_each(&mut self, patterns: &[Pattern], values: &[Value], then: Then<'_, 'a>) -> bool {
        for (index, (pattern, value)) in patterns.iter().zip(values).enumerate() {
            match self.test(pattern, value) {
                Some(true) => {}
                Some(false) => return false,
                None => {
                    let (patterns, values) = (&patterns[index + 1..], &values[index + 1..]);
                    return self.match_value(pattern, value, &mut |machine| machine.match_each(patterns, values, then));
                }
            }
        }
        then(self)
    }

    /// The parameters of some bits of a mask that has them, and has no others if `exact`.
    fn mask_parameters(&self, value: &Value, bits: u32, exact: bool) -> Option<SmallVec<[Value; 2]>> {
        let &Value::Enumerant(kind, own, _) = value else { return None };
        let wanted = super::operators::parameters_by_bit(kind, value).filter(|(bit, _)| bits & bit != 0);
        (own & bits == bits && (!exact || own == bits))
            .then(|| wanted.flat_map(|(_, parameters)| parameters).cloned().collect())
    }
}
