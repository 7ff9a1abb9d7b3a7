//! `rewrite opt`: a command line of `spirv-opt`, as runs of bundled rules.

mod flags;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Parser;
use clap::error::{ContextKind, ErrorKind};
use miette::{Report, Result, bail, miette};

use self::flags::{Plan, Run};
use super::apply::{self, Job, attempt};
use super::arguments::{Apply, Common, OptCommandLine, Validation};
use super::console::{Console, Stream};
use super::summary::Outcome;
use super::validator::Validator;
use super::{Status, inputs, outputs, rules};
use crate::analysis::Db;
use crate::drivers::Selection;
use crate::files::is_standard;
use crate::language::settings::Options;
use crate::language::{Program, Purpose};

/// `words` are all the arguments but `opt`, with the program's name first.
pub fn run(words: Vec<OsString>) -> Result<Status> {
    let plan = Plan::of(words)?;
    let OptCommandLine { opt, common } =
        OptCommandLine::try_parse_from(&plan.rest).map_err(|error| refusal(&error, &plan.rest))?;
    let console = Console::new(&common);
    if opt.print_mapping {
        let all = if plan.runs.is_empty() && plan.remarks.is_empty() {
            flags::all().map(Plan::of).collect()
        } else {
            Ok(vec![plan])
        };
        all?.iter().flat_map(mapping).for_each(|line| console.answer(&line));
        return console.finish().map(|()| Status::Done);
    }
    let (input, Some(output)) = (opt.input.unwrap_or("-".into()), opt.output) else {
        bail!("name the output with `-o`")
    };
    if !common.only.is_empty() || !common.options.is_empty() {
        bail!(help = "`rewrite apply` takes them", "`opt` takes neither `--only` nor `--options`");
    }
    let compile = |run: &Run| rules::compile([&PathBuf::from(run.rules)], Purpose::Running, &console);
    let programs: Vec<Program> = plan.runs.iter().map(compile).collect::<Result<_>>()?;
    if let Some((name, _)) = common.set.iter().find(|(name, _)| !programs.iter().any(|it| declares(it, name))) {
        bail!(help = "`--print-mapping` shows the rules that they run", "none of these flags has the option `{name}`");
    }
    let validation =
        Validation { validate: opt.validate_after_all, validator_flag: plan.validator_flags, no_check: false };
    let applying = Apply { validation, ..Apply::default() };
    let mut module = inputs::read_module(&input, common.target_env)?.module;
    let validator = Validator { environment: common.target_env, flags: &applying.validation.validator_flag };
    // Each run validates its own result.
    if opt.validate_after_all
        && plan.runs.is_empty()
        && let Some(complaint) = validator.complaint(&module)?
    {
        console.fatal(
            miette!(help = complaint, "nothing is written for `{}`, since it is invalid", inputs::display(&input))
                .as_ref(),
        );
        return Ok(Status::No);
    }
    for (run, program) in plan.runs.iter().zip(&programs) {
        let (selection, mut outcome) = (select(run, program, &common)?, Outcome::new(inputs::display(&input)));
        let (job, before) = (Job::new(&selection, &applying, &common), module.clone());
        let db = Db::new(module, common.target_env);
        let result =
            attempt(&mut outcome, |outcome| apply::rewrite(db, &|| Ok(before.clone()), &job, outcome)).flatten();
        // Like spirv-opt, it says nothing if all is well.
        if result.is_none() || !outcome.faults.is_empty() || !outcome.findings.faults.is_empty() {
            let stream = if is_standard(&output) { Stream::Aside } else { Stream::Answer };
            apply::tell_faults(std::slice::from_mut(&mut outcome), stream, &console);
        }
        let Some(result) = result else { return Ok(outcome.status) };
        module = result;
    }
    outputs::write_module(&output, &module)?;
    console.finish().map(|()| Status::Done)
}

fn refusal(error: &clap::Error, words: &[OsString]) -> Report {
    let start = error.get(ContextKind::InvalidArg).filter(|_| error.kind() == ErrorKind::UnknownArgument);
    let is_it = |word: &&str| word.starts_with('-') && start.is_some_and(|it| word.starts_with(&it.to_string()));
    let Some(flag) = words.iter().filter_map(|word| word.to_str()).find(is_it) else { error.exit() };
    miette!(help = "`rewrite opt --print-mapping` lists the flags that have one", "`{flag}` has no equivalent")
}

fn declares(program: &Program, name: &str) -> bool {
    program.options.iter().any(|option| option.name == name)
}

fn select<'a>(run: &Run, program: &'a Program, common: &Common) -> Result<Selection<'a>> {
    let mut options = Options::defaults(program);
    for (name, value) in run.settings().iter().chain(common.set.iter().filter(|(name, _)| declares(program, name))) {
        options.set(program, name, value).map_err(|why| miette!("for `{}`: {why}", run.flags.join(" ")))?;
    }
    Selection::new(program, options, &[]).map_err(Report::msg)
}

fn mapping(plan: &Plan) -> impl Iterator<Item = String> {
    let line = |run: &Run| {
        let settings = run.settings().into_iter().map(|(name, value)| format!(" --set {name}={value}"));
        format!("{}: {}{}", run.flags.join(" "), run.rules, String::from_iter(settings))
    };
    plan.runs.iter().map(line).chain(plan.remarks.iter().cloned())
}
