//! Holding the result of `apply` to the standard that its input met.
//!
//! Users' rules are followed by the bundled checks, on what their edits affect. Only if that finds something is the
//! input looked at, to learn its environment, the relaxations that it needs, and the faults that it came with.

use std::sync::LazyLock;

use enumerants::Capability;

use super::apply::Applied;
use super::blame::{MOST_BLAMED, blame};
use super::check::{self, Finding, recurs};
use super::journal::Event;
use super::{Failure, Selection};
use crate::analysis::Db;
use crate::analysis::affected::affected;
use crate::language::settings::Options;
use crate::language::{self, Program, RuleId, Severity, Value};
use crate::spirv::Environment;

pub fn bundled_checks() -> &'static Selection<'static> {
    static PROGRAM: LazyLock<Program> = LazyLock::new(|| language::compile_bundled("check"));
    static CHECKS: LazyLock<Selection> =
        LazyLock::new(|| Selection::of(&PROGRAM, Options::defaults(&PROGRAM), |_| true));
    &CHECKS
}

/// How a result is held to its input.
#[derive(Clone, Copy)]
pub struct Guard<'a> {
    pub selection: &'a Selection<'a>,
    pub seed: u64,
    /// Whether users' rules are followed by the bundled checks.
    pub is_on: bool,
    /// Whether what those find is an error.
    pub is_strict: bool,
    /// The names of checks that are left out.
    pub allowed: &'a [String],
}

/// A fault that the rules have brought. Its `rule` is one of the [`bundled_checks`].
pub struct Breach {
    pub finding: Finding,
    /// The rules that are to blame, if they were looked for.
    pub rules: Vec<String>,
}

/// The faults that an input has under the least relaxations that help it.
struct Standard<'a> {
    checks: Selection<'a>,
    faults: Vec<Finding>,
}

impl Guard<'_> {
    /// To be called before the rules run.
    pub fn prepare(&self, db: &mut Db) {
        let program = self.selection.program;
        if self.is_on && program.sources.iter().any(|it| it.is_asked_for && !it.is_bundled()) {
            db.module.record_touches();
        }
    }

    /// Drops the findings that call the result `invalid` for what its input had, and gives what users' rules broke.
    pub fn review<E: From<Failure>>(
        &self,
        applied: &mut Applied,
        input: impl Fn() -> Result<Db, E>,
    ) -> Result<Vec<Breach>, E> {
        let program = self.selection.program;
        let is_users = |&rule: &RuleId| !program.sources[program.rules[rule].span.file].is_bundled();
        let has_users_rewrites = applied.tally.fired.keys().any(is_users);
        if applied.findings.iter().any(|it| it.is_invalid) {
            let input = input()?;
            let standard = Standard::of(self.selection, &input)?;
            applied.findings.retain(|it| !it.is_invalid);
            // What bundled rules make of an invalid module may be invalid in another way.
            if standard.faults.is_empty() || has_users_rewrites {
                applied
                    .findings
                    .extend(standard.new_faults(&input, &applied.db)?.into_iter().filter(|it| it.is_invalid));
            }
        }
        if !self.is_on || !has_users_rewrites || applied.refusal.is_some() || applied.has_errors() {
            return Ok(Vec::new());
        }
        let stated = applied.db.environment;
        let breaches = self.breaches(applied, input);
        applied.db.environment = stated;
        breaches
    }

    fn breaches<E: From<Failure>>(
        &self,
        applied: &mut Applied,
        input: impl Fn() -> Result<Db, E>,
    ) -> Result<Vec<Breach>, E> {
        let (result, stated) = (&mut applied.db, applied.tally.rewrites);
        let (environments, module) = (environments(result), &result.module);
        let places = module.touches().filter(|_| result.is_incremental).and_then(|all| affected(module, all));
        result.environment = environments[0];
        if check::run_at(bundled_checks(), result, &[None], places)?.is_empty() {
            return Ok(Vec::new());
        }
        let (mut input, checks) = (input()?, self.checks());
        let own = input.environment;
        let mut standard = None;
        for environment in environments {
            input.environment = environment;
            if standard.insert(Standard::of(&checks, &input)?).faults.is_empty() {
                break;
            }
        }
        let Some(standard) = standard else { return Ok(Vec::new()) };
        result.environment = std::mem::replace(&mut input.environment, own);
        let held = Db::new(input.module.clone(), result.environment);
        let breach = |(number, finding): (usize, Finding)| {
            let has_it = |db: &mut Db| -> Result<bool, E> {
                db.environment = held.environment;
                Ok(recurs(&standard.checks, db, &finding))
            };
            let event = (number < MOST_BLAMED).then(|| blame(self.selection, &input, self.seed, stated, has_it));
            Ok(self.breach(event.transpose()?.flatten(), finding))
        };
        standard.new_faults(&held, result)?.into_iter().enumerate().map(breach).collect()
    }

    /// The bundled checks, with any settings that the rules have for options of the same names.
    fn checks(&self) -> Selection<'static> {
        let program = bundled_checks().program;
        let mut options = Options::defaults(program);
        for (own, value) in self.selection.program.options.iter().zip(&self.selection.options.values) {
            let same = program.options.iter().position(|it| it.name == own.name && it.ty == own.ty);
            same.into_iter().for_each(|index| options.values[index] = value.clone());
        }
        Selection::of(program, options, |rule| !self.allowed.contains(&program.rules[rule].name))
    }

    fn breach(&self, event: Option<Event>, finding: Finding) -> Breach {
        let rules = Vec::from_iter(event.iter().flat_map(|it| it.names(self.selection.program)).map(String::from));
        let cause = event.map_or("the rules made the module invalid".into(), |event| {
            format!("`{}` made the module invalid where it matched `{}`", rules.join("` then `"), event.instruction)
        });
        let severity = if self.is_strict { Severity::Error } else { Severity::Warning };
        Breach { finding: Finding { severity, message: format!("{cause}: {}", finding.message), ..finding }, rules }
    }
}

/// The stated environment, or else those that a module may be meant for, from the strictest.
fn environments(db: &Db) -> Vec<Option<Environment>> {
    let may_be_vulkan = db.environment.is_none() && !db.features.has(Capability::Kernel);
    let vulkans = Environment::vulkans(db.module.version).filter(|_| may_be_vulkan);
    vulkans.map(Some).chain([db.environment]).collect()
}

impl<'a> Standard<'a> {
    /// Turns on each switch, in the order of their declarations, that does away with some fault.
    fn of(selection: &Selection<'a>, input: &Db) -> Result<Standard<'a>, Failure> {
        let errors = |checks: &Selection| -> Result<Vec<Finding>, Failure> {
            Ok(check::run(checks, input, &[None])?.into_iter().filter(|it| it.severity == Severity::Error).collect())
        };
        let mut faults = errors(selection)?;
        let mut checks = selection.checks_with(selection.options.clone());
        for index in 0..checks.options.values.len() {
            if !faults.is_empty() && matches!(checks.options.values[index], Value::Bool(false)) {
                let mut options = checks.options.clone();
                options.values[index] = Value::Bool(true);
                let relaxed = selection.checks_with(options);
                if !faults.iter().all(|fault| recurs(&relaxed, input, fault)) {
                    faults = errors(&relaxed)?;
                    checks = relaxed;
                }
            }
        }
        Ok(Standard { checks, faults })
    }

    fn new_faults(&self, input: &Db, result: &Db) -> Result<Vec<Finding>, Failure> {
        // Where rules have replaced a faulty instruction, its fault may have moved to the new ones.
        let mut moved =
            Vec::from_iter(self.faults.iter().filter(|it| !result.module.is_present(it.at)).map(|it| it.rule));
        moved.sort_unstable();
        let mut found = check::run(&self.checks, result, &[None])?;
        found.retain(|it| moved.binary_search(&it.rule).is_err() && !recurs(&self.checks, input, it));
        Ok(found)
    }
}
