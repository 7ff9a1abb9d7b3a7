//! What goes wrong, and what checks find.

use std::fmt;

use miette::{Diagnostic, Report};

use crate::drivers::check;
use crate::drivers::omissions::Omission;
use crate::language::{Program, Severity};
use crate::spirv::names::Names;
use crate::spirv::{Module, disassemble};

/// Why a job could not be done. As a [`Diagnostic`], it shows the places in the rules and says what to try.
#[derive(Debug, thiserror::Error, Diagnostic)]
#[error(transparent)]
#[diagnostic(transparent)]
pub struct Error(Box<dyn Diagnostic + Send + Sync>);

impl Error {
    pub(super) fn new(report: Report) -> Error {
        Error(report.into())
    }
}

#[derive(Debug, thiserror::Error, Diagnostic)]
#[error("the module is refused: {}", .0.iter().find(|it| it.is_error).map_or("", |it| &it.message))]
pub struct Rejection(#[related] pub Vec<Finding>);

/// A match of a `check` rule, or one that a `rule` left undone.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Finding {
    /// The rule's name.
    pub rule: String,
    /// Otherwise it is a warning.
    pub is_error: bool,
    /// What the rule says.
    pub message: String,
    /// The instruction that it matched, as assembly.
    pub instruction: String,
}

impl Finding {
    pub(super) fn of_omission(omission: &Omission, program: &Program, is_strict: bool) -> Finding {
        Finding {
            rule: program.rules[omission.rule].name.clone(),
            is_error: omission.is_error(program, is_strict),
            message: omission.message(program),
            instruction: omission.instruction.clone(),
        }
    }

    pub(super) fn all(findings: &[check::Finding], program: &Program, module: &Module) -> Vec<Finding> {
        let names = std::cell::LazyCell::new(|| Names::friendly(module));
        let show = |finding: &check::Finding| Finding {
            rule: program.rules[finding.rule].name.clone(),
            is_error: finding.severity == Severity::Error,
            message: finding.message.clone(),
            instruction: disassemble::instruction(module, finding.at, &names),
        };
        findings.iter().map(show).collect()
    }
}

impl Diagnostic for Finding {
    fn code(&self) -> Option<Box<dyn fmt::Display + '_>> {
        Some(Box::new(&self.rule))
    }

    fn severity(&self) -> Option<miette::Severity> {
        Some(if self.is_error { miette::Severity::Error } else { miette::Severity::Warning })
    }

    fn help(&self) -> Option<Box<dyn fmt::Display + '_>> {
        Some(Box::new(format!("at `{}`", self.instruction)))
    }
}
