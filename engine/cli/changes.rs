//! `apply --diff` and `apply --explain`.

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::listing::{Listing, printable};
use crate::drivers::journal::{Event, Journal};
use crate::language::Program;
use crate::spirv::names::Names;
use crate::spirv::{Inst, Module};

/// The unchanged lines that are shown on each side of a change.
const CONTEXT: usize = 2;

pub struct Changes<'a> {
    program: &'a Program,
    journal: &'a Journal,
    /// The input and the result.
    modules: [&'a Module; 2],
    listings: [Listing; 2],
}

impl<'a> Changes<'a> {
    pub fn new(program: &'a Program, journal: &'a Journal, modules: [&'a Module; 2]) -> Changes<'a> {
        let names = Names::friendly_after(modules[1], &journal.names);
        Changes { program, journal, modules, listings: modules.map(|module| Listing::of(module, &names)) }
    }

    /// Each line with its sign. An instruction keeps its identity through a run, so no search is needed.
    fn aligned(&self) -> Vec<(char, Inst)> {
        let [mut old, mut new] = self.modules.map(|module| module.instructions().peekable());
        let (mut lines, mut added) = (Vec::new(), FxHashSet::default());
        loop {
            match (old.peek().copied(), new.peek().copied()) {
                (None, None) => return lines,
                (Some(inst), Some(twin)) if inst == twin => {
                    let is_same = self.modules[0].words(inst) == self.modules[1].words(inst);
                    lines.extend(if is_same { &[' '][..] } else { &['-', '+'] }.iter().map(|&sign| (sign, inst)));
                    old.next().zip(new.next());
                }
                (Some(inst), twin) if twin.is_none() || !self.modules[1].is_present(inst) || added.contains(&inst) => {
                    lines.extend(old.next().map(|inst| ('-', inst)));
                }
                _ => lines.extend(new.next().inspect(|&inst| _ = added.insert(inst)).map(|inst| ('+', inst))),
            }
        }
    }

    fn author(&self, inst: Inst) -> Vec<&str> {
        let event = self.journal.authors.get(&inst).and_then(|&event| self.journal.events.get(event));
        event.map_or(Vec::new(), |event| event.names(self.program))
    }

    /// Empty if nothing has changed.
    pub fn diff(&self, name: &str) -> String {
        let (lines, mut text, mut is_in_hunk) = (self.aligned(), String::new(), false);
        for (index, &(sign, inst)) in lines.iter().enumerate() {
            let near = &lines[index.saturating_sub(CONTEXT)..lines.len().min(index + CONTEXT + 1)];
            let (listing, was_in_hunk) = (&self.listings[usize::from(sign == '+')], is_in_hunk);
            is_in_hunk = near.iter().any(|line| line.0 != ' ');
            if is_in_hunk && !was_in_hunk {
                text += &format!("@@ {name}:{} @@\n", listing.number(inst).unwrap_or(0));
            }
            let labelled = || format!("{sign} {:<60}  ; {}\n", listing.line(inst), self.author(inst).join(", "));
            match sign {
                '-' | '+' => text += &labelled(),
                _ if is_in_hunk => text += &format!("  {}\n", listing.line(inst)),
                _ => {}
            }
        }
        text
    }

    pub fn diff_to_json(&self) -> Value {
        let change = |(sign, inst): (char, Inst)| {
            let mut object = self.listings[usize::from(sign == '+')].to_json(inst);
            (object["change"], object["rules"]) =
                (if sign == '+' { "added" } else { "removed" }.into(), self.author(inst).into());
            object
        };
        self.aligned().into_iter().filter(|line| line.0 != ' ').map(change).collect()
    }

    /// Each rewrite in order. One in code that an earlier rewrite made has no line.
    pub fn story(&self, name: &str) -> String {
        let told = |event: &Event| {
            let place = self.listings[0].number(event.at).map_or("new code".into(), |line| line.to_string());
            let source = self.listings[0].number(event.at).and_then(|_| self.modules[0].source_line(event.at));
            let source = source.map_or(String::new(), |it| printable(&format!(" ({}:{})", it.file, it.line)));
            format!(
                "{name}:{place}{source}: {}: {}\n",
                event.names(self.program).join(", then "),
                printable(&event.instruction)
            )
        };
        self.journal.events.iter().map(told).collect()
    }

    pub fn story_to_json(&self) -> Value {
        let told = |event: &Event| json!({ "rules": event.names(self.program), "line": self.listings[0].number(event.at), "instruction": event.instruction });
        self.journal.events.iter().map(told).collect()
    }
}
