//! Each layer of the engine uses only those below it.

use crate::support::*;

const FROM_THE_BOTTOM: [&str; 13] = [
    "text",
    "spirv",
    "semantics",
    "language",
    "matching",
    "editing",
    "egraph",
    "running",
    "proving",
    "drivers",
    "files",
    "library",
    "cli",
];

#[test]
fn no_layer_reaches_up_or_does_the_work_of_the_top() {
    let rank = |name: &str| FROM_THE_BOTTOM.iter().position(|&it| it == name.trim_end_matches(".rs"));
    for file in files_in("engine") {
        let layer = file.strip_prefix(project("engine")).unwrap().iter().next().unwrap().to_str().unwrap();
        let (Some(own), text) = (rank(layer), std::fs::read_to_string(&file).unwrap()) else { continue };
        let mut used = text.split("crate::").skip(1).filter_map(|rest| rank(rest.split([':', ';']).next()?));
        assert!(used.all(|used| used <= own), "{file:?}");
        let is_banned = |word: &&str| own < rank("cli").unwrap() && text.contains(*word);
        assert_eq!(["println!", "std::process", "std::thread", "rayon"].into_iter().find(is_banned), None, "{file:?}");
    }
}
