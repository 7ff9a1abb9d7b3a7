//! Syntax trees to a [`Program`]: resolves names, checks operands against the grammar, and infers types.
//!
//! Checking goes on after a mistake, with `Sort::Any` standing for what is unknown, so one run finds them all.

mod agreement;
mod builtin_calls;
mod calls;
mod checker;
mod conditions;
mod control;
mod declarations;
mod declared;
mod expressions;
mod guesses;
mod instructions;
mod link;
mod linked;
mod operands;
mod patterns;
mod records;
mod recursion;
mod rules;
mod sorts;
mod tests;

use self::checker::Checker;
use super::program::Program;
use super::syntax::{File, ItemKind, Term};
use super::{Problem, Purpose, Source, Value};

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
