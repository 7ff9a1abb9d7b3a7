//! The polyfills that are off by default, and the patches of `examples/`, on real modules and on random programs.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::corpus::{SAMPLES, Sample};
use crate::programs::program;
use crate::support::*;

pub const POLYFILLS: [&str; 8] = [
    "bound_loops",
    "clamp_image_coordinates",
    "clamp_indices",
    "define_builtins",
    "replace_amd_extensions",
    "saturate_conversions",
    "scalarize_builtins",
    "zero_workgroup_memory",
];

pub fn patches() -> Vec<String> {
    let files = rule_files("examples").into_iter().filter(|file| file.extension().unwrap() == "rules");
    files.map(|file| file.parent().unwrap().to_str().unwrap().into()).collect()
}

#[test]
fn patches_pass_their_tests_with_no_warning() {
    check_all(&[patches(), vec!["rules".into()]].concat(), |folder| {
        let warnings = rewrite(&["list", folder], b"").stderr;
        if !warnings.is_empty() {
            return Err(warnings);
        }
        if folder == "rules" { Ok(()) } else { rewrite(&["test", folder], b"").ok().map(drop) }
    });
}

#[test]
fn the_assembly_in_examples_is_that_of_their_shaders() {
    let sources = files_in("examples").into_iter().filter(|file| file.file_stem().unwrap() == "shader");
    check_all(&Vec::from_iter(sources.filter(|file| file.extension().unwrap() != "spvasm")), |file| {
        let (source, stage) = (std::fs::read_to_string(file).unwrap(), file.extension().unwrap().to_str().unwrap());
        let shipped = assemble(&std::fs::read(file.with_extension("spvasm")).unwrap(), "vulkan1.0");
        let scratch = Scratch::new();
        scratch.write("fresh.spv", glslang(&source, stage, "vulkan1.0", &[]));
        scratch.write("shipped.spv", shipped);
        scratch.rewrite(&["compare", "fresh.spv", "shipped.spv"]).ok().map(drop)
    });
}

fn pairs(scratch: &Scratch, first: &str, second: &str) -> Vec<Value> {
    let run = scratch.rewrite(&["compare", first, second, "--runs", "8", "--max-steps", "200000", "--format", "json"]);
    run.json()["pairs"].as_array().unwrap().clone()
}

#[test]
fn new_control_flow_keeps_random_programs_valid_and_the_same() {
    let (detours, freeze) = (project("tests/detours.rules"), project("examples/freeze_constants"));
    check_all(&Vec::from_iter(0..rounds(3)), |&batch| {
        let scratch = Scratch::new();
        for seed in batch * 100..(batch + 1) * 100 {
            let (text, binary) =
                (scratch.write("program.spvasm", program(seed)), scratch.write(&format!("in/{seed}.spv"), ""));
            scratch.rewrite(&["apply", "/dev/null", &text, "-o", &binary]).ok()?;
        }
        let settings = POLYFILLS.map(|name| format!("--set={name}=true"));
        let mut arguments = vec!["apply", detours.to_str().unwrap(), "in", "-o", "out", "-r"];
        match batch % 3 {
            0 => arguments.push("builtin:opt"),
            1 => arguments.push(freeze.to_str().unwrap()),
            _ => arguments.extend(["builtin:polyfill"].into_iter().chain(settings.iter().map(String::as_str))),
        }
        // `bound_loops` refuses the few programs with a detour in unreachable code.
        let run = scratch.rewrite(&arguments);
        assert!(run.status == 0 || run.status == 1 && batch % 3 == 2, "{}", run.stderr);
        validate_folder(&scratch.path("out"), "vulkan1.2")?;
        // A frozen constant no longer follows the host's value, so both sides are frozen.
        let first = if batch % 3 == 1 { "frozen" } else { "in" };
        scratch.rewrite(&["apply", freeze.to_str().unwrap(), "in", "-o", "frozen"]).ok()?;
        let pairs = pairs(&scratch, first, "out");
        assert!(pairs.iter().filter(|pair| pair["result"] == "same").count() > 70);
        pairs.iter().find(|pair| pair["result"] == "different").map_or(Ok(()), |pair| Err(format!("{pair:#}")))
    });
}

/// Applies rules to each Vulkan module in its environment, validates those that change, and gives their number. A third
/// of them is left in `before` and `after`, or all with `REWRITE_ROUNDS=3`.
fn apply_to_vulkan_modules(scratch: &Scratch, rules: &[&str]) -> Result<u64, String> {
    let mut environments = BTreeMap::<&str, Vec<&Sample>>::new();
    for sample in SAMPLES.iter().filter(|sample| sample.environment.starts_with("vulkan")) {
        environments.entry(&sample.environment).or_default().push(sample);
    }
    let (mut changed, mut refused) = (0, 0);
    for (environment, samples) in environments {
        let (from, to) = (format!("in/{environment}"), format!("out/{environment}"));
        samples
            .iter()
            .enumerate()
            .for_each(|(index, it)| _ = scratch.write(&format!("{from}/{index:04}.spv"), &it.binary));
        let arguments = [&from, "-o", &to, "--target-env", environment, "-j", "1", "--format", "json"];
        let report = scratch.rewrite(&[&["apply"], rules, &arguments].concat()).json();
        for (sample, module) in samples.iter().zip(report["modules"].as_array().unwrap()) {
            let reasons = [&module["findings"][0], &module["warnings"][0], &module["error"]];
            match module["status"].as_str().unwrap() {
                "rejected" if reasons.iter().any(|it| it["message"].is_string()) => refused += 1,
                "written" if module["fired"].as_object().unwrap().is_empty() => {}
                "written" => {
                    let output = scratch.read(module["output"].as_str().unwrap());
                    sample.validate(&output).map_err(|why| format!("{rules:?} on {}: {why}", sample.path))?;
                    if changed % 3 < rounds(1) {
                        let name = sample.path.replace('/', "-");
                        scratch.write(&format!("before/{name}.spv"), &sample.binary);
                        scratch.write(&format!("after/{name}.spv"), output);
                    }
                    changed += 1;
                }
                _ => return Err(format!("{rules:?} on {}: {module:#}", sample.path)),
            }
        }
    }
    println!("{rules:?}: {changed} changed and {refused} refused");
    Ok(changed)
}

#[test]
#[ignore = "needs the corpus"]
fn each_patch_gives_valid_modules_or_refuses() {
    // A single module is no pipeline, a lint changes nothing, and a choice among entry points needs an option.
    let is_idle = |folder: &str| {
        ["prune_varyings", "lint_derivatives", "select_entry_point"].iter().any(|it| folder.ends_with(it))
    };
    check_all(&patches(), |folder| match apply_to_vulkan_modules(&Scratch::new(), &[folder])? {
        0 if !is_idle(folder) => Err(format!("{folder} changed nothing")),
        _ => Ok(()),
    });
}

#[test]
#[ignore = "needs the corpus"]
fn the_patches_that_keep_the_meaning_give_the_same_results() {
    let jobs = [
        "strip_debug",
        "drop_unused_resources",
        "compact_ids",
        "unroll_loops --set=unroll_within=2000",
        "emulate_int64",
        "vulkan_memory_model",
    ];
    check_all(&jobs, |job| {
        let (scratch, arguments) = (Scratch::new(), format!("builtin:patch/{job} --strict"));
        assert!(apply_to_vulkan_modules(&scratch, &Vec::from_iter(arguments.split(' ')))? > 0);
        let different = pairs(&scratch, "before", "after").into_iter().find(|pair| pair["result"] == "different");
        different.map_or(Ok(()), |pair| Err(format!("{job}: {pair:#}")))
    });
}

#[test]
#[ignore = "needs the corpus"]
fn each_polyfill_gives_valid_modules_with_the_same_results_or_refuses() {
    check_all(&POLYFILLS, |name| {
        let scratch = Scratch::new();
        if apply_to_vulkan_modules(&scratch, &[&format!("builtin:polyfill/{name}"), &format!("--set={name}=true")])?
            == 0
        {
            // Vendors' extensions are rare.
            return if name.contains("amd") { Ok(()) } else { Err(format!("{name} changed nothing")) };
        }
        let different = pairs(&scratch, "before", "after").into_iter().find(|pair| pair["result"] == "different");
        different.map_or(Ok(()), |pair| Err(format!("{name}: {pair:#}")))
    });
}
