//! Running the `simplify` rules: each pure instruction in turn gets its cheapest form, operands before their users.

use super::{Failure, Selection, Tally};
use crate::analysis::Db;
use crate::egraph::{Exploration, Explorer, Index};
use crate::execution::commit::{Rewriter, admit};
use crate::execution::{Fault, State};
use crate::spirv::{Id, Inst, Op};

/// How many improvements may follow from one instruction in a pass.
const MAX_FOLLOWING: usize = 256;

pub struct Simplifier<'a> {
    selection: &'a Selection<'a>,
    index: &'a Index<'a>,
    explorer: Explorer<'a>,
    most_words: usize,
    has_run: bool,
    last: Option<u64>,
}

impl<'a> Simplifier<'a> {
    pub fn new(selection: &'a Selection<'a>, index: &'a Index<'a>, rewriter: &Rewriter) -> Simplifier<'a> {
        let most_words =
            rewriter.editor.db.module.word_count().saturating_add(index.costs.max_growth.unwrap_or(usize::MAX / 2));
        Simplifier { selection, index, explorer: Explorer::new(index), most_words, has_run: false, last: None }
    }

    /// One pass over what has changed. In the last, whatever still fires has used up the budget of rounds.
    pub fn run(&mut self, rewriter: &mut Rewriter, tally: &mut Tally, is_last: bool) -> Result<(), Failure> {
        let (module, mut state) = (&rewriter.editor.db.module, State::new(0));
        if self.last.replace(tally.rewrites).is_some_and(|it| it == tally.rewrites || self.index.takes_worst) {
            return Ok(());
        }
        // Other rules have run since the last pass.
        self.explorer.forget_graphs();
        for function in module.with_op(Op::Function).map(|inst| module.result(inst)).collect::<Vec<Id>>() {
            let module = &rewriter.editor.db.module;
            for inst in module.body(function).filter(|&inst| self.index.has(module.op(inst))).collect::<Vec<_>>() {
                self.improve(rewriter, tally, &mut state, inst, is_last)?;
            }
        }
        self.has_run = true;
        Ok(rewriter.finalise()?)
    }

    /// Simplifies an instruction, and then those that this makes.
    fn improve(
        &mut self,
        rewriter: &mut Rewriter,
        tally: &mut Tally,
        state: &mut State,
        start: Inst,
        is_last: bool,
    ) -> Result<(), Failure> {
        let (mut pending, mut improvements) = (smallvec::SmallVec::<[Inst; 8]>::from_slice(&[start]), 0);
        while let Some(inst) = pending.pop() {
            let is_first_visit = !self.has_run;
            let Some(Exploration { improvement, remarks }) = self.explore(rewriter.db(), state, inst)? else {
                continue;
            };
            let spare_words = self.most_words.saturating_sub(rewriter.editor.db.module.word_count());
            match improvement.filter(|it| admit(rewriter.db(), &it.plan, inst).is_ok()) {
                Some(improvement) if improvements == MAX_FOLLOWING || is_last => {
                    improvement.rules.last().into_iter().for_each(|&rule| tally.spend_budget(rule));
                }
                // It is tried again in each pass, since others may make room.
                Some(improvement) if !self.index.takes_worst && !improvement.fits(rewriter.db(), spare_words) => {}
                Some(improvement) if tally.fire(&improvement.rules, &rewriter.editor.db.module, inst) => {
                    improvements += 1;
                    let made = rewriter.commit(&improvement.plan, inst);
                    pending.extend(made.into_iter().rev().filter(|_| !self.index.takes_worst));
                    rewriter.sweep();
                }
                _ if is_first_visit => {
                    remarks.skipped.into_iter().for_each(|(rule, skip)| _ = tally.skip(rule, skip));
                    remarks.spender.into_iter().for_each(|rule| tally.spend_budget(rule));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// `None` where no rule can match, or none that didn't at the last visit.
    fn explore(&mut self, db: &Db, state: &mut State, inst: Inst) -> Result<Option<Exploration>, Failure> {
        let module = &db.module;
        if module.is_global(inst) || !module.is_present(inst) || !self.index.has(module.op(inst)) {
            return Ok(None);
        }
        self.explorer.shapes.forget(module.result(inst));
        let failure = |(rule, message)| Failure::of_rule(self.selection.program, rule, Fault::Error(message), db, inst);
        self.explorer.explore(self.selection.context(db), state, inst).map(Some).map_err(failure)
    }
}
