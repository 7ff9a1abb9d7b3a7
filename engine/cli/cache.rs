//! Keeping bundled rules in their compiled form between runs. Compiling them takes longer than rewriting a shader.
//!
//! The cache never changes a result: an entry that is missing, damaged or from another build is made again.

use std::path::PathBuf;
use std::{env, fs};

use miette::Result;
use sha2::{Digest, Sha256};

use super::outputs;
use crate::language::{Program, Source, bundled};

struct Entry {
    path: PathBuf,
    /// Tells this build of the program from every other.
    build: String,
}

fn folder() -> Option<PathBuf> {
    let named = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    if env::var_os("REWRITE_CACHE").is_some() {
        return named("REWRITE_CACHE");
    }
    let caches = named("XDG_CACHE_HOME").or(named("LOCALAPPDATA")).or(named("HOME").map(|home| home.join(".cache")));
    Some(caches?.join("spirv-rewrite").join("rules"))
}

impl Entry {
    fn of(sources: &[Source]) -> Option<Entry> {
        sources.iter().all(|source| source.key.to_string_lossy().starts_with(bundled::PREFIX)).then_some(())?;
        let names = format!("{:?}", Vec::from_iter(sources.iter().map(|it| (&it.name, it.group, it.is_named))));
        let program = env::current_exe().and_then(fs::metadata).ok()?;
        let build = format!("{} {} {:?}", env!("CARGO_PKG_VERSION"), program.len(), program.modified().ok()?);
        Some(Entry { path: folder()?.join(hex::encode(&Sha256::digest(names)[..8])), build })
    }

    fn seal(&self, contents: &[u8]) -> [u8; 32] {
        Sha256::new_with_prefix(&self.build).chain_update(contents).finalize().into()
    }

    fn read(&self) -> Option<Program> {
        let bytes = fs::read(&self.path).ok()?;
        let (seal, contents) = bytes.split_first_chunk()?;
        (*seal == self.seal(contents)).then(|| postcard::from_bytes(contents).ok())?
    }

    fn write(&self, program: &Program) -> Option<()> {
        let contents = postcard::to_stdvec(program).ok()?;
        fs::create_dir_all(self.path.parent()?).ok()?;
        outputs::write(&self.path, &[&self.seal(&contents), &contents[..]].concat(), outputs::Old::Expendable).ok()
    }
}

/// The program that `compile` gives for some sources.
pub fn cached(sources: Vec<Source>, compile: impl FnOnce(Vec<Source>) -> Result<Program>) -> Result<Program> {
    let Some(entry) = Entry::of(&sources) else { return compile(sources) };
    entry.read().map_or_else(|| compile(sources).inspect(|program| _ = entry.write(program)), Ok)
}
