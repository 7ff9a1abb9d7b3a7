//! Carrying out the steps of a log, or some of them.

use miette::Diagnostic;
use rustc_hash::FxHashMap;
use thiserror::Error;

use super::log::{Log, LogError, Place, Step, Variant, hash};
use super::stepper::{Effort, Stepper};
use crate::analysis::Db;
use crate::drivers::journal::Journal;
use crate::drivers::selection::Chosen;
use crate::drivers::{Failure, Selection, Tally};
use crate::execution::Choice;
use crate::language::Program;
use crate::language::program::Rule;
use crate::spirv::{Environment, Module, binary};

#[derive(Debug, Error, Diagnostic)]
pub enum Mismatch {
    #[error("the log is for another input: that had the hash {0}, and this has {1}")]
    Input(String, String),
    #[error("step {0} needs the rule `{1}`, which is missing")]
    Missing(u32, String),
    #[error("step {0} needs the rule `{1}`, which has changed")]
    #[diagnostic(help("without `-r`, the rules are taken from the log"))]
    Changed(u32, String),
    #[error("step {0}, of the rule `{1}`, no longer applies")]
    #[diagnostic(help("a log that was edited on purpose is replayed as far as it goes if it has no `result`"))]
    Skipped(u32, String),
    #[error("all steps apply, but the result is not the one that the log records")]
    #[diagnostic(help("a log that was edited on purpose is replayed as far as it goes if it has no `result`"))]
    Result,
    #[error(transparent)]
    Log(#[from] LogError),
}

/// A log with its rules and its input.
pub struct Replayer<'a> {
    pub log: &'a Log,
    selection: &'a Selection<'a>,
    pub input: Module,
    environment: Option<Environment>,
    /// That of each step.
    rules: Vec<&'a Chosen<'a>>,
}

fn text_of<'a>(program: &'a Program, rule: &Rule) -> &'a str {
    let end = rule.variants.first().map_or(rule.span.end, |variant| variant.body.action_span.end);
    &program.sources[rule.span.file].text[rule.span.start..end]
}

/// Whether the rules that a log's steps name are in `program` as they are in `logged`.
pub fn check_unchanged(log: &Log, logged: &Program, program: &Program) -> Result<(), Mismatch> {
    let text = |program, name: &str| Some(text_of(program, Program::rule_named(program, name)?).split_whitespace());
    let has_changed =
        |step: &&Step| text(logged, &step.rule).zip(text(program, &step.rule)).is_some_and(|(a, b)| a.ne(b));
    log.steps.iter().find(has_changed).map_or(Ok(()), |step| Err(Mismatch::Changed(step.number, step.rule.clone())))
}

impl<'a> Replayer<'a> {
    pub fn new(
        log: &'a Log,
        selection: &'a Selection<'a>,
        mut input: Module,
        environment: Option<Environment>,
    ) -> Result<Replayer<'a>, Mismatch> {
        let own = hash(&binary::to_bytes(&input));
        if own != log.input {
            return Err(Mismatch::Input(log.input.clone(), own));
        }
        log.prepare(&mut input)?;
        let mutations = selection.mutations();
        let named: FxHashMap<&str, &Chosen> = mutations.map(|chosen| (chosen.rule.name.as_str(), chosen)).collect();
        let rule = |step: &Step| {
            named.get(&*step.rule).copied().ok_or_else(|| Mismatch::Missing(step.number, step.rule.clone()))
        };
        Ok(Replayer {
            log,
            selection,
            input,
            environment,
            rules: log.steps.iter().map(rule).collect::<Result<_, _>>()?,
        })
    }

    /// Carries out those of the steps with these indices that still apply.
    pub fn replay(&self, indices: impl IntoIterator<Item = usize>, keeps_journal: bool) -> Result<Variant, Failure> {
        let mut db = Db::new(self.input.clone(), self.environment);
        let journal = keeps_journal.then(|| Journal::open(&mut db.module));
        let mut stepper = Stepper::new(self.selection, db, 0, Tally { journal, ..Tally::up_to(u64::MAX) });
        for (step, chosen) in indices.into_iter().map(|index| (&self.log.steps[index], self.rules[index])) {
            let choice = |text: &String| match text.parse::<Place>() {
                Ok(place) => stepper.at(place).map(Choice::Place),
                Err(_) => Some(Choice::Text(text.clone())),
            };
            let is_enabled = |root| chosen.numbers_for(stepper.db().module.op(root)).any(|it| it == step.variant);
            let root = stepper.at(step.at).filter(|&root| is_enabled(root));
            let (Some(root), forced @ Some(_)) = (root, step.choices.iter().map(choice).collect()) else { continue };
            if let Some(found) = stepper.find((chosen, step.variant), root, forced, Effort::FULL)? {
                stepper.take(found, step.number, [&step.ids, &step.shared_ids])?;
            }
        }
        stepper.finish()
    }

    /// If the log is whole, whether a replay of all its steps is what it records.
    pub fn confirm(&self, variant: &Variant) -> Result<(), Mismatch> {
        let Some(result) = self.log.result.as_ref().filter(|it| it.steps == self.log.steps.len()) else {
            return Ok(());
        };
        let mut done = variant.steps.iter().map(|step| step.number);
        match self.log.steps.iter().find(|step| done.next() != Some(step.number)) {
            Some(step) => Err(Mismatch::Skipped(step.number, step.rule.clone())),
            None if hash(&binary::to_bytes(&variant.db.module)) == result.hash => Ok(()),
            None => Err(Mismatch::Result),
        }
    }
}
