//! Each file in `tests/invalid` is a valid module with many ways to spoil it, so that every check has a case.
//!
//! The first line is a comment with the flags, and a line `...` stands for `declarations.txt`. A line
//! `;! name flags: text` puts the text in place of the module's line above it, which `$` repeats. All such lines with
//! one name make one case. The name is that of the check that must find it, and of no other; `a+b` expects two
//! findings, and `a.suffix` is a further case of `a`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::read_to_string;
use std::process::Command;

use crate::support::*;

/// The validator accepts the cases of these. The specifications don't, and nor does its own flag for the limit.
const BEYOND_THE_VALIDATOR: [&str; 4] =
    ["cases_limit", "derivative_mode", "vulkan_long_vector", "vulkan_mesh_output_type"];

struct Case {
    file: String,
    /// Empty for the valid module.
    name: String,
    flags: Vec<String>,
    text: String,
}

impl Case {
    fn checks(&self) -> impl Iterator<Item = &str> {
        self.name.split('.').next().unwrap().split_terminator('+')
    }
}

fn cases() -> Vec<Case> {
    let declarations = read_to_string(project("tests/invalid/declarations.txt")).unwrap();
    let mut cases = Vec::new();
    for path in files_in("tests/invalid").iter().filter(|it| it.extension().unwrap() == "spvasm") {
        let source = read_to_string(path).unwrap();
        let (heading, body) = source.split_once('\n').unwrap();
        let mut lines = Vec::new();
        let mut edits = BTreeMap::from([("", (Vec::new(), BTreeMap::new()))]);
        for line in body.lines() {
            let Some((head, text)) = line.strip_prefix(";! ").and_then(|it| it.split_once(':')) else {
                lines.push(if line == "..." { &declarations } else { line });
                continue;
            };
            let mut words = head.split(' ');
            let (flags, replaced) = edits.entry(words.next().unwrap()).or_default();
            flags.extend(words);
            replaced.insert(lines.len() - 1, text.replace('$', lines[lines.len() - 1]));
        }
        cases.extend(edits.into_iter().map(|(name, (own, replaced))| {
            let common = heading.split(' ').skip(1).filter(|_| !own.contains(&"--target-env"));
            let lines = lines.iter().enumerate().map(|(at, &line)| replaced.get(&at).map_or(line, String::as_str));
            Case {
                file: path.display().to_string(),
                name: name.into(),
                flags: common.chain(own.iter().copied()).map(String::from).collect(),
                text: Vec::from_iter(lines).join("\n"),
            }
        }));
    }
    cases
}

pub fn checks_with_cases() -> BTreeSet<String> {
    cases().iter().flat_map(Case::checks).map(String::from).collect()
}

#[test]
fn each_fault_is_found_once_and_the_validator_agrees() {
    check_all(&cases(), |case| {
        let flags = Vec::from_iter(case.flags.iter().map(String::as_str));
        let environment = flags[flags.iter().position(|&it| it == "--target-env").unwrap() + 1];
        let module = assemble(case.text.as_bytes(), environment);
        let verdict = run(Command::new("spirv-val").args(&flags).arg("-"), &module);
        let report = rewrite(&[&["check", "-", "--format", "json", "--undecided"], &flags[..]].concat(), &module);
        let findings = report.json()["modules"][0]["findings"].take();
        let mut found = Vec::from_iter(findings.as_array().unwrap().iter().map(|it| it["rule"].as_str().unwrap()));
        let mut expected = Vec::from_iter(case.checks());
        found.sort_unstable();
        expected.sort_unstable();
        let is_accepted = expected.iter().all(|it| BEYOND_THE_VALIDATOR.contains(it));
        if found == expected && report.status == i32::from(!found.is_empty()) && is_accepted == (verdict.status == 0) {
            return Ok(());
        }
        Err(format!("{}, `{}`: {found:?}; the validator: {}", case.file, case.name, verdict.stderr))
    });
}
