//! Printing. A reader that has gone away is no error.

use std::io::{IsTerminal, Write};

use indicatif::{ProgressBar, ProgressFinish};
use miette::{Diagnostic, GraphicalReportHandler, GraphicalTheme};
use serde_json::{Value, json};

use super::arguments::{Common, Format};

/// A place among longer lines than this, or with a longer label, is given as a number, without its text.
const WIDEST_SHOWN: usize = 4000;

pub struct Console {
    pub is_json: bool,
    is_quiet: bool,
    renderer: GraphicalReportHandler,
}

pub fn has_colour(stream: impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|it| it.is_empty())
}

impl Console {
    pub fn new(common: &Common) -> Console {
        let theme =
            if has_colour(std::io::stderr()) { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
        let renderer = GraphicalReportHandler::new_themed(theme).with_wrap_lines(false).with_links(false);
        Console { is_json: common.format == Format::Json, is_quiet: common.quiet, renderer }
    }

    /// The answer that was asked for.
    pub fn answer(&self, text: &str) {
        let _ = writeln!(std::io::stdout().lock(), "{}", text.trim_end());
    }

    /// Something beside the answer.
    pub fn aside(&self, text: &str) {
        let _ = writeln!(std::io::stderr().lock(), "{}", text.trim_end());
    }

    /// An aside that `-q` and JSON do without.
    pub fn remark(&self, text: &str) {
        if !self.is_quiet && !self.is_json {
            self.aside(text);
        }
    }

    /// It shows only on a terminal.
    pub fn progress(&self, total: u64) -> ProgressBar {
        if self.is_quiet || total < 2 {
            ProgressBar::hidden()
        } else {
            ProgressBar::new(total).with_finish(ProgressFinish::AndClear)
        }
    }

    pub fn render(&self, diagnostic: &dyn Diagnostic) -> String {
        let related = || diagnostic.related().into_iter().flatten();
        let mut text = String::new();
        if related().next().is_some() {
            text.extend(related().map(|each| self.render(each) + "\n"));
            return text + &format!("  {diagnostic}\n");
        }
        match place(diagnostic) {
            Some(place) if place.reach > WIDEST_SHOWN => {
                text = format!("{}:{}:{}: {}\n", place.file, place.line, place.column, message(diagnostic));
            }
            _ => _ = self.renderer.render_report(&mut text, diagnostic),
        }
        text
    }

    pub fn report(&self, diagnostic: &dyn Diagnostic) {
        self.aside(&self.render(diagnostic));
    }

    /// An error that ends the run.
    pub fn fatal(&self, diagnostic: &dyn Diagnostic) {
        self.report(diagnostic);
        if self.is_json {
            let related: Vec<_> = diagnostic.related().into_iter().flatten().map(to_json).collect();
            self.answer(&format!(
                "{:#}",
                json!({ "errors": if related.is_empty() { vec![to_json(diagnostic)] } else { related } })
            ));
        }
    }
}

struct Place {
    file: String,
    line: usize,
    column: usize,
    /// The length of the longest line that would be shown, or the last column that a label touches.
    reach: usize,
}

fn place(diagnostic: &dyn Diagnostic) -> Option<Place> {
    let (source, labels) = (diagnostic.source_code()?, diagnostic.labels()?.collect::<Vec<_>>());
    let read = |label: &miette::LabeledSpan| source.read_span(label.inner(), 0, 0).ok();
    let first = read(labels.first()?)?;
    let reach_of = |label: &miette::LabeledSpan| {
        let lines = source.read_span(label.inner(), 1, 1).ok()?.data().split(|&byte| byte == b'\n');
        lines.map(<[u8]>::len).chain([read(label)?.column() + label.len()]).max()
    };
    let reach = labels.iter().filter_map(reach_of).max()?;
    Some(Place { file: first.name()?.into(), line: first.line() + 1, column: first.column() + 1, reach })
}

/// With its causes.
fn message(diagnostic: &dyn Diagnostic) -> String {
    let causes = std::iter::successors(diagnostic.source(), |cause| cause.source());
    causes.fold(diagnostic.to_string(), |text, cause| format!("{text}: {cause}"))
}

pub fn to_json(diagnostic: &dyn Diagnostic) -> Value {
    let mut object = json!({ "message": message(diagnostic), "help": diagnostic.help().map(|help| help.to_string()) });
    object["labels"] =
        diagnostic.labels().into_iter().flatten().filter_map(|label| label.label().map(String::from)).collect();
    if let Some(Place { file, line, column, .. }) = place(diagnostic) {
        (object["file"], object["line"], object["column"]) = (file.into(), line.into(), column.into());
    }
    object
}
