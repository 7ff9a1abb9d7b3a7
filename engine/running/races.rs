//! Noticing that two invocations reach one place, one of them writing, with no barrier between them.

use super::memory::Pointer;
use super::objects::{Accesses, Moment, Object, Race};
use super::run::Interpreter;
use super::stop::Stop;
use crate::semantics::typing::Type;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    AtomicRead,
    Write,
}

impl Interpreter<'_, '_> {
    pub(super) fn watch(&mut self, (pointer, ty): (Pointer, Type), access: Access) -> Result<(), Stop> {
        let offsets: Vec<u64> = match self.objects[pointer.object] {
            _ if !self.manner.watches_races || self.results.race == Race::Read || pointer.is_wild => return Ok(()),
            Object::Buffer(key) if self.world.conditions.ignores_buffer(key) => return Ok(()),
            Object::Buffer(_) => self.leaves(pointer, ty)?.iter().map(|leaf| leaf.0).collect(),
            _ => (pointer.offset..).take(self.checked_size(ty)?).collect(),
        };
        let (it, size) = (&self.invocation, self.results.shape.subgroup_size);
        let now =
            Moment { group: it.group, index: it.index, barriers: it.barriers, subgroup_barriers: it.subgroup_barriers };
        let is_unordered = |then: &Option<Moment>| {
            then.is_some_and(|then| {
                let have_met = then.index / size == now.index / size && then.subgroup_barriers != now.subgroup_barriers;
                then.group != now.group || then.barriers == now.barriers && then.index != now.index && !have_met
            })
        };
        for offset in offsets {
            let Accesses(moments) = self.accesses.entry((pointer.object, offset)).or_default();
            let race = match (access, moments.each_ref().map(is_unordered)) {
                (Access::Read, [_, _, true]) | (Access::Write, [true, ..]) => Race::Read,
                (_, [_, _, true]) | (Access::Write, [_, true, _]) => Race::Order,
                _ => Race::None,
            };
            self.results.race = self.results.race.max(race);
            if access == Access::Write || !is_unordered(&moments[access as usize]) {
                moments[access as usize] = Some(now);
            }
        }
        Ok(())
    }
}
