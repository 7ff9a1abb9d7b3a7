//! Noticing that two invocations reach one place, one of them writing, with no barrier between them.

use super::Stop;
use super::memory::{Object, Pointer};
use super::run::Interpreter;
use crate::semantics::typing::Type;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Moment {
    group: u32,
    index: u32,
    barriers: u32,
}

/// The first read since the last barrier, and the latest write. Invocations take turns, so the first read is enough.
#[derive(Default)]
pub struct Accesses([Option<Moment>; 2]);

impl Interpreter<'_> {
    pub(super) fn watch(&mut self, (pointer, ty): (Pointer, Type), writes: bool) -> Result<(), Stop> {
        let offsets: Vec<u64> = match self.objects[pointer.object] {
            _ if !self.world.watches_races || self.results.has_race || pointer.is_wild => return Ok(()),
            Object::Buffer(_) => self.leaves(pointer, ty)?.iter().map(|leaf| leaf.0).collect(),
            _ => (pointer.offset..).take(self.layout.size(ty)).collect(),
        };
        let now =
            Moment { group: self.invocation.group, index: self.invocation.index, barriers: self.invocation.barriers };
        let is_unordered =
            |then: &Moment| then.group != now.group || then.barriers == now.barriers && then.index != now.index;
        for offset in offsets {
            let Accesses([read, written]) = self.accesses.entry((pointer.object, offset)).or_default();
            self.results.has_race |= written.iter().chain(read.iter().filter(|_| writes)).any(is_unordered);
            if writes {
                *written = Some(now);
            } else if !read.as_ref().is_some_and(is_unordered) {
                *read = Some(now);
            }
        }
        Ok(())
    }
}
