//! Why a job could not be done.

use std::fmt;

use miette::{Diagnostic, Report};

use super::reports::{Finding, Problem};
use crate::diagnostics;
use crate::drivers::Failure;
use crate::text::counted;

/// A module may have a finding for each instruction.
const MOST_RENDERED: usize = 100;

/// Why a job could not be done. As a [`Diagnostic`], it shows the places in the rules and says what to try.
#[derive(Debug, Diagnostic)]
#[diagnostic(forward(cause))]
pub struct Error {
    kind: ErrorKind,
    cause: Box<dyn Diagnostic + Send + Sync>,
    findings: Vec<Finding>,
    stage: Option<usize>,
}

/// Where the cause of an [`Error`] lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The rules can't be read or compiled, or one of them has failed or passed a limit.
    Rules,
    /// An option, a constant, a rule's name or the target environment is unknown, or a value doesn't suit it.
    Options,
    /// The module can't be read.
    Module,
    /// The answer is no: a check has failed, or the rules can't do all that they say.
    Refused,
    /// A fault of ours.
    Internal,
}

#[derive(Debug, thiserror::Error, Diagnostic)]
#[error("the module is refused: {}", .0.iter().find(|it| it.is_error).map_or("", |it| &it.message))]
struct Rejection(#[related] Vec<Finding>);

impl Error {
    /// Where its cause lies.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The text that the command would print, without colours.
    pub fn render(&self) -> String {
        if self.findings.len() <= MOST_RENDERED {
            return diagnostics::plain(self);
        }
        let shown = Vec::from_iter(self.findings.iter().filter(|it| it.is_error).take(MOST_RENDERED).cloned());
        let more = self.findings.len() - shown.len();
        format!("{}\n  and {}", diagnostics::plain(&Rejection(shown)), counted(more, "more finding"))
    }

    /// Each mistake by itself: all those in the rules, or else the one cause.
    pub fn problems(&self) -> Vec<Problem> {
        self.causes().into_iter().map(Problem::of).collect()
    }

    pub(crate) fn causes(&self) -> Vec<&dyn Diagnostic> {
        let related = Vec::from_iter(self.related().into_iter().flatten());
        if related.is_empty() || !self.findings.is_empty() { vec![self] } else { related }
    }

    /// Those for which a module is refused, and the warnings beside them.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// For a pipeline: the index of the module that it is about.
    pub fn stage(&self) -> Option<usize> {
        self.stage
    }

    pub(super) fn in_stage(self, index: usize) -> Error {
        Error { stage: Some(index), ..self }
    }

    pub(super) fn refusing(findings: Vec<Finding>) -> Error {
        Error { kind: ErrorKind::Refused, cause: Box::new(Rejection(findings.clone())), findings, stage: None }
    }

    pub(super) fn of_failure(failure: Failure) -> Error {
        if failure.is_refusal() { ErrorKind::Refused } else { ErrorKind::Rules }.because(failure)
    }
}

impl ErrorKind {
    pub(crate) fn because(self, cause: impl Into<Report>) -> Error {
        Error { kind: self, cause: cause.into().into(), findings: Vec::new(), stage: None }
    }

    pub(crate) fn saying(self, message: impl Into<String>) -> Error {
        self.because(Report::msg(message.into()))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.stage.iter().try_for_each(|index| write!(formatter, "in stage {index}: "))?;
        fmt::Display::fmt(&self.cause, formatter)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.cause.source()
    }
}
