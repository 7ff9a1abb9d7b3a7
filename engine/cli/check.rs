//! `rewrite check`.

use std::mem::ManuallyDrop;
use std::path::Path;

use miette::{Report, Result, bail};
use serde_json::json;

use super::arguments::{Check, Common, Judging};
use super::console::{self, Console, Stream};
use super::faults::Fault;
use super::findings::{self, Shown};
use super::{Status, guarded, in_parallel, inputs, rules, telling};
use crate::analysis::Db;
use crate::drivers::{Selection, check};
use crate::language::{Purpose, Stage};
use crate::text::counted;

pub fn run(arguments: &Check, common: &Common, console: &Console) -> Result<Status> {
    // To free them would take a tenth of a short run.
    let program = ManuallyDrop::new(rules::compile(&arguments.rules, Purpose::Running, console)?);
    let mut selection =
        ManuallyDrop::new(rules::select_judged(&program, common, &arguments.judging, &arguments.flags.0)?);
    if arguments.undecided {
        selection.tells_undecided = |_| true;
    }
    if selection.checks.all.is_empty() && arguments.judging.allow.is_empty() {
        bail!("the rules have no `check`");
    }
    let files = inputs::find_all(&arguments.inputs, console)?;
    let outcomes = in_parallel(&files, common.jobs, &console.progress(files.len() as u64), |file| {
        guarded(|| examine(file, &selection, common, &arguments.judging))
    })?;
    let (names, read) = (
        Vec::from_iter(files.iter().map(|file| inputs::display(file))),
        outcomes.iter().filter(|it| it.is_ok()).count(),
    );
    let (mut modules, mut faults) = (Vec::new(), Vec::new());
    for (name, outcome) in names.iter().zip(outcomes) {
        let error = outcome.as_ref().err().map(|it| console::to_json(it.as_ref()));
        let shown = outcome.unwrap_or_else(|error| Shown { faults: vec![Fault::of_error(error)], json: Vec::new() });
        modules.push(json!({ "input": name, "findings": shown.json, "error": error }));
        faults.push(shown.faults);
    }
    let findings = || faults.iter().flatten().filter(|it| it.place.is_some());
    let (errors, all) = (findings().filter(|it| it.is_error).count(), findings().count());
    faults.iter_mut().for_each(|all| all.retain(|it| !console.is_json || it.place.is_none()));
    telling::tell(
        &Vec::from_iter(names.iter().zip(&faults).map(|(name, all)| (&**name, &**all))),
        Stream::Answer,
        console,
    );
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

fn examine(file: &Path, selection: &Selection, common: &Common, judging: &Judging) -> Result<Shown> {
    let (db, name) =
        (Db::new(inputs::read_module(file, common.target_env)?.module, common.target_env), inputs::display(file));
    let mut found = check::run(selection, &db, &[Some(Stage::First), None])
        .map_err(|failure| Report::new(failure).wrap_err(format!("can't check `{name}`")))?;
    if judging.deny_warnings {
        findings::deny_warnings(&mut found);
    }
    Ok(findings::show(&found, &[], selection, &db, &name))
}
