//! Telling of findings, omissions and errors, in the format that was asked for.

use miette::{Report, Severity, miette};
use rustc_hash::FxHashMap;

use super::arguments::Format;
use super::console::{Console, Stream};
use super::sarif;
use crate::diagnostics;
use crate::spirv::lines::SourceLine;
use crate::text::counted;

/// How many modules are named for a fault that repeats.
const MOST_NAMED: usize = 3;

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
    /// That of the instruction, from 1.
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
    fn cause(&self, module: &str) -> (Option<&str>, String) {
        let general = self.message.replace(&format!("`{module}`"), "");
        let words = general.split(' ').filter(|word| !word.contains(|it: char| it == '%' || it.is_ascii_digit()));
        (self.place.as_ref().map(|it| it.rule.as_str()), words.collect())
    }

    fn to_line(&self, module: &str) -> String {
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

/// The faults of each module, with its name. JSON has its own fields for them, so here it gets only the errors' text.
pub fn tell(modules: &[(&str, &[Fault])], stream: Stream, console: &Console) {
    let all = modules.iter().flat_map(|&(name, faults)| faults.iter().map(move |fault| (name, fault)));
    match console.format {
        Format::Line => all.for_each(|(name, fault)| console.tell(stream, &fault.to_line(name))),
        Format::Sarif => console.tell(stream, &format!("{:#}", sarif::log(all))),
        Format::Text | Format::Json => draw(modules, console),
    }
}

/// A fault that an earlier module has had too.
struct Repeat<'a> {
    fault: &'a Fault,
    first: &'a str,
    count: usize,
    others: Vec<&'a str>,
}

/// A fault is drawn for the first module that has it, and counted for the others.
fn draw(modules: &[(&str, &[Fault])], console: &Console) {
    let (mut repeats, mut places) = (Vec::<Repeat>::new(), FxHashMap::default());
    for &(name, faults) in modules {
        let mut undrawn = 0;
        for fault in faults {
            let place = *places.entry(fault.cause(name)).or_insert(repeats.len());
            repeats.extend((place == repeats.len()).then(|| Repeat {
                fault,
                first: name,
                count: 0,
                others: Vec::new(),
            }));
            match (&mut repeats[place], &fault.report) {
                (repeat, _) if repeat.first != name => {
                    repeat.count += 1;
                    repeat.others.extend((repeat.others.last() != Some(&name)).then_some(name));
                }
                (_, Some(report)) => console.report(report.as_ref()),
                (_, None) => undrawn += 1,
            }
        }
        if undrawn > 0 && !console.is_json {
            let more = counted(undrawn, "finding");
            console.report(
                miette!(severity = Severity::Advice, "`{name}` has {more} more; `--format json` lists all").as_ref(),
            );
        }
    }
    for Repeat { fault, count, others, .. } in repeats.iter().filter(|it| it.count > 0 && !console.is_json) {
        let what = fault.place.as_ref().map_or_else(|| format!("\"{}\"", fault.message), |it| format!("`{}`", it.rule));
        let named = Vec::from_iter(others.iter().take(MOST_NAMED).map(|name| format!("`{name}`"))).join(", ");
        let help = if others.len() > MOST_NAMED {
            format!("among them {named}; `--format line` lists all")
        } else {
            format!("in {named}")
        };
        let severity = if fault.is_error { Severity::Error } else { Severity::Warning };
        let (times, modules) = (counted(*count, "time"), counted(others.len(), "other module"));
        console.report(
            miette!(severity = severity, help = help, "the same as {what} {times} more, in {modules}").as_ref(),
        );
    }
}
