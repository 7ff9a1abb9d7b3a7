//! Printing. A reader that has gone away is no error, but a full disk is.

use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;

use indicatif::{ProgressBar, ProgressFinish};
use miette::{Diagnostic, GraphicalTheme, Result, miette};
use serde_json::{Value, json};

use super::arguments::{Common, Format};
use crate::diagnostics::{SourcePosition, message, place, render};
use crate::files::reason;
use crate::text::escape_controls;

pub struct Console {
    pub is_json: bool,
    pub format: Format,
    is_quiet: bool,
    /// The first thing that could not be printed.
    failure: OnceLock<io::Error>,
}

#[derive(Clone, Copy)]
pub enum Stream {
    Answer,
    Aside,
}

impl Stream {
    fn has_colour(self) -> bool {
        let is_terminal = match self {
            Stream::Answer => io::stdout().is_terminal(),
            Stream::Aside => io::stderr().is_terminal(),
        };
        // A console of Windows obeys escape sequences only once it is told to.
        is_terminal && !anstyle_query::no_color() && anstyle_query::windows::enable_ansi_colors() != Some(false)
    }
}

impl Console {
    pub fn new(common: &Common) -> Console {
        Console {
            is_json: common.format == Format::Json,
            format: common.format,
            is_quiet: common.quiet,
            failure: OnceLock::new(),
        }
    }

    /// `text` must be safe for a terminal.
    fn print(&self, stream: Stream, text: &str) {
        let printed = match stream {
            Stream::Answer => writeln!(io::stdout().lock(), "{}", text.trim_end()),
            Stream::Aside => writeln!(io::stderr().lock(), "{}", text.trim_end()),
        };
        if let Some(error) = printed.err().filter(|error| error.kind() != io::ErrorKind::BrokenPipe) {
            self.failure.get_or_init(|| error);
        }
    }

    /// Fails if anything could not be printed.
    pub fn finish(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |error| Err(miette!("can't write the report: {}", reason(error))))
    }

    pub fn tell(&self, stream: Stream, text: &str) {
        self.print(stream, &escape_controls(text));
    }

    /// The answer that was asked for.
    pub fn answer(&self, text: &str) {
        self.tell(Stream::Answer, text);
    }

    /// Something beside the answer.
    pub fn aside(&self, text: &str) {
        self.tell(Stream::Aside, text);
    }

    /// A text whose lines may be those of a diff.
    pub fn show_changes(&self, stream: Stream, text: &str) {
        let colours = if stream.has_colour() { &[("@@ ", 36), ("- ", 31), ("+ ", 32)][..] } else { &[] };
        let paint = |line: &str| match colours.iter().find(|it| line.starts_with(it.0)) {
            Some((_, code)) => format!("\x1b[{code}m{line}\x1b[0m\n"),
            None => format!("{line}\n"),
        };
        self.print(stream, &escape_controls(text).lines().map(paint).collect::<String>());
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

    /// In colour only if the user's text has no control characters, which could not be told from those of the colours.
    pub fn report(&self, diagnostic: &dyn Diagnostic) {
        let plain = render(diagnostic, &GraphicalTheme::unicode_nocolor());
        let safe = escape_controls(&plain);
        let has_colour = Stream::Aside.has_colour() && safe == plain;
        self.print(Stream::Aside, &if has_colour { render(diagnostic, &GraphicalTheme::unicode()) } else { safe });
    }

    /// A report that `-q` and JSON do without.
    pub fn remark_on(&self, diagnostic: &dyn Diagnostic) {
        if !self.is_quiet && !self.is_json {
            self.report(diagnostic);
        }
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

pub fn to_json(diagnostic: &dyn Diagnostic) -> Value {
    let mut object = json!({ "message": message(diagnostic), "help": diagnostic.help().map(|help| help.to_string()) });
    object["labels"] =
        diagnostic.labels().into_iter().flatten().filter_map(|label| label.label().map(String::from)).collect();
    if let Some(SourcePosition { file, line, column, .. }) = place(diagnostic) {
        (object["file"], object["line"], object["column"]) = (file.into(), line.into(), column.into());
    }
    object
}
