//! The files of `rules/`, as built into the program.

use super::Source;

pub const PREFIX: &str = "builtin:";

static FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/bundled.rs"));

/// The files at or below a path such as `opt` or `polyfill/binary`, sorted.
pub fn find(path: &str, with_tests: bool) -> Result<Vec<Source>, String> {
    let path = path.trim_matches('/').trim_end_matches(".rules");
    let mut found = Vec::new();
    for (file, text) in FILES.iter().map(|(file, text)| (file.trim_end_matches(".rules"), text)) {
        let is_below = path.is_empty()
            || file.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '.']));
        if is_below && (with_tests || !Source::is_for_tests(file)) {
            found.push(Source { is_named: file == path, ..Source::new(&format!("{PREFIX}{file}"), text) });
        }
    }
    if !found.is_empty() {
        return Ok(found);
    }
    let mut folders: Vec<_> = FILES.iter().filter_map(|file| Some(file.0.split_once('/')?.0)).collect();
    folders.dedup();
    let files = FILES.iter().map(|file| file.0.trim_end_matches(".rules"));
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

/// Whether `apply` may leave a file unread: it is a bundled one, so it has no errors, and none of its rules would run.
/// `names` are the options and rules that the user has named.
pub fn is_idle(source: &Source, names: &[&str]) -> bool {
    let Some((file, text)) = FILES.iter().find(|file| *file.1 == *source.text) else { return false };
    let stem = file.trim_end_matches(".rules").rsplit('/').next().unwrap_or_default();
    let is_off = text.contains(&format!("\noption {stem}: bool = false\n"));
    let runs = |line: &str| ["rule ", "simplify ", "check "].iter().any(|kind| line.starts_with(kind));
    !source.is_named && (is_off || !text.lines().any(runs)) && !names.iter().any(|name| text.contains(name))
}

#[test]
fn no_rule_of_an_idle_file_would_run() {
    use super::{Purpose, RuleKind, options::Options};
    let resolver = |from: &Source, path: &str| resolve(from, path).unwrap();
    let program = super::compile(find("", false).unwrap(), &resolver, Purpose::Running).unwrap();
    let (options, mut idle) = (Options::defaults(&program), 0);
    for rule in program.rules.iter().filter(|rule| is_idle(&program.sources[rule.span.file], &[])) {
        let is_on = rule.kind != RuleKind::Mutate && rule.variants.iter().any(|it| it.is_enabled(&options));
        assert!(!is_on && !is_idle(&program.sources[rule.span.file], &[&rule.name]), "{}", rule.name);
        idle += 1;
    }
    assert!(idle > 20);
}
