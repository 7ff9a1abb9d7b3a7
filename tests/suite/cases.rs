//! Each file of `tests/cases`, `tests/tables` and `tests/traps`, and the shader of each patch in `examples`, is a
//! module, in assembly or in GLSL, whose comments say what to do with it and what must hold then. Input and output
//! must both be valid.
//!
//! | comment | meaning |
//! |---|---|
//! | `rules: TEXT` | a line of the rule file to apply |
//! | `apply: ARGUMENTS` | further arguments; without `rules:`, they start with the rules |
//! | `fuzz: ARGUMENTS`, `specialize: ARGUMENTS` | those of that command, which then runs in place of `rewrite apply` |
//! | `env: NAME` | the target environment, `vulkan1.3` if not given |
//! | `glslang: FLAGS` | flags for compiling |
//! | `keep: REGEX`, `never: REGEX`, `count: N REGEX` | the output of `spirv-dis` matches, doesn't, or does N times or more |
//! | `exactly: N REGEX` | it matches N times |
//! | `says: REGEX` | standard error matches |
//! | `status: N` | the exit status, where nothing is written |
//! | `expect: unchanged` | the output is the input |
//! | `expect: the same results` | `rewrite compare` finds the output the same as the input |
//! | `expect: what EXPECTED does` | it finds the output, and not the input, the same as the GLSL with that defined |
//! | `compare: FLAGS` | flags for comparing |
//!
//! A file of `tests/tables` is a module with holes, such as `@CODE`, and a table of cases that fill them.
//!
//! | comment | meaning |
//! |---|---|
//! | `case: TITLE` | the comments up to the next such one are for this case alone; those before the first are for all |
//! | `CODE: TEXT` | a line for the hole `@CODE`; a case's own lines replace those for all, and with none it is empty |

use std::path::{Path, PathBuf};

use fancy_regex::{Captures, Regex};

use crate::support::*;

struct Case {
    title: String,
    /// `spvasm`, or the stage of GLSL.
    extension: String,
    source: String,
}

fn comment(line: &str) -> Option<(&str, &str)> {
    line.strip_prefix("; ").or(line.strip_prefix("// "))?.split_once(": ")
}

fn values<'a>(lines: impl IntoIterator<Item = &'a str>, key: &str) -> Vec<&'a str> {
    lines.into_iter().filter_map(comment).filter(|it| it.0 == key).map(|it| it.1.trim_end()).collect()
}

impl Case {
    fn read(path: &Path) -> Case {
        let (title, extension) = (path.display().to_string(), path.extension().unwrap().to_str().unwrap().into());
        Case { title, extension, source: std::fs::read_to_string(path).unwrap() }
    }

    /// The cases of a table.
    fn rows(&self) -> Vec<Case> {
        let (comments, code): (Vec<_>, Vec<_>) = self.source.lines().partition(|line| comment(line).is_some());
        let mut groups = comments.chunk_by(|_, next| values([*next], "case").is_empty());
        let (shared, hole) = (groups.next().unwrap(), Regex::new("@([A-Z]+)").unwrap());
        let row = |own: &[&str]| {
            let fill = |hole: &Captures<str>| {
                let mut fillings = [own, shared].into_iter().map(|lines| values(lines.iter().copied(), &hole[1]));
                fillings.find(|lines| !lines.is_empty()).unwrap_or_default().join("\n")
            };
            let title = format!("{}: {}", self.title, values([own[0]], "case")[0]);
            let source = hole.replace_all(&[&code, shared, own].concat().join("\n"), fill).into_owned() + "\n";
            Case { title, extension: self.extension.clone(), source }
        };
        let rows = Vec::from_iter(groups.map(row));
        assert!(!rows.is_empty() && values([shared[0]], "case").is_empty(), "{} is no table", self.title);
        rows
    }

    fn values(&self, key: &str) -> Vec<&str> {
        values(self.source.lines(), key)
    }

    fn arguments(&self, key: &str) -> Vec<&str> {
        self.values(key).into_iter().flat_map(str::split_whitespace).collect()
    }

    fn environment(&self) -> &str {
        self.values("env").pop().unwrap_or("vulkan1.3")
    }

    fn input(&self) -> Vec<u8> {
        match &*self.extension {
            "spvasm" => assemble(self.source.as_bytes(), self.environment()),
            stage => glslang(&self.source, stage, self.environment(), &self.arguments("glslang")),
        }
    }

    fn check(&self, default_rules: &[&str], style: &[&str]) -> Result<(), String> {
        check(self, default_rules, style).map_err(|why| format!("== {}\n{why}", self.title))
    }
}

fn tables() -> Vec<Case> {
    files_in("tests/tables").iter().flat_map(|path| Case::read(path).rows()).collect()
}

fn matches(pattern: &str, text: &str) -> usize {
    Regex::new(&format!("(?m){pattern}")).unwrap().find_iter(text).map(Result::unwrap).count()
}

fn check(case: &Case, default_rules: &[&str], style: &[&str]) -> Result<(), String> {
    let (values, split) = (|key| case.values(key).into_iter(), |key| case.arguments(key));
    let (input, environment) = (case.input(), case.environment());
    validate(&input, environment, &[]).map_err(|why| format!("the input is invalid: {why}"))?;

    let (scratch, rules) = (Scratch::new(), case.values("rules").join("\n"));
    let file = scratch.write("case.rules", &rules);
    let rules = if rules.is_empty() { default_rules } else { &[file.as_str()] };
    let run = match ["fuzz", "specialize"].into_iter().find(|command| !split(command).is_empty()) {
        None => rewrite(&[&["apply"], rules, &split("apply"), &["-"]].concat(), &input),
        Some(command) => {
            rewrite(&[&[command, "-", "-o", "-", "--target-env", environment], &split(command)[..]].concat(), &input)
        }
    };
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
        let counted = |it: &str| {
            let (number, pattern) = it.split_once(' ').unwrap();
            matches(pattern, &text).cmp(&number.parse().unwrap())
        };
        failed.extend(values("count").filter(|it| counted(it).is_lt()).map(|it| format!("count: {it}")));
        failed.extend(values("exactly").filter(|it| counted(it).is_ne()).map(|it| format!("exactly: {it}")));
        let compare = |first: &[u8], second: &[u8]| {
            let files = [scratch.write("first.spv", first), scratch.write("second.spv", second)];
            rewrite(&[&["compare", &files[0], &files[1]], &split("compare")[..]].concat(), b"")
        };
        failed.extend(values("expect").filter_map(|expected| match expected {
            "unchanged" => (run.stdout != input).then(|| "it has changed".into()),
            "the same results" if run.stdout == input => Some("nothing has changed".into()),
            "the same results" => compare(&input, &run.stdout).ok().err(),
            "what EXPECTED does" => {
                let flags = [&split("glslang")[..], &["-DEXPECTED"]].concat();
                let model = glslang(&case.source, &case.extension, environment, &flags);
                let is_no_test = compare(&model, &input).status == 0;
                compare(&model, &run.stdout).ok().err().or(is_no_test.then(|| "the input does that already".into()))
            }
            other => Some(format!("unknown expectation: {other}")),
        }));
    }
    if ["keep", "never", "count", "exactly", "says", "expect"].into_iter().all(|key| values(key).count() == 0) {
        failed.push("it expects nothing".into());
    }
    if failed.is_empty() { Ok(()) } else { Err(format!("{}\n{}{text}", failed.join("\n"), run.stderr)) }
}

#[test]
fn cases_hold() {
    check_all(&files_in("tests/cases"), |path| Case::read(path).check(&[], &[]));
}

#[test]
fn tables_hold() {
    check_all(&tables(), |case| case.check(&[], &[]));
}

/// The tables have the newest instructions and enumerants.
#[test]
fn the_text_of_each_table_passes_to_and_from_the_khronos_tools() {
    check_all(&tables(), |case| {
        let (scratch, input, environment) = (Scratch::new(), case.input(), case.environment());
        scratch.write("theirs.spvasm", disassemble(&input, &["--raw-id"]));
        let copy = ["apply", "/dev/null", "theirs.spvasm", "--target-env", environment, "-o", "ours.spvasm"];
        scratch.rewrite(&copy).ok().map_err(|why| format!("{}: {why}", case.title))?;
        let is_same = assemble(&scratch.read("ours.spvasm"), environment)[20..] == input[20..];
        if is_same { Ok(()) } else { Err(format!("{} has changed", case.title)) }
    });
}

#[test]
fn traps_hold() {
    for rules in [&["rules/opt"][..], &["rules/opt", "--set", "fast_math=true"]] {
        check_all(&files_in("tests/traps"), |path| Case::read(path).check(rules, &["--raw-id"]));
    }
}

#[test]
fn each_patch_has_its_effect_on_its_shader() {
    let is_source = |path: &PathBuf| path.file_stem().unwrap() == "shader" && path.extension().unwrap() != "spvasm";
    let shaders: Vec<_> = files_in("examples").into_iter().filter(is_source).collect();
    assert_eq!(shaders.len(), 28);
    check_all(&shaders, |path| Case::read(path).check(&[path.parent().unwrap().to_str().unwrap()], &[]));
}
