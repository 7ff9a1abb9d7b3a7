//! What a shader's memory is made of, and what is kept of the accesses to it.

use std::rc::Rc;

use super::BufferKey;
use crate::semantics::flat::Cell;

/// Making or copying this many counts as one more step.
pub const CELLS_PER_STEP: u64 = 16;

/// How an input differs between the invocations of a quad.
#[derive(Clone, Copy)]
pub enum Variation {
    Flat,
    Smooth,
    /// By one in x and y.
    Pixel,
}

#[derive(Clone)]
pub enum Object {
    Cells(Vec<Cell>),
    Buffer(BufferKey),
    /// An array of buffers, whose pointers hold an element where others hold an offset.
    Descriptors {
        set: u32,
        binding: u32,
    },
    /// An input of the stage, by its name.
    Input(Rc<str>, Variation),
    /// Images, samplers and the like, which are only told apart.
    Handles(Rc<Descriptor>),
}

/// A variable that holds handles.
pub struct Descriptor {
    pub name: Rc<str>,
    pub halves: u64,
    pub is_ignored: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Race {
    #[default]
    None,
    /// The results depend on the order of the invocations.
    Order,
    /// A plain load meets another invocation's store, so it matters too whether that load is done again.
    Read,
}

#[derive(Clone, Copy)]
pub struct Moment {
    pub group: u32,
    pub index: u32,
    pub barriers: u32,
    pub subgroup_barriers: u32,
}

/// The first read of each kind since the last barrier, and the latest write. Invocations take turns, so the first read
/// is enough.
#[derive(Default)]
pub struct Accesses(pub [Option<Moment>; 3]);
