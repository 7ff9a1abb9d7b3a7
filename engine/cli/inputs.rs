//! Finding and reading modules.

use std::path::{Path, PathBuf};

use miette::{Report, Result, miette};

use crate::drivers::load::load;
use crate::files::{is_standard, read, reason, search};
use crate::spirv::binary::{self, MAX_BYTES};
use crate::spirv::{Environment, Module};

/// What the name of an output has before its extension, unless the user names it.
pub const OUTPUT_MARK: &str = "rewritten";

pub fn display(path: &Path) -> String {
    if is_standard(path) { "standard input".into() } else { path.display().to_string() }
}

/// The modules that the user's paths name, each once.
pub fn find_all(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    find_unless(paths, |_, _| false)
}

/// The same, where a search passes over earlier outputs, such as those in `outputs`.
pub fn find(paths: &[PathBuf], outputs: Option<&Path>) -> Result<Vec<PathBuf>> {
    let outputs = outputs.and_then(|directory| directory.canonicalize().ok());
    let is_within = |outer: &Path, file: &Path| file.canonicalize().is_ok_and(|file| file.starts_with(outer));
    find_unless(paths, |directory, file| {
        Path::new(file.file_stem().unwrap_or_default()).extension().is_some_and(|mark| mark == OUTPUT_MARK)
            || outputs.as_ref().is_some_and(|outputs| is_within(outputs, file) && !is_within(outputs, directory))
    })
}

fn find_unless(paths: &[PathBuf], is_passed_over: impl Fn(&Path, &Path) -> bool) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in paths {
        if !path.is_dir() {
            found.push(path.clone());
            continue;
        }
        let files =
            search(path, &["spv", "spvasm"]).map_err(|why| miette!("can't search `{}`: {why}", path.display()))?;
        found.extend(files.into_iter().filter(|file| !is_passed_over(path, file)));
    }
    if found.is_empty() {
        return Err(miette!("`{}` has no .spv or .spvasm file", paths[0].display()));
    }
    let mut seen = rustc_hash::FxHashSet::default();
    found.retain(|file| seen.insert(std::path::absolute(file).unwrap_or_else(|_| file.clone())));
    Ok(found)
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
    pub fn is_text(&self) -> bool {
        !binary::is_binary(&self.bytes)
    }

    pub fn load(&self) -> Result<Module> {
        let loaded = load(&self.name, &self.bytes, self.environment);
        loaded.map_err(|error| Report::new(error).wrap_err(format!("can't read `{}`", self.name)))
    }
}

pub fn read_module(path: &Path, environment: Option<Environment>) -> Result<Input> {
    let name = display(path);
    let bytes = read(path, MAX_BYTES).map_err(|error| miette!("can't read `{name}`: {}", reason(&error)))?;
    let stored = Stored { name, bytes, environment };
    Ok(Input { module: stored.load()?, stored })
}
