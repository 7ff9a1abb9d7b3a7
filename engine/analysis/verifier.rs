//! The SSA verifier, which tests run after each batch of commits.
//!
//! It checks what the engine promises whatever the rules say: blocks end in terminators, phis have a value for each
//! predecessor, and definitions dominate their uses. It uses no cached analysis.

use super::cfg::Cfg;
use crate::spirv::use_lists::Role;
use crate::spirv::{FunctionId, Inst, Label, Module, Op};

/// The first fault that there is.
pub fn verify(module: &Module) -> Result<(), String> {
    // An unknown instruction may define an id or end a block.
    if module.with_op(Op::Unknown).next().is_some() {
        return Ok(());
    }
    for id in module
        .instructions()
        .flat_map(|inst| module.mentions(inst))
        .filter(|it| it.role != Role::Possible)
        .map(|it| it.id)
    {
        module.definition(id).ok_or_else(|| format!("nothing defines %{id}"))?;
    }
    module.functions().try_for_each(|function| verify_function(module, function))
}

fn verify_function(module: &Module, function: FunctionId) -> Result<(), String> {
    let cfg = Cfg::of(module, function);
    for label in module.labels(function) {
        let ends = module.block_body(label).filter(|&inst| module.op(inst).is_terminator()).count();
        (ends == 1).then_some(()).ok_or_else(|| format!("%{label} has {ends} terminators"))?;
        for inst in module.block_body(label).filter(|&inst| !module.op(inst).is_debug_info()) {
            let is_sound = match module.op(inst) {
                Op::Phi => {
                    is_complete(module, inst, label)
                        && module.incoming(inst).all(|(value, from)| {
                            dominates(module, &cfg, module.definition(value), module.terminator(from))
                        })
                }
                _ => module
                    .used_by(inst)
                    .filter(|&id| module.type_of(id).is_some())
                    .all(|id| dominates(module, &cfg, module.definition(id), Some(inst))),
            };
            is_sound
                .then_some(())
                .ok_or_else(|| format!("an {} in %{label} lacks an operand there", module.op(inst)))?;
        }
    }
    Ok(())
}

fn is_complete(module: &Module, phi: Inst, label: Label) -> bool {
    let (mut stated, mut actual) =
        (Vec::from_iter(module.incoming(phi).map(|(_, from)| from)), Vec::from_iter(module.predecessors(label)));
    stated.sort_unstable();
    actual.sort_unstable();
    stated == actual
}

/// Code that can't be reached may use anything.
fn dominates(module: &Module, cfg: &Cfg, definition: Option<Inst>, user: Option<Inst>) -> bool {
    let Some((definition, user)) = definition.zip(user) else { return false };
    match (module.block(definition), cfg.block(module.block(user))) {
        (_, None) => true,
        (None, _) => module.is_global(definition) || module.function(definition) == module.function(user),
        (home, _) if home == module.block(user) => module.order(definition) < module.order(user),
        (home, Some(below)) => cfg.block(home).is_some_and(|above| cfg.dominates(above, below)),
    }
}
