//! Types. Scalars and vectors are unique in a module, so they are plain values here; all others are known by id.

use std::fmt;

use enumerants::StorageClass;
use serde::{Deserialize, Serialize};

use super::{Id, Inst, Module, Op};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Class {
    Bool,
    Int,
    Float,
}

/// A boolean, an integer of 8 to 64 bits or an IEEE float, or a vector of one of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Numeric {
    pub class: Class,
    pub signed: bool,
    /// One for a boolean.
    pub width: u8,
    /// One for a scalar.
    pub lanes: u8,
}

impl Numeric {
    pub const BOOL: Numeric = Numeric { class: Class::Bool, signed: false, width: 1, lanes: 1 };
    pub const U32: Numeric = Numeric::int(32, false);
    pub const LANE_COUNTS: [u8; 6] = [1, 2, 3, 4, 8, 16];
    pub const SCALAR_NAMES: [&str; 12] =
        ["bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "f32", "f64"];

    pub const fn int(width: u8, signed: bool) -> Numeric {
        Numeric { class: Class::Int, signed, width, lanes: 1 }
    }

    pub const fn float(width: u8) -> Numeric {
        Numeric { class: Class::Float, signed: false, width, lanes: 1 }
    }

    /// The type that a short name such as `u32` or `v4f32` stands for.
    pub fn from_name(name: &str) -> Option<Numeric> {
        if let Some(vector) = name.strip_prefix('v') {
            let (lanes, scalar) = vector.split_at(vector.find(|c: char| !c.is_ascii_digit())?);
            let lanes = lanes.parse().ok().filter(|lanes| Numeric::LANE_COUNTS[1..].contains(lanes))?;
            return Numeric::scalar_from_name(scalar).map(|scalar| scalar.with_lanes(lanes));
        }
        Numeric::scalar_from_name(name)
    }

    fn scalar_from_name(name: &str) -> Option<Numeric> {
        Numeric::SCALAR_NAMES.contains(&name).then(|| match (name.as_bytes()[0], name[1..].parse()) {
            (b'f', Ok(width)) => Numeric::float(width),
            (letter, Ok(width)) => Numeric::int(width, letter == b'i'),
            _ => Numeric::BOOL,
        })
    }

    pub(super) fn declared_by(module: &Module, inst: Inst) -> Option<Numeric> {
        match (module.op(inst), module.operands(inst)) {
            (Op::TypeBool, _) => Some(Numeric::BOOL),
            (Op::TypeInt, &[width @ (8 | 16 | 32 | 64), signed @ (0 | 1)]) => {
                Some(Numeric::int(width as u8, signed == 1))
            }
            (Op::TypeFloat, &[width @ (16 | 32 | 64)]) => Some(Numeric::float(width as u8)),
            (Op::TypeVector, &[element, lanes @ (2 | 3 | 4 | 8 | 16)]) => {
                module.numeric(element).filter(|element| element.lanes == 1).map(|it| it.with_lanes(lanes as u8))
            }
            _ => None,
        }
    }

    #[inline]
    pub fn with_lanes(self, lanes: u8) -> Numeric {
        Numeric { lanes, ..self }
    }

    /// Changes the signedness of an integer type, and leaves others alone.
    #[inline]
    pub fn with_sign(self, signed: bool) -> Numeric {
        Numeric { signed: signed && self.class == Class::Int, ..self }
    }

    #[inline]
    pub fn scalar(self) -> Numeric {
        self.with_lanes(1)
    }

    /// The bits that one lane has.
    #[inline]
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.width)
    }

    /// Its instruction in assembly, where a vector's scalar is known by its short name.
    pub fn declaration(self) -> String {
        match self.op() {
            Op::TypeVector => format!("OpTypeVector %{} {}", self.scalar(), self.lanes),
            Op::TypeInt => format!("OpTypeInt {} {}", self.width, u8::from(self.signed)),
            Op::TypeFloat => format!("OpTypeFloat {}", self.width),
            op => op.to_string(),
        }
    }

    pub fn op(self) -> Op {
        match self.class {
            _ if self.lanes > 1 => Op::TypeVector,
            Class::Bool => Op::TypeBool,
            Class::Int => Op::TypeInt,
            Class::Float => Op::TypeFloat,
        }
    }
}

impl fmt::Display for Numeric {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if self.lanes > 1 {
            write!(formatter, "v{}", self.lanes)?;
        }
        match self.class {
            Class::Bool => write!(formatter, "bool"),
            Class::Int => write!(formatter, "{}{}", if self.signed { 'i' } else { 'u' }, self.width),
            Class::Float => write!(formatter, "f{}", self.width),
        }
    }
}

impl Module {
    /// The scalar or vector type of a value.
    #[inline]
    pub fn numeric_of(&self, value: Id) -> Option<Numeric> {
        self.numeric(self.type_of(value))
    }

    /// The storage class and the pointee of a pointer type.
    pub fn pointer(&self, ty: Id) -> Option<(u32, Id)> {
        match self.definition_of(ty)? {
            (Op::TypePointer, &[class, pointee]) => Some((class, pointee)),
            _ => None,
        }
    }

    /// That of a pointer type, typed or not.
    #[inline]
    pub fn storage_class(&self, ty: Id) -> Option<u32> {
        let (Op::TypePointer | Op::TypeUntypedPointerKHR, &[class, ..]) = self.definition_of(ty)? else { return None };
        Some(class)
    }

    #[inline]
    pub fn is_local_pointer(&self, value: Id) -> bool {
        self.pointer(self.type_of(value)).is_some_and(|(class, _)| class == StorageClass::Function as u32)
    }

    /// The type of a composite type's part. Only a struct needs the index.
    pub fn part_type(&self, ty: Id, index: Option<u32>) -> Option<Id> {
        use Op::*;
        match self.definition_of(ty)? {
            (TypeStruct, members) => members.get(index? as usize).copied(),
            (TypeVector | TypeMatrix | TypeArray | TypeRuntimeArray, operands) => operands.first().copied(),
            (TypeCooperativeMatrixKHR | TypeCooperativeMatrixNV | TypeVectorIdEXT, operands) => {
                operands.first().copied()
            }
            _ => None,
        }
    }

    /// How many parts a composite type has, unless specialisation or the host decides that.
    pub fn part_count(&self, ty: Id) -> Option<u64> {
        match self.definition_of(ty)? {
            (Op::TypeStruct, members) if !self.is_continued(ty) => Some(members.len() as u64),
            (Op::TypeVector | Op::TypeMatrix, &[_, count]) => Some(count.into()),
            (Op::TypeArray, &[_, length]) => self.scalar_constant(length),
            _ => None,
        }
    }

    /// Whether a type is built and taken apart as the core specification says. Cooperative matrices and vectors, floats
    /// that aren't IEEE's and all later types are not, though they share its opcodes.
    pub fn is_regular(&self, ty: Id) -> bool {
        self.numeric(ty).is_some()
            || match self.definition_of(ty) {
                Some((Op::TypeMatrix, &[column, _])) => self.numeric(column).is_some(),
                Some((Op::TypeStruct, _)) => !self.is_continued(ty) && !self.is_handle(ty),
                Some((Op::TypeArray | Op::TypePointer, _)) => !self.is_handle(ty),
                _ => false,
            }
    }
}
