//! Diagnostics as text, and the places that they point at.

use std::ops::Range;

use miette::{Diagnostic, GraphicalReportHandler, GraphicalTheme};

use crate::text::escape_controls;

/// A place among longer lines than this, or with a longer label, is given as a number, without its text.
const WIDEST_SHOWN: usize = 4000;

pub fn render(diagnostic: &dyn Diagnostic, theme: &GraphicalTheme) -> String {
    let related = || diagnostic.related().into_iter().flatten();
    let mut text = String::new();
    if related().next().is_some() {
        text.extend(related().map(|each| render(each, theme) + "\n"));
        return text + &format!("  {diagnostic}\n");
    }
    let renderer = GraphicalReportHandler::new_themed(theme.clone()).with_wrap_lines(false).with_links(false);
    match place(diagnostic) {
        Some(place) if place.reach > WIDEST_SHOWN => {
            text = format!("{}:{}:{}: {}\n", place.file, place.line, place.column, message(diagnostic));
        }
        _ => _ = renderer.render_report(&mut text, diagnostic),
    }
    text
}

/// Where the first label of a diagnostic stands.
pub struct SourcePosition {
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub bytes: Range<usize>,
    pub label: Option<String>,
    /// The length of the longest line that would be shown, or the last column that a label touches.
    reach: usize,
}

pub fn place(diagnostic: &dyn Diagnostic) -> Option<SourcePosition> {
    let (source, labels) = (diagnostic.source_code()?, diagnostic.labels()?.collect::<Vec<_>>());
    let read = |label: &miette::LabeledSpan| source.read_span(label.inner(), 0, 0).ok();
    let label = labels.first()?;
    let first = read(label)?;
    let reach_of = |label: &miette::LabeledSpan| {
        let lines = source.read_span(label.inner(), 1, 1).ok()?.data().split(|&byte| byte == b'\n');
        lines.map(<[u8]>::len).chain([read(label)?.column() + label.len()]).max()
    };
    let reach = labels.iter().filter_map(reach_of).max()?;
    Some(SourcePosition {
        file: first.name()?.into(),
        line: first.line() + 1,
        column: first.column() + 1,
        bytes: label.offset()..label.offset() + label.len(),
        label: label.label().map(String::from),
        reach,
    })
}

/// With its causes.
pub fn message(diagnostic: &dyn Diagnostic) -> String {
    let causes = std::iter::successors(diagnostic.source(), |cause| cause.source());
    causes.fold(diagnostic.to_string(), |text, cause| format!("{text}: {cause}"))
}

/// With no colours, and nothing that a terminal would obey.
pub fn plain(diagnostic: &dyn Diagnostic) -> String {
    escape_controls(render(diagnostic, &GraphicalTheme::unicode_nocolor()).trim_end())
}
