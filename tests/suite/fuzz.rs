//! `fuzz` and `replay`: variants are valid, compute the same, and come back from their logs.

use std::collections::BTreeSet;
use std::sync::Mutex;

use serde_json::Value;

use crate::corpus::SAMPLES;
use crate::programs::program;
use crate::support::*;

const ALL_RULES: [&str; 4] = ["-r", "builtin:fuzz", "-r", "builtin:opt"];

/// Whether B has the results of A, wherever the interpreter can run A. Tells whether it can.
fn same(scratch: &Scratch, a: &str, b: &str) -> Result<bool, String> {
    let run = scratch.rewrite(&["compare", a, b, "--runs", "4", "--max-steps", "100000"]);
    match run.status {
        2 if run.stderr.contains(&format!("`{a}` ")) => Ok(false),
        _ => run.ok().map(|_| true),
    }
}

fn with_donors() -> Scratch {
    let scratch = Scratch::new();
    let source = std::fs::read_to_string(project("tests/mock_compiler/shader.comp")).unwrap();
    scratch.write("donors/mock.spv", glslang(&source, "comp", "vulkan1.0", &[]));
    scratch
}

fn log(scratch: &Scratch, name: &str) -> Value {
    serde_json::from_slice(&scratch.read(name)).unwrap()
}

#[test]
#[ignore = "needs the corpus"]
fn variants_of_real_modules_are_valid_replay_and_survive_the_optimiser() {
    let (donors, compared) = (with_donors(), Mutex::new(0));
    check_all(&Vec::from_iter(0..rounds(150)), |&seed| {
        let (scratch, sample) = (Scratch::new(), &SAMPLES[seed as usize * 631 % SAMPLES.len()]);
        let check = || {
            let (seed, donors) = (seed.to_string(), donors.path("donors"));
            scratch.write("in.spv", &sample.binary);
            let fuzz = ["fuzz", "in.spv", "-o", "v.spv", "--seed", &seed, "--donors", &donors];
            scratch.rewrite(&[&fuzz[..], &ALL_RULES, &["--target-env", &sample.environment]].concat()).ok()?;
            scratch.rewrite(&["replay", "v.spv.json", "in.spv", "-o", "again.spv"]).ok()?;
            assert_eq!(scratch.read("v.spv"), scratch.read("again.spv"));
            scratch.rewrite(&["apply", "builtin:opt", "v.spv", "-o", "optimised.spv"]).ok()?;
            for name in ["v.spv", "optimised.spv"] {
                sample.validate(&scratch.read(name)).map_err(|why| format!("{name}: {why}"))?;
                *compared.lock().unwrap() += usize::from(same(&scratch, "in.spv", name)?);
            }
            Ok(())
        };
        check().map_err(|why: String| format!("{} with seed {seed}: {why}", sample.path))
    });
    assert!(compared.into_inner().unwrap() > 150);
}

#[test]
fn any_steps_of_a_log_give_a_valid_module_with_the_same_results() {
    let skipped = Mutex::new(0);
    check_all(&Vec::from_iter(0..rounds(24)), |&seed| {
        let (scratch, mut random) = (with_donors(), fastrand::Rng::with_seed(seed));
        scratch.write("in.spvasm", program(seed));
        scratch
            .rewrite(&[&["fuzz", "in.spvasm", "-o", "v.spv", "--donors", "donors"], &ALL_RULES[..]].concat())
            .ok()?;
        for share in [30, 70, 95] {
            let mut log = log(&scratch, "v.spv.json");
            log["steps"].as_array_mut().unwrap().retain(|_| random.u8(..100) < share);
            scratch.write("some.json", log.to_string());
            let report =
                scratch.rewrite(&["replay", "some.json", "in.spvasm", "-o", "some.spv", "--format", "json"]).json();
            let passed_over = report["skipped"].as_array().ok_or(report.to_string())?.len();
            assert_eq!(
                report["applied"].as_u64().unwrap() as usize + passed_over,
                log["steps"].as_array().unwrap().len()
            );
            *skipped.lock().unwrap() += passed_over;
            let checked = validate(&scratch.read("some.spv"), "vulkan1.2", &[])
                .and_then(|()| same(&scratch, "in.spvasm", "some.spv"));
            checked.map_err(|why| format!("seed {seed}, share {share}: {why}"))?;
        }
        Ok(())
    });
    assert!(skipped.into_inner().unwrap() > 100);
}

#[test]
fn lavapipe_finds_variants_the_same() {
    let scratch = with_donors();
    (0..rounds(12)).for_each(|seed| _ = scratch.write(&format!("raw/{seed}.spvasm"), program(seed)));
    scratch.rewrite(&["apply", "builtin:polyfill", "raw", "-o", "in"]).ok().unwrap();
    std::fs::create_dir(scratch.path("out")).unwrap();
    for name in (0..rounds(12)).map(|seed| format!("{seed}.spvasm")) {
        scratch
            .rewrite(&["fuzz", &format!("in/{name}"), "-o", &format!("out/{name}"), "--donors", "donors"])
            .ok()
            .unwrap();
    }
    let report = scratch.rewrite(&["compare", "in", "out", "--vulkan", "--runs", "2", "--format", "json"]).json();
    let results: Vec<&Value> = report["pairs"].as_array().unwrap().iter().map(|pair| &pair["result"]).collect();
    assert!(
        results.iter().all(|it| *it != "different") && results.iter().filter(|it| **it == "same").count() > 8,
        "{report:#}"
    );
}

#[test]
fn a_log_outlives_its_rules_and_says_why_it_does_not_replay() {
    let scratch = Scratch::new();
    scratch.write("in.spv", example());
    let rules = "option step: int = 1\nmutate detour: OpIAdd(%a, %b) => OpISub(OpIAdd(OpIAdd(%a, step), %b), step)";
    scratch.write("my.rules", rules);
    scratch
        .rewrite(&["fuzz", "in.spv", "-o", "v.spv", "-r", "my.rules", "--steps", "5", "--set", "step=9"])
        .ok()
        .unwrap();
    scratch.write("changed.rules", rules.replace("%b), step)", "%b), step + 0)"));
    scratch.write("other.rules", rules.replace("detour", "other"));
    std::fs::remove_file(scratch.path("my.rules")).unwrap();
    scratch.rewrite(&["replay", "v.spv.json", "in.spv", "-o", "again.spv"]).ok().unwrap();
    assert_eq!(scratch.read("v.spv"), scratch.read("again.spv"));

    let refusal = |arguments: &[&str], said: &str| {
        let run = scratch.rewrite(&[&["replay", "-o", "never.spv"], arguments].concat());
        assert!(run.status == 2 && run.stderr.contains(said), "{said}: {}", run.stderr);
    };
    refusal(&["v.spv.json", "v.spv"], "the log is for another input");
    refusal(&["v.spv.json", "in.spv", "-r", "changed.rules"], "step 1 needs the rule `detour`, which has changed");
    refusal(&["v.spv.json", "in.spv", "-r", "other.rules"], "step 1 needs the rule `detour`, which is missing");
    refusal(&["in.spv", "in.spv"], "can't read the log `in.spv`");
    for (pointer, value, said) in [
        ("/format", Value::from(2), "it has format 2"),
        ("/revision", Value::from(2), "it has revision 2"),
        ("/steps/2/at", "%1".into(), "step 3, of the rule `detour`, no longer applies"),
        ("/steps/2/at", "here".into(), "is no place"),
        ("/steps/2/step", 1.into(), "step 1 is out of order"),
        ("/steps/2/ids/0", 1.into(), "step 3 has the id 1, which is not fresh"),
        ("/settings/0/1", "8".into(), "the result is not the one that the log records"),
        ("/files/0/uses", vec![7].into(), "uses one that it lacks"),
    ] {
        let mut log = log(&scratch, "v.spv.json");
        *log.pointer_mut(pointer).unwrap() = value;
        refusal(&[&scratch.write("edited.json", log.to_string()), "in.spv"], said);
    }
    assert!(!scratch.files().contains(&"never.spv".into()));
}

#[test]
fn only_rules_that_hold_both_ways_run_backwards() {
    let scratch = Scratch::new();
    scratch.write("in.spv", example());
    scratch.write(
        "my.rules",
        "simplify exact: OpBitwiseXor(OpBitwiseXor(%x, %y), %y) => %x
         simplify refines: OpUDiv(OpIMul(%x, %x), %x) => %x
         simplify inexact needs no_signed_zero: OpFAdd(%x, 0.0) => %x",
    );
    let fuzz = ["fuzz", "in.spv", "-o", "v.spv", "-r", "my.rules", "--set", "fast_math=true", "--format", "json"];
    assert_eq!(scratch.rewrite(&fuzz).json()["fired"], serde_json::json!({ "exact_backwards": 300 }));
    assert!(same(&scratch, "in.spv", "v.spv").unwrap());
}

#[test]
fn code_that_hides_an_undefined_value_does_not_run_backwards() {
    let scratch = Scratch::new();
    scratch.write(
        "my.rules",
        "simplify or: OpBitwiseXor(OpBitwiseAnd(%x, %y), OpBitwiseXor(%x, %y)) => OpBitwiseOr(%x, %y)",
    );
    for (first, steps) in [("", 0), ("= data[data[2]]", 0), ("= data[2]", 1)] {
        let source = format!(
            "#version 450\nlayout(binding = 0) buffer B {{ int data[]; }};
             void main() {{ int some {first}; data[0] = some | data[1]; }}"
        );
        scratch.write("in.spv", glslang(&source, "comp", "vulkan1.0", &[]));
        let run = scratch.rewrite(&["fuzz", "in.spv", "-o", "v.spv", "-r", "my.rules", "--format", "json"]);
        assert_eq!(run.json()["steps"], steps);
    }
}

#[test]
fn a_borrowed_function_with_undefined_behaviour_is_not_called_from_live_code() {
    for (result, is_safe) in
        [("float(n)", true), ("float(7 / n)", false), ("float(int(x))", false), ("vec2(x, 1)[n]", false)]
    {
        let (scratch, function) = (Scratch::new(), format!("float f(int n, float x) {{ return {result}; }}"));
        let source = format!("#version 450\n{function} void main() {{ f(1, 1.0); }}");
        scratch.write("donor.spv", glslang(&source, "comp", "vulkan1.0", &[]));
        scratch.write("in.spv", example());
        let fuzz = "fuzz in.spv -o v.spv --donors donor.spv --only borrow_function --only make_function_safe";
        let fired = scratch.rewrite(&Vec::from_iter(fuzz.split(' ').chain(["--format=json"]))).json()["fired"].take();
        assert!(
            fired["borrow_function"].is_u64() && fired["make_function_safe"].is_u64() == is_safe,
            "{result}: {fired}"
        );
    }
}

#[test]
fn runs_end_at_their_limits_and_differ_by_their_seeds() {
    let scratch = Scratch::new();
    ["a/x.spv", "b/x.spv", "b/y.spv"].into_iter().for_each(|name| _ = scratch.write(name, example()));
    let fuzz = |more: &[&str]| {
        scratch.rewrite(&[&["fuzz", "a/x.spv", "-o", "v.spv", "--format", "json"], more].concat()).json()
    };
    assert_eq!(fuzz(&["--max-growth", "50"])["reached_max_growth"], 1);
    assert_eq!(fuzz(&["--only", "expand_transpose"])["nothing_applied"], 1);
    assert_eq!(fuzz(&["--only", "split_block", "--steps", "77"])["steps"], 77);

    scratch.write("b/bad.spv", "junk");
    let run = scratch.rewrite(&["fuzz", "a", "b", "--seeds", "3..5", "-o", "out"]);
    assert!(run.status == 2 && run.stderr.contains("bad.spv") && run.stderr.contains("6 variants"), "{}", run.stderr);
    fuzz(&["--seed", "4"]);
    let variants = ["v.spv", "out/y.4.spv", "out/a/x.spv.4.spv", "out/b/x.spv.3.spv"].map(|name| scratch.read(name));
    assert_eq!(BTreeSet::from_iter(&variants[..3]).len(), 1);
    assert_ne!(variants[0], variants[3]);
}

#[test]
fn each_file_of_mutations_also_works_under_apply() {
    check_all(&rule_files("rules/fuzz"), |file| {
        let scratch = with_donors();
        let names = scratch.rewrite(&["list", file.to_str().unwrap(), "--format", "json"]).json()["rules"].take();
        for name in names.as_array().unwrap().iter().map(|rule| rule["name"].as_str().unwrap()) {
            scratch
                .rewrite(&["apply", file.to_str().unwrap(), "--only", name, "donors/mock.spv", "-o", "v.spv"])
                .ok()?;
            let checked = validate(&scratch.read("v.spv"), "vulkan1.0", &[])
                .and_then(|()| same(&scratch, "donors/mock.spv", "v.spv"));
            checked.map_err(|why| format!("{name}: {why}"))?;
        }
        Ok(())
    });
}

#[test]
fn the_table_of_transformations_names_every_mutation() {
    let page = std::fs::read_to_string(project("docs/mutations.md")).unwrap();
    let rows: Vec<Vec<&str>> =
        page.lines().filter(|it| it.starts_with("| ")).skip(1).map(|it| it.split('|').collect()).collect();
    let named: BTreeSet<&str> = rows.iter().flat_map(|row| row[2].split('`').skip(1).step_by(2)).collect();
    let listed = rewrite(&["list", "builtin:fuzz", "--format", "json"], b"").json();
    assert_eq!(rows.len(), 88);
    assert_eq!(named, listed["rules"].as_array().unwrap().iter().map(|rule| rule["name"].as_str().unwrap()).collect());
}

#[test]
fn code_that_was_outlined_from_a_wrapper_does_not_call_it() {
    let scratch = Scratch::new();
    for (name, is_wrapped) in [("kill", false), ("other", true)] {
        let module = format!(
            r#"OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint Fragment %main "main"
            OpExecutionMode %main OriginUpperLeft OpName %wrapper "{name}"
            %void = OpTypeVoid %bool = OpTypeBool %true = OpConstantTrue %bool
            %procedure = OpTypeFunction %void %predicate = OpTypeFunction %bool
            %main = OpFunction %void None %procedure %a = OpLabel %x = OpFunctionCall %bool %wrapper OpReturn OpFunctionEnd
            %wrapper = OpFunction %bool None %predicate %b = OpLabel %y = OpFunctionCall %void %outlined
            OpReturnValue %true OpFunctionEnd
            %outlined = OpFunction %void None %procedure %c = OpLabel OpKill OpFunctionEnd"#
        );
        scratch.write("in.spvasm", module);
        let run = scratch.rewrite(&[
            "apply",
            "builtin:fuzz",
            "--only",
            "wrap_early_terminator",
            "in.spvasm",
            "-o",
            "out.spv",
        ]);
        assert_eq!((run.status, run.stderr.contains("no rule fired")), (0, !is_wrapped), "{}", run.stderr);
    }
}
