//! A module: its words as they were read, and a linked index over them that edits keep up to date.
//!
//! Words are never moved. An edit appends new words and points an instruction's slot at them, so whatever no edit
//! touched is written back as it came.

use std::cell::RefCell;
use std::num::NonZeroU32;

use smallvec::SmallVec;

use super::grammar::Set;
use super::layout::Section;
use super::operands::{self, Spans};
use super::uses::Uses;
use super::{Numeric, Op, Version};

/// A SPIR-V id. Zero stands for none.
pub type Id = u32;

/// An instruction of one module. It stays the same while the instruction is rewritten or moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Inst(NonZeroU32);

impl Inst {
    /// Below the module's count of slots.
    pub fn index(self) -> usize {
        self.0.get() as usize
    }
}

/// The words of one instruction.
pub type Words = SmallVec<[u32; 8]>;

#[derive(Clone)]
struct Slot {
    /// Grows along the module, with gaps for insertions.
    order: u64,
    start: u32,
    /// Zero for a removed instruction, and for the marker that ends a section.
    len: u16,
    op: Op,
    previous: u32,
    next: u32,
    /// The label of the block; for a label, a parameter or `OpFunctionEnd`, the function; else zero.
    parent: Id,
    /// The clock when it was last made or changed, or lost a use.
    stamp: u32,
}

#[derive(Clone, Copy, Default)]
struct Definition {
    inst: Option<Inst>,
    ty: Id,
    numeric: Option<Numeric>,
    /// For a label, the latest terminator that its block was given.
    end: Option<Inst>,
}

#[derive(Clone)]
pub struct Module {
    pub version: Version,
    pub generator: u32,
    pub schema: u32,
    /// The bound that the header states, and the next fresh id.
    declared_bound: u32,
    next_id: Id,
    /// Where fresh ids come from first, and which have been given, if anyone cares.
    pub supply: Option<Supply>,
    words: Vec<u32>,
    /// A ring, which slot zero closes.
    slots: Vec<Slot>,
    definitions: Vec<Definition>,
    section_ends: Vec<Inst>,
    /// Every slot that has ended a section.
    markers: Vec<Inst>,
    by_op: Vec<Vec<Inst>>,
    imports: Vec<(Id, &'static Set)>,
    numeric_types: Vec<(Numeric, Id)>,
    pub(super) uses: Uses,
    /// Counts edits.
    clock: u32,
    word_count: usize,
    /// The instructions that were made, changed or removed, if anyone watches.
    edited: Option<RefCell<Vec<Inst>>>,
}

/// Fresh ids in two rows: for what is an edit's own, and for shared declarations, which it may find or have to make.
#[derive(Clone, Default)]
pub struct Supply {
    /// The next is last.
    pub planned: [Vec<Id>; 2],
    pub given: [Vec<Id>; 2],
}

/// Tables that are indexed by id grow by this much at a time.
pub(super) const TABLE_STEP: usize = 256;
const ORDER_GAP: u64 = 1 << 32;
/// Many instructions are inserted before one place, so each takes only a small part of the gap.
const ORDER_STEP: u64 = 1 << 12;

impl Module {
    /// A module with no instructions or sections yet. `binary::read` fills it from `words`.
    pub(super) fn empty(version: Version, words: Vec<u32>) -> Module {
        let ring = Slot { order: 0, start: 0, len: 0, op: Op::Nop, previous: 0, next: 0, parent: 0, stamp: 0 };
        let mut slots = Vec::with_capacity(words.len() / 3);
        slots.push(ring);
        Module {
            version,
            generator: words[2],
            schema: words[4],
            declared_bound: words[3],
            next_id: words[3],
            supply: None,
            slots,
            definitions: Vec::with_capacity(words.len().min(words[3] as usize) / 8 * 9),
            section_ends: Vec::new(),
            markers: Vec::new(),
            by_op: vec![Vec::new(); Op::COUNT],
            imports: Vec::new(),
            numeric_types: Vec::new(),
            clock: 0,
            word_count: 0,
            edited: None,
            uses: Uses::with_capacity(words.len()),
            words,
        }
    }

    pub(super) fn arena(&self) -> &[u32] {
        &self.words
    }

    pub(super) fn start(&self, inst: Inst) -> usize {
        self.slot(inst).start as usize
    }

    fn slot(&self, inst: Inst) -> &Slot {
        &self.slots[inst.0.get() as usize]
    }

    fn slot_mut(&mut self, inst: Inst) -> &mut Slot {
        &mut self.slots[inst.0.get() as usize]
    }

    /// An extended instruction of a known set has an `Op` of its own.
    pub fn op(&self, inst: Inst) -> Op {
        self.slot(inst).op
    }

    /// All of an instruction's words; none once it is removed.
    pub fn words(&self, inst: Inst) -> &[u32] {
        let slot = self.slot(inst);
        &self.words[slot.start as usize..][..slot.len.into()]
    }

    pub fn operands(&self, inst: Inst) -> &[u32] {
        self.words(inst).get(self.op(inst).head()..).unwrap_or_default()
    }

    /// One word of the operands, or zero.
    pub fn operand(&self, inst: Inst, index: usize) -> u32 {
        self.operands(inst).get(index).copied().unwrap_or(0)
    }

    pub fn spans(&self, inst: Inst) -> Spans<'_> {
        let (op, operands) = (self.op(inst), self.operands(inst));
        let number_words = match op {
            Op::Switch => self
                .definition_of(self.type_of(self.operand(inst, 0)))
                .map_or(1, |(_, ty)| ty.first().map_or(1, |width| width.div_ceil(32) as usize)),
            _ => operands.len(),
        };
        Spans::new(op, operands, number_words)
    }

    pub fn result(&self, inst: Inst) -> Id {
        let op = self.op(inst);
        let position = 1 + usize::from(op.has_type());
        if op.has_result() { self.words(inst).get(position).copied().unwrap_or(0) } else { 0 }
    }

    pub fn result_type(&self, inst: Inst) -> Id {
        if self.op(inst).has_type() { self.words(inst).get(1).copied().unwrap_or(0) } else { 0 }
    }

    pub fn is_present(&self, inst: Inst) -> bool {
        self.slots.get(inst.0.get() as usize).is_some_and(|slot| slot.len > 0)
    }

    /// Compares as the instructions' places in the module do.
    pub fn order(&self, inst: Inst) -> u64 {
        self.slot(inst).order
    }

    /// How many instructions came before it in the input. New ones count on from its end.
    pub fn position(&self, inst: Inst) -> usize {
        inst.0.get() as usize - 1 - self.markers.partition_point(|&marker| marker < inst)
    }

    /// The label of the block that holds an instruction.
    pub fn block(&self, inst: Inst) -> Option<Id> {
        let slot = self.slot(inst);
        let in_block = slot.parent != 0 && !matches!(slot.op, Op::Label | Op::FunctionParameter | Op::FunctionEnd);
        in_block.then_some(slot.parent)
    }

    /// The function that holds an instruction. `OpFunction` itself is outside.
    pub fn function(&self, inst: Inst) -> Option<Id> {
        let inside = self.block(inst).map_or(Some(inst), |label| self.definition(label))?;
        Some(self.slot(inside).parent).filter(|&function| function != 0)
    }

    pub fn is_global(&self, inst: Inst) -> bool {
        self.slot(inst).parent == 0
    }

    pub fn definition(&self, id: Id) -> Option<Inst> {
        self.definitions.get(id as usize)?.inst
    }

    /// The opcode and operands of the instruction that defines `id`.
    pub fn definition_of(&self, id: Id) -> Option<(Op, &[u32])> {
        self.definition(id).map(|inst| (self.op(inst), self.operands(inst)))
    }

    pub fn op_of(&self, id: Id) -> Op {
        self.definition(id).map_or(Op::Unknown, |inst| self.op(inst))
    }

    /// The type of a value, or zero.
    pub fn type_of(&self, id: Id) -> Id {
        self.definitions.get(id as usize).map_or(0, |definition| definition.ty)
    }

    /// The scalar or vector type that `ty` declares.
    pub fn numeric(&self, ty: Id) -> Option<Numeric> {
        self.definitions.get(ty as usize)?.numeric
    }

    pub fn find_numeric(&self, numeric: Numeric) -> Option<Id> {
        self.numeric_types.iter().find(|entry| entry.0 == numeric).map(|entry| entry.1)
    }

    pub fn find_import(&self, set: &Set) -> Option<Id> {
        self.imports.iter().find(|entry| std::ptr::eq(entry.1, set)).map(|entry| entry.0)
    }

    fn walk(&self, from: u32, step: fn(&Slot) -> u32) -> impl Iterator<Item = Inst> {
        let linked = move |index: u32| NonZeroU32::new(step(&self.slots[index as usize])).map(Inst);
        std::iter::successors(linked(from), move |inst| linked(inst.0.get())).filter(|&inst| self.is_present(inst))
    }

    pub fn instructions(&self) -> impl Iterator<Item = Inst> {
        self.walk(0, |slot| slot.next)
    }

    pub fn after(&self, inst: Inst) -> impl Iterator<Item = Inst> {
        self.walk(inst.0.get(), |slot| slot.next)
    }

    /// The instructions before `inst`, from the nearest.
    pub fn before(&self, inst: Inst) -> impl Iterator<Item = Inst> {
        self.walk(inst.0.get(), |slot| slot.previous)
    }

    /// What stands between `OpFunction` and `OpFunctionEnd`.
    pub fn body(&self, function: Id) -> impl Iterator<Item = Inst> {
        let following = self.definition(function).into_iter().flat_map(|inst| self.after(inst));
        following.take_while(|&inst| self.op(inst) != Op::FunctionEnd)
    }

    pub fn parameters(&self, function: Id) -> impl Iterator<Item = Inst> {
        let head = self.body(function).take_while(|&inst| self.op(inst) != Op::Label);
        head.filter(|&inst| self.op(inst) == Op::FunctionParameter)
    }

    /// The instructions of a block after its label.
    pub fn block_body(&self, label: Id) -> impl Iterator<Item = Inst> {
        let following = self.definition(label).into_iter().flat_map(|inst| self.after(inst));
        following.take_while(move |&inst| self.slot(inst).parent == label)
    }

    /// The instructions with one opcode, in the order of their making. One that was rewritten may come twice.
    pub fn with_op(&self, op: Op) -> impl Iterator<Item = Inst> {
        self.by_op[op as usize].iter().copied().filter(move |&inst| self.is_present(inst) && self.op(inst) == op)
    }

    /// The marker before which a section's new instructions go.
    pub fn end_of(&self, section: Section) -> Inst {
        self.section_ends[section as usize]
    }

    pub fn instruction_count(&self) -> usize {
        self.slots.iter().filter(|slot| slot.len > 0).count()
    }

    /// Without the header.
    pub fn word_count(&self) -> usize {
        self.word_count
    }

    pub fn clock(&self) -> u32 {
        self.clock
    }

    /// The clock when an instruction was last made or changed, or its result lost a use.
    pub fn stamp(&self, inst: Inst) -> u32 {
        self.slot(inst).stamp
    }

    pub(super) fn touch(&mut self, inst: Inst) {
        self.clock = self.clock.saturating_add(1);
        self.slot_mut(inst).stamp = self.clock;
    }

    pub fn terminator(&self, label: Id) -> Option<Inst> {
        let ends =
            |&inst: &Inst| self.op(inst).is_terminator() && self.is_present(inst) && self.slot(inst).parent == label;
        self.definitions.get(label as usize)?.end.filter(ends).or_else(|| self.block_body(label).find(ends))
    }

    pub fn next_id(&self) -> Id {
        self.next_id
    }

    pub fn fresh_id(&mut self) -> Id {
        self.fresh(false)
    }

    pub fn fresh(&mut self, is_shared: bool) -> Id {
        let planned = self.supply.as_mut().and_then(|supply| supply.planned[usize::from(is_shared)].pop());
        let id = planned.unwrap_or(self.next_id);
        self.next_id = self.next_id.max(id + 1);
        self.supply.iter_mut().for_each(|supply| supply.given[usize::from(is_shared)].push(id));
        id
    }

    /// Makes unplanned fresh ids come from above `id`.
    pub fn reserve_through(&mut self, id: Id) {
        self.next_id = self.next_id.max(id + 1);
    }

    /// How many instructions and markers there have ever been.
    pub fn slot_count(&self) -> usize {
        self.slots.len()
    }

    pub fn at_slot(&self, index: usize) -> Option<Inst> {
        NonZeroU32::new(index as u32).map(Inst).filter(|&inst| self.is_present(inst))
    }

    /// How many instructions have ever had an opcode.
    pub fn history_len(&self, op: Op) -> usize {
        self.by_op[op as usize].len()
    }

    /// One of those, if it still has it.
    pub fn in_history(&self, op: Op, index: usize) -> Option<Inst> {
        Some(self.by_op[op as usize][index]).filter(|&inst| self.is_present(inst) && self.op(inst) == op)
    }

    /// The bound that the header must state. Fresh ids that came to nothing don't raise it.
    pub fn bound(&self) -> u32 {
        let highest = self.definitions.iter().rposition(|definition| definition.inst.is_some());
        self.declared_bound.max(highest.map_or(0, |id| id as u32 + 1))
    }

    /// Ends every section before `section` that has not ended yet.
    pub(super) fn end_sections_before(&mut self, section: usize) {
        while self.section_ends.len() < section {
            let marker = self.link_new(0, 0, 0, 0);
            self.section_ends.push(marker);
            self.markers.push(marker);
        }
    }

    /// Moves the end of the functions behind the last instruction so far.
    pub(super) fn end_functions_here(&mut self) {
        self.section_ends.truncate(Section::Functions as usize);
        self.end_sections_before(Section::COUNT);
    }

    /// Adds a slot for words that are in the arena already, before the slot `next`.
    pub(super) fn link_new(&mut self, start: usize, len: usize, parent: Id, next: u32) -> Inst {
        let inst = Inst(NonZeroU32::new(self.slots.len() as u32).expect("slot zero closes the ring"));
        let op = self.classify(&self.words[start..start + len]);
        self.slots.push(Slot {
            order: 0,
            start: start as u32,
            len: len as u16,
            op,
            previous: 0,
            next: 0,
            parent,
            stamp: 0,
        });
        self.link(inst, next);
        self.adopt(inst, parent);
        self.word_count += len;
        if len > 0 {
            self.by_op[op as usize].push(inst);
        }
        inst
    }

    pub(super) fn classify(&self, words: &[u32]) -> Op {
        let op = words.first().map_or(Op::Nop, |word| Op::from_opcode(word & 0xffff));
        if let (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, &[_, _, _, set, number, ..]) = (op, words) {
            let set = self.imports.iter().find(|entry| entry.0 == set);
            return set.and_then(|entry| entry.1.op(number)).unwrap_or(op);
        }
        op
    }

    fn link(&mut self, inst: Inst, next: u32) {
        let previous = self.slots[next as usize].previous;
        let low = self.slots[previous as usize].order;
        let step = if next == 0 { ORDER_GAP } else { ((self.slots[next as usize].order - low) / 2).min(ORDER_STEP) };
        self.slots[previous as usize].next = inst.0.get();
        self.slots[next as usize].previous = inst.0.get();
        let slot = self.slot_mut(inst);
        (slot.previous, slot.next, slot.order) = (previous, next, low + step);
        if step == 0 {
            self.spread_order(previous);
        }
    }

    /// Renumbers the shortest run after `from` that leaves good gaps.
    fn spread_order(&mut self, from: u32) {
        let low = self.slots[from as usize].order;
        let (mut run, mut end) = (Vec::new(), self.slots[from as usize].next);
        while end != 0 && self.slots[end as usize].order - low <= (run.len() as u64 + 1) * ORDER_STEP {
            run.push(end);
            end = self.slots[end as usize].next;
        }
        let step = if end == 0 { ORDER_GAP } else { (self.slots[end as usize].order - low) / (run.len() as u64 + 1) };
        for (position, index) in (1..).zip(run) {
            self.slots[index as usize].order = low + position * step;
        }
    }

    fn unlink(&mut self, inst: Inst) {
        let Slot { previous, next, .. } = *self.slot(inst);
        self.slots[previous as usize].next = next;
        self.slots[next as usize].previous = previous;
    }

    /// Records what an instruction defines.
    pub(super) fn define(&mut self, inst: Inst) {
        let id = self.result(inst);
        if id == 0 {
            return;
        }
        if self.definitions.len() <= id as usize {
            self.definitions.resize(id as usize + TABLE_STEP, Definition::default());
        }
        // A type declared twice is invalid; the twin is left opaque so that the two are never confused.
        let numeric = Numeric::declared_by(self, inst).filter(|&numeric| self.find_numeric(numeric).is_none());
        self.definitions[id as usize] = Definition { inst: Some(inst), ty: self.result_type(inst), numeric, end: None };
        self.numeric_types.extend(numeric.map(|numeric| (numeric, id)));
        if self.op(inst) == Op::ExtInstImport {
            self.imports.extend(Set::from_import(&operands::string(self.operands(inst))).map(|set| (id, set)));
        }
    }

    fn forget(&mut self, inst: Inst) {
        self.note_edit(inst);
        self.drop_uses(inst);
        self.word_count -= self.words(inst).len();
        let id = self.result(inst);
        if id != 0 {
            if self.numeric(id).is_some() {
                self.numeric_types.retain(|entry| entry.1 != id);
            }
            self.imports.retain(|entry| entry.0 != id);
            self.definitions[id as usize] = Definition::default();
        }
    }

    pub fn watch(&mut self) {
        self.edited = Some(RefCell::default());
    }

    pub fn take_edited(&self) -> Vec<Inst> {
        self.edited.as_ref().map_or(Vec::new(), RefCell::take)
    }

    fn note_edit(&mut self, inst: Inst) {
        self.touch(inst);
        self.edited.iter_mut().for_each(|edited| edited.get_mut().push(inst));
    }

    fn append(&mut self, words: &[u32]) -> usize {
        self.words.extend_from_slice(words);
        self.words.len() - words.len()
    }

    /// Inserts an instruction into the block or section of `next`.
    pub fn insert_before(&mut self, next: Inst, words: &[u32]) -> Inst {
        self.insert(next, self.slot(next).parent, words)
    }

    /// Inserts an instruction whose block or function is `parent`.
    pub fn insert(&mut self, next: Inst, parent: Id, words: &[u32]) -> Inst {
        let start = self.append(words);
        let inst = self.link_new(start, words.len(), parent, next.0.get());
        self.note_edit(inst);
        self.define(inst);
        self.add_uses(inst);
        inst
    }

    pub fn rewrite(&mut self, inst: Inst, words: &[u32]) {
        self.forget(inst);
        let (start, op) = (self.append(words), self.classify(words));
        if op != self.op(inst) {
            self.by_op[op as usize].push(inst);
        }
        let slot = self.slot_mut(inst);
        (slot.start, slot.len, slot.op) = (start as u32, words.len() as u16, op);
        self.word_count += words.len();
        self.define(inst);
        self.add_uses(inst);
    }

    /// Moves an instruction within its block or section.
    pub fn move_before(&mut self, inst: Inst, next: Inst) {
        if inst != next {
            self.note_edit(inst);
            self.unlink(inst);
            self.link(inst, next.0.get());
        }
    }

    /// Makes an instruction count as one of the block in which it has come to stand.
    pub fn adopt(&mut self, inst: Inst, label: Id) {
        self.slot_mut(inst).parent = label;
        if self.op(inst).is_terminator() {
            self.definitions.get_mut(label as usize).into_iter().for_each(|block| block.end = Some(inst));
        }
    }

    /// Moves an instruction to another block.
    pub fn move_into(&mut self, inst: Inst, next: Inst, label: Id) {
        self.move_before(inst, next);
        self.adopt(inst, label);
    }

    /// Removes one instruction and nothing else.
    pub fn remove(&mut self, inst: Inst) {
        if self.is_present(inst) {
            self.forget(inst);
            self.unlink(inst);
            self.slot_mut(inst).len = 0;
        }
    }

    /// Puts a removed instruction back in another place, as the same one. Its opcode stays.
    pub fn restore(&mut self, inst: Inst, next: Inst, parent: Id, words: &[u32]) {
        let start = self.append(words) as u32;
        let slot = self.slot_mut(inst);
        (slot.start, slot.len) = (start, words.len() as u16);
        self.word_count += words.len();
        self.adopt(inst, parent);
        self.link(inst, next.0.get());
        self.note_edit(inst);
        self.define(inst);
        self.add_uses(inst);
    }

    /// Changes one word of an instruction, by its index within that.
    pub fn set_word(&mut self, inst: Inst, index: usize, word: u32) {
        let mut words = Words::from_slice(self.words(inst));
        words[index] = word;
        self.rewrite(inst, &words);
    }

    /// Changes one word that holds an id, for `uses`, which keeps the lists.
    pub(super) fn overwrite(&mut self, inst: Inst, position: usize, id: Id) {
        self.note_edit(inst);
        self.words[position] = id;
        let result = self.result(inst) as usize;
        if result != 0 {
            self.definitions[result].ty = self.result_type(inst);
        }
    }
}

/// Encodes a core instruction. `ty` and `result` are ignored where it has none.
pub fn encode(op: Op, ty: Id, result: Id, operands: &[u32]) -> Words {
    let mut words = Words::from_slice(&[op.info().number | ((op.head() + operands.len()) as u32) << 16]);
    words.extend(op.has_type().then_some(ty));
    words.extend(op.has_result().then_some(result));
    words.extend_from_slice(operands);
    words
}
