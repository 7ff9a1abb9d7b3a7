//! What each rewrite of a run did, for those who ask.

use rustc_hash::FxHashMap;

use crate::language::{Problem, Program, RuleId};
use crate::spirv::names::Names;
use crate::spirv::{Inst, Module, disassemble};

/// One rewrite.
#[derive(Clone)]
pub struct Event {
    /// More than one where simplification took several steps.
    pub rules: Vec<RuleId>,
    pub at: Inst,
    /// As it was before.
    pub instruction: String,
}

impl Event {
    pub fn new(rules: &[RuleId], module: &Module, at: Inst, names: &Names) -> Event {
        Event { rules: rules.into(), at, instruction: disassemble::instruction(module, at, names) }
    }

    pub fn names<'a>(&self, program: &'a Program) -> Vec<&'a str> {
        self.rules.iter().map(|&rule| program.rules[rule].name.as_str()).collect()
    }

    /// Points at the rules. `harm` is what they do.
    pub fn problem(&self, program: &Program, harm: &str) -> Option<Problem> {
        let (last, earlier) = self.rules.split_last()?;
        let problem =
            Problem::new(program.rules[*last].span, format!("`{}` {harm}", self.names(program).join("` then `")));
        let problem = problem.label(format!("where it matched `{}`", self.instruction));
        Some(earlier.iter().fold(problem, |problem, &rule| problem.also(program.rules[rule].span, "after this")))
    }
}

pub struct Journal {
    /// Those of the input.
    pub names: Names,
    pub events: Vec<Event>,
    /// The latest event that made, changed or removed each instruction.
    pub authors: FxHashMap<Inst, usize>,
}

impl Journal {
    /// Starts to watch a module.
    pub fn open(module: &mut Module) -> Journal {
        module.record_edited();
        Journal { names: Names::friendly(module), events: Vec::new(), authors: FxHashMap::default() }
    }

    /// Credits the latest event with the edits since the last call.
    pub fn attribute(&mut self, module: &Module) {
        let latest = self.events.len().saturating_sub(1);
        self.authors.extend(module.take_edited().into_iter().map(|inst| (inst, latest)));
    }
}
