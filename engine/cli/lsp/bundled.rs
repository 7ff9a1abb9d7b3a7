//! Copies of the bundled files on the disk, where an editor can open them.

use std::cell::OnceCell;
use std::path::PathBuf;
use std::{fs, io};

use tempfile::TempDir;

use crate::bundle;
use crate::language::{Source, bundled};

/// They are written when first asked for, and go when the server ends.
#[derive(Default)]
pub struct Copies(OnceCell<TempDir>);

impl Copies {
    /// That of a source of any kind.
    pub fn path_of(&self, source: &Source) -> io::Result<PathBuf> {
        let Some(name) = source.name.strip_prefix(bundled::PREFIX) else { return Ok(source.key.clone()) };
        let folder = match self.0.get() {
            Some(folder) => folder,
            None => write().map(|folder| self.0.get_or_init(|| folder))?,
        };
        Ok(folder.path().join(name).with_added_extension("rules"))
    }
}

/// All of them, since they use one another. They are read-only, since a change would have no effect.
fn write() -> io::Result<TempDir> {
    let folder = TempDir::with_prefix("rewrite-builtin-")?;
    for (name, text) in bundle::files() {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder.path()))?;
        fs::write(&path, text)?;
        let mut permissions = fs::metadata(&path)?.permissions();
        permissions.set_readonly(true);
        fs::set_permissions(&path, permissions)?;
    }
    Ok(folder)
}
