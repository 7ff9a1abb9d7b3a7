//! Compiled rules, and the jobs that they do.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use super::error::{Error, ErrorKind};
use super::guard;
use super::modules::{Spirv, read};
use super::options::{Options, environment};
use super::reports::{Applied, Finding, Problem, Variant};
use crate::analysis::Db;
use crate::drivers::fuzz::log::{Log, hash};
use crate::drivers::fuzz::{Limits, fuzz};
use crate::drivers::validity::{Guard, bundled_checks};
use crate::drivers::{Failure, Selection, apply, check, pipeline};
use crate::language::{Program, RuleId, RuleKind, Stage, settings};
use crate::spirv::{Environment, binary};

/// Compiled rules with their options. It is cheap to clone, and any number of threads may use it at once.
#[derive(Clone)]
pub struct RuleSet {
    compiled: Arc<Compiled>,
    options: Arc<Options>,
    pub(crate) environment: Option<Environment>,
}

struct Selections<'a> {
    applying: Selection<'a>,
    fuzzing: Selection<'a>,
}

/// An [`Error`] that a [`Failure`] converts to, which the public type must not show.
struct Cause(Error);

impl From<Failure> for Cause {
    fn from(failure: Failure) -> Cause {
        Cause(Error::of_failure(failure))
    }
}

self_cell::self_cell!(
    struct Compiled {
        owner: Arc<Program>,
        #[covariant]
        dependent: Selections,
    }
);

impl RuleSet {
    /// The same rules with other options, for one call or for many. Nothing is read or compiled again.
    pub fn with(&self, options: &Options) -> Result<RuleSet, Error> {
        let all = Options::clone(&self.options).then(options);
        if options.settings.is_empty() && options.only.is_empty() {
            return RuleSet::of(Arc::clone(&self.compiled), all);
        }
        guard::compiling(|| {
            let compiled = Compiled::try_new(Arc::clone(self.compiled.borrow_owner()), |program| {
                let mut selections = Selections::new(program, &all)?;
                selections.applying.reuse(self.selection());
                Ok(selections)
            });
            RuleSet::of(compiled?.into(), all)
        })
    }

    /// What the command warns of when it loads these rules, such as an option that nothing uses.
    pub fn warnings(&self) -> Vec<Problem> {
        let program = self.compiled.borrow_owner();
        program.warnings.iter().map(|warning| Problem::of(&warning.clone().locate(&program.sources))).collect()
    }

    /// Rewrites a module, as `rewrite apply` does. It fails if a `check` rule finds an error, or if a `required` rule
    /// leaves a match alone. In [strict](Options::strict) mode it also fails if any rule does, or makes the module invalid.
    pub fn apply<M: Spirv + ?Sized>(&self, module: &M) -> Result<Applied<M::Output>, Error> {
        guard::running(|| self.apply_to::<M>(self.db(module)?, || self.db(module)))
    }

    /// Rewrites the stages of one graphics pipeline, as `rewrite apply --pipeline` does. They may come in any order, and
    /// the results are in the same. It fails as a whole if it fails for one.
    pub fn apply_pipeline<M: Spirv + ?Sized>(&self, stages: &[&M]) -> Result<Vec<Applied<M::Output>>, Error> {
        let modules = stages;
        guard::running(|| {
            let read = |(index, stage): (usize, &&M)| self.db(*stage).map_err(|error| error.in_stage(index));
            let mut stages: Vec<Db> = stages.iter().enumerate().map(read).collect::<Result<_, _>>()?;
            link(&mut stages)?;
            let apply = |(index, db): (usize, Db)| {
                let pipeline = db.pipeline.clone();
                let again = || {
                    let mut db = self.db(modules[index])?;
                    db.pipeline.clone_from(&pipeline);
                    Ok(db)
                };
                self.apply_to::<M>(db, again).map_err(|error| error.in_stage(index))
            };
            stages.into_iter().enumerate().map(apply).collect()
        })
    }

    /// `input` gives the same module again.
    pub(crate) fn apply_to<M: Spirv + ?Sized>(
        &self,
        db: Db,
        input: impl Fn() -> Result<Db, Error>,
    ) -> Result<Applied<M::Output>, Error> {
        let (applied, findings) = self.run(db, input, false)?;
        self.conclude::<M>(applied, findings)
    }

    /// Applies the rules, and gives all that is to be said against the result.
    pub(crate) fn run(
        &self,
        mut db: Db,
        input: impl Fn() -> Result<Db, Error>,
        keeps_journal: bool,
    ) -> Result<(apply::Applied, Vec<Finding>), Error> {
        let (selection, seed) = (self.selection(), self.options.seed.unwrap_or_default());
        let is_strict = self.options.is_strict.unwrap_or_default();
        let guard = Guard { selection, seed, is_on: self.options.checks.unwrap_or(true), is_strict, allowed: &[] };
        guard.prepare(&mut db);
        let mut applied = apply::apply(selection, db, seed, keeps_journal).map_err(Error::of_failure)?;
        let breaches = guard.review(&mut applied, || input().map_err(Cause)).map_err(|Cause(error)| error)?;
        let omitted = |omission| Finding::of_omission(omission, selection.program, is_strict);
        let mut warnings = Vec::from_iter(applied.tally.omissions.iter().map(omitted));
        warnings.extend(Finding::all(&applied.findings, selection.program, &applied.db.module));
        if !breaches.is_empty() {
            let findings = Vec::from_iter(breaches.into_iter().map(|it| it.finding));
            warnings.extend(Finding::all(&findings, bundled_checks().program, &applied.db.module));
        }
        Ok((applied, warnings))
    }

    /// Accepts the result of a run, or refuses it.
    pub(crate) fn conclude<M: Spirv + ?Sized>(
        &self,
        applied: apply::Applied,
        warnings: Vec<Finding>,
    ) -> Result<Applied<M::Output>, Error> {
        if warnings.iter().any(|it| it.is_error) {
            return Err(Error::refusing(warnings));
        }
        applied.refusal.map_or(Ok(()), |refusal| Err(Error::of_failure(refusal)))?;
        let mut fired = BTreeMap::new();
        for (&rule, count) in &applied.tally.fired {
            *fired.entry(self.selection().program.rules[rule].name.clone()).or_default() += count;
        }
        let module = M::from_words(binary::to_words(&applied.db.module))?;
        Ok(Applied { module, fired, warnings, records: applied.tally.records })
    }

    /// What the `check` rules find in a module, in its order.
    pub fn check<M: Spirv + ?Sized>(&self, module: &M) -> Result<Vec<Finding>, Error> {
        guard::running(|| {
            let (selection, db) = (self.selection(), self.db(module)?);
            let findings = check::run(selection, &db, &[Some(Stage::First), None]).map_err(Error::of_failure)?;
            Ok(Finding::all(&findings, selection.program, &db.module))
        })
    }

    /// Makes a variant by up to `steps` of the `mutate` rules, as `rewrite fuzz` does.
    pub fn fuzz<M: Spirv + ?Sized>(&self, module: &M, seed: u64, steps: usize) -> Result<Variant<M::Output>, Error> {
        guard::running(|| {
            let (selection, db) = (&self.compiled.borrow_dependent().fuzzing, self.db(module)?);
            let (input, limits) = (hash(&binary::to_bytes(&db.module)), Limits { steps, growth: Limits::USUAL_GROWTH });
            let (variant, _) = fuzz(selection, db, seed, limits).map_err(Error::of_failure)?;
            let result = &variant.db.module;
            let log = Log::new(selection, &variant, seed, [input, hash(&binary::to_bytes(result))]).to_json();
            Ok(Variant { module: M::from_words(binary::to_words(result))?, log: String::from_utf8_lossy(&log).into() })
        })
    }

    pub(super) fn new(program: Arc<Program>, options: Options) -> Result<RuleSet, Error> {
        RuleSet::of(Compiled::try_new(program, |program| Selections::new(program, &options))?.into(), options)
    }

    fn of(compiled: Arc<Compiled>, options: Options) -> Result<RuleSet, Error> {
        Ok(RuleSet { compiled, environment: environment(options.environment.as_deref())?, options: options.into() })
    }

    pub(crate) fn selection(&self) -> &Selection<'_> {
        &self.compiled.borrow_dependent().applying
    }

    pub(super) fn db<M: Spirv + ?Sized>(&self, module: &M) -> Result<Db, Error> {
        Ok(Db::new(read(module, self.environment)?, self.environment))
    }
}

/// Makes the modules the stages of one pipeline.
pub fn link(stages: &mut [Db]) -> Result<(), Error> {
    pipeline::link(stages).map_err(|it| ErrorKind::Module.saying(it.reason).in_stage(it.index))
}

impl<'a> Selections<'a> {
    fn new(program: &'a Program, Options { settings, only, .. }: &Options) -> Result<Selections<'a>, Error> {
        let unsuited = |why: String| ErrorKind::Options.saying(why);
        let mut values = settings::Options::defaults(program);
        values.set_all(program, settings).map_err(unsuited)?;
        let mutates = |id: RuleId| {
            let rule = &program.rules[id];
            rule.kind == RuleKind::Mutate && (only.is_empty() || only.contains(&rule.name))
        };
        Ok(Selections {
            applying: Selection::new(program, values.clone(), only).map_err(unsuited)?,
            fuzzing: Selection::of(program, values, mutates),
        })
    }
}

impl fmt::Debug for RuleSet {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_set().entries(self.compiled.borrow_owner().rules.iter().map(|rule| &rule.name)).finish()
    }
}
