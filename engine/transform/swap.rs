//! Exchanging an instruction, a block or a function with the next of its kind.
//!
//! The invariant: no definition moves below a use of it.

use super::Editor;
use super::transformation::{Phase, Reason, Transformation};
use crate::analysis::{Db, dominance};
use crate::spirv::{Inst, Module, Op};

pub struct Swap {
    first: Inst,
    /// What moves before it.
    second: Vec<Inst>,
}

impl Transformation for Swap {
    const PHASE: Phase = Phase::AtOnce;

    fn check(db: &Db, first: Inst) -> Result<Swap, Reason> {
        Ok(Swap { first, second: swapped_parts(db, first).ok_or(Reason::IMMOVABLE)? })
    }

    fn apply(self, editor: &mut Editor) {
        let module = &mut editor.db.module;
        self.second.into_iter().for_each(|part| module.move_before(part, self.first));
        editor
            .repairs
            .signatures
            .extend(module.function(self.first).filter(|_| module.op(self.first) == Op::FunctionParameter));
    }
}

/// An instruction with all that belongs to it.
fn whole(module: &Module, inst: Inst) -> Vec<Inst> {
    let mut parts = vec![inst];
    match module.op(inst) {
        Op::Function => parts.extend(module.body_and_end(module.started_function(inst))),
        Op::Label => parts.extend(module.block_body(module.label(inst))),
        _ => {}
    }
    parts
}

/// What would move before `inst`, if the module stays valid. Whether it means the same is for the rule to say.
fn swapped_parts(db: &Db, inst: Inst) -> Option<Vec<Inst>> {
    let (module, op) = (&db.module, db.module.op(inst));
    let next = module.after(*whole(module, inst).last()?).next()?;
    let is_code = |op: Op| !op.is_terminator() && !op.is_merge() && op != Op::Phi && !op.is_variable();
    let has_body = |function: Inst| module.labels(module.started_function(function)).next().is_some();
    let may = match (op, module.op(next)) {
        (Op::Function, Op::Function) => has_body(inst) == has_body(next),
        (Op::Label, Op::Label) => {
            dominance::locate(db, inst).is_some()
                && dominance::locate(db, next).is_some()
                && !dominance::dominates(db, inst, next)
        }
        (Op::FunctionParameter, Op::FunctionParameter) => true,
        (_, other) => {
            module.block(inst).is_some()
                && (op == other || is_code(op) && is_code(other))
                && module.block(next) == module.block(inst)
                && module.mentions(next).iter().all(|it| Some(it.id) != module.result(inst))
        }
    };
    may.then(|| whole(module, next))
}
