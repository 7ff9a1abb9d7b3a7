//! Why a case has no proof.

use std::fmt;

use crate::spirv::Op;

/// Why formulas can't say whether a rule is right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap {
    NotAnExpression,
    NoMeaning(Op),
    ReadsModule,
    LargeNumber,
    DeviceChoices,
    Fails,
}

impl fmt::Display for Gap {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Gap::NotAnExpression => write!(formatter, "it doesn't replace a pure value by an expression"),
            Gap::NoMeaning(op) => write!(formatter, "{op} has no stated meaning as a value"),
            Gap::ReadsModule => write!(formatter, "it looks at other parts of the module"),
            Gap::LargeNumber => write!(formatter, "it takes any constant as a literal"),
            Gap::DeviceChoices => write!(formatter, "it leaves the device too many choices"),
            Gap::Fails => write!(formatter, "it stops with an error on some matches"),
        }
    }
}
