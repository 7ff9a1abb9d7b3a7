//! The instructions that compute, by the type of their result.

use super::composites::extract;
use super::module::{Id, list};
use super::types::{BOOL, Class, F32, I32, Numeric, Ty, U32};
use super::values::Operand::{self, *};
use super::values::operand;
use super::writer::{Value, Writer};
use super::{Feature, Target};

/// Instructions that take the same operands.
type Family = (&'static [&'static str], Vec<Operand>);

pub fn numeric(w: &mut Writer, ty: Numeric, depth: u32) -> Id {
    let from_library = w.uses(Feature::Library, 2);
    let family = match ty.class {
        Class::Bool => boolean(w, ty),
        _ if from_library && ty.width == 32 && w.one_in(10) => return half_of_pair(w, ty, depth),
        Class::Float if w.uses(Feature::Matrices, 3) => of_matrix(w, ty),
        Class::Float if from_library && w.target == Target::Interpreter && w.rng.bool() => inexact(w, ty),
        Class::Float if from_library => float_library(w, ty),
        Class::Float => float(w, ty),
        _ if from_library => integer_library(w, ty),
        _ => integer(w, ty),
    };
    write(w, ty.into(), family, depth)
}

fn write(w: &mut Writer, ty: Ty, (ops, operands): Family, depth: u32) -> Id {
    let (op, operands) = (w.pick(ops), list(operands.into_iter().map(|it| operand(w, it, depth))));
    w.emit(op, ty, operands)
}

/// Mostly the type itself, and now and then that with the other signedness.
fn alike(w: &mut Writer, ty: Numeric) -> Numeric {
    if w.one_in(8) { other_sign(ty) } else { ty }
}

fn other_sign(ty: Numeric) -> Numeric {
    Numeric { class: if ty.class == Class::Signed { Class::Unsigned } else { Class::Signed }, ..ty }
}

fn integer(w: &mut Writer, ty: Numeric) -> Family {
    let (a, b, other) = (alike(w, ty), alike(w, ty), w.any_numeric().with_lanes(ty.lanes));
    let is_unsigned = ty.class == Class::Unsigned;
    match w.rng.u32(..16) {
        0..5 => (&["OpIAdd", "OpISub", "OpIMul"], vec![Any(a), Any(b)]),
        5..8 => (&["OpBitwiseAnd", "OpBitwiseOr", "OpBitwiseXor"], vec![Any(a), Any(b)]),
        8 | 9 => (
            &["OpShiftLeftLogical", "OpShiftRightLogical", "OpShiftRightArithmetic"],
            vec![Any(a), Masked(if other.is_int() { other } else { b }, ty.width - 1)],
        ),
        10 if is_unsigned => (&["OpUDiv", "OpUMod"], vec![Any(ty), Positive(ty)]),
        10 if w.rng.bool() => (&["OpSDiv"], vec![Any(a), Positive(b)]),
        10 => (&["OpSRem", "OpSMod"], vec![Masked(a, 127), Positive(b)]),
        11 | 12 => (&["OpSNegate", "OpNot"], vec![Any(a)]),
        13 => (&["SMin", "SMax", "UMin", "UMax"], vec![Any(ty), Any(ty)]),
        14 if other.class == Class::Float => {
            (if is_unsigned { &["OpConvertFToU"] } else { &["OpConvertFToS"] }, vec![Positive(other)])
        }
        14 if other.is_int() && other.width != ty.width => {
            (if is_unsigned { &["OpUConvert"] } else { &["OpSConvert"] }, vec![Any(other)])
        }
        _ => (&["OpBitcast"], vec![Any(other_sign(ty))]),
    }
}

fn integer_library(w: &mut Writer, ty: Numeric) -> Family {
    let floats = |lanes| Factor(F32.with_lanes(lanes).into());
    match (w.rng.u32(..9), ty.width) {
        (0 | 1, 32) => (&["FindILsb", "FindUMsb", "FindSMsb", "OpBitCount", "OpBitReverse"], vec![Any(ty)]),
        (2, 32) => (&["OpBitFieldSExtract", "OpBitFieldUExtract"], vec![Any(ty), Masked(U32, 15), Masked(U32, 15)]),
        (3, 32) => (&["OpBitFieldInsert"], vec![Any(ty), Any(ty), Masked(U32, 15), Masked(U32, 15)]),
        (4, _) if ty == U32 => (&["PackSnorm4x8", "PackUnorm4x8"], vec![floats(4)]),
        (5, _) if ty == U32 => (&["PackSnorm2x16", "PackUnorm2x16", "PackHalf2x16"], vec![floats(2)]),
        (..6, _) => (&["SAbs", "SSign"], vec![Any(ty)]),
        _ => (&["SClamp", "UClamp"], vec![Any(ty), Masked(ty, 1), Positive(ty)]),
    }
}

fn float(w: &mut Writer, ty: Numeric) -> Family {
    match w.rng.u32(..8) {
        0 => (&["OpFNegate", "FAbs", "Floor"], vec![Any(ty)]),
        1 if ty.lanes > 1 => (&["OpVectorTimesScalar"], vec![Any(ty), Any(F32)]),
        1 => (&["OpDot"], vec![Factor(F32.with_lanes(w.rng.u32(2..=4)).into()); 2]),
        2 => (&["OpConvertSToF", "OpConvertUToF"], vec![Any(I32.with_lanes(ty.lanes))]),
        3 if w.target == Target::Interpreter => (&["OpFDiv"], vec![Any(ty), Any(ty)]),
        _ => (&["OpFAdd", "OpFSub", "OpFMul", "NMin"], vec![Any(ty), Any(ty)]),
    }
}

fn float_library(w: &mut Writer, ty: Numeric) -> Family {
    let factors = |count| vec![Factor(ty.into()); count];
    match w.rng.u32(..9) {
        0 | 1 => (&["Ceil", "Trunc", "RoundEven", "Fract"], vec![Any(ty)]),
        2 => (&["NMax", "Step"], vec![Any(ty), Any(ty)]),
        3 => (&["FMin", "FMax"], factors(2)),
        4 => (&["FSign", "Round"], factors(1)),
        5 => (&["FClamp", "NClamp"], vec![Factor(ty.into()), Number(ty, w.pick(&["-1", "0", "1"])), Positive(ty)]),
        6 => (&["Ldexp"], vec![Positive(ty), Masked(I32.with_lanes(ty.lanes), 7)]),
        _ if ty.lanes == 3 => (&["Cross"], factors(2)),
        _ => (&["Fma", "FaceForward"], factors(3)),
    }
}

/// Those whose last bits, or whose sign of zero, a device may choose.
fn inexact(w: &mut Writer, ty: Numeric) -> Family {
    let vector = F32.with_lanes(w.rng.u32(1..=4));
    match (w.rng.u32(..12), ty.lanes) {
        (0, _) => (&["Sin", "Cos", "Tan", "Asin", "Acos", "Atan"], vec![Any(ty)]),
        (1, _) => (&["Sinh", "Cosh", "Tanh", "Asinh", "Acosh", "Atanh"], vec![Any(ty)]),
        (2, _) => (&["Exp", "Exp2", "Radians", "Degrees", "OpQuantizeToF16"], vec![Any(ty)]),
        (3, _) => (&["Log", "Log2", "Sqrt", "InverseSqrt", "Normalize"], vec![Positive(ty)]),
        (4, _) => (&["Pow", "Atan2"], vec![Positive(ty), Any(ty)]),
        (5, _) => (&["OpFMod", "OpFRem", "Reflect"], vec![Any(ty), Positive(ty)]),
        (6, _) => (&["SmoothStep"], vec![Number(ty, "0"), Positive(ty), Any(ty)]),
        (7, _) => (&["Refract"], vec![Any(ty), Any(ty), Any(F32)]),
        (8, 1) => (&["Length"], vec![Any(vector)]),
        (9, 1) => (&["Distance"], vec![Any(vector), Any(vector)]),
        (8 | 9, 2) => (&["UnpackHalf2x16", "UnpackSnorm2x16", "UnpackUnorm2x16"], vec![Any(U32)]),
        (8 | 9, 4) => (&["UnpackSnorm4x8", "UnpackUnorm4x8"], vec![Any(U32)]),
        _ => (&["FMix"], vec![Any(ty); 3]),
    }
}

/// A result of an instruction that has two: in a struct, or the second through a pointer.
fn half_of_pair(w: &mut Writer, ty: Numeric, depth: u32) -> Id {
    let exponents = I32.with_lanes(ty.lanes);
    let (second, family): (_, Family) = match (ty.class, w.rng.u32(..4)) {
        (Class::Float, 0) => return write(w, ty.into(), (&["Modf"], vec![Positive(ty), Variable(ty)]), depth),
        (Class::Float, 1) => return write(w, ty.into(), (&["Frexp"], vec![Positive(ty), Variable(exponents)]), depth),
        (Class::Float, 2) => (ty, (&["ModfStruct"], vec![Positive(ty)])),
        (Class::Float, _) => (exponents, (&["FrexpStruct"], vec![Positive(ty)])),
        (Class::Signed, _) => (ty, (&["OpSMulExtended"], vec![Any(ty), Any(ty)])),
        _ => (ty, (&["OpIAddCarry", "OpISubBorrow", "OpUMulExtended"], vec![Any(ty), Any(ty)])),
    };
    let pair = Ty::structure(vec![ty.into(), second.into()]);
    let id = write(w, pair, family, depth);
    extract(w, Value { ty: pair, id }, ty.into())
}

fn boolean(w: &mut Writer, ty: Numeric) -> Family {
    let other = w.any_numeric().with_lanes(ty.lanes);
    match (w.rng.u32(..11), other.class) {
        (0 | 1, _) => (&["OpLogicalNot"], vec![Any(ty)]),
        (2, _) if ty == BOOL => (&["OpAny", "OpAll"], vec![Any(BOOL.with_lanes(w.rng.u32(2..=4)))]),
        (2..5, _) | (_, Class::Bool) => {
            (&["OpLogicalAnd", "OpLogicalOr", "OpLogicalEqual", "OpLogicalNotEqual"], vec![Any(ty), Any(ty)])
        }
        (5, Class::Float) => (&["OpIsNan", "OpIsInf"], vec![Any(other)]),
        (_, Class::Float) => {
            (&["OpFOrdLessThan", "OpFUnordEqual", "OpFOrdGreaterThanEqual", "OpFUnordNotEqual"], vec![Any(other); 2])
        }
        (5 | 6, _) => (&["OpIEqual", "OpINotEqual"], vec![Any(other), Any(alike(w, other))]),
        _ => (
            &["OpSLessThan", "OpULessThan", "OpSGreaterThanEqual", "OpUGreaterThanEqual"],
            vec![Any(other), Any(alike(w, other))],
        ),
    }
}

/// A scalar or a vector that is computed from a matrix.
fn of_matrix(w: &mut Writer, ty: Numeric) -> Family {
    let size = w.pick(&[2, 2, 3]);
    let (vector, matrix) = (Factor(F32.with_lanes(size).into()), |rows, columns| Factor(Ty::Matrix { rows, columns }));
    match ty.lanes {
        1 if w.target == Target::Interpreter => (&["Determinant"], vec![matrix(size, size)]),
        1 => (&["OpDot"], vec![vector, vector]),
        lanes if w.rng.bool() => (&["OpMatrixTimesVector"], vec![matrix(lanes, size), vector]),
        lanes => (&["OpVectorTimesMatrix"], vec![vector, matrix(size, lanes)]),
    }
}

pub fn matrix(w: &mut Writer, rows: u32, columns: u32, depth: u32) -> Id {
    let (ty, transposed) = (Ty::Matrix { rows, columns }, Ty::Matrix { rows: columns, columns: rows });
    let family: Family = match w.rng.u32(..8) {
        0 => (&["OpMatrixTimesScalar"], vec![AnyMatrix(ty), Any(F32)]),
        1 => (&["OpOuterProduct"], vec![Any(F32.with_lanes(rows)), Any(F32.with_lanes(columns))]),
        2 | 3 => (&["OpMatrixTimesMatrix"], vec![Factor(Ty::Matrix { rows, columns: rows }), Factor(ty)]),
        // A singular matrix has no inverse.
        4 if rows == columns && w.target == Target::Interpreter && w.has(Feature::Hazards) => {
            (&["MatrixInverse"], vec![AnyMatrix(ty)])
        }
        _ => (&["OpTranspose"], vec![AnyMatrix(transposed)]),
    };
    write(w, ty, family, depth)
}
