//! Why a run ends early.

use std::fmt;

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
