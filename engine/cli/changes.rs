//! What `apply --diff` and `apply --explain` print.

use serde_json::{Value, json};

use crate::drivers::diff::{Change, Diff, Line};
use crate::drivers::journal::Event;
use crate::drivers::listing::printable;

/// The unchanged lines that are shown on each side of a change.
const CONTEXT: usize = 2;

/// Empty if nothing has changed.
pub fn to_text(diff: &Diff, name: &str) -> String {
    let shown = |Line { change, instruction, rules, .. }: &Line| match change {
        Change::Kept => format!("  {instruction}\n"),
        Change::Removed => format!("- {instruction:<60}  ; {}\n", rules.join(", ")),
        Change::Added => format!("+ {instruction:<60}  ; {}\n", rules.join(", ")),
    };
    let hunk =
        |lines: Vec<Line>| format!("@@ {name}:{} @@\n{}", lines[0].number, String::from_iter(lines.iter().map(shown)));
    diff.hunks(CONTEXT).into_iter().map(hunk).collect()
}

pub fn to_json(diff: &Diff) -> Value {
    let change =
        |it: Line| json!({ "line": it.number, "instruction": it.instruction, "change": it.change, "rules": it.rules });
    diff.hunks(0).into_iter().flatten().map(change).collect()
}

/// Each rewrite in order. One in code that an earlier rewrite made has no line.
pub fn story(diff: &Diff, name: &str) -> String {
    let told = |event: &Event| {
        let line = diff.listings[0].number(event.at);
        let place = line.map_or("new code".into(), |line| line.to_string());
        let source = line.and_then(|_| diff.modules[0].source_line(event.at));
        let source = source.map_or(String::new(), |it| printable(&format!(" ({}:{})", it.file, it.line)));
        let rules = event.names(diff.program).join(", then ");
        format!("{name}:{place}{source}: {rules}: {}\n", printable(&event.instruction))
    };
    diff.journal.events.iter().map(told).collect()
}

pub fn story_to_json(diff: &Diff) -> Value {
    let told = |event: &Event| {
        let (rules, line) = (event.names(diff.program), diff.listings[0].number(event.at));
        json!({ "rules": rules, "line": line, "instruction": event.instruction })
    };
    diff.journal.events.iter().map(told).collect()
}
