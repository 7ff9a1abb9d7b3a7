//! Telling a build system which files each output was made from.

use std::path::{Path, PathBuf};

use miette::{Result, bail};

use crate::files::is_standard;

/// What both Make and Ninja take in a name, as it is or escaped. Each other sign means something to one of them.
const SIGNS: &str = if cfg!(windows) { "+,-./@_!{}~()%$ #:\\" } else { "+,-./@_!{}~()%$ #:" };

fn escaped(path: &Path, is_target: bool) -> Result<String> {
    let name = path.to_string_lossy();
    let is_foreign = |it: char| {
        it == char::REPLACEMENT_CHARACTER || it.is_ascii() && !it.is_ascii_alphanumeric() && !SIGNS.contains(it)
    };
    // To Make these are a pattern, a home folder and a member of an archive. Ninja drops a last colon.
    let misread = name.chars().find(|&it| is_foreign(it) || is_target && it == '%');
    let at_ends = name.chars().next().filter(|&it| it == '~').or(name.chars().last().filter(|it| "): ".contains(*it)));
    if let Some(sign) = misread.or(at_ends) {
        bail!("a depfile can't hold the path {name:?}: Make or Ninja would misread its {sign:?}");
    }
    let name = name.replace('$', "$$").replace(' ', "\\ ").replace('#', "\\#");
    Ok(if cfg!(windows) { name } else { name.replace(':', "\\:") })
}

/// The line for one output, which depends on its input and on `shared`, as far as those are on the disk.
pub fn line(output: &Path, input: &Path, shared: &[PathBuf]) -> Result<String> {
    if is_standard(output) {
        return Ok(String::new());
    }
    let mut text = format!("{}:", escaped(output, true)?);
    for needed in [input].into_iter().chain(shared.iter().map(PathBuf::as_path)).filter(|it| it.exists()) {
        text += &format!(" {}", escaped(&std::path::absolute(needed).unwrap_or(needed.into()), false)?);
    }
    Ok(text + "\n")
}
