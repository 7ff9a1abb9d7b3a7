//! Local and private variables, and accesses through any pointer.

use super::buffer::output;
use super::composites::{Step, path};
use super::constants::constant;
use super::module::{Id, list};
use super::types::{Ty, U32};
use super::values::{masked, recent, value};
use super::writer::{Pointer, Writer};
use super::{Feature, debug};

pub fn declare_private(w: &mut Writer) {
    for _ in 0..if w.has(Feature::PrivateVariables) { w.rng.u32(1..=2) } else { 0 } {
        let pointee = w.any_type();
        let (type_id, initialiser) = (w.module.ty(pointee), w.rng.bool().then(|| constant(w, pointee)));
        let variable = Pointer { storage: "Private", pointee, id: w.module.global("Private", type_id, initialiser) };
        debug::global(w, variable);
        w.privates.push(variable);
        w.uninitialised.extend(initialiser.is_none().then_some(variable));
    }
}

pub fn local(w: &mut Writer, pointee: Ty) -> Pointer {
    let (id, pointee_id) = (w.module.fresh(), w.module.ty(pointee));
    let (type_id, initialiser) = (w.module.pointer("Function", pointee_id), w.one_in(6).then(|| constant(w, pointee)));
    w.body.variables.add(format!("{id} = OpVariable {type_id} Function {}", list(initialiser)));
    let variable = Pointer { storage: "Function", pointee, id };
    debug::local(w, variable);
    if initialiser.is_none() && !w.uses(Feature::Hazards, 8) {
        fill(w, variable, 1);
    }
    w.body.pointers.push(variable);
    variable
}

/// Stores a whole value, or each of its parts in turn.
pub fn fill(w: &mut Writer, pointer: Pointer, depth: u32) {
    let parts = pointer.pointee.parts();
    if parts.is_empty() || pointer.pointee.has_specialised_length() || !w.one_in(4) {
        let value = value(w, pointer.pointee, depth);
        return w.store(pointer, value);
    }
    for (index, part) in (0..).zip(parts) {
        let operands = [pointer.id, w.module.word(index)];
        let part = w.access_chain(pointer.storage, part, list(operands));
        fill(w, part, 0);
    }
}

/// A pointer to a part of some type: by one access chain, or by a chain of them.
pub fn pointer_into(w: &mut Writer, mut pointer: Pointer, part: Ty) -> Pointer {
    let mut indices = Vec::new();
    for step in path(w, pointer.pointee, part) {
        let reached = step.whole.parts()[step.index as usize];
        indices.push(index(w, step));
        if reached == part || w.one_in(3) {
            pointer = w.access_chain(pointer.storage, reached, format!("{pointer} {}", list(indices.drain(..))));
        }
    }
    pointer
}

fn index(w: &mut Writer, Step { whole, index }: Step) -> Id {
    match whole {
        Ty::Struct(_) => w.module.word(index),
        _ if !w.one_in(3) => w.module.word(index),
        Ty::Array { specialised: Some(length), .. } => {
            let any = value(w, U32, 0);
            w.emit("OpUMod", U32, list([any, length]))
        }
        _ => masked(w, U32, whole.parts().len() as u32 - 1, 0),
    }
}

/// To all or part of what a pointer points to.
pub fn assignment(w: &mut Writer, pointer: Pointer) {
    let ty = if w.one_in(3) { pointer.pointee } else { w.some_part(pointer.pointee) };
    let target = pointer_into(w, pointer, ty);
    match recent(&mut w.rng, &w.body.pointers, |it| it.id != pointer.id && it.pointee.holds(ty)) {
        Some(source) if w.one_in(3) => {
            let source = pointer_into(w, source, ty);
            w.line(format!("OpCopyMemory {target} {source}"));
        }
        _ => fill(w, target, 2),
    }
}

/// Makes what a pointer points to a result.
pub fn observe(w: &mut Writer, pointer: Pointer) {
    let ty = if w.one_in(3) { w.some_part(pointer.pointee) } else { pointer.pointee };
    let part = pointer_into(w, pointer, ty);
    let value = w.load(part);
    output(w, ty, value);
}
