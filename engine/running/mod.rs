//! An interpreter of shaders that tracks undefined values.
//!
//! A [`World`] makes up inputs from a [`Recipe`] as they are first read and keeps them, so two modules that run in one
//! world see the same, whatever their ids. Invocations take turns, and wait for one another at barriers and at subgroup
//! operations. A [`Trace`] tells a search what a run did, and what it nearly did.

mod access;
mod buffers;
mod control;
mod dispatch;
mod effects;
mod execute;
mod images;
mod interface;
mod memory;
mod pointers;
mod punning;
mod races;
mod rays;
mod recipe;
mod run;
mod stand_ins;
mod subgroups;
mod trace;
mod world;

use std::fmt;

pub use buffers::{BufferKey, Buffers};
pub use dispatch::Shape;
pub use interface::{Binding, Entry, Shader};
pub use punning::casts_floats_to_integers;
pub use races::Race;
pub use recipe::{Place, Recipe, Source, Style};
pub use run::{Manner, Results, run};
pub use stand_ins::doubtful_stand_ins;
pub use trace::{Marks, NearMiss, Trace, Trouble, number};
pub use world::{Conditions, Input, World};

use crate::spirv::Inst;

/// Why a run ended early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// From here on the shader may do anything.
    Undefined(&'static str),
    StepLimit,
    Unsupported,
    TooLarge,
    Invalid,
}

/// With the instruction at which it did.
pub type Stopped = (Stop, Inst);

impl fmt::Display for Stop {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Stop::Undefined(what) => what,
            Stop::StepLimit => "reaches the step limit",
            Stop::Unsupported => "has an instruction that the interpreter doesn't support",
            Stop::TooLarge => "needs more memory than the interpreter allows",
            Stop::Invalid => "is not valid",
        })
    }
}
