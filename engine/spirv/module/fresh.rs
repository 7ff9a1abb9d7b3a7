//! Fresh ids. The invariant: no id is given twice, nor one that anything has ever defined.

use super::{IdQueue, Module};
use crate::spirv::ids::{Id, Label, MAX_BOUND};

impl Module {
    #[inline]
    pub fn next_id(&self) -> u32 {
        self.next_id
    }

    pub fn fresh_id(&mut self) -> Id {
        self.fresh(false)
    }

    pub fn fresh_label(&mut self) -> Label {
        self.fresh_id().as_label()
    }

    pub fn fresh(&mut self, is_shared: bool) -> Id {
        let planned = self.queue(is_shared).and_then(|queue| queue.planned.pop());
        let id = planned.or_else(|| self.reuse_id()).unwrap_or(Id(self.next_id));
        self.next_id = self.next_id.max(id.word() + 1);
        self.queue(is_shared).into_iter().for_each(|queue| queue.given.push(id));
        id
    }

    fn queue(&mut self, is_shared: bool) -> Option<&mut IdQueue> {
        self.supply.as_mut().map(|supply| if is_shared { &mut supply.shared } else { &mut supply.own })
    }

    fn reuse_id(&mut self) -> Option<Id> {
        (self.next_id >= MAX_BOUND).then_some(())?;
        let free = (self.last_reused + 1..self.declared_bound).map(Id).find(|&id| self.is_free(id));
        self.last_reused = free.map_or(self.declared_bound, Id::word);
        free
    }

    /// Whether an id is within the limit, and nothing has defined it or may have.
    #[inline]
    pub fn is_free(&self, id: Id) -> bool {
        let is_taken = self.entry(id).is_some_and(|definition| definition.is_taken);
        (1..MAX_BOUND).contains(&id.word()) && !is_taken && !self.is_pinned(id)
    }

    /// Keeps a free id from being given as an unplanned fresh one.
    pub fn reserve(&mut self, Id(id): Id) {
        if id < self.declared_bound {
            self.last_reused = self.last_reused.max(id);
        }
        self.next_id = self.next_id.max(id + 1);
    }

    /// The bound that the header must state. Fresh ids that came to nothing don't raise it.
    #[inline]
    pub fn bound(&self) -> u32 {
        let highest = self.definitions.iter().rposition(|definition| definition.inst.is_some());
        self.declared_bound.max(highest.map_or(0, |id| id as u32 + 1))
    }
}
