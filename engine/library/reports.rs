//! What calls give.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::fmt;

use miette::Diagnostic;

use crate::diagnostics;
use crate::drivers::omissions::Omission;
use crate::drivers::{check, find};
use crate::execution::Record;
use crate::language::{Program, Severity};
use crate::spirv::lines::{LineFinder, SourceLine};
use crate::spirv::names::Names;
use crate::spirv::{Module, disassemble};
use crate::text::escape_controls;

/// What [`RuleSet::apply`](crate::RuleSet::apply) gives.
#[derive(Debug)]
#[non_exhaustive]
pub struct Applied<M> {
    /// The result.
    pub module: M,
    /// How often each rule fired, by its name.
    pub fired: BTreeMap<String, u64>,
    /// The matches that a `rule` left alone, the `repeated` rules that never settled, what `check` rules warn of, and the
    /// faults that rules have brought into the module.
    pub warnings: Vec<Finding>,
    /// What the rules have emitted, in the order of the rules and then of the module.
    pub records: Vec<Record>,
}

/// What [`RuleSet::fuzz`](crate::RuleSet::fuzz) gives.
#[derive(Debug)]
#[non_exhaustive]
pub struct Variant<M> {
    /// A module that computes the same as the input.
    pub module: M,
    /// The JSON that `rewrite replay` and `rewrite shrink` take.
    pub log: String,
}

/// A match of a `check` rule, or one that a `rule` left undone.
#[derive(Clone, Debug)]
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
    /// How many instructions came before that in the input. `None` if a rule made it.
    pub position: Option<usize>,
    /// Its place in the shader's source, if the module has line information.
    pub source: Option<Location>,
}

/// An instruction that a [`Pattern`](crate::Pattern) matches.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Match {
    /// As assembly.
    pub instruction: String,
    /// How many instructions come before it.
    pub position: usize,
    /// The value of each variable as text, by its name with the `%` or `$`.
    pub bindings: BTreeMap<String, String>,
    /// Its place in the shader's source, if the module has line information.
    pub source: Option<Location>,
}

/// One cause of an [`Error`](crate::Error), or one warning about rules.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Problem {
    /// What is wrong.
    pub message: String,
    /// What to try.
    pub help: Option<String>,
    /// Its place in a rule file or in assembly text.
    pub location: Option<Location>,
}

/// A line of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The file's name.
    pub file: String,
    /// From 1.
    pub line: u64,
    /// From 1, in bytes, if it is known.
    pub column: Option<u64>,
}

impl Finding {
    /// As text for a person, with the rule, the instruction and the source line.
    pub fn render(&self) -> String {
        diagnostics::plain(self)
    }

    pub(super) fn of_omission(omission: &Omission, program: &Program, is_strict: bool) -> Finding {
        Finding {
            rule: program.rules[omission.rule].name.clone(),
            is_error: omission.is_error(program, is_strict),
            message: omission.message(program),
            instruction: omission.instruction.clone(),
            position: omission.position,
            source: omission.source.as_ref().map(Location::of),
        }
    }

    pub(super) fn all(findings: &[check::Finding], program: &Program, module: &Module) -> Vec<Finding> {
        let (names, mut lines) = (LazyCell::new(|| Names::friendly(module)), LineFinder::default());
        let show = |finding: &check::Finding| Finding {
            rule: program.rules[finding.rule].name.clone(),
            is_error: finding.severity == Severity::Error,
            message: finding.message.clone(),
            instruction: disassemble::instruction(module, finding.at, &names),
            position: module.is_original(finding.at).then(|| module.position(finding.at)),
            source: lines.find(module, finding.at).as_ref().map(Location::of),
        };
        findings.iter().map(show).collect()
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Finding {}

impl Diagnostic for Finding {
    fn code(&self) -> Option<Box<dyn fmt::Display + '_>> {
        Some(Box::new(&self.rule))
    }

    fn severity(&self) -> Option<miette::Severity> {
        Some(if self.is_error { miette::Severity::Error } else { miette::Severity::Warning })
    }

    fn help(&self) -> Option<Box<dyn fmt::Display + '_>> {
        let source = self.source.as_ref().map_or(String::new(), |it| format!(", from {it}"));
        Some(Box::new(format!("at `{}`{source}", self.instruction)))
    }
}

impl Match {
    pub(super) fn all(matches: Vec<find::Match>, module: &Module) -> Vec<Match> {
        let (names, mut lines) = (LazyCell::new(|| Names::friendly(module)), LineFinder::default());
        let show = |find::Match { at, bindings }| Match {
            instruction: disassemble::instruction(module, at, &names),
            position: module.position(at),
            bindings: bindings.into_iter().collect(),
            source: lines.find(module, at).as_ref().map(Location::of),
        };
        matches.into_iter().map(show).collect()
    }
}

impl Problem {
    pub(super) fn of(diagnostic: &dyn Diagnostic) -> Problem {
        let place = diagnostics::place(diagnostic);
        Problem {
            message: diagnostics::message(diagnostic),
            help: diagnostic.help().map(|help| help.to_string()),
            location: place.map(|it| Location { file: it.file, line: it.line as u64, column: Some(it.column as u64) }),
        }
    }
}

/// As a compiler would say it: `FILE:LINE:COLUMN: MESSAGE`, with nothing that a terminal would obey.
impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let place = self.location.as_ref().map_or(String::new(), |location| format!("{location}: "));
        formatter.write_str(&escape_controls(&(place + &self.message)))
    }
}

impl Location {
    fn of(line: &SourceLine) -> Location {
        Location { file: line.file.clone(), line: line.line, column: None }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}", self.file, self.line)?;
        self.column.iter().try_for_each(|column| write!(formatter, ":{column}"))
    }
}
