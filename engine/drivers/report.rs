//! What a run has done, or why it could not go on.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU64;

use miette::Diagnostic;
use thiserror::Error;

use super::journal::{Event, Journal};
use super::omissions::Omission;
use crate::analysis::Db;
use crate::execution::plan::Skip;
use crate::execution::{FUEL, Fault, Record};
use crate::language::{Located, Problem, Program, RuleId};
use crate::spirv::names::Names;
use crate::spirv::{Inst, Module, disassemble};
use crate::transform::Refusal;

/// Counts for one module or for many. Rules are known by their index in the program.
#[derive(Default)]
pub struct Tally {
    pub fired: BTreeMap<RuleId, u64>,
    pub skipped: BTreeMap<(RuleId, Skip), u64>,
    /// The first of those that the user must hear of.
    pub omissions: Vec<Omission>,
    /// How much more each rule that has run may make.
    pub room: BTreeMap<RuleId, Room>,
    /// How often each rule used up a budget.
    pub budgets_spent: BTreeMap<RuleId, u64>,
    /// How often each `optional` rule passed a limit of one match.
    pub overruns: BTreeMap<RuleId, u32>,
    pub records: Vec<Record>,
    /// What those are known by that were emitted within a `once`.
    pub emitted_once: BTreeSet<NonZeroU64>,
    /// How many rewrites were carried out, how many may be, and the one that reached that limit.
    pub rewrites: u64,
    pub limit: u64,
    pub last: Option<Event>,
    pub journal: Option<Journal>,
}

#[derive(Clone, Copy)]
pub struct Room {
    pub limit: usize,
    pub used: usize,
}

impl Tally {
    pub fn up_to(limit: u64) -> Tally {
        Tally { limit, ..Tally::default() }
    }

    /// Counts a rewrite that is about to be carried out. False if it must not be.
    pub fn fire(&mut self, rules: &[RuleId], module: &Module, at: Inst) -> bool {
        if self.rewrites == self.limit {
            return false;
        }
        self.rewrites += 1;
        rules.iter().for_each(|&rule| *self.fired.entry(rule).or_default() += 1);
        if self.rewrites == self.limit {
            self.last = Some(Event::new(rules, module, at, &Names::friendly(module)));
        }
        if let Some(journal) = &mut self.journal {
            journal.attribute(module);
            journal.events.push(Event::new(rules, module, at, &journal.names));
        }
        true
    }

    pub fn emit(&mut self, once: Option<NonZeroU64>, record: Record) {
        self.records.extend(once.is_none_or(|key| self.emitted_once.insert(key)).then_some(record));
    }

    /// Gives how often the rule has left a match alone for this reason.
    pub fn skip(&mut self, rule: RuleId, skip: Skip) -> u64 {
        *self.skipped.entry((rule, skip)).and_modify(|count| *count += 1).or_insert(1)
    }

    /// To be called before a rule runs again: only the matches that remain in the end were left alone.
    pub fn forget_skips(&mut self, rule: RuleId) {
        self.skipped.retain(|&(own, _), _| own != rule);
        self.omissions.retain(|it| it.rule != rule);
    }

    pub fn spend_budget(&mut self, rule: RuleId) {
        *self.budgets_spent.entry(rule).or_default() += 1;
    }

    pub fn add(&mut self, other: &Tally) {
        other.fired.iter().for_each(|(&rule, count)| *self.fired.entry(rule).or_default() += count);
        other.skipped.iter().for_each(|(&key, count)| *self.skipped.entry(key).or_default() += count);
        other.budgets_spent.iter().for_each(|(&rule, count)| *self.budgets_spent.entry(rule).or_default() += count);
    }
}

#[derive(Debug, Error, Diagnostic)]
pub enum Failure {
    #[error(transparent)]
    #[diagnostic(transparent)]
    Rule(Box<Located>),
    #[error(transparent)]
    Refusal(#[from] Refusal),
    /// A rule has changed types, and none has mended what no longer suits them.
    #[error(transparent)]
    #[diagnostic(transparent)]
    Misfit(Box<Located>),
}

impl Failure {
    /// Whether the answer is no, as opposed to there being none.
    pub fn is_refusal(&self) -> bool {
        use Refusal::{Unconvertible, Unnumberable, Unsuited};
        matches!(self, Failure::Misfit(_) | Failure::Refusal(Unsuited { .. } | Unconvertible(_) | Unnumberable))
    }

    /// Points at the rule that a refusal names, if it names one.
    pub fn of_refusal(program: &Program, refusal: Refusal) -> Failure {
        let Refusal::Unsuited { instruction, rule: Some(rule) } = refusal else { return refusal.into() };
        let rule = &program.rules[rule];
        let message = format!(
            "`{}` changed a type or a function's parameters, and left `{instruction}`, which doesn't suit that",
            rule.name
        );
        let help = "a later rule must replace it; `!fits` finds such instructions, and `--diff` shows the module as it is \
left, where a member that has gone has an index past the end";
        Failure::Misfit(Problem::new(rule.span, message).help(help.to_string()).locate(&program.sources).into())
    }

    /// Names the rule that has taken the module past a limit.
    pub fn of_limit(program: &Program, rule: RuleId, refusal: Refusal) -> Failure {
        match Failure::of_refusal(program, refusal) {
            failure if failure.is_refusal() => failure,
            limit => {
                let rule = &program.rules[rule];
                Failure::Rule(
                    Problem::new(rule.span, format!("in `{}`: {limit}", rule.name)).locate(&program.sources).into(),
                )
            }
        }
    }

    /// A rule could not go on at an instruction.
    pub fn of_rule(program: &Program, rule: RuleId, fault: Fault, db: &Db, at: Inst) -> Failure {
        let rule = &program.rules[rule];
        let message = match fault {
            Fault::Error(message) | Fault::Limit(message) => message,
            Fault::OutOfFuel => format!("one match takes more work than the limit of {FUEL} steps"),
        };
        let line = disassemble::instruction(&db.module, at, &Names::friendly(&db.module));
        let problem = Problem::new(rule.span, format!("in `{}`: {message}", rule.name));
        Failure::Rule(Box::new(problem.help(format!("it was matching `{line}`")).locate(&program.sources)))
    }
}
