//! The state of one invocation, and the shape of their group.

use rustc_hash::FxHashMap;

use crate::semantics::flat::{Cell, Cells};
use crate::spirv::{Id, Inst, Label, Numeric};

pub const QUAD: u32 = 4;

#[derive(Clone, Copy, Default)]
pub struct Shape {
    /// That of the workgroup, in a stage that has one.
    pub size: Option<[u32; 3]>,
    /// In each group.
    pub invocations: u32,
    /// Along x.
    pub groups: u32,
    pub subgroup_size: u32,
    /// The least that its workgroup variables take.
    pub shared_bytes: u64,
}

#[derive(Default)]
pub struct Invocation {
    pub index: u32,
    pub group: u32,
    pub values: FxHashMap<Id, Cells>,
    /// The calls and loops in progress.
    pub frames: Vec<Frame>,
    /// `None` once it has ended.
    pub next: Option<Inst>,
    pub is_discarded: bool,
    /// How many it has passed, for the workgroup and for the subgroup.
    pub barriers: u32,
    pub subgroup_barriers: u32,
    pub steps: u64,
    /// By object and offset.
    pub queries: FxHashMap<(usize, u64), Query>,
}

#[derive(Clone, Copy)]
pub enum Frame {
    Call(Inst),
    Loop { header: Label, merge: Label, round: u64 },
}

#[derive(Default)]
pub struct Query {
    /// The structure, the flags, the mask, the origin, the least t, the direction and the greatest t; then its history.
    pub arguments: Arguments,
    pub candidates: u64,
    pub is_over: bool,
}

pub type Arguments = Vec<(Numeric, Cell)>;
