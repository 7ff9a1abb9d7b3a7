//! Def-use chains: for each id, linked lists of what mentions it, all in one arena.
//!
//! The invariant: each mention in the module has a live link. An edit leaves the old links stale, and readers pass
//! over those.

use std::num::NonZeroU32;

use super::ids::TABLE_STEP;
use super::traits::Traits;
use super::{AnyId, Id, Inst, Op};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Role {
    Use,
    Annotation,
    /// A word of an unknown instruction or enumerant. It counts as a use, but can't be changed.
    Possible,
}

/// The first link of a list, by its index in the arena plus one.
pub type List = Option<NonZeroU32>;

/// Each list has the newest first. The short ones are apart, so that no question about them has to walk a long one.
#[derive(Clone, Copy)]
pub struct Lists {
    pub uses: List,
    /// Those among them that are merges or switches.
    pub constructs: List,
    pub annotations: List,
    pub member_annotations: List,
    /// Has [`decoration_bit`] of each decoration that a member has ever had.
    pub member_decorations: u64,
    pub count: u32,
    pub is_pinned: bool,
    /// It has ever had an annotation other than a name.
    pub may_be_decorated: bool,
}

static EMPTY: Lists = Lists {
    uses: None,
    constructs: None,
    annotations: None,
    member_annotations: None,
    member_decorations: 0,
    count: 0,
    is_pinned: false,
    may_be_decorated: false,
};

pub fn decoration_bit(decoration: u32) -> u64 {
    1 << (decoration % u64::BITS)
}

#[derive(Clone, Copy)]
pub struct Link {
    pub user: Inst,
    /// The index of the word in the module's arena.
    pub position: u32,
    next: List,
}

#[derive(Clone, Default)]
pub struct Uses {
    pub lists: Vec<Lists>,
    links: Vec<Link>,
}

/// The instruction that a new link is for.
#[derive(Clone, Copy)]
pub struct User<'a> {
    pub inst: Inst,
    pub op: Op,
    /// Where the arena has its words.
    pub start: usize,
    pub words: &'a [u32],
}

impl Uses {
    pub fn with_capacity(ids: usize, links: usize) -> Uses {
        Uses { lists: Vec::with_capacity(ids), links: Vec::with_capacity(links) }
    }

    #[cold]
    fn grow(&mut self, id: Id) {
        self.lists.resize(id.index() + TABLE_STEP, EMPTY);
    }

    #[inline]
    pub fn of(&self, id: impl AnyId) -> &Lists {
        id.any().and_then(|id| self.lists.get(id.index())).unwrap_or(&EMPTY)
    }

    #[inline]
    pub fn links(&self, list: List) -> impl Iterator<Item = Link> {
        let link = |list: List| list.map(|number| self.links[number.get() as usize - 1]);
        std::iter::successors(link(list), move |previous| link(previous.next))
    }

    #[inline(always)]
    pub fn add(&mut self, id: Id, User { inst, op, start, words }: User, word: usize, role: Role) {
        if self.lists.len() <= id.index() {
            self.grow(id);
        }
        let (lists, links) = (&mut self.lists[id.index()], &mut self.links);
        let mut prepend = |list: &mut List| {
            links.push(Link { user: inst, position: (start + word) as u32, next: *list });
            *list = NonZeroU32::new(links.len() as u32);
        };
        if role != Role::Annotation {
            lists.count += 1;
            lists.is_pinned |= role == Role::Possible;
            prepend(&mut lists.uses);
            if op.has(Traits::MERGE) || op == Op::Switch {
                prepend(&mut lists.constructs);
            }
            return;
        }
        lists.may_be_decorated |= !matches!(op, Op::Name | Op::MemberName);
        lists.member_decorations |= match op {
            Op::MemberName => 0,
            Op::GroupMemberDecorate => u64::MAX,
            _ if op.is_member_decoration() => decoration_bit(words[3]),
            _ => return prepend(&mut lists.annotations),
        };
        prepend(&mut lists.member_annotations);
    }

    /// Drops the links at the start of the uses of `id` that `is_stale` accepts, so that readers needn't pass them.
    #[inline]
    pub fn trim(&mut self, id: Id, is_stale: impl Fn(Link) -> bool) {
        let list = &mut self.lists[id.index()].uses;
        while let Some(link) = list.map(|number| self.links[number.get() as usize - 1]).filter(|&link| is_stale(link)) {
            *list = link.next;
        }
    }

    /// Takes out the use of `id` at a position, whose word is about to change in place.
    pub fn unlink(&mut self, id: Id, position: usize) {
        let lists = &mut self.lists[id.index()];
        lists.count -= 1;
        let (mut previous, mut next) = (None::<usize>, lists.uses);
        while let Some(index) = next.map(|number| number.get() as usize - 1) {
            next = self.links[index].next;
            if self.links[index].position as usize == position {
                return *previous.map_or(&mut lists.uses, |previous| &mut self.links[previous].next) = next;
            }
            previous = Some(index);
        }
    }
}
