//! Type inference by unification. It checks a rule when it loads, and types the code that each match makes.
//!
//! A type is three unknowns: its class, width and lanes. Signedness is left out, since it never makes code ill-typed:
//! a bitcast mends any difference.

use super::signature::{Classes, Shape, Signature, Size};
use crate::spirv::{Class, Numeric, TypeId};

/// A definite type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Type {
    Numeric(Numeric),
    /// Any other type of the module.
    Declared(TypeId),
    /// A type that a rewrite is about to declare, by its step.
    Planned(u32),
}

impl Type {
    pub fn numeric(self) -> Option<Numeric> {
        if let Type::Numeric(numeric) = self { Some(numeric) } else { None }
    }
}

/// A type that is being inferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unknown(u32);

/// One of the three parts of an [`Unknown`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Part(u32);

impl Unknown {
    pub fn class(self) -> Part {
        Part(self.0)
    }

    pub fn width(self) -> Part {
        Part(self.0 + 1)
    }

    pub fn lanes(self) -> Part {
        Part(self.0 + 2)
    }

    pub fn parts(self) -> [Part; 3] {
        [self.class(), self.width(), self.lanes()]
    }
}

#[derive(Debug)]
pub struct Conflict;

/// A set of widths or of lane counts.
fn sizes(values: &[u8]) -> u128 {
    values.iter().fold(0, |set, value| set | 1 << value)
}

#[derive(Clone, Copy)]
struct Cell {
    /// The values still possible, a bit for each.
    allowed: u128,
    parent: u32,
    /// The match will settle it, so a rule need not.
    given: bool,
    /// For a class that is `OTHER`: which type.
    identity: Option<Type>,
}

#[derive(Clone, Default)]
pub struct Solver {
    cells: Vec<Cell>,
}

impl Solver {
    pub fn clear(&mut self) {
        self.cells.clear();
    }

    pub fn unknown(&mut self) -> Unknown {
        let first = self.cells.len() as u32;
        let sets = [Classes::all().bits().into(), sizes(&[8, 16, 32, 64]), sizes(&Numeric::LANE_COUNTS)];
        self.cells.extend((first..).zip(sets).map(|(parent, allowed)| Cell {
            allowed,
            parent,
            given: false,
            identity: None,
        }));
        Unknown(first)
    }

    pub fn known(&mut self, ty: Type) -> Unknown {
        let unknown = self.unknown();
        self.assign(unknown, ty).expect("a fresh unknown admits every type");
        unknown
    }

    fn root(&self, part: Part) -> usize {
        let mut index = part.0 as usize;
        while self.cells[index].parent as usize != index {
            index = self.cells[index].parent as usize;
        }
        index
    }

    fn cell(&self, part: Part) -> &Cell {
        &self.cells[self.root(part)]
    }

    fn narrow(&mut self, part: Part, allowed: u128) -> Result<(), Conflict> {
        let root = self.root(part);
        let cell = &mut self.cells[root];
        cell.allowed = Some(cell.allowed & allowed).filter(|&left| left != 0).ok_or(Conflict)?;
        Ok(())
    }

    pub fn require_class(&mut self, ty: Unknown, classes: Classes) -> Result<(), Conflict> {
        self.narrow(ty.class(), classes.bits().into())
    }

    pub fn require_size(&mut self, part: Part, size: u64) -> Result<(), Conflict> {
        self.narrow(part, 1u128.checked_shl(size.min(128) as u32).unwrap_or(0))
    }

    pub fn require_vector(&mut self, ty: Unknown) -> Result<(), Conflict> {
        self.narrow(ty.lanes(), !sizes(&[1]))
    }

    pub fn assign(&mut self, unknown: Unknown, ty: Type) -> Result<(), Conflict> {
        let Type::Numeric(numeric) = ty else {
            self.require_class(unknown, Classes::OTHER)?;
            let root = self.root(unknown.class());
            return if *self.cells[root].identity.get_or_insert(ty) == ty { Ok(()) } else { Err(Conflict) };
        };
        self.require_class(unknown, numeric.class.into())?;
        if numeric.class != Class::Bool {
            self.require_size(unknown.width(), numeric.width.into())?;
        }
        self.require_size(unknown.lanes(), numeric.lanes.into())
    }

    pub fn join(&mut self, a: Part, b: Part) -> Result<(), Conflict> {
        let (a, b) = (self.root(a), self.root(b));
        let (first, second) = (self.cells[a], self.cells[b]);
        if first.allowed & second.allowed == 0 || first.identity.zip(second.identity).is_some_and(|(x, y)| x != y) {
            return Err(Conflict);
        }
        let parent = a.min(b) as u32;
        let (allowed, given) = (first.allowed & second.allowed, first.given || second.given);
        let joined = Cell { allowed, parent, given, identity: first.identity.or(second.identity) };
        (self.cells[a], self.cells[b]) = (joined, joined);
        Ok(())
    }

    pub fn unify(&mut self, a: Unknown, b: Unknown) -> Result<(), Conflict> {
        a.parts().into_iter().zip(b.parts()).try_for_each(|(a, b)| self.join(a, b))
    }

    /// Makes two types scalars or vectors of one element.
    pub fn same_element(&mut self, a: Unknown, b: Unknown) -> Result<(), Conflict> {
        self.join(a.class(), b.class())?;
        self.join(a.width(), b.width())
    }

    /// Applies a signature. The error tells which operand doesn't suit it, or `None` for the result.
    pub fn apply(&mut self, signature: &Signature, result: Unknown, operands: &[Unknown]) -> Result<(), Option<usize>> {
        let mut shared = [None; 3];
        for (index, (&operand, shape)) in operands.iter().zip(signature.operands).enumerate() {
            self.fit(operand, shape, &mut shared).map_err(|_| Some(index))?;
        }
        self.fit(result, &signature.result, &mut shared).map_err(|_| None)
    }

    fn fit(&mut self, ty: Unknown, shape: &Shape, shared: &mut [Option<Part>; 3]) -> Result<(), Conflict> {
        self.require_class(ty, shape.classes)?;
        let class = if shape.shares_class { Size::Shared } else { Size::Free };
        for ((part, size), shared) in ty.parts().into_iter().zip([class, shape.width, shape.lanes]).zip(shared) {
            match size {
                Size::Free => {}
                Size::Is(size) => self.require_size(part, size.into())?,
                Size::Shared | Size::Vector => self.join(part, *shared.get_or_insert(part))?,
            }
        }
        if shape.lanes == Size::Vector { self.require_vector(ty) } else { Ok(()) }
    }

    pub fn classes(&self, ty: Unknown) -> Classes {
        Classes::from_bits_retain(self.cell(ty.class()).allowed as u32)
    }

    pub fn admits(&self, part: Part, size: u8) -> bool {
        self.cell(part).allowed & 1 << size != 0
    }

    /// The one width or lane count that is left.
    pub fn size(&self, part: Part) -> Option<u8> {
        Some(self.cell(part).allowed).filter(|set| set.is_power_of_two()).map(|set| set.ilog2() as u8)
    }

    /// Gives a size to a part that is still open.
    pub fn prefer(&mut self, part: Part, size: u8) {
        let _ = self.require_size(part, size.into());
    }

    pub fn mark_given(&mut self, ty: Unknown) {
        ty.parts().into_iter().for_each(|part| self.mark_part_given(part));
    }

    pub fn mark_part_given(&mut self, part: Part) {
        let root = self.root(part);
        self.cells[root].given = true;
    }

    /// Whether a part will be known once there is a match.
    pub fn is_settled(&self, part: Part) -> bool {
        self.cell(part).given || self.cell(part).allowed.is_power_of_two()
    }

    /// The type, if only one is left. An integer comes out unsigned.
    pub fn resolve(&self, ty: Unknown) -> Option<Type> {
        let scalar = match self.classes(ty) {
            Classes::OTHER => return self.cell(ty.class()).identity,
            Classes::BOOL => Numeric::BOOL,
            Classes::INT => Numeric::int(self.size(ty.width())?, false),
            Classes::FLOAT => Numeric::float(self.size(ty.width())?),
            _ => return None,
        };
        Some(Type::Numeric(scalar.with_lanes(self.size(ty.lanes())?)))
    }

    /// What is known of a type, in words.
    pub fn describe(&self, ty: Unknown) -> String {
        let class = match self.classes(ty) {
            Classes::BOOL => "boolean",
            Classes::INT => "integer",
            Classes::FLOAT => "float",
            Classes::OTHER => return "a pointer, an aggregate or a handle".into(),
            _ => "value",
        };
        let width = self.size(ty.width()).map_or(String::new(), |width| format!("{width}-bit "));
        let text = match self.size(ty.lanes()) {
            Some(1) => format!("scalar {width}{class}"),
            Some(lanes) => format!("vector of {lanes} {width}{class}s"),
            None if !self.admits(ty.lanes(), 1) => format!("vector of {width}{class}s"),
            None => format!("{width}{class}"),
        };
        format!("{} {text}", if text.starts_with(['i', '8']) { "an" } else { "a" })
    }
}
