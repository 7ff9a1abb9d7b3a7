//! Running a `rule` or a `mutate` rule once at each match.

use std::cell::OnceCell;

use super::omissions::{MOST_PLACES, Omission};
use super::report::Room;
use super::selection::Chosen;
use super::{Failure, Selection, Tally};
use crate::execution::commit::{Rewriter, admit};
use crate::execution::plan::{Directive, Plan, Skip};
use crate::execution::{Context, Fault, Form, Machine, State};
use crate::language::program::Action;
use crate::language::{Duty, RuleKind, Stage};
use crate::spirv::names::Names;
use crate::spirv::{Inst, Module};
use crate::transform::Phase;

/// The work that one rule may do at one instruction: enough to look at each instruction of a large module a few times.
pub const FUEL: u64 = 1 << 24;

/// How many instructions a rule may make in a module of some size. A `repeated` rule sees its own code, so it can grow
/// that without bound, and is stopped sooner.
fn most_made(stage: Option<Stage>, size: usize) -> usize {
    if stage == Some(Stage::Repeated) { (1 << 18) + 4 * size } else { (1 << 20) + 64 * size }
}

/// One run of one rule over the module.
pub struct Pass<'a> {
    pub selection: &'a Selection<'a>,
    pub chosen: &'a Chosen<'a>,
    pub seed: u64,
    /// The rule is `repeated` and won't run again, so whatever fires has not settled.
    pub is_last_round: bool,
}

impl Pass<'_> {
    /// All matches are found before any is rewritten, so a rule never sees its own code.
    pub fn run(&self, rewriter: &mut Rewriter, tally: &mut Tally) -> Result<(), Failure> {
        let (db, chosen, mut state) = (rewriter.db(), self.chosen, State::new(self.seed));
        let machine = Machine::new(self.selection.context(db), &mut state);
        let narrowed = chosen.first_condition().and_then(|condition| machine.candidates_for(condition));
        let roots = narrowed.unwrap_or_else(|| db.module.instructions_with(chosen.roots().as_deref()));
        // A mutation may move or copy what its next match rests on, so each sees the module as the last has left it.
        for batch in roots.chunks(if chosen.rule.kind == RuleKind::Mutate { 1 } else { usize::MAX }) {
            state.forget();
            let plans = self.plan(rewriter, batch, &mut state, tally)?;
            self.commit(rewriter, plans, tally)?;
        }
        Ok(())
    }

    fn plan(
        &self,
        rewriter: &Rewriter,
        roots: &[Inst],
        state: &mut State,
        tally: &mut Tally,
    ) -> Result<Vec<(Inst, Plan)>, Failure> {
        let (db, program, chosen) = (rewriter.db(), self.selection.program, self.chosen);
        let (mut plans, mut planned, names) = (Vec::new(), 0, OnceCell::new());
        // What a scratch variable holds now, a later mutation may change.
        let sees_through = chosen.rule.kind != RuleKind::Mutate;
        let mut machine = Machine::new(Context { sees_through, ..self.selection.context(db) }, state);
        for &root in roots.iter().filter(|&&root| db.module.is_present(root)) {
            let failure = |fault| Failure::of_rule(program, chosen.number, fault, db, root);
            match first_plan(&mut machine, chosen, root).map_err(failure)? {
                Some(Ok(plan)) => {
                    let limit = most_made(chosen.rule.stage, db.module.slot_count());
                    let room = tally.room.entry(chosen.number).or_insert(Room { limit, used: 0 });
                    (planned, room.used) = (planned + plan.size(), room.used + plan.size());
                    if room.used > room.limit {
                        let message =
                            format!("it makes more instructions than its limit of {} for this module", room.limit);
                        return Err(failure(Fault::Error(message)));
                    }
                    rewriter
                        .editor
                        .has_room_for(planned)
                        .map_err(|refusal| Failure::of_limit(program, chosen.number, refusal))?;
                    if self.is_last_round && self.is_bound() {
                        self.omit(Skip::Unsettled, &db.module, root, &names, tally);
                    }
                    plans.push((root, plan));
                }
                Some(Err(skip)) => self.omit(skip, &db.module, root, &names, tally),
                None => {}
            }
        }
        Ok(plans)
    }

    fn commit(&self, rewriter: &mut Rewriter, mut plans: Vec<(Inst, Plan)>, tally: &mut Tally) -> Result<(), Failure> {
        // Cutting a block costs as much as follows the cut.
        if plans.iter().any(|it| it.1.adds_blocks()) {
            plans.reverse();
        }
        // Each of these instructions should be gone, or be another, once the editor has settled.
        let mut awaited = Vec::new();
        for (root, plan) in plans {
            let module = &rewriter.editor.db.module;
            if !rewriter.can_commit(&plan, root) {
                // A name or a decoration may have gone with the value that it described.
                awaited.extend(module.is_present(root).then(|| (root, module.op(root))));
            } else if tally.fire(&[self.chosen.number], module, root) {
                awaited.extend(plan.directives().filter_map(|directive| match directive {
                    Directive::Transform(transform, it) if transform.phase != Phase::AtOnce => {
                        Some((it, module.op(it)))
                    }
                    _ => None,
                }));
                rewriter.commit(&plan, root);
            }
        }
        rewriter
            .finalise()
            .map_err(|refusal| Failure::of_limit(self.selection.program, self.chosen.number, refusal))?;
        let (module, names) = (&rewriter.editor.db.module, OnceCell::new());
        for (inst, _) in awaited.into_iter().filter(|&(inst, op)| module.is_present(inst) && module.op(inst) == op) {
            self.omit(Skip::Overtaken, module, inst, &names, tally);
        }
        Ok(())
    }

    /// Whether the user counts on the rule to do all that it says.
    fn is_bound(&self) -> bool {
        self.chosen.rule.kind == RuleKind::Rule && self.chosen.rule.duty != Some(Duty::Optional)
    }

    fn omit(&self, reason: Skip, module: &Module, at: Inst, names: &OnceCell<Names>, tally: &mut Tally) {
        if tally.skip(self.chosen.number, reason) <= MOST_PLACES && self.is_bound() {
            tally.omissions.push(Omission::new(self.chosen.number, reason, module, at, names));
        }
    }
}

/// The first match that can be carried out, or else why the first match can't.
fn first_plan(machine: &mut Machine, chosen: &Chosen, root: Inst) -> Result<Option<Result<Plan, Skip>>, Fault> {
    let (db, needs) = (machine.cx.db, chosen.rule.needs);
    let (form, ty, mut outcome) = (Form::of(db, root), db.type_of(db.module.result(root)), None);
    for variant in chosen.variants_for(form.op) {
        let Action::Rewrite(right) = &variant.action else { continue };
        machine.search(variant, needs, &form, FUEL, &mut |machine| {
            let plan = machine.plan(right, Some(root), ty).and_then(|plan| admit(db, &plan, root).map(|()| plan));
            let plan = if chosen.rule.kind == RuleKind::Rule { plan } else { plan.and_then(Plan::needing_nothing) };
            match &plan {
                // Where the module withholds a freedom, there is no match.
                Ok(plan) if !needs.is_empty() && !machine.allows_plan(needs, plan) => {}
                Err(_) if outcome.is_some() => {}
                _ => outcome = Some(plan),
            }
            matches!(outcome, Some(Ok(_)))
        })?;
        if let Some(Ok(_)) = outcome {
            break;
        }
    }
    Ok(outcome)
}
