//! How rules are run.

use super::error::{Error, ErrorKind};
use crate::spirv::Environment;

/// How rules are run. What it doesn't set stays as the rules have it.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    pub(super) settings: Vec<(String, String)>,
    pub(super) only: Vec<String>,
    pub(super) environment: Option<String>,
    pub(super) is_strict: Option<bool>,
    pub(super) checks: Option<bool>,
    pub(super) seed: Option<u64>,
}

impl Options {
    /// Sets nothing.
    pub fn new() -> Options {
        Options::default()
    }

    /// Sets an option of the rules, as `--set` does.
    pub fn set(mut self, name: &str, value: impl ToString) -> Options {
        self.settings.push((name.into(), value.to_string()));
        self
    }

    /// Uses only the rules that are named this way, as `--only` does.
    pub fn only(mut self, rule: &str) -> Options {
        self.only.push(rule.into());
        self
    }

    /// Names the environment, such as `vulkan1.3`, as `--target-env` does.
    pub fn target_env(self, name: &str) -> Options {
        Options { environment: Some(name.into()), ..self }
    }

    /// Refuses a module in which a rule leaves a match alone, never settles or breaks validity, as `--strict` does.
    pub fn strict(self, is_strict: bool) -> Options {
        Options { is_strict: Some(is_strict), ..self }
    }

    /// Whether what rules that aren't bundled have changed is checked, as it is by default. `false` is `--no-check`.
    pub fn check(self, checks: bool) -> Options {
        Options { checks: Some(checks), ..self }
    }

    /// Decides the choices that `mutate` rules make under `apply`, as `--seed` does.
    pub fn seed(self, seed: u64) -> Options {
        Options { seed: Some(seed), ..self }
    }

    /// These, but for what the later ones set.
    pub(super) fn then(mut self, later: &Options) -> Options {
        self.settings.extend(later.settings.iter().cloned());
        Options {
            settings: self.settings,
            only: if later.only.is_empty() { self.only } else { later.only.clone() },
            environment: later.environment.clone().or(self.environment),
            is_strict: later.is_strict.or(self.is_strict),
            checks: later.checks.or(self.checks),
            seed: later.seed.or(self.seed),
        }
    }
}

pub fn environment(name: Option<&str>) -> Result<Option<Environment>, Error> {
    let parse = |name: &str| {
        name.parse().map_err(|why| ErrorKind::Options.saying(format!("`{name}` is no target environment; {why}")))
    };
    name.map(parse).transpose()
}
