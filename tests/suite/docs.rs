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

#[test]
fn the_reference_of_bundled_rules_is_up_to_date() {
    let listed = rewrite(&["list", "builtin:", "--format", "json"], b"").json();
    let mut items = Vec::from_iter(["options", "rules"].iter().flat_map(|key| listed[key].as_array().unwrap()));
    let field = |item: &serde_json::Value, key: &str| {
        item[key].as_str().unwrap_or_default().replace('\n', " ").replace('|', "\\|")
    };
    items.retain(|item| !item["file"].is_null());
    items.sort_by_key(|item| field(item, "file"));
    let mut page =
        String::from("# Bundled rules\n\nThis page is made from `rules/`. `rewrite list builtin:` prints the same.\n");
    for file in items.chunk_by(|a, b| a["file"] == b["file"]) {
        page += &format!("\n## `{}`\n\n| name | kind | meaning |\n|---|---|---|\n", field(file[0], "file"));
        for item in file {
            let needs = item["needs"].as_array().into_iter().flatten().map(|it| format!(", {}", it.as_str().unwrap()));
            let kind = match item["kind"].as_str() {
                Some(kind) => {
                    format!("{kind} {}", field(item, "stage")).trim_end().to_string() + &String::from_iter(needs)
                }
                None => format!("option, `{}`", item["default"]),
            };
            page += &format!("| `{}` | {kind} | {} |\n", field(item, "name"), field(item, "doc"));
        }
    }
    expect_test::expect_file!["../../docs/rules.md"].assert_eq(&page);
}
