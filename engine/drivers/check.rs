//! Running `check` rules.
//!
//! The rules run once for the instructions that are [alike](super::likeness), and again only if they reported
//! something or read more than those have in common.

use smallvec::SmallVec;

pub use super::finding::Finding;
use super::likeness::{Classes, is_general};
use super::selection::{Chosen, Rules};
use super::{Failure, Selection, consequences};
use crate::analysis::Db;
use crate::execution::builtins::Places;
use crate::execution::tree::Found;
use crate::execution::worklist::Feed;
use crate::execution::{Context, FUEL, Fault, Matcher, Origin, Scratch, builtins};
use crate::language::builtins::Builtin;
use crate::language::program::Variant;
use crate::language::settings::Options;
use crate::language::{Severity, Stage, Value};
use crate::spirv::Inst;
use crate::spirv::use_lists::Role;

const UNDECIDED: &str = "a condition of this check has no value here";

/// The findings in the module's order: at most one for each rule at each instruction, and none that another explains.
pub fn run(selection: &Selection, db: &Db, stages: &[Option<Stage>]) -> Result<Vec<Finding>, Failure> {
    run_at(selection, db, stages, None)
}

/// The same at only some instructions, which are in the module's order.
pub fn run_at(
    selection: &Selection,
    db: &Db,
    stages: &[Option<Stage>],
    places: Option<Vec<Inst>>,
) -> Result<Vec<Finding>, Failure> {
    if !selection.checks.all.iter().any(|chosen| stages.contains(&chosen.rule.stage)) {
        return Ok(Vec::new());
    }
    let (module, mut scratch) = (&db.module, Scratch::default());
    let mut places = places.unwrap_or_else(|| module.instructions().collect());
    // What an unknown instruction defines has no type to judge.
    if module.has_pinned_ids() {
        places.retain(|&at| {
            module.mentions(at).iter().all(|it| it.role == Role::Possible || module.definition(it.id).is_some())
        });
    }
    let matcher = Matcher::new(Context { sees_through: false, ..selection.context(db) }, &mut scratch);
    let mut search = Search { selection, db, stages, matcher, findings: Vec::new() };
    let classes = Classes::of(module, &places, db.is_incremental);
    search.by_surveys(Places { all: &places, unlike: &classes.firsts })?;
    search.by_likeness(&places, &classes)?;
    let mut findings = search.findings;
    // A fault leaves many questions without an answer.
    if findings.iter().any(|it| it.severity == Severity::Error) {
        findings.retain(|it| it.message != UNDECIDED);
    }
    consequences::remove(selection.program, module, &mut findings);
    Ok(findings)
}

struct Search<'a> {
    selection: &'a Selection<'a>,
    db: &'a Db,
    stages: &'a [Option<Stage>],
    matcher: Matcher<'a>,
    findings: Vec<Finding>,
}

impl Search<'_> {
    fn by_surveys(&mut self, places: Places) -> Result<(), Failure> {
        let mut sifted: Vec<(Builtin, Vec<Inst>)> = Vec::new();
        for chosen in self.selection.checks.all.iter().filter(|it| self.stages.contains(&it.rule.stage)) {
            let Feed::Lister(survey) = chosen.feed else { continue };
            let index = sifted.iter().position(|(own, _)| *own == survey).unwrap_or_else(|| {
                sifted.push((survey, builtins::sift(survey, self.db, places)));
                sifted.len() - 1
            });
            for &at in &sifted[index].1 {
                self.attempt(chosen, chosen.variants_for(self.db.module.op(at)), at)?;
            }
        }
        Ok(())
    }

    fn by_likeness(&mut self, places: &[Inst], classes: &Classes) -> Result<(), Failure> {
        let (module, Rules { all: checks, tree }) = (&self.db.module, &self.selection.checks);
        // For each class so far, the leaves that must be tried at all its members.
        let mut remaining: Vec<SmallVec<[u32; 4]>> = Vec::with_capacity(classes.firsts.len());
        for (&at, &class) in places.iter().zip(&classes.indices) {
            let known = remaining.get(class as usize);
            if known.is_some_and(SmallVec::is_empty) {
                continue;
            }
            let (is_first, mut particular) = (known.is_none(), SmallVec::new());
            let leaves = known.map_or_else(|| tree.find_in(self.db, at), |it| Found::from_slice(it));
            for own in leaves.chunk_by(|&a, &b| tree.leaf(a).rule == tree.leaf(b).rule) {
                let (chosen, count) = (&checks[tree.leaf(own[0]).rule], self.findings.len());
                if self.stages.contains(&chosen.rule.stage) {
                    let variants =
                        own.iter().map(|&leaf| tree.leaf(leaf).variant).filter(|it| it.may_match(module.op(at)));
                    let recording = module.reads.start();
                    let outcome = self.attempt(chosen, variants, at);
                    let is_particular =
                        module.reads.finish(recording, |reads| is_first && !is_general(module, at, reads));
                    outcome?;
                    if is_particular || self.findings.len() > count {
                        particular.extend_from_slice(own);
                    }
                }
            }
            remaining.extend(is_first.then_some(particular));
        }
        Ok(())
    }

    fn attempt<'v>(
        &mut self,
        chosen: &Chosen,
        variants: impl Iterator<Item = &'v Variant>,
        at: Inst,
    ) -> Result<(), Failure> {
        let finding = find(&mut self.matcher, chosen, variants, at, self.selection.tells_undecided);
        if let Some(finding) =
            finding.map_err(|it| Failure::of_rule(self.selection.program, chosen.id, it, self.db, at))?
        {
            self.findings.push(finding);
        }
        Ok(())
    }
}

fn objection(matcher: &mut Matcher, chosen: &Chosen, at: Inst) -> Result<Option<Finding>, Fault> {
    find(matcher, chosen, chosen.variants_for(matcher.cx().db.module.op(at)), at, |_| false)
}

#[inline]
fn find<'v>(
    matcher: &mut Matcher,
    chosen: &Chosen,
    variants: impl Iterator<Item = &'v Variant>,
    at: Inst,
    tells_undecided: fn(Severity) -> bool,
) -> Result<Option<Finding>, Fault> {
    let (mut report, mut doubt) = (None, None);
    for variant in variants {
        let (Some(severity), None) = (variant.body.severity, &report) else { break };
        matcher.search(variant, chosen.rule.needs, Origin::Inst(at), FUEL, |matcher| {
            report = Some((severity, matcher.message(variant)));
            true
        })?;
        if matcher.is_undecided() && tells_undecided(severity) {
            doubt = Some((Severity::Warning, (UNDECIDED.into(), Vec::new())));
        }
    }
    Ok(report.or(doubt).map(|(severity, (message, mut related))| {
        related.sort_unstable();
        related.dedup();
        related.retain(|&inst| inst != at);
        let is_invalid = severity == Severity::Invalid;
        let severity = if is_invalid { Severity::Error } else { severity };
        Finding { rule: chosen.id, severity, is_invalid, message, at, related }
    }))
}

/// Whether the same rule reports the same instruction in another state of the module, or under other options.
pub fn recurs(selection: &Selection, db: &Db, finding: &Finding) -> bool {
    let (mut scratch, at) = (Scratch::default(), finding.at);
    let mut matcher = Matcher::new(Context { sees_through: false, ..selection.context(db) }, &mut scratch);
    let mut own = selection.checks.all.iter().filter(|chosen| chosen.id == finding.rule && db.module.is_present(at));
    own.any(|chosen| !matches!(objection(&mut matcher, chosen, at), Ok(None)))
}

/// The settings that would each leave no error at a finding's instruction: a switch the other way, or a higher limit.
pub fn remedies(selection: &Selection, db: &Db, finding: &Finding) -> Vec<String> {
    let (program, at) = (selection.program, finding.at);
    let remedy = |(index, value): (usize, &Value)| {
        let (other, text) = match *value {
            Value::Bool(truth) => (Value::Bool(!truth), (!truth).to_string()),
            Value::Int(limit) => (Value::Int(limit.max(0) + i128::from(u32::MAX)), "MORE".into()),
            _ => return None,
        };
        let mut options: Options = selection.options.clone();
        options.values[index] = other;
        let (relaxed, mut scratch) = (selection.checks_with(options), Scratch::default());
        let mut matcher = Matcher::new(Context { sees_through: false, ..relaxed.context(db) }, &mut scratch);
        let mut found = relaxed.checks.all.iter().map(|chosen| objection(&mut matcher, chosen, at));
        let objects = |it: &Finding| it.rule == finding.rule || it.severity == Severity::Error;
        found
            .all(|it| it.is_ok_and(|it| !it.as_ref().is_some_and(objects)))
            .then(|| format!("{}={text}", program.options[index].name))
    };
    selection.options.values.iter().enumerate().filter_map(remedy).collect()
}
