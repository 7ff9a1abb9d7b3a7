//! What a match would make: a list of typed instructions, checked against the module but not yet in it.
//!
//! Evaluating a right side fills a [`Draft`]. Its types are then inferred (`relations`), and it is turned into a
//! [`Plan`] with constants for numbers and bitcasts where signedness differs (`finish`), which must suit the module's
//! version and capabilities (`requirements`).

mod draft;
mod finish;
mod helpers;
mod relations;
mod requirements;

use std::fmt;
use std::rc::Rc;

use smallvec::SmallVec;

pub(super) use draft::Draft;

use crate::semantics::typing::Type;
use crate::spirv::decorations::Marks;
use crate::spirv::features::{Feature, Missing};
use crate::spirv::{Constant, Id, Numeric, Op};

#[derive(Default)]
pub struct Plan {
    /// Each uses only those before it.
    pub steps: Vec<Step>,
    /// What takes the matched instruction's place. With none, that stays.
    pub result: Option<Operand>,
    pub facts: Vec<(usize, Vec<Operand>)>,
    /// What the module must declare first.
    pub missing: Missing,
}

#[derive(Clone)]
pub struct Step {
    pub op: Op,
    pub ty: Option<Type>,
    pub operands: SmallVec<[Operand; 3]>,
    pub marks: Marks,
}

/// One word of an instruction.
#[derive(Clone)]
pub enum Operand {
    Id(Id),
    Class(u32),
    Step(u32),
    Constant(Constant),
    Type(Numeric),
    /// A `fn`, by its index, at the types of this body. The body's first steps are its parameters.
    Helper(usize, Rc<Plan>),
    Literal(u32),
}

impl From<Type> for Operand {
    fn from(ty: Type) -> Operand {
        match ty {
            Type::Numeric(numeric) => Operand::Type(numeric),
            Type::Declared(id) => Operand::Id(id),
            Type::Planned(step) => Operand::Step(step),
        }
    }
}

impl Plan {
    pub fn operands(&self) -> impl Iterator<Item = &Operand> {
        self.steps.iter().flat_map(|step| &step.operands).chain(&self.result)
    }
}

/// Why a match was left as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Skip {
    NoValue,
    IllTyped,
    Needs(Feature),
    Unsupported(Op),
    Unavailable,
    Misplaced(Op),
}

impl fmt::Display for Skip {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Skip::NoValue => write!(formatter, "an expression on the right side has no value"),
            Skip::IllTyped => write!(formatter, "the right side doesn't suit the matched types"),
            Skip::Needs(feature) => write!(formatter, "the module lacks the {feature}"),
            Skip::Unsupported(op) => write!(formatter, "this kind or version of module can't have the {op}"),
            Skip::Unavailable => write!(formatter, "the right side uses a value that isn't available there"),
            Skip::Misplaced(op) => write!(formatter, "the {op} can't stand there"),
        }
    }
}
