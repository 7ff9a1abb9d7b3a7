//! Adding, changing, moving and removing single instructions, with the index kept up to date.

use std::cell::RefCell;
use std::num::NonZeroU32;

use enumerants::StorageClass;

use super::{Definition, Import, Module, NumericType, Parent, Slot, Touch, Words};
use crate::spirv::grammar::Set;
use crate::spirv::ids::{Encode, FunctionId, Id, Inst, Label, TABLE_STEP, TypeId};
use crate::spirv::log::{Part, ReadStamp};
use crate::spirv::traits::{Section, Traits};
use crate::spirv::uses::Use;
use crate::spirv::{Op, Version, operands};

const LONG_PHI: usize = 32;
const ORDER_GAP: u64 = 1 << 32;
/// Many instructions are inserted before one place, so each takes only a small part of the gap.
const ORDER_STEP: u64 = 1 << 12;

impl Module {
    /// Ends every section before `section` that has not ended yet.
    pub(in crate::spirv) fn end_sections_before(&mut self, section: usize) {
        while self.section_ends.len() < section {
            let marker = self.link_new(Op::Nop, 0, 0, Parent::Module, 0);
            self.section_ends.push(marker);
            self.markers.push(marker);
        }
    }

    /// Moves the end of the functions behind the last instruction so far.
    pub(in crate::spirv) fn end_functions_here(&mut self) {
        self.section_ends.split_off(Section::Functions as usize).into_iter().for_each(|marker| self.unlink(marker));
        self.end_sections_before(Section::COUNT);
    }

    /// Adds a slot for words that are in the arena already, before the slot `next`.
    #[inline(always)]
    pub(in crate::spirv) fn link_new(&mut self, op: Op, start: usize, len: usize, parent: Parent, next: u32) -> Inst {
        let inst = Inst(NonZeroU32::new(self.slots.len() as u32).expect("slot zero closes the ring"));
        self.slots.push(Slot { order: 0, start: start as u32, len: len as u16, op, previous: 0, next: 0, parent });
        self.link(inst, next);
        self.set_parent(inst, parent);
        self.word_count += len;
        if len > 0 {
            self.by_op.push(op, inst);
        }
        inst
    }

    #[inline]
    pub(in crate::spirv) fn classify(&self, words: &[u32]) -> Op {
        let op = words.first().map_or(Op::Nop, |word| Op::from_opcode(word & 0xffff));
        if let (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, &[_, _, _, set, number, ..]) = (op, words) {
            let import = self.imports.iter().find(|import| import.id == Id(set));
            return import.and_then(|import| import.set.op(number)).unwrap_or(op);
        }
        op
    }

    #[inline]
    fn link(&mut self, inst: Inst, next: u32) {
        let previous = self.slots[next as usize].previous;
        // Else the list would get a loop, and the next walk would never end.
        assert_eq!(self.slots[previous as usize].next, next, "the place has been removed");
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

    /// Renumbers the shortest run after `from` that spans more than the square of its length. That is Dietz and Sleator's
    /// order maintenance, and takes amortised logarithmic time wherever instructions are inserted.
    #[cold]
    fn spread_order(&mut self, from: u32) {
        let low = self.slots[from as usize].order;
        let (mut run, mut end) = (Vec::new(), self.slots[from as usize].next);
        while end != 0 && self.slots[end as usize].order - low <= (run.len() as u64 + 1).pow(2) {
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
    pub(in crate::spirv) fn define(&mut self, inst: Inst) {
        let Some(id) = self.result(inst) else { return };
        if self.definitions.len() <= id.index() {
            self.definitions.resize(id.index() + TABLE_STEP, Definition::default());
        }
        let op = self.op(inst);
        debug_assert!(!self.is_defined(id), "%{id} is defined twice");
        self.definitions[id.index()] = Definition {
            inst: Some(inst),
            read: ReadStamp::new(!op.has(Traits::TYPE | Traits::CONSTANT)),
            ty: self.result_type(inst),
            is_taken: true,
            ..if op.is_type() { self.describe_type(inst, id.as_type()) } else { Definition::default() }
        };
        if op == Op::ExtInstImport {
            self.imports.extend(Set::from_import(&operands::string(self.operands(inst))).map(|set| Import { id, set }));
        }
    }

    #[cold]
    fn describe_type(&mut self, inst: Inst, id: TypeId) -> Definition {
        // A type declared twice is invalid; the second is left opaque so that the two are never confused.
        let numeric = self.declared_numeric(inst).filter(|&numeric| self.find_numeric(numeric).is_none());
        self.numeric_types.extend(numeric.map(|numeric| NumericType { id, numeric }));
        let (op, operands) = (self.op(inst), self.operands(inst));
        let is_handle = match op {
            Op::TypeArray | Op::TypeRuntimeArray => self.is_handle(self.literal(inst, 0).map(TypeId)),
            Op::TypeStruct => operands.iter().any(|&member| self.is_handle(TypeId(member))),
            op => op.has(Traits::HANDLE),
        };
        let is_local_pointer =
            op == Op::TypePointer && matches!(*operands, [class, _] if class == StorageClass::Function as u32);
        Definition { numeric, is_handle, is_local_pointer, ..Definition::default() }
    }

    fn forget(&mut self, inst: Inst) {
        self.log_edit(inst);
        self.drop_uses(inst);
        if self.is_global(inst) && self.op(inst).is_variable() {
            self.changes.add(Part::Interfaces);
        }
        self.word_count -= self.words(inst).len();
        if let Some(id) = self.result(inst) {
            if self.numeric(id.as_type()).is_some() {
                self.numeric_types.retain(|ty| ty.id != id.as_type());
            }
            if self.op(inst) == Op::ExtInstImport {
                self.imports.retain(|import| import.id != id);
            }
            let former_case_words = self.case_words(Some(id));
            self.definitions[id.index()] = Definition { is_taken: true, former_case_words, ..Definition::default() };
        }
    }

    /// For the journal, which takes them after each rewrite.
    pub fn record_edited(&mut self) {
        self.edited = Some(RefCell::default());
    }

    pub fn take_edited(&self) -> Vec<Inst> {
        self.edited.as_ref().map_or(Vec::new(), RefCell::take)
    }

    /// For the checks that follow users' rules, which need them all at the end.
    pub fn record_touches(&mut self) {
        self.touches = Some(Vec::new());
    }

    /// Those since [`Module::record_touches`]. `None` if anything may have changed.
    pub fn touches(&self) -> Option<&[Touch]> {
        self.touches.as_deref()
    }

    pub fn raise_version(&mut self, version: Version) {
        self.touches.take_if(|_| version > self.version);
        self.version = self.version.max(version);
        self.changes.add(Part::Globals);
    }

    /// Logs an instruction as it stands now. An edit does so for its old state and for its new one.
    fn log_edit(&mut self, inst: Inst) {
        self.edited.iter_mut().for_each(|edited| edited.get_mut().push(inst));
        self.log_place(inst);
    }

    fn log_place(&mut self, inst: Inst) {
        let op = self.op(inst);
        self.log_instruction(inst);
        if (op.has(Traits::BRANCH | Traits::MERGE) || matches!(op, Op::Label | Op::Unknown | Op::Function))
            && let Some(function) = self.enclosing_function(inst)
        {
            self.changes.add(Part::Cfg(function));
            self.changes.add(Part::Memory(function));
        }
    }

    /// The same for a change of operands that leaves the control flow as it is.
    fn log_operands(&mut self, inst: Inst) {
        self.edited.iter_mut().for_each(|edited| edited.get_mut().push(inst));
        self.log_instruction(inst);
    }

    pub(in crate::spirv) fn log_instruction(&mut self, inst: Inst) {
        let op = self.op(inst);
        if self.touches.is_some() {
            let operands = [0, 1].map(|index| self.literal(inst, index).unwrap_or_default());
            let touch = Touch { inst, op, operands, function: self.enclosing_function(inst) };
            self.touches.iter_mut().filter(|all| all.last() != Some(&touch)).for_each(|all| all.push(touch));
        }
        self.changes.add(Part::Instruction(inst));
        self.changes.add(Part::Opcode(op));
        if let Some(function) = self.enclosing_function(inst) {
            self.changes.add(Part::Block(self.block(inst).map_or(function.id(), Label::id)));
            self.changes.add(Part::Code(function));
            let accesses = matches!(op, Op::Load | Op::Store | Op::FunctionCall | Op::FunctionParameter);
            let is_local = |&id: &Id| self.is_local_pointer(id);
            let pointers = if op == Op::FunctionCall { usize::MAX } else { 1 };
            if (accesses || op.has(Traits::VARIABLE | Traits::CHAIN))
                && self.id_operands(inst).iter().take(pointers).chain(&self.result(inst)).any(is_local)
            {
                self.changes.add(Part::Memory(function));
            }
        } else if self.result(inst).is_some() {
            self.changes.add(Part::Declarations);
        }
    }

    /// The function that an instruction stands in or starts.
    pub fn enclosing_function(&self, inst: Inst) -> Option<FunctionId> {
        self.started_function(inst).or_else(|| self.function(inst))
    }

    /// Logs that an instruction, which had the type `former`, has other words under the same id.
    fn log_redefinition(&mut self, inst: Inst, former: Option<TypeId>) {
        let is_declaration = self.is_global(inst) && self.result(inst).is_some() && self.op(inst) != Op::Function;
        // A store that becomes a value has changed the type of nothing.
        if is_declaration || former.is_some_and(|former| self.result_type(inst) != Some(former)) {
            self.changes.add(Part::Globals);
        }
    }

    fn append(&mut self, words: &[u32]) -> usize {
        debug_assert_eq!(words[0] as usize >> 16, words.len(), "the word count of an instruction");
        self.words.extend_from_slice(words);
        self.words.len() - words.len()
    }

    /// Inserts an instruction into the block or section of `next`.
    pub fn insert_before(&mut self, next: Inst, words: &[u32]) -> Inst {
        self.insert(next, self.slot(next).parent, words)
    }

    /// Inserts an instruction whose block or function is `parent`.
    pub fn insert(&mut self, next: Inst, parent: impl Into<Parent>, words: &[u32]) -> Inst {
        let start = self.append(words);
        let inst = self.link_new(self.classify(words), start, words.len(), parent.into(), next.0.get());
        self.define(inst);
        self.add_uses(inst, 0..0);
        self.log_edit(inst);
        inst
    }

    pub fn rewrite(&mut self, inst: Inst, words: &[u32]) {
        let (former_type, former_words) =
            (self.result_type(inst), self.start(inst)..self.start(inst) + self.words(inst).len());
        self.forget(inst);
        let (start, op) = (self.append(words), self.classify(words));
        if op != self.op(inst) {
            self.by_op.push(op, inst);
        }
        let slot = self.slot_mut(inst);
        (slot.start, slot.len, slot.op) = (start as u32, words.len() as u16, op);
        self.word_count += words.len();
        self.define(inst);
        self.add_uses(inst, former_words);
        self.log_edit(inst);
        self.log_redefinition(inst, former_type);
    }

    /// Moves an instruction within its block or section.
    pub fn move_before(&mut self, inst: Inst, next: Inst) {
        if inst != next {
            self.log_edit(inst);
            self.unlink(inst);
            self.link(inst, next.0.get());
        }
    }

    /// Makes an instruction count as one of the block in which it has come to stand.
    pub fn adopt(&mut self, inst: Inst, parent: impl Into<Parent>) {
        let (function, parent) = (self.function(inst), parent.into());
        // To the journal, which watches edits, the instruction is as it was.
        self.log_place(inst);
        self.set_parent(inst, parent);
        match parent {
            // Nothing else differs from what has just been logged.
            Parent::Block(label) if self.function(inst) == function => self.changes.add(Part::Block(label.id())),
            _ => self.log_place(inst),
        }
    }

    #[inline]
    fn set_parent(&mut self, inst: Inst, parent: Parent) {
        self.slot_mut(inst).parent = parent;
        if let (Parent::Block(label), true) = (parent, self.op(inst).is_terminator()) {
            self.definitions.get_mut(label.index()).into_iter().for_each(|block| block.end = Some(inst));
        }
    }

    /// Moves an instruction to another block.
    pub fn move_into(&mut self, inst: Inst, next: Inst, parent: impl Into<Parent>) {
        self.move_before(inst, next);
        self.adopt(inst, parent);
    }

    /// Removes one instruction and nothing else.
    pub fn remove(&mut self, inst: Inst) {
        if self.is_present(inst) {
            self.forget(inst);
            self.unlink(inst);
            self.slot_mut(inst).len = 0;
        }
    }

    /// Puts an instruction, which may have been removed, in another place as the same one. Its opcode stays.
    pub fn restore(&mut self, inst: Inst, next: Inst, parent: Parent, words: &[u32]) {
        if self.words(inst) == words {
            return self.move_into(inst, next, parent);
        }
        self.remove(inst);
        let start = self.append(words) as u32;
        let slot = self.slot_mut(inst);
        (slot.start, slot.len) = (start, words.len() as u16);
        self.word_count += words.len();
        self.set_parent(inst, parent);
        self.link(inst, next.0.get());
        self.define(inst);
        self.add_uses(inst, 0..0);
        self.log_edit(inst);
    }

    /// Changes one word of an instruction, by its index within that.
    pub fn set_word(&mut self, inst: Inst, index: usize, word: impl Encode) {
        // To write a phi of a thousand edges anew for each of them would be quadratic.
        if self.op(inst) == Op::Phi && self.words(inst).len() > LONG_PHI && index > 3 && index.is_multiple_of(2) {
            return self.replace_use(Use { user: inst, word: index }, Id(word.word()));
        }
        let mut words = Words::from_slice(self.words(inst));
        words[index] = word.word();
        self.rewrite(inst, &words);
    }

    /// Changes one word that holds an id, for `uses`, which keeps the lists.
    pub(in crate::spirv) fn overwrite(&mut self, inst: Inst, position: usize, id: Id) {
        let former_type = self.result_type(inst);
        if self.op_of(id) == Op::Label {
            self.log_edit(inst)
        } else {
            self.log_operands(inst)
        }
        self.input_hash.keep(position, std::mem::replace(&mut self.words[position], id.word()));
        self.log_redefinition(inst, former_type);
        if let Some(result) = self.result(inst) {
            self.definitions[result.index()].ty = self.result_type(inst);
        }
    }
}
