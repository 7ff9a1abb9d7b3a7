//! Questions about the types of a module.

use enumerants::Decoration;

use super::ids::{AnyId, TypeId};
use super::numeric::Numeric;
use super::{Id, Inst, Module, Op};

#[derive(Clone, Copy)]
pub struct PointerType {
    /// The storage class.
    pub class: u32,
    pub pointee: TypeId,
}

impl Module {
    /// The scalar or vector type that an instruction declares.
    pub(super) fn declared_numeric(&self, inst: Inst) -> Option<Numeric> {
        match (self.op(inst), self.operands(inst)) {
            (Op::TypeBool, _) => Some(Numeric::BOOL),
            (Op::TypeInt, &[width @ (8 | 16 | 32 | 64), signed @ (0 | 1)]) => {
                Some(Numeric::int(width as u8, signed == 1))
            }
            (Op::TypeFloat, &[width @ (16 | 32 | 64)]) => Some(Numeric::float(width as u8)),
            (Op::TypeVector, &[element, lanes @ (2 | 3 | 4 | 8 | 16)]) => {
                self.numeric(TypeId(element)).filter(|element| element.lanes == 1).map(|it| it.with_lanes(lanes as u8))
            }
            _ => None,
        }
    }
    /// The scalar or vector type of a value.
    #[inline]
    pub fn numeric_of(&self, value: impl AnyId) -> Option<Numeric> {
        self.numeric(self.type_of(value))
    }

    pub fn pointee(&self, ty: impl Into<Option<TypeId>>) -> Option<TypeId> {
        Some(self.pointer(ty)?.pointee)
    }

    pub fn pointer(&self, ty: impl Into<Option<TypeId>>) -> Option<PointerType> {
        match self.definition_of(ty.into())? {
            (Op::TypePointer, &[class, pointee]) => Some(PointerType { class, pointee: TypeId(pointee) }),
            _ => None,
        }
    }

    /// That of a pointer type, typed or not.
    #[inline]
    pub fn storage_class(&self, ty: impl Into<Option<TypeId>>) -> Option<u32> {
        let (Op::TypePointer | Op::TypeUntypedPointerKHR, &[class, ..]) = self.definition_of(ty.into())? else {
            return None;
        };
        Some(class)
    }

    /// The type of a composite type's part. Only a struct needs the index.
    pub fn part_type(&self, ty: impl Into<Option<TypeId>>, index: Option<u32>) -> Option<TypeId> {
        use Op::*;
        let part = match self.definition_of(ty.into())? {
            (TypeStruct, members) => members.get(index? as usize).copied(),
            (TypeVector | TypeMatrix | TypeArray | TypeRuntimeArray, operands) => operands.first().copied(),
            (TypeCooperativeMatrixKHR | TypeCooperativeMatrixNV | TypeVectorIdEXT, operands) => {
                operands.first().copied()
            }
            _ => None,
        };
        part.map(TypeId)
    }

    /// A type, and then its element for as long as it is an array.
    pub fn through_arrays(&self, ty: Option<TypeId>) -> impl Iterator<Item = TypeId> {
        let is_array = |ty| matches!(self.op_of(ty), Op::TypeArray | Op::TypeRuntimeArray);
        std::iter::successors(ty, move |&ty| self.part_type(ty, None).filter(|_| is_array(ty))).take(self.slot_count())
    }

    /// A type without the arrays around it.
    pub fn innermost(&self, ty: Option<TypeId>) -> Option<TypeId> {
        self.through_arrays(ty).last()
    }

    /// Whether a type is that of a buffer or of a block of an interface.
    pub fn is_block(&self, ty: Option<TypeId>) -> bool {
        [Decoration::Block, Decoration::BufferBlock].into_iter().any(|it| self.decoration(ty, it).is_some())
    }

    /// The declarations of types, each after its parts.
    pub fn types(&self) -> Vec<TypeId> {
        let globals = self.instructions().take_while(|&inst| self.op(inst) != Op::Function);
        globals.filter(|&inst| self.op(inst).is_type()).filter_map(|inst| Some(self.result(inst)?.as_type())).collect()
    }

    /// How many parts a composite type has, unless specialisation or the host decides that.
    pub fn part_count(&self, ty: impl Into<Option<TypeId>>) -> Option<u64> {
        let ty = ty.into()?;
        match self.definition_of(ty)? {
            (Op::TypeStruct, members) if !self.is_continued(ty) => Some(members.len() as u64),
            (Op::TypeVector | Op::TypeMatrix, &[_, count]) => Some(count.into()),
            (Op::TypeArray, &[_, length]) => self.scalar_constant(Id(length)),
            _ => None,
        }
    }

    /// Whether a type is built and taken apart as the core specification says. Cooperative matrices and vectors, floats
    /// that aren't IEEE's and all later types are not, though they share its opcodes.
    pub fn is_regular(&self, ty: impl Into<Option<TypeId>>) -> bool {
        let ty = ty.into();
        self.numeric(ty).is_some()
            || match self.definition_of(ty) {
                Some((Op::TypeMatrix, &[column, _])) => self.numeric(TypeId(column)).is_some(),
                Some((Op::TypeStruct, _)) => !self.is_continued(ty) && !self.is_handle(ty),
                Some((Op::TypeArray | Op::TypePointer, _)) => !self.is_handle(ty),
                _ => false,
            }
    }
}
