//! `find`, `--diff`, `--explain`, `--require`, files of options, and warnings.

use serde_json::json;

use crate::support::*;

fn with_rules(rules: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("a.rules", rules);
    scratch.write("in.spv", example());
    scratch
}

fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no `{part}` in:\n{text}"));
}

#[test]
fn find_shows_matches_with_their_bindings() {
    let scratch = with_rules("def is_small($c) = $c < 100");
    let run = scratch.rewrite(&["find", "OpUDiv(%x, $c) if is_small($c)", "in.spv", "-r", "a.rules"]);
    assert_has(&(run.text() + &run.stderr), &["in.spv:", "OpUDiv %u32", "$c = ", "1 match in 1 of 1 module"]);
    assert_eq!(scratch.rewrite(&["find", "OpUDiv", "in.spv", "-c"]).text(), "in.spv:2\n");
    let found = scratch.rewrite(&["find", "OpDecorate(_, Binding, $n)", "in.spv", "--format", "json"]).json();
    assert_eq!(found["modules"][0]["matches"][0]["bindings"], json!({ "$n": "0" }));
}

#[test]
fn find_tells_no_match_from_an_error() {
    let scratch = with_rules("");
    assert_eq!(scratch.rewrite(&["find", "OpKill", "in.spv"]).status, 1);
    assert_eq!(scratch.rewrite(&["find", "OpUDiv", "in.spv", "missing.spv"]).status, 2);
    for (pattern, says) in [
        ("OpUDvi(_, _)", "did you mean `OpUDiv`?"),
        ("OpUDiv(_, _", "expected"),
        ("OpKill => warning \"\" check b: OpUDiv", "expected"),
    ] {
        let run = scratch.rewrite(&["find", pattern, "in.spv"]);
        assert_eq!(run.status, 2, "{pattern}");
        assert_has(&run.stderr, &[says]);
        assert!(!run.stderr.contains("check found"), "{}", run.stderr);
    }
}

#[test]
fn a_diff_labels_each_change_and_writes_only_if_asked() {
    let scratch = with_rules("rule shift: OpDecorate(%v, Binding, $n) => OpDecorate(%v, Binding, $n + 8)");
    let text = scratch.rewrite(&["apply", "a.rules", "in.spv", "--diff"]).text();
    let changes: Vec<&str> = text.lines().filter(|line| line.starts_with(['+', '-'])).collect();
    assert!(
        !changes.is_empty() && changes.iter().all(|line| line.contains("Binding") && line.ends_with("; shift")),
        "{text}"
    );
    assert!(!text.contains('\x1b'));
    let report =
        scratch.rewrite(&["apply", "a.rules", "in.spv", "--diff", "--format", "json"]).json()["modules"][0].take();
    assert_eq!(
        (&report["status"], &report["changes"][1]["change"], &report["changes"][1]["rules"]),
        (&json!("shown"), &json!("added"), &json!(["shift"]))
    );
    assert_eq!(scratch.files(), ["a.rules", "in.spv"]);
    scratch.rewrite(&["apply", "a.rules", "in.spv", "--diff", "-o", "out.spv"]).ok().unwrap();
    assert_ne!(scratch.read("out.spv"), example());
}

#[test]
fn explain_gives_the_chain_behind_a_simplification() {
    let scratch = with_rules(
        "simplify regroup: OpIAdd(OpIAdd(%x, %y), %z) => OpIAdd(%x, OpIAdd(%y, %z))
         simplify cancel: OpIAdd(%x, OpSNegate(%x)) => 0
         simplify zero: OpIAdd(%x, 0) => %x",
    );
    scratch.write(
        "in.spv",
        glslang(
            "#version 450\nlayout(binding = 0) buffer B { int a, b; }; void main() { int y = b; a = a + y + -y; }",
            "comp",
            "vulkan1.0",
            &[],
        ),
    );
    let text = scratch.rewrite(&["apply", "a.rules", "in.spv", "--explain"]).text();
    assert_has(&text, &["in.spv:", "regroup", "cancel", ", then ", "OpIAdd"]);
}

#[test]
fn explain_tells_what_stopped_a_rule() {
    let scratch = with_rules(
        "rule shape: OpUDiv(OpBitReverse(%x), _) => %x
         rule guard: OpUDiv(%x, $c) if $c > 1000 => %x
         rule absent: OpFRem(%x, _) => %x
         simplify dearer: OpUDiv(%x, %y) => OpUDiv(OpNot(OpNot(%x)), %y)",
    );
    let reasons = [
        ("shape", "this doesn't match `%"),
        ("guard", "this doesn't hold"),
        ("absent", "no such instruction"),
        ("dearer", "no cheaper"),
    ];
    for (rule, reason) in reasons {
        let run = scratch.rewrite(&["apply", "a.rules", "in.spv", "--explain", "--only", rule]);
        assert_has(&run.stderr, &[&format!("`{rule}` did not fire"), reason, "a.rules:"]);
    }
}

#[test]
fn a_required_rule_must_fire() {
    let scratch = with_rules("rule stale: OpFRem(%x, _) => %x  rule fresh: OpUDiv(%x, _) => %x");
    let run = scratch.rewrite(&["apply", "a.rules", "in.spv", "--require", "fresh", "--require", "stale"]);
    assert_has(&run.stderr, &["`stale` did not fire"]);
    assert_eq!((run.status, scratch.files().len()), (1, 2));
    assert_eq!(scratch.rewrite(&["apply", "a.rules", "in.spv", "--require", "frsh"]).status, 2);
    assert_eq!(scratch.rewrite(&["apply", "a.rules", "in.spv", "--require", "fresh"]).status, 0);
}

#[test]
fn slips_are_warned_of() {
    let scratch = with_rules(
        "option idle: bool = true
         rule any: OpUDiv(%x, %y) => OpIMul(%x, %y)
         rule some: OpUDiv(%x, 2) => %x
         rule loose: OpISub(%x, %unused) => %x",
    );
    let run = scratch.rewrite(&["apply", "a.rules", "in.spv"]);
    assert_has(
        &run.stderr,
        &["nothing uses the option `idle`", "`any` leaves nothing for `some`", "`%unused` is never used"],
    );
    assert_eq!((run.status, run.stderr.matches('⚠').count()), (0, 3));
}

#[test]
fn options_come_from_files_and_then_from_the_command_line() {
    let scratch = with_rules(
        "option moves: table = []  option extra: int = 0
         rule remap: OpDecorate(%v, Binding, $n) if $n in moves => OpDecorate(%v, Binding, moves[$n] + extra)",
    );
    scratch.write("site.options", "\u{feff}// A comment.\r\nmoves = [\r\n  0 => 40,\r\n]\r\nextra = 1");
    let run = |more: &[&str]| scratch.rewrite(&[&["apply", "a.rules", "in.spv", "-o", "-"], more].concat());
    assert_has(&disassemble(&run(&["--options", "site.options"]).ok().unwrap(), &[]), &["Binding 41"]);
    assert_has(
        &disassemble(&run(&["--set", "extra=2", "--options", "site.options"]).ok().unwrap(), &[]),
        &["Binding 42"],
    );
    assert_has(&run(&["--set", "moves=[1, 2]"]).stderr, &["takes a table such as"]);
    scratch.write("bad.options", "extra = 1\nmovs = []");
    let run = run(&["--options", "bad.options"]);
    assert_has(&run.stderr, &["bad.options:2", "did you mean `moves`?"]);
    assert_eq!(run.status, 2);
}

#[test]
fn an_item_that_matches_in_several_ways_is_listed_once() {
    let module = glslang(
        "#version 450\nlayout(binding = 0) buffer B { int a, b; }; void main() { a += b; }",
        "comp",
        "vulkan1.0",
        &[],
    );
    for list in [
        "[%x for OpIAdd(%x, _) in [%sum]]",
        "[%x for %it in [%sum] if %it is OpIAdd(%x, _)]",
        "[%x for OpIAdd(%x, _) in module]",
    ] {
        let run = rewrite(&["find", &format!("%sum = OpIAdd if len({list}) == 1"), "-"], &module);
        assert_eq!(run.status, 0, "{list}: {}", run.stderr);
    }
}
