//! `apply`: the directed rules in order, then simplification, then the checks on the result.

use super::check::{self, Finding};
use super::journal::Journal;
use super::{Failure, Selection, Tally, directed, simplify};
use crate::editing::Editor;
use crate::language::{Program, Severity};
use crate::matching::View;
use crate::spirv::features::Feature;

pub struct Applied {
    pub view: View,
    pub tally: Tally,
    pub added: Vec<Feature>,
    pub findings: Vec<Finding>,
}

impl Applied {
    /// Whether a rule of this name has rewritten or reported anything.
    pub fn has_fired(&self, program: &Program, name: &str) -> bool {
        let mut active = self.tally.fired.keys().chain(self.findings.iter().map(|finding| &finding.rule));
        active.any(|&rule| program.rules[rule].name == name)
    }

    pub fn has_errors(&self) -> bool {
        self.findings.iter().any(|finding| finding.severity == Severity::Error)
    }
}

pub fn apply(selection: &Selection, mut view: View, seed: u64, keeps_journal: bool) -> Result<Applied, Failure> {
    let journal = keeps_journal.then(|| Journal::open(&mut view.module));
    let mut applied = rewrite(selection, view, seed, Tally { journal, ..Tally::up_to(u64::MAX) })?;
    applied.tally.journal.iter_mut().for_each(|journal| journal.attribute(&applied.view.module));
    Ok(Applied { findings: check::run(selection, &applied.view)?, ..applied })
}

/// Carries out as many rewrites as the tally allows, and no checks.
pub fn rewrite(selection: &Selection, view: View, seed: u64, mut tally: Tally) -> Result<Applied, Failure> {
    let mut editor = Editor::new(view);
    let mut seeds = fastrand::Rng::with_seed(seed);
    for chosen in &selection.directed {
        directed::run(selection, chosen, &mut editor, seeds.u64(..), &mut tally)?;
    }
    if let Some(index) = &selection.simplifying {
        simplify::run(selection, index, &mut editor, &mut tally)?;
    }
    Ok(Applied { view: editor.view, tally, added: editor.added, findings: Vec::new() })
}
