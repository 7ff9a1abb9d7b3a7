//! Reading files, and finding the rule files that paths name.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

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
    error.to_string().split(" (os error").next().unwrap_or_default().trim_end_matches('.').to_lowercase()
}

/// The same for all names of one file, and in a form that other programs take.
pub fn key(path: &Path) -> PathBuf {
    let real = path.canonicalize().unwrap_or_else(|_| path.into());
    real.to_str().filter(|_| cfg!(windows)).map(without_verbatim_prefix).map_or(real, PathBuf::from)
}

/// Windows starts a canonical path with `\\?\`, which editors and build systems don't understand.
fn without_verbatim_prefix(path: &str) -> String {
    let on_network = path.strip_prefix(r"\\?\UNC\").map(|share| format!(r"\\{share}"));
    on_network.unwrap_or_else(|| path.trim_start_matches(r"\\?\").into())
}

/// Free of `.` and `..` as far as it can be, by its text alone: a link keeps the name that the user knows it by.
pub fn normalised(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.has_root() || normal.file_name().is_some() => _ = normal.pop(),
            _ => normal.push(component),
        }
    }
    normal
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

fn too_large(limit: usize) -> String {
    format!("it is larger than the limit of {limit} bytes")
}

pub fn read(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let too_large = || io::Error::other(too_large(limit));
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
    from_disk(path, rules_in)
}

fn from_disk(path: &Path, decode: Decoder) -> Result<Source, String> {
    if cfg!(target_os = "unknown") {
        return Err("it is neither bundled nor among the given files, and WebAssembly has no disk".into());
    }
    let bytes = read(path, MAX_BYTES).map_err(|error| reason(&error))?;
    Ok(Source { key: key(path), ..decode(&path.to_string_lossy(), &bytes)? })
}

/// Makes a source of a file's name and contents.
type Decoder = fn(&str, &[u8]) -> Result<Source, String>;

fn rules_in(name: &str, bytes: &[u8]) -> Result<Source, String> {
    if binary::is_binary(bytes) {
        return Err("it is a SPIR-V module; the rules come before the modules".into());
    }
    Ok(Source::new(name, &text::decode(bytes)))
}

fn module_in(name: &str, bytes: &[u8]) -> Result<Source, String> {
    let module = load(name, bytes, None).map_err(|error| error.to_string())?;
    Ok(Source { module: Some(binary::to_bytes(&module).into()), ..Source::new(name, "") })
}

/// Finds what a `use` names among the bundled files and on the disk.
pub fn resolve(from: &Source, path: &str) -> Result<Source, String> {
    InMemory::default().resolve(from, path)
}

/// Files that hide those of the same names on the disk.
#[derive(Clone, Debug, Default)]
pub struct InMemory(BTreeMap<PathBuf, Arc<[u8]>>);

impl InMemory {
    pub fn insert(&mut self, name: &str, contents: Arc<[u8]>) {
        self.0.insert(normalised(name.as_ref()), contents);
    }

    /// A `use` is relative to the file that it stands in, and may leave out `.rules`.
    pub fn resolve(&self, from: &Source, path: &str) -> Result<Source, String> {
        if let Some(bundled) = bundled::resolve(from, path) {
            return bundled;
        }
        let is_module = path.ends_with(".spv") || path.ends_with(".spvasm");
        let decode = if is_module { module_in } else { rules_in };
        let written = Path::new(&from.name).with_file_name(path);
        let completed =
            if is_module || path.ends_with(".rules") { written.clone() } else { written.with_added_extension("rules") };
        match [&written, &completed].iter().find_map(|name| self.0.get_key_value(&normalised(name))) {
            Some((_, contents)) if contents.len() > MAX_BYTES => Err(too_large(MAX_BYTES)),
            Some((key, contents)) => Ok(Source { key: key.clone(), ..decode(&key.to_string_lossy(), contents)? }),
            None => from_disk(if written.is_file() { &written } else { &completed }, decode),
        }
    }
}

#[test]
fn canonical_paths_of_windows_lose_their_prefix() {
    assert_eq!(without_verbatim_prefix(r"\\?\C:\my rules\a.rules"), r"C:\my rules\a.rules");
    assert_eq!(without_verbatim_prefix(r"\\?\UNC\host\share\a.rules"), r"\\host\share\a.rules");
}
