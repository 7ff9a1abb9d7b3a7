//! Finding rule files, and setting their options.

use std::path::PathBuf;

use miette::{Result, miette};

use super::arguments::{Common, Judging};
use super::console::Console;
use crate::drivers::Selection;
use crate::drivers::validity::bundled_checks;
use crate::files::{resolve, source, sources};
use crate::language::program::Rule;
use crate::language::settings::Options;
use crate::language::{self, Program, Purpose, RuleKind, Source};

/// Compiles the rules that each path names, in that order, and shows their warnings.
pub fn compile<'a>(
    paths: impl IntoIterator<Item = &'a PathBuf>,
    purpose: Purpose,
    console: &Console,
) -> Result<Program> {
    let program = compile_sources(sources(paths, purpose == Purpose::Testing)?, purpose)?;
    warn(&program, console);
    Ok(program)
}

pub fn compile_sources(sources: Vec<Source>, purpose: Purpose) -> Result<Program> {
    Ok(language::compile(sources, &resolve, purpose)?)
}

pub fn warn(program: &Program, console: &Console) {
    program.warnings.iter().for_each(|it| console.remark_on(&it.clone().locate(&program.sources)));
}

/// All their `mutate` rules are on, and no two rules may share a name, since a log knows them by that.
pub fn mutation_sources(paths: &[PathBuf]) -> Result<Vec<Source>> {
    Ok(sources(paths, false)?.into_iter().map(|source| Source { is_named: true, group: 0, ..source }).collect())
}

pub fn options(program: &Program, common: &Common) -> Result<Options> {
    let mut options = Options::defaults(program);
    for path in &common.options {
        let source = source(path).map_err(|why| miette!("can't read the options `{}`: {why}", path.display()))?;
        options.read(program, source).map_err(|error| *error)?;
    }
    options.set_all(program, &common.set).map_err(miette::Report::msg)?;
    Ok(options)
}

pub fn select<'a>(program: &'a Program, common: &Common) -> Result<Selection<'a>> {
    Selection::new(program, options(program, common)?, &common.only).map_err(miette::Report::msg)
}

/// The same with further settings, and without the checks that are allowed. Those may be bundled ones, which follow
/// users' rules.
pub fn select_judged<'a>(
    program: &'a Program,
    common: &Common,
    judging: &Judging,
    settings: &[(String, String)],
) -> Result<Selection<'a>> {
    for name in judging.allow.iter().filter(|name| bundled_checks().program.rule_named(name).is_none()) {
        program.check_names(std::slice::from_ref(name)).map_err(miette::Report::msg)?;
        if !program.rules.iter().any(|it| it.name == *name && it.kind == RuleKind::Check) {
            return Err(miette!("`{name}` is no `check`, so it can't be allowed"));
        }
    }
    let mut options = options(program, common)?;
    options.set_all(program, settings).map_err(miette::Report::msg)?;
    let mut selection = Selection::new(program, options, &common.only).map_err(miette::Report::msg)?;
    selection.allow(&judging.allow);
    Ok(selection)
}

/// All the rules, or those that `--only` names.
pub fn named<'a>(program: &'a Program, common: &Common) -> Result<Vec<&'a Rule>> {
    program.check_names(&common.only).map_err(miette::Report::msg)?;
    Ok(program.rules.iter().filter(|rule| common.only.is_empty() || common.only.contains(&rule.name)).collect())
}
