//! Exchanging an instruction, a block or a function with the next of its kind.

use super::Editor;
use crate::matching::View;
use crate::spirv::{Inst, Module, Op};

/// An instruction with all that belongs to it.
fn whole(module: &Module, inst: Inst) -> Vec<Inst> {
    let id = module.result(inst);
    let mut parts = vec![inst];
    match module.op(inst) {
        Op::Function => parts.extend(module.body_and_end(id)),
        Op::Label => parts.extend(module.block_body(id)),
        _ => {}
    }
    parts
}

/// What would move before `inst`, if the module stays valid. Whether it means the same is for the rule to say.
pub fn swapped_parts(view: &View, inst: Inst) -> Option<Vec<Inst>> {
    let (module, op) = (&view.module, view.module.op(inst));
    let next = module.after(*whole(module, inst).last()?).next()?;
    let is_code = |op: Op| !op.is_terminator() && !op.is_merge() && op != Op::Phi && !op.is_variable();
    let has_body = |function: Inst| module.body(module.result(function)).any(|it| module.op(it) == Op::Label);
    let may = match (op, module.op(next)) {
        (Op::Function, Op::Function) => has_body(inst) == has_body(next),
        (Op::Label, Op::Label) => {
            view.locate(inst).is_some() && view.locate(next).is_some() && !view.dominates(inst, next)
        }
        (Op::FunctionParameter, Op::FunctionParameter) => true,
        (_, other) => {
            module.block(inst).is_some()
                && (op == other || is_code(op) && is_code(other))
                && module.block(next) == module.block(inst)
                && module.mentions(next).iter().all(|it| it.id != module.result(inst))
        }
    };
    may.then(|| whole(module, next))
}

impl Editor {
    pub(super) fn swap(&mut self, inst: Inst) {
        let parts = swapped_parts(&self.view, inst).unwrap_or_default();
        let module = &mut self.view.module;
        parts.into_iter().for_each(|part| module.move_before(part, inst));
        self.pending.stale.extend(module.function(inst));
        self.pending.resigned.extend(module.function(inst).filter(|_| module.op(inst) == Op::FunctionParameter));
    }
}
