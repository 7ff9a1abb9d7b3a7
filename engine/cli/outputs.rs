//! Where each result goes, and writing it whole or not at all.

use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use miette::{IntoDiagnostic, Report, Result, bail, miette};
use rustc_hash::{FxHashMap, FxHashSet};

use super::inputs::{OUTPUT_MARK, Stored};
use crate::drivers::fuzz::log::Log;
use crate::files::{is_file_with, is_standard, normalised, reason};
use crate::spirv::disassemble::disassemble;
use crate::spirv::{Module, binary};
use crate::text::escape_controls;

pub enum Outputs {
    /// `in.spv` gives `in.rewritten.spv`.
    Beside,
    InPlace,
    /// A file that the user named, or `-`.
    Named(PathBuf),
    /// Each input's path below `base` becomes a path below `directory`.
    Mirrored {
        base: PathBuf,
        directory: PathBuf,
    },
}

impl Outputs {
    /// `inputs` are as the user gave them.
    pub fn new(inputs: &[PathBuf], output: Option<&Path>, in_place: bool) -> Result<Outputs> {
        let is_single = matches!(inputs, [only] if !only.is_dir());
        let is_folder = |path: &Path| path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator);
        if inputs.iter().any(|input| is_standard(input)) && (in_place || !is_single || output.is_some_and(is_folder)) {
            bail!("standard input can only be the one input, with a file or standard output as its output");
        }
        Ok(match output {
            None if in_place => Outputs::InPlace,
            None if is_standard(&inputs[0]) => Outputs::Named("-".into()),
            None => Outputs::Beside,
            Some(path) if is_single && !is_folder(path) => Outputs::Named(path.into()),
            Some(path) if is_standard(path) || path.exists() && !path.is_dir() => {
                bail!(
                    "with a directory or several inputs the output must be a directory, and `{}` is not",
                    path.display()
                )
            }
            Some(path) => {
                Outputs::Mirrored { base: common_directory(inputs).into_diagnostic()?, directory: path.into() }
            }
        })
    }

    pub fn is_standard(&self) -> bool {
        matches!(self, Outputs::Named(path) if is_standard(path))
    }

    pub fn path_for(&self, input: &Path) -> PathBuf {
        match self {
            Outputs::Beside => match input.extension() {
                Some(extension) => input.with_extension(OUTPUT_MARK).with_added_extension(extension),
                None => input.with_extension(OUTPUT_MARK),
            },
            Outputs::InPlace => input.into(),
            Outputs::Named(path) => path.clone(),
            Outputs::Mirrored { base, directory } => {
                let whole = absolute(input).unwrap_or_default();
                directory.join(whole.strip_prefix(base).unwrap_or(Path::new(input.file_name().unwrap_or_default())))
            }
        }
    }

    /// Leaves out each input that is the same file as an earlier one, and has the same output.
    pub fn each_once(&self, mut inputs: Vec<PathBuf>) -> Vec<PathBuf> {
        let real = |path: PathBuf| path.canonicalize().unwrap_or(path);
        let mut seen = FxHashSet::default();
        if inputs.len() > 1 {
            // To resolve a path takes a system call for each of its parts, so only files that look alike are resolved.
            let (stamps, mut counts) =
                (Vec::from_iter(inputs.iter().map(|input| stamp(input))), FxHashMap::<_, usize>::default());
            stamps.iter().for_each(|&stamp| *counts.entry(stamp).or_default() += 1);
            let mut are_alone = stamps.iter().map(|stamp| counts[stamp] == 1);
            inputs.retain(|input| {
                are_alone.next() == Some(true) || seen.insert((real(input.clone()), real(self.path_for(input))))
            });
        }
        inputs
    }

    /// A file that the user named has the form that its name says; any other has that of its input.
    pub fn write(&self, input: &Path, stored: &Stored, module: &Module) -> Result<()> {
        let path = self.path_for(input);
        let is_as_input =
            !matches!(self, Outputs::Named(_)) || stored.is_list_like(&path) && !is_file_with(&path, &["spv", "spirv"]);
        let bytes = if is_as_input { stored.with(module)? } else { as_named(&path, module) };
        let may_be_input = stamp(&path).is_some_and(|own| stamp(input) == Some(own));
        let old = if may_be_input { Old::Precious } else { Old::Expendable };
        let outcome = match (replace(&path, &bytes, old), path.parent()) {
            (Err(_), Some(folder)) if matches!(self, Outputs::Mirrored { .. }) => {
                fs::create_dir_all(folder).and_then(|()| replace(&path, &bytes, old))
            }
            (outcome, _) => outcome,
        };
        outcome.map_err(|error| unwritable(&path, &error))
    }
}

pub fn display(path: &Path) -> String {
    if is_standard(path) { "standard output".into() } else { path.display().to_string() }
}

/// The same for all names of one file.
fn stamp(path: &Path) -> Option<(u64, SystemTime)> {
    fs::metadata(path).and_then(|file| Ok((file.len(), file.modified()?))).ok()
}

fn as_named(path: &Path, module: &Module) -> Vec<u8> {
    if is_standard(path) && io::stdout().is_terminal() {
        escape_controls(&disassemble(module)).into_bytes()
    } else if is_file_with(path, &["spvasm"]) {
        disassemble(module).into_bytes()
    } else {
        binary::to_bytes(module)
    }
}

/// In the form that its name says.
pub fn write_module(path: &Path, module: &Module) -> Result<()> {
    write(path, &as_named(path, module), Old::Expendable)
}

/// Writes a variant after its log, which goes beside it unless it has a path. One on standard output has none then.
pub fn write_variant(path: &Path, module: &Module, log: &Log, log_path: Option<&Path>) -> Result<()> {
    let is_file = !is_standard(path) && !is_device(path, fs::metadata(path).ok().as_ref());
    if let Some(path) = log_path.map(PathBuf::from).or(is_file.then(|| path.with_added_extension("json"))) {
        write(&path, &log.to_json(), Old::Expendable)?;
    }
    write_module(path, module)
}

fn absolute(path: &Path) -> io::Result<PathBuf> {
    Ok(normalised(&std::path::absolute(Path::new(".").join(path))?))
}

fn common_directory(inputs: &[PathBuf]) -> io::Result<PathBuf> {
    let mut common: Option<PathBuf> = None;
    for input in inputs {
        let whole = absolute(input)?;
        let own = whole.parent().filter(|_| !input.is_dir()).unwrap_or(&whole);
        let shared =
            |common: PathBuf| common.ancestors().find(|it| own.starts_with(it)).map(PathBuf::from).unwrap_or_default();
        common = Some(common.map_or_else(|| own.into(), shared));
    }
    Ok(common.unwrap_or_default())
}

/// What a file holds before it is replaced.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Old {
    Expendable,
    /// The user's only copy, perhaps. The new contents reach the disk first, so that a crash can't lose both.
    Precious,
}

fn unwritable(path: &Path, error: &io::Error) -> Report {
    miette!("can't write `{}`: {}", path.display(), reason(error))
}

/// A file is replaced as a whole or not at all.
pub fn write(path: &Path, bytes: &[u8], old: Old) -> Result<()> {
    replace(path, bytes, old).map_err(|error| unwritable(path, &error))
}

/// A device or a pipe, which can't be replaced. On Windows only its absolute path tells, as `\\.\NUL` does for `NUL`.
fn is_device(path: &Path, existing: Option<&fs::Metadata>) -> bool {
    let is_among_devices = |whole: PathBuf| whole.to_string_lossy().starts_with(r"\\.\");
    existing.is_some_and(|it| !it.is_file()) || cfg!(windows) && std::path::absolute(path).is_ok_and(is_among_devices)
}

fn replace(path: &Path, bytes: &[u8], old: Old) -> io::Result<()> {
    if is_standard(path) {
        let mut output = io::stdout().lock();
        let written = output.write_all(bytes).and_then(|()| output.flush());
        return written.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) });
    }
    let existing = fs::metadata(path).ok();
    match &existing {
        _ if is_device(path, existing.as_ref()) => return fs::File::options().write(true).open(path)?.write_all(bytes),
        Some(it) if it.permissions().readonly() => return Err(io::Error::other("it is read-only")),
        _ => {}
    }
    // A link stays a link, and a file keeps its permissions.
    let target =
        if existing.is_some() && path.is_symlink() { path.canonicalize()? } else { std::path::absolute(path)? };
    let create = |path: &Path| fs::File::create_new(path);
    let folder = target.parent().unwrap_or(&target);
    let mut draft = tempfile::Builder::new().prefix(".rewrite").make_in(folder, create)?;
    draft.write_all(bytes)?;
    existing.map_or(Ok(()), |it| draft.as_file().set_permissions(it.permissions()))?;
    if old == Old::Precious {
        draft.as_file().sync_all()?;
    }
    draft.persist(&target).map(drop).map_err(|failure| failure.error)
}
