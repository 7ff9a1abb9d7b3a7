//! Expressions: a value of any wanted type, and the guards that keep an operation on it defined.

use super::constants::constant;
use super::module::{Id, list};
use super::types::{Class, I32, Numeric, Ty};
use super::writer::Writer;
use super::{Feature, Target, buffer, composites, operations, variables};

/// How many of the latest candidates a choice is among. So few make values recur.
const RECENT: usize = 4;

pub fn value(w: &mut Writer, ty: impl Into<Ty>, depth: u32) -> Id {
    let ty = ty.into();
    let Writer { rng, body, .. } = w;
    match (rng.u32(..if depth == 0 { 10 } else { 26 }), ty) {
        (0..3, _) if let Some(it) = recent(rng, &body.values, |it| it.ty == ty) => it.id,
        (3 | 4, _) => constant(w, ty),
        (0..8, _) if let Some(pointer) = recent(rng, &body.pointers, |it| it.pointee.holds(ty)) => {
            let part = variables::pointer_into(w, pointer, ty);
            w.load(part)
        }
        (8, _) if let Some(whole) = recent(rng, &body.values, |it| it.ty != ty && it.ty.holds(ty)) => {
            composites::extract(w, whole, ty)
        }
        (0..10, _) => input(w, ty),
        (14.., Ty::Numeric(numeric)) => operations::numeric(w, numeric, depth - 1),
        (18.., Ty::Matrix { rows, columns }) => operations::matrix(w, rows, columns, depth - 1),
        _ => composites::rearranged(w, ty, depth - 1),
    }
}

pub fn recent<T: Copy>(rng: &mut fastrand::Rng, items: &[T], suits: impl Fn(&T) -> bool) -> Option<T> {
    rng.choice(Vec::from_iter(items.iter().copied().rev().filter(suits).take(RECENT)))
}

pub fn input(w: &mut Writer, ty: Ty) -> Id {
    match ty {
        Ty::Numeric(scalar @ Numeric { lanes: 1, .. }) => buffer::input(w, scalar),
        _ => composites::construct(w, ty, 0),
    }
}

pub fn masked(w: &mut Writer, ty: Numeric, mask: u32, depth: u32) -> Id {
    let (value, mask) = (value(w, ty, depth), w.module.splat(ty, mask));
    w.emit("OpBitwiseAnd", ty, list([value, mask]))
}

/// What an instruction asks of an operand.
#[derive(Clone, Copy)]
pub enum Operand {
    Any(Numeric),
    AnyMatrix(Ty),
    Number(Numeric, &'static str),
    /// An integer from zero to a mask.
    Masked(Numeric, u32),
    /// From 1 to 100.
    Positive(Numeric),
    /// A factor in a sum of products. For a device it has small integers, so that no order of the sum rounds.
    Factor(Ty),
    /// A pointer to a local variable.
    Variable(Numeric),
}

pub fn operand(w: &mut Writer, operand: Operand, depth: u32) -> Id {
    match operand {
        Operand::Any(ty) => value(w, ty, depth),
        Operand::Number(ty, number) => w.module.splat(ty, number),
        Operand::Masked(ty, _) | Operand::Positive(ty) if ty.is_int() && w.uses(Feature::Hazards, 2) => {
            value(w, ty, depth)
        }
        Operand::Masked(ty, mask) if w.rng.bool() => {
            let number = w.pick(&[0, 1, 2, 3, 8, mask / 2 + 1, mask]) & mask;
            w.module.splat(ty, number)
        }
        Operand::Masked(ty, mask) => masked(w, ty, mask, depth),
        Operand::Positive(ty) => positive(w, ty, depth),
        Operand::Factor(ty) if w.target == Target::Device => small_integers(w, ty),
        Operand::Factor(ty) | Operand::AnyMatrix(ty) => value(w, ty, depth),
        Operand::Variable(ty) => variables::local(w, ty.into()).id,
    }
}

fn positive(w: &mut Writer, ty: Numeric, depth: u32) -> Id {
    if w.rng.bool() {
        let number = w.pick(&[1, 2, 2, 3, 4, 7, 8, 64]);
        return w.module.splat(ty, number);
    }
    let one = w.module.splat(ty, 1);
    if ty.class == Class::Float {
        let operands = [value(w, ty, depth), one, w.module.splat(ty, 100)];
        return w.emit("NClamp", ty, list(operands));
    }
    let (op, small) = (w.pick(&["OpIAdd", "OpBitwiseOr", "UMax"]), masked(w, ty, 15, depth));
    w.emit(op, ty, list([small, one]))
}

fn small_integers(w: &mut Writer, ty: Ty) -> Id {
    let Ty::Numeric(Numeric { lanes, .. }) = ty else {
        let columns = list(ty.parts().into_iter().map(|column| small_integers(w, column)));
        return w.emit("OpCompositeConstruct", ty, columns);
    };
    let integers = I32.with_lanes(lanes);
    let operands = [masked(w, integers, 7, 0), w.module.splat(integers, 3)];
    let centred = w.emit("OpISub", integers, list(operands));
    w.emit("OpConvertSToF", ty, centred)
}
