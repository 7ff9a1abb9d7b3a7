//! Dependency tracking: the change log and the read set.
//!
//! Both name the same [`Part`]s of a module. Every edit logs the parts that it changes, and every way of reaching an
//! instruction records the part that it reads. The invariant: a computation over a module gives the same result
//! again unless a part that it read has been logged since, or [`Part::Globals`] has. Cached analyses, memoised
//! matches and the worklist all rest on this, and on nothing else.

use std::cell::{Cell, RefCell};

use super::grammar::Op;
use super::ids::{FunctionId, Id, Inst};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// Its words, its place and its annotations.
    Instruction(Inst),
    /// Only its opcode, type and annotations. It is read apart, but changes as [`Part::Instruction`] does.
    Head(Inst),
    /// Which instructions use the id.
    Uses(Id),
    /// All the instructions of a block, by its label; or a function's labels and parameters.
    Block(Id),
    /// All the instructions that have the opcode.
    Opcode(Op),
    /// A function's blocks, edges and merges.
    Cfg(FunctionId),
    /// Those, and its accesses to memory.
    Memory(FunctionId),
    /// Anything in a function.
    Code(FunctionId),
    /// Only the opcodes beside one instruction. It is read apart, but changes as [`Part::Code`] does.
    Neighbours(FunctionId),
    /// Which types, constants and imports there are.
    Declarations,
    /// Which global variables the call trees of the entry points use.
    Interfaces,
    /// What rules have recorded.
    Facts,
    /// Anything in the module.
    Anything,
    /// What an existing type, constant or global variable is, or what the module may use. All depends on it, and it
    /// seldom changes, so reads of it are not recorded.
    Globals,
}

/// A dense table with an entry for each part. It grows to the highest that is asked for.
#[derive(Clone, Default)]
pub struct PartMap<T>([Vec<T>; 8]);

impl<T: Clone + Default> PartMap<T> {
    #[inline]
    pub fn entry(&mut self, part: Part) -> &mut T {
        let (table, index) = match part {
            Part::Instruction(inst) | Part::Head(inst) => (0, inst.index()),
            Part::Uses(id) => (1, id.index()),
            Part::Block(id) => (2, id.index()),
            Part::Cfg(id) => (3, id.index()),
            Part::Memory(id) => (4, id.index()),
            Part::Code(id) | Part::Neighbours(id) => (5, id.index()),
            Part::Opcode(op) => (6, op as usize),
            Part::Declarations => (7, 0),
            Part::Interfaces => (7, 1),
            Part::Facts => (7, 2),
            Part::Anything => (7, 3),
            Part::Globals => (7, 4),
        };
        let table = &mut self.0[table];
        if table.len() <= index {
            grow(table, index);
        }
        &mut table[index]
    }
}

#[cold]
fn grow<T: Clone + Default>(table: &mut Vec<T>, index: usize) {
    table.resize((index + 1).next_multiple_of(256), T::default());
}

/// The parts that have changed, each once, in the order of their first changes.
#[derive(Clone, Default)]
pub struct ChangeLog {
    parts: Vec<Part>,
    is_logged: PartMap<bool>,
}

impl ChangeLog {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }
    #[inline]
    pub fn add(&mut self, part: Part) {
        if !std::mem::replace(self.is_logged.entry(part), true) {
            self.parts.push(part);
        }
    }

    /// Empties the log. Unless it was empty, the last part is [`Part::Anything`].
    pub fn drain(&mut self, mut visit: impl FnMut(Part)) {
        let summary = (!self.parts.is_empty()).then_some(Part::Anything);
        for part in self.parts.drain(..).chain(summary) {
            *self.is_logged.entry(part) = false;
            visit(part);
        }
    }
}

/// The parts that have been read, perhaps with repeats. Nothing is recorded unless somebody has asked.
#[derive(Clone, Default)]
pub struct ReadSet {
    /// Zero while nothing is recorded. Else it is even, and higher than the stamps of all earlier recordings.
    epoch: Cell<u64>,
    last_epoch: Cell<u64>,
    parts: RefCell<Vec<Part>>,
}

/// Kept with an instruction, so that a recording has each read of it once: the epoch in which its head was last read,
/// or one more for all of it.
#[derive(Clone, Default)]
pub struct ReadStamp(Cell<u64>);

impl ReadStamp {
    /// Reads of a type or a constant are not recorded: see [`Part::Globals`].
    pub fn new(is_recorded: bool) -> ReadStamp {
        ReadStamp(Cell::new(if is_recorded { 1 } else { u64::MAX }))
    }
}

impl ReadSet {
    #[inline]
    pub fn is_recording(&self) -> bool {
        self.epoch.get() != 0
    }

    #[inline]
    pub fn add(&self, part: Part) {
        if self.is_recording() {
            self.push(part);
        }
    }

    /// Records [`Part::Instruction`] if `is_whole`, and else [`Part::Head`].
    #[inline(always)]
    pub fn add_instruction(&self, inst: Inst, ReadStamp(stamp): &ReadStamp, is_whole: bool) {
        let now = self.epoch.get() + u64::from(is_whole);
        if stamp.get() < now {
            stamp.set(now);
            self.push(if is_whole { Part::Instruction(inst) } else { Part::Head(inst) });
        }
    }

    #[inline(never)]
    fn push(&self, part: Part) {
        self.parts.borrow_mut().push(part);
    }

    /// Starts a recording, which may lie within another.
    #[inline]
    pub fn start(&self) -> Recording {
        self.last_epoch.update(|epoch| epoch + 2);
        Recording { start: self.parts.borrow().len(), is_nested: self.epoch.replace(self.last_epoch.get()) != 0 }
    }

    /// Ends a recording, and looks at what was read. Any recording around it has those reads too.
    #[inline]
    pub fn finish<T>(&self, recording: Recording, look: impl FnOnce(&[Part]) -> T) -> T {
        debug_assert!(self.is_recording(), "recordings end in the reverse order of their starts");
        let outcome = self.apart(|| look(&self.parts.borrow()[recording.start..]));
        if !recording.is_nested {
            self.epoch.set(0);
            self.parts.borrow_mut().clear();
        }
        outcome
    }

    /// For a computation whose reads the caller accounts for in another way.
    #[inline]
    pub fn apart<T>(&self, compute: impl FnOnce() -> T) -> T {
        let epoch = self.epoch.replace(0);
        let outcome = compute();
        self.epoch.set(epoch);
        outcome
    }

    /// For a computation whose reads are all within one part, which is recorded in their place.
    #[inline]
    pub fn summarised<T>(&self, part: Part, compute: impl FnOnce() -> T) -> T {
        self.add(part);
        self.apart(compute)
    }
}

#[must_use]
pub struct Recording {
    start: usize,
    is_nested: bool,
}
