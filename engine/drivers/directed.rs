//! Running a `rule` or a `mutate` rule once at each match.

use super::selection::Chosen;
use super::{Failure, Selection, Tally};
use crate::editing::{Editor, admit};
use crate::language::RuleKind;
use crate::language::program::Action;
use crate::matching::plan::{Plan, Skip};
use crate::matching::{Context, Fault, Form, Machine, State};
use crate::spirv::Inst;

/// The work that one rule may do at one instruction: enough to look at each instruction of a large module a few times.
pub const FUEL: u64 = 1 << 24;

/// All matches are found before any is rewritten, so a rule never sees its own code.
pub fn run(
    selection: &Selection,
    chosen: &Chosen,
    editor: &mut Editor,
    seed: u64,
    tally: &mut Tally,
) -> Result<(), Failure> {
    let (view, mut state) = (&editor.view, State::new(seed));
    let machine = Machine::new(selection.context(view), &mut state);
    let narrowed = chosen.first_condition().and_then(|condition| machine.candidates_for(condition));
    let roots = narrowed.unwrap_or_else(|| view.instructions_with(chosen.roots().as_deref()));
    // A mutation may move or copy what its next match rests on, so each sees the module as the last has left it.
    for batch in roots.chunks(if chosen.rule.kind == RuleKind::Mutate { 1 } else { usize::MAX }) {
        state.forget();
        rewrite(selection, chosen, editor, batch, &mut state, tally)?;
    }
    Ok(())
}

fn rewrite(
    selection: &Selection,
    chosen: &Chosen,
    editor: &mut Editor,
    roots: &[Inst],
    state: &mut State,
    tally: &mut Tally,
) -> Result<(), Failure> {
    let (view, mut plans, mut steps) = (&editor.view, Vec::new(), 0);
    // What a scratch variable holds now, a later mutation may change.
    let sees_through = chosen.rule.kind != RuleKind::Mutate;
    let mut machine = Machine::new(Context { sees_through, ..selection.context(view) }, state);
    for &root in roots.iter().filter(|&&root| view.module.is_present(root)) {
        match first_plan(&mut machine, chosen, root) {
            Ok(Some(Ok(plan))) => {
                steps += plan.steps.len();
                editor.has_room_for(steps)?;
                plans.push((root, plan));
            }
            Ok(Some(Err(skip))) => tally.skip(chosen.number, skip),
            Ok(None) => {}
            Err(fault) => return Err(Failure::of_rule(selection.program, chosen.number, fault, view, root)),
        }
    }
    // Cutting a block costs as much as follows the cut.
    if plans.iter().any(|it| it.1.adds_blocks()) {
        plans.reverse();
    }
    for (root, plan) in plans {
        // A name or a decoration may have gone with the value that it described.
        if !editor.can_commit(&plan, root) {
            if editor.view.module.is_present(root) {
                tally.skip(chosen.number, Skip::Unavailable);
            }
        } else if tally.fire(&[chosen.number], &editor.view.module, root) {
            editor.commit(&plan, root);
        }
    }
    Ok(editor.settle()?)
}

/// The first match that can be carried out, or else why the first match can't.
fn first_plan(machine: &mut Machine, chosen: &Chosen, root: Inst) -> Result<Option<Result<Plan, Skip>>, Fault> {
    let view = machine.cx.view;
    let (form, ty, mut outcome) = (Form::of(view, root), view.type_of(view.module.result(root)), None);
    for variant in chosen.variants_for(form.op) {
        let Action::Rewrite(right) = &variant.action else { continue };
        machine.search(variant, chosen.rule.needs, &form, FUEL, &mut |machine| {
            let plan = machine.plan(right, Some(root), ty).and_then(|plan| admit(view, &plan, root).map(|()| plan));
            let plan = if chosen.rule.kind == RuleKind::Rule { plan } else { plan.and_then(Plan::needing_nothing) };
            if plan.is_ok() || outcome.is_none() {
                outcome = Some(plan);
            }
            matches!(outcome, Some(Ok(_)))
        })?;
        if let Some(Ok(_)) = outcome {
            break;
        }
    }
    Ok(outcome)
}
