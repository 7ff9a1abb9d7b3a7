//! What a recursive `def` gives, by induction: a guess holds if the body gives that when the calls within it do.
//!
//! The result may follow from the arguments, so it is inferred for each call. A call that is sure to be of no use where
//! it stands gets a warning, and not an error, since the rest of its file may do what its author wants.

use std::mem::discriminant;

use super::checker::Checker;
use super::declared::Callable;
use super::guesses::{Call, Outcome};
use super::sorts::Sort;
use crate::language::{Problem, Span};

impl<'a> Checker<'a> {
    /// The sort that checking goes on with.
    pub(super) fn recursive_result(&mut self, def: Callable<'a>, arguments: &[Sort], span: Span) -> Sort {
        let call = (def.key(), arguments.iter().map(discriminant).collect());
        if let Some((guessed, outcome)) = self.recursion.guess.clone() {
            return if guessed == call { self.sort_of_outcome(outcome) } else { Sort::Any };
        }
        if self.recursion.open.contains(&def.key()) {
            return Sort::Any;
        }
        let outcome = self.recursion.known.get(&call).copied().unwrap_or_else(|| {
            let guesses = [Outcome::Bool, Outcome::Id, Outcome::List, Outcome::Text];
            guesses.into_iter().find(|&guess| self.bears_out(def, arguments, &call, guess))
        });
        self.recursion.known.insert(call, outcome);
        match outcome {
            Some(outcome) => self.recursion.results.insert(span, outcome),
            None => self.recursion.results.remove(&span),
        };
        Sort::Any
    }

    fn bears_out(&mut self, def: Callable<'a>, arguments: &[Sort], call: &Call, guess: Outcome) -> bool {
        self.recursion.guess = Some((call.clone(), guess));
        let known_problems = self.problems.len();
        let holds = self.in_body(def.file(), |checker| {
            checker.body.builds = true;
            for (name, sort) in def.parameter_names().zip(arguments) {
                let sort = if let Sort::Id(_) = sort { Sort::Id(checker.given()) } else { sort.general() };
                checker.bind(name, sort);
            }
            let (_, sort) = checker.expression(def.body, None);
            discriminant(&sort) == discriminant(&checker.sort_of_outcome(guess))
        });
        self.recursion.guess = None;
        self.problems.drain(known_problems..).count() == 0 && holds
    }

    fn sort_of_outcome(&mut self, outcome: Outcome) -> Sort {
        match outcome {
            Outcome::Id => Sort::Id(self.given()),
            Outcome::Bool => Sort::Bool,
            Outcome::List => Sort::List(Box::new(Sort::Any)),
            Outcome::Text => Sort::Text,
        }
    }

    pub(super) fn gives_text(&self, call: Span) -> bool {
        self.recursion.results.get(&call) == Some(&Outcome::Text)
    }

    /// Warns if the term at `span` is a call that is sure to give something else than is `wanted`.
    pub(super) fn doubt(&mut self, span: Span, wanted: &Sort, in_words: &str) {
        let Some(&outcome) = self.recursion.results.get(&span).filter(|_| self.recursion.guess.is_none()) else {
            return;
        };
        let suits = matches!(
            (outcome, wanted),
            (_, Sort::Any)
                | (Outcome::Id | Outcome::Bool, Sort::Id(_) | Sort::Constant(_) | Sort::Bool)
                | (Outcome::List, Sort::List(_) | Sort::Table)
                | (Outcome::Text, Sort::Text)
        );
        if !suits && self.program.warnings.iter().all(|it| it.span() != span) {
            let found = self.sort_of_outcome(outcome);
            let problem = Problem::new(span, format!("expected {in_words}, so this never has a value"));
            self.program.warnings.push(problem.label(format!("this is {}", self.describe(&found))).warning());
        }
    }
}
