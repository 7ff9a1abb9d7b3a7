//! Reading files, and finding the rule files that paths name.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use miette::{Result, miette};

use crate::drivers::load::load;
use crate::language::{Source, bundled};
use crate::spirv::binary;
use crate::text;

/// Of a rule file.
const MAX_BYTES: usize = 16 << 20;

pub fn is_standard(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// An error of the system, without its number.
pub fn reason(error: &io::Error) -> String {
    error.to_string().split(" (os error").next().unwrap_or_default().to_lowercase()
}

/// All below a directory but its folders, sorted by path. Links are not followed.
pub fn walk(directory: &Path) -> Result<Vec<PathBuf>, String> {
    let entries = walkdir::WalkDir::new(directory).min_depth(1).sort_by_file_name().into_iter();
    let files = entries.filter(|entry| !entry.as_ref().is_ok_and(|it| it.file_type().is_dir()));
    files.map(|entry| entry.map(|it| it.into_path()).map_err(|error| error.to_string())).collect()
}

pub fn is_file_with(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|it| own.eq_ignore_ascii_case(it))) && !path.is_dir()
}

/// The files below a directory that have one of these extensions.
pub fn search(directory: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>, String> {
    Ok(walk(directory)?.into_iter().filter(|path| is_file_with(path, extensions)).collect())
}

pub fn read(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let too_large = || io::Error::other(format!("it is larger than the limit of {limit} bytes"));
    let (reader, size): (Box<dyn Read>, u64) = match is_standard(path) {
        true => (Box::new(io::stdin()), 0),
        false => std::fs::File::open(path)
            .and_then(|file| Ok((file.metadata()?.len(), file)))
            .map(|it| (Box::new(it.1) as _, it.0))?,
    };
    let mut bytes =
        Vec::with_capacity(usize::try_from(size).ok().filter(|&size| size <= limit).ok_or_else(too_large)? + 1);
    reader.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limit { Err(too_large()) } else { Ok(bytes) }
}

pub fn sources<'a>(paths: impl IntoIterator<Item = &'a PathBuf>, with_tests: bool) -> Result<Vec<Source>> {
    let mut sources = Vec::new();
    paths.into_iter().enumerate().try_for_each(|(group, path)| add_sources(&mut sources, path, group, with_tests))?;
    Ok(sources)
}

/// A file that is named twice counts once.
pub fn add_sources(sources: &mut Vec<Source>, path: &Path, group: usize, with_tests: bool) -> Result<()> {
    for source in find(path, with_tests).map_err(|why| miette!("can't read the rules `{}`: {why}", path.display()))? {
        match sources.iter_mut().find(|known| known.key == source.key) {
            Some(known) => known.is_named |= source.is_named,
            None => sources.push(Source { group, ..source }),
        }
    }
    Ok(())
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

pub fn source(path: &Path) -> Result<Source, String> {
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
pub fn resolve(from: &Source, path: &str) -> Result<Source, String> {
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
