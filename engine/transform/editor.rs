//! The edits that all transformations share, and the repairs that they leave for the end of a batch.
//!
//! Plans are made for a whole batch before any is carried out. The invariant: whatever an earlier edit of the batch has
//! replaced, [`Forwarding`] tells what stands for it now.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use thiserror::Error;

use super::{annotations, placement};
use crate::analysis::types::is_first_class;
use crate::analysis::{Db, Suspect};
use crate::language::RuleId;
use crate::spirv::decorations::DecorationFlags;
use crate::spirv::module::encode;
use crate::spirv::names::Names;
use crate::spirv::traits::Section;
use crate::spirv::uses::Use;
use crate::spirv::{FunctionId, Id, Inst, Label, MAX_BOUND, Module, Op, TypeId, Version, disassemble};

/// How many instructions the rules may make in one module.
const MAX_MADE: usize = 1 << 23;

#[derive(Debug, Error, miette::Diagnostic)]
pub enum Refusal {
    #[error("the rules make more instructions than the limit of {MAX_MADE}")]
    Growth,
    #[error("the result needs more ids than SPIR-V's limit of {MAX_BOUND}")]
    Ids,
    #[error("an entry point would list more variables than fit in the limit of 65535 words")]
    Interface,
    #[error("a phi would have more operands than fit in the limit of 65535 words")]
    Phi,
    #[error("a type or a function's parameters have changed, and `{instruction}` doesn't suit that")]
    Unsuited { instruction: String, rule: Option<RuleId> },
    #[error("the ids can't be renumbered, since the module has words that the grammar doesn't describe")]
    Unnumberable,
    #[error("`{0}` would have to convert a value past the limits of {MAX_PARTS} parts and {MAX_NESTING} levels")]
    Unconvertible(String),
    #[error("the module is invalid: a function that is to be inlined returns from a malformed loop or switch")]
    Unstructured,
}

/// How deep the types of a converted value may nest, and how many parts it may have.
pub(super) const MAX_NESTING: usize = 64;

pub(super) const MAX_PARTS: u64 = 1 << 14;

pub struct Editor {
    pub db: Db,
    /// The edits are those of a fuzz log: each must replay without those before it, so what one leaves unused stays.
    pub is_replayable: bool,
    /// The one whose matches are being carried out.
    pub rule: Option<RuleId>,
    /// How many slots the module had before this batch.
    pub batch_start: usize,
    /// The functions and variables of the entry points that have been removed.
    pub abandoned: Vec<Id>,
    pub forwarding: Forwarding,
    pub repairs: Repairs,
    /// How many slots the module had at first.
    first_slots: usize,
}

#[derive(Default)]
pub struct Forwarding {
    values: FxHashMap<Id, Id>,
    /// The block in which the end of a block now is.
    block_ends: FxHashMap<Label, Label>,
    /// For the parts of a loop's header whose code has moved to a block of its own: their places there.
    pub header_parts: FxHashMap<Inst, Inst>,
    /// For the first instruction of each region that has moved, the branch that has taken its place.
    pub region_starts: FxHashMap<Inst, Inst>,
    /// The values of those regions, which code outside them must no longer use.
    pub moved: FxHashSet<Id>,
}

/// What a batch leaves broken. To mend it once is linear, where to mend it after each edit would be quadratic.
#[derive(Default)]
pub struct Repairs {
    /// For a function, the branches that have lost targets.
    pub narrowed: BTreeMap<FunctionId, Vec<NarrowedBranch>>,
    /// The functions in which a definition may no longer dominate its uses.
    pub dominance: BTreeSet<FunctionId>,
    /// The functions whose bodies have moved into their last callers, and the variables that have become values.
    pub emptied: Vec<Inst>,
    pub retyped: Vec<Retyped>,
    pub type_changes: Vec<TypeChange>,
    /// The version before a rule raised it.
    pub raised_from: Option<Version>,
    /// The functions whose parameters have changed.
    pub signatures: BTreeSet<FunctionId>,
    /// New or changed capabilities, decorations and the like, which may repeat others.
    pub statements: Vec<Inst>,
    /// Something has changed its type or has been removed, so types may be left unused.
    pub sweeps_types: bool,
}

#[derive(Clone, Copy)]
pub struct NarrowedBranch {
    pub branch: Inst,
    pub former_op: Op,
}

pub struct Retyped {
    pub value: Id,
    pub former_type: Option<TypeId>,
}

pub struct TypeChange {
    pub old: TypeId,
    pub new: TypeId,
    /// The rule has written the new type out, so it says what the old one is to be like, and needn't be a type of its own.
    pub is_model: bool,
    /// For each member of a new struct, the old one that it is, if the rule has said so.
    pub members: Option<Vec<Option<u32>>>,
}

impl Refusal {
    pub fn unsuited(module: &Module, inst: Inst, rule: Option<RuleId>) -> Refusal {
        Refusal::Unsuited { instruction: disassemble::instruction(module, inst, &Names::friendly(module)), rule }
    }
}

impl Forwarding {
    pub fn value(&self, id: Id) -> Id {
        follow(&self.values, id)
    }

    pub fn block_end(&self, label: Label) -> Label {
        follow(&self.block_ends, label)
    }

    pub fn place(&self, inst: Inst) -> Inst {
        self.header_parts.get(&inst).copied().unwrap_or(inst)
    }

    /// Where a region starts or ends now that did so at an instruction.
    pub fn region_edge(&self, inst: Inst) -> Inst {
        follow(&self.region_starts, self.place(inst))
    }

    pub fn split_block(&mut self, head: Label, tail: Label) {
        self.block_ends.insert(head, tail);
    }
}

/// What stands for `id` now. In an invalid module, values may stand for one another in a ring.
fn follow<T: Copy + Eq + std::hash::Hash>(successors: &FxHashMap<T, T>, id: T) -> T {
    std::iter::successors(Some(id), |id| successors.get(id).copied()).take(successors.len() + 1).last().unwrap_or(id)
}

impl Editor {
    pub fn new(db: Db) -> Editor {
        Editor {
            first_slots: db.module.slot_count(),
            batch_start: db.module.slot_count(),
            db,
            is_replayable: false,
            rule: None,
            abandoned: Vec::new(),
            forwarding: Forwarding::default(),
            repairs: Repairs::default(),
        }
    }

    /// Whether the module is within its limits, and would be with some more instructions.
    pub fn has_room_for(&self, more: usize) -> Result<(), Refusal> {
        match &self.db.module {
            module if module.next_id() > MAX_BOUND => Err(Refusal::Ids),
            module if module.slot_count() - self.first_slots + more > MAX_MADE => Err(Refusal::Growth),
            _ => Ok(()),
        }
    }

    /// Whether edits add debug information. A fuzz log must replay to the bytes that the first release gave.
    pub fn serves_debugger(&self) -> bool {
        !self.is_replayable
    }

    /// Has an instruction judged at the end of the run.
    pub fn suspect(&mut self, inst: Inst, needs_rewriting: bool) {
        let suspect = self.db.suspects.entry(inst).or_insert(Suspect { rule: self.rule, needs_rewriting });
        *suspect = Suspect { rule: self.rule, needs_rewriting: needs_rewriting || suspect.needs_rewriting };
    }

    /// Gives an instruction other words, under the same id.
    pub fn overwrite(&mut self, inst: Inst, words: &[u32], flags: DecorationFlags) {
        let module = &mut self.db.module;
        if module.words(inst) == words {
            return;
        }
        let old_op = module.op(inst);
        module.rewrite(inst, words);
        if !module.is_global(inst) {
            annotations::redecorate(module, inst, old_op, flags);
        } else if module.result(inst).is_none() {
            self.repairs.statements.push(inst);
        } else if module.op(inst) != Op::Function {
            annotations::redecorate_global(module, inst, old_op);
            let used: Vec<_> = module.mentions(inst).iter().map(|mention| mention.id).collect();
            placement::hoist_declarations(module, &used, inst);
        }
    }

    /// Makes all users of `old` use `new`, but for the `spared` instructions.
    pub fn replace_uses(&mut self, old: Id, new: Id, spared: &[Inst]) {
        self.db.module.replace_uses(old, new, spared);
        self.forwarding.values.insert(old, new);
    }

    /// Lets the users of an instruction, which goes, have the value that it would give.
    pub fn pass_on(&mut self, inst: Inst, value: Id) {
        let (module, Some(id)) = (&self.db.module, self.db.module.result(inst)) else { return };
        if module.flags(id).is_opaque() || module.is_pinned(id) {
            return self.overwrite(
                inst,
                &encode(Op::CopyObject, module.type_of(id), id, &[value.word()]),
                DecorationFlags::empty(),
            );
        }
        self.replace_uses(id, value, &[]);
        annotations::hand_over(&mut self.db.module, id, value);
        self.discard(inst);
    }

    /// Has the variables that held a value be undefined to a debugger, which would else go on showing the last.
    fn show_as_lost(&mut self, value: Option<Id>, ty: Option<TypeId>) {
        let is_shown = |it: &Use| self.db.module.op(it.user) == Op::ShaderDebugInfo_DebugValue;
        let shown = Vec::from_iter(self.db.module.annotating_uses(value).filter(is_shown));
        if !shown.is_empty() && ty.is_some_and(|ty| is_first_class(&self.db, ty)) {
            let lost = self.db.find_declaration(Op::Undef, ty, &[]).unwrap_or_else(|| {
                let (end, id) = (self.db.module.end_of(Section::Globals), self.db.module.fresh(true));
                let inst = self.db.module.insert_before(end, &encode(Op::Undef, ty, id, &[]));
                self.db.add_declaration(inst);
                id
            });
            shown.into_iter().for_each(|it| self.db.module.set_word(it.user, it.word, lost));
        }
    }

    /// Removes an instruction with its annotations. What it used may be left unused.
    pub fn discard(&mut self, inst: Inst) {
        let (id, ty) = (self.db.module.result(inst), self.db.module.result_type(inst));
        if self.serves_debugger() && !self.db.module.is_global(inst) {
            self.show_as_lost(id, ty);
        }
        self.db.module.remove(inst);
        id.inspect(|&id| annotations::remove_all(&mut self.db.module, id));
    }
}
