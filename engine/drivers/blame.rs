//! Finding the one rewrite after which a module has some fault, by running ever more or fewer of them.

use super::apply::{Applied, rewrite};
use super::{Failure, Selection};
use crate::language::{Problem, Program};
use crate::matching::View;

/// One rewrite, as the module showed it.
#[derive(Clone)]
pub struct Event {
    /// More than one where simplification took several steps.
    pub rules: Vec<usize>,
    pub instruction: String,
}

impl Event {
    pub fn names(&self, program: &Program) -> String {
        self.rules.iter().map(|&rule| format!("`{}`", program.rules[rule].name)).collect::<Vec<_>>().join(" then ")
    }

    /// Points at the rules. `harm` is what they do.
    pub fn problem(&self, program: &Program, harm: &str) -> Option<Problem> {
        let (last, earlier) = self.rules.split_last()?;
        let problem = Problem::new(program.rules[*last].span, format!("{} {harm}", self.names(program)));
        let problem = problem.label(format!("where it matched `{}`", self.instruction));
        Some(earlier.iter().fold(problem, |problem, &rule| problem.also(program.rules[rule].span, "after this")))
    }
}

/// `input` lacks the fault, and has it after all its `rewrites`.
pub fn blame<E: From<Failure>>(
    selection: &Selection,
    input: &View,
    seed: u64,
    rewrites: u64,
    mut has_fault: impl FnMut(&View) -> Result<bool, E>,
) -> Result<Option<Event>, E> {
    let run = |limit| -> Result<Applied, Failure> {
        rewrite(selection, View::new(input.module.clone(), input.environment), seed, limit)
    };
    let (mut good, mut bad) = (0, rewrites);
    while good + 1 < bad {
        let middle = good.midpoint(bad);
        *if has_fault(&run(middle)?.view)? { &mut bad } else { &mut good } = middle;
    }
    Ok(run(bad)?.tally.last)
}
