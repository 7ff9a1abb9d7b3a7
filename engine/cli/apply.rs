//! `rewrite apply`.

use std::path::Path;

use miette::{Report, Result, miette};
use serde_json::json;

use super::arguments::{Apply, Common};
use super::console::Console;
use super::findings::Cause;
use super::outputs::Outputs;
use super::summary::{Outcome, Size, Summary};
use super::validator::Validator;
use super::{Status, findings, guarded, in_parallel, inputs, rules};
use crate::drivers::Selection;
use crate::drivers::apply::{Applied, apply};
use crate::drivers::blame::blame;
use crate::drivers::check::{Finding, recurs};
use crate::matching::View;

/// Finding the rule behind a finding takes several runs, so it is done for only this many.
const MOST_BLAMED: usize = 20;

pub fn run(arguments: &Apply, common: &Common, console: &Console) -> Result<Status> {
    let program = rules::compile([&arguments.rules].into_iter().chain(&arguments.more_rules))?;
    let selection = rules::select(&program, common)?;
    let outputs = Outputs::new(&arguments.inputs, arguments.output.as_deref(), arguments.in_place)?;
    let files = inputs::find(&arguments.inputs, arguments.output.as_deref())?;
    let validator =
        arguments.validate.then_some(Validator { environment: common.target_env, flags: &arguments.validator_flag });
    let job = Job { selection: &selection, outputs: &outputs, validator, common };
    let outcomes = in_parallel(&files, common.jobs, |file| {
        let mut outcome = Outcome::new(inputs::display(file));
        if let Err(error) = guarded(|| rewrite(file, &job, &mut outcome)) {
            (outcome.status, outcome.error) = (Status::Failed, Some(error));
        }
        outcome
    })?;

    for outcome in &outcomes {
        let findings = outcome.findings.diagnostics.iter().filter(|_| !console.is_json);
        findings.chain(&outcome.error).for_each(|report| console.report(report.as_ref()));
    }
    let summary = Summary { program: &program, outcomes: &outcomes };
    if console.is_json {
        let text = format!("{:#}", json!({ "modules": summary.to_json() }));
        if outputs.is_standard() { console.aside(&text) } else { console.answer(&text) }
    } else if let Some(text) = summary.to_text() {
        console.remark(&text);
    }
    Ok(outcomes.iter().map(|outcome| outcome.status).max().unwrap_or(Status::Done))
}

struct Job<'a> {
    selection: &'a Selection<'a>,
    outputs: &'a Outputs,
    validator: Option<Validator<'a>>,
    common: &'a Common,
}

fn rewrite(file: &Path, job: &Job, outcome: &mut Outcome) -> Result<()> {
    let Job { selection, outputs, common, .. } = *job;
    let (input, name) = (inputs::read_module(file, common.target_env)?, &outcome.input);
    let original = || -> Result<View> { Ok(View::new(input.stored.load()?, common.target_env)) };
    let module = input.module;
    outcome.before = Size::of(&module);
    let applied = apply(selection, View::new(module, common.target_env), common.seed)
        .map_err(|failure| Report::new(failure).wrap_err(format!("can't rewrite `{name}`")))?;
    let module = &applied.view.module;
    outcome.after = Size::of(module);
    if !applied.findings.is_empty() {
        let causes = causes(job, &original()?, &applied)?;
        outcome.findings = findings::show(&applied.findings, &causes, selection, &applied.view, name);
    }
    outcome.error = match &job.validator {
        _ if applied.has_errors() => Some(miette!("nothing is written for `{name}`, since a check failed")),
        Some(validator) if let Some(complaint) = validator.complaint(module)? => {
            let cause = invalidity(job, validator, &original()?, &applied, complaint)?;
            Some(cause.wrap_err(format!("nothing is written for `{name}`, since the result is invalid")))
        }
        _ => None,
    };
    if outcome.error.is_some() {
        outcome.status = Status::No;
    } else {
        let path = outputs.path_for(file);
        // Text keeps its comments, and a binary its date, if there is nothing to change.
        if !(matches!(outputs, Outputs::InPlace) && applied.tally.fired.is_empty()) {
            outputs.write(&path, module, input.stored.is_text())?;
        }
        outcome.output =
            Some(if outputs.is_standard() { "standard output".into() } else { path.display().to_string() });
    }
    (outcome.tally, outcome.added) = (applied.tally, applied.added);
    Ok(())
}

/// Why the validator has a complaint against a result.
fn invalidity(
    job: &Job,
    validator: &Validator,
    input: &View,
    applied: &Applied,
    mut complaint: String,
) -> Result<Report> {
    if let Some(old) = validator.complaint(&input.module)? {
        let advice = "if it is valid by other rules, give `--target-env` or `--validator-flag`";
        return Ok(miette!(help = format!("{old}\n{advice}"), "the input is invalid already"));
    }
    let is_invalid =
        |view: &View| -> Result<bool> { Ok(validator.complaint(&view.module)?.map(|it| complaint = it).is_some()) };
    let event = blame(job.selection, input, job.common.seed, applied.tally.rewrites, is_invalid)?;
    let program = job.selection.program;
    Ok(match event.and_then(|event| event.problem(program, "makes a valid module invalid")) {
        Some(problem) => problem.help(complaint).locate(&program.sources).into(),
        None => miette!(complaint),
    })
}

/// For each finding on a result: whether the input had it, or else which rewrite brought it.
fn causes(job: &Job, input: &View, applied: &Applied) -> Result<Vec<Cause>> {
    let (selection, mut searches) = (job.selection, 0..MOST_BLAMED);
    let cause = |finding: &Finding| {
        if recurs(selection, input, finding) {
            return Ok(Cause::Input);
        }
        let has_it = |view: &View| -> Result<bool> { Ok(recurs(selection, view, finding)) };
        let event = searches.next().map(|_| blame(selection, input, job.common.seed, applied.tally.rewrites, has_it));
        let rules = event.transpose()?.flatten().into_iter().flat_map(|event| event.rules);
        Ok(Cause::Rules(rules.map(|rule| selection.program.rules[rule].name.clone()).collect()))
    };
    applied.findings.iter().map(cause).collect()
}
