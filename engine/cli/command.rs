//! The user's test of whether a variant is interesting.

use std::ffi::{OsStr, OsString};
use std::process::{Command, Stdio};
use std::time::Duration;

use miette::{Result, miette};
use wait_timeout::ChildExt;

use crate::files::reason;

pub struct Test<'a> {
    /// The program and its arguments.
    pub words: &'a [OsString],
    pub limit: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Interesting,
    Dull,
    TimedOut,
}

impl Test<'_> {
    /// Runs the command on a temporary file of this name.
    pub fn run(&self, name: &OsStr, binary: &[u8]) -> Result<Verdict> {
        let unwritten = |error| miette!("can't write a temporary file: {}", reason(&error));
        let folder = tempfile::tempdir().map_err(unwritten)?;
        let path = folder.path().join(name);
        std::fs::write(&path, binary).map_err(unwritten)?;
        let failed = |error| miette!("can't run `{}`: {}", self.words[0].display(), reason(&error));
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).arg(path).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut child = command.spawn().map_err(failed)?;
        match child.wait_timeout(self.limit).map_err(failed)? {
            Some(status) => Ok(if status.success() { Verdict::Interesting } else { Verdict::Dull }),
            None => child.kill().and_then(|()| child.wait()).map(|_| Verdict::TimedOut).map_err(failed),
        }
    }
}
