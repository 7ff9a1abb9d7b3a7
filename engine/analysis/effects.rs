//! Which instructions have side effects.
//!
//! The invariant: an instruction is taken to have effects unless its row in the grammar says otherwise.

use enumerants::{ImageOperands, MemoryAccess};

use super::db::Db;
use crate::spirv::operands::Span;
use crate::spirv::traits::Effect;
use crate::spirv::{Inst, Kind, Module, Op};

/// Whether an instruction does nothing but give its result, so that it may go once nothing uses that, and an equal
/// one may serve in its place. Loads are judged apart.
pub fn has_no_effect(db: &Db, inst: Inst) -> bool {
    match db.module.op(inst).effect() {
        Effect::Computes => true,
        Effect::Samples => is_plain_texel_access(db, inst),
        _ => false,
    }
}

/// Whether an instruction may go once nothing uses its result, though another like it may give another.
pub fn is_disposable(db: &Db, inst: Inst) -> bool {
    match db.module.op(inst) {
        Op::Load => is_plain_move(&db.module, inst) && !db.features.has_volatile,
        Op::ImageRead | Op::ImageSparseRead => is_plain_texel_access(db, inst),
        _ => has_no_effect(db, inst),
    }
}

fn is_plain_texel_access(db: &Db, inst: Inst) -> bool {
    let module = &db.module;
    let watched = ImageOperands::VOLATILE_TEXEL | ImageOperands::NON_PRIVATE_TEXEL | ImageOperands::MAKE_TEXEL_VISIBLE;
    let is_plain = |span: Span| match span.kind {
        Some(Kind::ImageOperands) => module.operands(inst)[span.words.start] & watched.bits() == 0,
        kind => kind.is_some(),
    };
    !db.features.has_volatile && module.spans(inst).all(is_plain)
}

/// Whether a load or store with these memory operands does nothing but move the value.
pub fn is_plain_access(memory_operands: &[u32]) -> bool {
    let harmless = MemoryAccess::ALIGNED | MemoryAccess::NONTEMPORAL;
    memory_operands.first().is_none_or(|mask| mask & !harmless.bits() == 0)
}

/// Whether an instruction is such a load or store.
pub fn is_plain_move(module: &Module, inst: Inst) -> bool {
    match (module.op(inst), module.operands(inst)) {
        (Op::Load, [_, memory_operands @ ..]) | (Op::Store, [_, _, memory_operands @ ..]) => {
            is_plain_access(memory_operands)
        }
        _ => false,
    }
}
