//! The body of a `fn` at each list of types.

use std::rc::Rc;

use smallvec::SmallVec;

use super::plan::draft::{Draft, Sketch, sign_of};
use super::plan::planner::Planner;
use super::plan::{Donated, Instance, Plan, Skip, Step, donors, finish, relations, requirements};
use super::show;
use super::vm::interpreter::{Interpreter, Outcome};
use crate::language::code::Address;
use crate::language::program::{Linked, TypeConstraint};
use crate::language::{HelperId, Value};
use crate::semantics::typing::Type;
use crate::spirv::Op;
use crate::spirv::decorations::DecorationFlags;

/// Each `fn` that calls another takes 10 KB of stack, or more without optimisation, and a program that embeds us may
/// have little. So a long chain of them goes on in a new stack of this size.
const STACK: usize = 2 << 20;
const CALLS_PER_STACK: u32 = 8;

pub fn instantiate(
    caller: &mut Planner,
    index: HelperId,
    types: Vec<Type>,
    result: Option<Type>,
) -> Result<Rc<Instance>, Skip> {
    let key = (index, types);
    if let Some(known) = caller.instances.get(&key) {
        return known.clone();
    }
    caller.budget.fuel = caller.budget.fuel.max(u16::MAX.into());
    // One function serves every caller, so it inherits nothing from this one.
    let (draft, budget, instances) = (&mut Draft::default(), &mut *caller.budget, &mut *caller.instances);
    let depth = caller.depth + 1;
    let (answers, services) = (&mut *caller.answers, caller.services);
    let mut planner = Planner { cx: caller.cx, draft, budget, instances, answers, root: None, services, depth };
    let mut plan = || plan_body(&mut planner, index, &key.1, result).map(Rc::new);
    let instance = if depth.is_multiple_of(CALLS_PER_STACK) { stacker::grow(STACK, plan) } else { plan() };
    caller.instances.insert(key, instance.clone());
    instance
}

fn plan_body(planner: &mut Planner, index: HelperId, types: &[Type], result: Option<Type>) -> Result<Instance, Skip> {
    let (helper, mut interpreter) = (&planner.cx.program.helpers[index], Interpreter::default());
    interpreter.prepare(planner.cx.db, &helper.code);
    for (position, (parameter, &ty)) in helper.parameters.iter().zip(types).enumerate() {
        let sketch = Sketch::new(Op::FunctionParameter, planner.draft.solver.known(ty), sign_of(ty), SmallVec::new());
        planner.draft.steps.push(Sketch { is_related: true, ..sketch });
        interpreter.registers[position] = Value::New(position as u32);
        interpreter.registers[helper.types.0 as usize + position] = match (parameter.constraint, ty) {
            (_, Type::Planned(_)) => return Err(Skip::IllTyped),
            // A kernel passes an unsigned type where a `fn` says `i32`.
            (TypeConstraint::Fixed(numeric), _) => Value::Type(numeric),
            _ => ty.into(),
        };
    }
    let mut run = |planner: &mut Planner, start| {
        if let Outcome::Ended(value) = interpreter.run(planner, &helper.code, start) { value } else { None }
    };
    let result = match run(planner, Address::default()) {
        Some(Value::Absent) if result.is_none() => {
            let height = planner.draft.begin();
            run(planner, helper.code.action)
                .and_then(|value| infer(planner, &value))
                .inspect(|_| planner.draft.truncate(height))
        }
        Some(Value::Absent) => result,
        stated => stated.and_then(|ty| planner.as_type(&ty)),
    };
    let result = planner.declarable(result.filter(|ty| !matches!(ty, Type::Planned(_))).ok_or(Skip::IllTyped)?);
    let parameters = helper.parameters.iter().map(|it| it.name.clone()).zip(types.iter().copied()).collect();
    if let Some(Linked { source, function }) = helper.linked {
        let donor = donors::read(planner, source)?;
        let body = Plan { missing: requirements::require_copy(planner, &donor, function)?, ..Plan::default() };
        return Ok(Instance {
            helper: Some(index),
            name: helper.name.clone(),
            parameters,
            result,
            body,
            linked: Some(Donated { source, module: donor, function }),
        });
    }
    let height = planner.draft.begin();
    let value = run(planner, helper.code.action);
    let mut body = finish::plan(planner, height, value, Some(result), DecorationFlags::empty())?;
    let operands = body.result.take().into_iter().collect();
    body.steps.push(Step::new(Op::ReturnValue, None, operands, DecorationFlags::empty()));
    let mut name = helper.name.clone();
    for (_, &ty) in types.iter().enumerate().filter(|&(position, ty)| !types[..position].contains(ty)) {
        name += &match ty {
            Type::Numeric(numeric) => format!("_{numeric}"),
            _ => show::show(&planner.cx, &ty.into(), &mut Vec::new()).replace('%', "_"),
        };
    }
    Ok(Instance { helper: Some(index), name, parameters, result, body, linked: None })
}

/// The type of a value that nothing else constrains.
fn infer(planner: &mut Planner, value: &Value) -> Option<Type> {
    if let Value::New(step) = *value {
        relations::infer_through(planner, step)?;
        planner.resolve_with_defaults(planner.draft.steps[step as usize].ty)?;
    }
    planner.type_of(value)
}
