//! Scalar and vector types. Each is unique in a module, so it is a plain value here. All others are known by id.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Op;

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

    pub fn scalar_from_name(name: &str) -> Option<Numeric> {
        Numeric::SCALAR_NAMES.contains(&name).then(|| match (name.as_bytes()[0], name[1..].parse()) {
            (b'f', Ok(width)) => Numeric::float(width),
            (letter, Ok(width)) => Numeric::int(width, letter == b'i'),
            _ => Numeric::BOOL,
        })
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
