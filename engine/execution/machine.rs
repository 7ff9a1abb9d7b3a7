//! The interpreter of checked rules.
//!
//! Matching backtracks by continuations: each step calls `then` once for every way in which it holds, until one
//! returns true. The checker has settled which occurrence of a variable binds it, so nothing is undone.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::plan::{Draft, Instance, Skip};
use super::{Choice, Classes, Form, Origin};
use crate::analysis::Db;
use crate::language::options::Options;
use crate::language::program::{Program, Slot, Variant};
use crate::language::{Span, Value};
use crate::semantics::typing::Type;
use crate::semantics::{Concrete, Domain, Freedoms};
use crate::spirv::decorations::Marks;
use crate::spirv::features::Feature;
use crate::spirv::names::Names;
use crate::spirv::{Inst, Op};

pub(super) type Then<'k, 'a> = &'k mut dyn FnMut(&mut Machine<'a>) -> bool;

/// What a machine reads.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub program: &'a Program,
    pub options: &'a Options,
    pub db: &'a Db,
    /// Present while simplifying.
    pub classes: Option<&'a dyn Classes>,
    pub domain: &'a dyn Domain,
    /// Patterns look through copies and local variables.
    pub sees_through: bool,
    /// Values that are computed alike are the same, as in an e-graph.
    pub joins_congruent: bool,
    /// Commutative operands match in either order.
    pub commutes: bool,
    /// Is told of each operand that has matched an instruction pattern.
    pub observer: Option<&'a dyn Fn(Origin)>,
}

impl<'a> Context<'a> {
    pub fn new(program: &'a Program, options: &'a Options, db: &'a Db) -> Context<'a> {
        Context {
            program,
            options,
            db,
            classes: None,
            domain: &Concrete,
            sees_through: true,
            joins_congruent: false,
            commutes: true,
            observer: None,
        }
    }
}

/// Why a rule can't go on at all.
#[derive(Debug)]
pub enum Fault {
    OutOfFuel,
    Error(String),
}

/// An instruction that the match in progress has gone through.
#[derive(Clone, Copy)]
pub struct Matched {
    pub op: Op,
    pub marks: Marks,
    pub origin: Origin,
}

/// What a machine writes. It is kept between matches to save allocations and repeated work, and must not outlive an
/// edit of the module's declarations.
pub struct State {
    pub(super) slots: Vec<Value>,
    /// Where the slots of the running rule or function start.
    pub(super) base: usize,
    pub(super) fuel: u64,
    pub(super) fault: Option<Fault>,
    /// Why the latest expression had no value.
    pub(super) skip: Skip,
    pub(super) trail: Vec<Matched>,
    pub(super) draft: Draft,
    pub(super) random: fastrand::Rng,
    /// Results of recursive `def`s; `None` for a call in progress.
    pub(super) results: FxHashMap<(usize, SmallVec<[u64; 4]>), Option<Value>>,
    pub(super) recursion: usize,
    pub(super) met_cycle: bool,
    pub(super) helpers: FxHashMap<(usize, Vec<Type>), Result<Rc<Instance>, Skip>>,
    pub(super) names: OnceCell<Names>,
    pub(super) needed: OnceCell<FxHashSet<Feature>>,
    /// What each `choose` of the match in progress has taken, and what each must take, in a replay.
    pub(super) chosen: Vec<Value>,
    pub forced: Option<Vec<Choice>>,
    /// What the search started at. A `fn` has none.
    pub(super) root: Option<Origin>,
    /// The decorations that the search has found, and the instructions that its message has named.
    pub(super) evidence: Vec<Inst>,
    /// A match has looked at more of a local value than its opcode, its type and its decorations.
    pub(super) is_particular: Cell<bool>,
    /// How many traced parts the match in progress has reached, and the last part on the longest way so far.
    pub(super) progress: usize,
    pub(super) furthest: Option<(usize, Span, Option<Value>)>,
    /// A match has looked at instructions other than its operands.
    pub has_read_module: bool,
}

impl State {
    pub fn new(seed: u64) -> State {
        State {
            slots: Vec::new(),
            base: 0,
            fuel: 0,
            fault: None,
            skip: Skip::NoValue,
            trail: Vec::new(),
            draft: Draft::default(),
            random: fastrand::Rng::with_seed(seed),
            results: FxHashMap::default(),
            recursion: 0,
            met_cycle: false,
            helpers: FxHashMap::default(),
            names: OnceCell::new(),
            needed: OnceCell::new(),
            root: None,
            chosen: Vec::new(),
            forced: None,
            evidence: Vec::new(),
            is_particular: Cell::new(false),
            progress: 0,
            furthest: None,
            has_read_module: false,
        }
    }

    /// Makes it fit for a module that has been edited.
    pub fn forget(&mut self) {
        self.results.clear();
        (self.names, self.needed) = Default::default();
    }
}

pub struct Machine<'a> {
    pub cx: Context<'a>,
    pub(super) state: &'a mut State,
}

impl<'a> Machine<'a> {
    pub fn new(cx: Context<'a>, state: &'a mut State) -> Machine<'a> {
        Machine { cx, state }
    }

    /// Calls `found` for each way in which a variant matches at `root`, until that returns true or `fuel` steps are done.
    pub fn search(
        &mut self,
        variant: &Variant,
        needs: Freedoms,
        root: &Form,
        fuel: u64,
        found: Then<'_, 'a>,
    ) -> Result<(), Fault> {
        let state = &mut *self.state;
        if state.slots.len() < variant.slots {
            state.slots.resize(variant.slots, Value::Absent);
        }
        (state.fuel, state.root) = (fuel, Some(root.origin));
        state.draft.clear();
        state.evidence.clear();
        self.match_form(&variant.pattern, root, &mut |machine| {
            machine.all(&variant.conditions, &mut |machine| machine.allows(needs) && found(machine))
        });
        self.state.fault.take().map_or(Ok(()), Err)
    }

    /// Whether the searches since the last call could end otherwise at an instruction that takes other local values
    /// with the same opcodes, types and decorations.
    pub fn take_particularity(&mut self) -> bool {
        self.state.is_particular.take()
    }

    /// Notes that the outcome may depend on which value this is.
    pub(super) fn depend_on(&self, value: &Value) {
        self.state.is_particular.update(|is| is || self.is_local(value));
    }

    pub(super) fn is_local(&self, value: &Value) -> bool {
        let module = &self.cx.db.module;
        matches!(*value, Value::Id(id) if module.definition(id).is_some_and(|inst| !module.is_global(inst)))
    }

    /// The variables of the match in progress.
    pub fn bindings<'v>(&self, variant: &'v Variant) -> Vec<(&'v str, Value)> {
        variant.names.iter().map(|(name, slot)| (&**name, self.slot(*slot).clone())).collect()
    }

    /// The instructions of the match in progress.
    pub fn matched(&self) -> &[Matched] {
        &self.state.trail
    }

    /// What new instructions inherit: a freedom only if all that they replace had it, a restriction if any had.
    pub fn inherited_marks(&self) -> Marks {
        let values = || self.matched().iter().filter(|it| !it.op.is_type() && !it.op.is_constant()).map(|it| it.marks);
        let restrictions = values().collect::<Marks>() & (Marks::PRECISE | Marks::NON_UNIFORM);
        restrictions | values().reduce(|a, b| a & b).unwrap_or_default() & Marks::RELAXED
    }

    /// Runs a traced part of a rule, which is matched against `value` if it is a pattern.
    pub(super) fn trace(&mut self, span: Span, value: Option<&Value>, run: impl FnOnce(&mut Self) -> bool) -> bool {
        self.state.progress += 1;
        if self.state.furthest.as_ref().is_none_or(|furthest| furthest.0 < self.state.progress) {
            self.state.furthest = Some((self.state.progress, span, value.cloned()));
        }
        let stop = run(self);
        self.state.progress -= 1;
        stop
    }

    /// The part at which the searches since the last call got furthest.
    pub fn take_furthest(&mut self) -> Option<(usize, Span, Option<Value>)> {
        self.state.furthest.take()
    }

    pub(super) fn slot(&self, slot: Slot) -> &Value {
        &self.state.slots[self.state.base + slot]
    }

    pub(super) fn set(&mut self, slot: Slot, value: Value) {
        self.state.slots[self.state.base + slot] = value;
    }

    /// Runs a function in slots of its own, of which the first hold `arguments`.
    pub(super) fn in_frame<T>(
        &mut self,
        arguments: impl IntoIterator<Item = Value>,
        slots: usize,
        run: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let base = self.state.slots.len();
        self.state.slots.extend(arguments);
        self.state.slots.resize(base + slots, Value::Absent);
        let outer = std::mem::replace(&mut self.state.base, base);
        let result = run(self);
        self.state.base = outer;
        self.state.slots.truncate(base);
        result
    }

    /// Counts work. False once the search must stop.
    pub(super) fn spend(&mut self, steps: u64) -> bool {
        match self.state.fuel.checked_sub(steps) {
            Some(left) => self.state.fuel = left,
            None => _ = self.state.fault.get_or_insert(Fault::OutOfFuel),
        }
        self.state.fault.is_none()
    }

    pub(super) fn fail<T>(&mut self, message: String) -> Option<T> {
        self.state.fault.get_or_insert(Fault::Error(message));
        None
    }
}
