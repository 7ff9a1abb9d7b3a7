//! The CPU time and the memory of commands.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// A run is stopped at this much CPU time or address space.
const LIMIT_SECONDS: u64 = 20;
const LIMIT_BYTES: u64 = 8 << 30;
/// Each figure is the least of this many runs, or of fewer once they have taken `ENOUGH_SECONDS`.
const RUNS: usize = 9;
const ENOUGH_SECONDS: f64 = 4.0;

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub seconds: f64,
    pub megabytes: f64,
    /// It reached a limit.
    pub was_stopped: bool,
}

/// CPU time and peak memory of one process, with all its threads.
#[expect(clippy::zombie_processes, reason = "`wait4` reaps it")]
pub fn run(command: &[String], input: &Path) -> Usage {
    let mut process = Command::new(&command[0]);
    process.args(&command[1..]).arg(input).stdout(Stdio::null()).stderr(Stdio::null());
    let limits = [(libc::RLIMIT_CPU, LIMIT_SECONDS), (libc::RLIMIT_AS, LIMIT_BYTES)];
    // SAFETY: `setrlimit` may be called between fork and exec, and `wait4` fills the structures that it is given.
    let (status, usage) = unsafe {
        process.pre_exec(move || {
            for (resource, limit) in limits {
                libc::setrlimit(resource, &libc::rlimit { rlim_cur: limit, rlim_max: limit });
            }
            Ok(())
        });
        let child = process.spawn().unwrap_or_else(|error| panic!("{}: {error}", command[0]));
        let (mut status, mut usage) = (0, std::mem::zeroed::<libc::rusage>());
        libc::wait4(child.id() as i32, &mut status, 0, &mut usage);
        (status, usage)
    };
    assert!(status == 0 || command[0].starts_with("spirv-"), "{command:?} failed on {}", input.display());
    let seconds = [usage.ru_utime, usage.ru_stime].iter().map(|it| it.tv_sec as f64 + it.tv_usec as f64 / 1e6).sum();
    // The peer also aborts at once on one module of the corpus, which is no limit of ours.
    let was_stopped = libc::WIFSIGNALED(status) && seconds > 1.0;
    Usage { seconds, megabytes: usage.ru_maxrss as f64 / 1024.0, was_stopped }
}

/// A command, and the inputs that each get a process of it.
pub struct Contender<'a> {
    pub command: Vec<String>,
    pub inputs: &'a [PathBuf],
}

impl Contender<'_> {
    fn run(&self) -> Usage {
        self.inputs.iter().map(|input| run(&self.command, input)).fold(Usage::default(), |all, one| Usage {
            seconds: all.seconds + one.seconds,
            megabytes: all.megabytes.max(one.megabytes),
            was_stopped: all.was_stopped || one.was_stopped,
        })
    }
}

/// The contenders take turns, so that a busy machine slows all.
pub fn race<const N: usize>(contenders: [Contender; N]) -> [Usage; N] {
    let mut runs = [const { Vec::<Usage>::new() }; N];
    for turn in (0..N * RUNS).map(|turn| turn % N) {
        if runs[turn].iter().map(|usage| usage.seconds).sum::<f64>() < ENOUGH_SECONDS {
            runs[turn].push(contenders[turn].run());
        }
    }
    runs.map(|runs| runs.into_iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds)).expect("each has run"))
}

/// Gives what it has printed.
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [printed, complaint] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{command:?}: {printed}{complaint}");
    printed.into()
}

/// Starts a table in Markdown.
pub fn heading(columns: &str, figures: &str) {
    let rule = |columns: &str, cell: &str| cell.repeat(columns.split('|').count());
    println!("\n| {columns} | {figures} |\n|{}{}", rule(columns, "---|"), rule(figures, "--:|"));
}
