//! The worklist: where each rule of a stage may match that it didn't before.
//!
//! An instruction that is new or has changed goes through the decision tree, and joins the queues of the rules that
//! may match it. An attempt that fails leaves a watch on each part that it has read, and is queued again when the change
//! log names one. The invariant: a rule would fail again at every instruction that is not in its queue.

use std::num::NonZeroU32;

use rustc_hash::FxHashSet;

use super::builtins;
use super::tree::DecisionTree;
use crate::analysis::Db;
use crate::language::builtins::Builtin;
use crate::spirv::log::{Part, PartMap};
use crate::spirv::{FunctionId, Inst, Module, Op};

/// What is tried at an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Task {
    /// By its place in the stage.
    Rule(u32),
    Simplify,
}

#[derive(Clone, Copy)]
struct Watch {
    task: Task,
    at: Inst,
    /// The next on the same part.
    next: Option<NonZeroU32>,
}

/// How a rule's queue is filled.
#[derive(Clone, Copy)]
pub enum Feed {
    /// By the decision tree.
    Tree,
    /// By a builtin among its preconditions, which is asked about each function that has changed.
    Lister(Builtin),
}

const USUAL_QUEUE: usize = 32;

struct Queue {
    feed: Feed,
    instructions: Vec<Inst>,
    functions: Vec<FunctionId>,
    /// The rule won't run again.
    is_closed: bool,
}

pub struct Worklist<'a> {
    /// Its leaves know a rule by its place in the stage.
    tree: &'a DecisionTree<'a>,
    queues: Vec<Queue>,
    /// For each part, one more than the index of its latest watch.
    watched: PartMap<Option<NonZeroU32>>,
    watches: Vec<Watch>,
    /// The instructions that simplification need not visit, and the functions that have no others.
    simplified: Vec<bool>,
    simplified_functions: FxHashSet<FunctionId>,
    changes: Vec<Part>,
}

impl<'a> Worklist<'a> {
    pub fn new(db: &mut Db, tree: &'a DecisionTree<'a>, feeds: impl Iterator<Item = Feed>) -> Worklist<'a> {
        let queues = feeds
            .map(|feed| Queue { feed, instructions: Vec::new(), functions: Vec::new(), is_closed: false })
            .collect();
        let (watched, watches, simplified, simplified_functions, changes) = Default::default();
        let mut worklist = Worklist { tree, queues, watched, watches, simplified, simplified_functions, changes };
        db.subscribe();
        worklist.queue_all(&db.module);
        worklist
    }

    fn queue_all(&mut self, module: &Module) {
        (self.watched, self.watches, self.simplified, self.simplified_functions) = Default::default();
        self.watches.reserve(2 * module.slot_count().min(1 << 12));
        if self.queues.iter().any(|queue| !queue.is_closed) {
            module.instructions().for_each(|inst| self.dispatch(module, inst));
            module.functions().for_each(|function| self.queue_function(function));
        }
    }

    #[inline]
    fn dispatch(&mut self, module: &Module, inst: Inst) {
        if self.tree.has(module.op(inst)) {
            self.tree.each_rule_for(module, inst, |rule| self.queues[rule].push(inst));
        }
    }

    fn queue_function(&mut self, function: FunctionId) {
        let listed = self.queues.iter_mut().filter(|queue| matches!(queue.feed, Feed::Lister(_)) && !queue.is_closed);
        listed.for_each(|queue| queue.functions.push(function));
    }

    /// Has a task tried at an instruction the next time, whatever changes.
    #[inline]
    pub fn add(&mut self, task: Task, at: Inst, module: &Module) {
        match task {
            Task::Rule(rule) => self.queues[rule as usize].push(at),
            Task::Simplify => {
                self.simplified.get_mut(at.index()).into_iter().for_each(|is_simplified| *is_simplified = false);
                if !self.simplified_functions.is_empty() {
                    module.function(at).inspect(|function| _ = self.simplified_functions.remove(function));
                }
            }
        }
    }

    /// Has a task tried again when one of these parts changes, or the instruction itself.
    pub fn watch(&mut self, task: Task, at: Inst, parts: &[Part]) {
        for &part in parts.iter().filter(|it| !matches!(**it, Part::Instruction(own) | Part::Head(own) if own == at)) {
            let latest = self.watched.entry(part);
            let is_own = |number: NonZeroU32| self.watches[number.get() as usize - 1].is_for(task, at);
            if !latest.is_some_and(is_own) {
                self.watches.push(Watch { task, at, next: *latest });
                *latest = NonZeroU32::new(self.watches.len() as u32);
            }
        }
    }

    /// Queues all that watches a part.
    pub fn wake(&mut self, part: Part, module: &Module) {
        let mut next = if self.watches.is_empty() { None } else { self.watched.entry(part).take() };
        while let Some(watch) = next.map(|number| self.watches[number.get() as usize - 1]) {
            self.add(watch.task, watch.at, module);
            next = watch.next;
        }
    }

    /// Catches up with the change log.
    pub fn update(&mut self, db: &mut Db) {
        let mut changes = std::mem::take(&mut self.changes);
        db.take_changes(&mut changes);
        let module = &db.module;
        if changes.iter().any(|part| matches!(part, Part::Globals)) {
            changes.clear();
            self.queue_all(module);
        }
        for part in changes.drain(..) {
            self.wake(part, module);
            match part {
                Part::Instruction(inst) if module.is_present(inst) => {
                    self.dispatch(module, inst);
                    self.add(Task::Simplify, inst, module);
                }
                Part::Code(function) => self.queue_function(function),
                _ => {}
            }
        }
        self.changes = changes;
    }

    /// Empties a rule's queue. The instructions come in the module's order.
    pub fn take(&mut self, db: &Db, rule: usize, runs_again: bool) -> Vec<Inst> {
        debug_assert!(db.module.changes.is_empty(), "the worklist has heard of every change");
        let queue = &mut self.queues[rule];
        queue.is_closed = !runs_again;
        let mut places = std::mem::take(&mut queue.instructions);
        if let Feed::Lister(builtin) = queue.feed {
            queue.functions.sort_unstable();
            queue.functions.dedup();
            let functions = queue.functions.drain(..).filter(|&function| db.module.op_of(function) == Op::Function);
            functions.for_each(|function| builtins::list_places(builtin, db, function, &mut places));
        }
        places.retain(|&inst| db.module.is_present(inst));
        db.module.sort(&mut places);
        places
    }

    /// Whether simplification must visit a function. From now on it needn't, until something changes.
    pub fn take_function(&mut self, function: FunctionId) -> bool {
        self.simplified_functions.insert(function)
    }

    /// The same for an instruction.
    #[inline]
    pub fn take_instruction(&mut self, inst: Inst) -> bool {
        if self.simplified.len() <= inst.index() {
            self.simplified.resize((inst.index() + 1).next_multiple_of(1024), false);
        }
        !std::mem::replace(&mut self.simplified[inst.index()], true)
    }
}

impl Queue {
    #[inline]
    fn push(&mut self, inst: Inst) {
        if !self.is_closed && self.instructions.last() != Some(&inst) {
            if self.instructions.is_empty() {
                self.instructions.reserve(USUAL_QUEUE);
            }
            self.instructions.push(inst);
        }
    }
}

impl Watch {
    fn is_for(&self, task: Task, at: Inst) -> bool {
        self.task == task && self.at == at
    }
}
