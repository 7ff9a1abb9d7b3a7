//! A module: its words as they were read, and a linked index over them that edits keep up to date.
//!
//! Words are never moved. An edit appends new words and points an instruction's slot at them, so whatever no edit
//! touched is written back as it came.

mod edits;
mod fresh;
mod renumber;
mod verify;
mod walks;

use std::cell::{Cell, RefCell};

use smallvec::SmallVec;

use super::grammar::Set;
use super::hash::InputHash;
use super::ids::{AnyId, FunctionId, Id, Inst, Label, TABLE_STEP, TypeId};
use super::log::{ChangeLog, Part, ReadSet, ReadStamp};
use super::operands::Spans;
use super::traits::Section;
use super::use_lists::Uses;
use super::{Numeric, Op, Version};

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
    parent: Parent,
}

/// What an instruction stands in. A label stands in its function, and `OpFunction` in the module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parent {
    Module,
    Function(FunctionId),
    Block(Label),
}

impl From<Label> for Parent {
    fn from(label: Label) -> Parent {
        Parent::Block(label)
    }
}

impl From<FunctionId> for Parent {
    fn from(function: FunctionId) -> Parent {
        Parent::Function(function)
    }
}

impl<T: Into<Parent>> From<Option<T>> for Parent {
    fn from(parent: Option<T>) -> Parent {
        parent.map_or(Parent::Module, T::into)
    }
}

#[derive(Clone, Default)]
struct Definition {
    inst: Option<Inst>,
    read: ReadStamp,
    ty: Option<TypeId>,
    numeric: Option<Numeric>,
    /// It is an opaque type, or holds one.
    is_handle: bool,
    /// It is the type of pointers into a function's own memory.
    is_local_pointer: bool,
    /// Something has defined this id, though that may be gone.
    is_taken: bool,
    /// Once it is gone. A switch may go after its selector, and must still be read as it was.
    former_case_words: u8,
    /// For a label, the latest terminator that its block was given.
    end: Option<Inst>,
    /// For a label, what was last found to be the last phi or variable of its block.
    last_of_head: Cell<Option<Inst>>,
}

#[derive(Clone)]
pub struct Module {
    pub version: Version,
    pub generator: u32,
    pub schema: u32,
    /// The bound that the header states, and the next fresh id.
    declared_bound: u32,
    next_id: u32,
    /// Once the bound is at its limit, fresh ids are those that the input left free. None up to this one is left.
    last_reused: u32,
    /// Only images and samplers count as handles, as a fuzz log of revision 0 expects.
    pub has_image_handles_only: bool,
    /// Where fresh ids come from first, and which have been given, if anyone cares.
    pub supply: Option<Supply>,
    pub(super) words: Vec<u32>,
    input_hash: InputHash,
    /// A ring, which slot zero closes.
    slots: Vec<Slot>,
    definitions: Vec<Definition>,
    section_ends: Vec<Inst>,
    /// Every slot that has ended a section.
    markers: Vec<Inst>,
    by_op: ByOpcode,
    imports: Vec<Import>,
    numeric_types: Vec<NumericType>,
    pub(super) uses: Uses,
    pub(super) input_slots: usize,
    /// Only the owner of the module's analyses may empty it.
    pub changes: ChangeLog,
    pub reads: ReadSet,
    /// Values that have lost their last use, and local variables that have lost any.
    pub orphans: Vec<Id>,
    word_count: usize,
    /// The instructions that were made, changed or removed, if anyone watches.
    edited: Option<RefCell<Vec<Inst>>>,
    /// The same for a later check of what has changed, as long as the version stays.
    touches: Option<Vec<Touch>>,
}

/// An instruction as it was just before or after an edit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Touch {
    pub inst: Inst,
    pub op: Op,
    /// Its first two, or zeros.
    pub operands: [u32; 2],
    pub function: Option<FunctionId>,
}

#[derive(Clone)]
struct Import {
    id: Id,
    set: &'static Set,
}

#[derive(Clone)]
struct NumericType {
    id: TypeId,
    numeric: Numeric,
}

/// The instructions that have ever had each opcode. A module has few of all the opcodes, and lists only for those.
#[derive(Clone)]
struct ByOpcode {
    /// For each opcode, its place in `lists`, of which the first is empty.
    places: Vec<u16>,
    lists: Vec<Vec<Inst>>,
}

impl ByOpcode {
    #[inline]
    fn of(&self, op: Op) -> &[Inst] {
        &self.lists[usize::from(self.places[op as usize])]
    }

    #[inline]
    fn push(&mut self, op: Op, inst: Inst) {
        let place = &mut self.places[op as usize];
        if *place == 0 {
            *place = self.lists.len() as u16;
            self.lists.push(Vec::with_capacity(16));
        }
        self.lists[usize::from(*place)].push(inst);
    }
}

/// The ids that an edit takes, so that a replay can give it the same.
#[derive(Clone, Default)]
pub struct Supply {
    pub own: IdQueue,
    /// For declarations, which a replay may find where the first run had to make them.
    pub shared: IdQueue,
}

#[derive(Clone, Default)]
pub struct IdQueue {
    /// The next is last.
    pub planned: Vec<Id>,
    pub given: Vec<Id>,
}

impl Module {
    /// A module with no instructions or sections yet. `binary::read` fills it from `words`.
    pub(super) fn empty(version: Version, words: Vec<u32>) -> Module {
        let ring = Slot { order: 0, start: 0, len: 0, op: Op::Nop, previous: 0, next: 0, parent: Parent::Module };
        // Edits need room too. A bound may be far above the ids in use.
        let (mut slots, ids) =
            (Vec::with_capacity(words.len() / 2), words.len().min(words[3] as usize) / 2 * 3 + TABLE_STEP);
        slots.push(ring);
        Module {
            version,
            generator: words[2],
            schema: words[4],
            declared_bound: words[3],
            next_id: words[3],
            last_reused: 0,
            has_image_handles_only: false,
            supply: None,
            slots,
            definitions: Vec::with_capacity(ids),
            section_ends: Vec::new(),
            markers: Vec::new(),
            by_op: ByOpcode { places: vec![0; Op::COUNT], lists: vec![Vec::new()] },
            imports: Vec::new(),
            numeric_types: Vec::new(),
            input_slots: 0,
            changes: ChangeLog::default(),
            reads: ReadSet::default(),
            orphans: Vec::new(),
            word_count: 0,
            edited: None,
            touches: None,
            uses: Uses::with_capacity(ids, words.len() / 2 * 3),
            input_hash: InputHash::new(words.len()),
            words,
        }
    }

    #[inline]
    pub(super) fn arena(&self) -> &[u32] {
        &self.words
    }

    #[inline]
    pub(super) fn start(&self, inst: Inst) -> usize {
        self.slot(inst).start as usize
    }

    #[inline]
    fn slot(&self, inst: Inst) -> &Slot {
        &self.slots[inst.0.get() as usize]
    }

    fn slot_mut(&mut self, inst: Inst) -> &mut Slot {
        &mut self.slots[inst.0.get() as usize]
    }

    /// Drops the stale links at the start of the uses of `id`, and those of an instruction that is going.
    #[inline]
    pub(super) fn trim_uses(&mut self, id: Id, going: Inst) {
        self.uses.trim(id, |link| {
            let slot = &self.slots[link.user.index()];
            link.user == going || !(slot.start..slot.start + u32::from(slot.len)).contains(&link.position)
        });
    }

    /// An extended instruction of a known set has an `Op` of its own.
    #[inline]
    pub fn op(&self, inst: Inst) -> Op {
        self.slot(inst).op
    }

    /// All of an instruction's words; none once it is removed.
    #[inline]
    pub fn words(&self, inst: Inst) -> &[u32] {
        let slot = self.slot(inst);
        &self.words[slot.start as usize..][..slot.len.into()]
    }

    #[inline]
    pub fn operands(&self, inst: Inst) -> &[u32] {
        self.words(inst).get(self.op(inst).head()..).unwrap_or_default()
    }

    /// The operands of an instruction, for a look at those that are ids.
    #[inline]
    pub fn id_operands(&self, inst: Inst) -> &[Id] {
        Id::all(self.operands(inst))
    }

    /// An operand that is an id, by the index of its word among the operands.
    #[inline]
    pub fn operand(&self, inst: Inst, index: usize) -> Option<Id> {
        self.literal(inst, index).map(Id)
    }

    #[inline]
    pub fn label_operand(&self, inst: Inst, index: usize) -> Option<Label> {
        self.literal(inst, index).map(Label)
    }

    #[inline]
    pub fn literal(&self, inst: Inst, index: usize) -> Option<u32> {
        self.operands(inst).get(index).copied()
    }

    /// The function that an instruction calls.
    pub fn callee(&self, call: Inst) -> Option<FunctionId> {
        self.literal(call, 0).filter(|_| self.op(call) == Op::FunctionCall).map(FunctionId)
    }

    /// The block that an instruction starts.
    #[inline]
    pub fn label(&self, inst: Inst) -> Option<Label> {
        (self.op(inst) == Op::Label).then(|| self.result(inst))?.map(Id::as_label)
    }

    /// The function that an instruction starts.
    #[inline]
    pub fn started_function(&self, inst: Inst) -> Option<FunctionId> {
        (self.op(inst) == Op::Function).then(|| self.result(inst))?.map(Id::as_function)
    }

    #[inline(always)]
    fn entry(&self, id: impl AnyId) -> Option<&Definition> {
        self.definitions.get(id.any()?.index())
    }

    pub fn spans(&self, inst: Inst) -> Spans<'_> {
        let (op, operands) = (self.op(inst), self.operands(inst));
        let number_words = match op {
            Op::Switch => self.case_words(self.operand(inst, 0)).into(),
            _ => operands.len(),
        };
        Spans::new(op, operands, number_words)
    }

    /// The words of each literal in a switch on `selector`.
    fn case_words(&self, selector: Option<Id>) -> u8 {
        let Some(definition) = self.entry(selector) else { return 1 };
        match self.definition_of(definition.ty) {
            Some((Op::TypeInt, &[width, ..])) => width.div_ceil(32).try_into().unwrap_or(u8::MAX),
            _ => definition.former_case_words.max(1),
        }
    }

    #[inline]
    pub fn result(&self, inst: Inst) -> Option<Id> {
        let op = self.op(inst);
        let position = 1 + usize::from(op.has_type());
        if op.has_result() { self.words(inst).get(position).copied().map(Id) } else { None }
    }

    #[inline]
    pub fn result_type(&self, inst: Inst) -> Option<TypeId> {
        if self.op(inst).has_type() { self.words(inst).get(1).copied().map(TypeId) } else { None }
    }

    #[inline]
    pub fn is_present(&self, inst: Inst) -> bool {
        self.slots.get(inst.0.get() as usize).is_some_and(|slot| slot.len > 0)
    }

    /// Compares as the instructions' places in the module do.
    #[inline]
    pub fn order(&self, inst: Inst) -> u64 {
        self.slot(inst).order
    }

    /// How many instructions came before it in the input. New ones count on from its end.
    #[inline]
    pub fn position(&self, inst: Inst) -> usize {
        inst.0.get() as usize - 1 - self.markers.partition_point(|&marker| marker < inst)
    }

    pub fn input_hash(&self) -> &str {
        self.input_hash.get(&self.words)
    }

    /// Makes it count as the module that it was made from.
    pub fn inherit_hash(&mut self, words: &std::sync::Arc<[u32]>) {
        self.input_hash.inherited = Some(words.clone());
    }

    /// Whether an instruction was in the input, though it may have been changed since.
    #[inline]
    pub fn is_original(&self, inst: Inst) -> bool {
        inst.index() < self.input_slots
    }

    #[inline]
    pub fn parent(&self, inst: Inst) -> Parent {
        self.slot(inst).parent
    }

    #[inline]
    pub fn block(&self, inst: Inst) -> Option<Label> {
        if let Parent::Block(label) = self.parent(inst) { Some(label) } else { None }
    }

    /// The function that holds an instruction. `OpFunction` itself is outside.
    #[inline]
    pub fn function(&self, inst: Inst) -> Option<FunctionId> {
        let inside = self.block(inst).map_or(Some(inst), |label| self.head(label))?;
        if let Parent::Function(function) = self.parent(inside) { Some(function) } else { None }
    }

    #[inline]
    pub fn is_global(&self, inst: Inst) -> bool {
        self.parent(inst) == Parent::Module
    }

    #[inline]
    pub fn definition(&self, id: impl AnyId) -> Option<Inst> {
        self.reach(id, true)
    }

    /// The same, for a look at only its opcode, its type and its annotations.
    #[inline]
    pub fn head(&self, id: impl AnyId) -> Option<Inst> {
        self.reach(id, false)
    }

    #[inline(always)]
    fn reach(&self, id: impl AnyId, is_whole: bool) -> Option<Inst> {
        let definition = self.entry(id)?;
        self.reads.add_instruction(definition.inst?, &definition.read, is_whole);
        definition.inst
    }

    /// No read is recorded, so this is for reading a binary.
    #[inline]
    pub(super) fn is_defined(&self, id: Id) -> bool {
        self.entry(id).is_some_and(|entry| entry.inst.is_some())
    }

    /// Whether an id is defined, and outside all functions.
    #[inline]
    pub fn is_global_id(&self, id: impl AnyId) -> bool {
        self.head(id).is_some_and(|inst| self.is_global(inst))
    }

    /// The opcode and operands of the instruction that defines `id`.
    #[inline]
    pub fn definition_of(&self, id: impl AnyId) -> Option<(Op, &[u32])> {
        self.definition(id).map(|inst| (self.op(inst), self.operands(inst)))
    }

    #[inline]
    pub fn op_of(&self, id: impl AnyId) -> Op {
        self.head(id).map_or(Op::Unknown, |inst| self.op(inst))
    }

    /// The type of a value.
    #[inline]
    pub fn type_of(&self, id: impl AnyId) -> Option<TypeId> {
        self.entry(id)?.ty
    }

    /// The scalar or vector type that `ty` declares.
    #[inline]
    pub fn numeric(&self, ty: impl Into<Option<TypeId>>) -> Option<Numeric> {
        self.entry(ty.into())?.numeric
    }

    /// Whether values of this type must stay in the block that made them. So must those of an unknown type.
    pub fn is_handle(&self, ty: impl Into<Option<TypeId>>) -> bool {
        let ty = ty.into();
        match self.entry(ty) {
            _ if self.has_image_handles_only => {
                matches!(self.op_of(ty), Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage)
            }
            Some(&Definition { inst: Some(_), is_handle, .. }) => is_handle,
            _ => self.is_pinned(ty),
        }
    }

    #[inline]
    pub fn find_numeric(&self, numeric: Numeric) -> Option<TypeId> {
        self.reads.add(Part::Declarations);
        self.numeric_types.iter().find(|ty| ty.numeric == numeric).map(|ty| ty.id)
    }

    #[inline]
    pub fn find_import(&self, set: &Set) -> Option<Id> {
        self.reads.add(Part::Declarations);
        self.imports.iter().find(|import| std::ptr::eq(import.set, set)).map(|import| import.id)
    }

    /// The operands of a pure instruction that are ids, and the literals after them.
    #[inline]
    pub fn split_operands(&self, inst: Inst) -> (&[Id], &[u32]) {
        let operands = self.operands(inst);
        let (ids, literals) = operands.split_at(operands.len().min(self.op(inst).leading_ids()));
        (Id::all(ids), literals)
    }

    /// The first of those two.
    #[inline]
    pub fn inputs(&self, inst: Inst) -> &[Id] {
        let (ids, _) = self.split_operands(inst);
        ids
    }

    /// The marker before which a section's new instructions go.
    #[inline]
    pub fn end_of(&self, section: Section) -> Inst {
        self.section_ends[section as usize]
    }

    #[inline]
    pub fn instruction_count(&self) -> usize {
        self.slots.iter().filter(|slot| slot.len > 0).count()
    }

    /// Without the header.
    #[inline]
    pub fn word_count(&self) -> usize {
        self.word_count
    }

    #[inline]
    pub fn is_local_pointer(&self, value: impl AnyId) -> bool {
        self.entry(self.type_of(value)).is_some_and(|ty| ty.is_local_pointer)
    }

    /// How many instructions and markers there have ever been.
    #[inline]
    pub fn slot_count(&self) -> usize {
        self.slots.len()
    }
}

/// Encodes a core instruction. `ty` and `result` are ignored where it has none.
pub fn encode(op: Op, ty: impl Into<Option<TypeId>>, result: impl AnyId, operands: &[u32]) -> Words {
    let mut words = Words::from_slice(&[op.info().number]);
    words.extend(ty.into().filter(|_| op.has_type()).map(TypeId::word));
    words.extend(result.any().filter(|_| op.has_result()).map(Id::word));
    debug_assert_eq!(words.len(), op.head(), "an {op} lacks its type or its result");
    words.extend_from_slice(operands);
    words[0] |= (words.len() as u32) << 16;
    words
}

/// The same for one that has neither.
pub fn statement(op: Op, operands: &[u32]) -> Words {
    encode(op, None, None::<Id>, operands)
}
