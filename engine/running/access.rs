//! Access chains, loads and stores.

use enumerants::Decoration;
use smallvec::SmallVec;

use super::interface::ROW_MAJOR;
use super::memory::{MAX_CELLS, Pointer};
use super::objects::{CELLS_PER_STEP, Object};
use super::races::Access;
use super::run::Interpreter;
use super::stop::Stop;
use super::{BufferKey, Source};
use crate::semantics::flat::{Cell, Cells, POINTER_CELLS, POISON};
use crate::semantics::typing::Type;
use crate::spirv::constants::integer_value;
use crate::spirv::{AnyId, Id, Numeric, Op};

const ADDRESS: Numeric = Numeric::int(64, false);

/// What a scalar takes in a buffer with no stated layout, which is valid outside Vulkan.
const UNSTATED_BYTES: u64 = 32;

/// An offset, and the type of the scalar there; `None` for an address.
type Leaf = (u64, Option<Numeric>);

impl Interpreter<'_, '_> {
    /// A pointer, with the type that it points to.
    pub(super) fn pointer(&mut self, id: Id) -> Result<(Pointer, Type), Stop> {
        let pointee = self.module.pointee(self.module.type_of(id)).ok_or(Stop::Unsupported)?;
        let pointer = Pointer::from_cells(&self.value(id)?)?;
        if pointer.object < self.objects.len() {
            Ok((pointer, self.layout.as_type(pointee)))
        } else {
            Err(Stop::Invalid)
        }
    }

    /// An index is signed. `None` if it is undefined.
    fn index(&mut self, id: Id) -> Result<Option<i64>, Stop> {
        let (ty, cell) = (self.module.numeric_of(id).ok_or(Stop::Invalid)?, self.scalar(id)?);
        Ok((cell.undefined == 0).then(|| integer_value(ty.with_sign(true), cell.value) as i64))
    }

    fn array_stride(&self, ty: impl AnyId, element: Type) -> u64 {
        let stated = self.shader.number(ty, Decoration::ArrayStride).map(u64::from);
        let each =
            element.numeric().map_or(UNSTATED_BYTES, |it| u64::from(if it.width == 1 { 4 } else { it.width / 8 }));
        stated.unwrap_or(each.wrapping_mul(self.layout.size(element) as u64))
    }

    /// How far a pointer moves for each element.
    pub(super) fn element_stride(&mut self, id: Id) -> Result<u64, Stop> {
        let (pointer, ty) = self.pointer(id)?;
        let is_buffer = matches!(self.objects[pointer.object], Object::Buffer(_));
        Ok(if is_buffer { self.array_stride(self.module.type_of(id), ty) } else { self.layout.size(ty) as u64 })
    }

    pub(super) fn chain(&mut self, base: Id, element: Option<Id>, indices: &[Id]) -> Result<Pointer, Stop> {
        let (mut pointer, mut ty) = self.pointer(base)?;
        if let Some(element) = element {
            let (stride, index) = (self.element_stride(base)?, self.index(element)?);
            pointer.is_wild |= index.is_none();
            pointer.offset = pointer.offset.wrapping_add(stride.wrapping_mul(index.unwrap_or(0) as u64));
        }
        for &index in indices {
            let is_unsized = self.layout.op(ty) == Op::TypeRuntimeArray;
            let count = if is_unsized { self.world.length() } else { self.layout.part_count(ty) as u64 };
            let index = self.index(index)?.map(|index| index as u64).filter(|&index| index < count);
            if index.is_none() {
                pointer.is_wild = true;
                self.note_trouble();
            }
            (pointer, ty) = self.step_into(pointer, ty, index.unwrap_or(0))?;
        }
        Ok(pointer)
    }

    fn step_into(&mut self, mut pointer: Pointer, ty: Type, index: u64) -> Result<(Pointer, Type), Stop> {
        let (part, cells) = match (ty, self.layout.op(ty)) {
            (Type::Declared(array), Op::TypeRuntimeArray) => {
                let element = self.layout.as_type(self.module.part_type(array, None).ok_or(Stop::Invalid)?);
                (element, self.layout.size(element).wrapping_mul(index as usize))
            }
            _ => self.layout.part(ty, index as usize).ok_or(Stop::Unsupported)?,
        };
        let (matrix_stride, by_rows) = (pointer.matrices & !ROW_MAJOR, pointer.matrices & ROW_MAJOR != 0);
        let scalar_bytes = part.numeric().map_or(0, |it| u64::from(it.width / 8));
        let distance = match (&self.objects[pointer.object], ty, self.layout.op(ty)) {
            (&Object::Descriptors { set, binding }, ..) => {
                pointer.offset = pointer.offset.wrapping_mul(self.layout.part_count(ty) as u64).wrapping_add(index);
                if self.layout.op(part) == Op::TypeStruct {
                    let buffer = self.buffer(BufferKey::Descriptor { set, binding, element: pointer.offset });
                    pointer = Pointer { is_wild: pointer.is_wild, ..buffer };
                }
                0
            }
            (Object::Buffer(_), Type::Declared(id), Op::TypeStruct) => {
                let offset;
                (offset, pointer.matrices) = self
                    .shader
                    .members
                    .get(&(id, index as u32))
                    .copied()
                    .unwrap_or((UNSTATED_BYTES.wrapping_mul(cells as u64), 4 * UNSTATED_BYTES));
                offset
            }
            (Object::Buffer(_), _, Op::TypeMatrix) => index * if by_rows { scalar_bytes } else { matrix_stride },
            (Object::Buffer(_), _, Op::TypeVector) => index * if by_rows { matrix_stride } else { scalar_bytes },
            (Object::Buffer(_), Type::Declared(id), _) => index.wrapping_mul(self.array_stride(id, part)),
            _ => cells as u64,
        };
        Ok((Pointer { offset: pointer.offset.wrapping_add(distance), ..pointer }, part))
    }

    /// The scalars and addresses within a value in a buffer.
    pub(super) fn leaves(&mut self, pointer: Pointer, ty: Type) -> Result<SmallVec<[Leaf; 4]>, Stop> {
        let (mut leaves, mut pending) = (SmallVec::new(), SmallVec::<[_; 4]>::from_slice(&[(pointer, ty)]));
        while let Some((pointer, ty)) = pending.pop() {
            match (self.layout.part_count(ty), self.layout.op(ty)) {
                (0, Op::TypeStruct) => {}
                (0, Op::TypeBool | Op::TypeInt | Op::TypeFloat | Op::TypePointer) => {
                    leaves.push((pointer.offset, ty.numeric()))
                }
                (0 | MAX_CELLS.., _) => return Err(Stop::Unsupported),
                (count, _) => {
                    for index in (0..count as u64).rev() {
                        pending.push(self.step_into(pointer, ty, index)?);
                    }
                }
            }
        }
        Ok(leaves)
    }

    pub(super) fn load(&mut self, target: (Pointer, Type)) -> Result<Cells, Stop> {
        self.watch(target, Access::Read)?;
        self.read(target)
    }

    pub(super) fn load_atomically(&mut self, target: (Pointer, Type)) -> Result<Cells, Stop> {
        self.watch(target, Access::AtomicRead)?;
        self.read(target)
    }

    fn read(&mut self, (pointer, ty): (Pointer, Type)) -> Result<Cells, Stop> {
        let size = self.checked_size(ty)?;
        match &self.objects[pointer.object] {
            _ if pointer.is_wild => self.undefined(ty, POISON),
            Object::Cells(all) => match all.get(pointer.offset as usize..).and_then(|rest| rest.get(..size)) {
                Some(held) => Ok(Cells::from_slice(held)),
                None => self.undefined(ty, POISON),
            },
            Object::Input(name, variation) => {
                let (name, variation) = (name.clone(), *variation);
                let scalars = (pointer.offset..).zip(self.layout.scalars(ty));
                Ok(scalars.map(|(index, ty)| self.stage_input(&name, variation, index, ty)).collect())
            }
            Object::Handles(descriptor) => {
                let descriptor = descriptor.clone();
                Ok((pointer.offset..).take(size).map(|index| self.handle(&descriptor, index)).collect())
            }
            &Object::Buffer(key) => {
                let mut cells = Cells::new();
                let is_punned = self.world.recipe.puns && self.shader.float_carriers.contains(&self.current);
                for (offset, scalar) in self.leaves(pointer, ty)? {
                    match scalar {
                        None => self.world.fill(key, offset, ADDRESS, true),
                        Some(ty) if is_punned && ty.width >= 16 => {
                            self.world.fill(key, offset, Numeric::float(ty.width), false)
                        }
                        Some(_) => {}
                    }
                    self.world.note_read(|| (Source::Buffer(key), offset));
                    let cell = self.results.buffers.load(self.world, (key, offset), scalar.unwrap_or(ADDRESS));
                    if scalar.is_some() { cells.push(cell) } else { cells.extend(Pointer::address(cell).cells()) }
                }
                Ok(cells)
            }
            Object::Descriptors { .. } => Err(Stop::Unsupported),
        }
    }

    pub(super) fn store(&mut self, (pointer, ty): (Pointer, Type), mut cells: &[Cell]) -> Result<(), Stop> {
        const WILD: Stop = Stop::Undefined("stores out of bounds or at an undefined place");
        self.watch((pointer, ty), Access::Write)?;
        self.spend(cells.len() as u64 / CELLS_PER_STEP)?;
        match &mut self.objects[pointer.object] {
            _ if pointer.is_wild => return Err(WILD),
            Object::Cells(all) => {
                let held = all.get_mut(pointer.offset as usize..).and_then(|rest| rest.get_mut(..cells.len()));
                held.ok_or(WILD)?.copy_from_slice(cells);
            }
            Object::Buffer(_) if self.invocation.is_discarded => {}
            &mut Object::Buffer(key) => {
                for (offset, scalar) in self.leaves(pointer, ty)? {
                    let own =
                        cells.split_off(..if scalar.is_some() { 1 } else { POINTER_CELLS }).ok_or(Stop::Invalid)?;
                    self.results.buffers.store((key, offset), scalar.unwrap_or(ADDRESS), own[own.len() / 2]);
                }
            }
            _ => return Err(Stop::Invalid),
        }
        Ok(())
    }
}
