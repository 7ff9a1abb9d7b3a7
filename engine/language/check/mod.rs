//! Syntax trees to a [`Program`]: resolves names, checks operands against the grammar, and infers types.
//!
//! Checking goes on after a mistake, with `Sort::Any` standing for what is unknown, so one run finds them all.

mod calls;
mod conditions;
mod control;
mod declarations;
mod expressions;
mod instructions;
mod link;
mod linked;
mod operands;
mod patterns;
mod rules;
mod sorts;
mod tests;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use self::declarations::{Declaration, Progress};
use self::sorts::Sort;
use super::code::Register;
use super::lazy::Links;
use super::program::Program;
use super::syntax::{File, ItemKind, Term};
use super::tree::Slot;
use super::{Problem, Purpose, RuleKind, Source, Span, Value};
use crate::semantics::typing::{Solver, Unknown};
use crate::spirv::Op;

/// How many terms a rule may have once its `def`s are expanded.
const MAX_TERMS: usize = 2000;
/// How deep terms may nest once `def`s are expanded.
const MAX_DEPTH: usize = 200;

/// `units` has that of each source that is linked.
pub fn program(
    files: &[File],
    units: &[Option<usize>],
    sources: Vec<Source>,
    purpose: Purpose,
    problems: &mut Vec<Problem>,
) -> Program {
    let active: Vec<bool> = sources.iter().map(|source| source.is_asked_for).collect();
    let mut checker = Checker::new(files, units, sources, purpose, problems);
    for (file, items) in files.iter().map(|file| &file.items).enumerate() {
        if let Some(unit) = units[file] {
            checker.program.rules.extend(active[file].then(|| link::rules(unit, &checker.links)).into_iter().flatten());
            continue;
        }
        for item in items {
            match &item.kind {
                ItemKind::Rule(rule) if active[file] || purpose == Purpose::Testing => checker.rule(file, item, rule),
                ItemKind::Test(test) if active[file] && !matches!(purpose, Purpose::Fuzzing | Purpose::Replaying) => {
                    checker.test(file, item, test)
                }
                _ => {}
            }
        }
    }
    checker.report_duplicate_rules();
    checker.check_unused_declarations();
    checker.program
}

/// The value of a term that is written out, away from any declaration.
pub fn literal(term: &Term) -> Result<Value, Problem> {
    let (files, mut problems) = ([File::default()], Vec::new());
    let value =
        Checker::new(&files, &[None], vec![Source::new("", "")], Purpose::Running, &mut problems).constant(term);
    problems.into_iter().next().map_or(Ok(value.unwrap_or_default()), Err)
}

struct Checker<'a> {
    files: &'a [File],
    units: &'a [Option<usize>],
    links: Arc<Links>,
    /// For each file, what it declares.
    declared: Vec<FxHashMap<&'a str, Declaration<'a>>>,
    /// The functions that used modules export, by file and name, as helpers.
    linked: Vec<(usize, String, usize)>,
    /// For each `def` and `fn` that has been met, by the place of its name.
    progress: FxHashMap<(usize, usize), Progress>,
    program: Program,
    problems: &'a mut Vec<Problem>,
    body: Body<'a>,
    purpose: Purpose,
}

/// The state of checking one rule, `fn` or recursive `def`.
#[derive(Default)]
struct Body<'a> {
    scope: Scope<'a>,
    kind: Option<RuleKind>,
    /// Whether instructions may be made here. Types and constants may be made anywhere.
    builds: bool,
    has_built: bool,
    /// It is a test's term, where variables are given types and values names.
    is_example: bool,
    slots: usize,
    terms: usize,
    depth: usize,
    solver: Solver,
    /// The new instructions, whose types must be settled in the end.
    made: Vec<(Op, Unknown, Span)>,
}

/// The variables in sight, and the file whose declarations are.
#[derive(Default)]
struct Scope<'a> {
    file: usize,
    variables: Vec<(&'a str, Binding)>,
    /// Slots to use when these names are next bound: each side of an `|` must put a name in the same one.
    reserved: Vec<(&'a str, Slot)>,
}

#[derive(Clone)]
enum Binding {
    Slot(Slot, Sort),
    /// Known when the rule loads.
    Value(Value),
}

impl<'a> Checker<'a> {
    fn new(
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
        };
        checker.declare_all();
        checker
    }

    fn report(&mut self, problem: Problem) {
        self.problems.push(problem);
    }

    fn error(&mut self, span: Span, message: impl Into<String>) {
        self.report(Problem::new(span, message));
    }

    /// Checks something in a body of its own.
    fn in_body<T>(&mut self, file: usize, check: impl FnOnce(&mut Self) -> T) -> T {
        let fresh = Body { scope: Scope { file, ..Scope::default() }, depth: self.body.depth, ..Body::default() };
        let outer = std::mem::replace(&mut self.body, fresh);
        let result = check(self);
        self.body = outer;
        result
    }

    /// Checks something whose variables are not seen after it.
    fn enclosed<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let visible = self.body.scope.variables.len();
        let reserved = std::mem::take(&mut self.body.scope.reserved);
        let result = check(self);
        self.body.scope.variables.truncate(visible);
        self.body.scope.reserved = reserved;
        result
    }

    /// Checks one term, or gives `otherwise` if the rule has grown past its limits.
    fn counted<T>(&mut self, span: Span, otherwise: T, check: impl FnOnce(&mut Self) -> T) -> T {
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

    fn traced<T>(&self, span: Span, part: T, wrap: fn(Span, Box<T>) -> T) -> T {
        if self.purpose == Purpose::Tracing { wrap(span, Box::new(part)) } else { part }
    }

    fn variable(&self, name: &str) -> Option<Binding> {
        self.body.scope.variables.iter().rev().find(|entry| entry.0 == name).map(|entry| entry.1.clone())
    }

    fn bind(&mut self, name: &'a str, sort: Sort) -> Slot {
        let reserved = self.body.scope.reserved.iter().find(|entry| entry.0 == name).map(|entry| entry.1);
        let slot = reserved.unwrap_or_else(|| self.fresh_slot());
        // Each `$_` stands alone.
        if &name[1..] != "_" {
            self.body.scope.variables.push((name, Binding::Slot(slot, sort)));
        }
        slot
    }

    fn slot_names(&self) -> Vec<(Box<str>, Register)> {
        let in_slot = |(name, binding): &(&str, Binding)| {
            if let Binding::Slot(slot, _) = binding { Some(((*name).into(), Register(*slot as u32))) } else { None }
        };
        self.body.scope.variables.iter().filter_map(in_slot).collect()
    }

    fn fresh_slot(&mut self) -> Slot {
        self.body.slots += 1;
        self.body.slots - 1
    }

    /// Checks alternatives. Only the variables that all of them bind are seen afterwards.
    fn alternatives<I, T>(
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
