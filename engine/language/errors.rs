//! Mistakes in rule files, as diagnostics.

use miette::{Diagnostic, LabeledSpan, NamedSource};
use thiserror::Error;

use super::{Source, Span};

/// Something to say about a place in the rules.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub message: String,
    /// The first is the place of the mistake.
    labels: Vec<(Span, String)>,
    help: Option<String>,
}

impl Problem {
    pub fn new(span: Span, message: impl Into<String>) -> Problem {
        Problem { message: message.into(), labels: vec![(span, String::new())], help: None }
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
        Located { message: self.message, text: NamedSource::new(&source.name, source.text.clone()), labels, help }
    }
}

/// A [`Problem`] with its file, ready to show.
#[derive(Debug, Error, Diagnostic)]
#[error("{message}")]
pub struct Located {
    message: String,
    #[source_code]
    text: NamedSource<std::sync::Arc<str>>,
    #[label(collection)]
    labels: Vec<LabeledSpan>,
    #[help]
    help: Option<String>,
}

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
