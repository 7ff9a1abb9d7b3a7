//! Running a `rule` or a `mutate` rule once at each match.

use std::cell::OnceCell;

use super::omissions::{MOST_PLACES, Omission};
use super::report::Room;
use super::selection::Chosen;
use super::{Failure, Selection, Tally};
use crate::editing::{Editor, admit};
use crate::language::program::Action;
use crate::language::{Duty, RuleKind, Stage};
use crate::matching::plan::{Directive, Plan, Skip};
use crate::matching::{Context, Fault, Form, Machine, State};
use crate::spirv::names::Names;
use crate::spirv::{Inst, Module};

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
    pub fn run(&self, editor: &mut Editor, tally: &mut Tally) -> Result<(), Failure> {
        let (view, chosen, mut state) = (&editor.view, self.chosen, State::new(self.seed));
        let machine = Machine::new(self.selection.context(view), &mut state);
        let narrowed = chosen.first_condition().and_then(|condition| machine.candidates_for(condition));
        let roots = narrowed.unwrap_or_else(|| view.instructions_with(chosen.roots().as_deref()));
        // A mutation may move or copy what its next match rests on, so each sees the module as the last has left it.
        for batch in roots.chunks(if chosen.rule.kind == RuleKind::Mutate { 1 } else { usize::MAX }) {
            state.forget();
            let plans = self.plan(editor, batch, &mut state, tally)?;
            self.commit(editor, plans, tally)?;
        }
        Ok(())
    }

    fn plan(
        &self,
        editor: &Editor,
        roots: &[Inst],
        state: &mut State,
        tally: &mut Tally,
    ) -> Result<Vec<(Inst, Plan)>, Failure> {
        let (view, program, chosen) = (&editor.view, self.selection.program, self.chosen);
        let (mut plans, mut planned, names) = (Vec::new(), 0, OnceCell::new());
        // What a scratch variable holds now, a later mutation may change.
        let sees_through = chosen.rule.kind != RuleKind::Mutate;
        let mut machine = Machine::new(Context { sees_through, ..self.selection.context(view) }, state);
        for &root in roots.iter().filter(|&&root| view.module.is_present(root)) {
            let failure = |fault| Failure::of_rule(program, chosen.number, fault, view, root);
            match first_plan(&mut machine, chosen, root).map_err(failure)? {
                Some(Ok(plan)) => {
                    let limit = most_made(chosen.rule.stage, view.module.slot_count());
                    let room = tally.room.entry(chosen.number).or_insert(Room { limit, used: 0 });
                    (planned, room.used) = (planned + plan.size(), room.used + plan.size());
                    if room.used > room.limit {
                        let message =
                            format!("it makes more instructions than its limit of {} for this module", room.limit);
                        return Err(failure(Fault::Error(message)));
                    }
                    editor
                        .has_room_for(planned)
                        .map_err(|refusal| Failure::of_limit(program, chosen.number, refusal))?;
                    if self.is_last_round && self.is_bound() {
                        self.omit(Skip::Unsettled, &view.module, root, &names, tally);
                    }
                    plans.push((root, plan));
                }
                Some(Err(skip)) => self.omit(skip, &view.module, root, &names, tally),
                None => {}
            }
        }
        Ok(plans)
    }

    fn commit(&self, editor: &mut Editor, mut plans: Vec<(Inst, Plan)>, tally: &mut Tally) -> Result<(), Failure> {
        // Cutting a block costs as much as follows the cut.
        if plans.iter().any(|it| it.1.adds_blocks()) {
            plans.reverse();
        }
        // Each of these instructions should be gone, or be another, once the editor has settled.
        let mut awaited = Vec::new();
        for (root, plan) in plans {
            let module = &editor.view.module;
            if !editor.can_commit(&plan, root) {
                // A name or a decoration may have gone with the value that it described.
                awaited.extend(module.is_present(root).then(|| (root, module.op(root))));
            } else if tally.fire(&[self.chosen.number], module, root) {
                awaited.extend(plan.directives().filter_map(|directive| match directive {
                    Directive::Remove(it) | Directive::Inline(it) | Directive::Promote(it) => Some((it, module.op(it))),
                    _ => None,
                }));
                editor.commit(&plan, root);
            }
        }
        editor.settle().map_err(|refusal| Failure::of_limit(self.selection.program, self.chosen.number, refusal))?;
        let (module, names) = (&editor.view.module, OnceCell::new());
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
    let (view, needs) = (machine.cx.view, chosen.rule.needs);
    let (form, ty, mut outcome) = (Form::of(view, root), view.type_of(view.module.result(root)), None);
    for variant in chosen.variants_for(form.op) {
        let Action::Rewrite(right) = &variant.action else { continue };
        machine.search(variant, needs, &form, FUEL, &mut |machine| {
            let plan = machine.plan(right, Some(root), ty).and_then(|plan| admit(view, &plan, root).map(|()| plan));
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
