//! Searching for a rule's matches at one instruction, and planning its right side.
//!
//! The invariant: matching and planning only read the module.

use std::rc::Rc;

use super::budget::{Budget, FUEL, Fault};
use super::context::Context;
use super::forms::{Matched, Origin};
use super::plan::draft::Draft;
use super::plan::planner::{Answers, Instances, Planner, Services};
use super::plan::{Instance, Plan, Skip, finish};
use super::records::Record;
use super::vm::choices::Choice;
use super::vm::interpreter::{Furthest, Interpreter, Outcome};
use super::{float_controls, instances, show, stages};
use crate::language::code::{Address, Code};
use crate::language::program::Variant;
use crate::language::{HelperId, Value};
use crate::semantics::FastMath;
use crate::semantics::typing::Type;
use crate::spirv::Inst;
use crate::spirv::decorations::DecorationFlags;

/// What a matcher writes. It is kept between searches to save allocations and repeated work.
#[derive(Default)]
pub struct Scratch {
    interpreter: Interpreter,
    draft: Draft,
    budget: Budget,
    instances: Instances,
    answers: Answers,
}

impl Scratch {
    /// For rules that `choose`.
    pub fn seed(&mut self, seed: u64) {
        self.interpreter.search.chooser.random = fastrand::Rng::with_seed(seed);
    }

    /// Makes each `choose` take what a log says.
    pub fn force(&mut self, choices: Option<Vec<Choice>>) {
        self.interpreter.search.chooser.forced = choices;
    }

    /// The bodies of `fn`s name types and constants, which other rules may remove.
    pub fn forget_instances(&mut self) {
        self.instances.clear();
    }
}

pub struct Matcher<'a> {
    planner: Planner<'a>,
    interpreter: &'a mut Interpreter,
}

impl<'a> Matcher<'a> {
    pub fn new(
        cx: Context<'a>,
        Scratch { interpreter, draft, budget, instances, answers }: &'a mut Scratch,
    ) -> Matcher<'a> {
        Matcher {
            planner: Planner {
                cx,
                draft,
                budget,
                instances,
                answers,
                root: None,
                services: &Services { instantiate: instances::instantiate, ask: stages::ask },
                depth: 0,
            },
            interpreter,
        }
    }

    pub fn cx(&self) -> &Context<'a> {
        &self.planner.cx
    }

    /// Calls `found` for each way in which a variant matches at `root`, until it returns true or `fuel` runs out.
    #[inline]
    pub fn search(
        &mut self,
        variant: &Variant,
        needs: FastMath,
        root: Origin,
        fuel: u64,
        mut found: impl FnMut(&mut Self) -> bool,
    ) -> Result<(), Fault> {
        let (code, mut next) = (&variant.body.code, Address::default());
        self.interpreter.prepare(self.planner.cx.db, code);
        self.planner.draft.clear();
        (self.planner.budget.fuel, self.planner.root, self.interpreter.search.root) = (fuel, root.inst(), Some(root));
        while let Outcome::Yielded(retry) = self.interpreter.run(&mut self.planner, code, next) {
            if self.allows(needs) && found(self) {
                break;
            }
            next = retry;
        }
        self.planner.budget.fault.take().map_or(Ok(()), Err)
    }

    /// Computes the action of the match in progress.
    fn act(&mut self, code: &Code) -> Option<Value> {
        if let Outcome::Ended(value) = self.interpreter.run(&mut self.planner, code, code.action) {
            value
        } else {
            None
        }
    }

    /// Plans the right side of the match in progress. `ty` is the type of the value that it replaces.
    pub fn plan(&mut self, variant: &Variant, ty: Option<Type>) -> Result<Plan, Skip> {
        let (height, flags) = (self.planner.draft.begin(), self.inherited_flags());
        let value = self.act(&variant.body.code);
        finish::plan(&mut self.planner, height, value, ty, flags)
    }

    /// Keeps later plans from getting the numbers that this one has taken from counters.
    pub fn keep_numbers(&mut self, plan: &Plan) {
        plan.emitted.iter().for_each(|it| self.planner.draft.counters.keep(&it.numbers));
    }

    /// Plans what declaring a type takes. The plan's result is that type.
    pub fn plan_type(&mut self, ty: &Code) -> Result<Plan, Skip> {
        self.interpreter.prepare(self.planner.cx.db, ty);
        self.planner.budget.fuel = u64::from(u16::MAX);
        let value = self.act(ty).ok_or(Skip::IllTyped)?;
        finish::plan_type(&mut self.planner, value)
    }

    /// The records that some code emits, away from any match.
    pub fn records(&mut self, code: &Code) -> Option<Vec<Record>> {
        self.interpreter.prepare(self.planner.cx.db, code);
        self.planner.budget.fuel = FUEL;
        self.act(code)?;
        Some(
            self.planner.draft.emitted.take().into_iter().flat_map(|it| it.records).map(|(_, record)| record).collect(),
        )
    }

    /// `result` is for a `fn` that states no result type. With neither, the type is inferred.
    pub fn instantiate(
        &mut self,
        helper: HelperId,
        types: Vec<Type>,
        result: Option<Type>,
    ) -> Result<Rc<Instance>, Skip> {
        instances::instantiate(&mut self.planner, helper, types, result)
    }

    /// The text of a report, and the instructions that it rests on.
    pub fn message(&mut self, variant: &Variant) -> (String, Vec<Inst>) {
        let value = variant.message.as_ref().and_then(|code| {
            self.interpreter.make_room(code);
            self.act(code)
        });
        let text = value.map_or(String::new(), |value| self.show(&value));
        let matched = self.interpreter.search.trail.iter().filter_map(|it| it.origin.inst());
        (text, matched.chain(self.planner.draft.evidence.drain(..)).collect())
    }

    /// The variables of the match in progress.
    pub fn bindings<'v>(&self, variant: &'v Variant) -> Vec<(&'v str, Value)> {
        variant
            .body
            .names
            .iter()
            .map(|(name, register)| (&**name, self.interpreter.registers[register.0 as usize].clone()))
            .collect()
    }

    /// The instructions of the match in progress.
    pub fn matched(&self) -> &[Matched] {
        &self.interpreter.search.trail
    }

    /// What each `choose` of the match in progress has taken.
    pub fn choices(&self) -> Vec<Choice> {
        self.interpreter.search.chooser.taken.iter().map(|item| Choice::of(self.cx(), item)).collect()
    }

    /// What new instructions inherit: a freedom only if all that they replace had it, a restriction if any had.
    fn inherited_flags(&self) -> DecorationFlags {
        let values = self.matched().iter().filter(|it| !it.op.is_type() && !it.op.is_constant());
        let (any, all) = values
            .map(|it| self.cx().flags(it))
            .map(|it| (it, it))
            .reduce(|(any, all), (own, _)| (any | own, all & own))
            .unwrap_or_default();
        any & (DecorationFlags::PRECISE | DecorationFlags::NON_UNIFORM) | all & DecorationFlags::RELAXED
    }

    /// Whether the match in progress may use these freedoms.
    pub fn allows(&self, needs: FastMath) -> bool {
        needs.is_empty() || float_controls::allows(self.cx(), self.matched(), needs)
    }

    /// Whether a plan may replace the match in progress, if it is equal to that under `needs`.
    pub fn allows_plan(&self, needs: FastMath, plan: &Plan) -> bool {
        float_controls::allows_plan(self.cx(), self.matched(), needs, plan)
    }

    /// Whether a condition had no value in the last search.
    pub fn is_undecided(&self) -> bool {
        self.interpreter.search.is_undecided
    }

    /// The part at which the searches since the last call got furthest.
    pub fn take_furthest(&mut self) -> Option<Furthest> {
        self.interpreter.search.furthest.take()
    }

    pub fn show(&mut self, value: &Value) -> String {
        show::show(&self.planner.cx, value, &mut self.planner.draft.evidence)
    }

    pub fn describe(&self, value: &Value) -> String {
        show::describe(self.cx(), value)
    }
}
