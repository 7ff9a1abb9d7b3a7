//! `rewrite apply`.

use std::collections::BTreeSet;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use miette::{Report, Result, bail, miette};
use serde_json::json;

use super::arguments::{Apply, Common, Validation};
use super::console::{self, Console, Stream};
use super::faults::{Fault, Place};
use super::findings::{self, Cause};
use super::inputs::{Input, Stored};
use super::outputs::{self, Old, Outputs};
use super::summary::{self, Outcome, Summary};
use super::validator::Validator;
use super::{Status, changes, depfile, guarded, in_parallel, inputs, records, rules, telling};
use crate::analysis::Db;
use crate::drivers::apply::{Applied, apply};
use crate::drivers::blame::{MOST_BLAMED, blame};
use crate::drivers::check::{Finding, recurs};
use crate::drivers::diff::{Diff, Size};
use crate::drivers::journal::Journal;
use crate::drivers::omissions::Omission;
use crate::drivers::validity::{Breach, Guard, bundled_checks};
use crate::drivers::{Failure, Selection, misses, pipeline};
use crate::files;
use crate::language::{Program, Purpose, Severity};
use crate::spirv::Module;
use crate::text::{counted, escape_controls};

pub fn run(arguments: &Apply, common: &Common, console: &Console) -> Result<Status> {
    let sources = files::sources([&arguments.rules].into_iter().chain(&arguments.more_rules), false)?;
    // To free it would take a tenth of a short run.
    let program = ManuallyDrop::new(rules::compile_sources(sources.clone(), Purpose::Running)?);
    rules::warn(&program, console);
    program.check_names(&arguments.require).map_err(Report::msg)?;
    let traced = (arguments.explain && !common.only.is_empty())
        .then(|| rules::compile_sources(sources, Purpose::Tracing))
        .transpose()?;
    let mut selection = rules::select_judged(&program, common, &arguments.judging, &[])?;
    selection.simplifying.iter_mut().for_each(|index| index.takes_worst = arguments.worst_forms);
    let outputs = Outputs::new(&arguments.inputs, arguments.output.as_deref(), arguments.in_place)?;
    let files = outputs.each_once(inputs::find(&arguments.inputs, arguments.output.as_deref(), console)?);
    // A name that a depfile can't hold is refused before anything is written.
    let dependencies = dependencies(&files, &outputs, &program, arguments, common)?;
    let job = Job { traced: traced.as_ref(), ..Job::new(&selection, arguments, common) };
    let takes_stdout = outputs.is_standard() && job.writes();
    if takes_stdout && arguments.records.as_deref().is_some_and(files::is_standard) {
        bail!("the records and the module can't both go to standard output");
    }
    let mut outcomes = match arguments.pipeline {
        true => rewrite_pipeline(&files, &outputs, &job)?,
        false => in_parallel(&files, common.jobs, &console.progress(files.len() as u64), |file| {
            let mut outcome = Outcome::new(inputs::display(file));
            attempt(&mut outcome, |outcome| {
                let Input { module, stored } = inputs::read_module(file, common.target_env)?;
                let result = rewrite(Db::new(module, common.target_env), &|| stored.load(), &job, outcome)?;
                result.map_or(Ok(()), |module| write(file, &stored, &module, &outputs, &job, outcome))
            });
            outcome
        })?,
    };
    if let Some(path) = &arguments.depfile {
        let written = dependencies.iter().zip(&outcomes).filter(|it| it.1.output.is_some());
        outputs::write(path, written.map(|it| it.0.as_str()).collect::<String>().as_bytes(), Old::Expendable)?;
    }

    if let Some(path) = &arguments.records {
        let module = |it: &Outcome| {
            let records = (it.status == Status::Done).then(|| records::to_json(&program, &it.tally.records));
            json!({ "input": it.input, "records": records })
        };
        let text = format!("{:#}\n", json!({ "modules": Vec::from_iter(outcomes.iter().map(module)) }));
        outputs::write(path, escape_controls(&text).as_bytes(), Old::Expendable)?;
    }
    let is_aside = takes_stdout || arguments.records.as_deref().is_some_and(files::is_standard);
    let stream = if is_aside { Stream::Aside } else { Stream::Answer };
    Ok(report(&program, &mut outcomes, arguments.records.is_some(), stream, console))
}

/// Tells what has become of some modules.
pub fn report(
    program: &Program,
    outcomes: &mut [Outcome],
    has_written_records: bool,
    stream: Stream,
    console: &Console,
) -> Status {
    let modules = console.is_json.then(|| Summary { program, outcomes }.to_json());
    tell_faults(outcomes, stream, console);
    if let Some(modules) = modules {
        console.tell(stream, &format!("{:#}", json!({ "modules": modules })));
    } else if let Some(text) = (Summary { program, outcomes }).to_text(has_written_records) {
        console.remark(&text);
    }
    outcomes.iter().map(|outcome| outcome.status).max().unwrap_or(Status::Done)
}

pub fn tell_faults(outcomes: &mut [Outcome], stream: Stream, console: &Console) {
    for outcome in &mut *outcomes {
        if !console.is_json {
            Some(&outcome.told).filter(|told| !told.is_empty()).inspect(|told| console.show_changes(stream, told));
            outcome.misses.iter().for_each(|report| console.report(report.as_ref()));
            outcome.faults.append(&mut outcome.findings.faults);
        }
        outcome.faults.extend(outcome.error.take().map(Fault::of_error));
    }
    telling::tell(&Vec::from_iter(outcomes.iter().map(|it| (&*it.input, &*it.faults))), stream, console);
}

/// The line of the depfile for each input, if one is wanted.
fn dependencies(
    inputs: &[PathBuf],
    outputs: &Outputs,
    program: &Program,
    arguments: &Apply,
    common: &Common,
) -> Result<Vec<String>> {
    if arguments.depfile.is_none() {
        return Ok(Vec::new());
    }
    // A directory counts too, since it changes when it gains a file.
    let named = [&arguments.rules].into_iter().chain(&arguments.more_rules);
    let rules = program.sources.iter().map(|source| &source.key);
    let shared = BTreeSet::from_iter(rules.chain(named.filter(|it| it.is_dir())).chain(&common.options));
    let shared = Vec::from_iter(shared.into_iter().cloned());
    inputs.iter().map(|input| depfile::line(&outputs.path_for(input), input, &shared)).collect()
}

pub struct Job<'a> {
    selection: &'a Selection<'a>,
    validator: Option<Validator<'a>>,
    /// The same rules, for telling why those that `--only` names did not fire.
    traced: Option<&'a Program>,
    arguments: &'a Apply,
    common: &'a Common,
}

impl<'a> Job<'a> {
    pub fn new(selection: &'a Selection<'a>, arguments: &'a Apply, common: &'a Common) -> Job<'a> {
        let Validation { validate, validator_flag: flags, .. } = &arguments.validation;
        let validator = validate.then_some(Validator { environment: common.target_env, flags });
        Job { selection, validator, traced: None, arguments, common }
    }

    fn guard(&self) -> Guard<'a> {
        let Apply { strict, judging, validation, .. } = self.arguments;
        Guard {
            selection: self.selection,
            seed: self.common.seed,
            is_on: !validation.no_check && !validation.validate,
            is_strict: *strict || judging.deny_warnings,
            allowed: &judging.allow,
        }
    }

    fn writes(&self) -> bool {
        !self.arguments.diff && self.arguments.records.is_none()
            || self.arguments.output.is_some()
            || self.arguments.in_place
    }
}

/// Does a part of the job for one module, and notes why it fails.
pub fn attempt<T>(outcome: &mut Outcome, part: impl FnOnce(&mut Outcome) -> Result<T>) -> Option<T> {
    let error = match guarded(|| part(outcome)) {
        Ok(result) => return Some(result),
        Err(error) => error,
    };
    outcome.error = Some(error);
    if outcome.status == Status::Done {
        outcome.status = Status::Failed;
    }
    None
}

/// Stages that no longer suit one another would be worse than none, so all are written or none is.
fn rewrite_pipeline(files: &[PathBuf], outputs: &Outputs, job: &Job) -> Result<Vec<Outcome>> {
    let environment = job.common.target_env;
    let read =
        |file: &PathBuf| inputs::read_module(file, environment).map(|it| (Db::new(it.module, environment), it.stored));
    let (mut stages, stored): (Vec<Db>, Vec<Stored>) = files.iter().map(read).collect::<Result<_>>()?;
    pipeline::link(&mut stages)
        .map_err(|it| miette!("`{}` is no stage of this pipeline: {}", inputs::display(&files[it.index]), it.reason))?;
    let mut outcomes = Vec::from_iter(files.iter().map(|file| Outcome::new(inputs::display(file))));
    let rewritten = |((db, stored), outcome): ((Db, &Stored), _)| {
        attempt(outcome, |outcome| rewrite(db, &|| stored.load(), job, outcome)).flatten()
    };
    let results = Vec::from_iter(stages.into_iter().zip(&stored).zip(&mut outcomes).map(rewritten));
    let is_whole = results.iter().all(Option::is_some);
    for (index, module) in results.iter().enumerate().filter_map(|(index, it)| Some((index, it.as_ref()?))) {
        let outcome = &mut outcomes[index];
        if is_whole {
            attempt(outcome, |outcome| write(&files[index], &stored[index], module, outputs, job, outcome));
        } else {
            outcome.error = Some(miette!("nothing is written for `{}`, since another stage has failed", outcome.input));
            outcome.status = Status::No;
        }
    }
    Ok(outcomes)
}

/// Gives the result, unless it is refused. `load` gives the input again.
pub fn rewrite(
    mut db: Db,
    load: &dyn Fn() -> Result<Module>,
    job: &Job,
    outcome: &mut Outcome,
) -> Result<Option<Module>> {
    let (Job { selection, common, .. }, name, pipeline) = (job, &outcome.input.clone(), db.pipeline.clone());
    let original = || -> Result<Db> {
        let mut db = Db::new(load()?, common.target_env);
        db.pipeline.clone_from(&pipeline);
        Ok(db)
    };
    outcome.before = Size::of(&db.module);
    db.is_incremental = !job.arguments.exhaustive;
    job.guard().prepare(&mut db);
    let applied = apply(selection, db, common.seed, job.arguments.diff || job.arguments.explain);
    if applied.as_ref().is_err_and(Failure::is_refusal) {
        outcome.status = Status::No;
    }
    let explained = |failure| Report::new(failure).wrap_err(format!("can't rewrite `{name}`"));
    let mut applied = applied.map_err(explained)?;
    let breaches = job.guard().review(&mut applied, original)?;
    let is_broken = breaches.iter().any(|it| it.finding.severity == Severity::Error);
    if job.arguments.judging.deny_warnings {
        findings::deny_warnings(&mut applied.findings);
    }
    let refusal = applied.refusal.take();
    let module = &applied.db.module;
    outcome.after = Size::of(module);
    if !applied.findings.is_empty() {
        let causes = causes(job, &original()?, &applied)?;
        outcome.findings = findings::show(&applied.findings, &causes, selection, &applied.db, name);
    }
    let (broken, causes): (Vec<_>, Vec<_>) =
        breaches.into_iter().map(|Breach { finding, rules }| (finding, Cause::Breach(rules))).unzip();
    if !broken.is_empty() {
        let mut shown = findings::show(&broken, &causes, bundled_checks(), &applied.db, name);
        outcome.findings.faults.append(&mut shown.faults);
        outcome.findings.json.append(&mut shown.json);
    }
    if let Some(journal) = &applied.tally.journal {
        tell_of(job, journal, &original()?, &applied, outcome);
    }
    let (program, is_strict) = (selection.program, job.arguments.strict);
    let omissions = applied.tally.omissions.iter();
    let fault = |it: &Omission| {
        let rule = &program.rules[it.rule];
        let (instruction, number, source) = (it.instruction.clone(), it.position.map(|it| it + 1), it.source.clone());
        Fault {
            place: Some(Place { rule: rule.name.clone(), doc: rule.doc.clone(), instruction, number, source }),
            is_error: it.is_error(program, is_strict),
            message: it.message(program),
            report: Some(it.problem(program, name, is_strict).locate(&program.sources).into()),
        }
    };
    outcome.faults = omissions.clone().map(fault).collect();
    outcome.details.push(("warnings", omissions.clone().map(|it| summary::omission_json(it, program)).collect()));
    outcome.error = match &job.validator {
        _ if let Some(refusal) = refusal => Some(explained(refusal)),
        _ if let Some(rule) = job.arguments.require.iter().find(|rule| !applied.has_fired(selection.program, rule)) => {
            let help = format!("`--only {rule} --explain` tells why");
            Some(miette!(help = help, "nothing is written for `{name}`, since `{rule}` did not fire"))
        }
        _ if applied.has_errors() => Some(miette!("nothing is written for `{name}`, since a check failed")),
        _ if is_broken => Some(miette!("nothing is written for `{name}`, since the result is invalid")),
        _ if let Some(omission) = omissions.clone().find(|it| it.is_error(program, is_strict)) => {
            let rule = &program.rules[omission.rule].name;
            Some(miette!("nothing is written for `{name}`, since `{rule}` left its work unfinished"))
        }
        Some(validator) if let Some((validator, complaint)) = validator.judge(module, load)? => {
            let cause = invalidity(job, &validator, &original()?, &applied, complaint)?;
            Some(cause.wrap_err(format!("nothing is written for `{name}`, since the result is invalid")))
        }
        _ => None,
    };
    if outcome.error.is_some() {
        outcome.status = Status::No;
    }
    (outcome.tally, outcome.added) = (applied.tally, applied.added);
    Ok(outcome.error.is_none().then_some(applied.db.module))
}

fn write(
    file: &Path,
    stored: &Stored,
    module: &Module,
    outputs: &Outputs,
    job: &Job,
    outcome: &mut Outcome,
) -> Result<()> {
    if job.writes() {
        // Text keeps its comments, and a binary its date, if there is nothing to change.
        if !(matches!(outputs, Outputs::InPlace) && outcome.tally.fired.is_empty()) {
            outputs.write(file, stored, module)?;
        }
        outcome.output = Some(outputs::display(&outputs.path_for(file)));
    }
    Ok(())
}

/// Adds what `--diff` and `--explain` ask for.
fn tell_of(job: &Job, journal: &Journal, input: &Db, applied: &Applied, outcome: &mut Outcome) {
    let diff = Diff::new(job.selection.program, journal, [&input.module, &applied.db.module]);
    if job.arguments.explain {
        outcome.told += &changes::story(&diff, &outcome.input);
        outcome.details.push(("rewrites", changes::story_to_json(&diff)));
        let spent =
            applied.tally.budgets_spent.iter().map(|(&rule, &count)| (&job.selection.program.rules[rule].name, count));
        for (rule, count) in spent.clone() {
            outcome.told +=
                &format!("{}: {rule} used up a budget {}\n", outcome.input, counted(count as usize, "time"));
        }
        outcome.details.push(("budgets", spent.map(|(rule, count)| json!({ "rule": rule, "count": count })).collect()));
    }
    if job.arguments.diff {
        outcome.told += &changes::to_text(&diff, &outcome.input);
        outcome.details.push(("changes", changes::to_json(&diff)));
    }
    if let Some(traced) = job.traced {
        let idle =
            traced.rules.iter().filter(|it| job.common.only.contains(&it.name) && !applied.has_fired(traced, &it.name));
        let misses = idle.flat_map(|rule| misses::explain(traced, &job.selection.options, rule, input));
        outcome.misses = misses.map(|problem| problem.locate(&traced.sources).into()).collect();
        outcome.details.push(("misses", outcome.misses.iter().map(|miss| console::to_json(miss.as_ref())).collect()));
    }
}

/// Why the validator has a complaint against a result.
fn invalidity(
    job: &Job,
    validator: &Validator,
    input: &Db,
    applied: &Applied,
    mut complaint: String,
) -> Result<Report> {
    if let Some(old) = validator.complaint(&input.module)? {
        let advice = "if it is valid by other rules, give `--target-env` or `--validator-flag`";
        return Ok(miette!(help = format!("{old}\n{advice}"), "the input is invalid already"));
    }
    let is_invalid =
        |db: &mut Db| -> Result<bool> { Ok(validator.complaint(&db.module)?.map(|it| complaint = it).is_some()) };
    let event = blame(job.selection, input, job.common.seed, applied.tally.rewrites, is_invalid)?;
    let program = job.selection.program;
    Ok(match event.and_then(|event| event.problem(program, "makes a valid module invalid")) {
        Some(problem) => problem.help(complaint).locate(&program.sources).into(),
        None => miette!(complaint),
    })
}

/// For each finding on a result: whether the input had it, or else which rewrite brought it.
fn causes(job: &Job, input: &Db, applied: &Applied) -> Result<Vec<Cause>> {
    let (selection, mut searches) = (job.selection, 0..MOST_BLAMED);
    let cause = |finding: &Finding| {
        if recurs(selection, input, finding) {
            return Ok(Cause::Input);
        }
        let has_it = |db: &mut Db| -> Result<bool> { Ok(recurs(selection, db, finding)) };
        let event = searches.next().map(|_| blame(selection, input, job.common.seed, applied.tally.rewrites, has_it));
        let rules = event.transpose()?.flatten().into_iter().flat_map(|event| event.rules);
        Ok(Cause::Rules(rules.map(|rule| selection.program.rules[rule].name.clone()).collect()))
    };
    applied.findings.iter().map(cause).collect()
}
