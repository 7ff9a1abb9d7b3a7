//! The files of `rules/` and the patches of `examples/`, as built into the program.

use super::Source;
use crate::bundle;
use crate::spirv::assemble::assemble;

pub const PREFIX: &str = "builtin:";

/// The folder of the patches, which change what a module does. So none is found but by its own name.
pub const PATCHES: &str = "patch";

fn source(file: &str, text: &'static str) -> Source {
    Source { is_named: false, text: text.into(), ..Source::new(&format!("{PREFIX}{}", stem(file)), "") }
}

/// Every file of rules but those of tests.
pub fn all() -> impl Iterator<Item = Source> {
    let is_wanted = |file: &str| file.ends_with(".rules") && !Source::is_for_tests(file);
    bundle::files().iter().filter(move |(file, _)| is_wanted(file)).map(|(file, text)| source(file, text))
}

pub fn patches() -> impl Iterator<Item = Source> {
    all().filter(|it| it.name.strip_prefix(PREFIX).is_some_and(is_patch))
}

fn is_patch(file: &str) -> bool {
    file.split_once('/').is_some_and(|(folder, _)| folder == PATCHES)
}

/// The files at or below a path such as `opt` or `polyfill/binary`, sorted.
pub fn find(path: &str, with_tests: bool) -> Result<Vec<Source>, String> {
    let path = stem(path.trim_matches('/'));
    if path == PATCHES && !with_tests {
        return Err(format!("name one patch, as in `{PREFIX}{PATCHES}/strip_debug`; `rewrite list` shows them"));
    }
    let mut found = Vec::new();
    for (file, text) in bundle::files().iter().filter_map(|(file, text)| Some((file.strip_suffix(".rules")?, text))) {
        let is_below = path.is_empty() && !is_patch(file)
            || file.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '.']));
        if is_below && (with_tests || !Source::is_for_tests(file)) {
            found.push(Source { is_named: file == path, ..source(file, text) });
        }
    }
    if !found.is_empty() {
        return Ok(found);
    }
    let mut folders: Vec<_> = bundle::files().iter().filter_map(|file| Some(file.0.split_once('/')?.0)).collect();
    folders.dedup();
    let files = bundle::files().iter().filter_map(|file| file.0.strip_suffix(".rules"));
    let patch = files.clone().find(|file| is_patch(file) && file.ends_with(&format!("/{path}")));
    Err(match patch.or_else(|| crate::text::nearest(path, files.chain(folders.iter().copied()))) {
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
    if let Some(&(file, text)) = bundle::files().iter().find(|&&(file, _)| file == path && file.ends_with(".spvasm")) {
        let words = assemble(text, None).expect("a bundled module assembles").words;
        let module = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        return Some(Ok(Source { module: Some(module), ..source(file, "") }));
    }
    let name = stem(path.trim_matches('/'));
    let is_named = |file: &str| file.len() == name.len() + ".rules".len() && stem(file) == name;
    Some(match bundle::files().iter().find(|&&(file, _)| is_named(file) && !Source::is_for_tests(file)) {
        Some(&(file, text)) => Ok(Source { is_named: true, ..source(file, text) }),
        None => find(&path, false).and(Err("it is a folder".into())),
    })
}

fn stem(file: &str) -> &str {
    file.strip_suffix(".rules").unwrap_or(file)
}
