//! The command line: arguments, files, threads, processes and printing.

mod apply;
mod arguments;
mod changes;
mod check;
mod command;
mod compare;
mod console;
mod depfile;
mod device;
mod faults;
mod find;
mod findings;
mod format;
mod fuzz;
mod hash;
mod inputs;
mod list;
mod lsp;
mod manual;
mod opt;
mod outputs;
mod prove;
mod records;
mod replay;
mod rules;
mod sarif;
mod shrink;
mod solver;
mod specialize;
mod stats;
mod summary;
mod telling;
mod test;
mod validator;
mod validator_flags;
pub(crate) mod vulkan;

use std::ffi::OsString;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use clap::Parser;
use indicatif::ProgressBar;
use miette::{IntoDiagnostic, Result, miette};

use self::arguments::{Arguments, Command, Format};
use self::console::Console;
use crate::language::COMPILING_STACK;

/// The interpreter of shaders and the prover recurse on the nesting of types and formulas. Pages that they never touch
/// cost nothing.
const INTERPRETING_STACK: usize = 64 << 20;

/// The exit status. Of several, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Done = 0,
    /// The answer is no.
    No = 1,
    /// The job could not be done.
    Failed = 2,
}

/// Does what the arguments of this process ask for.
pub fn run() -> ExitCode {
    // The shells of Windows leave wildcards to the program.
    let program = std::env::current_exe().map_or("rewrite".into(), OsString::from);
    ExitCode::from(run_with(&[program], wild::args_os().collect()))
}

/// The same for other arguments, of which the first is the program's name. `restart` is a command that starts the
/// program again. Gives the exit status.
pub fn run_with(restart: &[OsString], mut words: Vec<OsString>) -> u8 {
    let arguments = Arguments::parse_from(&words);
    let console = Console::new(&arguments.common);
    let answer = || match arguments.command {
        Command::Opt(_) => {
            words.iter().position(|word| word == "opt").map(|place| words.remove(place));
            opt::run(words)
        }
        _ => dispatch(&arguments, restart, &console),
    };
    let job = || guarded(|| answer().and_then(|status| console.finish().map(|()| status)));
    let stack = match arguments.command {
        Command::Compare(_) | Command::Test(_) | Command::Prove(_) => INTERPRETING_STACK,
        _ => COMPILING_STACK,
    };
    let outcome = stacker::maybe_grow(stack, stack, job);
    let status = outcome.unwrap_or_else(|error| {
        console.fatal(error.as_ref());
        Status::Failed
    });
    status as u8
}

fn dispatch(Arguments { command, common }: &Arguments, restart: &[OsString], console: &Console) -> Result<Status> {
    if matches!(common.format, Format::Line | Format::Sarif)
        && !matches!(command, Command::Apply(_) | Command::Check(_))
    {
        return Err(miette!("only `check` and `apply` have findings to print in that format"));
    }
    match command {
        Command::Apply(arguments) => apply::run(arguments, common, console),
        Command::Specialize(arguments) => specialize::run(arguments, common, console),
        Command::Opt(_) => unreachable!("it reads its arguments itself"),
        Command::Stats(arguments) => stats::run(arguments, restart, common, console),
        Command::StatsWorker { amd } => stats::serve(*amd, console),
        Command::Find(arguments) => find::run(arguments, common, console),
        Command::Check(arguments) => check::run(arguments, common, console),
        Command::Fuzz(arguments) => fuzz::run(arguments, common, console),
        Command::Replay(arguments) => replay::run(arguments, common, console),
        Command::Shrink(arguments) => shrink::run(arguments, common, console),
        Command::Compare(arguments) => compare::run(arguments, common, console),
        Command::Test(arguments) => test::run(arguments, common, console),
        Command::Prove(arguments) => prove::run(arguments, common, console),
        Command::List { rules } => list::run(rules, console),
        Command::Hash { inputs } => hash::run(inputs, common, console),
        Command::Fmt(arguments) => format::run(arguments, console),
        Command::Lsp { .. } => lsp::run(),
        Command::Completions { shell } => manual::completions(*shell, console),
        Command::Man => manual::page(console),
    }
}

/// A fault of ours in one job must not take the others with it.
fn guarded<T>(job: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(job))
        .unwrap_or_else(|_| Err(miette!("internal error; please report it with this input")))
}

/// Does a job for each item, on as many threads as the user allows. The results keep the items' order.
fn in_parallel<I: Sync, T: Send>(
    items: &[I],
    threads: Option<usize>,
    progress: &ProgressBar,
    job: impl Fn(&I) -> T + Sync + Send,
) -> Result<Vec<T>> {
    let job = |item| (job(item), progress.inc(1)).0;
    if items.len() < 2 || threads == Some(1) {
        return Ok(items.iter().map(job).collect());
    }
    let threads = threads.filter(|&threads| threads > 0).or(thread::available_parallelism().ok().map(usize::from));
    let next = AtomicUsize::new(0);
    let work = || {
        let claimed = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        Vec::from_iter(claimed.map_while(|index| Some((index, job(items.get(index)?)))))
    };
    let mut results = thread::scope(|scope| -> Result<Vec<_>> {
        let spawn =
            |_| thread::Builder::new().stack_size(INTERPRETING_STACK).spawn_scoped(scope, work).into_diagnostic();
        let workers: Vec<_> = (0..threads.unwrap_or(1).min(items.len())).map(spawn).collect::<Result<_>>()?;
        Ok(workers.into_iter().flat_map(|worker| worker.join().unwrap_or_else(|panic| resume_unwind(panic))).collect())
    })?;
    results.sort_unstable_by_key(|&(index, _)| index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}
