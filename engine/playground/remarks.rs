//! Errors and warnings, for the page to list and to underline.

use miette::{Diagnostic, Severity};
use serde::Serialize;

use super::places::{Place, Places};
use crate::diagnostics;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Remark {
    is_error: bool,
    message: String,
    /// What it says of its place.
    label: Option<String>,
    help: Option<String>,
    /// As the command would print it.
    rendered: String,
    file: Option<String>,
    place: Option<Place>,
}

impl Remark {
    pub fn of(diagnostic: &dyn Diagnostic) -> Remark {
        let position = diagnostics::place(diagnostic);
        let place = |it: &diagnostics::SourcePosition| {
            let before = diagnostic.source_code()?.read_span(&(0..it.bytes.end).into(), 0, 0).ok()?;
            Some(Places::new(&String::from_utf8_lossy(before.data())).of(it.bytes.clone()))
        };
        Remark {
            is_error: diagnostic.severity() != Some(Severity::Warning),
            message: diagnostics::message(diagnostic),
            help: diagnostic.help().map(|it| it.to_string()),
            rendered: diagnostics::plain(diagnostic),
            place: position.as_ref().and_then(place),
            label: position.as_ref().and_then(|it| it.label.clone()),
            file: position.map(|it| it.file),
        }
    }
}
