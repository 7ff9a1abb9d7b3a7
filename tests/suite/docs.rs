//! The examples in the README and the docs run as shown.

use crate::support::*;

/// The fenced blocks of one language, from every page.
fn blocks(language: &str) -> Vec<String> {
    let pages =
        files_in("docs").into_iter().chain([project("README.md")]).map(|page| std::fs::read_to_string(page).unwrap());
    let of_page = |page: String| {
        let fenced = page.split("```").skip(1).step_by(2);
        fenced
            .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n').map(String::from))
            .collect::<Vec<_>>()
    };
    let blocks: Vec<_> = pages.flat_map(of_page).collect();
    assert!(!blocks.is_empty());
    blocks
}

#[test]
fn rules_load_and_pass_their_tests() {
    check_all(&blocks("rules"), |text| {
        let scratch = Scratch::new();
        scratch.rewrite(&["test", &scratch.write("example.rules", text)]).ok().map(drop)
    });
}

/// A session runs in a copy of `examples/` and `rules/`. Each `$` line is followed by lines that its output has.
#[test]
fn sessions_print_what_is_shown() {
    check_all(&blocks("console"), |session| {
        let scratch = Scratch::new();
        for file in files_in("examples").into_iter().chain(files_in("rules")) {
            scratch.write(file.strip_prefix(project("")).unwrap().to_str().unwrap(), std::fs::read(&file).unwrap());
        }
        for exchange in format!("\n{session}").split("\n$ ").skip(1) {
            let (line, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
            let arguments = line.strip_prefix("rewrite ").or(line.strip_prefix("cargo run --release -- ")).unwrap();
            let run = scratch.rewrite(&Vec::from_iter(arguments.split_whitespace()));
            let printed = run.stderr.clone() + &run.text();
            let is_missing = |line: &&str| line.trim() != "..." && !printed.contains(line.trim_end());
            if run.status == 2 || shown.lines().any(|line| is_missing(&line)) {
                return Err(format!("{line}\n{printed}"));
            }
        }
        Ok(())
    });
}
