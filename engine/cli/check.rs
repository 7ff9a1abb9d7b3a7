//! `rewrite check`.

use std::path::Path;

use miette::{Report, Result, bail};
use serde_json::json;

use super::arguments::{Check, Common};
use super::console::{self, Console};
use super::findings::{self, Shown};
use super::{Status, guarded, in_parallel, inputs, rules};
use crate::analysis::Db;
use crate::drivers::{Selection, check};
use crate::language::{Purpose, Severity, Stage};
use crate::text::counted;

pub fn run(arguments: &Check, common: &Common, console: &Console) -> Result<Status> {
    let program = rules::compile(&arguments.rules, Purpose::Running, console)?;
    let selection = rules::select(&program, common)?;
    if selection.checks.all.is_empty() {
        bail!("the rules have no `check`");
    }
    let files = inputs::find_all(&arguments.inputs, console)?;
    let outcomes = in_parallel(&files, common.jobs, &console.progress(files.len() as u64), |file| {
        guarded(|| examine(file, &selection, common))
    })?;

    let (mut modules, mut errors, mut all) = (Vec::new(), 0, 0);
    for (file, outcome) in files.iter().zip(&outcomes) {
        let (shown, error) = (outcome.as_ref().ok().map(|it| &it.0), outcome.as_ref().err());
        let findings = shown.into_iter().flat_map(|shown| &shown.diagnostics).filter(|_| !console.is_json);
        findings.chain(error).for_each(|report| console.report(report.as_ref()));
        (errors, all) = (errors + outcome.as_ref().map_or(0, |it| it.1), all + shown.map_or(0, |it| it.json.len()));
        let (findings, error) = (shown.map_or(&[][..], |it| &it.json), error.map(|it| console::to_json(it.as_ref())));
        modules.push(json!({ "input": inputs::display(file), "findings": findings, "error": error }));
    }
    let read = outcomes.iter().filter(|outcome| outcome.is_ok()).count();
    if console.is_json {
        console.answer(&format!("{:#}", json!({ "modules": modules })));
    } else if read > 0 {
        let (errors, warnings) = (counted(errors, "error"), counted(all - errors, "warning"));
        console.remark(&format!(
            "{errors} and {warnings} from {} in {}",
            counted(selection.checks.all.len(), "check"),
            counted(read, "module")
        ));
    }
    Ok(if read < files.len() {
        Status::Failed
    } else if errors > 0 {
        Status::No
    } else {
        Status::Done
    })
}

/// With the number of errors.
fn examine(file: &Path, selection: &Selection, common: &Common) -> Result<(Shown, usize)> {
    let (db, name) =
        (Db::new(inputs::read_module(file, common.target_env)?.module, common.target_env), inputs::display(file));
    let found = check::run(selection, &db, &[Some(Stage::First), None])
        .map_err(|failure| Report::new(failure).wrap_err(format!("can't check `{name}`")))?;
    let errors = found.iter().filter(|finding| finding.severity == Severity::Error).count();
    Ok((findings::show(&found, &[], selection, &db, &name), errors))
}
