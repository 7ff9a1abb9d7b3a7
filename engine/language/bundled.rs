//! The files of `rules/`, as built into the program.

use super::Source;
use crate::bundle;

pub const PREFIX: &str = "builtin:";

/// The files at or below a path such as `opt` or `polyfill/binary`, sorted.
pub fn find(path: &str, with_tests: bool) -> Result<Vec<Source>, String> {
    let path = stem(path.trim_matches('/'));
    let mut found = Vec::new();
    for (file, text) in bundle::files().iter().map(|(file, text)| (stem(file), text)) {
        let is_below = path.is_empty()
            || file.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '.']));
        if is_below && (with_tests || !Source::is_for_tests(file)) {
            found.push(Source {
                is_named: file == path,
                text: (*text).into(),
                ..Source::new(&format!("{PREFIX}{file}"), "")
            });
        }
    }
    if !found.is_empty() {
        return Ok(found);
    }
    let mut folders: Vec<_> = bundle::files().iter().filter_map(|file| Some(file.0.split_once('/')?.0)).collect();
    folders.dedup();
    let files = bundle::files().iter().map(|file| stem(file.0));
    Err(match crate::text::nearest(path, files.chain(folders.iter().copied())) {
        Some(near) => format!("no rules are bundled there; did you mean `{PREFIX}{near}`?"),
        None => format!("no rules are bundled there; the folders are {}", folders.join(", ")),
    })
}

/// Resolves a `use` that names a bundled file, or that stands in one. `None` for any other.
pub fn resolve(from: &Source, path: &str) -> Option<Result<Source, String>> {
    let path = path.strip_prefix(PREFIX).map(String::from).or_else(|| {
        let mut parts: Vec<_> = from.name.strip_prefix(PREFIX)?.split('/').collect();
        parts.pop();
        path.split('/').for_each(|part| if part == ".." { _ = parts.pop() } else { parts.push(part) });
        Some(parts.join("/"))
    })?;
    Some(find(&path, false).and_then(|found| found.into_iter().find(|it| it.is_named).ok_or("it is a folder".into())))
}

fn stem(file: &str) -> &str {
    file.strip_suffix(".rules").unwrap_or(file)
}
