//! Every instruction at which a pattern matches.

use super::directed::FUEL;
use super::{Failure, Selection};
use crate::analysis::Db;
use crate::execution::{Form, Machine, State};
use crate::spirv::Inst;

pub struct Match {
    pub at: Inst,
    /// Each variable with its value, for the first way in which the pattern matches.
    pub bindings: Vec<(String, String)>,
}

/// Matches the patterns of the selection's checks as those of `rule`s are matched.
pub fn run(selection: &Selection, db: &Db) -> Result<Vec<Match>, Failure> {
    let (mut state, mut matches) = (State::new(0), Vec::new());
    let mut machine = Machine::new(selection.context(db), &mut state);
    for chosen in &selection.checks {
        for at in db.module.instructions_with(chosen.roots().as_deref()) {
            let (form, mut bindings) = (Form::of(db, at), None);
            for variant in chosen.variants_for(form.op) {
                let outcome = machine.search(variant, chosen.rule.needs, &form, FUEL, &mut |machine| {
                    let values = machine.bindings(variant).into_iter();
                    bindings.get_or_insert(values.map(|(name, value)| (name.into(), machine.show(&value))).collect());
                    true
                });
                outcome.map_err(|fault| Failure::of_rule(selection.program, chosen.number, fault, db, at))?;
            }
            matches.extend(bindings.map(|bindings| Match { at, bindings }));
        }
    }
    Ok(matches)
}
