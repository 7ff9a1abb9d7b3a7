//! Saying which rules to compile, and how.

use std::path::PathBuf;

use super::error::{Error, ErrorKind};
use super::guard;
use super::options::Options;
use super::pattern::Pattern;
use super::rule_set::RuleSet;
use crate::files::{self, InMemory};
use crate::language::{self, Program, Purpose, Resolver, RuleErrors, Source};

/// Collects rules and options for a [`RuleSet`]. Rules run in the order in which they are added.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Builder {
    rules: Vec<Rules>,
    files: InMemory,
    options: Options,
}

#[derive(Clone, Debug)]
enum Rules {
    Path(PathBuf),
    Text(Source),
}

impl RuleSet {
    /// Starts with no rules.
    pub fn builder() -> Builder {
        Builder::default()
    }
}

impl Builder {
    /// Adds a rule file, a directory of them, or bundled rules such as `builtin:opt`.
    pub fn path(mut self, path: impl Into<PathBuf>) -> Builder {
        self.rules.push(Rules::Path(path.into()));
        self
    }

    /// Adds rules from memory. Errors show `name`, and a `use` takes it for the path of their file.
    pub fn text(mut self, name: &str, text: &str) -> Builder {
        let source = Source::new(name, &crate::text::decode(text.as_bytes()));
        self.rules.push(Rules::Text(Source { key: files::normalised(name.as_ref()), ..source }));
        self.file(name, text)
    }

    /// Offers a file to `use`, in place of one on the disk: rules, which lend their declarations and don't run, or a
    /// module.
    pub fn file(mut self, name: &str, contents: impl AsRef<[u8]>) -> Builder {
        self.files.insert(name, contents.as_ref().into());
        self
    }

    /// Takes over all that `options` set.
    pub fn options(self, options: &Options) -> Builder {
        Builder { options: self.options.then(options), ..self }
    }

    /// See [`Options::set`].
    pub fn set(self, name: &str, value: impl ToString) -> Builder {
        Builder { options: self.options.set(name, value), ..self }
    }

    /// See [`Options::only`].
    pub fn only(self, rule: &str) -> Builder {
        Builder { options: self.options.only(rule), ..self }
    }

    /// See [`Options::target_env`].
    pub fn target_env(self, name: &str) -> Builder {
        Builder { options: self.options.target_env(name), ..self }
    }

    /// See [`Options::strict`].
    pub fn strict(self, is_strict: bool) -> Builder {
        Builder { options: self.options.strict(is_strict), ..self }
    }

    /// Reads and compiles the rules.
    pub fn build(self) -> Result<RuleSet, Error> {
        self.compile(|sources, resolve| language::compile(sources, resolve, Purpose::Running))
    }

    /// Compiles what stands before the `=>` of a rule, as `rewrite find` does. The rules lend it their declarations.
    pub fn pattern(self, pattern: &str) -> Result<Pattern, Error> {
        self.compile(|sources, resolve| language::compile_pattern(pattern, sources, resolve)).map(Pattern)
    }

    fn compile(
        self,
        compile: impl FnOnce(Vec<Source>, &Resolver) -> Result<Program, RuleErrors>,
    ) -> Result<RuleSet, Error> {
        guard::compiling(|| {
            let compiled = compile(self.sources()?, &|from, path| self.files.resolve(from, path));
            RuleSet::new(compiled.map_err(|errors| ErrorKind::Rules.because(errors))?.into(), self.options)
        })
    }

    fn sources(&self) -> Result<Vec<Source>, Error> {
        let mut sources: Vec<Source> = Vec::new();
        for (group, rules) in self.rules.iter().enumerate() {
            match rules {
                Rules::Path(path) => {
                    files::add_sources(&mut sources, path, group, false).map_err(|it| ErrorKind::Rules.because(it))?
                }
                Rules::Text(source) => sources.push(Source { group, ..source.clone() }),
            }
        }
        Ok(sources)
    }
}
