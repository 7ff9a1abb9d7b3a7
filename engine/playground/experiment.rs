//! One run of the page's rules on its module, as `rewrite apply --diff --explain` makes it.

use serde::{Deserialize, Serialize};

use super::remarks::Remark;
use crate::analysis::Db;
use crate::drivers::diff::{Diff, Line, Size};
use crate::drivers::{apply, load, misses};
use crate::files::InMemory;
use crate::language::options::OptionDeclaration;
use crate::language::{self, Program, Purpose, RuleKind, Source, settings};
use crate::library::{self, Applied, Error, ErrorKind, Finding, Options, RuleSet};
use crate::spirv::names::Names;

/// The rules that are being edited.
#[derive(Deserialize)]
pub struct RuleFile {
    pub name: String,
    pub text: String,
    /// The files that it may `use`, each by its name.
    pub used: Vec<(String, String)>,
}

/// All that decides a result.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Experiment {
    rules: RuleFile,
    /// What runs after those rules, such as `builtin:opt`.
    bundled: Vec<String>,
    /// As for `--set`. Those that the rules no longer declare are passed over.
    settings: Vec<(String, String)>,
    target_env: Option<String>,
    strict: bool,
    /// The names of the modules. Several are the stages of one pipeline.
    names: Vec<String>,
    /// The index of the module that the trial tells of.
    shown: usize,
    /// The unchanged lines on each side of a change.
    context: usize,
}

/// What came of an experiment, as far as it got.
#[derive(Default)]
pub struct Trial {
    /// `None` if there is an error.
    pub applied: Option<Applied<Vec<u32>>>,
    /// Those that refuse the module, and the warnings.
    pub findings: Vec<Finding>,
    /// The rest.
    pub account: Account,
}

#[derive(Default, Serialize)]
pub struct Account {
    /// `None` if the rules don't compile.
    options: Option<Vec<Field>>,
    problems: Vec<Remark>,
    /// Before and after. `None` if the rules have not run to their end.
    sizes: Option<[Size; 2]>,
    hunks: Vec<Vec<Line>>,
    misses: Vec<Miss>,
}

/// An option, for the page to offer a field for.
#[derive(Serialize)]
struct Field {
    name: String,
    r#type: &'static str,
    /// As `--set` would take it.
    default: String,
    doc: String,
    /// `None` for one that all rules have.
    file: Option<String>,
}

/// A rule that did not fire, with the places where it came nearest.
#[derive(Serialize)]
struct Miss {
    rule: String,
    reasons: Vec<Remark>,
}

impl RuleFile {
    pub(super) fn source(&self) -> Source {
        Source::new(&self.name, &self.text)
    }

    pub(super) fn files(&self) -> InMemory {
        let mut files = InMemory::default();
        self.used.iter().for_each(|(name, text)| files.insert(name, text.as_bytes().into()));
        files
    }
}

impl Experiment {
    /// `modules` has the contents of each file.
    pub fn run(&self, modules: &[Vec<u8>]) -> Trial {
        let mut trial = Trial::default();
        if let Err(error) = library::compiling(|| self.attempt(modules, &mut trial)) {
            trial.account.problems.extend(error.causes().into_iter().map(Remark::of));
        }
        trial
    }

    fn attempt(&self, modules: &[Vec<u8>], trial: &mut Trial) -> Result<(), Error> {
        let rules = self.compile(&mut trial.account)?;
        let read = |(name, bytes): (&String, &Vec<u8>)| match load::load(name, bytes, rules.environment) {
            Ok(module) => Ok(Db::new(module, rules.environment)),
            Err(error) => Err(ErrorKind::Module.because(error.naming(name))),
        };
        let mut stages: Vec<Db> = self.names.iter().zip(modules).map(read).collect::<Result<_, _>>()?;
        if stages.len() > 1 {
            library::link(&mut stages)?;
        }
        let input = stages.get(self.shown).ok_or_else(|| ErrorKind::Module.saying("there is no module"))?;
        let copy = || input.with_module(input.module.clone());
        let (mut applied, findings) = rules.run(copy(), || Ok(copy()), true)?;
        // The diff stands below the module's text, so it keeps the names that this has.
        let written = str::from_utf8(&modules[self.shown]).ok().and_then(|it| load::named_from_text(it, None).ok());
        if let (Some(journal), Some((_, names))) = (&mut applied.tally.journal, written) {
            journal.names = Names::friendly_after(&input.module, &names);
        }

        let (program, result) = (rules.selection().program, &applied.db.module);
        trial.account.sizes = Some([&input.module, result].map(Size::of));
        // A check that refuses the input leaves no journal, and no rule has had its turn.
        if let Some(journal) = &applied.tally.journal {
            trial.account.hunks = Diff::new(program, journal, [&input.module, result]).hunks(self.context);
            trial.account.misses = self.misses(program, &applied, input);
        }
        trial.findings.clone_from(&findings);
        let result = rules.conclude::<[u32]>(applied, findings)?;
        self.try_other_stages(&rules, &stages)?;
        trial.applied = Some(result);
        Ok(())
    }

    /// Stages that no longer suit one another would be worse than none, so a pipeline fails as a whole.
    fn try_other_stages(&self, rules: &RuleSet, stages: &[Db]) -> Result<(), Error> {
        for (_, (stage, name)) in stages.iter().zip(&self.names).enumerate().filter(|it| it.0 != self.shown) {
            let copy = || stage.with_module(stage.module.clone());
            if let Err(error) = rules.apply_to::<[u32]>(copy(), || Ok(copy())) {
                return Err(error.kind().saying(format!("the stage `{name}` has failed: {error}")));
            }
        }
        Ok(())
    }

    /// It notes the options first, so that a wrong value can be mended in its field.
    fn compile(&self, account: &mut Account) -> Result<RuleSet, Error> {
        let builder = RuleSet::builder().text(&self.rules.name, &self.rules.text);
        let builder = self.rules.used.iter().fold(builder, |builder, (name, text)| builder.file(name, text));
        let rules = self.bundled.iter().fold(builder, |builder, path| builder.path(path)).build()?;
        let program = rules.selection().program;
        account.options = Some(program.options.iter().map(|it| Field::of(it, program)).collect());
        account.problems.extend(program.warnings.iter().map(|it| Remark::of(&it.clone().locate(&program.sources))));

        let options = self.settings_in(program).fold(Options::new(), |options, (name, value)| options.set(name, value));
        rules.with(&self.target_env.as_deref().into_iter().fold(options, Options::target_env).strict(self.strict))
    }

    fn settings_in(&self, program: &Program) -> impl Iterator<Item = &(String, String)> {
        self.settings.iter().filter(|(name, _)| program.options.iter().any(|it| it.name == *name))
    }

    /// For the edited rules, but not for checks, which are meant to find nothing.
    fn misses(&self, program: &Program, applied: &apply::Applied, input: &Db) -> Vec<Miss> {
        let own = program.rules.iter().filter(|it| it.span.file == 0 && it.kind != RuleKind::Check);
        let idle = Vec::from_iter(own.map(|it| &it.name).filter(|name| !applied.has_fired(program, name)));
        let files = self.rules.files();
        let trace =
            || language::compile(vec![self.rules.source()], &|from, path| files.resolve(from, path), Purpose::Tracing);
        let Some(Ok(traced)) = (!idle.is_empty()).then(trace) else { return Vec::new() };
        let mut options = settings::Options::defaults(&traced);
        // The run has accepted each value.
        self.settings_in(&traced).for_each(|(name, value)| _ = options.set(&traced, name, value));
        let miss = |rule| {
            let reasons = misses::explain(&traced, &options, rule, input).into_iter();
            Miss {
                rule: rule.name.clone(),
                reasons: reasons.map(|it| Remark::of(&it.locate(&traced.sources))).collect(),
            }
        };
        traced.rules.iter().filter(|rule| idle.contains(&&rule.name)).map(miss).collect()
    }
}

impl Field {
    fn of(option: &OptionDeclaration, program: &Program) -> Field {
        Field {
            name: option.name.clone(),
            r#type: option.ty.name(),
            default: settings::spell(&option.default),
            doc: option.doc.clone(),
            file: option.span.map(|span| program.sources[span.file].name.clone()),
        }
    }
}
