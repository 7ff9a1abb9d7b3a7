//! Variables, and the objects that pointers point into.

use std::rc::Rc;

use enumerants::{BuiltIn, Decoration, ExecutionModel, StorageClass};
use smallvec::smallvec;

use super::BufferKey;
use super::objects::{CELLS_PER_STEP, Object, Variation};
use super::run::{Interpreter, defined};
use super::stop::Stop;
use crate::semantics::flat::{Cell, Cells, POISON};
use crate::semantics::typing::Type;
use crate::spirv::numbers::{float_bits, float_value};
use crate::spirv::types::PointerType;
use crate::spirv::{Class, Id, Numeric, Op, TypeId};

/// The scalars that one value may have, and that all variables of a run may have together.
pub const MAX_CELLS: usize = 1 << 24;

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
        Ok(Pointer {
            object: if is_wild { 0 } else { object.value as usize },
            offset: offset.value,
            matrices: matrices.value,
            is_wild,
        })
    }
}

impl Interpreter<'_, '_> {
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

    pub(super) fn checked_size(&self, ty: Type) -> Result<usize, Stop> {
        Some(self.layout.size(ty)).filter(|&size| size <= MAX_CELLS).ok_or(Stop::TooLarge)
    }

    /// An undefined value still has bits, so that a difference which it makes can be shown.
    pub(super) fn undefined(&mut self, ty: Type, flag: u64) -> Result<Cells, Stop> {
        self.spend(self.checked_size(ty)? as u64 / CELLS_PER_STEP)?;
        let cell = |ty| Cell { value: self.world.recipe.style.make_up(ty, &mut self.noise), undefined: flag };
        Ok(self.layout.scalars(ty).into_iter().map(cell).collect())
    }

    pub(super) fn stage_input(&mut self, name: &Rc<str>, variation: Variation, index: u64, ty: Numeric) -> Cell {
        let (bits, lane) = (self.world.input(name, index, ty), self.invocation.index);
        let step = match variation {
            _ if lane == 0 || ty.class != Class::Float => return defined(bits),
            Variation::Flat => return defined(bits),
            Variation::Pixel if index < 2 => (lane >> index & 1).into(),
            _ => (self.world.hash((name, index, lane)) % 1024) as f64 / 16384.0 - 1.0 / 32.0,
        };
        defined(float_bits(ty.width, float_value(ty.width, bits) + step))
    }

    fn input_object(&mut self, variable: Id, ty: Type) -> Object {
        let (shader, index) = (self.shader, self.invocation.index);
        let built_in = shader.built_in(variable);
        if let Some(numbers) = built_in.and_then(|it| self.place_in_dispatch(it)) {
            let is_wide = ty.numeric().is_some_and(|it| it.width == 64 && it.lanes == 1) && numbers.len() > 1;
            let high = if is_wide { u64::from(numbers[1]) << 32 } else { 0 };
            return Object::Cells(numbers.iter().map(|&number| defined(high | u64::from(number))).collect());
        }
        let name = format!("input {}", shader.label(variable, None));
        let (name, is_fragment) = (name.trim_end(), self.entry.is(ExecutionModel::Fragment));
        match built_in {
            _ if !is_fragment && !self.entry.has_workgroup() && index > 0 => {
                Object::Input(format!("invocation {index}, {name}").into(), Variation::Flat)
            }
            Some(BuiltIn::FragCoord) => Object::Input(name.into(), Variation::Pixel),
            _ if is_fragment && self.module.decoration(variable, Decoration::Flat).is_none() => {
                Object::Input(name.into(), Variation::Smooth)
            }
            _ => Object::Input(name.into(), Variation::Flat),
        }
    }

    /// What a variable first holds.
    fn object(&mut self, variable: Id, class: StorageClass, pointee: TypeId) -> Result<Object, Stop> {
        use StorageClass::*;
        let (module, shader, ty) = (self.module, self.shader, self.layout.as_type(pointee));
        let name = |kind: &str| Rc::from(format!("{kind} {}", shader.label(variable, None)).trim_end());
        let innermost = module.innermost(Some(pointee)).unwrap_or(pointee);
        let is_data =
            module.numeric(innermost).is_some() || matches!(module.op_of(innermost), Op::TypeMatrix | Op::TypeStruct);
        let cells = match class {
            _ if let Some(resource) = shader.resource(variable) => {
                return Ok(match resource.key {
                    BufferKey::Descriptor { set, binding, .. } if innermost != pointee => {
                        Object::Descriptors { set, binding }
                    }
                    key => Object::Buffer(key),
                });
            }
            UniformConstant if is_data => return Ok(Object::Input(name("uniform"), Variation::Flat)),
            UniformConstant => return Ok(Object::Handles(self.descriptor(variable, innermost.id()).into())),
            Input => return Ok(self.input_object(variable, ty)),
            // Blocks of workgroup memory alias one another.
            Workgroup if module.decoration(innermost, Decoration::Block).is_some() => return Err(Stop::Unsupported),
            _ if let Some(&[_, initialiser]) = module.definition_of(variable).map(|it| it.1) => {
                self.value(Id(initialiser))?
            }
            // A scout makes up what the other invocations would have written.
            Workgroup if self.manner.is_scout => {
                self.spend(self.checked_size(ty)? as u64 / CELLS_PER_STEP)?;
                let cell = |(index, ty)| {
                    let mut rng = fastrand::Rng::with_seed(self.world.hash(index));
                    defined(self.world.recipe.style.make_up(ty, &mut rng))
                };
                self.layout.scalars(ty).into_iter().enumerate().map(cell).collect()
            }
            _ if self.entry.is_handed(class) => {
                self.spend(self.checked_size(ty)? as u64)?;
                let (name, scalars) = (name(&format!("{class:?}")), (0..).zip(self.layout.scalars(ty)));
                scalars.map(|(index, ty)| defined(self.world.input(&name, index, ty))).collect()
            }
            Function | Private | Output | Workgroup | TaskPayloadWorkgroupEXT => self.undefined(ty, POISON)?,
            RayPayloadKHR | CallableDataKHR | HitAttributeKHR => self.undefined(ty, POISON)?,
            _ => return Err(Stop::Unsupported),
        };
        Ok(Object::Cells(cells.into_vec()))
    }

    /// Gives a variable its first contents. A function's variable keeps its object from one call to the next.
    pub(super) fn allocate(&mut self, variable: Id) -> Result<(), Stop> {
        use StorageClass::*;
        let PointerType { class, pointee } = self.module.pointer(self.module.type_of(variable)).ok_or(Stop::Invalid)?;
        let class = StorageClass::from_u32(class).ok_or(Stop::Unsupported)?;
        let object = self.object(variable, class, pointee)?;
        if let Some(earlier) = self.invocation.values.get(&variable) {
            self.objects[Pointer::from_cells(earlier)?.object] = object;
            return Ok(());
        }
        self.allocated += if let Object::Cells(cells) = &object { cells.len() } else { 0 };
        let is_shared = matches!(object, Object::Buffer(_) | Object::Descriptors { .. })
            || matches!(class, UniformConstant | Workgroup | TaskPayloadWorkgroupEXT)
            || class == Output && self.entry.has_workgroup();
        // Variables with one binding are one buffer.
        let pointer = if let Object::Buffer(key) = object { self.buffer(key) } else { self.add_object(object) }.cells();
        if is_shared { &mut self.globals } else { &mut self.invocation.values }.insert(variable, pointer);
        if self.allocated > MAX_CELLS { Err(Stop::TooLarge) } else { Ok(()) }
    }
}
