//! `rewrite replay`, and what `shrink` shares with it.

use miette::{Report, Result, miette};
use serde_json::json;

use super::arguments::{Common, Logged, Replay};
use super::console::Console;
use super::{Status, inputs, outputs, rules};
use crate::drivers::Selection;
use crate::drivers::fuzz::Variant;
use crate::drivers::fuzz::log::Log;
use crate::drivers::fuzz::replay::{Replayer, check_unchanged};
use crate::files;
use crate::language::settings::Options;
use crate::language::{Origin, Purpose};
use crate::text::{self, counted};

const MAX_LOG_BYTES: usize = 256 << 20;

pub fn run(Replay { logged }: &Replay, common: &Common, console: &Console) -> Result<Status> {
    with_log(logged, common, |replayer, _, variant| {
        outputs::write_module(&logged.output, &variant.db.module)?;
        let mut applied = variant.steps.iter().map(|step| step.number).peekable();
        let numbers = replayer.log.steps.iter().map(|step| step.number);
        let skipped: Vec<u32> = numbers.filter(|number| applied.next_if_eq(number).is_none()).collect();
        if console.is_json {
            let tell = if files::is_standard(&logged.output) { Console::aside } else { Console::answer };
            tell(console, &format!("{:#}", json!({ "applied": variant.steps.len(), "skipped": skipped })));
        }
        console.remark(&format!("{} applied, {} skipped", counted(variant.steps.len(), "step"), skipped.len()));
        Ok(Status::Done)
    })
}

/// Reads a log with its rules and its input, and replays it.
pub fn with_log(
    arguments: &Logged,
    common: &Common,
    job: impl FnOnce(&Replayer, &Selection, Variant) -> Result<Status>,
) -> Result<Status> {
    let name = inputs::display(&arguments.log);
    let unread = |error: Report| error.wrap_err(format!("can't read the log `{name}`"));
    let unfit = |error| Report::new(error).wrap_err(format!("can't replay `{name}`"));
    let bytes = files::read(&arguments.log, MAX_LOG_BYTES).map_err(|error| unread(miette!(files::reason(&error))))?;
    let log = Log::parse(&text::decode(&bytes)).map_err(|error| unread(error.into()))?;
    let sources = log.sources().map_err(|error| unread(error.into()))?;
    let mut program = rules::compile_sources(sources.clone(), Purpose::Replaying)?;
    if !arguments.rules.is_empty() {
        let mut given = rules::mutation_sources(&arguments.rules)?;
        given.extend(sources.into_iter().filter(|source| source.origin == Origin::Donor));
        let logged = std::mem::replace(&mut program, rules::compile_sources(given, Purpose::Fuzzing)?);
        check_unchanged(&log, &logged, &program).map_err(unfit)?;
    }
    let mut options = Options::defaults(&program);
    options.set_all(&program, &log.settings).map_err(|why| unread(miette!(why)))?;
    let logged = log.target_env.as_deref().map(str::parse).transpose().map_err(|why: String| unread(miette!(why)))?;
    let (selection, environment) = (Selection::of(&program, options, |_| true), logged.or(common.target_env));
    let input = inputs::read_module(&arguments.input, environment)?.module;
    let replayer = Replayer::new(&log, &selection, input, environment).map_err(unfit)?;
    let variant = replayer.replay(0..log.steps.len(), false)?;
    replayer.confirm(&variant).map_err(unfit)?;
    job(&replayer, &selection, variant)
}
