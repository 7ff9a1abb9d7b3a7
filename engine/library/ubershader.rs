//! A module that is prepared once, and specialised any number of times.

use std::fmt;
use std::sync::Arc;

use super::error::{Error, ErrorKind};
use super::guard;
use super::modules::Spirv;
use super::reports::Applied;
use super::rule_set::RuleSet;
use crate::drivers::specialize::{self, Unspecialized};
use crate::specializing::{Setting, Settings, Template};

/// A module from which variants are made. It is cheap to clone, and any number of threads may use it at once.
#[derive(Clone)]
pub struct Ubershader {
    template: Arc<Template>,
    rules: RuleSet,
}

/// Values for specialisation constants. Of several for one constant, the last counts.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Constants(Settings);

impl RuleSet {
    /// Prepares a module for [`Ubershader::specialize`], which applies these rules to each variant.
    pub fn prepare<M: Spirv + ?Sized>(&self, module: &M) -> Result<Ubershader, Error> {
        guard::running(|| Ok(Ubershader { template: Template::new(self.db(module)?).into(), rules: self.clone() }))
    }
}

impl Ubershader {
    /// Makes a variant, as `rewrite specialize` does. A value that would make it invalid is
    /// [refused](ErrorKind::Refused).
    pub fn specialize(&self, constants: &Constants) -> Result<Applied<Vec<u32>>, Error> {
        let error = |cause| match cause {
            Unspecialized::Setting(_) => ErrorKind::Options.because(cause),
            Unspecialized::Invalid(_) => ErrorKind::Refused.because(cause),
            Unspecialized::Failure(failure) => Error::of_failure(failure),
        };
        guard::running(|| {
            let variant = || specialize::variant(&self.template, &constants.0, self.rules.environment).map_err(error);
            self.rules.apply_to::<[u32]>(variant()?, variant)
        })
    }
}

impl Constants {
    /// Leaves each constant at its default.
    pub fn new() -> Constants {
        Constants::default()
    }

    /// Sets the constant with that `SpecId` or name, as `--constant` does. The module must have it.
    pub fn set(mut self, constant: impl ToString, value: impl ToString) -> Constants {
        self.0.values.push(Setting::Text { constant: constant.to_string(), value: value.to_string() });
        self
    }

    /// Sets one as an entry of a `VkSpecializationInfo` does: a boolean takes four bytes, and a `SpecId` that the
    /// module lacks has no effect.
    pub fn set_bytes(mut self, spec_id: u32, bytes: &[u8]) -> Constants {
        self.0.values.push(Setting::Bytes { spec_id, bytes: bytes.into() });
        self
    }

    /// Whether those that get no value stay specialisation constants, as with `--keep-others`.
    pub fn keep_others(mut self, keeps_others: bool) -> Constants {
        self.0.keeps_others = keeps_others;
        self
    }
}

impl fmt::Debug for Ubershader {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Ubershader").field("rules", &self.rules).finish_non_exhaustive()
    }
}
