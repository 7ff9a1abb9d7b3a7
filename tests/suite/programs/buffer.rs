//! The one storage buffer, which has all inputs and takes all results.
//!
//! It is an array of parts, one for each invocation, so there are no races. A part has an array of words, one of
//! floats, and a matrix. Floats are stored as floats, since `compare` then takes all NaNs for one.

use super::module::{Id, list};
use super::types::{Class, F32, Numeric, Ty, U32};
use super::values::masked;
use super::writer::{Pointer, Writer};
use super::{Feature, Target};

const STORAGE: &str = "StorageBuffer";
/// A power of two, and no fewer than the invocations that `compare` dispatches.
const PARTS: u32 = 16;
/// The first elements of each array are inputs, and the others take results in turn.
const INPUTS: u32 = 32;
const RESULTS: u32 = 96;
const MATRIX_MEMBER: u32 = 2;

#[derive(Default)]
pub struct Buffer {
    variable: Id,
    matrix: Option<Ty>,
    /// The variable with `GlobalInvocationId`. Without it there is one part, whose addresses are constants.
    invocation: Option<Id>,
    /// The index of the invocation's part, in the function being written.
    pub part: Id,
    results: u32,
}

pub fn declare(w: &mut Writer) {
    let matrix = w.composites.iter().copied().find(|it| matches!(it, Ty::Matrix { .. }));
    let (order, has_parts) =
        (w.pick(&["ColMajor", "RowMajor"]), w.target == Target::Device || w.has(Feature::Workgroup));
    let (module, array_bytes) = (&mut w.module, 4 * (INPUTS + RESULTS));

    let mut members = Vec::from([U32, F32].map(|element| {
        let operands = list([module.ty(element), module.word(INPUTS + RESULTS)]);
        let array = module.distinct(format!("OpTypeArray {operands}"));
        module.decorate(array, "ArrayStride 4");
        array
    }));
    members.extend(matrix.map(|it| module.ty(it)));
    let part = module.distinct(format!("OpTypeStruct {}", list(&members)));
    for member in 0..members.len() as u32 {
        module.decorations.add(format!("OpMemberDecorate {part} {member} Offset {}", member * array_bytes));
    }
    for layout in [order, "MatrixStride 16"].into_iter().filter(|_| matrix.is_some()) {
        module.decorations.add(format!("OpMemberDecorate {part} {MATRIX_MEMBER} {layout}"));
    }

    let count = module.word(PARTS);
    let parts = module.distinct(format!("OpTypeArray {part} {count}"));
    module.decorate(parts, format!("ArrayStride {}", 2 * array_bytes + 64));
    let block = module.distinct(format!("OpTypeStruct {parts}"));
    module.decorate(block, "Block");
    module.decorations.add(format!("OpMemberDecorate {block} 0 Offset 0"));
    let variable = module.global(STORAGE, block, None);
    module.decorate(variable, "DescriptorSet 0");
    module.decorate(variable, "Binding 0");

    let invocation = has_parts.then(|| {
        let ty = module.ty(U32.with_lanes(3));
        let variable = module.global("Input", ty, None);
        module.decorate(variable, "BuiltIn GlobalInvocationId");
        variable
    });
    w.buffer = Buffer { variable, matrix, invocation, ..Buffer::default() };
}

/// Starts a function by finding the invocation's part. Gives a pointer to the matrix there.
pub fn enter(w: &mut Writer) -> Option<Pointer> {
    w.buffer.part = w.module.word(0);
    if let Some(invocation) = w.buffer.invocation {
        let x = w.access_chain("Input", U32.into(), list([invocation, w.buffer.part]));
        let operands = [w.load(x), w.module.word(PARTS - 1)];
        w.buffer.part = w.emit("OpBitwiseAnd", U32, list(operands));
    }
    let matrix = member(w, w.buffer.matrix?, MATRIX_MEMBER, None);
    w.body.pointers.push(matrix);
    Some(matrix)
}

fn member(w: &mut Writer, pointee: Ty, member: u32, index: Option<Id>) -> Pointer {
    let operands = [w.buffer.variable, w.module.word(0), w.buffer.part, w.module.word(member)];
    w.access_chain(STORAGE, pointee, list(operands.into_iter().chain(index)))
}

/// Of the words or of the floats.
fn element(w: &mut Writer, ty: Numeric, index: Id) -> Pointer {
    member(w, ty.into(), (ty == F32).into(), Some(index))
}

pub fn some_input(w: &mut Writer, ty: Numeric) -> Pointer {
    let index = if w.one_in(5) { masked(w, U32, 3, 0) } else { w.module.word(w.rng.u32(..INPUTS)) };
    element(w, ty, index)
}

pub fn input(w: &mut Writer, ty: Numeric) -> Id {
    // A device may flush the subnormal floats in a buffer, so it gets converted integers.
    let stored = if ty == F32 && w.target == Target::Interpreter && w.rng.bool() { F32 } else { U32 };
    let pointer = some_input(w, stored);
    let loaded = w.load(pointer);
    match ty.class {
        _ if ty == stored => loaded,
        Class::Float => w.emit("OpConvertSToF", ty, loaded),
        Class::Bool => {
            let limit = w.module.word(2);
            w.emit("OpULessThan", ty, list([loaded, limit]))
        }
        _ => w.emit(if ty.width == 32 { "OpBitcast" } else { "OpSConvert" }, ty, loaded),
    }
}

/// Writes every bit of a value.
pub fn output(w: &mut Writer, ty: Ty, value: Id) {
    let Ty::Numeric(scalar @ Numeric { lanes: 1, .. }) = ty else {
        for (index, part) in ty.parts().into_iter().enumerate() {
            let id = w.emit("OpCompositeExtract", part, format!("{value} {index}"));
            output(w, part, id);
        }
        return;
    };
    let (op, simpler, operands) = match scalar {
        U32 | F32 => {
            w.buffer.results += 1;
            let index = w.module.word(INPUTS + w.buffer.results % RESULTS);
            let pointer = element(w, scalar, index);
            return w.store(pointer, value);
        }
        Numeric { class: Class::Bool, .. } => ("OpSelect", U32, vec![value, w.module.word(7), w.module.word(9)]),
        Numeric { width: ..32, .. } => ("OpUConvert", U32, vec![value]),
        Numeric { width, .. } => ("OpBitcast", U32.with_lanes(width / 32), vec![value]),
    };
    let id = w.emit(op, simpler, list(operands));
    output(w, simpler.into(), id);
}
