//! The two entry points that are compared, and the answers that there can be.

use super::coverage::Coverage;
use crate::running::{Binding, Conditions, EntryPoint, Input, Shader};

/// A search may take this many times the steps that one run may.
pub const BUDGET: u64 = 4;

pub struct Settings<'a> {
    pub seed: u64,
    /// The inputs that are made up before the search starts. Its patience is a multiple of this.
    pub runs: usize,
    pub step_limit: u64,
    /// Relative, or absolute for values below one.
    pub tolerance: f64,
    /// The second module may assume that there are no NaNs and infinities.
    pub fast_math: bool,
    /// What is written to these isn't compared.
    pub ignored: &'a [Binding],
}

#[derive(Default)]
pub struct Agreement {
    pub runs: usize,
    /// The defined scalars that were compared.
    pub values: usize,
    /// That of each module, in the runs that were compared.
    pub coverage: [Coverage; 2],
    /// Where the device and the interpreter disagree on the first module.
    pub device_differs: Option<Difference>,
    /// How many scalars those two were compared on.
    pub witnessed: usize,
}

pub struct Difference {
    pub entry: String,
    pub place: String,
    pub first: String,
    pub second: String,
    /// Each input that was read.
    pub inputs: Vec<Input>,
}

pub enum Comparison {
    Same(Box<Agreement>),
    Differs(Box<Difference>),
    /// With the module at fault, 0 or 1, and the reason.
    Undecided(usize, String),
}

/// One entry point in both modules.
pub struct Pair<'a> {
    pub shaders: &'a [Shader<'a>; 2],
    pub entries: [&'a EntryPoint; 2],
    pub settings: &'a Settings<'a>,
    pub conditions: &'a Conditions<'a>,
}
