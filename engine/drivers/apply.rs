//! `apply`: the directed rules in order, then simplification, then the checks on the result.

use super::check::{self, Finding};
use super::{Failure, Selection, Tally, directed, simplify};
use crate::editing::Editor;
use crate::language::Severity;
use crate::matching::View;
use crate::spirv::features::Feature;

pub struct Applied {
    pub view: View,
    pub tally: Tally,
    pub added: Vec<Feature>,
    pub findings: Vec<Finding>,
}

impl Applied {
    pub fn has_errors(&self) -> bool {
        self.findings.iter().any(|finding| finding.severity == Severity::Error)
    }
}

pub fn apply(selection: &Selection, view: View, seed: u64) -> Result<Applied, Failure> {
    let applied = rewrite(selection, view, seed, u64::MAX)?;
    Ok(Applied { findings: check::run(selection, &applied.view)?, ..applied })
}

/// Carries out the first `limit` rewrites, and no checks.
pub fn rewrite(selection: &Selection, view: View, seed: u64, limit: u64) -> Result<Applied, Failure> {
    let (mut editor, mut tally) = (Editor::new(view), Tally { limit, ..Tally::default() });
    let mut seeds = fastrand::Rng::with_seed(seed);
    for chosen in &selection.directed {
        directed::run(selection, chosen, &mut editor, seeds.u64(..), &mut tally)?;
    }
    if let Some(index) = &selection.simplifying {
        simplify::run(selection, index, &mut editor, &mut tally)?;
    }
    Ok(Applied { view: editor.view, tally, added: editor.added, findings: Vec::new() })
}
