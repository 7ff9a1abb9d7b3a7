//! `builtin:opt` beside `spirv-opt -O`, its switches, and the cost model.

use std::collections::BTreeSet;
use std::process::Command;

use crate::corpus::SAMPLES;
use crate::sizes::body_size;
use crate::support::*;

const FAST_MATH: [&str; 2] = ["--set", "fast_math=true"];

fn own_shaders(flags: &[&str]) -> Vec<Vec<u8>> {
    let compile = |file: &std::path::PathBuf| {
        let source = std::fs::read_to_string(file).unwrap();
        glslang(&source, file.extension().unwrap().to_str().unwrap(), "vulkan1.0", flags)
    };
    files_in("tests/shaders").iter().map(compile).collect()
}

fn peer(module: &[u8]) -> Option<Vec<u8>> {
    run(Command::new("spirv-opt").args(["-O", "--skip-validation", "-", "-o", "-"]), module).ok().ok()
}

/// The lines that tell the host what to bind and what to set, without their ids.
fn interface(module: &[u8]) -> Vec<String> {
    let words = ["Binding", "DescriptorSet", "Location", "SpecId"];
    let text = disassemble(module, &["--raw-id"]);
    let lines = text.lines().filter_map(|line| line.strip_prefix("OpDecorate ")?.split_once(' ')).map(|it| it.1);
    lines.filter(|line| words.iter().any(|word| line.starts_with(word))).map(String::from).collect()
}

/// Optimises the folder `from` into `to`, checks that each result does the same, and gives the size. Only the inlining
/// of small functions may make a file larger.
fn optimise(scratch: &Scratch, from: &str, to: &str, flags: &[&str]) -> usize {
    scratch.rewrite(&[&["apply", "builtin:opt", from, "-o", to], flags].concat()).ok().unwrap();
    let for_size = ["apply", "builtin:opt", from, "-o", "small", "--set", "inline_within=0"];
    scratch.rewrite(&[&for_size, flags].concat()).ok().unwrap();
    let tolerance = if flags == FAST_MATH { "0.001" } else { "0" };
    let compare =
        ["compare", from, to, "--runs", "2", "--max-steps", "20000", "--tolerance", tolerance, "--format", "json"];
    let pairs = scratch.rewrite(&[&compare, flags].concat()).json()["pairs"].take();
    let with = |result: &'static str| pairs.as_array().unwrap().iter().filter(move |pair| pair["result"] == result);
    assert_eq!(with("different").next(), None);
    assert!(with("same").count() * 4 > pairs.as_array().unwrap().len() * 3);
    let sizes = std::fs::read_dir(scratch.path(from)).unwrap().map(|entry| {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let [before, small, after] = [from, "small", to].map(|folder| scratch.read(&format!("{folder}/{name}")));
        // A debugger is told of a lost value by an `OpUndef`.
        let undefined_bytes = || 12 * disassemble(&small, &[]).matches("OpUndef").count();
        assert!(small.len() <= before.len() || small.len() <= before.len() + undefined_bytes(), "{name} has grown");
        body_size(&after)
    });
    sizes.sum()
}

/// Gives the sizes after `-O`, after our rules with `fast_math`, and after both with exact rules.
fn race(modules: &[(usize, &[u8])]) -> (Scratch, [usize; 3]) {
    let (scratch, theirs) = (Scratch::new(), std::sync::Mutex::new(0));
    check_all(modules, |&(number, module)| {
        let optimised = peer(module).unwrap_or(module.into());
        scratch.write(&format!("in/{number}.spv"), module);
        scratch.write(&format!("peer/{number}.spv"), &optimised);
        *theirs.lock().unwrap() += body_size(&optimised);
        Ok(())
    });
    let ours = [optimise(&scratch, "in", "fast", &FAST_MATH), optimise(&scratch, "peer", "after", &[])];
    (scratch, [theirs.into_inner().unwrap(), ours[0], ours[1]])
}

#[test]
#[ignore = "needs the corpus"]
fn real_shaders_come_out_smaller_than_from_the_peer() {
    let shaders = Vec::from_iter(SAMPLES.iter().enumerate().filter(|it| it.1.environment.starts_with("vulkan")));
    let (scratch, [theirs, ours, both]) = race(&Vec::from_iter(shaders.iter().map(|it| (it.0, &it.1.binary[..]))));
    assert!(ours <= theirs && both * 100 <= theirs * 92, "{theirs} {ours} {both}");
    check_all(&shaders, |(number, sample)| {
        let [fast, after, theirs] =
            ["fast", "after", "peer"].map(|folder| scratch.read(&format!("{folder}/{number}.spv")));
        let is_fine = || sample.validate(&after).or_else(|why| sample.validate(&theirs).map_or(Ok(()), |()| Err(why)));
        sample.validate(&fast).and_then(|()| is_fine()).map_err(|why| format!("{}: {why}", sample.path))
    });
}

#[test]
fn our_own_shaders_come_out_smaller_and_keep_their_interfaces() {
    for flags in [&[][..], &["-g"], &["-gVS"]] {
        let shaders = own_shaders(flags);
        let (scratch, [theirs, ours, both]) = race(&Vec::from_iter(shaders.iter().map(Vec::as_slice).enumerate()));
        assert!(ours <= theirs && both < theirs, "{flags:?}: {theirs} {ours} {both}");
        ["fast", "after"].into_iter().for_each(|folder| validate_folder(&scratch.path(folder), "vulkan1.1").unwrap());
        for (number, shader) in shaders.iter().enumerate() {
            assert_eq!(interface(shader), interface(&scratch.read(&format!("fast/{number}.spv"))));
        }
    }
}

#[test]
fn each_kind_of_structural_work_can_be_switched_off() {
    let scratch = Scratch::new();
    own_shaders(&[]).iter().enumerate().for_each(|(number, it)| _ = scratch.write(&format!("in/{number}.spv"), it));
    let fired = |flags: &[&str]| -> BTreeSet<String> {
        let report =
            scratch.rewrite(&[&["apply", "builtin:opt", "in", "-o", "out", "--format", "json"], flags].concat()).json();
        validate_folder(&scratch.path("out"), "vulkan1.0").unwrap();
        report["modules"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|it| it["fired"].as_object().unwrap().keys().cloned())
            .collect()
    };
    let all = fired(&[]);
    for (option, rule) in [
        ("promote_variables", "promote_local"),
        ("inline_calls", "inline_function_calls"),
        ("merge_duplicates", "reuse_earlier"),
        ("tidy_branches", "join_blocks"),
        ("branches_to_selects", "select_for_phi"),
        ("remove_dead", "drop_declaration"),
        ("hoist_code", "load_push_constant_once"),
    ] {
        assert!(all.contains(rule) && !fired(&["--set", &format!("{option}=false")]).contains(rule), "{option}");
    }
}

#[test]
fn a_file_or_a_setting_overrides_costs() {
    let rules = "simplify square: OpIMul(%x, 3) => OpIAdd(OpIAdd(%x, %x), %x)\n";
    for (more, passes) in [
        ("test OpIMul(%x: u32, 3) => unchanged", true),
        ("option costs: table = [OpIMul => 4] test OpIMul(%x: u32, 3) => OpIAdd(OpIAdd(%x, %x), %x)", true),
        ("option costs: table = [OpIMul => 1.5] test OpIMul(%x: u32, 3) => OpIAdd(OpIAdd(%x, %x), %x)", false),
    ] {
        let scratch = Scratch::new();
        let run = scratch.rewrite(&["test", &scratch.write("a.rules", format!("{rules}{more}"))]);
        assert!(run.status == i32::from(!passes) && !run.stderr.contains("nothing uses"), "{more}: {}", run.stderr);
    }
    let shifts = |costs: &str| {
        let output = apply(&["builtin:opt", "--set", costs], &example()).unwrap();
        disassemble(&output, &[]).matches("OpShiftRightLogical").count()
    };
    assert!(shifts("costs=[OpUDiv => 0.5]") < shifts("costs=[]"));
    assert!(apply(&["builtin:opt", "--set", "costs=[1 => 2]"], &example()).unwrap_err().contains("takes opcodes"));
}

#[test]
fn the_rule_that_uses_up_a_budget_is_named() {
    let scratch = Scratch::new();
    scratch.write("in.spv", example());
    scratch.write("a.rules", "simplify grow: OpIAdd(%x, %y) => OpIAdd(OpNot(OpNot(%x)), %y)");
    let run = scratch.rewrite(&["apply", "a.rules", "in.spv", "--explain"]);
    assert!(run.text().contains("grow used up a budget") && run.stderr.contains("reached a budget"), "{}", run.text());
    assert_eq!(scratch.read("in.rewritten.spv"), example());
}

#[test]
fn the_variable_that_named_a_cache_is_accepted_and_nothing_is_written_there() {
    let scratch = Scratch::new();
    let mut command = command(["apply", "builtin:", "-"]);
    let output = run(command.env("REWRITE_CACHE", scratch.path("cache")).env("HOME", scratch.path("")), &example());
    assert!(output.ok() == apply(&["builtin:"], &example()) && scratch.files().is_empty());
}
