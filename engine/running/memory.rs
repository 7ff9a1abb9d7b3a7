//! Variables, and the objects that pointers point into.

use std::rc::Rc;

use rspirv::spirv::{BuiltIn, Decoration, StorageClass};
use smallvec::smallvec;

use super::run::{Interpreter, UNDEFINED, defined};
use super::{BufferKey, Stop};
use crate::semantics::flat::{Cell, Cells};
use crate::semantics::typing::Type;
use crate::spirv::{Id, Op};

/// The scalars that one value may have, and that all variables of a run may have together.
pub const MAX_CELLS: usize = 1 << 24;
/// What a shader is told. No subgroup operation rests on it.
const SUBGROUP_SIZE: u32 = 8;

#[derive(Clone)]
pub enum Object {
    Cells(Vec<Cell>),
    Buffer(BufferKey),
    /// An array of buffers, whose pointers hold an element where others hold an offset.
    Descriptors {
        set: u32,
        binding: u32,
    },
    /// An input of the stage, by its name.
    Input(Rc<str>),
    /// Images, samplers and the like, which are only told apart.
    Handles(Rc<str>),
}

#[derive(Clone, Copy)]
pub struct Pointer {
    /// Zero for a physical address.
    pub object: usize,
    /// In bytes for a buffer, and else in cells.
    pub offset: u64,
    pub matrices: u64,
    /// It is out of bounds, or made from an undefined value.
    pub is_wild: bool,
}

impl Pointer {
    pub fn to(object: usize) -> Pointer {
        Pointer { object, offset: 0, matrices: 0, is_wild: false }
    }

    pub fn address(cell: Cell) -> Pointer {
        Pointer { offset: cell.value, is_wild: cell.undefined != 0, ..Pointer::to(0) }
    }

    pub fn cells(self) -> Cells {
        let cell = |value| Cell { value, undefined: self.is_wild.into() };
        smallvec![cell(self.object as u64), cell(self.offset), cell(self.matrices)]
    }

    pub fn from_cells(cells: &[Cell]) -> Result<Pointer, Stop> {
        let [object, offset, matrices] = cells else { return Err(Stop::Invalid) };
        let is_wild = object.undefined != 0;
        Ok(Pointer { object: object.value as usize, offset: offset.value, matrices: matrices.value, is_wild })
    }
}

impl Interpreter<'_> {
    pub(super) fn add_object(&mut self, object: Object) -> Pointer {
        self.objects.push(object);
        Pointer::to(self.objects.len() - 1)
    }

    pub(super) fn buffer(&mut self, key: BufferKey) -> Pointer {
        if let Some(&object) = self.buffer_objects.get(&key) {
            return Pointer::to(object);
        }
        self.buffer_objects.insert(key, self.objects.len());
        self.add_object(Object::Buffer(key))
    }

    pub(super) fn filled(&self, ty: Type, cell: Cell) -> Result<Cells, Stop> {
        Some(self.layout.size(ty))
            .filter(|&size| size <= MAX_CELLS)
            .map(|size| smallvec![cell; size])
            .ok_or(Stop::TooLarge)
    }

    /// Gives a variable its first contents. A function's variable keeps its object from one call to the next.
    pub(super) fn allocate(&mut self, variable: Id) -> Result<(), Stop> {
        let (module, shader) = (self.module, self.shader);
        let (class, pointee) = module.pointer(module.type_of(variable)).ok_or(Stop::Invalid)?;
        let (class, ty) = (StorageClass::from_u32(class).ok_or(Stop::Unsupported)?, self.layout.as_type(pointee));
        let name = |kind: &str| Rc::from(format!("{kind} {}", shader.label(variable, None)).trim_end());
        let innermost = shader.innermost(pointee);
        let is_data =
            module.numeric(innermost).is_some() || matches!(module.op_of(innermost), Op::TypeMatrix | Op::TypeStruct);
        let object = match class {
            _ if let Some(resource) = shader.resource(variable) => match resource.key {
                BufferKey::Descriptor { set, binding, .. } if innermost != pointee => {
                    Object::Descriptors { set, binding }
                }
                key => Object::Buffer(key),
            },
            StorageClass::UniformConstant if is_data => Object::Input(name("uniform")),
            StorageClass::UniformConstant => Object::Handles(name("handle")),
            StorageClass::Input => match shader.built_in(variable).and_then(|it| self.place_in_dispatch(it)) {
                Some(numbers) => Object::Cells(numbers.map(|number| defined(number.into())).into()),
                None => Object::Input(name("input")),
            },
            // Blocks of workgroup memory alias one another.
            StorageClass::Workgroup if module.decoration(innermost, Decoration::Block).is_some() => {
                return Err(Stop::Unsupported);
            }
            StorageClass::Function | StorageClass::Private | StorageClass::Output | StorageClass::Workgroup => {
                let initialiser = module.definition_of(variable).and_then(|it| it.1.get(1).copied());
                let cells = if let Some(id) = initialiser { self.value(id)? } else { self.filled(ty, UNDEFINED)? };
                Object::Cells(cells.into_vec())
            }
            _ => return Err(Stop::Unsupported),
        };
        if let Some(earlier) = self.invocation.values.get(&variable) {
            self.objects[Pointer::from_cells(earlier)?.object] = object;
            return Ok(());
        }
        self.allocated += if let Object::Cells(cells) = &object { cells.len() } else { 0 };
        // Variables with one binding are one buffer.
        let pointer = if let Object::Buffer(key) = object { self.buffer(key) } else { self.add_object(object) }.cells();
        let is_own = matches!(
            class,
            StorageClass::Function | StorageClass::Private | StorageClass::Input | StorageClass::Output
        );
        if is_own { &mut self.invocation.values } else { &mut self.globals }.insert(variable, pointer);
        if self.allocated > MAX_CELLS { Err(Stop::TooLarge) } else { Ok(()) }
    }

    /// The built-in inputs that tell a compute shader's invocations apart.
    fn place_in_dispatch(&mut self, built_in: BuiltIn) -> Option<[u32; 3]> {
        let ([width, height, depth], index, group) = (self.size?, self.invocation.index, self.invocation.group);
        let [x, y, z] = [index % width, index / width % height, index / width / height];
        let of_subgroup = match built_in {
            BuiltIn::LocalInvocationId => return Some([x, y, z]),
            BuiltIn::GlobalInvocationId => return Some([group * width + x, y, z]),
            BuiltIn::LocalInvocationIndex => return Some([index; 3]),
            BuiltIn::WorkgroupId => return Some([group, 0, 0]),
            BuiltIn::NumWorkgroups => return Some([self.results.groups, 1, 1]),
            BuiltIn::WorkgroupSize => return Some([width, height, depth]),
            BuiltIn::SubgroupSize => SUBGROUP_SIZE,
            BuiltIn::SubgroupLocalInvocationId => index % SUBGROUP_SIZE,
            BuiltIn::SubgroupId => index / SUBGROUP_SIZE,
            BuiltIn::NumSubgroups => (width * height * depth).div_ceil(SUBGROUP_SIZE),
            _ => 0,
        };
        self.results.has_stand_ins = true;
        (of_subgroup > 0 || matches!(built_in, BuiltIn::SubgroupId | BuiltIn::SubgroupLocalInvocationId))
            .then_some([of_subgroup; 3])
    }
}
