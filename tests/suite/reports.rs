//! What the command tells beside modules: records, findings for other programs, and updated tests. And pipelines.

use serde_json::{Value, json};

use crate::support::*;

const SHADER: &str =
    "#version 450\nlayout(binding = 0) buffer Data { uint d[]; };\nvoid main() {\n    d[0] /= d[1];\n}\n";
const CHECKS: &str = r#"/// Slow.
check division: OpUDiv => warning "a {{division}}"
check store: OpStore if false => error "a store""#;

/// With `a.spv`, which has lines.
fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("a.spv", glslang(SHADER, "comp", "vulkan1.1", &["-g"]));
    scratch.write("checks.rules", CHECKS);
    scratch
}

#[test]
fn records_come_out_as_json_with_no_module() {
    let scratch = scratch();
    let rules = r#"record site(n: int, op: string, line: int, gap: int, all: any)
        record never(x: bool)
        rule tell: OpUDiv | OpStore => { site(counter("n", 2), opcode(matched), source_line[1], [][0], [0.5, "\""]); }"#;
    let run = scratch.rewrite(&["apply", &scratch.write("tell.rules", rules), "a.spv", "--records", "-"]);
    let site = |n: u32, op: &str| json!({ "n": n, "op": op, "line": 4, "gap": null, "all": [0.5, "\""] });
    let records = json!({ "site": [site(0, "OpUDiv"), site(2, "OpStore")], "never": [] });
    assert_eq!(run.json(), json!({ "modules": [{ "input": "a.spv", "records": records }] }));
    assert_eq!(scratch.files(), ["a.spv", "checks.rules", "tell.rules"]);

    let wrong = scratch.write("wrong.rules", r#"record r(n: int) rule a: OpUDiv => { r("text"); }"#);
    assert_eq!(scratch.rewrite(&["apply", &wrong, "a.spv", "--records", "-"]).status, 2);
}

#[test]
fn findings_and_matches_have_their_source_lines() {
    let scratch = scratch();
    assert!(scratch.rewrite(&["find", "OpUDiv", "a.spv"]).text().contains(":4"));
    let line = scratch.rewrite(&["check", "-r", "checks.rules", "a.spv", "--format", "line"]).text();
    assert!(line.lines().count() == 1 && line.contains(":4: warning: a {division} [division]"), "{line}");

    let log = scratch.rewrite(&["check", "-r", "checks.rules", "a.spv", "--format", "sarif"]).json();
    let (run, result) = (&log["runs"][0], &log["runs"][0]["results"][0]);
    assert_eq!(run["tool"]["driver"]["rules"], json!([{ "id": "division", "shortDescription": { "text": "Slow." } }]));
    assert_eq!(
        [&result["ruleId"], &result["level"], &result["message"]["text"]],
        ["division", "warning", "a {{division}}"]
    );
    assert_eq!(result["locations"][0]["physicalLocation"]["region"]["startLine"], 4);
}

#[test]
fn warnings_can_be_denied_and_checks_allowed() {
    let scratch = scratch();
    for command in [&["check", "-r"][..], &["apply"]] {
        let status = |flags: &[&str]| scratch.rewrite(&[command, &["checks.rules", "a.spv"], flags].concat()).status;
        assert_eq!([status(&[]), status(&["--deny-warnings"])], [0, 1]);
        assert_eq!([status(&["--deny-warnings", "--allow", "division"]), status(&["--allow", "divison"])], [0, 2]);
    }
}

#[test]
fn a_fault_that_repeats_is_told_once() {
    let scratch = scratch();
    (0..5).for_each(|index| _ = scratch.write(&format!("all/{index}.spv"), scratch.read("a.spv")));
    let run = scratch.rewrite(&["check", "-r", "checks.rules", "all"]);
    let told = run.text() + &run.stderr;
    assert!(told.matches("a {division}").count() == 1 && told.contains("4 times more"), "{told}");
}

#[test]
fn tests_can_be_updated() {
    let (scratch, rules) = (
        Scratch::new(),
        "record seen(n: int, text: string)\r\n\
        rule double: OpIMul(%x, 2) => OpIAdd(%x, %x)\r\n\
        rule tell: OpDecorate(_, Binding, $n) => { seen($n, \"\\\"{{\"); }\r\n\
        check no: OpNot => error \"no\"\r\n",
    );
    let module = r#"""" %v = OpVariable %ptr_Private_u32 Private %x = OpLoad %u32 %v %y = OpIMul %u32 %x %u32_2 """"#;
    let bound = r#"""" OpDecorate %v Binding 3 %v = OpVariable %ptr_Uniform_u32 Uniform """"#;
    let inputs =
        ["OpIMul(%a: u32, 2)", "OpNot(%a: u32)", module, bound].map(|it| format!("test {it} => unchanged // why\r\n"));
    scratch.write("a.rules", format!("{rules}{}test OpIMul(%a: u32, 3) => %a\r\n", inputs.concat()));
    assert_eq!(scratch.rewrite(&["test", "a.rules"]).status, 1);
    scratch.rewrite(&["test", "a.rules", "--update"]).ok().unwrap();
    scratch.rewrite(&["test", "a.rules"]).ok().unwrap();
    let text = String::from_utf8(scratch.read("a.rules")).unwrap();
    for wanted in [
        "=> OpIAdd(%a, %a) // why",
        "=> error \"no\"",
        "%y = OpIAdd %u32 %x %x\r\n\"\"\"",
        "seen(3, ",
        "3) => unchanged",
    ] {
        assert!(text.starts_with(rules) && text.contains(wanted), "{wanted} in {text}");
    }
}

#[test]
fn patches_are_listed_with_their_options() {
    let listed = rewrite(&["list"], b"").text();
    for folder in crate::patches::patches().iter().filter(|it| !it.ends_with("cmake")) {
        assert!(listed.contains(&format!("builtin:patch/{}", folder.rsplit('/').next().unwrap())), "{folder}");
    }
    assert!(listed.contains("unroll_within"));
}

fn stage(scratch: &Scratch, name: &str, code: &str) -> String {
    let module = glslang(&format!("#version 450\n{code}"), name, "vulkan1.2", &[]);
    scratch.write(&format!("{name}.spv"), module)
}

#[test]
fn varyings_are_pruned_through_a_pipeline() {
    let scratch = Scratch::new();
    let stages = [
        stage(
            &scratch,
            "frag",
            "layout(location = 1) in vec4 row; layout(location = 4) in float idle;
            layout(location = 0) out vec4 colour; void main() { colour = row; }",
        ),
        stage(
            &scratch,
            "vert",
            "layout(location = 0) out vec4 a; layout(location = 1) out vec4 b;
            void main() { a = vec4(1); b = vec4(2); }",
        ),
        stage(
            &scratch,
            "geom",
            "layout(points) in; layout(points, max_vertices = 1) out;
            layout(location = 0) in vec4 a[]; layout(location = 1) in vec4 b[];
            layout(location = 0) out mat2x4 rows; layout(location = 4) out float idle;
            layout(location = 5, xfb_offset = 0) out float captured;
            void main() { rows = mat2x4(a[0], a[0]); idle = captured = 1; EmitVertex(); }",
        ),
    ];
    let apply = |stages: &[&String], to: &str| {
        let flags = [
            "apply",
            "builtin:patch/prune_varyings",
            "-r",
            "builtin:patch/reflect",
            "--pipeline",
            "--records",
            "-",
            "-o",
            to,
        ];
        scratch.rewrite(&Vec::from_iter(flags.into_iter().chain(stages.iter().map(|it| it.as_str()))))
    };
    let report = apply(&stages.each_ref(), "out").json();
    validate_folder(&scratch.path("out"), "vulkan1.2").unwrap();
    let names = |module: &Value| {
        let varyings = module["records"]["varying"].as_array().unwrap().iter().filter(|it| it["built_in"].is_null());
        let mut names = Vec::from_iter(varyings.map(|it| it["name"].as_str().unwrap()));
        names.sort();
        names.join(" ")
    };
    let kept = Vec::from_iter(report["modules"].as_array().unwrap().iter().map(names));
    assert_eq!(kept, ["colour row", "a", "a captured rows"]);

    let twin = scratch.write("twin.spv", scratch.read("vert.spv"));
    assert_eq!(apply(&[&stages[1], &twin], "none").status, 2);
    let picky = scratch.write("picky.rules", r#"check no: OpEntryPoint(Fragment, ..) => error "no""#);
    assert_eq!(scratch.rewrite(&["apply", &picky, "--pipeline", &stages[0], &stages[1], "-o", "none"]).status, 1);
    assert!(!scratch.files().iter().any(|it| it.starts_with("none")));
}
