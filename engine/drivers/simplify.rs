//! Running the `simplify` rules: each pure instruction in turn gets its cheapest form, operands before their users.

use super::{Failure, Selection, Tally};
use crate::editing::{Editor, admit};
use crate::egraph::{Exploration, Improvement, Index, Shapes, explore};
use crate::matching::{Fault, State};
use crate::spirv::{Id, Inst, Op};

/// How often a function is gone through. A further pass is needed only where a value has lost a use.
const MAX_PASSES: usize = 4;
/// How many improvements may follow from one instruction of a pass.
const MAX_FOLLOWING: usize = 256;

pub fn run(selection: &Selection, index: &Index, editor: &mut Editor, tally: &mut Tally) -> Result<(), Failure> {
    let module = &editor.view.module;
    let functions: Vec<Id> = module.with_op(Op::Function).map(|inst| module.result(inst)).collect();
    let mut simplifier =
        Simplifier { selection, index, editor, tally, state: State::new(0), shapes: Shapes::default() };
    for function in functions {
        simplifier.function(function)?;
        simplifier.editor.view.forget_analysis(function);
    }
    Ok(editor.settle()?)
}

struct Simplifier<'a> {
    selection: &'a Selection<'a>,
    index: &'a Index<'a>,
    editor: &'a mut Editor,
    tally: &'a mut Tally,
    state: State,
    shapes: Shapes,
}

/// What came of visiting some instructions.
#[derive(Default)]
struct Pass {
    improved: bool,
    /// Those that may yet improve when others have.
    promising: Vec<Inst>,
}

impl Simplifier<'_> {
    fn function(&mut self, function: Id) -> Result<(), Failure> {
        self.shapes = Shapes::default();
        for number in 0..MAX_PASSES {
            let module = &self.editor.view.module;
            let pass = self
                .visit(module.body(function).filter(|&inst| self.index.has(module.op(inst))).collect(), number == 0)?;
            if !pass.improved || !self.visit(pass.promising, false)?.improved {
                return Ok(());
            }
        }
        self.tally.budgets_spent += 1;
        Ok(())
    }

    /// Skips are counted on the first visit only.
    fn visit(&mut self, instructions: Vec<Inst>, is_first: bool) -> Result<Pass, Failure> {
        let (mut pass, mut pending) = (Pass::default(), Vec::new());
        for start in instructions {
            pending.push(start);
            let mut improvements = 0;
            while let Some(inst) = pending.pop() {
                let Some(exploration) = self.explore(inst)? else { continue };
                match exploration.improvement {
                    Some(improvement)
                        if improvements < MAX_FOLLOWING
                            && admit(&self.editor.view, &improvement.plan, inst).is_ok()
                            && self.tally.fire(&improvement.rules, &self.editor.view.module, inst) =>
                    {
                        (pass.improved, improvements) = (true, improvements + 1);
                        pending.extend(self.commit(&improvement, inst).rev());
                    }
                    _ => {
                        pass.promising.extend(exploration.is_promising.then_some(inst));
                        if is_first {
                            exploration.skipped.into_iter().for_each(|(rule, skip)| self.tally.skip(rule, skip));
                            self.tally.budgets_spent += u64::from(exploration.ran_out || improvements == MAX_FOLLOWING);
                        }
                    }
                }
            }
        }
        Ok(pass)
    }

    /// `None` where no rule can match.
    fn explore(&mut self, inst: Inst) -> Result<Option<Exploration>, Failure> {
        let view = &self.editor.view;
        if view.module.is_global(inst)
            || !view.module.is_present(inst)
            || !self.shapes.may_match(self.index, view, inst)
        {
            return Ok(None);
        }
        let failure =
            |(rule, message)| Failure::of_rule(self.selection.program, rule, Fault::Error(message), view, inst);
        explore(self.selection.context(view), &mut self.state, self.index, &mut self.shapes, inst)
            .map(Some)
            .map_err(failure)
    }

    fn commit(&mut self, improvement: &Improvement, inst: Inst) -> impl DoubleEndedIterator<Item = Inst> + use<> {
        let made = self.editor.commit(&improvement.plan, inst);
        self.editor.sweep();
        made.into_iter()
    }
}
