//! Telling a build system which files each output was made from.

use std::path::{Path, PathBuf};

use miette::{Result, bail, miette};

use super::outputs;
use crate::files::{is_standard, reason};

/// As Make, Ninja and CMake read it.
fn escaped(path: &Path) -> Result<String> {
    let path = path.to_string_lossy();
    if path.contains(['\n', '\r']) {
        bail!("a depfile can't hold the path {path:?}");
    }
    Ok(path.replace('$', "$$").replace(' ', "\\ ").replace('#', "\\#"))
}

/// `made` has each output with its input. All of them depend on `shared`, as far as those are on the disk.
pub fn write(path: &Path, made: &[(PathBuf, &Path)], shared: &[&Path]) -> Result<()> {
    let mut text = String::new();
    for (output, input) in made.iter().filter(|it| !is_standard(&it.0)) {
        text += &format!("{}:", escaped(output)?);
        for needed in [input].into_iter().chain(shared).filter(|it| it.exists()) {
            text += &format!(" {}", escaped(&std::path::absolute(needed).unwrap_or(needed.into()))?);
        }
        text += "\n";
    }
    outputs::write(path, text.as_bytes())
        .map_err(|error| miette!("can't write `{}`: {}", path.display(), reason(&error)))
}
