//! Calls of `fn`s, and their bodies at each list of types.

use std::rc::Rc;

use smallvec::SmallVec;

use super::draft::{Demand, Sketch, sign_of};
use super::relations::{Open, Related};
use super::{Instance, Plan, Skip};
use crate::execution::Machine;
use crate::execution::evaluate::Values;
use crate::language::Value;
use crate::language::program::{Expr, Tie};
use crate::semantics::typing::{Conflict, Type};
use crate::spirv::{Kind, Op, binary};

impl Machine<'_> {
    pub(in crate::execution) fn add_call(&mut self, index: usize, values: Values) -> Option<Value> {
        let helper = &self.cx.program.helpers[index];
        let arguments = values.into_iter().map(|value| self.id_argument(value, Kind::IdRef)).collect::<Option<_>>()?;
        let ty = self.state.draft.solver.unknown();
        let mut sketch = Sketch { helper: Some(index), ..Sketch::new(Op::FunctionCall, ty, None, arguments) };
        let types: Option<SmallVec<[_; 4]>> =
            sketch.arguments.iter().map(|argument| argument.ty).chain([Some(ty)]).collect();
        let types = self.typed(types.ok_or(Conflict))?;
        let ties = || helper.parameters.iter().map(|parameter| parameter.tie).chain([helper.result_tie]);
        for (tie, &own) in ties().zip(&types) {
            let solver = &mut self.state.draft.solver;
            let tied = match tie {
                Tie::Fixed(numeric) => solver.assign(own, Type::Numeric(numeric)),
                Tie::Variable(..) => solver.unify(own, types[ties().position(|other| other == tie)?]),
                Tie::Free => Ok(()),
            };
            self.typed(tied)?;
        }
        for (argument, tie) in sketch.arguments.iter_mut().zip(ties()) {
            if tie == helper.result_tie && tie != Tie::Free {
                argument.demand = Demand::OfResult;
            }
        }
        if let Tie::Fixed(numeric) = helper.result_tie {
            sketch.signed = Some(numeric.signed);
        }
        self.add_sketch(sketch)
    }

    /// Parameters that don't have the result's type take that of the first argument for their type variable.
    pub(super) fn relate_call(&mut self, step: usize, index: usize, force: bool) -> Related {
        let helper = &self.cx.program.helpers[index];
        let mut types = Vec::new();
        for (position, parameter) in helper.parameters.iter().enumerate() {
            let argument = &self.state.draft.steps[step].arguments[position];
            if argument.demand == Demand::OfResult {
                types.extend(self.operand_type(step, position).ok());
                continue;
            }
            if let Some(ty) = argument.ty.filter(|_| force) {
                self.state.draft.solver.prefer(ty.width(), 32);
                self.state.draft.solver.prefer(ty.lanes(), 1);
            }
            let ty = match parameter.tie {
                Tie::Fixed(numeric) => Type::Numeric(numeric),
                Tie::Free => self.operand_type(step, position)?,
                tie => self.operand_type(
                    step,
                    helper.parameters.iter().position(|other| other.tie == tie).unwrap_or(position),
                )?,
            };
            self.takes(step, position, ty)?;
            types.push(ty);
        }
        let is_tied = matches!(helper.result_tie, Tie::Fixed(_))
            || self.state.draft.steps[step].arguments.iter().any(|it| it.demand == Demand::OfResult);
        if is_tied {
            return Ok(());
        }
        let instance = self.instantiate(index, types).map_err(Open::Skipped)?;
        self.gives(step, instance.result)
    }

    pub(super) fn instantiate(&mut self, index: usize, types: Vec<Type>) -> Result<Rc<Instance>, Skip> {
        self.instantiate_as(index, types, None)
    }

    /// `result` is for a `fn` that states no result type. With neither, the type is inferred.
    pub fn instantiate_as(
        &mut self,
        index: usize,
        types: Vec<Type>,
        result: Option<Type>,
    ) -> Result<Rc<Instance>, Skip> {
        let key = (index, types);
        if let Some(known) = self.state.helpers.get(&key) {
            return known.clone();
        }
        self.state.fuel = self.state.fuel.max(u16::MAX.into());
        let (helper, caller) = (&self.cx.program.helpers[index], std::mem::take(&mut self.state.draft));
        // One function serves every caller, so it inherits nothing from this one.
        let (trail, root) = (std::mem::take(&mut self.state.trail), self.state.root.take());
        for &ty in &key.1 {
            let sketch =
                Sketch::new(Op::FunctionParameter, self.state.draft.solver.known(ty), sign_of(ty), SmallVec::new());
            self.state.draft.steps.push(Sketch { is_related: true, ..sketch });
        }
        let parameters = (0..key.1.len() as u32).map(Value::New);
        let body =
            self.in_frame(parameters, helper.slots, |machine| machine.plan_body(index, &key.1, result)).map(Rc::new);
        (self.state.draft, self.state.trail, self.state.root) = (caller, trail, root);
        self.state.helpers.insert(key, body.clone());
        body
    }

    fn plan_body(&mut self, index: usize, types: &[Type], result: Option<Type>) -> Result<Instance, Skip> {
        let helper = &self.cx.program.helpers[index];
        let mut parameters = helper.parameters.iter().zip(types);
        let suits = parameters.all(|(parameter, &ty)| {
            !matches!(ty, Type::Planned(_))
                && self.match_value(&parameter.ty, &self.declared_as(&parameter.tie, ty), &mut |_| true)
        });
        let result = match suits.then(|| self.evaluate(&helper.result)).flatten() {
            Some(Value::Absent) => result.or_else(|| self.infer(&helper.body)),
            stated => stated.and_then(|ty| self.as_type(&ty)),
        };
        let result = self.declarable(result.filter(|ty| !matches!(ty, Type::Planned(_))).ok_or(Skip::IllTyped)?);
        let parameters = helper.parameters.iter().map(|it| it.name.clone()).zip(types.iter().copied()).collect();
        if let Expr::Linked(source, function) = helper.body {
            let bytes = self.cx.program.sources[source].module.as_deref().unwrap_or_default();
            let donor = binary::read_bytes(bytes).map_err(|_| Skip::NoValue)?;
            let body = Plan { missing: self.require_copy(&donor, function)?, ..Plan::default() };
            return Ok(Instance {
                index,
                name: helper.name.clone(),
                parameters,
                result,
                body,
                linked: Some((source, donor, function)),
            });
        }
        let mut plan = self.plan(&helper.body, None, Some(result))?;
        let operands = plan.result.take().into_iter().collect();
        plan.steps.push(super::Step::new(Op::ReturnValue, None, operands, Default::default()));

        let mut name = helper.name.clone();
        for (_, ty) in types.iter().enumerate().filter(|&(position, ty)| !types[..position].contains(ty)) {
            name += &match ty {
                Type::Numeric(numeric) => format!("_{numeric}"),
                _ => self.show(&(*ty).into()).replace('%', "_"),
            };
        }
        Ok(Instance { index, name, parameters, result, body: plan, linked: None })
    }

    /// The function of a donor that nothing in that calls.
    pub(super) fn borrow(&mut self, source: usize) -> Result<Instance, Skip> {
        let bytes = self.cx.program.sources[source].module.as_deref().unwrap_or_default();
        let donor = binary::read_bytes(bytes).map_err(|_| Skip::NoValue)?;
        let function = donor
            .with_op(Op::Function)
            .map(|inst| donor.result(inst))
            .find(|&id| donor.use_count(id) == 0)
            .ok_or(Skip::NoValue)?;
        // Up to 1.3, a version adds only what the grammar tells of.
        if donor.version > self.cx.db.module.version.max(crate::spirv::Version::HIGHEST_RAISE) {
            return Err(Skip::Version(donor.version));
        }
        let body = Plan { missing: self.require_copy(&donor, function)?, ..Plan::default() };
        let (name, parameters, result) = (String::new(), Vec::new(), Type::Declared(0));
        Ok(Instance { index: usize::MAX, name, parameters, result, body, linked: Some((source, donor, function)) })
    }

    /// The type of an expression that nothing else constrains.
    fn infer(&mut self, expr: &Expr) -> Option<Type> {
        let known = self.state.draft.steps.len();
        let value = self.evaluate(expr)?;
        if let Value::New(step) = value {
            self.settle_through(step)?;
            self.resolve_with_defaults(self.state.draft.steps[step as usize].ty)?;
        }
        let ty = self.type_of(&value);
        self.state.draft.steps.truncate(known);
        ty
    }

    /// A kernel passes an unsigned type where a `fn` says `i32`.
    fn declared_as(&self, tie: &Tie, ty: Type) -> Value {
        if let Tie::Fixed(numeric) = tie { Value::Type(*numeric) } else { ty.into() }
    }
}
