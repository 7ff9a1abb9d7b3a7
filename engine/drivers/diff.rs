//! What a run has changed in a module, line by line, and which rules did it.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::journal::Journal;
use super::listing::Listing;
use crate::language::Program;
use crate::spirv::binary::HEADER_WORDS;
use crate::spirv::names::Names;
use crate::spirv::{Inst, Module};

#[derive(Clone, Copy, Default, Serialize)]
pub struct Size {
    pub instructions: usize,
    pub bytes: usize,
}

impl Size {
    pub fn of(module: &Module) -> Size {
        Size { instructions: module.instruction_count(), bytes: 4 * (HEADER_WORDS + module.word_count()) }
    }
}

/// What has become of a line.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Kept,
    Removed,
    Added,
}

/// A line of a diff.
#[derive(Serialize)]
pub struct Line {
    pub change: Change,
    /// The number of the instruction, from 1: in the result if it is added, and else in the input.
    pub number: usize,
    /// As assembly, with friendly names.
    pub instruction: String,
    /// Those that made the change. Simplification may take several.
    pub rules: Vec<String>,
}

pub struct Diff<'a> {
    pub program: &'a Program,
    pub journal: &'a Journal,
    /// The input and the result.
    pub modules: [&'a Module; 2],
    pub listings: [Listing; 2],
}

impl<'a> Diff<'a> {
    pub fn new(program: &'a Program, journal: &'a Journal, modules: [&'a Module; 2]) -> Diff<'a> {
        let names = Names::friendly_after(modules[1], &journal.names);
        Diff { program, journal, modules, listings: modules.map(|module| Listing::of(module, &names)) }
    }

    /// The changes, with up to `context` unchanged lines on each side. Those that then touch make one hunk.
    pub fn hunks(&self, context: usize) -> Vec<Vec<Line>> {
        let (lines, mut ranges) = (self.aligned(), Vec::<std::ops::Range<usize>>::new());
        for index in (0..lines.len()).filter(|&index| lines[index].0 != Change::Kept) {
            let (start, end) = (index.saturating_sub(context), lines.len().min((index + 1).saturating_add(context)));
            match ranges.last_mut().filter(|last| last.end >= start) {
                Some(last) => last.end = end,
                None => ranges.push(start..end),
            }
        }
        ranges
            .into_iter()
            .map(|range| lines[range].iter().map(|&(change, inst)| self.line(change, inst)).collect())
            .collect()
    }

    /// An instruction keeps its identity through a run, so no search is needed.
    fn aligned(&self) -> Vec<(Change, Inst)> {
        let [mut old, mut new] = self.modules.map(|module| module.instructions().peekable());
        let (mut lines, mut added) = (Vec::new(), FxHashSet::default());
        loop {
            match (old.peek().copied(), new.peek().copied()) {
                (None, None) => return lines,
                (Some(inst), Some(twin)) if inst == twin => {
                    match self.modules[0].words(inst) == self.modules[1].words(inst) {
                        true => lines.push((Change::Kept, inst)),
                        false => lines.extend([(Change::Removed, inst), (Change::Added, inst)]),
                    }
                    old.next().zip(new.next());
                }
                (Some(inst), twin) if twin.is_none() || !self.modules[1].is_present(inst) || added.contains(&inst) => {
                    lines.extend(old.next().map(|inst| (Change::Removed, inst)));
                }
                _ => lines.extend(new.next().inspect(|&it| _ = added.insert(it)).map(|inst| (Change::Added, inst))),
            }
        }
    }

    fn line(&self, change: Change, inst: Inst) -> Line {
        let listing = &self.listings[usize::from(change == Change::Added)];
        let author = self.journal.authors.get(&inst).filter(|_| change != Change::Kept);
        let event = author.and_then(|&event| self.journal.events.get(event));
        Line {
            change,
            number: listing.number(inst).unwrap_or(0),
            instruction: listing.line(inst).into(),
            rules: event.iter().flat_map(|it| it.names(self.program)).map(String::from).collect(),
        }
    }
}
