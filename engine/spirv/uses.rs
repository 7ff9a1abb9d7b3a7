//! Who uses each id.
//!
//! An *annotation* is a mention that only describes its id: a name, a decoration or a debugger's location. Annotations
//! are listed apart from real uses, keep nothing alive, and go when their id goes.

use std::ops::Range;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::log::Part;
use super::traits::Traits;
use super::use_lists::{List, Role, User};
use super::{AnyId, FunctionId, Id, Inst, Module, Op};

/// An id that an instruction mentions, and the index of its word within the instruction.
#[derive(Clone, Copy)]
pub struct Mention {
    pub id: Id,
    pub index: u16,
    pub role: Role,
}

/// An instruction that uses an id, and the index of the word within it.
#[derive(Clone, Copy)]
pub struct Use {
    pub user: Inst,
    pub word: usize,
}

pub type Mentions = SmallVec<[Mention; 8]>;

#[inline]
fn role(op: Op, operand: usize) -> Role {
    let is_annotation = match op {
        Op::Name | Op::MemberName => true,
        Op::GroupDecorate | Op::GroupMemberDecorate => operand > 0,
        _ if op.is_decoration() => operand == 0,
        _ => op.is_debug_location() && operand == 1,
    };
    if is_annotation { Role::Annotation } else { Role::Use }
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
        self.mentions(inst).into_iter().filter(|it| it.role != Role::Annotation).map(|it| it.id)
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
        let mut add = |index: usize, role| visit(Mention { id: Id(words[index]), index: index as u16, role });
        if op.has_type() {
            add(1, Role::Use);
        }
        if op.set().is_some() {
            add(3, Role::Use);
        }
        if let Some(ids) = op.plain_ids(operands.len()) {
            for operand in 0..ids {
                add(head + operand, role(op, operand));
            }
            return true;
        }
        if self.is_plain_name(inst) {
            add(head, Role::Annotation);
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

    /// Whether it is a name that ends with its string. Names are a fifth of a module, and need no walk of the grammar.
    #[inline]
    pub(super) fn is_plain_name(&self, inst: Inst) -> bool {
        let ((Op::Name, [_, name @ ..]) | (Op::MemberName, [_, _, name @ ..])) = (self.op(inst), self.operands(inst))
        else {
            return false;
        };
        name.iter().position(|word| word.to_le_bytes().contains(&0)).is_some_and(|end| end + 1 == name.len())
    }

    /// `former` is where the arena has the instruction's words before the edit.
    pub(super) fn add_uses(&mut self, inst: Inst, former: Range<usize>) {
        for mention in self.mentions(inst) {
            self.list(inst, mention);
            self.log_mention(inst, mention);
            if mention.role != Role::Annotation
                && self.is_linked(mention.id)
                && !self.arena()[former.clone()].contains(&mention.id.word())
            {
                self.changes.add(Part::Interfaces);
            }
        }
    }

    #[inline]
    fn list(&mut self, inst: Inst, Mention { id, index, role }: Mention) {
        let (op, start, len) = (self.op(inst), self.start(inst), self.words(inst).len());
        self.uses.add(id, User { inst, op, start, words: &self.words[start..start + len] }, index.into(), role);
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
        if role != Role::Annotation {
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
    #[inline]
    pub(super) fn add_uses_if(&mut self, inst: Inst, mut accept: impl FnMut(&Module, Mention) -> bool) -> bool {
        let mut uses = std::mem::take(&mut self.uses);
        let user = User { inst, op: self.op(inst), start: self.start(inst), words: self.words(inst) };
        let is_whole = self.walk_mentions(
            inst,
            #[inline(always)]
            |mention| {
                if accept(self, mention) {
                    uses.add(mention.id, user, mention.index.into(), mention.role);
                }
            },
        );
        self.uses = uses;
        is_whole
    }

    /// Makes a continuation an annotation of the instruction that it continues, so that the two go together.
    pub(super) fn add_continuation(&mut self, inst: Inst) {
        let first = self.before(inst).find(|&it| !self.op(it).has(Traits::CONTINUATION));
        if let Some(id) = first.and_then(|it| self.result(it)) {
            self.list(inst, Mention { id, index: 0, role: Role::Annotation });
        }
    }

    /// Whether the instruction that defines `id` has further operands in those after it.
    #[inline]
    pub fn is_continued(&self, id: impl AnyId) -> bool {
        self.may_be_decorated(id)
            && self.own_annotations(id).any(|annotation| self.op(annotation).has(Traits::CONTINUATION))
    }

    pub(super) fn drop_uses(&mut self, inst: Inst) {
        for mention in self.mentions(inst) {
            self.log_mention(inst, mention);
            // A word may have come to look like an id since it was listed, so a possible use is never counted out.
            let Some(lists) = self.uses.lists.get_mut(mention.id.index()).filter(|_| mention.role == Role::Use) else {
                continue;
            };
            lists.count = lists.count.saturating_sub(1);
            let is_unused = lists.count == 0;
            self.trim_uses(mention.id, inst);
            if is_unused
                || self.definition(mention.id).is_some_and(|it| self.op(it) == Op::Variable && !self.is_global(it))
            {
                self.orphans.push(mention.id);
            }
        }
    }

    /// The live links of a list.
    #[inline]
    fn follow(&self, list: List) -> impl Iterator<Item = Use> {
        self.uses.links(list).filter_map(|link| {
            let index = (link.position as usize).checked_sub(self.start(link.user))?;
            (index < self.words(link.user).len()).then_some(Use { user: link.user, word: index })
        })
    }

    /// Each real use of `id`, newest first.
    #[inline]
    pub fn uses(&self, id: impl AnyId) -> impl Iterator<Item = Use> {
        id.any().inspect(|&id| self.reads.add(Part::Uses(id)));
        self.follow(self.uses.of(id).uses).inspect(|it| self.reads.add(Part::Instruction(it.user)))
    }

    /// Those by merge instructions and switches.
    pub fn construct_uses(&self, label: impl AnyId) -> impl Iterator<Item = Use> {
        label.any().inspect(|&id| self.reads.add(Part::Uses(id)));
        self.follow(self.uses.of(label).constructs).inspect(|it| self.reads.add(Part::Instruction(it.user)))
    }

    /// The instruction of each use.
    #[inline]
    pub fn users(&self, id: impl AnyId) -> impl Iterator<Item = Inst> {
        self.uses(id).map(|it| it.user)
    }

    #[inline]
    pub fn use_count(&self, id: impl AnyId) -> u32 {
        id.any().inspect(|&id| self.reads.add(Part::Uses(id)));
        self.uses.of(id).count
    }

    /// The names, decorations and debugger's locations of `id`, newest first, and then those of its members.
    #[inline]
    pub fn annotations(&self, id: impl AnyId) -> impl Iterator<Item = Inst> {
        self.own_annotations(id).chain(self.member_annotations(id))
    }

    #[inline]
    pub fn own_annotations(&self, id: impl AnyId) -> impl Iterator<Item = Inst> {
        self.annotating_uses(id).map(|it| it.user)
    }

    #[inline]
    pub fn annotating_uses(&self, id: impl AnyId) -> impl Iterator<Item = Use> {
        self.read_head(id);
        self.follow(self.uses.of(id).annotations)
    }

    #[inline]
    pub(super) fn member_annotations(&self, id: impl AnyId) -> impl Iterator<Item = Inst> {
        self.follow(self.uses.of(id).member_annotations).map(|it| it.user)
    }

    /// False only if `id` has no annotations but names.
    #[inline]
    pub fn may_be_decorated(&self, id: impl AnyId) -> bool {
        self.read_head(id);
        self.uses.of(id).may_be_decorated
    }

    #[inline]
    fn read_head(&self, id: impl AnyId) {
        if self.reads.is_recording() {
            self.head(id);
        }
    }

    /// Whether something that the grammar doesn't describe may use `id`, so that it must keep its number.
    #[inline]
    pub fn is_pinned(&self, id: impl AnyId) -> bool {
        self.uses.of(id).is_pinned
    }

    pub fn has_pinned_ids(&self) -> bool {
        self.uses.lists.iter().any(|it| it.is_pinned)
    }

    /// The execution models of the entry points from which a function is called, each once.
    pub fn stages(&self, function: FunctionId) -> Vec<u32> {
        let (mut reached, mut next, mut stages) = (vec![function], 0, Vec::new());
        while let Some(&callee) = reached.get(next) {
            next += 1;
            for user in self.users(callee) {
                stages.extend(self.literal(user, 0).filter(|_| self.op(user) == Op::EntryPoint));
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
    pub fn closure(&self, id: impl AnyId) -> Vec<Inst> {
        let (mut found, mut pending) = (FxHashSet::default(), Vec::from_iter(self.definition(id)));
        while let Some(inst) = pending.pop() {
            let (op, own) = (self.op(inst), self.result(inst));
            if op.is_debug_info() || matches!(op, Op::Line | Op::NoLine) || !found.insert(inst) {
                continue;
            }
            pending.extend(self.used_by(inst).filter_map(|id| self.definition(id)));
            pending.extend(self.annotations(own));
            pending.extend(self.users(own).filter(|&user| self.op(user) == Op::TypeForwardPointer));
            pending.extend(self.body_and_end(self.started_function(inst)));
        }
        let mut found: Vec<Inst> = found.into_iter().collect();
        self.sort(&mut found);
        found
    }

    /// Changes one use in place. It takes as long as the old id has uses.
    pub(super) fn replace_use(&mut self, Use { user, word }: Use, new: Id) {
        let old = Id(self.words(user)[word]);
        self.uses.unlink(old, self.start(user) + word);
        self.changes.add(Part::Uses(old));
        self.relist(Use { user, word }, new);
    }

    fn relist(&mut self, Use { user, word }: Use, id: Id) {
        let mention = Mention { id, index: word as u16, role: Role::Use };
        self.overwrite(user, self.start(user) + word, id);
        self.list(user, mention);
        self.log_mention(user, mention);
    }

    /// Makes every real use of `old` a use of `new`, but for those in `spared` instructions.
    pub fn replace_uses(&mut self, old: Id, new: Id, spared: &[Inst]) {
        let mut uses = SmallVec::<[Use; 8]>::new();
        self.uses(old).for_each(|it| uses.push(it));
        if let Some(lists) = self.uses.lists.get_mut(old.index()) {
            (lists.uses, lists.constructs, lists.count) = (None, None, 0);
        }
        for it in uses {
            self.relist(it, if spared.contains(&it.user) { old } else { new });
        }
        self.changes.add(Part::Uses(old));
        if self.is_linked(new) {
            self.changes.add(Part::Interfaces);
        }
    }
}
