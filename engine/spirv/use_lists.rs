//! Def-use chains: for each id, a linked list of its uses and one of its annotations, all in one arena.
//!
//! The invariant: each mention in the module has a live link. An edit leaves the old links stale, and readers pass
//! over those.

use super::ids::TABLE_STEP;
use super::{AnyId, Id, Inst, Op};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Role {
    Use,
    Annotation,
    /// A word of an unknown instruction or enumerant. It counts as a use, but can't be changed.
    Possible,
}

#[derive(Clone, Copy, Default)]
pub struct Lists {
    pub uses: u32,
    pub annotations: u32,
    pub count: u32,
    pub possible: bool,
    /// It has ever had an annotation other than a name.
    pub may_be_decorated: bool,
}

/// A link of a list. Removing or rewriting `user` leaves it stale, and readers pass over it.
#[derive(Clone, Copy)]
pub struct Link {
    pub user: Inst,
    /// The index of the word in the arena.
    pub position: u32,
    /// One more than the index of the next link; zero ends the list.
    pub next: u32,
}

#[derive(Clone, Default)]
pub struct Uses {
    pub lists: Vec<Lists>,
    pub links: Vec<Link>,
}

impl Uses {
    pub fn with_capacity(words: usize) -> Uses {
        Uses { lists: Vec::with_capacity(words / 3), links: Vec::with_capacity(words / 2 * 3) }
    }

    #[cold]
    pub fn grow(&mut self, id: Id) {
        self.lists.resize(id.index() + TABLE_STEP, Lists::default());
    }

    #[inline]
    pub fn of(&self, id: impl AnyId) -> Lists {
        id.any().and_then(|id| self.lists.get(id.index())).copied().unwrap_or_default()
    }

    #[inline(always)]
    pub fn add(&mut self, id: Id, user: Inst, op: Op, position: usize, role: Role) {
        if self.lists.len() <= id.index() {
            self.grow(id);
        }
        let lists = &mut self.lists[id.index()];
        lists.count += u32::from(role != Role::Annotation);
        lists.may_be_decorated |= role == Role::Annotation && op != Op::Name;
        lists.possible |= role == Role::Possible;
        let head = if role == Role::Annotation { &mut lists.annotations } else { &mut lists.uses };
        self.links.push(Link { user, position: position as u32, next: *head });
        *head = self.links.len() as u32;
    }
}
