//! Running a `rule` or a `mutate` rule once at each match.

use std::cmp::Reverse;

use super::omissions::{MOST_PLACES, Omission};
use super::report::Room;
use super::selection::Chosen;
use super::{Failure, Selection, Tally};
use crate::analysis::Db;
use crate::execution::commit::{Admitted, Rewriter, admit_in_batch};
use crate::execution::plan::{Directive, Plan, Skip, Span};
use crate::execution::worklist::{Task, Worklist};
use crate::execution::{Context, FUEL, Fault, Matcher, Origin, Scratch};
use crate::language::{Duty, RuleKind, Stage};
use crate::spirv::{Inst, Module, Op};
use crate::transform::removal::{self, Removal};
use crate::transform::{Phase, Transform};

/// How many instructions a rule may make in a module of some size. A `repeated` rule sees its own code, so it can grow
/// that without bound, and is stopped sooner.
fn most_made(stage: Option<Stage>, size: usize) -> usize {
    if stage == Some(Stage::Repeated) { (1 << 18) + 4 * size } else { (1 << 20) + 64 * size }
}

/// How often an `optional` rule may pass a limit of one match before it is given up for the module.
const MOST_OVERRUNS: u32 = 4;

/// A match that is to be carried out.
struct Planned {
    root: Inst,
    plan: Plan,
    admitted: Admitted,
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
    ) -> Result<Vec<Planned>, Failure> {
        let (db, program, chosen) = (rewriter.db(), selection.program, self.chosen);
        let (mut plans, mut planned, task) = (Vec::new(), 0, Task::Rule(self.place as u32));
        // What a scratch variable holds now, a later mutation may change.
        let sees_through = chosen.rule.kind != RuleKind::Mutate;
        let mut matcher = Matcher::new(Context { sees_through, ..selection.context(db) }, scratch);
        for &root in roots.iter().filter(|&&root| db.module.is_present(root)) {
            if tally.overruns.get(&chosen.id) == Some(&MOST_OVERRUNS) {
                break;
            }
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
            if chosen.rule.duty == Some(Duty::Optional) && matches!(outcome, Err(Fault::OutOfFuel | Fault::Limit(_))) {
                *tally.overruns.entry(chosen.id).or_default() += 1;
                tally.spend_budget(chosen.id);
                continue;
            }
            match outcome.map_err(failure)? {
                Some(Ok((plan, admitted))) => {
                    matcher.keep_numbers(&plan);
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
                    plans.push(Planned { root, plan, admitted });
                }
                Some(Err(skip)) => self.omit(skip, db, root, tally),
                None => {}
            }
        }
        if plans.iter().any(|it| it.admitted == Admitted::IfUsersGo) {
            let groups = Vec::from_iter(plans.iter().map(|it| removed_by(&db.module, &it.plan)));
            let mut verdicts = removal::removable(&db.module, &groups).into_iter();
            for it in plans.extract_if(.., |it| verdicts.next() == Some(false) && it.admitted == Admitted::IfUsersGo) {
                self.omit(Skip::Illegal(removal::IN_USE), db, it.root, tally);
            }
        }
        Ok(plans)
    }

    fn commit(&self, Run { selection, rewriter, tally, .. }: &mut Run, plans: Vec<Planned>) -> Result<(), Failure> {
        let mut plans = Vec::from_iter(plans.into_iter().enumerate());
        // Cutting a block costs as much as follows the cut.
        if plans.iter().any(|(_, it)| it.plan.adds_blocks()) {
            plans.reverse();
        }
        // A region is moved after all that is within it has been rewritten, so that its copies have that too.
        let module = &rewriter.db().module;
        if plans.iter().any(|(_, it)| it.plan.region().is_some()) {
            let extent = |span: Span, root| (Reverse(module.order(span.first)), module.order(span.end.unwrap_or(root)));
            plans.sort_by_cached_key(|(_, it)| it.plan.region().map(|(span, _)| extent(span, it.root)));
        }
        let mut emitted = Vec::new();
        rewriter.editor.rule = Some(self.chosen.id);
        // Each of these instructions should be gone, or be another, once the editor has settled.
        let mut awaited = Vec::new();
        for (place, Planned { root, plan, .. }) in plans {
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
                emitted.extend(plan.emitted.map(|it| (place, it.records)));
            }
        }
        emitted.sort_by_key(|&(place, _)| place);
        emitted.into_iter().flat_map(|(_, records)| records).for_each(|(key, record)| tally.emit(key, record));
        rewriter.finalise().map_err(|refusal| Failure::of_limit(selection.program, self.chosen.id, refusal))?;
        let module = &rewriter.db().module;
        awaited.extend(rewriter.unpeeled.iter().map(|&merge| (merge, Op::LoopMerge)));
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

/// The instructions that a plan removes whole.
fn removed_by(module: &Module, plan: &Plan) -> Vec<Inst> {
    let removed = |directive| match directive {
        Directive::Transform(transform, at) if transform == Transform::of::<Removal>() => Some(at),
        _ => None,
    };
    plan.directives().filter_map(removed).filter(|&inst| removal::is_separable(module, inst)).collect()
}

type Attempt = Result<(Plan, Admitted), Skip>;

/// The first match that can be carried out, or else the first that may yet be, or else why the first can't.
fn first_plan(matcher: &mut Matcher, chosen: &Chosen, root: Inst) -> Result<Option<Attempt>, Fault> {
    let (db, needs) = (matcher.cx().db, chosen.rule.needs);
    let mut outcome = None;
    for variant in chosen.variants_for(db.module.op(root)) {
        matcher.search(variant, needs, Origin::Inst(root), FUEL, |matcher| {
            let mut attempt = || {
                matcher
                    .plan(variant, db.type_of(db.module.result(root)))
                    .and_then(|plan| admit_in_batch(db, &plan, root).map(|admitted| (plan, admitted)))
            };
            // A match is tried again whatever it has read, unless its plan may yet show that it is none.
            let plan = if needs.is_empty() { db.module.reads.apart(attempt) } else { attempt() };
            let plan = plan.and_then(|(plan, admitted)| {
                Ok((if chosen.rule.kind == RuleKind::Rule { plan } else { plan.needing_nothing()? }, admitted))
            });
            match &plan {
                // Where the module withholds a freedom, there is no match.
                Ok((plan, _)) if !needs.is_empty() && !matcher.allows_plan(needs, plan) => {}
                Err(_) if outcome.is_some() => {}
                Ok((_, Admitted::IfUsersGo)) if matches!(outcome, Some(Ok(_))) => {}
                _ => outcome = Some(plan),
            }
            matches!(outcome, Some(Ok((_, Admitted::Alone))))
        })?;
        if let Some(Ok((_, Admitted::Alone))) = outcome {
            break;
        }
    }
    Ok(outcome)
}
