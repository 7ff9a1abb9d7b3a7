//! What a run did and what it nearly did, for a search to go by.

use bitflags::bitflags;
use rustc_hash::FxHashMap;

use super::InputCell;
use crate::spirv::constants::integer_value;
use crate::spirv::numbers::float_value;
use crate::spirv::{Class, Inst, Module, Numeric};

bitflags! {
    /// What an instruction has been seen to do.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Observed: u8 {
        const RAN = 1;
        /// A condition was so in all lanes. For a minimum or the like: its first operand was the result, or wasn't.
        const TRUE = 1 << 1;
        const FALSE = 1 << 2;
        /// It gave a number in which a fault would show: defined, finite, not zero, and none of its operands.
        const TELLING = 1 << 3;
        /// A condition was so twice running in one invocation, as that of a loop is if its body runs twice.
        const TRUE_AGAIN = 1 << 4;
        const FALSE_AGAIN = 1 << 5;
    }
}

/// What kept an instruction from a mark that it has never had: mostly a comparison that went the other way.
#[derive(Clone, Copy)]
pub struct NearMiss {
    pub ty: Numeric,
    pub operands: [u64; 2],
    /// The branch distance of search-based testing: the less, the nearer.
    pub distance: f64,
    /// How many inputs had been read by then.
    pub inputs: usize,
    pub invocation: u32,
    /// The mark that was missed.
    pub sought: Observed,
}

#[derive(Default)]
pub struct Trace {
    /// By the index of the instruction.
    pub observed: Vec<Observed>,
    /// The nearest, for each condition or case of a switch.
    pub near_misses: FxHashMap<Inst, NearMiss>,
    pub trouble: Option<Trouble>,
    /// The last invocation to run an instruction that none had.
    pub pioneer: u32,
    /// What each instruction read when it first ran.
    pub readers: Vec<(Inst, InputCell)>,
}

/// Where a run first left what is defined.
#[derive(Clone, Copy)]
pub struct Trouble {
    pub inst: Inst,
    pub invocation: u32,
    /// How many inputs had been read by then, and how many instructions had run.
    pub inputs: usize,
    pub progress: usize,
}

impl Trace {
    pub fn new(module: &Module) -> Trace {
        Trace { observed: vec![Observed::empty(); module.slot_count()], ..Trace::default() }
    }
}

/// A scalar on the number line.
pub fn number(ty: Numeric, bits: u64) -> f64 {
    match ty.class {
        Class::Float => float_value(ty.width, bits),
        Class::Int => integer_value(ty.with_sign(true), bits) as f64,
        Class::Bool => bits as f64,
    }
}
