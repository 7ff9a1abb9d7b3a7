//! Campaigns and `shrink`, against a mock compiler with planted faults.

use std::process::Command;

use serde_json::Value;

use crate::support::*;

/// Each with the rules that it can't do without.
const FAULTS: [(&str, &[&str]); 10] = [
    ("crash_on_carry", &["use_extended_arithmetic"]),
    ("crash_on_struct_parameter", &["parameters_to_struct"]),
    ("crash_on_peeling", &["set_loop_control"]),
    ("crash_on_two_hints", &["set_loop_control", "set_function_control"]),
    ("crash_on_three_hints", &["set_selection_control", "set_function_control", "set_load_mask"]),
    ("ignore_dynamic_lane", &["make_extract_dynamic"]),
    ("drop_equal_case", &["invert_comparison_operator"]),
    ("trust_weights", &["set_branch_weights"]),
    ("drop_copy", &["join_load_and_store"]),
    ("keep_wrong_factor", &["add_integer_synonym"]),
];

fn with_shader() -> Scratch {
    let (scratch, source) = (Scratch::new(), std::fs::read_to_string(project("tests/mock_compiler/shader.comp")));
    scratch.write("in.spv", glslang(&source.unwrap(), "comp", "vulkan1.2", &[]));
    scratch
}

fn with_fault(scratch: &Scratch, fault: &str, arguments: &[&str]) -> Run {
    let (script, original) = (project("tests/mock_compiler/is_faulty.sh"), scratch.path("in.spv"));
    let test = ["--format", "json", "--", script.to_str().unwrap(), env!("CARGO_BIN_EXE_rewrite"), fault, &original];
    scratch.rewrite(&[arguments, &test].concat())
}

fn campaign(scratch: &Scratch, fault: &str, seeds: &str, steps: &str) -> Vec<String> {
    let run =
        with_fault(scratch, fault, &["fuzz", "in.spv", "--seeds", seeds, "--steps", steps, "-o", "found", "-j", "1"]);
    serde_json::from_value(run.json()["interesting"].take()).unwrap()
}

fn shrink(scratch: &Scratch, fault: &str, variant: &str) -> Value {
    with_fault(scratch, fault, &["shrink", &format!("{variant}.json"), "in.spv", "-o", "small.spv"]).json()
}

#[test]
fn a_campaign_finds_each_fault_and_shrinking_isolates_it() {
    check_all(&FAULTS, |&(fault, needed)| {
        let scratch = with_shader();
        let mut batches =
            (0..40).map(|batch| campaign(&scratch, fault, &format!("{}..{}", batch * 8, batch * 8 + 8), "200"));
        let found = batches.find(|found| !found.is_empty()).ok_or(format!("{fault} is not found"))?;
        assert_eq!(scratch.files().len(), 1 + 2 * found.len(), "only interesting variants are kept");
        let report = shrink(&scratch, fault, &found[0]);
        let rules: Vec<&str> =
            report["steps"].as_array().unwrap().iter().map(|it| it["rule"].as_str().unwrap()).collect();
        scratch.rewrite(&["replay", "small.spv.json", "in.spv", "-o", "again.spv"]).ok()?;
        assert_eq!(scratch.read("again.spv"), scratch.read("small.spv"));
        assert_eq!(shrink(&scratch, fault, "small.spv")["steps"].as_array().unwrap().len(), rules.len());
        let is_isolated = needed.iter().all(|rule| rules.contains(rule)) && rules.len() <= 12;
        if is_isolated { Ok(()) } else { Err(format!("{fault} leaves {rules:?}")) }
    });
}

#[test]
fn a_fault_of_one_step_in_500_takes_few_tests() {
    let (scratch, mut counts) = (with_shader(), Vec::new());
    for fault in ["crash_on_carry", "crash_on_peeling"] {
        for variant in campaign(&scratch, fault, &format!("0..{}", rounds(10)), "500") {
            counts.push(shrink(&scratch, fault, &variant)["tests"].as_u64().unwrap());
        }
    }
    counts.sort_unstable();
    println!(
        "{} logs, with a median of {} tests and at most {:?}",
        counts.len(),
        counts[counts.len() / 2],
        counts.last()
    );
    assert!(counts.len() >= 5 && counts[counts.len() / 2] <= 15, "{counts:?}");
}

#[test]
fn shrinking_checks_its_premises_and_repeats_no_test() {
    let scratch = with_shader();
    scratch.rewrite(&["fuzz", "in.spv", "-o", "v.spv", "--steps", "40"]).ok().unwrap();
    let shrink = |command: &[&str]| {
        scratch.rewrite(
            &[&["shrink", "v.spv.json", "in.spv", "-o", "small.spv", "--timeout", "1", "--"], command].concat(),
        )
    };
    for (command, status, said) in [
        (&["true"][..], 1, "the original is interesting already"),
        (&["false"], 1, "the variant is not interesting"),
        (&["sh", "-c", "exec sleep 20"], 1, "passed --timeout"),
        (&["echo hello; true"], 2, "can't run `echo hello; true`"),
    ] {
        let run = shrink(command);
        assert!(run.status == status && run.stderr.contains(said), "{}", run.stderr);
    }
    assert!(!scratch.files().contains(&"small.spv".into()));

    let is_large = format!("cksum < $0 >> seen; [ $(wc -c < $0) -gt {} ]", scratch.read("in.spv").len() + 300);
    let run = shrink(&["sh", "-c", &is_large]);
    assert!(run.text().contains(" of 40 steps left after ") && run.text().contains("\n+ "), "{}", run.text());
    let seen = String::from_utf8(scratch.read("seen")).unwrap();
    assert_eq!(seen.lines().count(), seen.lines().collect::<std::collections::BTreeSet<_>>().len());
}

#[test]
fn an_interrupted_shrink_leaves_its_best_result() {
    let scratch = with_shader();
    scratch.rewrite(&["fuzz", "in.spv", "-o", "v.spv"]).ok().unwrap();
    let script = "echo >> count; [ $(wc -l < count) = 5 ] && kill -9 $PPID; ! cmp in.spv $0";
    let mut shrink = command(["shrink", "v.spv.json", "in.spv", "-o", "small.spv", "-q", "--", "sh", "-c", script]);
    assert_eq!(shrink.current_dir(scratch.path("")).status().unwrap().code(), None);
    let run = scratch.rewrite(&["replay", "small.spv.json", "in.spv", "-o", "again.spv"]);
    assert!(run.stderr.starts_with("75 steps applied"), "{}", run.stderr);
    assert_eq!(scratch.read("again.spv"), scratch.read("small.spv"));
}

#[test]
fn schedulers_make_what_one_process_does() {
    let scratch = with_shader();
    scratch.rewrite(&["fuzz", "in.spv", "--seeds", "0..6", "-o", "one", "--", "test", "-s"]).ok().unwrap();
    let program = std::path::Path::new(env!("CARGO_BIN_EXE_rewrite")).parent().unwrap().display();
    let script = |name: &str, arguments: &[&str], task: u32| {
        let mut command = Command::new(project("examples/campaign").join(name));
        command.args(arguments).args(["test", "-s"]).current_dir(scratch.path(""));
        command
            .env("PATH", format!("{program}:{}", std::env::var("PATH").unwrap()))
            .env("PARALLEL_HOME", scratch.path(""));
        run(command.env("SLURM_ARRAY_TASK_ID", task.to_string()).env("SLURM_CPUS_PER_TASK", "2"), b"").ok().unwrap();
    };
    script("parallel.sh", &["in.spv", "parallel", "3", "2"], 0);
    (0..2).for_each(|task| script("slurm.sh", &["in.spv", "slurm", "3"], task));
    for name in (0..6).flat_map(|seed| [format!("in.{seed}.spv"), format!("in.{seed}.spv.json")]) {
        let [one, parallel, slurm] =
            ["one", "parallel", "slurm"].map(|folder| scratch.read(&format!("{folder}/{name}")));
        assert!(one == parallel && one == slurm, "{name}");
    }
}
