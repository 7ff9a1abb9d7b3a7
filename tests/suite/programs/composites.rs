//! Vectors, matrices, arrays and structs as values: building them, taking them apart and choosing among them.

use super::Feature;
use super::constants::{constant, specialised_array};
use super::module::{Id, list};
use super::types::{BOOL, Numeric, Ty, U32};
use super::values::{Operand, operand, value};
use super::writer::{Value, Writer};

/// Keeps short the code that builds an aggregate.
const MOST_SCALARS: usize = 14;

/// Each aggregate may have the earlier types as its parts.
pub fn choose_types(w: &mut Writer) {
    if w.has(Feature::Matrices) {
        let (rows, columns) = (w.pick(&[2, 2, 3, 4]), w.pick(&[2, 2, 2, 3, 3, 4]));
        w.composites.push(Ty::Matrix { rows, columns });
    }
    for _ in 0..if w.has(Feature::Aggregates) { 3 } else { 0 } {
        let first = w.any_type();
        let aggregate = match w.rng.bool() {
            true if w.uses(Feature::Specialisation, 2) => specialised_array(w, first),
            true => Ty::array(first, w.rng.u32(1..=4), None),
            false => Ty::structure([first].into_iter().chain((0..w.rng.u32(..3)).map(|_| w.any_type())).collect()),
        };
        w.composites.extend(Some(aggregate).filter(|it| it.scalars() <= MOST_SCALARS));
    }
}

/// One level of the way into a composite.
pub struct Step {
    pub whole: Ty,
    pub index: u32,
}

/// A random way from a type to a part that it holds.
pub fn path(w: &mut Writer, mut whole: Ty, part: Ty) -> Vec<Step> {
    let mut steps = Vec::new();
    while whole != part {
        let (index, next) = w.pick(&Vec::from_iter((0..).zip(whole.parts()).filter(|(_, it)| it.holds(part))));
        steps.push(Step { whole, index });
        whole = next;
    }
    steps
}

fn indices(w: &mut Writer, whole: Ty, part: Ty) -> String {
    list(path(w, whole, part).iter().map(|step| step.index))
}

pub fn extract(w: &mut Writer, whole: Value, part: Ty) -> Id {
    let indices = indices(w, whole.ty, part);
    w.emit("OpCompositeExtract", part, format!("{} {indices}", whole.id))
}

fn insert(w: &mut Writer, whole: Value, depth: u32) -> Id {
    let part = w.some_part(whole.ty);
    let (new, indices) = (value(w, part, depth), indices(w, whole.ty, part));
    w.emit("OpCompositeInsert", whole.ty, format!("{new} {} {indices}", whole.id))
}

pub fn construct(w: &mut Writer, ty: Ty, depth: u32) -> Id {
    if ty.has_specialised_length() {
        let id = constant(w, ty);
        return insert(w, Value { ty, id }, depth);
    }
    let parts = list(ty.parts().into_iter().map(|part| value(w, part, depth)));
    w.emit("OpCompositeConstruct", ty, parts)
}

/// A value that is made by moving others, with no arithmetic.
pub fn rearranged(w: &mut Writer, ty: Ty, depth: u32) -> Id {
    let container = w.rng.choice(Vec::from_iter(w.composites.iter().copied().filter(|&it| it != ty && it.holds(ty))));
    match (w.rng.u32(..10), ty) {
        (0, _) => {
            let original = value(w, ty, depth);
            w.emit("OpCopyObject", ty, original)
        }
        (1 | 2, _) => {
            let lanes = if let Ty::Numeric(it) = ty { w.pick(&[1, it.lanes]) } else { 1 };
            let operands = [BOOL.with_lanes(lanes).into(), ty, ty].map(|it| value(w, it, depth));
            w.emit("OpSelect", ty, list(operands))
        }
        (3 | 4, _) if let Some(whole) = container => {
            let id = value(w, whole, depth);
            extract(w, Value { ty: whole, id }, ty)
        }
        (_, Ty::Numeric(scalar @ Numeric { lanes: 1, .. })) => lane(w, scalar, depth),
        (3..7, Ty::Numeric(vector)) => from_vectors(w, vector, depth),
        (3..8, _) => {
            let id = value(w, ty, depth);
            insert(w, Value { ty, id }, depth)
        }
        _ => construct(w, ty, depth.saturating_sub(ty.scalars() as u32 / 5)),
    }
}

fn lane(w: &mut Writer, ty: Numeric, depth: u32) -> Id {
    let vector = ty.with_lanes(w.rng.u32(2..=4));
    let id = value(w, vector, depth);
    if !w.one_in(4) {
        return extract(w, Value { ty: vector.into(), id }, ty.into());
    }
    let index = operand(w, Operand::Masked(U32, 1), 0);
    w.emit("OpVectorExtractDynamic", ty, list([id, index]))
}

fn from_vectors(w: &mut Writer, ty: Numeric, depth: u32) -> Id {
    match w.rng.u32(..4) {
        0 => {
            let operands = [Operand::Any(ty), Operand::Any(ty.with_lanes(1)), Operand::Masked(U32, 1)];
            let operands = operands.map(|it| operand(w, it, depth));
            w.emit("OpVectorInsertDynamic", ty, list(operands))
        }
        1 => {
            let parts = [ty.lanes - 1, 1].map(|lanes| value(w, ty.with_lanes(lanes), depth));
            w.emit("OpCompositeConstruct", ty, list(parts))
        }
        _ => {
            let (other, in_order) = (ty.with_lanes(w.rng.u32(2..=4)), w.one_in(3));
            let sources = list([ty, other].map(|it| value(w, it, depth)));
            let lanes = list((0..ty.lanes).map(|it| if in_order { it } else { w.rng.u32(..ty.lanes + other.lanes) }));
            w.emit("OpVectorShuffle", ty, format!("{sources} {lanes}"))
        }
    }
}
