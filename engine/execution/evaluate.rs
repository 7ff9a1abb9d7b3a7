//! Computing expressions. `None` means that one has no value, as after a division by zero: the match then fails.

use smallvec::SmallVec;

use super::{Machine, Origin};
use crate::analysis::Fact;
use crate::language::builtins::Builtin;
use crate::language::program::{Condition, Expr};
use crate::language::{BinaryOp, Value};
use crate::spirv::{Constant, Inst};

/// How deep recursive `def`s may call one another.
const MAX_RECURSION: usize = 1 << 14;
/// The stack that the largest `def` can take between two calls.
const FRAME_BYTES: usize = 4 << 20;

/// The longest list, and the longest string in bytes, that a rule may build.
const MAX_ITEMS: usize = 1 << 21;
const MAX_TEXT: usize = 1 << 20;

pub type Values = SmallVec<[Value; 3]>;

impl Machine<'_> {
    pub(super) fn evaluate(&mut self, expr: &Expr) -> Option<Value> {
        match expr {
            Expr::Value(value) => Some(value.clone()),
            Expr::Slot(slot) => Some(self.slot(*slot).clone()),
            Expr::Option(index) => Some(self.cx.options.values[*index].clone()),
            Expr::Unary(op, inner) => self.evaluate(inner).and_then(|value| self.unary(*op, &value)),
            Expr::Binary(BinaryOp::In, operands) if let Expr::Binary(BinaryOp::Range, ends) = &operands[1] => {
                self.is_in_range(&operands[0], ends).map(Value::Bool)
            }
            Expr::Binary(op, operands) => {
                let left = self.evaluate(&operands[0])?;
                match (op, &left) {
                    (BinaryOp::And, Value::Bool(false)) | (BinaryOp::Or, Value::Bool(true)) => Some(left),
                    (BinaryOp::And | BinaryOp::Or, Value::Bool(_)) => self.evaluate(&operands[1]),
                    _ => self.evaluate(&operands[1]).and_then(|right| self.binary(*op, &left, &right)),
                }
            }
            Expr::Builtin(builtin, arguments) => match (builtin, &arguments[..]) {
                (Builtin::Matched, _) => self.matched_value(),
                (_, [only]) if !matches!(only, Expr::Spread(_)) => {
                    self.evaluate(only).and_then(|value| self.builtin(*builtin, std::slice::from_ref(&value)))
                }
                _ => self.evaluate_compound(expr),
            },
            Expr::Test(condition) => Some(Value::Bool(self.holds(condition))),
            Expr::If(condition, branches) => {
                let holds = match &**condition {
                    Condition::Holds(test) => match self.evaluate(test) {
                        Some(value) if value.is_id() => return self.branch(value, branches),
                        value => value.is_some_and(|value| self.is_true(&value)),
                    },
                    _ => self.holds(condition),
                };
                self.evaluate(&branches[usize::from(!holds)])
            }
            Expr::Block(steps, value) => {
                for (slot, step) in steps {
                    let value = self.evaluate(step)?;
                    slot.inspect(|&slot| self.set(slot, value));
                }
                self.evaluate(value)
            }
            _ => self.evaluate_compound(expr),
        }
    }

    /// A number is compared with the ends, so that a long range costs nothing.
    #[inline(never)]
    fn is_in_range(&mut self, item: &Expr, [from, to]: &[Expr; 2]) -> Option<bool> {
        let (item, from, to) = (self.evaluate(item)?, self.evaluate(from)?, self.evaluate(to)?);
        if let Value::Int(number) = item {
            return Some((self.integer(&from)?..self.integer(&to)?).contains(&number));
        }
        let range = self.binary(BinaryOp::Range, &from, &to)?;
        Some(range.as_list()?.iter().any(|it| self.same(&item, it)))
    }

    /// Apart from `evaluate`, to keep the frames of the common cases small.
    #[inline(never)]
    fn evaluate_compound(&mut self, expr: &Expr) -> Option<Value> {
        match expr {
            Expr::Builtin(builtin, arguments) => {
                self.values(arguments).and_then(|values| self.builtin(*builtin, &values))
            }
            Expr::Index(operands) => {
                let (whole, index) = (self.evaluate(&operands[0])?, self.evaluate(&operands[1])?);
                if let Value::Table(entries) = &whole {
                    return self.look_up(entries, &index);
                }
                let index = usize::try_from(self.integer(&index)?).ok()?;
                match whole {
                    Value::Constant(Constant { ty, lanes }) => {
                        Some(Value::Constant(Constant::splat(ty.scalar(), *lanes.get(index)?)))
                    }
                    list => list.as_list()?.get(index).map(|item| self.by_result(item)),
                }
            }
            Expr::List(items) => self.values(items).and_then(|items| self.list(items)),
            Expr::Collect(condition, item) => {
                let mut items = Values::new();
                let failed = self.solve(condition, &mut |machine| machine.add_values(item, &mut items).is_none());
                (!failed).then(|| self.list(items))?
            }
            Expr::Mask(kind, bits, parameters) => {
                Some(Value::Enumerant(*kind, *bits, Some(self.values(parameters)?.into_iter().collect())))
            }
            Expr::Message(pieces) => {
                let mut text = String::new();
                for piece in pieces {
                    text += &self.evaluate(piece).map_or("?".into(), |value| self.show(&value));
                    if text.len() > MAX_TEXT {
                        return self.fail(format!("a string is longer than the limit of {MAX_TEXT} bytes"));
                    }
                }
                self.spend(text.len() as u64 / 16).then(|| Value::Text(text.into()))
            }
            Expr::Instruction(head, operands) => {
                let (Value::Op(op), ty) = (self.evaluate(&head[0])?, self.evaluate(&head[1])?) else { return None };
                self.values(operands).and_then(|operands| self.add_instruction(op, &ty, operands))
            }
            Expr::CallHelper(helper, arguments) => {
                self.values(arguments).and_then(|values| self.add_call(*helper, values))
            }
            Expr::CallFunction(function, arguments) => {
                self.values(arguments).and_then(|values| self.call(*function, values))
            }
            Expr::AskFact(fact, arguments) => {
                self.state.is_particular.set(true);
                let words: Option<Vec<u32>> =
                    self.values(arguments)?.iter().map(|value| self.fact_word(value)).collect();
                let is_recorded = words.is_some_and(|words| self.cx.db.facts().contains(&Fact { index: *fact, words }));
                Some(Value::Bool(self.cx.domain.suppose(is_recorded)))
            }
            Expr::RecordFact(fact, arguments) => self.values(arguments).and_then(|values| self.add_fact(*fact, values)),
            Expr::Records(fact, known, are_ids) => {
                self.values(known).and_then(|known| self.records(*fact, &known, are_ids))
            }
            Expr::Placed(position, parts) => self.placed(*position, parts),
            Expr::Once(span, mentioned, block) => self.once(*span, mentioned, block),
            Expr::Loop(slot, parts) => self.repeat(*slot, parts),
            Expr::Break | Expr::Continue => self.leave_loop(matches!(expr, Expr::Continue)),
            _ => None,
        }
    }

    fn values(&mut self, exprs: &[Expr]) -> Option<Values> {
        let mut values = Values::new();
        for expr in exprs {
            match expr {
                Expr::Spread(_) => self.add_values(expr, &mut values)?,
                _ => values.push(self.evaluate(expr)?),
            }
        }
        Some(values)
    }

    fn add_values(&mut self, expr: &Expr, values: &mut Values) -> Option<()> {
        let is_spread = matches!(expr, Expr::Spread(_));
        let value = self.evaluate(if let Expr::Spread(list) = expr { list } else { expr })?;
        let more = if is_spread { value.as_list()? } else { std::slice::from_ref(&value) };
        if values.len() + more.len() > MAX_ITEMS {
            return self.fail(format!("a list is longer than the limit of {MAX_ITEMS} items"));
        }
        values.extend(more.iter().cloned());
        self.spend(if is_spread { more.len() as u64 } else { 0 }).then_some(())
    }

    /// Lists share their parts, so one that holds another twice is cheap to make. It is paid for by its whole size,
    /// which is what showing or comparing it takes.
    fn list(&mut self, items: Values) -> Option<Value> {
        let mut pending: SmallVec<[&[Value]; 4]> = SmallVec::from_slice(&[&items[..]]);
        while let Some(values) = pending.pop() {
            for value in values {
                match value {
                    Value::Text(text) => self.spend(text.len() as u64 / 16).then_some(())?,
                    Value::List(inner) | Value::Table(inner) => {
                        self.spend(inner.len() as u64).then_some(())?;
                        pending.push(inner);
                    }
                    _ => {}
                }
            }
        }
        drop(pending);
        Some(Value::List(items.into_iter().collect()))
    }

    pub(super) fn fact_word(&self, value: &Value) -> Option<u32> {
        self.id_of(value).or_else(|| self.integer(value)?.try_into().ok())
    }

    /// The text of a report, and the instructions that it rests on.
    pub fn message(&mut self, expr: &Expr) -> (String, Vec<Inst>) {
        let text = self.evaluate(expr).map_or(String::new(), |value| self.show(&value));
        let matched =
            self.state.trail.iter().filter_map(|it| if let Origin::Inst(inst) = it.origin { Some(inst) } else { None });
        (text, matched.chain(self.state.evidence.drain(..)).collect())
    }

    /// Calls a recursive `def`. A call that meets itself again, as on a cyclic type, is false there.
    fn call(&mut self, index: usize, arguments: Values) -> Option<Value> {
        let function = &self.cx.program.functions[index];
        arguments.iter().for_each(|argument| self.depend_on(argument));
        // Each call that makes instructions makes its own.
        let key = arguments
            .iter()
            .map(identity)
            .collect::<Option<_>>()
            .filter(|_| !function.builds)
            .map(|arguments| (index, arguments));
        let steps = self.state.draft.len();
        if let Some(key) = &key {
            if let Some(known) = self.state.results.get(key) {
                self.state.met_cycle |= known.is_none();
                return Some(known.clone().unwrap_or(Value::Bool(false)));
            }
            self.state.results.insert(key.clone(), None);
        }
        if self.state.recursion == MAX_RECURSION {
            return self.fail(format!("`{}` recurses deeper than the limit of {MAX_RECURSION}", function.name));
        }
        self.state.recursion += 1;
        let result = self
            .spend(1)
            .then(|| {
                stacker::maybe_grow(FRAME_BYTES, 8 * FRAME_BYTES, || {
                    self.in_frame(arguments, function.slots, |machine| machine.evaluate(&function.body))
                })
            })
            .flatten();
        self.state.recursion -= 1;
        // What rests on the assumed answer of a call still in progress may not be its own answer.
        self.state.met_cycle &= self.state.recursion > 0;
        match (key, &result) {
            (Some(key), Some(value))
                if !self.state.met_cycle && self.state.fault.is_none() && self.state.draft.len() == steps =>
            {
                _ = self.state.results.insert(key, Some(value.clone()))
            }
            (Some(key), _) => _ = self.state.results.remove(&key),
            _ => {}
        }
        result
    }
}

/// A number that tells an argument from every other, for those that have one.
fn identity(value: &Value) -> Option<u64> {
    let (tag, payload): (u64, u64) = match *value {
        Value::Id(id) => (0, id.into()),
        Value::Bool(truth) => (1, truth.into()),
        Value::Int(int) => (2, u32::try_from(int).ok()?.into()),
        Value::Op(op) => (3, op as u64),
        Value::Enumerant(kind, number, None) => (4, (kind as u64) << 32 | u64::from(number)),
        Value::Word(meanings) => (5, (meanings[0].kind as u64) << 32 | u64::from(meanings[0].value)),
        Value::Type(ty) => (6, u32::from_le_bytes([ty.class as u8, ty.signed.into(), ty.width, ty.lanes]).into()),
        _ => return None,
    };
    Some(tag << 56 | payload)
}
