//! Findings, omissions and errors, in one form.

use miette::Report;

use crate::diagnostics;
use crate::spirv::lines::SourceLine;

/// Something that is wrong with one module.
pub struct Fault {
    /// `None` for an error that is of the whole module.
    pub place: Option<Place>,
    pub is_error: bool,
    pub message: String,
    /// As text draws it, unless the module has too many.
    pub report: Option<Report>,
}

pub struct Place {
    pub rule: String,
    pub doc: String,
    pub instruction: String,
    /// That of the instruction in the input, from 1.
    pub number: Option<usize>,
    pub source: Option<SourceLine>,
}

impl Fault {
    pub fn of_error(error: Report) -> Fault {
        Fault { place: None, is_error: true, message: diagnostics::message(error.as_ref()), report: Some(error) }
    }

    pub fn severity(&self) -> &'static str {
        if self.is_error { "error" } else { "warning" }
    }

    /// What it has in common with the same fault in other modules: all but names and numbers.
    pub fn cause(&self, module: &str) -> (Option<&str>, String) {
        let general = self.message.replace(&format!("`{module}`"), "");
        let words = general.split(' ').filter(|word| !word.contains(|it: char| it == '%' || it.is_ascii_digit()));
        (self.place.as_ref().map(|it| it.rule.as_str()), words.collect())
    }

    pub fn to_line(&self, module: &str) -> String {
        let number = self.place.as_ref().and_then(|it| it.number);
        let own = number.map_or(module.into(), |number| format!("{module}:{number}"));
        let rule = self.place.as_ref().map_or(String::new(), |it| format!(" [{}]", it.rule));
        let said = format!("{}: {}{rule}", self.severity(), self.message);
        let line = match self.place.as_ref().and_then(|it| it.source.as_ref()) {
            Some(SourceLine { file, line, .. }) => format!("{file}:{line}: {said} ({own})"),
            None => format!("{own}: {said}"),
        };
        line.replace(char::is_control, " ")
    }
}
