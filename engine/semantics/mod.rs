//! What each pure instruction computes, when it is undefined, and which types it takes: each stated once.
//!
//! The statements are written over a [`Domain`], so the same text folds constants and builds formulas.

mod concrete;
mod domain;
pub mod flat;
mod floats;
mod integers;
pub mod known_bits;
mod matrices;
mod pairs;
mod properties;
pub mod samples;
pub mod signature;
pub mod typing;
mod vectors;

pub use concrete::Concrete;
pub use domain::{Domain, Primitive, Term};
pub use floats::is_ordinary;
pub use properties::FastMath;

use smallvec::SmallVec;

use crate::spirv::constants::Lanes;
use crate::spirv::traits::Traits;
use crate::spirv::{Class, Constant, Numeric, Op};

/// The environments differ on one point: Vulkan leaves the remainder of a negative operand undefined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Shader,
    Kernel,
}

/// One lane of a result. Where `undefined` is true, `value` means nothing, and with `Traits::TRAPS` anything may happen.
#[derive(Clone, Copy)]
pub struct Outcome<'a> {
    pub value: Term<'a>,
    pub undefined: Term<'a>,
}

pub type Outcomes<'a> = SmallVec<[Outcome<'a>; 4]>;

impl<'a> Term<'a> {
    fn unless(self, undefined: Term<'a>) -> Outcome<'a> {
        Outcome { value: self, undefined }
    }

    fn always(self) -> Outcome<'a> {
        self.unless(self.truth(false))
    }
}

/// An instruction on scalars and vectors, with the values of its operands.
#[derive(Clone, Copy)]
pub struct Operation<'a> {
    pub op: Op,
    pub ty: Numeric,
    pub operands: &'a [Constant],
    pub literals: &'a [u32],
}

impl Operation<'_> {
    /// Each lane of the result. `None` if the instruction has no stated meaning, or the operands don't suit it.
    pub fn evaluate<'d>(&self, domain: &'d dyn Domain, dialect: Dialect) -> Option<Outcomes<'d>> {
        let lanes = vectors::evaluate(domain, self).or_else(|| {
            let lane = |index| {
                let terms: SmallVec<[Term; 4]> = self.operands.iter().map(|it| Term::of(domain, it, index)).collect();
                integers::evaluate(self.op, self.ty.width, &terms, dialect)
                    .or_else(|| floats::evaluate(self.op, self.ty.width, &terms))
            };
            (0..self.ty.lanes.into()).map(lane).collect()
        })?;
        let suits =
            lanes.len() == usize::from(self.ty.lanes) && lanes.iter().all(|lane| lane.value.width == self.ty.width);
        suits.then_some(lanes)
    }

    /// The result, if it is defined and is the one that every device gives.
    pub fn fold(&self, dialect: Dialect) -> Option<Constant> {
        (self.op.has(Traits::EXACT) || !self.op.computes_with_floats()).then(|| self.fold_nearest(dialect))?
    }

    /// The same where a device may be less exact.
    fn fold_nearest(&self, dialect: Dialect) -> Option<Constant> {
        let outcomes = self.evaluate(&Concrete, dialect)?;
        let lanes: Option<Lanes> =
            outcomes.iter().map(|it| (it.undefined.lane == 0).then_some(it.value.lane)).collect();
        let result = Constant { ty: self.ty, lanes: lanes? };
        let is_portable = |it: &Constant| {
            it.ty.class != Class::Float
                || (0..it.lanes.len()).all(|lane| is_ordinary(Term::of(&Concrete, it, lane)).lane != 0)
        };
        let portable = !self.op.computes_with_floats() || self.operands.iter().chain([&result]).all(is_portable);
        portable.then_some(result)
    }
}

/// What a module says of how its constants are folded.
#[derive(Clone, Copy)]
pub struct Folding {
    pub dialect: Dialect,
    /// Floats may be rounded to other than the nearest.
    pub rounds_otherwise: bool,
}

impl Folding {
    /// The nearest result of a float division. Every device may give that, though some err a little at run time.
    pub fn quotient(self, operation: &Operation) -> Option<Constant> {
        (operation.op == Op::FDiv && !self.rounds_otherwise).then(|| operation.fold_nearest(self.dialect))?
    }

    pub fn of(self, operation: &Operation) -> Option<Constant> {
        operation.fold(self.dialect).filter(|_| !(self.rounds_otherwise && operation.op.computes_with_floats()))
    }
}
