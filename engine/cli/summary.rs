//! What `apply` says of its work.

use std::collections::{BTreeMap, BTreeSet};

use miette::Report;
use serde_json::{Value, json};

use super::faults::Fault;
use super::findings::Shown;
use super::{Status, console, records};
use crate::drivers::Tally;
use crate::drivers::diff::Size;
use crate::drivers::omissions::Omission;
use crate::language::{Program, RuleId};
use crate::spirv::features::Feature;
use crate::text::counted;

/// What became of one module.
pub struct Outcome {
    pub input: String,
    pub output: Option<String>,
    pub status: Status,
    pub error: Option<Report>,
    pub before: Size,
    pub after: Size,
    pub tally: Tally,
    pub added: Vec<Feature>,
    pub findings: Shown,
    /// The diff and the story, as text and as further fields of the JSON.
    pub told: String,
    pub details: Vec<(&'static str, Value)>,
    pub misses: Vec<Report>,
    /// The omissions, and in the end all that is to be told.
    pub faults: Vec<Fault>,
}

impl Outcome {
    pub fn new(input: String) -> Outcome {
        let (before, after, tally, added, findings, told, details, misses, faults) = Default::default();
        Outcome {
            input,
            output: None,
            status: Status::Done,
            error: None,
            before,
            after,
            tally,
            added,
            findings,
            told,
            details,
            misses,
            faults,
        }
    }
}

pub fn omission_json(omission: &Omission, program: &Program) -> Value {
    json!({
        "rule": program.rules[omission.rule].name,
        "message": omission.message(program),
        "reason": omission.reason.to_string(),
        "instruction": omission.instruction,
        "position": omission.position,
        "source": omission.source.as_ref().map(|it| json!({ "file": it.file, "line": it.line })),
    })
}

pub struct Summary<'a> {
    pub program: &'a Program,
    pub outcomes: &'a [Outcome],
}

impl Summary<'_> {
    fn name(&self, rule: RuleId) -> &str {
        &self.program.rules[rule].name
    }

    /// `None` if the one module's error has said it all.
    pub fn to_text(&self, has_written_records: bool) -> Option<String> {
        let done = || self.outcomes.iter().filter(|outcome| outcome.status == Status::Done);
        let mut lines = vec![match self.outcomes {
            [only] if only.status != Status::Done => return None,
            [Outcome { input, output: Some(output), .. }] => format!("{input} -> {output}"),
            [only] => format!("{} (not written)", only.input),
            all => format!(
                "{} of {} written",
                done().filter(|it| it.output.is_some()).count(),
                counted(all.len(), "module")
            ),
        }];
        if done().next().is_none() && !self.outcomes.is_empty() {
            return lines.pop();
        }
        let mut tally = Tally::default();
        done().for_each(|outcome| tally.add(&outcome.tally));
        lines.extend(tally.fired.iter().map(|(&rule, count)| format!("{count:>8}  {}", self.name(rule))));
        if tally.fired.is_empty() {
            lines.push("  no rule fired".into());
        }
        for (&(rule, skip), &count) in &tally.skipped {
            lines.push(format!("  {} left {} alone: {skip}", self.name(rule), counted(count as usize, "match")));
        }
        if !tally.budgets_spent.is_empty() {
            let times = counted(tally.budgets_spent.values().sum::<u64>() as usize, "time");
            lines.push(format!("  simplification reached a budget {times}; `--explain` names the rules"));
        }
        if let records @ 1.. = done().map(|it| it.tally.records.len()).sum() {
            let advice = if has_written_records { "" } else { ", which `--records FILE` would write" };
            lines.push(format!("  {}{advice}", counted(records, "record")));
        }
        let added: BTreeSet<_> = done().flat_map(|outcome| &outcome.added).collect();
        lines.extend(added.iter().map(|feature| match feature {
            Feature::Version(version) => format!("  raised the version to {version}"),
            _ => format!("  added the {feature}"),
        }));
        let change = |measure: fn(Size) -> usize| {
            let (before, after) =
                done().fold((0, 0), |sum, it| (sum.0 + measure(it.before), sum.1 + measure(it.after)));
            format!("{before} -> {after}")
        };
        lines.push(format!("  {} instructions, {} bytes", change(|it| it.instructions), change(|it| it.bytes)));
        Some(lines.join("\n"))
    }

    pub fn to_json(&self) -> Vec<Value> {
        self.outcomes.iter().map(|outcome| self.module_json(outcome)).collect()
    }

    fn module_json(&self, outcome: &Outcome) -> Value {
        let mut fired: BTreeMap<&str, u64> = BTreeMap::new();
        outcome.tally.fired.iter().for_each(|(&rule, count)| *fired.entry(self.name(rule)).or_default() += count);
        let skipped = outcome.tally.skipped.iter();
        let skipped = skipped.map(
            |(&(rule, skip), count)| json!({ "rule": self.name(rule), "reason": skip.to_string(), "count": count }),
        );
        let size = |size: Size| (outcome.status != Status::Failed).then_some(size);
        let status = match outcome.status {
            Status::Done if outcome.output.is_none() => "shown",
            status => ["written", "rejected", "failed"][status as usize],
        };
        let mut object = json!({
            "input": outcome.input,
            "output": outcome.output,
            "status": status,
            "error": outcome.error.as_ref().map(|error| console::to_json(error.as_ref())),
            "before": size(outcome.before),
            "after": size(outcome.after),
            "fired": fired,
            "skipped": skipped.collect::<Vec<_>>(),
            "budgets_reached": outcome.tally.budgets_spent.values().sum::<u64>(),
            "added": outcome.added.iter().map(Feature::to_string).collect::<Vec<_>>(),
            "findings": outcome.findings.json,
            "warnings": [],
            "records": records::to_json(self.program, &outcome.tally.records),
        });
        outcome.details.iter().for_each(|(key, value)| object[key] = value.clone());
        object
    }
}
