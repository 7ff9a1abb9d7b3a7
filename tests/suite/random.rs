//! The bundled rules keep random programs valid, and keep their results. `REWRITE_ROUNDS` multiplies their number.

use std::ops::Range;

use serde_json::Value;

use crate::programs::{Target, program_for};
use crate::support::*;

const BATCH: u64 = 250;
const DEVICE_BATCH: u64 = 30;

#[test]
fn rules_keep_programs_valid_and_their_results_the_same() {
    check_programs(rounds(4), &[]);
}

#[test]
fn so_does_the_worst_form_of_each_value() {
    check_programs(rounds(2), &["--worst-forms"]);
}

/// With the programs as valid binaries in `in`.
fn programs(target: Target, seeds: Range<u64>) -> Result<Scratch, String> {
    let scratch = Scratch::new();
    seeds.for_each(|seed| {
        _ = scratch.write(&format!("in/{seed}.spv"), assemble(program_for(target, seed).as_bytes(), "vulkan1.2"))
    });
    validate_folder(&scratch.path("in"), "vulkan1.2").map(|()| scratch)
}

/// The pairs that are the same. Only those whose input meets something undefined may be undecided, and few of them.
pub fn compare_folders(scratch: &Scratch, flags: &[&str]) -> Result<Vec<Value>, String> {
    validate_folder(&scratch.path("out"), "vulkan1.2")?;
    let mut report =
        scratch.rewrite(&[&["compare", "in", "out", "-j", "1", "--format", "json"], flags].concat()).json();
    let pairs = report["pairs"].as_array_mut().unwrap();
    let (same, others): (Vec<_>, Vec<_>) = pairs.drain(..).partition(|pair| pair["result"] == "same");
    let is_excused = |pair: &Value| {
        let excuses = ["does nothing defined", "but the first module, which", "cancels an undefined value"];
        pair["reason"].as_str().is_some_and(|reason| excuses.iter().any(|it| reason.contains(it)))
    };
    others.iter().for_each(|pair| println!("{}", pair["reason"]));
    match others.iter().find(|pair| !is_excused(pair)) {
        Some(pair) => Err(format!("{pair:#}")),
        None if others.len() * 5 > same.len() => Err(format!("too many are undecided: {others:#?}")),
        None => Ok(same),
    }
}

fn check_programs(batches: u64, more: &[&str]) {
    check_all(&Vec::from_iter(0..batches), |&number| {
        let scratch = programs(Target::Interpreter, number * BATCH..(number + 1) * BATCH)?;
        // Without the polyfills, the optimiser meets what is undefined.
        let mutations = MUTATIONS_FOR_APPLY.map(project);
        let mut arguments =
            vec!["apply", ["builtin:opt", "builtin:"][number as usize % 2], "in", "-o", "out", "-j", "1"];
        arguments.extend(mutations.iter().flat_map(|file| ["-r", file.to_str().unwrap()]).filter(|_| number % 3 == 2));
        scratch.rewrite(&[&arguments[..], more].concat()).ok()?;
        println!("{} of {BATCH} are the same", compare_folders(&scratch, &["--runs", "2"])?.len());
        Ok(())
    });
}

#[test]
fn the_interpreter_agrees_with_lavapipe_on_random_programs() {
    check_all(&Vec::from_iter(0..rounds(2)), |&number| {
        let scratch = programs(Target::Device, number * DEVICE_BATCH..(number + 1) * DEVICE_BATCH)?;
        scratch.rewrite(&["apply", ["builtin:", "builtin:opt"][number as usize % 2], "in", "-o", "out"]).ok()?;
        let same = compare_folders(&scratch, &["--vulkan", "--runs", "2"])?;
        let witnessed: u64 = same.iter().filter_map(|pair| pair["device"]["witnessed"].as_u64()).sum();
        println!("{} of {DEVICE_BATCH} are the same, in {witnessed} values", same.len());
        match same.iter().find(|pair| !pair["device"]["differs"].is_null()) {
            Some(pair) => Err(format!("{pair:#}")),
            None if witnessed < 500 => Err("the device has run too little".into()),
            None => Ok(()),
        }
    });
}

#[test]
fn the_programs_have_all_that_they_are_meant_to() {
    let programs = Vec::from_iter((0..1500).map(|seed| program_for(Target::Interpreter, seed)));
    for part in [
        "OpMatrixTimesMatrix",
        "OpTranspose",
        "OpCompositeInsert",
        "OpTypeStruct",
        "SmoothStep",
        "Determinant",
        "OpSwitch",
        "OpLoopMerge",
        "OpReturnValue",
        "OpSpecConstantOp",
        "OpControlBarrier",
        "OpLine",
        "DebugDeclare",
        "DebugValue",
    ] {
        assert!(programs.iter().filter(|program| program.contains(part)).count() >= 4, "{part}");
    }
}
