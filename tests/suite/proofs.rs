//! `rewrite test` and `rewrite prove`.

use serde_json::Value;

use crate::support::*;

fn prove(arguments: &[&str]) -> (i32, Vec<Value>) {
    let run = rewrite(&[&["prove", "--format", "json"], arguments].concat(), b"");
    (run.status, run.json()["rules"].as_array().unwrap().clone())
}

fn with_rules(command: &str, rules: &str, flags: &[&str]) -> Run {
    let scratch = Scratch::new();
    scratch.write("a.rules", rules);
    scratch.rewrite(&[&[command, "a.rules"], flags].concat())
}

#[test]
fn bundled_rules_pass_their_tests_and_all_fire() {
    let run = rewrite(&["test", "rules", "--format", "json"], b"");
    assert_eq!(run.status, 0, "{}", rewrite(&["test", "rules"], b"").stderr);
    let (unfired, spoiled) = (run.json()["unfired"].take(), crate::invalid::checks_with_cases());
    let untested = unfired.as_array().unwrap().iter().filter(|it| !spoiled.contains(it.as_str().unwrap()));
    assert_eq!(Vec::from_iter(untested), Vec::<&Value>::new());
    // Samples hardly ever have the shapes of these. The solver gets all shapes.
    let rare = [
        "insert_three_of_four_lanes",
        "choose_magnitude",
        "construct_from_shuffle_and_vector",
        "construct_with_last_lane",
        "operate_before_shuffling",
    ];
    assert!(
        run.json()["unsampled"].as_array().unwrap().iter().all(|name| rare.iter().any(|it| name == it)),
        "{}",
        run.json()["unsampled"]
    );
}

/// All types would take most of an hour, so each rule is proved at the smallest that it admits. Gives the verdicts.
fn prove_all(path: &str, kinds: &[&str], too_hard: &[&str]) -> Vec<Value> {
    let listed = rewrite(&["list", path, "--format", "json"], b"").json()["rules"].take();
    let asked = listed.as_array().unwrap().iter().filter(|rule| kinds.iter().any(|kind| rule["kind"] == *kind));
    let mut names = Vec::from_iter(asked.filter_map(|rule| rule["name"].as_str()).filter(|it| !too_hard.contains(it)));
    let mut proved = Vec::new();
    for (width, lanes) in [("8", "2"), ("16", "2"), ("16", "4"), ("32", "2"), ("64", "2")] {
        let flags = [path, "--max-width", width, "--max-lanes", lanes, "--timeout", "60"];
        let (status, rules) =
            prove(&Vec::from_iter(flags.into_iter().chain(names.iter().flat_map(|it| ["--only", it]))));
        assert_eq!(status, 0);
        let is_settled =
            |it: &Value| it["status"] == "proved" || it["kind"] == "rule" && it["status"] == "out of scope";
        proved.extend(rules.into_iter().filter(is_settled));
        names.retain(|name| proved.iter().all(|it| it["name"] != *name));
        if names.is_empty() {
            return proved;
        }
    }
    panic!("not proved: {names:?}");
}

#[test]
fn polyfills_are_proved() {
    // These four lanes of 32-bit floats are beyond the solver. A case runs them.
    let rules = prove_all("rules/polyfill", &["rule"], &["expand_pack", "expand_unpack"]);
    let guards = ["guard_udiv", "guard_umod", "guard_sdiv", "guard_srem", "guard_smod"];
    for name in guards.into_iter().chain(["mask_shift_amount"]) {
        assert!(rules.iter().any(|rule| rule["name"] == name && rule["defines_all"] == true), "{name}");
    }
    // The prover doesn't know that this decoration defines the conversions that the rule leaves alone.
    let text = std::fs::read_to_string(project("rules/polyfill/saturate_conversions.rules")).unwrap();
    let always = text.replace("!decorated(%result, SaturatedConversion)", "true");
    let run = with_rules("prove", &always, &["--max-width", "16", "--max-lanes", "2", "--timeout", "60"]);
    assert!(run.text().contains("leaves nothing undefined"), "{}", run.text());
}

#[test]
fn simplifications_are_proved() {
    // The solver is slow to see that a sign passes through a product. `rewrite test` samples these.
    let too_hard = [
        "absorb_negated_product",
        "fuse_subtraction",
        "fuse_with_one",
        "length_of_negation",
        "negate_float_difference",
    ];
    assert!(prove_all("rules/opt", &["simplify"], &too_hard).len() > 300);
}

#[test]
fn wrong_rules_are_refuted() {
    let (status, rules) = prove(&["tests/proofs/wrong.rules"]);
    let others: Vec<_> = rules.iter().filter(|rule| rule["status"] != "refuted").collect();
    assert!(status == 1 && others.is_empty(), "{others:#?}");
}

#[test]
fn sampling_needs_no_solver_and_misses_only_the_needle() {
    let run = run(command(["test", "tests/proofs/wrong.rules", "--format", "json"]).env("PATH", ""), b"");
    let found = run.json()["wrong"].to_string();
    let text = std::fs::read_to_string(project("tests/proofs/wrong.rules")).unwrap();
    let names = text.lines().filter_map(|line| line.strip_prefix("simplify ")?.split([' ', ':']).next());
    assert_eq!(names.filter(|name| !found.contains(&format!("`{name}`"))).collect::<Vec<_>>(), ["wrong_once"]);
    assert_eq!(run.status, 1);
}

#[test]
fn right_rules_are_proved_with_their_freedoms() {
    let (status, rules) = prove(&["tests/proofs/right.rules", "--strict", "--timeout", "20"]);
    assert!(status == 0 && rules.iter().all(|rule| rule["status"] == "proved"), "{rules:#?}");
    assert_eq!(rewrite(&["test", "tests/proofs/right.rules"], b"").status, 0);
}

#[test]
fn a_refutation_shows_each_value() {
    let run = rewrite(&["prove", "tests/proofs/wrong.rules", "--only", "wrong_once"], b"");
    expect_test::expect_file!["../proofs/wrong_once.txt"].assert_eq(&(run.stderr.clone() + &run.text()));
}

#[test]
fn a_refutation_names_its_kind_of_fault() {
    for (rule, advice) in [
        ("convert_first", "has undefined behaviour"),
        ("choice_as_conjunction", "`if is_stable(%x)`"),
        ("product_as_quotient", "the device may approximate"),
    ] {
        let run = rewrite(&["prove", "tests/proofs/wrong.rules", "--only", rule], b"");
        assert!(run.status == 1 && run.stderr.contains(advice), "{rule}: {}", run.stderr);
    }
}

#[test]
fn what_is_not_proved_is_not_called_so() {
    let hard = "simplify hard: OpIAdd(OpIMul(OpUDiv(%a: u64, %b), %b), OpUMod(%a, %b)) => %a";
    let waves = "simplify waves: GLSL.Cos(OpFNegate(%x: f32)) => GLSL.Cos(%x)";
    let never = "simplify never: OpUDiv(%x, $c) if $c > 9 && $c < 3 => %x";
    let bottom = "def bottom(%x, $n) = if $n > 0 && %x is OpIAdd(%y, 0) { bottom(%y, $n - 1) } else { %x }";
    for (rules, says, strictly) in [
        (hard, "unknown       hard  unknown at 64", 1),
        (waves, "unknown       waves  unknown at f32", 1),
        (never, "the precondition of `never` can never hold", 1),
        (&format!("{bottom} rule deep: OpNot(%x) => OpNot(bottom(%x, 999))"), "too many cases to try all", 1),
        ("rule load: OpLoad(%p) => OpLoad(%p, Volatile)", "out of scope", 0),
        ("rule far: OpNot(%x) if exists OpKill => %x", "it looks at other parts of the module", 0),
    ] {
        let run = with_rules("prove", rules, &["--timeout", "0.2"]);
        assert!(run.status == 0 && (run.text() + &run.stderr).contains(says), "{says}: {}{}", run.text(), run.stderr);
        assert_eq!(with_rules("prove", rules, &["--timeout", "0.2", "--strict"]).status, strictly);
    }
    let half = with_rules("prove", "rule half: OpSDiv(%a, %b) => OpSDiv(%a, OpSelect(OpIEqual(%b, 0), 1, %b))", &[]);
    assert!(half.text().starts_with("proved") && !half.text().contains("leaves nothing undefined"), "{}", half.text());
}

#[test]
fn without_a_solver_it_says_how_to_get_one() {
    let run = run(command(["prove", "builtin:opt"]).env("PATH", ""), b"");
    assert!(run.status == 2 && run.stderr.contains("install z3"), "{}", run.stderr);
}

#[test]
fn failed_tests_show_a_diff() {
    let run = rewrite(&["test", "tests/proofs/failing.rules"], b"");
    assert_eq!(run.status, 1);
    expect_test::expect_file!["../proofs/failing.txt"].assert_eq(&(run.stderr.clone() + &run.text()));
}
