//! Every instruction at which a pattern matches.

use super::{Failure, Selection};
use crate::analysis::Db;
use crate::execution::{FUEL, Matcher, Origin, Scratch};
use crate::spirv::Inst;

pub struct Match {
    pub at: Inst,
    /// Each variable with its value, for the first way in which the pattern matches.
    pub bindings: Vec<(String, String)>,
}

/// Matches the patterns of the selection's checks as those of `rule`s are matched.
pub fn run(selection: &Selection, db: &Db) -> Result<Vec<Match>, Failure> {
    let (mut scratch, mut matches) = (Scratch::default(), Vec::new());
    let mut matcher = Matcher::new(selection.context(db), &mut scratch);
    for chosen in &selection.checks.all {
        for at in db.module.instructions_with(chosen.roots().as_deref()) {
            let mut bindings = None;
            for variant in chosen.variants_for(db.module.op(at)) {
                let outcome = matcher.search(variant, chosen.rule.needs, Origin::Inst(at), FUEL, |matcher| {
                    let values = matcher.bindings(variant).into_iter();
                    bindings.get_or_insert(values.map(|(name, value)| (name.into(), matcher.show(&value))).collect());
                    true
                });
                outcome.map_err(|fault| Failure::of_rule(selection.program, chosen.id, fault, db, at))?;
            }
            matches.extend(bindings.map(|bindings| Match { at, bindings }));
        }
    }
    Ok(matches)
}
