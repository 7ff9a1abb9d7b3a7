//! Carrying out plans, and keeping the module whole so that no rule has to.

mod admission;
mod blocks;
mod commit;
mod copying;
mod declare;
mod dominance;
mod flow;
mod inlining;
mod interfaces;
mod link;
mod notes;
mod order;
mod placement;
mod promotion;
mod regions;
mod removal;
mod retype;
mod sweep;

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU64;

use rspirv::spirv::Decoration;
use rustc_hash::{FxHashMap, FxHashSet};
use thiserror::Error;

pub use admission::admit;
use retype::{MAX_NESTING, MAX_PARTS};
pub use sweep::{Dying, would_die};

use crate::matching::View;
use crate::semantics::typing::Type;
use crate::spirv::binary::MAX_BOUND;
use crate::spirv::features::{Feature, Features};
use crate::spirv::{Id, Inst, Op};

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
    #[error("the rules changed a type or a function's parameters, and left `{0}`, which doesn't suit that")]
    Unsuited(String),
    #[error("`{0}` would have to convert a value past the limits of {MAX_PARTS} parts and {MAX_NESTING} levels")]
    Unconvertible(String),
}

pub struct Editor {
    pub view: View,
    /// For a long run of single edits: what is left unused stays, and interfaces wait for [`Editor::finish`].
    pub is_stepping: bool,
    /// The capabilities and extensions that plans have needed.
    pub added: Vec<Feature>,
    /// The function made for each `fn` and list of parameter types.
    helpers: FxHashMap<(usize, Vec<Type>), Id>,
    /// What each id of a used module, known by its source, has become.
    linked: FxHashMap<(usize, Id), Id>,
    /// What each step within a `once` has made.
    made_once: FxHashMap<NonZeroU64, Id>,
    /// The copies, phis and selections whose types have changed.
    joined: BTreeSet<Inst>,
    /// How many slots the module had at first.
    first_slots: usize,
    pending: Pending,
}

/// What the commits so far have left for [`Editor::settle`].
#[derive(Default)]
struct Pending {
    /// What took the place of each replaced id, for plans that were made before that.
    replaced: FxHashMap<Id, Id>,
    /// Ids that lost a use.
    orphans: Vec<Id>,
    /// Local variables that lost a use.
    variables: Vec<Id>,
    /// Functions whose accesses to local variables changed.
    stale: FxHashSet<Id>,
    /// New or changed instructions outside functions, which may repeat others.
    statements: Vec<Inst>,
    new_globals: Vec<Id>,
    /// A function may use a global variable or call a function that it didn't before.
    reaches_further: bool,
    features: Vec<Feature>,
    has_new_version: bool,
    /// Something has changed its type or has been removed, so types may be left unused.
    sweeps_types: bool,
    inlinings: Vec<Inst>,
    promotions: Vec<Inst>,
    removals: Vec<Inst>,
    /// Values whose types have changed, each with its former one, and the parameters among them.
    retyped: Vec<(Id, Id)>,
    parameters: FxHashSet<Inst>,
    resigned: BTreeSet<Id>,
    /// Functions with other blocks, and those in which values or handles may no longer reach their uses.
    reshaped: BTreeSet<Id>,
    rewired: BTreeSet<Id>,
    /// For a function, the terminators that have been rewritten, each with its former opcode.
    narrowed: BTreeMap<Id, Vec<(Inst, Op)>>,
    /// The block in which the end of a block now is.
    tails: FxHashMap<Id, Id>,
    displaced: FxHashMap<Inst, Inst>,
}

impl Editor {
    pub fn new(view: View) -> Editor {
        let (added, helpers, linked, made_once, joined, pending) = Default::default();
        Editor {
            first_slots: view.module.slot_count(),
            view,
            is_stepping: false,
            added,
            helpers,
            linked,
            made_once,
            joined,
            pending,
        }
    }

    /// Makes the module whole after a batch of commits. Plans made before this can't be committed after it.
    pub fn settle(&mut self) -> Result<(), Refusal> {
        self.carry_out_inlinings()?;
        self.carry_out_promotions();
        self.carry_out_removals();
        self.carry_types()?;
        self.mend_functions();
        self.pending.reshaped.iter().for_each(|&function| self.view.forget_analysis(function));
        self.pending.stale.drain().for_each(|function| self.view.forget_locals(function));
        self.view.forget_invariant_slice();
        self.remove_repeats();
        let module = &self.view.module;
        let is_note = |&inst: &Inst| {
            let is_volatile = module.operands(inst).last() == Some(&(Decoration::Volatile as u32));
            module.op(inst).is_decoration() && !is_volatile && !self.view.features.has_volatile
                || module.op(inst) == Op::Name
        };
        if !self.pending.statements.iter().all(is_note) || self.pending.has_new_version {
            self.view.features = Features::of(&self.view.module);
            self.view.forget_analyses();
        }
        let mut new_globals = Vec::new();
        if self.is_stepping {
            new_globals = std::mem::take(&mut self.pending.new_globals);
        } else {
            self.sweep();
            self.sweep_variables();
            self.update_interfaces()?;
        }
        self.pending = Pending { new_globals, ..Pending::default() };
        self.has_room_for(0)
    }

    /// Whether the module is within its limits, and would be with some more instructions.
    pub fn has_room_for(&self, more: usize) -> Result<(), Refusal> {
        match &self.view.module {
            module if module.next_id() > MAX_BOUND => Err(Refusal::Ids),
            module if module.slot_count() - self.first_slots + more > MAX_MADE => Err(Refusal::Growth),
            _ => Ok(()),
        }
    }

    /// Ends a run of single edits.
    pub fn finish(&mut self) -> Result<(), Refusal> {
        self.pending.reaches_further = true;
        self.update_interfaces()?;
        self.verify()
    }
}
