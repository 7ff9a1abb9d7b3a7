//! Running the `simplify` rules: each pure instruction in turn gets its cheapest form, operands before their users.

use super::{Failure, Selection, Tally};
use crate::editing::{Editor, admit};
use crate::egraph::{Exploration, Explorer, Index};
use crate::matching::{Fault, State, View};
use crate::spirv::{Id, Inst, Op};

/// How many improvements may follow from one instruction in a pass.
const MAX_FOLLOWING: usize = 256;
/// A change this far below an instruction earns it another visit.
const REACH: usize = 3;

pub struct Simplifier<'a> {
    selection: &'a Selection<'a>,
    index: &'a Index<'a>,
    explorer: Explorer<'a>,
    /// For each instruction, one more than the module's clock at its last visit.
    visits: Vec<u32>,
    /// For each instruction, as of when it was last passed.
    changes: Vec<Changes>,
    /// The size beyond which no new constant may take the module.
    most_words: usize,
    /// The module's clock when the last pass started.
    started: Option<u32>,
}

/// The latest change to a value, to it and its operands, and so on down.
type Changes = [u32; REACH + 1];

impl<'a> Simplifier<'a> {
    pub fn new(selection: &'a Selection<'a>, index: &'a Index<'a>, editor: &Editor) -> Simplifier<'a> {
        let most_words =
            editor.view.module.word_count().saturating_add(index.costs.max_growth.unwrap_or(usize::MAX / 2));
        Simplifier {
            selection,
            index,
            explorer: Explorer::new(index),
            visits: Vec::new(),
            changes: Vec::new(),
            most_words,
            started: None,
        }
    }

    /// One pass over what has changed. In the last, whatever still fires has used up the budget of rounds.
    pub fn run(&mut self, editor: &mut Editor, tally: &mut Tally, is_last: bool) -> Result<(), Failure> {
        let (module, mut state) = (&editor.view.module, State::new(0));
        if self.started.replace(module.clock()).is_some_and(|clock| clock == module.clock() || self.index.takes_worst) {
            return Ok(());
        }
        // Other rules have run since the last pass.
        self.explorer.forget_graphs();
        for function in module.with_op(Op::Function).map(|inst| module.result(inst)).collect::<Vec<Id>>() {
            let module = &editor.view.module;
            for inst in module.body(function).filter(|&inst| self.index.has(module.op(inst))).collect::<Vec<_>>() {
                self.improve(editor, tally, &mut state, inst, is_last)?;
            }
        }
        Ok(editor.settle()?)
    }

    /// Simplifies an instruction, and then those that this makes.
    fn improve(
        &mut self,
        editor: &mut Editor,
        tally: &mut Tally,
        state: &mut State,
        start: Inst,
        is_last: bool,
    ) -> Result<(), Failure> {
        let (mut pending, mut improvements) = (smallvec::SmallVec::<[Inst; 8]>::from_slice(&[start]), 0);
        while let Some(inst) = pending.pop() {
            let is_first_visit = self.visits.get(inst.index()).is_none_or(|&time| time == 0);
            let Some(Exploration { improvement, remarks }) = self.explore(&editor.view, state, inst)? else {
                continue;
            };
            let spare_words = self.most_words.saturating_sub(editor.view.module.word_count());
            match improvement.filter(|it| admit(&editor.view, &it.plan, inst).is_ok()) {
                Some(improvement) if improvements == MAX_FOLLOWING || is_last => {
                    improvement.rules.last().into_iter().for_each(|&rule| tally.spend_budget(rule));
                }
                // It is tried again in each pass, since others may make room.
                Some(improvement) if !self.index.takes_worst && !improvement.fits(&editor.view, spare_words) => {
                    self.visits[inst.index()] = 1
                }
                Some(improvement) if tally.fire(&improvement.rules, &editor.view.module, inst) => {
                    improvements += 1;
                    let made = editor.commit(&improvement.plan, inst);
                    pending.extend(made.into_iter().rev().filter(|_| !self.index.takes_worst));
                    editor.sweep();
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

    /// When an instruction, or one within reach below it, has last changed. Its operands have been passed before it.
    fn latest_change(&mut self, view: &View, inst: Inst) -> u32 {
        let module = &view.module;
        self.changes.resize(module.slot_count(), Changes::default());
        let mut changes = [module.stamp(inst); REACH + 1];
        for &operand in view.split_operands(inst).0 {
            for below in view.trace(operand).filter_map(|id| module.definition(id)) {
                let (own, theirs) = (module.stamp(below), self.changes[below.index()]);
                (0..REACH).for_each(|level| changes[level + 1] = changes[level + 1].max(own).max(theirs[level]));
            }
        }
        self.changes[inst.index()] = changes;
        changes[REACH]
    }

    /// `None` where no rule can match, or none that didn't at the last visit.
    fn explore(&mut self, view: &View, state: &mut State, inst: Inst) -> Result<Option<Exploration>, Failure> {
        let module = &view.module;
        if module.is_global(inst) || !module.is_present(inst) || !self.index.has(module.op(inst)) {
            return Ok(None);
        }
        self.visits.resize(module.slot_count(), 0);
        let visited = std::mem::replace(&mut self.visits[inst.index()], module.clock().saturating_add(1));
        let latest = self.latest_change(view, inst);
        if visited > 0 {
            if latest < visited {
                return Ok(None);
            }
            self.explorer.shapes.forget(module.result(inst));
        }
        let failure =
            |(rule, message)| Failure::of_rule(self.selection.program, rule, Fault::Error(message), view, inst);
        self.explorer.explore(self.selection.context(view), state, inst).map(Some).map_err(failure)
    }
}
