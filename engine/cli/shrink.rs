//! `rewrite shrink`.

use miette::{Report, Result, bail};
use serde_json::json;

use super::arguments::{Common, Shrink};
use super::changes;
use super::command::{Test, Verdict};
use super::console::{Console, Stream};
use super::replay::with_log;
use super::{Status, inputs, outputs};
use crate::drivers::Selection;
use crate::drivers::diff::Diff;
use crate::drivers::fuzz::Variant;
use crate::drivers::fuzz::log::{Log, hash};
use crate::drivers::fuzz::shrink::{Hopeless, Judge, shrink};
use crate::drivers::listing::printable;
use crate::files;
use crate::spirv::binary;
use crate::text::counted;

struct Session<'a> {
    arguments: &'a Shrink,
    selection: &'a Selection<'a>,
    log: &'a Log,
    console: &'a Console,
    tests: usize,
}

impl Judge for Session<'_> {
    type Error = Report;

    fn is_interesting(&mut self, binary: &[u8]) -> Result<bool> {
        let test = Test { words: &self.arguments.command, limit: self.arguments.timeout };
        let verdict = test.run("variant.spv".as_ref(), binary)?;
        self.tests += 1;
        let said = match verdict {
            Verdict::Interesting => "interesting",
            Verdict::Dull => "not interesting",
            Verdict::TimedOut => "not interesting, since it passed --timeout",
        };
        self.console.remark(&format!("test {}: {said}", self.tests));
        Ok(verdict == Verdict::Interesting)
    }

    fn keep(&mut self, variant: &Variant) -> Result<()> {
        let (module, Shrink { logged, new_log, .. }) = (&variant.db.module, self.arguments);
        let hashes = [self.log.input.clone(), hash(&binary::to_bytes(module))];
        let log = Log::new(self.selection, variant, self.log.seed, hashes);
        outputs::write_variant(&logged.output, module, &log, new_log.as_deref())?;
        self.console.remark(&format!("  kept {}", counted(variant.steps.len(), "step")));
        Ok(())
    }
}

pub fn run(arguments: &Shrink, common: &Common, console: &Console) -> Result<Status> {
    if files::is_standard(&arguments.logged.output) {
        bail!("`shrink` writes each better result as it finds it, so its output must be a file");
    }
    with_log(&arguments.logged, common, |replayer, selection, _| {
        let mut session = Session { arguments, selection, log: replayer.log, console, tests: 0 };
        let steps = match shrink(replayer, &mut session) {
            Err(error) if error.is::<Hopeless>() => {
                console.fatal(error.as_ref());
                return Ok(Status::No);
            }
            outcome => outcome?,
        };
        let variant = replayer.replay(steps, true)?;
        let journal = variant.tally.journal.as_ref().expect("it was asked for");
        let diff = Diff::new(selection.program, journal, [&replayer.input, &variant.db.module]);
        if console.is_json {
            let report = json!({ "tests": session.tests, "steps": variant.steps, "changes": changes::to_json(&diff) });
            console.answer(&format!("{report:#}"));
            return Ok(Status::Done);
        }
        let (all, tests) = (counted(replayer.log.steps.len(), "step"), counted(session.tests, "test"));
        let mut text = format!("{} of {all} left after {tests}:\n", variant.steps.len());
        for (step, event) in variant.steps.iter().zip(&journal.events) {
            text += &format!("{:>6}  {} at {}\n", step.number, step.rule, printable(&event.instruction));
        }
        text += &changes::to_text(&diff, &inputs::display(&arguments.logged.input));
        console.show_changes(Stream::Answer, &text);
        Ok(Status::Done)
    })
}
