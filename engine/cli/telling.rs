//! Telling of faults, in the format that was asked for.

use miette::{Severity, miette};
use rustc_hash::FxHashMap;

use super::arguments::Format;
use super::console::{Console, Stream};
use super::faults::Fault;
use super::sarif;
use crate::text::counted;

/// How many modules are named for a fault that repeats.
const MOST_NAMED: usize = 3;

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
