//! Each layer of the engine uses only those below it, and no files import one another in a circle.

use std::collections::{BTreeMap, BTreeSet};

use fancy_regex::Regex;

use crate::support::*;

const FROM_THE_BOTTOM: [&str; 19] = [
    "text",
    "diagnostics",
    "bundle",
    "spirv",
    "semantics",
    "language",
    "authoring",
    "analysis",
    "transform",
    "specializing",
    "execution",
    "egraph",
    "running",
    "proving",
    "drivers",
    "files",
    "library",
    "playground",
    "cli",
];

type Path = Vec<String>;

/// The text of each module of the engine.
fn modules() -> BTreeMap<Path, String> {
    let sources = files_in("engine").into_iter().filter(|file| file.extension().is_some_and(|it| it == "rs"));
    let module = |file: std::path::PathBuf| {
        let relative = file.strip_prefix(project("engine")).unwrap().with_extension("");
        let parts = relative.iter().map(|part| part.to_str().unwrap().to_string()).filter(|part| part != "mod");
        (parts.collect(), std::fs::read_to_string(&file).unwrap())
    };
    sources.map(module).collect()
}

#[test]
fn no_layer_reaches_up_or_does_the_work_of_the_top() {
    let rank = |name: &str| FROM_THE_BOTTOM.iter().position(|&it| it == name);
    for (path, text) in modules() {
        let Some(own) = rank(&path[0]) else {
            assert_eq!(path.len(), 1, "{path:?} is in no layer");
            continue;
        };
        let mut used = text.split("crate::").skip(1).filter_map(|rest| rank(rest.split([':', ';']).next()?));
        assert!(used.all(|used| used <= own), "{path:?}");
        let is_banned = |word: &&str| own < rank("cli").unwrap() && text.contains(*word);
        assert_eq!(["println!", "std::process", "std::thread"].into_iter().find(is_banned), None, "{path:?}");
    }
}

/// The paths that a module imports, or those that it exports. Braces don't nest in the engine.
fn imports(module: &Path, text: &str, are_public: bool) -> Vec<Path> {
    let start = if are_public { r"(?m)^pub(?:\(\w+\))? " } else { "(?m)^" };
    let statement = Regex::new(&format!(r"{start}use ([\w:]*::)\{{?([^;}}]*)")).unwrap();
    let mut paths = Vec::new();
    for found in statement.captures_iter(text).map(Result::unwrap) {
        for name in found[2].split(',').map(str::trim).filter(|name| !name.is_empty()) {
            paths.push(found[1].split_terminator("::").chain([name]).fold(module.clone(), |mut path, part| {
                match part {
                    "crate" => path.clear(),
                    "super" => _ = path.pop(),
                    "self" => {}
                    _ => path.push(part.into()),
                }
                path
            }));
        }
    }
    paths
}

/// The module that defines what a path names.
fn home(modules: &BTreeMap<Path, String>, path: &Path) -> Option<Path> {
    let length = (1..=path.len()).rev().find(|&length| modules.contains_key(&path[..length]))?;
    let module = path[..length].to_vec();
    let exports = imports(&module, &modules[&module], true);
    let export = exports.iter().find(|export| export.last() == path.get(length));
    export.map_or(Some(module), |export| home(modules, export))
}

#[test]
fn no_files_import_one_another_in_a_circle() {
    let modules = modules();
    let used = |module: &Path| -> BTreeSet<Path> {
        let homes = imports(module, &modules[module], false).into_iter().filter_map(|path| home(&modules, &path));
        homes.filter(|home| home != module).collect()
    };
    let mut graph = BTreeMap::from_iter(modules.keys().map(|module| (module.clone(), used(module))));
    assert!(graph.values().map(BTreeSet::len).sum::<usize>() > 2 * graph.len(), "the imports were not found");
    while let Some(free) = graph.iter().find(|(_, used)| used.iter().all(|it| !graph.contains_key(it))) {
        graph.remove(&free.0.clone());
    }
    assert!(graph.is_empty(), "these are in a circle, or import from one: {:?}", graph.keys());
}
