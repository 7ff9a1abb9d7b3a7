//! The checks, and all bundled rules and patches, on the modules of SPIRV-Tools' unit tests, which are odd in every way.
//!
//! `REWRITE_SUITE` names a folder of them with a `MANIFEST.tsv`, whose columns are the path, the target environment, the
//! verdict and its reason. A third of the valid modules is rewritten, or all with `REWRITE_ROUNDS=3`.

use std::collections::BTreeMap;
use std::path::Path;

use crate::checks::{alarms, is_rejected};
use crate::patches::{POLYFILLS, patches};
use crate::support::*;

/// Options that reach the rules which are idle by default.
const SETTINGS: [(&str, &[&str]); 11] = [
    ("builtin:opt", &["fast_math=true"]),
    ("builtin:polyfill", &["zero_workgroup_memory=true", "workgroup_initializers=true"]),
    ("examples/change_interpolation", &["flat_locations=3"]),
    ("examples/demote_varyings", &["unmatched_inputs=[0,1]", "unmatched_outputs=[0]"]),
    ("examples/edit_modes", &["reconvergence=remove", "capture=[0]"]),
    ("examples/fix_position", &["rotation=1", "halve_depth=true", "scale_from=[5,0]"]),
    ("examples/freeze_constants", &["values=[0=>1,1=>7]"]),
    ("examples/game_repairs", &["single_lane=true"]),
    ("examples/remap_bindings", &["bindings=[(0,0)=>(3,40)]", "locations=[(Input,0)=>20]"]),
    ("examples/select_entry_point", &["entry_stage=Fragment", "rename_to=other"]),
    ("examples/unroll_loops", &["unroll_within=2000"]),
];

/// The modules as binaries, in a folder for each environment. Gives the environments.
fn assemble_into(scratch: &Scratch) -> Vec<String> {
    assemble_rows(scratch, |number, row| row[2] == "valid" && number % 3 < rounds(1))
}

fn assemble_rows(scratch: &Scratch, is_taken: impl Fn(u64, &[&str]) -> bool) -> Vec<String> {
    let folder = std::env::var("REWRITE_SUITE").expect("REWRITE_SUITE names the suite");
    let manifest = std::fs::read_to_string(Path::new(&folder).join("MANIFEST.tsv")).unwrap();
    let rows = (0..).zip(manifest.lines().map(|line| Vec::from_iter(line.split('\t'))));
    let rows = Vec::from_iter(rows.filter(|(number, row)| is_taken(*number, row)).map(|it| it.1));
    assert!(rows.len() > 100);
    check_all(&rows, |row| {
        let binary = assemble(&std::fs::read(Path::new(&folder).join(row[0])).unwrap(), row[1]);
        scratch.write(&format!("in/{}/{}.spv", row[1], row[0].replace('/', "-")), binary);
        Ok(())
    });
    BTreeMap::from_iter(rows.iter().map(|row| (row[1].to_string(), ()))).into_keys().collect()
}

#[test]
#[ignore = "needs the suite"]
fn valid_modules_have_no_findings() {
    let scratch = Scratch::new();
    check_all(&assemble_rows(&scratch, |_, row| row[2] == "valid"), |environment| {
        alarms(&scratch, &format!("in/{environment}"), &["--target-env", environment])
    });
}

/// Words in the validator's reasons that tell of the extensions of single vendors, which the checks don't cover.
const VENDORS: [&str; 7] = ["ARM", "INTEL", "QCOM", "VALVE", "Tensor", "CooperativeVector", "RawAccessChainNV"];

#[test]
#[ignore = "needs the suite"]
fn invalid_modules_are_rejected() {
    let (scratch, mut count, mut missed) = (Scratch::new(), 0, Vec::new());
    let is_in_scope = |row: &[&str]| !VENDORS.iter().any(|it| row[3].contains(it)) && !row[0].contains("val_graph");
    for environment in assemble_rows(&scratch, |_, row| row[2] == "invalid" && is_in_scope(row)) {
        let folder = format!("in/{environment}");
        let report = scratch.rewrite(&["check", &folder, "--target-env", &environment, "--format", "json"]).json();
        let modules = report["modules"].as_array().unwrap();
        count += modules.len();
        missed.extend(modules.iter().filter(|it| !is_rejected(it)).map(|it| it["input"].to_string()));
    }
    println!("of {count}, these are accepted: {missed:#?}");
    assert!(missed.len() * 50 <= count);
}

#[test]
#[ignore = "needs the suite"]
fn rules_give_a_valid_module_or_a_refusal() {
    let (scratch, all) = (Scratch::new(), POLYFILLS.map(|it| format!("{it}=true")));
    let environments = assemble_into(&scratch);
    let plain = ["builtin:opt", "builtin:polyfill"].map(String::from).into_iter().chain(patches());
    let mut jobs = Vec::from_iter(plain.map(|rules| (rules, Vec::new())));
    jobs.extend(SETTINGS.map(|(rules, settings)| (rules.into(), settings.to_vec())));
    jobs.extend(all.iter().map(|setting| ("builtin:polyfill".into(), vec![setting.as_str()])));
    jobs.push(("builtin:polyfill".into(), all.iter().map(String::as_str).collect()));
    check_all(&Vec::from_iter(jobs.iter().enumerate()), |(number, (rules, settings))| {
        let path = if rules.starts_with("builtin:") { rules.into() } else { project(rules) };
        let (mut faults, mut counts) = (Vec::new(), BTreeMap::<String, usize>::new());
        for environment in &environments {
            let (from, to) = (format!("in/{environment}"), format!("out/{number}/{environment}"));
            let mut arguments = vec!["apply", path.to_str().unwrap(), &from, "-o", &to, "--format", "json"];
            arguments
                .extend(["--target-env", environment].into_iter().chain(settings.iter().flat_map(|it| ["--set", it])));
            for module in scratch.rewrite(&arguments).json()["modules"].as_array().unwrap() {
                let has_changed = module["fired"].as_object().is_some_and(|it| !it.is_empty());
                let fault = match module["status"].as_str().unwrap() {
                    "failed" => Some(module["error"].to_string()),
                    "written" if module["warnings"] != serde_json::json!([]) => Some(module["warnings"].to_string()),
                    "written" if has_changed => {
                        validate(&scratch.read(module["output"].as_str().unwrap()), environment, &[]).err()
                    }
                    _ => None,
                };
                faults.extend(fault.map(|why| format!("{rules} {settings:?} on {}: {why}", module["input"])));
                *counts.entry(module["status"].as_str().unwrap().into()).or_default() += 1;
            }
        }
        println!("{rules} {settings:?}: {counts:?}");
        if faults.is_empty() { Ok(()) } else { Err(faults.join("\n")) }
    });
}

#[test]
#[ignore = "needs the suite"]
fn variants_are_valid() {
    let (scratch, seeds) = (Scratch::new(), format!("0..{}", rounds(1)));
    let mut variants = Vec::new();
    for environment in assemble_into(&scratch) {
        let (from, to) = (format!("in/{environment}"), format!("out/{environment}"));
        let run = scratch.rewrite(&["fuzz", &from, "--seeds", &seeds, "-o", &to, "--target-env", &environment]);
        assert_eq!(run.status, 0, "{}", run.stderr);
        let made = scratch.files().into_iter().filter(|it| it.starts_with(&format!("{to}/")) && it.ends_with(".spv"));
        variants.extend(made.map(|file| (file, environment.clone())));
    }
    println!("{} variants", variants.len());
    assert!(variants.len() > 100);
    check_all(&variants, |(file, environment)| {
        validate(&scratch.read(file), environment, &[]).map_err(|why| format!("{file}: {why}"))
    });
}

#[test]
#[ignore = "needs the suite"]
fn text_is_read_and_written_as_the_khronos_tools_do() {
    let scratch = Scratch::new();
    assemble_into(&scratch);
    let none = scratch.write("none.rules", "");
    let modules = Vec::from_iter(scratch.files().into_iter().filter(|it| it.ends_with(".spv")));
    check_all(&modules, |file| {
        let (binary, environment) = (scratch.read(file), file.split('/').nth(1).unwrap());
        let text = format!("{file}asm");
        scratch.rewrite(&["apply", &none, file, "-o", &text]).ok()?;
        let theirs = apply(&[&none], disassemble(&binary, &["--raw-id"]).as_bytes())?;
        let canonical = |module: &[u8]| renumbered(module, environment);
        let is_same =
            [theirs, assemble(&scratch.read(&text), environment)].iter().all(|it| canonical(it) == canonical(&binary));
        if is_same { Ok(()) } else { Err(format!("{file} comes back otherwise")) }
    });
}

/// With its ids in the order of their first mention.
fn renumbered(module: &[u8], environment: &str) -> Vec<u8> {
    let text = disassemble(module, &["--raw-id"]);
    run(std::process::Command::new("spirv-as").args(["--target-env", environment, "-", "-o", "-"]), text.as_bytes())
        .ok()
        .unwrap()
}
