//! The state of the checker: the program so far, and the variables in sight.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::declared::{Declaration, Progress};
use super::guesses::Recursion;
use super::sorts::Sort;
use crate::language::code::Register;
use crate::language::lazy::Links;
use crate::language::program::Program;
use crate::language::syntax::File;
use crate::language::tree::Slot;
use crate::language::{HelperId, Problem, Purpose, RuleKind, Source, Span, Value};
use crate::semantics::typing::{Solver, Unknown};
use crate::spirv::Op;

/// How many terms a rule may have once its `def`s are expanded.
pub const MAX_TERMS: usize = 2000;

/// How deep terms may nest once `def`s are expanded.
pub const MAX_DEPTH: usize = 200;

pub struct Checker<'a> {
    pub files: &'a [File],
    pub units: &'a [Option<usize>],
    pub links: Arc<Links>,
    /// For each file, what it declares.
    pub declared: Vec<FxHashMap<&'a str, Declaration<'a>>>,

    pub linked: Vec<Export>,
    /// For each `def` and `fn` that has been met, by the place of its name.
    pub progress: FxHashMap<(usize, usize), Progress>,
    pub program: Program,
    pub problems: &'a mut Vec<Problem>,
    pub body: Body<'a>,
    pub purpose: Purpose,
    pub recursion: Recursion,
}

/// A function that a used module exports.
pub struct Export {
    pub file: usize,
    pub name: String,
    pub helper: HelperId,
}

/// The state of checking one rule, `fn` or recursive `def`.
#[derive(Default)]
pub struct Body<'a> {
    pub scope: Scope<'a>,
    /// The file of the item, whose scope a `def` may have left.
    pub home: usize,
    pub kind: Option<RuleKind>,
    /// Whether instructions may be made here. Types and constants may be made anywhere.
    pub builds: bool,
    pub has_built: bool,
    /// It is a test's term, where variables are given types and values names.
    pub is_example: bool,
    pub slots: usize,
    pub terms: usize,
    pub depth: usize,
    pub solver: Solver,
    /// The new instructions, whose types must be settled in the end.
    pub made: Vec<(Op, Unknown, Span)>,
}

/// The variables in sight, and the file whose declarations are.
#[derive(Default)]
pub struct Scope<'a> {
    pub file: usize,
    pub variables: Vec<(&'a str, Binding)>,
    /// Slots to use when these names are next bound: each side of an `|` must put a name in the same one.
    pub reserved: Vec<(&'a str, Slot)>,
}

#[derive(Clone)]
pub enum Binding {
    Slot(Slot, Sort),
    /// Known when the rule loads.
    Value(Value),
}

impl<'a> Checker<'a> {
    pub fn new(
        files: &'a [File],
        units: &'a [Option<usize>],
        sources: Vec<Source>,
        purpose: Purpose,
        problems: &'a mut Vec<Problem>,
    ) -> Checker<'a> {
        let (program, (declared, linked, progress, body)) =
            (Program { sources, ..Program::default() }, Default::default());
        let mut checker = Checker {
            files,
            units,
            links: Arc::default(),
            declared,
            linked,
            progress,
            program,
            problems,
            body,
            purpose,
            recursion: Recursion::default(),
        };
        checker.declare_all();
        checker
    }

    pub fn report(&mut self, problem: Problem) {
        self.problems.push(problem);
    }

    pub fn error(&mut self, span: Span, message: impl Into<String>) {
        self.report(Problem::new(span, message));
    }

    /// Checks something in a body of its own.
    pub fn in_body<T>(&mut self, file: usize, check: impl FnOnce(&mut Self) -> T) -> T {
        let fresh =
            Body { scope: Scope { file, ..Scope::default() }, home: file, depth: self.body.depth, ..Body::default() };
        let outer = std::mem::replace(&mut self.body, fresh);
        let result = check(self);
        self.body = outer;
        result
    }

    /// Checks something whose variables are not seen after it.
    pub fn enclosed<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let visible = self.body.scope.variables.len();
        let reserved = std::mem::take(&mut self.body.scope.reserved);
        let result = check(self);
        self.body.scope.variables.truncate(visible);
        self.body.scope.reserved = reserved;
        result
    }

    /// Checks one term, or gives `otherwise` if the rule has grown past its limits.
    pub fn counted<T>(&mut self, span: Span, otherwise: T, check: impl FnOnce(&mut Self) -> T) -> T {
        if self.body.terms > MAX_TERMS {
            return otherwise;
        }
        self.body.terms += 1;
        if self.body.terms > MAX_TERMS || self.body.depth >= MAX_DEPTH {
            self.body.terms = usize::MAX;
            self.error(
                span,
                format!("with its `def`s expanded, this has over {MAX_TERMS} terms or {MAX_DEPTH} levels"),
            );
            return otherwise;
        }
        self.body.depth += 1;
        let result = check(self);
        self.body.depth -= 1;
        result
    }

    pub fn traced<T>(&self, span: Span, part: T, wrap: fn(Span, Box<T>) -> T) -> T {
        if self.purpose == Purpose::Tracing { wrap(span, Box::new(part)) } else { part }
    }

    pub fn variable(&self, name: &str) -> Option<Binding> {
        self.body.scope.variables.iter().rev().find(|(own, _)| *own == name).map(|entry| entry.1.clone())
    }

    pub fn bind(&mut self, name: &'a str, sort: Sort) -> Slot {
        let reserved = self.body.scope.reserved.iter().find(|(own, _)| *own == name).map(|entry| entry.1);
        let slot = reserved.unwrap_or_else(|| self.fresh_slot());
        // Each `$_` stands alone.
        if &name[1..] != "_" {
            self.body.scope.variables.push((name, Binding::Slot(slot, sort)));
        }
        slot
    }

    pub fn slot_names(&self) -> Vec<(Box<str>, Register)> {
        let in_slot = |(name, binding): &(&str, Binding)| {
            if let Binding::Slot(slot, _) = binding { Some(((*name).into(), Register(*slot as u32))) } else { None }
        };
        self.body.scope.variables.iter().filter_map(in_slot).collect()
    }

    pub fn fresh_slot(&mut self) -> Slot {
        self.body.slots += 1;
        self.body.slots - 1
    }

    /// Checks alternatives. Only the variables that all of them bind are seen afterwards.
    pub fn alternatives<I, T>(
        &mut self,
        items: impl IntoIterator<Item = I>,
        mut check: impl FnMut(&mut Self, I) -> T,
    ) -> Vec<T> {
        let (visible, reserved) = (self.body.scope.variables.len(), self.body.scope.reserved.len());
        let mut common: Option<Vec<(&'a str, Binding)>> = None;
        let mut checked = Vec::new();
        for item in items {
            checked.push(check(self, item));
            let bound = self.body.scope.variables.split_off(visible);
            for (name, binding) in &bound {
                if let Binding::Slot(slot, _) = binding {
                    self.body.scope.reserved.push((name, *slot));
                }
            }
            common.get_or_insert_with(|| bound.clone()).retain(|entry| bound.iter().any(|other| other.0 == entry.0));
        }
        self.body.scope.reserved.truncate(reserved);
        for (name, binding) in common.unwrap_or_default() {
            // The alternatives may give it different types.
            let loosened = match binding {
                Binding::Slot(slot, sort) => Binding::Slot(slot, self.loosen(&sort)),
                value => value,
            };
            self.body.scope.variables.push((name, loosened));
        }
        checked
    }
}
