//! `apply`: the directed rules in order, then simplification, then the checks on the result, each with its stages.

use super::check::{self, Finding};
use super::directed::Pass;
use super::journal::Journal;
use super::simplify::Simplifier;
use super::{Failure, Selection, Tally};
use crate::analysis::Db;
use crate::execution::commit::Rewriter;
use crate::language::{Duty, Program, Severity, Stage};
use crate::spirv::features::Feature;

/// How often the `repeated` rules and simplification take turns.
const MAX_ROUNDS: usize = 64;

pub struct Applied {
    pub db: Db,
    pub tally: Tally,
    pub added: Vec<Feature>,
    pub findings: Vec<Finding>,
}

impl Applied {
    /// Whether a rule of this name has rewritten or reported anything.
    pub fn has_fired(&self, program: &Program, name: &str) -> bool {
        let mut active = self.tally.fired.keys().chain(self.findings.iter().map(|finding| &finding.rule));
        active.any(|&rule| program.rules[rule].name == name)
    }

    pub fn has_errors(&self) -> bool {
        self.findings.iter().any(|finding| finding.severity == Severity::Error)
    }
}

pub fn apply(selection: &Selection, mut db: Db, seed: u64, keeps_journal: bool) -> Result<Applied, Failure> {
    let mut findings = check::run(selection, &db, &[Some(Stage::First)])?;
    if findings.iter().any(|finding| finding.severity == Severity::Error) {
        return Ok(Applied { db, tally: Tally::default(), added: Vec::new(), findings });
    }
    let journal = keeps_journal.then(|| Journal::open(&mut db.module));
    let mut applied = rewrite(selection, db, seed, Tally { journal, ..Tally::up_to(u64::MAX) })?;
    applied.tally.journal.iter_mut().for_each(|journal| journal.attribute(&applied.db.module));
    // A warning is shown in the result, which may have lost what it was about.
    let module = &applied.db.module;
    findings.retain_mut(|finding| {
        finding.related.retain(|&inst| module.is_present(inst));
        module.is_present(finding.at)
    });
    findings.extend(check::run(selection, &applied.db, &[None])?);
    Ok(Applied { findings, ..applied })
}

/// Carries out as many rewrites as the tally allows, and no checks.
pub fn rewrite(selection: &Selection, db: Db, seed: u64, mut tally: Tally) -> Result<Applied, Failure> {
    let mut rewriter = Rewriter::new(db);
    let mut seeds = fastrand::Rng::with_seed(seed);
    let of_stage = |stage: Option<Stage>| selection.directed.iter().filter(move |chosen| chosen.rule.stage == stage);
    let pass = |chosen| Pass { selection, chosen, seed: 0, is_last_round: false };
    of_stage(None)
        .try_for_each(|chosen| Pass { seed: seeds.u64(..), ..pass(chosen) }.run(&mut rewriter, &mut tally))?;

    let mut simplifier = selection.simplifying.as_ref().map(|index| Simplifier::new(selection, index, &rewriter));
    // Each with the number of rewrites when it last started.
    let mut repeated: Vec<_> = of_stage(Some(Stage::Repeated)).map(|chosen| (chosen, None)).collect();
    for round in 1..=MAX_ROUNDS {
        let before = tally.rewrites;
        for (chosen, started) in &mut repeated {
            if started.replace(tally.rewrites) != Some(tally.rewrites) {
                tally.forget_skips(chosen.number);
                Pass { is_last_round: round == MAX_ROUNDS, ..pass(chosen) }.run(&mut rewriter, &mut tally)?;
                if round == MAX_ROUNDS && *started != Some(tally.rewrites) && chosen.rule.duty == Some(Duty::Optional) {
                    tally.spend_budget(chosen.number);
                }
            }
        }
        simplifier
            .iter_mut()
            .try_for_each(|simplifier| simplifier.run(&mut rewriter, &mut tally, round == MAX_ROUNDS))?;
        if tally.rewrites == before {
            break;
        }
    }
    of_stage(Some(Stage::Last)).try_for_each(|chosen| pass(chosen).run(&mut rewriter, &mut tally))?;
    if tally.rewrites < tally.limit {
        rewriter.verify()?;
    }
    Ok(Applied { db: rewriter.editor.db, tally, added: rewriter.added, findings: Vec::new() })
}
