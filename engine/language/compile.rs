//! The whole journey of rule files: parse, resolve their `use`s, check and lower, and link what is precompiled.

use super::errors::{Problem, RuleErrors};
use super::program::Program;
use super::source::{Purpose, Resolver, Source};
use super::syntax::File;
use super::{bundled, check, lints, parse, precompiled, reverse};

/// Parsing and checking recurse on the nesting of terms, which is limited to fit in this.
pub const COMPILING_STACK: usize = 4 << 20;

/// Compiles the rules of `sources`. The files that they `use` lend their declarations.
pub fn compile(sources: Vec<Source>, resolve: &Resolver, purpose: Purpose) -> Result<Program, RuleErrors> {
    compile_files(sources, resolve, purpose).map(|(program, _)| program)
}

/// A pattern as the one `check` of a program that uses the sources.
pub fn compile_pattern(pattern: &str, used: Vec<Source>, resolve: &Resolver) -> Result<Program, RuleErrors> {
    let own = Source { uses: (1..=used.len()).collect(), ..Source::new("the pattern", pattern) };
    let used = used.into_iter().map(|source| Source { is_asked_for: false, ..source });
    compile([own].into_iter().chain(used).collect(), resolve, Purpose::Finding)
}

/// Bundled rules that the engine itself runs. They are only linked, which takes little stack.
pub fn compile_bundled(path: &str) -> Program {
    let resolve = |from: &Source, path: &str| bundled::resolve(from, path).expect("a bundled file uses only others");
    let sources = bundled::find(path, false).expect("it is bundled");
    compile(sources, &resolve, Purpose::Running).expect("it compiles")
}

/// The units of all bundled files.
#[allow(dead_code, reason = "the build script calls it")]
pub fn precompile() -> Result<Vec<u8>, RuleErrors> {
    // The functions of a used module can't be stored.
    let all = bundled::all().filter(|source| !source.text.contains(".spvasm\"")).enumerate();
    let resolve = |from: &Source, path: &str| bundled::resolve(from, path).expect("a bundled file uses only others");
    let (program, files) =
        compile_files(all.map(|(group, source)| Source { group, ..source }).collect(), &resolve, Purpose::Fuzzing)?;
    Ok(precompiled::encode(program, &files))
}

fn compile_files(
    sources: Vec<Source>,
    resolve: &Resolver,
    purpose: Purpose,
) -> Result<(Program, Vec<File>), RuleErrors> {
    let mut loader = Loader { sources, files: Vec::new(), units: Vec::new(), problems: Vec::new(), resolve, purpose };
    while loader.files.len() < loader.sources.len() {
        loader.load_next();
    }
    loader.parse_what_is_needed();
    let Loader { sources, files, units, mut problems, .. } = loader;
    let files = Vec::from_iter(files.into_iter().map(Option::unwrap_or_default));
    let mut program = check::program(&files, &units, sources, purpose, &mut problems);
    program.warnings.extend(lints::warnings(&files, &program.sources, &units));
    if problems.is_empty() { Ok((program, files)) } else { Err(RuleErrors::new(problems, &program.sources)) }
}

struct Loader<'a> {
    sources: Vec<Source>,
    /// For each source that has been loaded: its syntax tree, if that is needed, and its unit, if it has one.
    files: Vec<Option<File>>,
    units: Vec<Option<usize>>,
    problems: Vec<Problem>,
    resolve: &'a Resolver<'a>,
    purpose: Purpose,
}

impl Loader<'_> {
    /// Finds what the next source uses, which adds to the sources.
    fn load_next(&mut self) {
        let index = self.files.len();
        let may_link = match self.purpose {
            Purpose::Running | Purpose::Fuzzing | Purpose::Replaying => true,
            Purpose::Finding => index > 0,
            Purpose::Testing | Purpose::Tracing => false,
        };
        let found = may_link.then(|| precompiled::find(&self.sources[index])).flatten();
        let unit = found.filter(|&number| {
            !self.units.contains(&Some(number)) && self.use_all(index, &precompiled::unit(number).paths)
        });
        let file = unit.is_none().then(|| self.parse(index));
        for (path, span) in file.iter().flat_map(File::uses) {
            if let Err(reason) = self.use_file(index, path) {
                self.problems.push(Problem::new(span, format!("can't use `{path}`: {reason}")));
            }
        }
        let source = &self.sources[index];
        if self.purpose == Purpose::Fuzzing && source.is_asked_for {
            let text = file
                .as_ref()
                .map_or_else(|| precompiled::unit(unit?).reversed(), |file| reverse::mutations(file, &source.text));
            self.sources.extend(text.map(|text| reverse::source(text, source, index)));
        }
        self.files.push(file);
        self.units.push(unit);
    }

    /// False, with none used, if one is missing. To parse the file then gives the error a place.
    fn use_all(&mut self, user: usize, paths: &[&str]) -> bool {
        let known = self.sources[user].uses.len();
        let has_all = paths.iter().all(|path| self.use_file(user, path).is_ok());
        self.sources[user].uses.truncate(if has_all { usize::MAX } else { known });
        has_all
    }

    fn use_file(&mut self, user: usize, path: &str) -> Result<(), String> {
        if self.purpose != Purpose::Replaying {
            let used = (self.resolve)(&self.sources[user], path)?;
            let index =
                self.sources.iter().position(|it| it.key.as_os_str() == used.key.as_os_str()).unwrap_or_else(|| {
                    self.sources.push(Source { is_asked_for: false, ..used });
                    self.sources.len() - 1
                });
            self.sources[user].uses.push(index);
        }
        Ok(())
    }

    fn parse(&mut self, index: usize) -> File {
        match (self.purpose, index) {
            (Purpose::Finding, 0) => {
                parse::query(&self.sources[0].text).map_err(|problem| self.problems.push(problem)).unwrap_or_default()
            }
            _ => parse::file(index, &self.sources[index].text, &mut self.problems),
        }
    }

    /// A `def` is expanded where it is used, so a file that is compiled needs the trees of all that it uses.
    fn parse_what_is_needed(&mut self) {
        precompiled::drop_mismatches(&self.sources, &mut self.units);
        let mut is_needed = Vec::from_iter(self.units.iter().map(Option::is_none));
        let mut pending = Vec::from_iter((0..self.sources.len()).filter(|&index| is_needed[index]));
        while let Some(index) = pending.pop() {
            if self.files[index].is_none() {
                self.files[index] = Some(self.parse(index));
            }
            pending.extend(
                self.sources[index].uses.iter().filter(|&&used| !std::mem::replace(&mut is_needed[used], true)),
            );
        }
    }
}
