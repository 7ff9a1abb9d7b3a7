//! From a draft to a plan: settles signedness, turns numbers into constants, and adds the instructions that mend
//! what differs.

use smallvec::{SmallVec, smallvec};

use super::draft::{Argument, Demand, Sketch, as_operand, sign_of};
use super::{Directive, Operand, Plan, Skip, Step};
use crate::execution::Machine;
use crate::execution::compare::bits_in;
use crate::language::Value;
use crate::language::program::Expr;
use crate::semantics::typing::{Conflict, Type};
use crate::spirv::constants::literal_words;
use crate::spirv::decorations::Marks;
use crate::spirv::{Class, Constant, Inst, Kind, Numeric, Op, Version};

/// What became of a step of the draft.
#[derive(Clone, Default)]
struct Fate {
    is_needed: bool,
    /// The signedness that its first user asks for.
    wanted: Option<bool>,
    made: Option<Typed>,
}

type Typed = (Operand, Option<Type>);

struct Finish {
    plan: Plan,
    fates: SmallVec<[Fate; 4]>,
    marks: Marks,
}

impl Finish {
    fn push(&mut self, op: Op, ty: Option<Type>, operands: SmallVec<[Operand; 3]>) -> Operand {
        self.plan.steps.push(Step::new(op, ty, operands, self.marks));
        Operand::Step(self.plan.steps.len() as u32 - 1)
    }

    /// A value with another signedness.
    fn cast(&mut self, (operand, from): Typed, to: Type) -> Operand {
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

impl Machine<'_> {
    /// Plans a right side for the match in progress. `ty` is the type of the value that it replaces.
    pub fn plan(&mut self, right: &Expr, root: Option<Inst>, ty: Option<Type>) -> Result<Plan, Skip> {
        let (steps, facts) = (self.state.draft.steps.len(), self.state.draft.facts.len());
        (self.state.skip, self.state.draft.nesting) = (Skip::NoValue, Default::default());
        let plan = self.evaluate(right).and_then(|value| {
            self.state.skip = Skip::IllTyped;
            self.finish(value, root, ty)
        });
        self.state.draft.steps.truncate(steps);
        self.state.draft.facts.truncate(facts);
        plan.filter(|_| self.state.fault.is_none()).ok_or(self.state.skip)
    }

    /// Plans what declaring a type takes. The plan's result is that type.
    pub fn plan_type(&mut self, ty: &Expr) -> Result<Plan, Skip> {
        self.state.fuel = u64::from(u16::MAX);
        let argument =
            self.evaluate(ty).filter(|it| self.as_type(it).is_some()).and_then(|it| self.id_argument(it, Kind::IdRef));
        let mut finish = Finish { plan: Plan::default(), fates: self.fates(None), marks: Marks::empty() };
        finish.plan.result =
            Some(argument.and_then(|it| self.make_argument(&mut finish, &it, false)).ok_or(Skip::IllTyped)?.0);
        self.require_operands(&mut finish.plan, None).map(|()| finish.plan).ok_or(self.state.skip)
    }

    pub(super) fn declarable(&self, ty: Type) -> Type {
        numeric(Some(ty)).map_or(ty, |numeric| Type::Numeric(self.cx.db.features.declarable(numeric)))
    }

    fn finish(&mut self, value: Value, root: Option<Inst>, ty: Option<Type>) -> Option<Plan> {
        let mut result = match value {
            Value::Absent => None,
            value => Some(self.id_argument(value, Kind::IdRef)?),
        };
        let is_variable = |op: Option<Op>| op == Some(Op::Variable);
        match (&mut result, ty) {
            // A variable may change its type. The editor carries that through its uses.
            (Some(Argument { value: Value::New(step), ty: Some(own), .. }), _)
                if is_variable(self.state.draft.op(*step))
                    && is_variable(root.map(|root| self.cx.db.module.op(root)))
                    && self.state.draft.solver.resolve(*own).is_some() => {}
            (Some(result), Some(ty)) => {
                result.demand = sign_of(ty).map_or(Demand::Nothing, Demand::Is);
                self.state.draft.solver.assign(result.ty?, ty).ok()?;
            }
            (Some(Argument { value: Value::New(step), .. }), None)
                if self.state.draft.op(*step).is_some_and(|op| !op.has_result()) =>
            {
                self.relate_return(*step as usize, root)?;
            }
            (Some(_), None) => return None,
            (None, _) => {}
        }
        if let Some(last) = self.state.draft.steps.len().checked_sub(1) {
            self.settle_through(last as u32)?;
        }

        let mut finish =
            Finish { plan: Plan::default(), fates: self.fates(result.as_ref()), marks: self.inherited_marks() };
        for step in 0..finish.fates.len() {
            if finish.fates[step].is_needed {
                self.make(&mut finish, step, root)?;
            }
        }
        if let Some(result) = result {
            finish.plan.result = Some(self.make_argument(&mut finish, &result, false)?.0);
        }
        for (fact, values) in self.state.draft.facts.clone() {
            let operand = |value: &Value| match value {
                Value::New(step) => Some(finish.fates[*step as usize].made.clone()?.0),
                _ => as_operand(value).or_else(|| self.fact_word(value).map(Operand::Literal)),
            };
            let operands = values.iter().map(operand).collect::<Option<_>>()?;
            finish.plan.facts.push((fact, operands));
        }
        self.require_operands(&mut finish.plan, root)?;
        Some(finish.plan)
    }

    fn relate_return(&mut self, step: usize, root: Option<Inst>) -> Option<()> {
        if self.state.draft.steps[step].op != Op::ReturnValue {
            return Some(());
        }
        let returned = self.cx.db.type_of(self.cx.db.module.function(root?)?)?;
        self.takes(step, 0, returned).ok()
    }

    /// Finds, from the last step back, which steps are needed and what signedness is asked of each.
    fn fates(&self, result: Option<&Argument>) -> SmallVec<[Fate; 4]> {
        let draft = &self.state.draft;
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
        draft.facts.iter().flat_map(|fact| &fact.1).for_each(|value| need(&mut fates, value, None));
        for (step, sketch) in draft.steps.iter().enumerate().rev() {
            fates[step].is_needed |= !(sketch.op.is_pure() || sketch.op.is_shared());
            if fates[step].is_needed {
                let signed = sketch.signed.or(fates[step].wanted).or_else(|| self.leaning(step));
                sketch.arguments.iter().for_each(|it| need(&mut fates, &it.value, asked(it.demand, signed)));
            }
        }
        fates
    }

    /// The final form of a type. One that is planned is made on its first use.
    fn make_type(&mut self, finish: &mut Finish, ty: Type, signed: bool) -> Option<Type> {
        match ty {
            Type::Numeric(numeric) => Some(self.declarable(Type::Numeric(numeric.with_sign(signed)))),
            Type::Declared(_) => Some(ty),
            Type::Planned(step) => match self.make(finish, step as usize, None)?.0 {
                Operand::Step(made) => Some(Type::Planned(made)),
                _ => None,
            },
        }
    }

    fn make(&mut self, finish: &mut Finish, step: usize, root: Option<Inst>) -> Option<Typed> {
        if let Some(made) = &finish.fates[step].made {
            return Some(made.clone());
        }
        let sketch = self.state.draft.steps[step].clone();
        let signed = sketch.signed.or(finish.fates[step].wanted).or_else(|| self.leaning(step)).unwrap_or(false);
        let ty = match sketch.op.has_type() {
            true => Some(self.resolve_with_defaults(sketch.ty).and_then(|ty| self.make_type(finish, ty, signed))?),
            false => None,
        };
        let mut operands: SmallVec<[Typed; 3]> = SmallVec::new();
        for argument in &sketch.arguments {
            if argument.kind == Kind::LiteralContextDependentNumber {
                let ty = numeric(if sketch.op == Op::Switch { operands[0].1 } else { ty })?;
                let Value::Constant(number) = self.convert(&argument.value, ty)? else { return None };
                operands
                    .extend(literal_words(ty, number.lanes[0]).into_iter().map(|word| (Operand::Literal(word), None)));
            } else {
                operands.push(self.make_argument(finish, argument, signed)?);
            }
        }
        self.require_step(&mut finish.plan, &sketch, ty, &operands, root)?;
        let made = (self.make_instruction(finish, &sketch, ty, operands)?, ty);
        finish.fates[step].made = Some(made.clone());
        Some(made)
    }

    pub(super) fn resolve_with_defaults(&mut self, ty: crate::semantics::typing::Unknown) -> Option<Type> {
        let solver = &mut self.state.draft.solver;
        solver.resolve(ty).or_else(|| {
            solver.prefer(ty.width(), 32);
            solver.prefer(ty.lanes(), 1);
            solver.resolve(ty)
        })
    }

    /// `signed` is the signedness of the instruction that takes it.
    fn make_argument(&mut self, finish: &mut Finish, argument: &Argument, signed: bool) -> Option<Typed> {
        let made = match &argument.value {
            Value::Int(word) if !argument.kind.is_id() => return Some((Operand::Literal(*word as u32), None)),
            Value::New(step) => self.make(finish, *step as usize, None)?,
            Value::Type(numeric) => (Operand::Type(self.cx.db.features.declarable(*numeric)), None),
            value if value.is_id() => (as_operand(value)?, self.type_of(value)),
            number => {
                let own = matches!(number, Value::Constant(constant) if constant.ty.signed)
                    || matches!(number, Value::Int(..0));
                let ty = self.resolve_with_defaults(argument.ty?)?;
                let ty =
                    numeric(self.make_type(finish, ty, if argument.demand == Demand::Nothing { own } else { signed }))?;
                let constant = match number {
                    Value::Constant(constant) => {
                        Constant { ty, lanes: (0..ty.lanes.into()).map(|lane| constant.lane(lane)).collect() }
                    }
                    _ => self.splat(ty, bits_in(number, ty)?),
                };
                (Operand::Constant(constant), Some(Type::Numeric(ty)))
            }
        };
        let to = match (argument.demand, made.1) {
            (Demand::Is(signed), Some(ty @ Type::Numeric(_))) => self.make_type(finish, ty, signed)?,
            (Demand::OfResult, Some(ty @ Type::Numeric(_))) => self.make_type(finish, ty, signed)?,
            _ => return Some(made),
        };
        Some((finish.cast(made, to), Some(to)))
    }

    fn make_instruction(
        &mut self,
        finish: &mut Finish,
        sketch: &Sketch,
        ty: Option<Type>,
        mut operands: SmallVec<[Typed; 3]>,
    ) -> Option<Operand> {
        let (first, result) = (operands.first().and_then(|operand| numeric(operand.1)), numeric(ty));
        match (sketch.op, first, result) {
            (Op::ConstantNull, _, Some(ty)) => return Some(Operand::Constant(self.splat(ty, 0))),
            // A rule for all widths may ask for a conversion that changes nothing, which SPIR-V forbids.
            (Op::UConvert | Op::SConvert | Op::FConvert, Some(from), Some(to)) if from.width == to.width => {
                return Some(finish.cast(operands.remove(0), ty?));
            }
            (Op::Bitcast, Some(from), Some(to)) if from == to => return Some(operands.remove(0).0),
            (Op::Bitcast, Some(from), Some(to)) => {
                let bits = |ty: Numeric| u32::from(ty.width) * u32::from(ty.lanes);
                (bits(from) == bits(to) && from.class != Class::Bool).then_some(())?;
            }
            (Op::Select, Some(condition), Some(to)) if condition.lanes != to.lanes => {
                (condition.lanes == 1).then_some(())?;
                if self.cx.db.module.version < Version(4) {
                    let lanes = smallvec![operands[0].0.clone(); to.lanes.into()];
                    operands[0].0 =
                        finish.push(Op::CompositeConstruct, Some(Type::Numeric(condition.with_lanes(to.lanes))), lanes);
                }
            }
            _ => {}
        }
        let mut words: SmallVec<[Operand; 3]> = SmallVec::new();
        if let Some(helper) = sketch.helper {
            let types = operands.iter().map(|operand| operand.1).collect::<Option<_>>();
            let instance = self.typed(types.ok_or(Conflict)).map(|types| self.instantiate(helper, types))?;
            let instance = instance.inspect_err(|&skip| self.state.skip = skip).ok()?;
            finish.plan.missing.extend_from_slice(&instance.body.missing);
            words.push(Operand::Helper(instance));
        }
        if let Some(Directive::Borrow(source)) = sketch.directive {
            let instance = self.borrow(source).inspect_err(|&skip| self.state.skip = skip).ok()?;
            finish.plan.missing.extend_from_slice(&instance.body.missing);
            words.push(Operand::Helper(instance.into()));
        }
        words.extend(operands.into_iter().map(|operand| operand.0));
        if sketch.op.head() + words.len() > u16::MAX.into() {
            return self.fail(format!("an {} would have more than 65535 words", sketch.op));
        }
        let made = finish.push(sketch.op, ty, words);
        let step = finish.plan.steps.last_mut()?;
        (step.directive, step.once) = (sketch.directive, sketch.once);
        Some(made)
    }
}
