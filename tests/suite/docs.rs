//! The examples in the README and the docs run as shown.

use crate::support::*;

fn pages() -> Vec<String> {
    let files = files_in("docs").into_iter().chain(files_in("examples")).chain([project("README.md")]);
    files.filter(|file| file.extension().unwrap() == "md").map(|page| std::fs::read_to_string(page).unwrap()).collect()
}

/// The fenced blocks of a page, each with its language.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
}

/// The file that a block of rules is, if its first line says so.
fn file_name(block: &str) -> Option<&str> {
    block.lines().next()?.strip_prefix("// ").filter(|name| name.ends_with(".rules"))
}

#[test]
fn rules_load_and_pass_their_tests() {
    let pages = pages();
    let all = pages.iter().flat_map(|page| blocks(page));
    let nameless: Vec<_> = all.filter(|it| it.0 == "rules" && file_name(it.1).is_none()).collect();
    assert!(!nameless.is_empty());
    check_all(&nameless, |(_, text)| {
        let scratch = Scratch::new();
        scratch.rewrite(&["test", &scratch.write("example.rules", text)]).ok().map(drop)
    });
}

/// A page's commands run in a copy of `examples/` and `rules/`, with the files that it has shown so far. Each `$`
/// line is followed by lines that its output has, where `...` ends a line early.
#[test]
fn commands_print_what_is_shown() {
    check_all(&pages(), |page| {
        let scratch = Scratch::new();
        for file in files_in("examples").into_iter().chain(files_in("rules")) {
            scratch.write(file.strip_prefix(project("")).unwrap().to_str().unwrap(), std::fs::read(&file).unwrap());
        }
        for (language, block) in blocks(page) {
            file_name(block).inspect(|name| _ = scratch.write(name, block));
            for exchange in format!("\n{block}").split("\n$ ").skip(1).filter(|_| language == "console") {
                let (line, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
                let arguments = line.strip_prefix("rewrite ").or(line.strip_prefix("cargo run --release -- ")).unwrap();
                let quoted = arguments.split('\'').enumerate();
                let words =
                    quoted.flat_map(
                        |(index, part)| if index % 2 == 1 { vec![part] } else { part.split_whitespace().collect() },
                    );
                let run = scratch.rewrite(&Vec::from_iter(words));
                let printed = run.stderr.clone() + &run.text();
                let is_missing = |line: &str| !printed.contains(line.trim_end_matches("...").trim());
                if run.status == 2 || shown.lines().any(is_missing) {
                    return Err(format!("{line}\n{printed}"));
                }
            }
        }
        Ok(())
    });
}
