//! Finding rule files, and setting their options.

use std::path::{Path, PathBuf};

use miette::{Result, miette};

use super::arguments::Common;
use super::cache::cached;
use super::console::Console;
use super::inputs::{read, reason, search};
use crate::drivers::Selection;
use crate::drivers::load::load;
use crate::language::options::Options;
use crate::language::program::Rule;
use crate::language::{self, Program, Purpose, Source, bundled};
use crate::spirv::binary;
use crate::text;

const MAX_BYTES: usize = 16 << 20;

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
    let compile = |sources| Ok(language::compile(sources, &resolve, purpose)?);
    if purpose == Purpose::Running { cached(sources, compile) } else { compile(sources) }
}

pub fn warn(program: &Program, console: &Console) {
    program.warnings.iter().for_each(|it| console.remark(&console.render(&it.clone().locate(&program.sources))));
}

/// A pattern as the one `check` of a program that uses the files at `paths`.
pub fn compile_pattern(pattern: &str, paths: &[PathBuf]) -> Result<Program> {
    let used = sources(paths, false)?.into_iter().map(|source| Source { is_asked_for: false, ..source });
    let mut sources: Vec<Source> = [Source::new("the pattern", pattern)].into_iter().chain(used).collect();
    sources[0].uses = (1..sources.len()).collect();
    compile_sources(sources, Purpose::Finding)
}

/// A file that is named twice counts once.
pub fn sources<'a>(paths: impl IntoIterator<Item = &'a PathBuf>, with_tests: bool) -> Result<Vec<Source>> {
    let mut sources: Vec<Source> = Vec::new();
    for (group, path) in paths.into_iter().enumerate() {
        for source in
            find(path, with_tests).map_err(|why| miette!("can't read the rules `{}`: {why}", path.display()))?
        {
            match sources.iter_mut().find(|known| known.key == source.key) {
                Some(known) => known.is_named |= source.is_named,
                None => sources.push(Source { group, ..source }),
            }
        }
    }
    Ok(sources)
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
    common.set.iter().try_for_each(|(name, value)| options.set(program, name, value)).map_err(miette::Report::msg)?;
    Ok(options)
}

pub fn select<'a>(program: &'a Program, common: &Common) -> Result<Selection<'a>> {
    Selection::new(program, options(program, common)?, &common.only).map_err(miette::Report::msg)
}

/// All the rules, or those that `--only` names.
pub fn named<'a>(program: &'a Program, common: &Common) -> Result<Vec<&'a Rule>> {
    program.check_names(&common.only).map_err(miette::Report::msg)?;
    Ok(program.rules.iter().filter(|rule| common.only.is_empty() || common.only.contains(&rule.name)).collect())
}

fn find(path: &Path, with_tests: bool) -> Result<Vec<Source>, String> {
    if let Some(below) = path.to_str().and_then(|path| path.strip_prefix(bundled::PREFIX)) {
        return bundled::find(below, with_tests);
    }
    if !path.is_dir() {
        let tests = Some(path.with_extension("test.rules")).filter(|tests| with_tests && tests.is_file());
        return [path].into_iter().chain(tests.as_deref()).map(source).collect();
    }
    let within = |file: &PathBuf| source(file).map_err(|why| format!("{}: {why}", file.display()));
    let is_wanted = |file: &&PathBuf| with_tests || !Source::is_for_tests(&file.to_string_lossy());
    search(path, &["rules"])?
        .iter()
        .filter(is_wanted)
        .map(|file| Ok(Source { is_named: false, ..within(file)? }))
        .collect()
}

fn source(path: &Path) -> Result<Source, String> {
    let bytes = read(path, MAX_BYTES).map_err(|error| reason(&error))?;
    if binary::is_binary(&bytes) {
        return Err("it is a SPIR-V module; the rules come before the modules".into());
    }
    let key = path.canonicalize().unwrap_or_else(|_| path.into());
    Ok(Source { key, ..Source::new(&path.to_string_lossy(), &text::decode(&bytes)) })
}

fn module(path: &Path) -> Result<Source, String> {
    let (name, bytes) = (path.to_string_lossy(), read(path, MAX_BYTES).map_err(|error| reason(&error))?);
    let module = load(&name, &bytes, None).map_err(|error| error.to_string())?;
    let key = path.canonicalize().unwrap_or_else(|_| path.into());
    Ok(Source { key, module: Some(binary::to_bytes(&module).into()), ..Source::new(&name, "") })
}

/// A `use` is relative to the file that it stands in, and may leave out `.rules`.
fn resolve(from: &Source, path: &str) -> Result<Source, String> {
    bundled::resolve(from, path).unwrap_or_else(|| {
        let beside = Path::new(&from.name).with_file_name(path);
        if path.ends_with(".spv") || path.ends_with(".spvasm") {
            return module(&beside);
        }
        source(&if beside.is_file() || path.ends_with(".rules") {
            beside
        } else {
            beside.with_added_extension("rules")
        })
    })
}
