//! Who uses each id.
//!
//! A *note* is a mention that only describes its id: a name, a decoration or a debugger's location. Notes are listed
//! apart from real uses, keep nothing alive, and go when their id goes.

use std::ops::Range;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::log::Part;
use super::module::TABLE_STEP;
use super::opcodes::Traits;
use super::{Id, Inst, Module, Op};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Role {
    Use,
    Note,
    /// A word of an unknown instruction or enumerant. It counts as a use, but can't be changed.
    Possible,
}

#[derive(Clone, Copy, Default)]
struct Lists {
    uses: u32,
    notes: u32,
    count: u32,
    possible: bool,
    /// It has ever had a note other than a name.
    may_be_decorated: bool,
}

/// A link of a list. Removing or rewriting `user` leaves it stale, and readers pass over it.
#[derive(Clone, Copy)]
struct Link {
    user: Inst,
    /// The index of the word in the arena.
    position: u32,
    /// One more than the index of the next link; zero ends the list.
    next: u32,
}

#[derive(Clone, Default)]
pub struct Uses {
    lists: Vec<Lists>,
    links: Vec<Link>,
}

impl Uses {
    pub fn with_capacity(words: usize) -> Uses {
        Uses { lists: Vec::with_capacity(words / 3), links: Vec::with_capacity(words / 2 * 3) }
    }

    #[cold]
    fn grow(&mut self, id: Id) {
        self.lists.resize(id as usize + TABLE_STEP, Lists::default());
    }

    fn of(&self, id: Id) -> Lists {
        self.lists.get(id as usize).copied().unwrap_or_default()
    }

    #[inline(always)]
    fn add(&mut self, id: Id, user: Inst, op: Op, position: usize, role: Role) {
        if self.lists.len() <= id as usize {
            self.grow(id);
        }
        let lists = &mut self.lists[id as usize];
        lists.count += u32::from(role != Role::Note);
        lists.may_be_decorated |= role == Role::Note && op != Op::Name;
        lists.possible |= role == Role::Possible;
        let head = if role == Role::Note { &mut lists.notes } else { &mut lists.uses };
        self.links.push(Link { user, position: position as u32, next: *head });
        *head = self.links.len() as u32;
    }
}

/// An id that an instruction mentions, and the index of its word within the instruction.
#[derive(Clone, Copy)]
pub struct Mention {
    pub id: Id,
    pub index: u16,
    pub role: Role,
}

pub type Mentions = SmallVec<[Mention; 8]>;

fn role(op: Op, operand: usize) -> Role {
    let is_note = match op {
        Op::Name | Op::MemberName => true,
        Op::GroupDecorate | Op::GroupMemberDecorate => operand > 0,
        _ if op.is_decoration() => operand == 0,
        _ => op.is_debug_location() && operand == 1,
    };
    if is_note { Role::Note } else { Role::Use }
}

impl Module {
    /// Every id that an instruction mentions, its type included and its result not.
    #[inline]
    pub fn mentions(&self, inst: Inst) -> Mentions {
        let mut found = Mentions::new();
        self.each_mention(inst, |mention| found.push(mention));
        found
    }

    /// The same without those that it only describes.
    #[inline]
    pub fn used_by(&self, inst: Inst) -> impl Iterator<Item = Id> + use<> {
        self.mentions(inst).into_iter().filter(|it| it.role != Role::Note).map(|it| it.id)
    }

    #[inline]
    pub fn each_mention(&self, inst: Inst, visit: impl FnMut(Mention)) {
        self.walk_mentions(inst, visit);
    }

    /// False if the instruction ends in the middle of its operands.
    #[inline]
    fn walk_mentions(&self, inst: Inst, mut visit: impl FnMut(Mention)) -> bool {
        let (op, words) = (self.op(inst), self.words(inst));
        let Some(operands) = words.get(op.head()..) else { return true };
        let head = op.head();
        let mut add = |index: usize, role| visit(Mention { id: words[index], index: index as u16, role });
        if op.has_type() {
            add(1, Role::Use);
        }
        if op.set().is_some() {
            add(3, Role::Use);
        }
        if let Some(ids) = op.plain_ids(operands.len()) {
            (0..ids).for_each(|operand| add(head + operand, role(op, operand)));
            return true;
        }
        let mut spans = self.spans(inst);
        for span in spans.by_ref() {
            let operand = span.words.start;
            // An unknown extended set may take literals where the core grammar says ids.
            match span.kind.filter(|_| op != Op::ExtInst || operand < 2) {
                Some(kind) if kind.is_id() => add(head + operand, role(op, operand)),
                None if (1..self.next_id()).contains(&operands[operand]) => add(head + operand, Role::Possible),
                _ => {}
            }
        }
        !spans.ended_early()
    }

    /// `former` is where the arena has the instruction's words before the edit.
    pub(super) fn add_uses(&mut self, inst: Inst, former: Range<usize>) {
        for mention in self.mentions(inst) {
            let position = self.start(inst) + usize::from(mention.index);
            self.uses.add(mention.id, inst, self.op(inst), position, mention.role);
            self.log_mention(inst, mention);
            if mention.role != Role::Note
                && self.is_linked(mention.id)
                && !self.arena()[former.clone()].contains(&mention.id)
            {
                self.changes.add(Part::Interfaces);
            }
        }
    }

    /// Whether an id is a function or a global variable.
    #[inline]
    fn is_linked(&self, id: Id) -> bool {
        let is_linked = |inst| self.is_global(inst) && (self.op(inst) == Op::Function || self.op(inst).is_variable());
        self.definition(id).is_some_and(is_linked)
    }

    /// Logs that a mention has come or gone.
    fn log_mention(&mut self, user: Inst, Mention { id, role, .. }: Mention) {
        let Some(definition) = self.definition(id) else { return };
        let op = self.op(definition);
        if role != Role::Note {
            self.changes.add(Part::Uses(id));
            // Any user may let the address of a local variable escape.
            if (op.has(Traits::VARIABLE | Traits::CHAIN) || op == Op::FunctionParameter)
                && self.is_local_pointer(id)
                && let Some(function) = self.function(definition)
            {
                self.changes.add(Part::Memory(function));
            }
        } else if matches!(self.op(user), Op::Name | Op::MemberName) || self.op(user).is_debug_location() {
            self.changes.add(Part::Instruction(definition));
        } else if self.is_global(definition) {
            self.changes.add(Part::Globals);
        } else {
            self.log_instruction(definition);
        }
    }

    /// Lists the mentions that `accept` agrees to. False if the instruction ends in the middle of its operands.
    pub(super) fn add_uses_if(&mut self, inst: Inst, mut accept: impl FnMut(&Module, Mention) -> bool) -> bool {
        let (start, op, mut uses) = (self.start(inst), self.op(inst), std::mem::take(&mut self.uses));
        let is_whole = self.walk_mentions(inst, |mention| {
            if accept(self, mention) {
                uses.add(mention.id, inst, op, start + usize::from(mention.index), mention.role);
            }
        });
        self.uses = uses;
        is_whole
    }

    /// Makes a continuation a note of the instruction that it continues, so that the two go together.
    pub(super) fn add_continuation(&mut self, inst: Inst) {
        let first = self.before(inst).find(|&it| !self.op(it).has(Traits::CONTINUATION));
        if let Some(id) = first.map(|it| self.result(it)).filter(|&id| id != 0) {
            self.uses.add(id, inst, self.op(inst), self.start(inst), Role::Note);
        }
    }

    /// Whether the instruction that defines `id` has further operands in those after it.
    #[inline]
    pub fn is_continued(&self, id: Id) -> bool {
        self.notes(id).any(|note| self.op(note).has(Traits::CONTINUATION))
    }

    pub(super) fn drop_uses(&mut self, inst: Inst) {
        for mention in self.mentions(inst) {
            self.log_mention(inst, mention);
            // A word may have come to look like an id since it was listed, so a possible use is never counted out.
            let Some(lists) = self.uses.lists.get_mut(mention.id as usize).filter(|_| mention.role == Role::Use) else {
                continue;
            };
            lists.count = lists.count.saturating_sub(1);
            if lists.count == 0
                || self.definition(mention.id).is_some_and(|it| self.op(it) == Op::Variable && !self.is_global(it))
            {
                self.orphans.push(mention.id);
            }
        }
    }

    /// The live links of a list: each user, with the index of the word within it.
    fn follow(&self, head: u32) -> impl Iterator<Item = (Inst, usize)> {
        let link = |number: u32| number.checked_sub(1).map(|index| self.uses.links[index as usize]);
        std::iter::successors(link(head), move |previous| link(previous.next)).filter_map(|link| {
            let index = (link.position as usize).checked_sub(self.start(link.user))?;
            (index < self.words(link.user).len()).then_some((link.user, index))
        })
    }

    /// Each real use of `id`, newest first: the user, and the index of the word within it.
    #[inline]
    pub fn uses(&self, id: Id) -> impl Iterator<Item = (Inst, usize)> {
        self.reads.add(Part::Uses(id));
        self.follow(self.uses.of(id).uses).inspect(|&(user, _)| self.reads.add(Part::Instruction(user)))
    }

    #[inline]
    pub fn use_count(&self, id: Id) -> u32 {
        self.reads.add(Part::Uses(id));
        self.uses.of(id).count
    }

    /// The names, decorations and debugger's locations of `id`, newest first.
    #[inline]
    pub fn notes(&self, id: Id) -> impl Iterator<Item = Inst> {
        self.read_head(id);
        self.follow(self.uses.of(id).notes).map(|(note, _)| note)
    }

    /// False only if `id` has no notes but names.
    #[inline]
    pub fn may_be_decorated(&self, id: Id) -> bool {
        self.read_head(id);
        self.uses.of(id).may_be_decorated
    }

    #[inline]
    fn read_head(&self, id: Id) {
        if self.reads.is_recording() {
            self.head(id);
        }
    }

    /// Whether something that the grammar doesn't describe may use `id`, so that it must keep its number.
    #[inline]
    pub fn is_pinned(&self, id: Id) -> bool {
        self.uses.of(id).possible
    }

    /// The execution models of the entry points from which a function is called, each once.
    pub fn stages(&self, function: Id) -> Vec<u32> {
        let (mut reached, mut next, mut stages) = (vec![function], 0, Vec::new());
        while let Some(&callee) = reached.get(next) {
            next += 1;
            for (user, _) in self.uses(callee) {
                stages.extend((self.op(user) == Op::EntryPoint).then(|| self.operand(user, 0)));
                let caller =
                    self.function(user).filter(|caller| self.op(user) == Op::FunctionCall && !reached.contains(caller));
                reached.extend(caller);
            }
        }
        stages.sort_unstable();
        stages.dedup();
        stages
    }

    /// The instructions that define and describe `id` and all that it rests on, in the module's order.
    pub fn closure(&self, id: Id) -> Vec<Inst> {
        let (mut found, mut pending) = (FxHashSet::default(), Vec::from_iter(self.definition(id)));
        while let Some(inst) = pending.pop() {
            let (op, own) = (self.op(inst), self.result(inst));
            if op.is_debug_info() || matches!(op, Op::Line | Op::NoLine) || !found.insert(inst) {
                continue;
            }
            pending.extend(self.used_by(inst).filter_map(|id| self.definition(id)));
            pending.extend(self.notes(own));
            pending.extend(self.uses(own).map(|it| it.0).filter(|&user| self.op(user) == Op::TypeForwardPointer));
            if op == Op::Function {
                pending.extend(self.body_and_end(own));
            }
        }
        let mut found: Vec<Inst> = found.into_iter().collect();
        found.sort_unstable_by_key(|&inst| self.order(inst));
        found
    }

    /// Makes every real use of `old` a use of `new`, but for those in `spared` instructions.
    pub fn replace_uses(&mut self, old: Id, new: Id, spared: &[Inst]) {
        let uses: SmallVec<[_; 8]> = self.uses(old).collect();
        if let Some(lists) = self.uses.lists.get_mut(old as usize) {
            (lists.uses, lists.count) = (0, 0);
        }
        for (user, index) in uses {
            let position = self.start(user) + index;
            let id = if spared.contains(&user) { old } else { new };
            self.overwrite(user, position, id);
            self.uses.add(id, user, self.op(user), position, Role::Use);
            self.log_mention(user, Mention { id, index: index as u16, role: Role::Use });
        }
        self.changes.add(Part::Uses(old));
        if self.is_linked(new) {
            self.changes.add(Part::Interfaces);
        }
    }
}
