//! `apply`: the directed rules in order, then simplification, then the checks on the result, each with its stages.

use super::check::{self, Finding};
use super::directed::{Pass, Round, Run};
use super::journal::Journal;
use super::selection::Rules;
use super::simplify::Simplifier;
use super::{Failure, Selection, Tally};
use crate::analysis::Db;
use crate::execution::Scratch;
use crate::execution::commit::Rewriter;
use crate::execution::worklist::Worklist;
use crate::language::{Duty, Program, Severity, Stage};
use crate::spirv::features::Feature;
use crate::transform::{Refusal, indices};

/// How many rounds may pass without the module getting smaller. One that shrinks it is free, since those must end, so
/// a chain of consequences can be of any length.
const MAX_ROUNDS: usize = 64;

pub struct Applied {
    pub db: Db,
    pub tally: Tally,
    pub added: Vec<Feature>,
    pub findings: Vec<Finding>,
    /// Why the module is not valid as the rules have left it.
    pub refusal: Option<Failure>,
    renumbers: bool,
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
        return Ok(Applied {
            db,
            tally: Tally::default(),
            added: Vec::new(),
            findings,
            refusal: None,
            renumbers: false,
        });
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
    if applied.refusal.is_none() {
        findings.extend(check::run(selection, &applied.db, &[None])?);
        // Checks may ask for facts, which know ids by their old numbers.
        if applied.renumbers {
            applied.db.module.can_renumber().then_some(()).ok_or(Refusal::Unnumberable)?;
            applied.db.module.renumber();
            applied.db.sync();
        }
    }
    Ok(Applied { findings, ..applied })
}

/// Carries out as many rewrites as the tally allows, and no checks.
pub fn rewrite(selection: &Selection, db: Db, seed: u64, mut tally: Tally) -> Result<Applied, Failure> {
    let mut rewriter = Rewriter::new(db);
    let [first, repeated, last] = &selection.stages;
    let (mut scratch, mut seeds) = (Scratch::default(), fastrand::Rng::with_seed(seed));
    let mut run = Run { selection, rewriter: &mut rewriter, tally: &mut tally, scratch: &mut scratch };
    once(&mut run, first, || seeds.u64(..))?;
    until_settled(&mut run, repeated)?;
    once(&mut run, last, || 0)?;
    rewriter.remove_abandoned()?;
    if !tally.fired.is_empty() {
        indices::hide_negative_constants(&mut rewriter.editor);
    }
    let refusal = rewriter.verify().err().map(|refusal| Failure::of_refusal(selection.program, refusal));
    let renumbers = rewriter.renumbers();
    // A later rule may have removed it again.
    let features = &rewriter.editor.db.features;
    rewriter.added.retain(|&it| !matches!(it, Feature::Capability(capability) if !features.has_capability(capability)));
    Ok(Applied { db: rewriter.editor.db, tally, added: rewriter.added, findings: Vec::new(), refusal, renumbers })
}

/// Runs each rule of a stage once.
fn once(run: &mut Run, rules: &Rules, mut seed: impl FnMut() -> u64) -> Result<(), Failure> {
    if rules.all.is_empty() {
        return Ok(());
    }
    let mut worklist = Worklist::new(&mut run.rewriter.editor.db, &rules.tree, rules.all.iter().map(|it| it.feed));
    for (place, chosen) in rules.all.iter().enumerate() {
        run.scratch.seed(seed());
        Pass { chosen, place, round: Round::Only }.run(run, &mut worklist)?;
    }
    Ok(())
}

/// The `repeated` rules and simplification take turns until nothing changes.
fn until_settled(run: &mut Run, rules: &Rules) -> Result<(), Failure> {
    let mut simplifier = run.selection.simplifying.as_ref().map(|index| Simplifier::new(index, run.rewriter.db()));
    if rules.all.is_empty() && simplifier.is_none() {
        return Ok(());
    }
    let mut worklist = Worklist::new(&mut run.rewriter.editor.db, &rules.tree, rules.all.iter().map(|it| it.feed));
    // For each rule, the number of rewrites when it last started.
    let mut started = vec![None; rules.all.len()];
    let (mut least_size, mut spent) = (run.rewriter.db().module.word_count(), 0);
    loop {
        let (rewrites, size) = (run.tally.rewrites, run.rewriter.db().module.word_count());
        let round = if spent + 1 == MAX_ROUNDS { Round::Last } else { Round::Repeated };
        for ((place, chosen), started) in rules.all.iter().enumerate().zip(&mut started) {
            if started.replace(run.tally.rewrites) != Some(run.tally.rewrites) {
                run.tally.forget_skips(chosen.id);
                Pass { chosen, place, round }.run(run, &mut worklist)?;
                if round == Round::Last
                    && *started != Some(run.tally.rewrites)
                    && chosen.rule.duty == Some(Duty::Optional)
                {
                    run.tally.spend_budget(chosen.id);
                }
            }
        }
        simplifier.iter_mut().try_for_each(|simplifier| simplifier.run(run, &mut worklist, round))?;
        match run.rewriter.db().module.word_count() {
            _ if run.tally.rewrites == rewrites || round == Round::Last => return Ok(()),
            new if new < least_size => (least_size, spent) = (new, 0),
            new => spent += usize::from(new >= size),
        }
    }
}
