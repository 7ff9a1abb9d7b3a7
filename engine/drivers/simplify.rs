//! Running the `simplify` rules: each pure instruction in turn gets its cheapest form, operands before their users.

use smallvec::SmallVec;

use super::directed::{Round, Run};
use super::report::Failure;
use crate::analysis::locals::Locals;
use crate::analysis::{Db, invariance};
use crate::egraph::{Exploration, Explorer, Index};
use crate::execution::Fault;
use crate::execution::commit::admit;
use crate::execution::worklist::{Task, Worklist};
use crate::spirv::Inst;
use crate::spirv::log::Part;

/// How many improvements may follow from one instruction in a pass.
const MAX_FOLLOWING: usize = 256;

pub struct Simplifier<'a> {
    index: &'a Index<'a>,
    explorer: Explorer<'a>,
    /// For each instruction: what was left alone there has been counted.
    is_counted: Vec<bool>,
    /// The size beyond which no new constant may take the module.
    most_words: usize,
    /// The number of rewrites when the last pass started.
    started: Option<u64>,
}

impl<'a> Simplifier<'a> {
    pub fn new(index: &'a Index<'a>, db: &Db) -> Simplifier<'a> {
        let most_words = db.module.word_count().saturating_add(index.costs.max_growth.unwrap_or(usize::MAX / 2));
        Simplifier { index, explorer: Explorer::new(index), is_counted: Vec::new(), most_words, started: None }
    }

    /// One pass over what has changed. In the last round, whatever still fires has used up the budget of rounds.
    pub fn run(&mut self, run: &mut Run, worklist: &mut Worklist, round: Round) -> Result<(), Failure> {
        let rewrites = run.tally.rewrites;
        if self.started.replace(rewrites).is_some_and(|last| last == rewrites || self.index.takes_worst) {
            return Ok(());
        }
        worklist.update(&mut run.rewriter.editor.db);
        self.explorer.prepare(run.rewriter.db());
        for function in Vec::from_iter(run.rewriter.db().module.functions()) {
            let db = run.rewriter.db();
            if !worklist.take_function(function) && db.is_incremental {
                continue;
            }
            // These are snapshots for the whole pass, so they must not depend on which instruction asks first.
            db.get::<Locals>(function);
            invariance::feeds_invariant(db, function.id());
            for inst in Vec::from_iter(db.module.body(function).filter(|&inst| self.index.has(db.module.op(inst)))) {
                self.improve(run, worklist, inst, round)?;
            }
        }
        if run.tally.rewrites > rewrites {
            run.rewriter.finalise()?;
        }
        Ok(())
    }

    /// Simplifies an instruction, and then those that this makes.
    fn improve(&mut self, run: &mut Run, worklist: &mut Worklist, start: Inst, round: Round) -> Result<(), Failure> {
        let (mut pending, mut improvements) = (SmallVec::<[Inst; 8]>::from_slice(&[start]), 0);
        while let Some(inst) = pending.pop() {
            let db = run.rewriter.db();
            let is_due = worklist.take_instruction(inst) || !db.is_incremental;
            if !is_due
                || db.module.is_global(inst)
                || !db.module.is_present(inst)
                || !self.index.has(db.module.op(inst))
            {
                continue;
            }
            self.is_counted.resize(db.module.slot_count(), false);
            let is_counted = std::mem::replace(&mut self.is_counted[inst.index()], true);
            let Exploration { improvement, remarks, .. } = self.explore(run, worklist, inst)?;
            let (db, tally) = (run.rewriter.db(), &mut *run.tally);
            let spare_words = self.most_words.saturating_sub(db.module.word_count());
            match improvement {
                Some(improvement) if improvements == MAX_FOLLOWING || round == Round::Last => {
                    improvement.rules.last().into_iter().for_each(|&rule| tally.spend_budget(rule));
                    worklist.add(Task::Simplify, inst, &db.module);
                }
                // It is tried again in each pass, since others may make room.
                Some(improvement) if !self.index.takes_worst && !improvement.fits(db, spare_words) => {
                    worklist.add(Task::Simplify, inst, &db.module)
                }
                Some(improvement) if tally.fire(&improvement.rules, &db.module, inst) => {
                    improvements += 1;
                    let made = run.rewriter.commit(&improvement.plan, inst);
                    pending.extend(made.into_iter().rev().filter(|_| !self.index.takes_worst));
                    run.rewriter.sweep();
                    worklist.update(&mut run.rewriter.editor.db);
                }
                _ if let (false, Some(remarks)) = (is_counted, remarks) => {
                    remarks.skipped.iter().for_each(|&(rule, skip)| _ = tally.skip(rule, skip));
                    remarks.over_budget.into_iter().for_each(|rule| tally.spend_budget(rule));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Looks for an improvement that can be carried out. If there is none, watches all that this has read.
    fn explore(&mut self, run: &mut Run, worklist: &mut Worklist, inst: Inst) -> Result<Exploration, Failure> {
        let db = run.rewriter.db();
        let recording = db.module.reads.start();
        let mut outcome = self.explorer.explore(run.selection.context(db), run.scratch, inst);
        if let Ok(exploration) = &mut outcome {
            exploration.improvement.take_if(|it| admit(db, &it.plan, inst).is_err());
        }
        let is_settled = outcome.as_ref().is_ok_and(|it| it.improvement.is_none());
        db.module
            .reads
            .finish(recording, |reads| worklist.watch(Task::Simplify, inst, if is_settled { reads } else { &[] }));
        if outcome.as_ref().is_ok_and(|it| it.has_new_shape) {
            worklist.wake(Part::Instruction(inst), &db.module);
        }
        outcome
            .map_err(|error| Failure::of_rule(run.selection.program, error.rule, Fault::Error(error.message), db, inst))
    }
}
