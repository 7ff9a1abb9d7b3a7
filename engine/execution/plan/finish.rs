//! From a draft to a plan: settles signedness, turns numbers into constants, and adds the instructions that mend
//! what differs.

use smallvec::{SmallVec, smallvec};

use super::draft::{Argument, Demand, Height, Sketch, sign_of};
use super::planner::Planner;
use super::sketching::{self, as_operand};
use super::{Directive, Operand, Plan, Skip, Step, Typed, control, donors, relations, requirements};
use crate::execution::context::bits_in;
use crate::execution::operators;
use crate::language::Value;
use crate::semantics::typing::{Conflict, Type};
use crate::spirv::constants::literal_words;
use crate::spirv::decorations::DecorationFlags;
use crate::spirv::{Class, Constant, Inst, Kind, Numeric, Op, Version};

/// What became of a step of the draft.
#[derive(Clone, Default)]
struct Fate {
    is_needed: bool,
    /// The signedness that its first user asks for.
    wanted: Option<bool>,
    made: Option<Typed>,
}

struct Finish {
    plan: Plan,
    fates: SmallVec<[Fate; 4]>,
    flags: DecorationFlags,
}

impl Finish {
    fn push(&mut self, op: Op, ty: Option<Type>, operands: SmallVec<[Operand; 3]>) -> Operand {
        self.plan.steps.push(Step::new(op, ty, operands, self.flags));
        Operand::Step(self.plan.steps.len() as u32 - 1)
    }

    /// A value with another signedness.
    fn cast(&mut self, Typed { operand, ty: from }: Typed, to: Type) -> Operand {
        match (operand, to) {
            (operand, _) if from == Some(to) => operand,
            (Operand::Constant(constant), Type::Numeric(to)) => Operand::Constant(constant.with_sign(to.signed)),
            (operand, _) => self.push(Op::Bitcast, Some(to), smallvec![operand]),
        }
    }
}

fn numeric(ty: Option<Type>) -> Option<Numeric> {
    ty?.numeric()
}

/// Plans what has been drafted since `height`, whose result is `value`. `ty` is the type of what it replaces.
pub fn plan(
    planner: &mut Planner,
    height: Height,
    value: Option<Value>,
    ty: Option<Type>,
    flags: DecorationFlags,
) -> Result<Plan, Skip> {
    // A form is left open if something within it had no value.
    let is_whole = planner.draft.nesting.open.is_empty() && planner.draft.nesting.onces.is_empty();
    let plan = value.filter(|_| is_whole).and_then(|value| {
        planner.draft.skip = Skip::IllTyped;
        finish(planner, value, ty, flags)
    });
    planner.draft.truncate(height);
    let plan = plan.map(|plan| Plan { emitted: planner.draft.emitted.take(), ..plan });
    plan.filter(|_| planner.budget.fault.is_none()).ok_or(planner.draft.skip)
}

/// Plans what declaring a type takes. The plan's result is that type.
pub fn plan_type(planner: &mut Planner, ty: Value) -> Result<Plan, Skip> {
    let argument = planner.as_type(&ty).and_then(|_| sketching::id_argument(planner, ty, Kind::IdRef));
    let mut finish = Finish { plan: Plan::default(), fates: fates(planner, None), flags: DecorationFlags::empty() };
    finish.plan.result =
        Some(argument.and_then(|it| make_argument(planner, &mut finish, &it, false)).ok_or(Skip::IllTyped)?.operand);
    requirements::require_operands(planner, &mut finish.plan, None).map(|()| finish.plan).ok_or(planner.draft.skip)
}

fn finish(planner: &mut Planner, value: Value, ty: Option<Type>, flags: DecorationFlags) -> Option<Plan> {
    let root = planner.root;
    let value = match root.filter(|&root| planner.cx.db.module.op(root).is_type() && !matches!(value, Value::Absent)) {
        Some(old) => control::retype(planner, old, value, &[])?,
        None => value,
    };
    // The commonest right side is a value that exists, and needs no inference.
    if let (true, Some(existing @ (Operand::Id(_) | Operand::Class(_)))) =
        (planner.draft.is_empty(), as_operand(&value))
        && ty.is_some()
        && planner.type_of(&value) == ty
    {
        return Some(Plan { result: Some(existing), ..Plan::default() });
    }
    // So do transformations alone, such as `remove`.
    let only_transforms = |sketch: &Sketch| matches!(sketch.directive, Some(Directive::Transform(..)));
    if matches!(value, Value::Absent)
        && planner.draft.facts.is_empty()
        && planner.draft.steps.iter().all(only_transforms)
    {
        let step = |it: &Sketch| Step {
            directive: it.directive,
            once: it.once,
            ..Step::new(it.op, None, SmallVec::new(), flags)
        };
        return Some(Plan { steps: planner.draft.steps.iter().map(step).collect(), ..Plan::default() });
    }
    let mut result = match value {
        Value::Absent => None,
        value => Some(sketching::id_argument(planner, value, Kind::IdRef)?),
    };
    let is_variable = |op: Option<Op>| op == Some(Op::Variable);
    match (&mut result, ty) {
        // A variable may change its type. The editor carries that through its uses.
        (Some(Argument { value: Value::New(step), ty: Some(own), .. }), _)
            if is_variable(planner.draft.op(*step))
                && is_variable(root.map(|root| planner.cx.db.module.op(root)))
                && planner.draft.solver.resolve(*own).is_some() => {}
        (Some(result), Some(ty)) => {
            result.demand = sign_of(ty).map_or(Demand::Nothing, Demand::Is);
            planner.draft.solver.assign(result.ty?, ty).ok()?;
        }
        (Some(Argument { value: Value::New(step), .. }), None)
            if planner.draft.op(*step).is_some_and(|op| !op.has_result()) =>
        {
            relate_return(planner, *step as usize, root)?;
        }
        (Some(_), None) => return None,
        (None, _) => {}
    }
    if let Some(last) = planner.draft.steps.len().checked_sub(1) {
        relations::infer_through(planner, last as u32)?;
    }

    let mut finish = Finish { plan: Plan::default(), fates: fates(planner, result.as_ref()), flags };
    for step in 0..finish.fates.len() {
        if finish.fates[step].is_needed {
            make(planner, &mut finish, step, root)?;
        }
    }
    if let Some(result) = result {
        finish.plan.result = Some(make_argument(planner, &mut finish, &result, false)?.operand);
    }
    for (fact, values) in planner.draft.facts.clone() {
        let operand = |value: &Value| match value {
            Value::New(step) => Some(finish.fates[*step as usize].made.clone()?.operand),
            _ => as_operand(value).or_else(|| planner.cx.fact_word(value).map(Operand::Literal)),
        };
        let operands = values.iter().map(operand).collect::<Option<_>>()?;
        finish.plan.facts.push((fact, operands));
    }
    requirements::require_operands(planner, &mut finish.plan, root)?;
    Some(finish.plan)
}

fn relate_return(planner: &mut Planner, step: usize, root: Option<Inst>) -> Option<()> {
    if planner.draft.steps[step].op != Op::ReturnValue {
        return Some(());
    }
    let returned = planner.cx.db.type_of(planner.cx.db.module.function(root?)?)?;
    relations::takes(planner, step, 0, returned).ok()
}

/// Finds, from the last step back, which steps are needed and what signedness is asked of each.
fn fates(planner: &Planner, result: Option<&Argument>) -> SmallVec<[Fate; 4]> {
    let draft = &planner.draft;
    let mut fates: SmallVec<[Fate; 4]> = smallvec![Fate::default(); draft.steps.len()];
    let need = |fates: &mut [Fate], value: &Value, wanted: Option<bool>| {
        if let Value::New(step) = *value {
            fates[step as usize].is_needed = true;
            fates[step as usize].wanted = fates[step as usize].wanted.or(wanted);
        }
    };
    let asked = |demand, of_result| match demand {
        Demand::Is(signed) => Some(signed),
        Demand::OfResult => of_result,
        Demand::Alike | Demand::Nothing => None,
    };
    result.inspect(|result| need(&mut fates, &result.value, asked(result.demand, None)));
    draft.facts.iter().flat_map(|(_, values)| values).for_each(|value| need(&mut fates, value, None));
    for (step, sketch) in draft.steps.iter().enumerate().rev() {
        fates[step].is_needed |= !(sketch.op.is_pure() || sketch.op.is_shared());
        if fates[step].is_needed {
            let signed = sketch.signed.or(fates[step].wanted).or_else(|| planner.leaning(step));
            sketch.arguments.iter().for_each(|it| need(&mut fates, &it.value, asked(it.demand, signed)));
        }
    }
    fates
}

/// The final form of a type. One that is planned is made on its first use.
fn make_type(planner: &mut Planner, finish: &mut Finish, ty: Type, signed: bool) -> Option<Type> {
    match ty {
        Type::Numeric(numeric) => Some(planner.declarable(Type::Numeric(numeric.with_sign(signed)))),
        Type::Declared(_) => Some(ty),
        Type::Planned(step) => match make(planner, finish, step as usize, None)?.operand {
            Operand::Step(made) => Some(Type::Planned(made)),
            _ => None,
        },
    }
}

fn make(planner: &mut Planner, finish: &mut Finish, step: usize, root: Option<Inst>) -> Option<Typed> {
    if let Some(made) = &finish.fates[step].made {
        return Some(made.clone());
    }
    let sketch = planner.draft.steps[step].clone();
    let signed = sketch.signed.or(finish.fates[step].wanted).or_else(|| planner.leaning(step)).unwrap_or(false);
    let ty = match sketch.op.has_type() {
        true => Some(planner.resolve_with_defaults(sketch.ty).and_then(|ty| make_type(planner, finish, ty, signed))?),
        false => None,
    };
    let mut operands: SmallVec<[Typed; 3]> = SmallVec::new();
    for argument in &sketch.arguments {
        if argument.kind == Kind::LiteralContextDependentNumber {
            let ty = numeric(if sketch.op == Op::Switch { operands[0].ty } else { ty })?;
            let Value::Constant(number) = operators::convert(&planner.cx, &argument.value, ty)? else { return None };
            operands.extend(literal_words(ty, number.lanes[0]).into_iter().map(Typed::literal));
        } else {
            operands.push(make_argument(planner, finish, argument, signed)?);
        }
    }
    requirements::require_step(planner, &mut finish.plan, &sketch, ty, &operands, root)?;
    let made = Typed { operand: make_instruction(planner, finish, &sketch, ty, operands)?, ty };
    finish.fates[step].made = Some(made.clone());
    Some(made)
}

/// `signed` is the signedness of the instruction that takes it.
fn make_argument(planner: &mut Planner, finish: &mut Finish, argument: &Argument, signed: bool) -> Option<Typed> {
    let made = match &argument.value {
        Value::Int(word) if !argument.kind.is_id() => return Some(Typed::literal(*word as u32)),
        Value::New(step) => make(planner, finish, *step as usize, None)?,
        Value::Type(numeric) => Typed { operand: Operand::Type(planner.cx.db.features.declarable(*numeric)), ty: None },
        value if value.is_id() => Typed { operand: as_operand(value)?, ty: planner.type_of(value) },
        number => {
            let own =
                matches!(number, Value::Constant(constant) if constant.ty.signed) || matches!(number, Value::Int(..0));
            let ty = planner.resolve_with_defaults(argument.ty?)?;
            let ty =
                numeric(make_type(planner, finish, ty, if argument.demand == Demand::Nothing { own } else { signed }))?;
            let constant = match number {
                Value::Constant(constant) => {
                    Constant { ty, lanes: (0..ty.lanes.into()).map(|lane| constant.lane(lane)).collect() }
                }
                _ => planner.cx.splat(ty, bits_in(number, ty)?),
            };
            Typed { operand: Operand::Constant(constant), ty: Some(Type::Numeric(ty)) }
        }
    };
    let to = match (argument.demand, made.ty) {
        (Demand::Is(signed), Some(ty @ Type::Numeric(_))) => make_type(planner, finish, ty, signed)?,
        (Demand::OfResult, Some(ty @ Type::Numeric(_))) => make_type(planner, finish, ty, signed)?,
        _ => return Some(made),
    };
    Some(Typed { operand: finish.cast(made, to), ty: Some(to) })
}

fn make_instruction(
    planner: &mut Planner,
    finish: &mut Finish,
    sketch: &Sketch,
    ty: Option<Type>,
    mut operands: SmallVec<[Typed; 3]>,
) -> Option<Operand> {
    let (first, result) = (operands.first().and_then(|operand| numeric(operand.ty)), numeric(ty));
    match (sketch.op, first, result) {
        (Op::ConstantNull, _, Some(ty)) => return Some(Operand::Constant(planner.cx.splat(ty, 0))),
        // A rule for all widths may ask for a conversion that changes nothing, which SPIR-V forbids.
        (Op::UConvert | Op::SConvert | Op::FConvert, Some(from), Some(to)) if from.width == to.width => {
            return Some(finish.cast(operands.remove(0), ty?));
        }
        (Op::Bitcast, Some(from), Some(to)) if from == to => return Some(operands.remove(0).operand),
        (Op::Bitcast, Some(from), Some(to)) => {
            let bits = |ty: Numeric| u32::from(ty.width) * u32::from(ty.lanes);
            (bits(from) == bits(to) && from.class != Class::Bool).then_some(())?;
        }
        (Op::Select, Some(condition), Some(to)) if condition.lanes != to.lanes => {
            (condition.lanes == 1).then_some(())?;
            if planner.cx.db.module.version < Version(4) {
                let lanes = smallvec![operands[0].operand.clone(); to.lanes.into()];
                operands[0].operand =
                    finish.push(Op::CompositeConstruct, Some(Type::Numeric(condition.with_lanes(to.lanes))), lanes);
            }
        }
        _ => {}
    }
    let mut words: SmallVec<[Operand; 3]> = SmallVec::new();
    if let Some(helper) = sketch.helper {
        let types = operands.iter().map(|operand| operand.ty).collect::<Option<_>>();
        let instance = planner
            .typed(types.ok_or(Conflict))
            .map(|types| (planner.services.instantiate)(planner, helper, types, None))?;
        let instance = instance.inspect_err(|&skip| planner.draft.skip = skip).ok()?;
        finish.plan.missing.extend_from_slice(&instance.body.missing);
        words.push(Operand::Helper(instance));
    }
    if let Some(Directive::Borrow(source)) = sketch.directive {
        let instance = donors::borrow(planner, source).inspect_err(|&skip| planner.draft.skip = skip).ok()?;
        finish.plan.missing.extend_from_slice(&instance.body.missing);
        words.push(Operand::Helper(instance.into()));
    }
    words.extend(operands.into_iter().map(|typed| typed.operand));
    if sketch.op.head() + words.len() > u16::MAX.into() {
        return planner.budget.fail(format!("an {} would have more than 65535 words", sketch.op));
    }
    let made = finish.push(sketch.op, ty, words);
    let step = finish.plan.steps.last_mut()?;
    (step.directive, step.once) = (sketch.directive, sketch.once);
    Some(made)
}
