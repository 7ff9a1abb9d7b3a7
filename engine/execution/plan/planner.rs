//! What planning works with, and the types of values that may be new.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::draft::{Demand, Draft, sign_of};
use super::{Instance, Skip};
use crate::execution::budget::Budget;
use crate::execution::context::Context;
use crate::execution::forms::Origin;
use crate::language::{HelperId, Value};
use crate::semantics::typing::{Type, Unknown};
use crate::spirv::{Inst, Numeric, Op};

/// The bodies of `fn`s, by index and by the types of their arguments.
pub type Instances = FxHashMap<(HelperId, Vec<Type>), Result<Rc<Instance>, Skip>>;

/// What other stages have answered, by the stage and the question.
pub type Answers = FxHashMap<(usize, String), Option<Value>>;

/// These run code, and running code plans, so planning gets them from above.
pub struct Services {
    /// Gives a `fn` at some types, with a result type if it states none.
    pub instantiate: Instantiate,
    /// Gives the answer of the stage that is so many further on.
    pub ask: fn(&mut Planner, isize, &[Value]) -> Option<Value>,
}

type Instantiate = fn(&mut Planner, HelperId, Vec<Type>, Option<Type>) -> Result<Rc<Instance>, Skip>;

pub struct Planner<'a> {
    pub cx: Context<'a>,
    pub draft: &'a mut Draft,
    pub budget: &'a mut Budget,
    pub instances: &'a mut Instances,
    pub answers: &'a mut Answers,
    /// The matched instruction, if it stands in the module.
    pub root: Option<Inst>,
    pub services: &'static Services,
    /// How many `fn`s and questions are open, each within the one before.
    pub depth: u32,
}

impl Planner<'_> {
    /// Gives no value, for a reason.
    pub fn skip<T>(&mut self, reason: Skip) -> Option<T> {
        self.draft.skip = reason;
        None
    }

    /// Notes that the types don't agree, as the reason for the `None` that this gives.
    pub fn typed<T, E>(&mut self, outcome: Result<T, E>) -> Option<T> {
        outcome.ok().or_else(|| self.skip(Skip::IllTyped))
    }

    /// The type that a value is, if it is one.
    pub fn as_type(&self, value: &Value) -> Option<Type> {
        let Value::New(step) = *value else { return self.cx.as_type(value) };
        self.draft.op(step).is_some_and(Op::is_type).then_some(Type::Planned(step))
    }

    #[inline]
    pub fn type_of(&self, value: &Value) -> Option<Type> {
        if let Value::New(step) = *value { self.planned_type(step) } else { self.cx.type_of(value) }
    }

    /// The scalar or vector type that a value has, or is.
    pub fn numeric_of(&self, value: &Value) -> Option<Numeric> {
        self.type_of(value).or_else(|| self.as_type(value))?.numeric()
    }

    /// The opcode and the operands of a type.
    pub fn declaration(&self, ty: Type) -> Option<(Op, Vec<Value>)> {
        let origin = match ty {
            Type::Planned(step) => {
                let sketch = &self.draft.steps[step as usize];
                return Some((sketch.op, sketch.arguments.iter().map(|argument| argument.value.clone()).collect()));
            }
            Type::Numeric(numeric) => Origin::Type(numeric),
            Type::Declared(id) => Origin::Inst(self.cx.db.module.definition(id)?),
        };
        let mut operands = Vec::new();
        self.cx.operands(origin, usize::MAX, &mut operands);
        Some((self.cx.op(origin), operands))
    }

    pub fn planned_type(&self, step: u32) -> Option<Type> {
        let sketch = self.draft.steps.get(step as usize)?;
        Some(match self.draft.solver.resolve(sketch.ty)? {
            Type::Numeric(numeric) => Type::Numeric(numeric.with_sign(self.leaning(step as usize).unwrap_or(false))),
            other => other,
        })
    }

    /// The signedness that a step has unless its user asks for another: that of its first integer operand.
    pub fn leaning(&self, mut step: usize) -> Option<bool> {
        loop {
            let sketch = &self.draft.steps[step];
            let alike = sketch.arguments.iter().filter(|it| matches!(it.demand, Demand::Alike | Demand::OfResult));
            let existing = alike
                .clone()
                .filter(|it| !matches!(it.value, Value::New(_)))
                .find_map(|it| sign_of(self.type_of(&it.value)?));
            if let Some(signed) =
                sketch.signed.or(existing).or(matches!(sketch.op, Op::ConvertFToS | Op::SConvert).then_some(true))
            {
                return Some(signed);
            }
            step = alike
                .into_iter()
                .find_map(|it| if let Value::New(inner) = it.value { Some(inner as usize) } else { None })?;
        }
    }

    /// The type of a composite's part. An index that is given must be in bounds.
    pub fn part_type(&self, ty: Type, index: Option<i128>) -> Option<Type> {
        if let Type::Declared(id) = ty {
            let module = &self.cx.db.module;
            let in_bounds = index.zip(module.part_count(id)).is_none_or(|(index, count)| index < count.into());
            return module
                .part_type(id, index.and_then(|it| it.try_into().ok()))
                .filter(|_| in_bounds)
                .map(|part| self.cx.db.as_type(part));
        }
        match self.declaration(ty)? {
            (Op::TypeStruct, members) => self.as_type(members.get(usize::try_from(index?).ok()?)?),
            (Op::TypeVector | Op::TypeMatrix, operands)
                if index.is_some() && index >= self.cx.integer(&operands[1]) =>
            {
                None
            }
            (Op::TypeVector | Op::TypeMatrix | Op::TypeArray | Op::TypeRuntimeArray, operands) => {
                self.as_type(&operands[0])
            }
            _ => None,
        }
    }

    pub fn declarable(&self, ty: Type) -> Type {
        ty.numeric().map_or(ty, |numeric| Type::Numeric(self.cx.db.features.declarable(numeric)))
    }

    pub fn resolve_with_defaults(&mut self, ty: Unknown) -> Option<Type> {
        let solver = &mut self.draft.solver;
        solver.resolve(ty).or_else(|| {
            solver.prefer(ty.width(), 32);
            solver.prefer(ty.lanes(), 1);
            solver.resolve(ty)
        })
    }
}
