//! Each file of `tests/cases` and `tests/traps`, and the shader of each patch in `examples`, is a module, in assembly or in GLSL, whose comments say what to do
//! with it and what must hold then. Input and output must both be valid.
//!
//! | comment | meaning |
//! |---|---|
//! | `rules: TEXT` | a line of the rule file to apply |
//! | `apply: ARGUMENTS` | further arguments; without `rules:`, they start with the rules |
//! | `env: NAME` | the target environment, `vulkan1.3` if not given |
//! | `glslang: FLAGS` | flags for compiling |
//! | `keep: REGEX`, `never: REGEX`, `count: N REGEX` | the output of `spirv-dis` matches, doesn't, or does N times or more |
//! | `says: REGEX` | standard error matches |
//! | `status: N` | the exit status, where nothing is written |
//! | `expect: unchanged` | the output is the input |
//! | `expect: the same results` | `rewrite compare` finds the output the same as the input |
//! | `expect: what EXPECTED does` | it finds the output, and not the input, the same as the GLSL with that defined |
//! | `compare: FLAGS` | flags for comparing |

use std::path::{Path, PathBuf};

use fancy_regex::Regex;

use crate::support::*;

fn matches(pattern: &str, text: &str) -> usize {
    Regex::new(&format!("(?m){pattern}")).unwrap().find_iter(text).map(Result::unwrap).count()
}

fn check(path: &Path, default_rules: &[&str], style: &[&str]) -> Result<(), String> {
    let source = std::fs::read_to_string(path).unwrap();
    let comments =
        source.lines().filter_map(|line| line.strip_prefix("; ").or(line.strip_prefix("// "))?.split_once(": "));
    let values = |key: &'static str| comments.clone().filter(move |it| it.0 == key).map(|it| it.1.trim_end());
    let split = |key| values(key).flat_map(str::split_whitespace).collect::<Vec<_>>();
    let environment = values("env").next().unwrap_or("vulkan1.3");
    let extension = path.extension().unwrap().to_str().unwrap();
    let input = match extension {
        "spvasm" => assemble(source.as_bytes(), environment),
        stage => glslang(&source, stage, environment, &split("glslang")),
    };
    validate(&input, environment, &[]).map_err(|why| format!("the input is invalid: {why}"))?;

    let (scratch, rules) = (Scratch::new(), values("rules").collect::<Vec<_>>().join("\n"));
    let file = scratch.write("case.rules", &rules);
    let rules = if rules.is_empty() { default_rules } else { &[file.as_str()] };
    let run = rewrite(&[&["apply"], rules, &split("apply"), &["-"]].concat(), &input);
    let mut failed: Vec<_> =
        values("says").filter(|it| matches(it, &run.stderr) == 0).map(|it| format!("says: {it}")).collect();
    let mut text = String::new();
    if run.status != values("status").next().map_or(0, |status| status.parse().unwrap()) {
        failed.push(format!("the status is {}", run.status));
    } else if run.status != 0 {
        failed.extend((!run.stdout.is_empty()).then(|| "something was written".into()));
    } else {
        text = disassemble(&run.stdout, style);
        failed.extend(validate(&run.stdout, environment, &[]).err());
        failed.extend(values("keep").filter(|it| matches(it, &text) == 0).map(|it| format!("keep: {it}")));
        failed.extend(values("never").filter(|it| matches(it, &text) > 0).map(|it| format!("never: {it}")));
        let too_few = |it: &&str| {
            it.split_once(' ').is_none_or(|(least, pattern)| matches(pattern, &text) < least.parse().unwrap())
        };
        failed.extend(values("count").filter(too_few).map(|it| format!("count: {it}")));
        let compare = |first: &[u8], second: &[u8]| {
            let files = [scratch.write("first.spv", first), scratch.write("second.spv", second)];
            rewrite(&[&["compare", &files[0], &files[1]], &split("compare")[..]].concat(), b"")
        };
        failed.extend(values("expect").filter_map(|expected| match expected {
            "unchanged" => (run.stdout != input).then(|| "it has changed".into()),
            "the same results" if run.stdout == input => Some("nothing has changed".into()),
            "the same results" => compare(&input, &run.stdout).ok().err(),
            "what EXPECTED does" => {
                let model =
                    glslang(&source, extension, environment, &[&split("glslang")[..], &["-DEXPECTED"]].concat());
                let is_no_test = compare(&model, &input).status == 0;
                compare(&model, &run.stdout).ok().err().or(is_no_test.then(|| "the input does that already".into()))
            }
            other => Some(format!("unknown expectation: {other}")),
        }));
    }
    assert!(
        ["keep", "never", "count", "says", "expect"].into_iter().any(|key| values(key).count() > 0),
        "{path:?} expects nothing"
    );
    if failed.is_empty() { Ok(()) } else { Err(format!("{}\n{}{text}", failed.join("\n"), run.stderr)) }
}

#[test]
fn cases_hold() {
    check_all(&files_in("tests/cases"), |path| {
        check(path, &[], &[]).map_err(|why| format!("== {}\n{why}", path.display()))
    });
}

#[test]
fn traps_hold() {
    for rules in [&["rules/opt"][..], &["rules/opt", "--set", "fast_math=true"]] {
        check_all(&files_in("tests/traps"), |path| {
            check(path, rules, &["--raw-id"]).map_err(|why| format!("== {}\n{why}", path.display()))
        });
    }
}

#[test]
fn each_patch_has_its_effect_on_its_shader() {
    let is_source = |path: &PathBuf| path.file_stem().unwrap() == "shader" && path.extension().unwrap() != "spvasm";
    let shaders: Vec<_> = files_in("examples").into_iter().filter(is_source).collect();
    assert_eq!(shaders.len(), 15);
    check_all(&shaders, |path| {
        check(path, &[path.parent().unwrap().to_str().unwrap()], &[])
            .map_err(|why| format!("== {}\n{why}", path.display()))
    });
}
