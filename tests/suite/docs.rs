//! The examples in the README and the docs run as shown.

use std::path::PathBuf;
use std::process::Command;

use fancy_regex::Regex;
use rayon::prelude::*;

use crate::support::*;

fn pages() -> Vec<PathBuf> {
    let files = files_in("docs").into_iter().chain(files_in("examples"));
    let files = files.chain(["README.md", "CHANGELOG.md"].map(project));
    files.filter(|file| file.extension().unwrap() == "md").collect()
}

fn read(page: &PathBuf) -> String {
    std::fs::read_to_string(page).unwrap()
}

/// The fenced blocks of a page, each with its language.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
}

/// The file that a block is, if its first line is a comment with just a file's name.
fn file_name(block: &str) -> Option<&str> {
    Some(Regex::new(r"^(?://|;) (\S+\.\w+)\n").unwrap().captures(block).unwrap()?.get(1)?.as_str())
}

#[test]
fn rules_load_and_pass_their_tests() {
    let pages = Vec::from_iter(pages().iter().map(read));
    let all = pages.iter().flat_map(|page| blocks(page));
    let nameless: Vec<_> = all.filter(|it| it.0 == "rules" && file_name(it.1).is_none()).collect();
    assert!(!nameless.is_empty());
    check_all(&nameless, |(_, text)| {
        let scratch = Scratch::new();
        scratch.rewrite(&["test", &scratch.write("example.rules", text)]).ok().map(drop)
    });
}

/// Below each `$` line stands all that it prints, and its exit status unless that is 0.
#[test]
fn commands_print_what_is_shown() {
    let pages: Vec<_> = pages().into_par_iter().map(|page| (with_outputs(&read(&page)), page)).collect();
    pages.into_iter().for_each(|(text, page)| expect_test::expect_file![page].assert_eq(&text));
}

/// A page's commands run in a copy of `examples/` and `rules/`, with the files that it has shown so far.
fn with_outputs(page: &str) -> String {
    let scratch = Scratch::new();
    for file in files_in("examples").into_iter().chain(files_in("rules")) {
        scratch.write(file.strip_prefix(project("")).unwrap().to_str().unwrap(), std::fs::read(&file).unwrap());
    }
    let filled = |part: &str| match part.split_once('\n').unwrap_or_default() {
        ("console", block) => {
            let lines = block.lines().filter_map(|line| line.strip_prefix("$ "));
            lines.fold("console\n".into(), |text: String, line| text + &transcript(line, &scratch))
        }
        (_, block) => {
            file_name(block).inspect(|name| _ = scratch.write(name, block));
            part.into()
        }
    };
    let parts = page.split("```").enumerate().map(|(index, it)| if index % 2 == 1 { filled(it) } else { it.into() });
    Vec::from_iter(parts).join("```")
}

fn transcript(line: &str, scratch: &Scratch) -> String {
    let script = format!("exec 2>&1; {}", line.replace("cargo run --release --", "rewrite"));
    let run = run(for_tests(Command::new("bash")).args(["-c", &script]).current_dir(scratch.path("")), b"");
    let printed = String::from_iter(run.text().lines().map(|line| format!("{}\n", line.trim_end())));
    let status = if run.status == 0 { String::new() } else { format!("[exit status {}]\n", run.status) };
    format!("$ {line}\n{printed}{status}")
}

#[test]
fn links_lead_to_files_and_headings() {
    let (link, code) =
        (Regex::new(r"\]\(([^)#:]*)(?:#([^)]*))?\)").unwrap(), Regex::new("(?s)```.*?```|`.*?`").unwrap());
    let anchors = |page: &PathBuf| {
        let mut anchors = Vec::<String>::new();
        for heading in read(page).lines().filter(|line| line.starts_with('#')) {
            let title = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
            let anchor = title.replace(|it: char| !it.is_alphanumeric() && !"-_".contains(it), "");
            anchors.push(if anchors.contains(&anchor) { anchor + "-1" } else { anchor });
        }
        anchors
    };
    check_all(&pages(), |page| {
        let is_dead = |found: &fancy_regex::Captures<str>| {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            !target.exists() || found.get(2).is_some_and(|it| !anchors(&target).contains(&it.as_str().into()))
        };
        let text = read(page);
        let prose = code.replace_all(&text, "");
        let dead =
            Vec::from_iter(link.captures_iter(&*prose).map(Result::unwrap).filter(is_dead).map(|it| it[0].to_string()));
        if dead.is_empty() { Ok(()) } else { Err(format!("{}: {dead:?}", page.display())) }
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
