//! Mistakes in rule files, as diagnostics.

use miette::{Diagnostic, LabeledSpan, MietteDiagnostic, NamedSource, Report, Severity};
use thiserror::Error;

use super::{Source, Span};

/// Something to say about a place in the rules.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub message: String,
    /// The first is the place of the mistake.
    labels: Vec<(Span, String)>,
    help: Option<String>,
    is_warning: bool,
}

impl Problem {
    pub fn new(span: Span, message: impl Into<String>) -> Problem {
        Problem { message: message.into(), labels: vec![(span, String::new())], help: None, is_warning: false }
    }

    pub fn label(mut self, text: impl Into<String>) -> Problem {
        self.labels[0].1 = text.into();
        self
    }

    pub fn also(mut self, span: Span, text: impl Into<String>) -> Problem {
        self.labels.push((span, text.into()));
        self
    }

    pub fn help(self, help: impl Into<Option<String>>) -> Problem {
        Problem { help: help.into().or(self.help), ..self }
    }

    pub fn warning(self) -> Problem {
        Problem { is_warning: true, ..self }
    }

    pub fn span(&self) -> Span {
        self.labels[0].0
    }

    pub fn locate(self, sources: &[Source]) -> Located {
        let (place, source) = (self.span(), &sources[self.span().file]);
        let mut help = self.help;
        let mut labels = Vec::new();
        for (span, text) in self.labels {
            if span.file == place.file {
                let label =
                    if labels.is_empty() { LabeledSpan::new_primary_with_span } else { LabeledSpan::new_with_span };
                labels.push(label(Some(text).filter(|text| !text.is_empty()), span.start..span.end));
            } else {
                let other = &sources[span.file];
                let note = format!("{}:{}: {text}", other.name, other.line(span.start));
                help = Some(help.map_or(note.clone(), |help| format!("{help}\n{note}")));
            }
        }
        let severity = if self.is_warning { Severity::Warning } else { Severity::Error };
        let diagnostic = MietteDiagnostic { help, ..MietteDiagnostic::new(self.message) }
            .with_labels(labels)
            .with_severity(severity);
        Located(Report::new(diagnostic).with_source_code(NamedSource::new(&source.name, source.text.clone())))
    }
}

/// A [`Problem`] with its file, ready to show.
#[derive(Debug, Error, Diagnostic)]
#[error("{0}")]
#[diagnostic(forward(0))]
pub struct Located(Report);

/// More than this many errors come from a file that isn't rules at all.
const MOST_SHOWN: usize = 200;

#[derive(Debug, Error, Diagnostic)]
#[error("the rules have {}", crate::text::counted(*.count, "error"))]
pub struct RuleErrors {
    count: usize,
    #[related]
    errors: Vec<Located>,
}

impl RuleErrors {
    pub(super) fn new(mut problems: Vec<Problem>, sources: &[Source]) -> RuleErrors {
        problems.sort_by_key(Problem::span);
        // Each variant of a `for`, and each use of a `def`, meets the same mistake.
        problems.dedup_by_key(|problem| problem.span());
        let count = problems.len();
        RuleErrors { count, errors: problems.into_iter().take(MOST_SHOWN).map(|it| it.locate(sources)).collect() }
    }
}
