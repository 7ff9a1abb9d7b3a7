//! The types of values. They are structural, and `Copy`: an aggregate leaks the few words that describe its parts.

use super::module::Id;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Bool,
    Unsigned,
    Signed,
    Float,
}

/// A scalar or a vector.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Numeric {
    pub class: Class,
    pub width: u32,
    pub lanes: u32,
}

pub const BOOL: Numeric = Numeric::scalar(Class::Bool, 1);
pub const U32: Numeric = Numeric::scalar(Class::Unsigned, 32);
pub const I32: Numeric = Numeric::scalar(Class::Signed, 32);
pub const F32: Numeric = Numeric::scalar(Class::Float, 32);

impl Numeric {
    pub const fn scalar(class: Class, width: u32) -> Numeric {
        Numeric { class, width, lanes: 1 }
    }

    pub fn with_lanes(self, lanes: u32) -> Numeric {
        Numeric { lanes, ..self }
    }

    pub fn is_int(self) -> bool {
        matches!(self.class, Class::Unsigned | Class::Signed)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ty {
    Numeric(Numeric),
    Matrix {
        rows: u32,
        columns: u32,
    },
    /// Where a specialisation constant gives the length, `length` is the least that it can be.
    Array {
        element: &'static Ty,
        length: u32,
        specialised: Option<Id>,
    },
    Struct(&'static [Ty]),
}

impl From<Numeric> for Ty {
    fn from(numeric: Numeric) -> Ty {
        Ty::Numeric(numeric)
    }
}

impl Ty {
    pub fn array(element: Ty, length: u32, specialised: Option<Id>) -> Ty {
        Ty::Array { element: Box::leak(element.into()), length, specialised }
    }

    pub fn structure(members: Vec<Ty>) -> Ty {
        Ty::Struct(members.leak())
    }

    /// Its lanes, columns, elements or members.
    pub fn parts(self) -> Vec<Ty> {
        match self {
            Ty::Numeric(Numeric { lanes: 1, .. }) => Vec::new(),
            Ty::Numeric(vector) => vec![vector.with_lanes(1).into(); vector.lanes as usize],
            Ty::Matrix { rows, columns } => vec![F32.with_lanes(rows).into(); columns as usize],
            Ty::Array { element, length, .. } => vec![*element; length as usize],
            Ty::Struct(members) => members.to_vec(),
        }
    }

    /// Whether it is the other type, or has a part of it at any depth.
    pub fn holds(self, other: Ty) -> bool {
        self == other || self.parts().iter().any(|part| part.holds(other))
    }

    pub fn scalars(self) -> usize {
        self.parts().into_iter().map(Ty::scalars).sum::<usize>().max(1)
    }

    /// Such an array can't be built from a list of its elements.
    pub fn has_specialised_length(self) -> bool {
        matches!(self, Ty::Array { specialised: Some(_), .. })
    }
}
