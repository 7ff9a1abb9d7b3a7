//! What a `rule` said and did not do: the matches that it left alone, and those that it would have gone on with.

use crate::analysis::Db;
use crate::execution::plan::Skip;
use crate::language::{Duty, Problem, Program, RuleId};
use crate::spirv::lines::SourceLine;
use crate::spirv::names::Names;
use crate::spirv::{Inst, disassemble};

/// How many places are kept for each rule and reason. The tally counts them all.
pub const MOST_PLACES: u64 = 10;

/// The module goes on changing, so the place is kept as text.
pub struct Omission {
    pub rule: RuleId,
    pub reason: Skip,
    pub instruction: String,
    /// How many instructions came before it in the input, unless a rule made it.
    pub position: Option<usize>,
    pub source: Option<SourceLine>,
}

impl Omission {
    pub fn new(rule: RuleId, reason: Skip, db: &Db, at: Inst) -> Omission {
        let module = &db.module;
        let instruction = disassemble::instruction(module, at, &db.get::<Names>(()));
        let position = module.is_original(at).then(|| module.position(at));
        Omission { rule, reason, instruction, position, source: module.source_line(at) }
    }

    /// Whether the module is refused for it.
    pub fn is_error(&self, program: &Program, is_strict: bool) -> bool {
        is_strict || program.rules[self.rule].duty == Some(Duty::Required)
    }

    pub fn message(&self, program: &Program) -> String {
        let verb = if self.reason == Skip::Unsettled { "never settled" } else { "left a match alone" };
        format!("`{}` {verb}: {}", program.rules[self.rule].name, self.reason)
    }

    /// Points at the rule. `module` is the name of the input.
    pub fn problem(&self, program: &Program, module: &str, is_strict: bool) -> Problem {
        let place = self
            .position
            .map_or("an instruction that a rule made in".into(), |it| format!("instruction {} of", it + 1));
        let source = self.source.as_ref().map_or(String::new(), |it| format!(", from {}:{}", it.file, it.line));
        let problem = Problem::new(program.rules[self.rule].span, self.message(program))
            .help(format!("it matched `{}`, {place} `{module}`{source}", self.instruction));
        if self.is_error(program, is_strict) { problem } else { problem.warning() }
    }
}
