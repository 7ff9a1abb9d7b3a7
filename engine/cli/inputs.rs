//! Finding and reading modules.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use miette::{Result, Severity, bail, miette};
use rustc_hash::FxHashSet;

use super::console::Console;
use crate::drivers::load::{load, word_list};
use crate::files::{is_file_with, is_standard, read, reason, walk};
use crate::spirv::binary::{self, MAX_BYTES};
use crate::spirv::disassemble::disassemble;
use crate::spirv::{Environment, Module};
use crate::text;

/// What the name of an output has before its extension, unless the user names it.
pub const OUTPUT_MARK: &str = "rewritten";
const EXTENSIONS: &[&str] = &["spv", "spirv", "spvasm"];

pub fn display(path: &Path) -> String {
    if is_standard(path) { "standard input".into() } else { path.display().to_string() }
}

/// The modules that the user's paths name, each once.
pub fn find_all(paths: &[PathBuf], console: &Console) -> Result<Vec<PathBuf>> {
    find_unless(paths, console, |_, _| false)
}

/// The same, where a search passes over earlier outputs, such as those in `outputs`.
pub fn find(paths: &[PathBuf], outputs: Option<&Path>, console: &Console) -> Result<Vec<PathBuf>> {
    let outputs = outputs.and_then(|directory| directory.canonicalize().ok());
    let is_within = |outer: &Path, file: &Path| file.canonicalize().is_ok_and(|file| file.starts_with(outer));
    find_unless(paths, console, |directory, file| {
        Path::new(file.file_stem().unwrap_or_default()).extension().is_some_and(|mark| mark == OUTPUT_MARK)
            || outputs.as_ref().is_some_and(|outputs| {
                // Only a link, or a folder of that name, leads a search to there.
                let may_lead =
                    outputs.file_name().is_none_or(|name| file.iter().any(|it| it == name)) || file.is_symlink();
                may_lead && is_within(outputs, file) && !is_within(outputs, directory)
            })
    })
}

fn find_unless(paths: &[PathBuf], console: &Console, is_output: impl Fn(&Path, &Path) -> bool) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in paths {
        if !path.is_dir() {
            found.push(path.clone());
            continue;
        }
        let all = walk(path).map_err(|why| miette!("can't search `{}`: {why}", path.display()))?;
        let (modules, others): (Vec<_>, _) =
            all.into_iter().filter(|file| !is_output(path, file)).partition(|file| is_file_with(file, EXTENSIONS));
        found.extend(modules);
        warn_of_passed_over(&Vec::from_iter(others.into_iter().filter(|it| !paths.contains(it))), console);
    }
    if found.is_empty() {
        return Err(miette!("`{}` has no .spv or .spvasm file", paths[0].display()));
    }
    let mut seen = FxHashSet::default();
    found.retain(|file| seen.insert(std::path::absolute(file).unwrap_or_else(|_| file.clone())));
    Ok(found)
}

/// Of modules under other names, and of links to folders.
fn warn_of_passed_over(paths: &[PathBuf], console: &Console) {
    let is_module = |path: &Path| {
        let mut start = [0; 4];
        path.is_file()
            && File::open(path).and_then(|mut it| it.read_exact(&mut start)).is_ok()
            && binary::is_binary(&start)
    };
    let missed = Vec::from_iter(paths.iter().filter(|path| path.is_dir() || is_module(path)));
    let Some(first) = missed.first() else { return };
    let more = if missed.len() > 1 { format!(" and {} more", missed.len() - 1) } else { String::new() };
    let help = "a search takes .spv, .spirv and .spvasm files, and follows no link to a folder; name the others";
    console
        .report(miette!(severity = Severity::Warning, help = help, "passed over `{}`{more}", first.display()).as_ref());
}

pub struct Input {
    pub module: Module,
    pub stored: Stored,
}

/// A module as its file has it.
pub struct Stored {
    name: String,
    bytes: Vec<u8>,
    pub environment: Option<Environment>,
}

impl Stored {
    /// The file's contents with another module in the same form.
    pub fn with(&self, module: &Module) -> Result<Vec<u8>> {
        if binary::is_binary(&self.bytes) {
            return Ok(binary::to_bytes(module));
        }
        let (old, words, mut bytes) = (text::decode(&self.bytes), binary::to_words(module), Vec::new());
        let Some(Ok(list)) = word_list(&old) else { return Ok(disassemble(module).into_bytes()) };
        if let Some(line) = list.line_of_length().filter(|_| words.len() != list.words.len()) {
            let help = "use `sizeof` there, or name a .spv file as the output";
            bail!(help = help, "line {line} of `{}` seems to state the module's length, which changes", self.name);
        }
        list.with_words(&words).chars().for_each(|it| text::encode(it, &mut bytes));
        Ok(bytes)
    }

    /// Whether it is a list of words, and a path has its extension.
    pub fn is_list_like(&self, path: &Path) -> bool {
        let extension = Path::new(&self.name).extension();
        let is_list = || !binary::is_binary(&self.bytes) && word_list(&text::decode(&self.bytes)).is_some();
        extension.is_some() && extension == path.extension() && is_list()
    }

    pub fn load(&self) -> Result<Module> {
        load(&self.name, &self.bytes, self.environment).map_err(|error| error.naming(&self.name))
    }
}

pub fn read_module(path: &Path, environment: Option<Environment>) -> Result<Input> {
    let name = display(path);
    let bytes = read(path, MAX_BYTES).map_err(|error| miette!("can't read `{name}`: {}", reason(&error)))?;
    let stored = Stored { name, bytes, environment };
    Ok(Input { module: stored.load()?, stored })
}
