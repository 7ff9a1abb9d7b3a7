//! A rule file that an editor has open.

use std::ops::Range;

use lsp_types::{Diagnostic, DiagnosticSeverity, Position, TextEdit, Uri};
use rustc_hash::FxHashMap;

use super::uris::PathStyle;
use crate::authoring::Vocabulary;
use crate::language::{self, Heading, Purpose, Source};
use crate::{diagnostics, files, text};

pub type Open = FxHashMap<String, Document>;

pub struct Document {
    pub uri: Uri,
    pub source: Source,
    pub headings: Vec<Heading>,
}

/// The protocol counts columns in UTF-16.
pub fn range_in(text: &str, bytes: Range<usize>) -> lsp_types::Range {
    let position = |offset: usize| {
        let before = &text[..text.floor_char_boundary(offset)];
        let line = before.rsplit('\n').next().unwrap_or_default();
        Position::new(before.matches('\n').count() as u32, line.encode_utf16().count() as u32)
    };
    lsp_types::Range::new(position(bytes.start), position(bytes.end))
}

/// What an editor has open counts instead of what is saved.
pub fn resolve(from: &Source, path: &str, open: &Open) -> Result<Source, String> {
    let saved = files::resolve(from, path)?;
    Ok(open.values().find(|it| it.source.key == saved.key).map_or(saved, |it| it.source.clone()))
}

impl Document {
    pub fn new(uri: Uri, text: &str) -> Document {
        let (path, text) = (PathStyle::NATIVE.path_of(&uri), text.replacen('\u{feff}', " ", 1));
        let source = Source { key: files::key(path.as_ref()), ..Source::new(&path, &text) };
        Document { uri, headings: language::headings(&text), source }
    }

    pub fn offset(&self, Position { line, character }: Position) -> usize {
        let text = &*self.source.text;
        let start: usize = text.split_inclusive('\n').take(line as usize).map(str::len).sum();
        let mut units = 0;
        let before = text[start..].chars().take_while(|&it| {
            units += it.len_utf16();
            it != '\n' && units <= character as usize
        });
        start + before.map(char::len_utf8).sum::<usize>()
    }

    pub fn used(&self, open: &Open) -> impl Iterator<Item = Source> {
        self.headings.iter().filter(|it| it.is_use).filter_map(move |it| resolve(&self.source, &it.name, open).ok())
    }

    pub fn vocabulary(&self, open: &Open) -> Vocabulary {
        Vocabulary::of(&self.source, &|from, path| resolve(from, path, open))
    }

    pub fn diagnostics(&self, open: &Open) -> Vec<Diagnostic> {
        let outcome =
            language::compile(vec![self.source.clone()], &|from, path| resolve(from, path, open), Purpose::Running);
        match outcome {
            Ok(program) => {
                program.warnings.iter().map(|it| self.diagnostic(&it.clone().locate(&program.sources))).collect()
            }
            Err(errors) => {
                miette::Diagnostic::related(&errors).into_iter().flatten().map(|it| self.diagnostic(it)).collect()
            }
        }
    }

    /// An error in another file is shown at the top of this one.
    fn diagnostic(&self, problem: &dyn miette::Diagnostic) -> Diagnostic {
        let place = diagnostics::place(problem);
        let elsewhere = place.as_ref().map(|it| &it.file).filter(|&name| *name != self.source.name);
        let bytes = place.as_ref().filter(|_| elsewhere.is_none()).map_or(0..0, |it| it.bytes.clone());
        let details = [place.as_ref().and_then(|it| it.label.clone()), problem.help().map(|it| it.to_string())];
        let first = elsewhere.map_or(problem.to_string(), |name| format!("in {name}: {problem}"));
        let is_warning = problem.severity() == Some(miette::Severity::Warning);
        Diagnostic {
            range: range_in(&self.source.text, bytes),
            severity: Some(if is_warning { DiagnosticSeverity::WARNING } else { DiagnosticSeverity::ERROR }),
            source: Some("rewrite".into()),
            message: details.into_iter().flatten().fold(first, |message, detail| format!("{message}\n{detail}")),
            ..Diagnostic::default()
        }
    }

    /// `None` while it has a syntax error.
    pub fn formatting(&self) -> Option<Vec<TextEdit>> {
        let old = &*self.source.text;
        let new = text::with_line_ends_of(old, &language::format(old).ok()?);
        Some(Vec::from_iter((new != old).then(|| TextEdit::new(range_in(old, 0..old.len()), new))))
    }
}
