//! z3 as a subprocess.

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use crate::drivers::prove::Answer;
use crate::proving::smt::Script;

/// The solver is told to print this after each reply.
const END: &str = "end";
/// The incremental solver is quickest on easy questions, and soon hands the others to the stronger one.
const ARGUMENTS: [&str; 2] = ["-in", "combined_solver.solver2_timeout=100"];
/// How long past its time limit the solver may take before it is killed.
const GRACE: Duration = Duration::from_secs(2);

pub struct Z3<'a> {
    program: &'a Path,
    limit: Duration,
    /// Started at the first question, and again after one that it didn't answer.
    running: Option<Process>,
    /// The first thing that went wrong, other than running out of time.
    pub trouble: Option<String>,
}

struct Process {
    child: Child,
    lines: Receiver<String>,
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Process {
    fn start(program: &Path) -> io::Result<Process> {
        let mut command = Command::new(program);
        let mut child =
            command.args(ARGUMENTS).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let (output, (sender, lines)) = (child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?, mpsc::channel());
        std::thread::spawn(move || {
            BufReader::new(output).lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
        });
        Ok(Process { child, lines })
    }

    /// `None` if no whole reply comes in time.
    fn exchange(&mut self, commands: &str, patience: Duration) -> Option<String> {
        writeln!(self.child.stdin.as_mut()?, "{commands}\n(echo \"{END}\")").ok()?;
        let mut reply = String::new();
        loop {
            match self.lines.recv_timeout(patience).ok()? {
                line if line.trim().trim_matches('"') == END => return Some(reply),
                line => reply += &line,
            }
        }
    }
}

impl<'a> Z3<'a> {
    /// Checks that the program runs and answers as a solver does.
    pub fn probe(program: &Path) -> io::Result<()> {
        let reply = Process::start(program)?.exchange("(check-sat)", 5 * GRACE);
        reply.filter(|it| it.trim() == "sat").map(drop).ok_or_else(|| io::Error::other("it doesn't answer as z3 does"))
    }

    pub fn new(program: &'a Path, limit: Duration) -> Z3<'a> {
        Z3 { program, limit, running: None, trouble: None }
    }

    pub fn solve(&mut self, script: &Script) -> Answer {
        self.ask(script).unwrap_or_else(|| {
            self.running = None;
            Answer::Unknown
        })
    }

    fn ask(&mut self, script: &Script) -> Option<Answer> {
        if self.running.is_none() {
            self.running =
                Process::start(self.program).inspect_err(|error| self.trouble = Some(error.to_string())).ok();
        }
        let (process, milliseconds) = (self.running.as_mut()?, self.limit.as_millis().clamp(1, u32::MAX.into()));
        let question = format!("(set-option :timeout {milliseconds})\n(push)\n{}(check-sat)", script.text);
        let answer = match process.exchange(&question, self.limit.saturating_add(GRACE))?.trim() {
            "unsat" => Answer::Impossible,
            "sat" => {
                let mut values = vec![0; script.nodes];
                for (name, node) in &script.variables {
                    values[*node] = number(&process.exchange(&format!("(get-value ({name}))"), GRACE)?)?;
                }
                Answer::Possible(values)
            }
            reply if reply.starts_with("(error") && !reply.contains("canceled") => {
                self.trouble.get_or_insert(reply.into());
                return None;
            }
            _ => Answer::Unknown,
        };
        process.exchange("(pop)", GRACE).map(|_| answer)
    }
}

/// The value in a reply such as `((n0 #x2a))`.
fn number(reply: &str) -> Option<u64> {
    let (radix, digits) = reply.split_once('#')?.1.trim_end().trim_end_matches(')').split_at_checked(1)?;
    u64::from_str_radix(digits, if radix == "x" { 16 } else { 2 }).ok()
}
