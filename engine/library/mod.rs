//! The public interface.

mod builder;
mod modules;
mod reports;

use std::collections::BTreeMap;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use miette::Report;

use crate::analysis::Db;
use crate::drivers::fuzz::log::{Log, hash};
use crate::drivers::fuzz::{Limits, fuzz};
use crate::drivers::{Selection, apply, check, load};
use crate::language::{Program, Stage};
use crate::spirv::{Environment, binary};

pub use builder::Builder;
pub use modules::Spirv;
pub use reports::{Error, Finding};

/// Running rules recurses only on nested lists and `fn`s, which are limited to fit in this.
const RUNNING_STACK: usize = 1 << 20;

/// Compiled rules with their options. It is cheap to clone, and any number of threads may use it at once.
#[derive(Clone)]
pub struct RuleSet {
    compiled: Arc<Compiled>,
    environment: Option<Environment>,
    is_strict: bool,
}

struct Selections<'a> {
    applying: Selection<'a>,
    fuzzing: Selection<'a>,
}

self_cell::self_cell!(
    struct Compiled {
        owner: Program,
        #[covariant]
        dependent: Selections,
    }
);

/// What [`RuleSet::apply`] gives.
#[derive(Debug)]
#[non_exhaustive]
pub struct Applied<M> {
    /// The result.
    pub module: M,
    /// How often each rule fired, by its name.
    pub fired: BTreeMap<String, u64>,
    /// The matches that a `rule` left alone, the `repeated` rules that never settled, and what `check` rules warn of.
    pub warnings: Vec<Finding>,
}

/// What [`RuleSet::fuzz`] gives.
#[derive(Debug)]
#[non_exhaustive]
pub struct Variant<M> {
    /// A module that computes the same as the input.
    pub module: M,
    /// The JSON that `rewrite replay` and `rewrite shrink` take.
    pub log: String,
}

impl RuleSet {
    /// Starts with no rules.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// Rewrites a module, as `rewrite apply` does. It fails if a `check` rule finds an error, or if a match is left
    /// alone by a `required` rule or in [strict](Builder::strict) mode.
    pub fn apply<M: Spirv + ?Sized>(&self, module: &M) -> Result<Applied<M::Output>, Error> {
        guarded(RUNNING_STACK, || {
            let selection = &self.compiled.borrow_dependent().applying;
            let applied = apply::apply(selection, self.db(module)?, 0, false)?;
            let omitted = |omission| Finding::of_omission(omission, selection.program, self.is_strict);
            let mut warnings = Vec::from_iter(applied.tally.omissions.iter().map(omitted));
            warnings.extend(Finding::all(&applied.findings, selection.program, &applied.db.module));
            if warnings.iter().any(|it| it.is_error) {
                return Err(reports::Rejection(warnings).into());
            }
            let mut fired = BTreeMap::new();
            for (&rule, count) in &applied.tally.fired {
                *fired.entry(selection.program.rules[rule].name.clone()).or_default() += count;
            }
            Ok(Applied { module: M::from_words(binary::to_words(&applied.db.module))?, fired, warnings })
        })
    }

    /// What the `check` rules find in a module, in its order.
    pub fn check<M: Spirv + ?Sized>(&self, module: &M) -> Result<Vec<Finding>, Error> {
        guarded(RUNNING_STACK, || {
            let (selection, db) = (&self.compiled.borrow_dependent().applying, self.db(module)?);
            let findings = check::run(selection, &db, &[Some(Stage::First), None])?;
            Ok(Finding::all(&findings, selection.program, &db.module))
        })
    }

    /// Makes a variant by up to `steps` of the `mutate` rules, as `rewrite fuzz` does.
    pub fn fuzz<M: Spirv + ?Sized>(&self, module: &M, seed: u64, steps: usize) -> Result<Variant<M::Output>, Error> {
        guarded(RUNNING_STACK, || {
            let (selection, db) = (&self.compiled.borrow_dependent().fuzzing, self.db(module)?);
            let input = hash(&binary::to_bytes(&db.module));
            let (variant, _) = fuzz(selection, db, seed, Limits { steps, growth: Limits::USUAL_GROWTH })?;
            let result = &variant.db.module;
            let log = Log::new(selection, &variant, seed, [input, hash(&binary::to_bytes(result))]).to_json();
            Ok(Variant { module: M::from_words(binary::to_words(result))?, log: String::from_utf8_lossy(&log).into() })
        })
    }

    fn db<M: Spirv + ?Sized>(&self, module: &M) -> miette::Result<Db> {
        let read =
            binary::read(module.to_words()).map_err(Into::into).and_then(|it| load::suited(it, self.environment));
        Ok(Db::new(read.map_err(|error| Report::new(error).wrap_err("can't read the module"))?, self.environment))
    }
}

impl fmt::Debug for RuleSet {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_set().entries(self.compiled.borrow_owner().rules.iter().map(|rule| &rule.name)).finish()
    }
}

/// Runs a job that may take `stack` bytes. It gets a stack of its own only if the caller has less left.
fn guarded<T>(stack: usize, job: impl FnOnce() -> miette::Result<T>) -> Result<T, Error> {
    let outcome = catch_unwind(AssertUnwindSafe(|| stacker::maybe_grow(stack, stack, job)));
    outcome
        .unwrap_or_else(|_| Err(miette::miette!("internal error; please report it with this input")))
        .map_err(Error::new)
}
