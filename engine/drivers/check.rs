//! Running `check` rules.

use super::directed::FUEL;
use super::{Failure, Selection};
use crate::language::Severity;
use crate::language::program::Action;
use crate::matching::{Context, Form, Machine, State, View};
use crate::spirv::{Id, Inst};

pub struct Finding {
    pub rule: usize,
    pub severity: Severity,
    pub message: String,
    pub at: Inst,
    /// The ids that the message names.
    pub related: Vec<Id>,
}

/// The findings in the module's order: at most one for each rule at each instruction.
pub fn run(selection: &Selection, view: &View) -> Result<Vec<Finding>, Failure> {
    let (mut state, mut findings) = (State::new(0), Vec::new());
    let mut machine = Machine::new(Context { sees_through: false, ..selection.context(view) }, &mut state);
    for chosen in &selection.checks {
        for at in view.instructions_with(chosen.roots().as_deref()) {
            let (form, known) = (Form::of(view, at), findings.len());
            for variant in chosen.variants_for(form.op) {
                let Action::Report(severity, message) = &variant.action else { continue };
                if findings.len() > known {
                    break;
                }
                let outcome = machine.search(variant, chosen.rule.needs, &form, FUEL, &mut |machine| {
                    let (message, related) = machine.message(message);
                    findings.push(Finding { rule: chosen.number, severity: *severity, message, at, related });
                    true
                });
                outcome.map_err(|fault| Failure::of_rule(selection.program, chosen.number, fault, view, at))?;
            }
        }
    }
    findings.sort_by_key(|finding| view.module.order(finding.at));
    Ok(findings)
}
