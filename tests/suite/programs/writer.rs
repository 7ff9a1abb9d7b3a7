//! What all parts of the generator share: the random choices, the module, and the function being written.

use std::fmt::{self, Display};

use fastrand::Rng;

use super::buffer::Buffer;
use super::control::Join;
use super::debug::DebugInfo;
use super::functions::Callee;
use super::module::{Id, Module, Section};
use super::types::{BOOL, Class, F32, I32, Numeric, Ty, U32};
use super::{Feature, Target};

const SCALARS: [Numeric; 11] = [
    U32,
    U32,
    I32,
    I32,
    F32,
    F32,
    BOOL,
    Numeric::scalar(Class::Unsigned, 8),
    Numeric::scalar(Class::Signed, 16),
    Numeric::scalar(Class::Unsigned, 64),
    Numeric::scalar(Class::Signed, 64),
];

/// Those that a device may fuse or reorder, unless they have `NoContraction`.
const CONTRACTIBLE: [&str; 6] =
    ["OpFAdd", "OpFSub", "OpFMul", "OpVectorTimesScalar", "OpMatrixTimesScalar", "OpOuterProduct"];

#[derive(Clone, Copy)]
pub struct Value {
    pub ty: Ty,
    pub id: Id,
}

#[derive(Clone, Copy)]
pub struct Pointer {
    pub storage: &'static str,
    pub pointee: Ty,
    pub id: Id,
}

impl Display for Pointer {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.id.fmt(formatter)
    }
}

pub struct Writer {
    pub rng: Rng,
    pub target: Target,
    pub features: Vec<Feature>,
    pub module: Module,
    /// The few matrices, arrays and structs that this program uses again and again.
    pub composites: Vec<Ty>,
    pub buffer: Buffer,
    pub privates: Vec<Pointer>,
    /// Those that `main` must store to first.
    pub uninitialised: Vec<Pointer>,
    pub callees: Vec<Callee>,
    pub debug: DebugInfo,
    pub body: Body,
}

#[derive(Default)]
pub struct Body {
    pub variables: Section,
    pub code: Section,
    pub block: Id,
    /// The values and pointers that dominate the place being written.
    pub values: Vec<Value>,
    pub pointers: Vec<Pointer>,
    /// The blocks ahead that the enclosing constructs lead to, from the outermost.
    pub joins: Vec<Join>,
    pub result: Option<Ty>,
    /// No invocation may return before it.
    pub is_before_barrier: bool,
}

impl Writer {
    pub fn new(target: Target, seed: u64) -> Writer {
        let (features, module, composites, buffer, privates, uninitialised, callees, debug, body) = Default::default();
        let rng = Rng::with_seed(seed);
        Writer { rng, target, features, module, composites, buffer, privates, uninitialised, callees, debug, body }
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    /// Whether to use a feature here.
    pub fn uses(&mut self, feature: Feature, one_in: u32) -> bool {
        self.has(feature) && self.one_in(one_in)
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    pub fn any_numeric(&mut self) -> Numeric {
        self.pick(&SCALARS).with_lanes(self.pick(&[1, 1, 1, 2, 3, 4]))
    }

    pub fn any_type(&mut self) -> Ty {
        match self.rng.choice(&self.composites).copied() {
            Some(composite) if self.one_in(3) => composite,
            Some(composite) if self.one_in(3) => self.some_part(composite),
            _ => self.any_numeric().into(),
        }
    }

    /// The type of a part at any depth, if it has parts.
    pub fn some_part(&mut self, ty: Ty) -> Ty {
        match self.rng.choice(ty.parts()) {
            Some(part) if self.rng.bool() => self.some_part(part),
            part => part.unwrap_or(ty),
        }
    }

    pub fn line(&mut self, line: impl Display) {
        self.body.code.add(line);
    }

    pub fn label(&mut self, label: Id) {
        self.line(format_args!("{label} = OpLabel"));
        self.body.block = label;
    }

    /// Writes an instruction whose value later ones may use. A name without `Op` is one of GLSL.std.450.
    pub fn emit(&mut self, op: &str, ty: impl Into<Ty>, operands: impl Display) -> Id {
        let ty = ty.into();
        let (id, type_id) = (self.module.fresh(), self.module.ty(ty));
        if op.starts_with("Op") {
            self.line(format_args!("{id} = {op} {type_id} {operands}"));
        } else {
            self.line(format_args!("{id} = OpExtInst {type_id} %glsl {op} {operands}"));
        }
        if CONTRACTIBLE.contains(&op) && (self.target == Target::Device || self.one_in(16)) {
            self.module.decorate(id, "NoContraction");
        }
        self.body.values.push(Value { ty, id });
        id
    }

    pub fn access_chain(&mut self, storage: &'static str, pointee: Ty, operands: impl Display) -> Pointer {
        let (id, pointee_id) = (self.module.fresh(), self.module.ty(pointee));
        let type_id = self.module.pointer(storage, pointee_id);
        let op = if self.one_in(8) { "OpInBoundsAccessChain" } else { "OpAccessChain" };
        self.line(format_args!("{id} = {op} {type_id} {operands}"));
        Pointer { storage, pointee, id }
    }

    pub fn load(&mut self, pointer: Pointer) -> Id {
        self.emit("OpLoad", pointer.pointee, pointer)
    }

    pub fn store(&mut self, pointer: Pointer, value: Id) {
        self.line(format_args!("OpStore {pointer} {value}"));
    }

    /// Writes code that doesn't dominate what follows it.
    pub fn scoped(&mut self, write: impl FnOnce(&mut Writer)) {
        let (values, pointers) = (self.body.values.len(), self.body.pointers.len());
        write(self);
        self.body.values.truncate(values);
        self.body.pointers.truncate(pointers);
    }
}
