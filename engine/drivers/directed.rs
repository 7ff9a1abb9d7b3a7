//! Running a `rule` or a `mutate` rule once at each match.

use super::omissions::{MOST_PLACES, Omission};
use super::report::Room;
use super::selection::Chosen;
use super::{Failure, Selection, Tally};
use crate::analysis::Db;
use crate::execution::commit::{Rewriter, admit};
use crate::execution::plan::{Directive, Plan, Skip};
use crate::execution::worklist::{Task, Worklist};
use crate::execution::{Context, FUEL, Fault, Matcher, Origin, Scratch};
use crate::language::{Duty, RuleKind, Stage};
use crate::spirv::Inst;
use crate::transform::Phase;

/// How many instructions a rule may make in a module of some size. A `repeated` rule sees its own code, so it can grow
/// that without bound, and is stopped sooner.
fn most_made(stage: Option<Stage>, size: usize) -> usize {
    if stage == Some(Stage::Repeated) { (1 << 18) + 4 * size } else { (1 << 20) + 64 * size }
}

/// What the passes over one module share.
pub struct Run<'a> {
    pub selection: &'a Selection<'a>,
    pub rewriter: &'a mut Rewriter,
    pub tally: &'a mut Tally,
    pub scratch: &'a mut Scratch,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Round {
    /// The rule runs once.
    Only,
    Repeated,
    /// The rule is `repeated` and won't run again, so whatever fires has not settled.
    Last,
}

/// One run of one rule over the module.
pub struct Pass<'a> {
    pub chosen: &'a Chosen<'a>,
    /// That of the rule in its stage.
    pub place: usize,
    pub round: Round,
}

impl Pass<'_> {
    /// All matches are found before any is rewritten, so a rule never sees its own code.
    pub fn run(&self, run: &mut Run, worklist: &mut Worklist) -> Result<(), Failure> {
        worklist.update(&mut run.rewriter.editor.db);
        let db = run.rewriter.db();
        let mut roots = worklist.take(db, self.place, self.round == Round::Repeated);
        if !db.is_incremental {
            roots = db.module.instructions_with(self.chosen.roots().as_deref());
        }
        if roots.is_empty() {
            return Ok(());
        }
        run.scratch.forget_instances();
        // A mutation may move or copy what its next match rests on, so each sees the module as the last has left it.
        for batch in roots.chunks(if self.chosen.rule.kind == RuleKind::Mutate { 1 } else { usize::MAX }) {
            let plans = self.plan(run, worklist, batch)?;
            if !plans.is_empty() {
                self.commit(run, plans)?;
            }
        }
        Ok(())
    }

    fn plan(
        &self,
        Run { selection, rewriter, tally, scratch }: &mut Run,
        worklist: &mut Worklist,
        roots: &[Inst],
    ) -> Result<Vec<(Inst, Plan)>, Failure> {
        let (db, program, chosen) = (rewriter.db(), selection.program, self.chosen);
        let (mut plans, mut planned, task) = (Vec::new(), 0, Task::Rule(self.place as u32));
        // What a scratch variable holds now, a later mutation may change.
        let sees_through = chosen.rule.kind != RuleKind::Mutate;
        let mut matcher = Matcher::new(Context { sees_through, ..selection.context(db) }, scratch);
        for &root in roots.iter().filter(|&&root| db.module.is_present(root)) {
            let failure = |fault| Failure::of_rule(program, chosen.id, fault, db, root);
            let recording = (self.round == Round::Repeated).then(|| db.module.reads.start());
            let outcome = first_plan(&mut matcher, chosen, root);
            recording.into_iter().for_each(|recording| {
                db.module.reads.finish(recording, |reads| match outcome {
                    Ok(None) => worklist.watch(task, root, reads),
                    // A match is counted in each round, also if it is left alone.
                    _ => worklist.add(task, root, &db.module),
                })
            });
            match outcome.map_err(failure)? {
                Some(Ok(plan)) => {
                    let limit = most_made(chosen.rule.stage, db.module.slot_count());
                    let room = tally.room.entry(chosen.id).or_insert(Room { limit, used: 0 });
                    (planned, room.used) = (planned + plan.size(), room.used + plan.size());
                    if room.used > room.limit {
                        let message =
                            format!("it makes more instructions than its limit of {} for this module", room.limit);
                        return Err(failure(Fault::Error(message)));
                    }
                    rewriter
                        .editor
                        .has_room_for(planned)
                        .map_err(|refusal| Failure::of_limit(program, chosen.id, refusal))?;
                    if self.round == Round::Last && self.is_bound() {
                        self.omit(Skip::Unsettled, db, root, tally);
                    }
                    plans.push((root, plan));
                }
                Some(Err(skip)) => self.omit(skip, db, root, tally),
                None => {}
            }
        }
        Ok(plans)
    }

    fn commit(
        &self,
        Run { selection, rewriter, tally, .. }: &mut Run,
        mut plans: Vec<(Inst, Plan)>,
    ) -> Result<(), Failure> {
        // Cutting a block costs as much as follows the cut.
        if plans.iter().any(|(_, plan)| plan.adds_blocks()) {
            plans.reverse();
        }
        // Each of these instructions should be gone, or be another, once the editor has settled.
        let mut awaited = Vec::new();
        for (root, plan) in plans {
            let module = &rewriter.editor.db.module;
            if !rewriter.can_commit(&plan, root) {
                // A name or a decoration may have gone with the value that it described.
                awaited.extend(module.is_present(root).then(|| (root, module.op(root))));
            } else if tally.fire(&[self.chosen.id], module, root) {
                awaited.extend(plan.directives().filter_map(|directive| match directive {
                    Directive::Transform(transform, it) if transform.phase != Phase::AtOnce => {
                        Some((it, module.op(it)))
                    }
                    _ => None,
                }));
                rewriter.commit(&plan, root);
            }
        }
        rewriter.finalise().map_err(|refusal| Failure::of_limit(selection.program, self.chosen.id, refusal))?;
        let module = &rewriter.db().module;
        for (inst, _) in awaited.into_iter().filter(|&(inst, op)| module.is_present(inst) && module.op(inst) == op) {
            self.omit(Skip::Overtaken, rewriter.db(), inst, tally);
        }
        Ok(())
    }

    /// Whether the user counts on the rule to do all that it says.
    fn is_bound(&self) -> bool {
        self.chosen.rule.kind == RuleKind::Rule && self.chosen.rule.duty != Some(Duty::Optional)
    }

    fn omit(&self, reason: Skip, db: &Db, at: Inst, tally: &mut Tally) {
        if tally.skip(self.chosen.id, reason) <= MOST_PLACES && self.is_bound() {
            tally.omissions.push(Omission::new(self.chosen.id, reason, db, at));
        }
    }
}

/// The first match that can be carried out, or else why the first match can't.
fn first_plan(matcher: &mut Matcher, chosen: &Chosen, root: Inst) -> Result<Option<Result<Plan, Skip>>, Fault> {
    let (db, needs) = (matcher.cx().db, chosen.rule.needs);
    let mut outcome = None;
    for variant in chosen.variants_for(db.module.op(root)) {
        matcher.search(variant, needs, Origin::Inst(root), FUEL, |matcher| {
            let mut attempt = || {
                matcher
                    .plan(variant, db.type_of(db.module.result(root)))
                    .and_then(|plan| admit(db, &plan, root).map(|()| plan))
            };
            // A match is tried again whatever it has read, unless its plan may yet show that it is none.
            let plan = if needs.is_empty() { db.module.reads.apart(attempt) } else { attempt() };
            let plan = if chosen.rule.kind == RuleKind::Rule { plan } else { plan.and_then(Plan::needing_nothing) };
            match &plan {
                // Where the module withholds a freedom, there is no match.
                Ok(plan) if !needs.is_empty() && !matcher.allows_plan(needs, plan) => {}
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
