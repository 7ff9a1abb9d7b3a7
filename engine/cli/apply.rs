//! `rewrite apply`.

use std::path::Path;

use miette::{Report, Result, miette};
use serde_json::json;

use super::arguments::{Apply, Common};
use super::console::Console;
use super::outputs::Outputs;
use super::summary::{Outcome, Size, Summary};
use super::{Status, findings, guarded, in_parallel, inputs, rules};
use crate::drivers::Selection;
use crate::drivers::apply::apply;
use crate::matching::View;

pub fn run(arguments: &Apply, common: &Common, console: &Console) -> Result<Status> {
    let program = rules::compile([&arguments.rules].into_iter().chain(&arguments.more_rules))?;
    let selection = rules::select(&program, common)?;
    let outputs = Outputs::new(&arguments.inputs, arguments.output.as_deref(), arguments.in_place)?;
    let files = inputs::find(&arguments.inputs, arguments.output.as_deref())?;
    let outcomes = in_parallel(&files, common.jobs, |file| {
        let mut outcome = Outcome::new(inputs::display(file));
        if let Err(error) = guarded(|| rewrite(file, &selection, &outputs, common, &mut outcome)) {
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

fn rewrite(
    file: &Path,
    selection: &Selection,
    outputs: &Outputs,
    common: &Common,
    outcome: &mut Outcome,
) -> Result<()> {
    let (input, name) = (inputs::read_module(file, common.target_env)?, &outcome.input);
    outcome.before = Size::of(&input.module);
    let applied = apply(selection, View::new(input.module, common.target_env), common.seed)
        .map_err(|failure| Report::new(failure).wrap_err(format!("can't rewrite `{name}`")))?;
    let module = &applied.view.module;
    outcome.after = Size::of(module);
    outcome.findings = findings::show(&applied.findings, selection.program, module, name);
    if applied.has_errors() {
        (outcome.status, outcome.error) =
            (Status::No, Some(miette!("nothing is written for `{name}`, since a check failed")));
    } else {
        let path = outputs.path_for(file);
        // Text keeps its comments, and a binary its date, if there is nothing to change.
        if !(matches!(outputs, Outputs::InPlace) && applied.tally.fired.is_empty()) {
            outputs.write(&path, module, input.is_text)?;
        }
        outcome.output =
            Some(if outputs.is_standard() { "standard output".into() } else { path.display().to_string() });
    }
    (outcome.tally, outcome.added) = (applied.tally, applied.added);
    Ok(())
}
