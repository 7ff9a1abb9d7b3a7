//! Saying which rules to compile, and how.

use std::path::PathBuf;
use std::sync::Arc;

use miette::Report;

use super::{Compiled, Error, RuleSet, Selections, guarded};
use crate::drivers::Selection;
use crate::files;
use crate::language::settings::Options;
use crate::language::{self, Program, Purpose, RuleId, RuleKind, Source};

/// Collects rules and options for a [`RuleSet`]. Rules run in the order in which they are added.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Builder {
    rules: Vec<Rules>,
    settings: Vec<(String, String)>,
    only: Vec<String>,
    environment: Option<String>,
    is_strict: bool,
}

#[derive(Clone, Debug)]
enum Rules {
    Path(PathBuf),
    Text(Source),
}

impl Builder {
    /// Adds a rule file, a directory of them, or bundled rules such as `builtin:opt`.
    pub fn path(mut self, path: impl Into<PathBuf>) -> Builder {
        self.rules.push(Rules::Path(path.into()));
        self
    }

    /// Adds rules from memory. Errors show `name`, and a `use` takes it for the path of their file.
    pub fn text(mut self, name: &str, text: &str) -> Builder {
        self.rules.push(Rules::Text(Source::new(name, text.trim_start_matches('\u{feff}'))));
        self
    }

    /// Sets an option of the rules, as `--set` does.
    pub fn set(mut self, name: &str, value: impl ToString) -> Builder {
        self.settings.push((name.into(), value.to_string()));
        self
    }

    /// Uses only the rules that are named this way, as `--only` does.
    pub fn only(mut self, rule: &str) -> Builder {
        self.only.push(rule.into());
        self
    }

    /// Names the environment, such as `vulkan1.3`, as `--target-env` does.
    pub fn target_env(mut self, name: &str) -> Builder {
        self.environment = Some(name.into());
        self
    }

    /// Makes [`RuleSet::apply`] fail where a rule leaves a match alone or never settles, as `--strict` does.
    pub fn strict(mut self, is_strict: bool) -> Builder {
        self.is_strict = is_strict;
        self
    }

    /// Reads and compiles the rules.
    pub fn build(self) -> Result<RuleSet, Error> {
        guarded(language::COMPILING_STACK, || {
            let environment = self.environment.as_deref().map(str::parse).transpose().map_err(Report::msg::<String>)?;
            let program = language::compile(self.sources()?, &files::resolve, Purpose::Running)?;
            let compiled = Compiled::try_new(program, |program| self.select(program)).map_err(Report::msg)?;
            Ok(RuleSet { compiled: Arc::new(compiled), environment, is_strict: self.is_strict })
        })
    }

    fn sources(&self) -> miette::Result<Vec<Source>> {
        let mut sources: Vec<Source> = Vec::new();
        for (group, rules) in self.rules.iter().enumerate() {
            match rules {
                Rules::Path(path) => files::add_sources(&mut sources, path, group, false)?,
                Rules::Text(source) => sources.push(Source { group, ..source.clone() }),
            }
        }
        Ok(sources)
    }

    fn select<'a>(&self, program: &'a Program) -> Result<Selections<'a>, String> {
        let mut options = Options::defaults(program);
        self.settings.iter().try_for_each(|(name, value)| options.set(program, name, value))?;
        let mutates = |id: RuleId| {
            let rule = &program.rules[id];
            rule.kind == RuleKind::Mutate && (self.only.is_empty() || self.only.contains(&rule.name))
        };
        Ok(Selections {
            applying: Selection::new(program, options.clone(), &self.only)?,
            fuzzing: Selection::of(program, options, mutates),
        })
    }
}
