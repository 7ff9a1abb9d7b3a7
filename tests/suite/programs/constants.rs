//! Constants and specialisation constants of any type.

use super::Feature;
use super::module::{Id, list};
use super::types::{BOOL, Class, Numeric, Ty, U32};
use super::writer::Writer;

pub fn constant(w: &mut Writer, ty: Ty) -> Id {
    if w.uses(Feature::Specialisation, 3) { specialised(w, ty, 2) } else { fixed(w, ty) }
}

fn fixed(w: &mut Writer, ty: Ty) -> Id {
    let type_id = w.module.ty(ty);
    match ty {
        _ if ty.has_specialised_length() || w.one_in(10) => w.module.declare(format!("OpConstantNull {type_id}")),
        Ty::Numeric(numeric) if numeric.lanes == 1 || !w.one_in(3) => {
            let number = edge_number(w, numeric);
            w.module.splat(numeric, number)
        }
        _ => {
            let parts = list(ty.parts().into_iter().map(|part| fixed(w, part)));
            w.module.declare(format!("OpConstantComposite {type_id} {parts}"))
        }
    }
}

fn edge_number(w: &mut Writer, ty: Numeric) -> String {
    let (width, top) = (i128::from(ty.width), 1i128 << (ty.width - 1));
    let bits =
        w.pick(&[0, 0, 1, 1, -1, -1, 2, 3, 4, 5, 7, 8, 15, -2, width - 1, width / 2, top, top - 1]) & (2 * top - 1);
    match ty.class {
        Class::Float => w.pick(&["0", "-0.0", "1", "-1", "0.5", "2", "3.25"]).into(),
        Class::Signed if bits >= top => (bits - 2 * top).to_string(),
        _ => bits.to_string(),
    }
}

fn specialised(w: &mut Writer, ty: Ty, depth: u32) -> Id {
    match ty {
        _ if ty.has_specialised_length() => fixed(w, ty),
        Ty::Numeric(numeric) if depth > 0 && w.rng.bool() => computed(w, numeric, depth - 1),
        Ty::Numeric(scalar @ Numeric { lanes: 1, .. }) => {
            let default = edge_number(w, scalar);
            settable(w, scalar, &default)
        }
        _ => {
            let parts = list(ty.parts().into_iter().map(|part| operand(w, part, 0)));
            let type_id = w.module.ty(ty);
            w.module.declare(format!("OpSpecConstantComposite {type_id} {parts}"))
        }
    }
}

fn operand(w: &mut Writer, ty: Ty, depth: u32) -> Id {
    if w.rng.bool() { specialised(w, ty, depth) } else { fixed(w, ty) }
}

/// A scalar that the host may set.
fn settable(w: &mut Writer, ty: Numeric, default: &str) -> Id {
    let type_id = w.module.ty(ty);
    let id = w.module.distinct(match ty.class {
        Class::Bool if default == "0" => format!("OpSpecConstantFalse {type_id}"),
        Class::Bool => format!("OpSpecConstantTrue {type_id}"),
        _ => format!("OpSpecConstant {type_id} {default}"),
    });
    w.module.decorate(id, format!("SpecId {}", id.number()));
    id
}

fn computed(w: &mut Writer, ty: Numeric, depth: u32) -> Id {
    let words = U32.with_lanes(ty.lanes);
    let (ops, operands, literals): (&[&str], _, _) = match (w.rng.u32(..6), ty.class) {
        (0, _) if ty.lanes == 1 => (&["CompositeExtract"], vec![ty.with_lanes(2)], "1"),
        (0, _) => (&["CompositeInsert"], vec![ty.with_lanes(1), ty], "1"),
        (1, _) if ty.lanes == 2 => (&["VectorShuffle"], vec![ty, ty], "3 0"),
        (1, _) | (_, Class::Float) => (&["Select"], vec![BOOL.with_lanes(ty.lanes), ty, ty], ""),
        (2 | 3, Class::Bool) => (&["IEqual", "ULessThan", "SGreaterThan"], vec![words, words], ""),
        (_, Class::Bool) => (&["LogicalAnd", "LogicalOr", "LogicalNotEqual"], vec![ty, ty], ""),
        (2, _) => (&["Not", "SNegate"], vec![ty], ""),
        _ => (&["IAdd", "ISub", "IMul", "BitwiseAnd", "BitwiseOr", "BitwiseXor"], vec![ty, ty], ""),
    };
    let (op, operands) = (w.pick(ops), list(operands.into_iter().map(|it| operand(w, it.into(), depth))));
    operation(w, ty, format!("{op} {operands} {literals}"))
}

fn operation(w: &mut Writer, ty: Numeric, operation: String) -> Id {
    let type_id = w.module.ty(ty);
    w.module.declare(format!("OpSpecConstantOp {type_id} {operation}"))
}

/// An array whose length the host sets, or one of two to five elements by what the host sets.
pub fn specialised_array(w: &mut Writer, element: Ty) -> Ty {
    let (setting, two, three) = (settable(w, U32, "2"), w.module.word(2), w.module.word(3));
    if w.one_in(3) {
        return Ty::array(element, 1, Some(setting));
    }
    let more = operation(w, U32, format!("BitwiseAnd {setting} {three}"));
    Ty::array(element, 2, Some(operation(w, U32, format!("IAdd {more} {two}"))))
}
