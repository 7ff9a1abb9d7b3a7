//! `rewrite check`, and checks under `apply`, with the Khronos validator as the judge.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use serde_json::Value;

use crate::corpus::{SAMPLES, Sample};
use crate::support::*;

#[test]
fn the_validator_agrees_on_each_rejected_module_and_its_twin() {
    let tests = rewrite(&["test", "rules/check", "--format", "json"], b"").json()["tests"].take();
    let tests: Vec<&Value> = tests.as_array().unwrap().iter().filter(|test| test["target_env"] != "webgpu0").collect();
    assert_eq!(tests.iter().filter(|test| test["expects"] == "error").count() * 2, tests.len());
    check_all(&tests, |test| {
        let environment = test["target_env"].as_str().unwrap_or("spv1.6");
        let flag = |(name, value): (&String, &Value)| {
            [Some(format!("--{}", name.replace('_', "-"))), value.as_u64().map(|it| it.to_string())]
        };
        let flags: Vec<String> = test["settings"].as_object().unwrap().iter().flat_map(flag).flatten().collect();
        let module = assemble(test["module"].as_str().unwrap().as_bytes(), environment);
        let verdict = validate(&module, environment, &Vec::from_iter(flags.iter().map(String::as_str)));
        let agrees = test["passed"] == true && verdict.is_err() == (test["expects"] == "error");
        if agrees { Ok(()) } else { Err(format!("{}:{}: {verdict:?}", test["file"], test["line"])) }
    });
}

/// Of a module in the JSON of `rewrite check`.
pub fn is_rejected(module: &Value) -> bool {
    !module["error"].is_null() || module["findings"].as_array().unwrap().iter().any(|it| it["severity"] == "error")
}

/// Fails if a module of the folder has a finding or an undecided check, or can't be read.
pub fn alarms(scratch: &Scratch, folder: &str, arguments: &[&str]) -> Result<(), String> {
    let run = scratch.rewrite(&[&["check", folder, "--undecided", "-j", "1"], arguments].concat());
    if run.status == 0 && run.stderr.starts_with("0 errors and 0 warnings") { Ok(()) } else { Err(run.stderr) }
}

#[test]
#[ignore = "needs the corpus"]
fn real_modules_and_their_variants_have_no_findings() {
    let (seeds, count) = (format!("0..{}", rounds(2)), AtomicUsize::new(0));
    let mut groups = BTreeMap::<Vec<&str>, Vec<&Sample>>::new();
    SAMPLES.iter().for_each(|sample| groups.entry(sample.arguments()).or_default().push(sample));
    assert!(groups.keys().any(|arguments| arguments.len() > 2));
    let batches = groups.iter().flat_map(|(arguments, all)| all.chunks(20).map(move |it| (arguments, it)));
    check_all(&Vec::from_iter(batches), |(arguments, samples)| {
        let scratch = Scratch::new();
        samples.iter().for_each(|sample| _ = scratch.write(&format!("in/{}.spv", sample.path), &sample.binary));
        alarms(&scratch, "in", arguments)?;
        scratch.rewrite(&[&["fuzz", "in", "--seeds", &seeds, "-o", "out"], &arguments[..2]].concat()).ok()?;
        let variants = scratch.files().into_iter().filter(|it| it.starts_with("out/") && !it.ends_with(".json"));
        count.fetch_add(variants.count(), Relaxed);
        alarms(&scratch, "out", arguments)
    });
    println!("{count:?} variants");
    assert!(count.into_inner() >= SAMPLES.len());
}

const SHADER: &str = "#version 450
layout(binding = 0) uniform Camera { vec4 position; };
layout(binding = 1) buffer Result { vec4 copy; };
void main() {
    copy = position;
}";

const BACKWARDS: &str = "rule reverse: OpStore(%target, OpLoad(%source)) => OpStore(%source, OpLoad(%target))";

#[test]
fn a_finding_shows_the_instruction_its_relations_and_its_source_line() {
    let scratch = Scratch::new();
    scratch.write("reverse.rules", BACKWARDS);
    for (flag, name) in [("-g", "lines.spv"), ("-gVS", "debug.spv")] {
        scratch.write("in.spv", glslang(SHADER, "comp", "vulkan1.1", &[flag]));
        scratch.rewrite(&["apply", "reverse.rules", "in.spv", "-o", name, "--no-check"]).ok().unwrap();
        assert_eq!(scratch.rewrite(&["check", name]).status, 0, "the rule is Vulkan's");
        let run = scratch.rewrite(&["check", name, "--target-env", "vulkan1.1"]);
        for part in [
            "vulkan_store_to_uniform_block",
            "OpDecorate %Camera Block",
            "shader.comp:5: copy = position;",
            "Uniform-06925",
            "1 error and",
        ] {
            assert!(run.status == 1 && run.stderr.contains(part), "{part}: {}", run.stderr);
        }
    }
    let json = scratch.rewrite(&["check", "lines.spv", "--target-env", "vulkan1.1", "--format", "json"]).json();
    let finding = &json["modules"][0]["findings"][0];
    assert_eq!((&finding["severity"], &finding["source"]["line"]), (&"error".into(), &5.into()));
    assert!(
        finding["instruction"].as_str().unwrap().starts_with("OpStore")
            && finding["related"].as_array().unwrap().len() > 2
    );
}

#[test]
fn apply_tells_where_a_finding_comes_from_and_writes_nothing() {
    let scratch = Scratch::new();
    scratch.write("in.spv", glslang(SHADER, "comp", "vulkan1.1", &[]));
    scratch.write(
        "a.rules",
        format!(
            "rule harmless: OpLoad(%p) => OpLoad(%p, Volatile)\n{}",
            BACKWARDS.replace("(%source)", "(%source, ..)")
        ),
    );
    let run = scratch.rewrite(&["apply", "a.rules", "-r", "builtin:check", "in.spv", "--target-env", "vulkan1.1"]);
    assert!(run.status == 1 && run.stderr.contains("the rule `reverse` caused this"), "{}", run.stderr);

    let run = scratch.rewrite(&["apply", "builtin:", "in.spv", "--set", "max_access_chain_indexes=0"]);
    for part in ["the input had this already", "`--set max_access_chain_indexes=MORE` would allow it"] {
        assert!(run.status == 1 && run.stderr.contains(part), "{part}: {}", run.stderr);
    }
    scratch.write(
        "pointer.spvasm",
        "OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450 OpDecorate %v LinkageAttributes \"v\" Export
        %f = OpTypeFloat 32 %p = OpTypePointer Private %f %pp = OpTypePointer Private %p %v = OpVariable %pp Private",
    );
    let run = scratch.rewrite(&["apply", "builtin:", "pointer.spvasm"]);
    assert!(
        run.status == 1 && run.stderr.contains("`--set relax_logical_pointer=true` would allow it"),
        "{}",
        run.stderr
    );
    assert_eq!(scratch.files(), ["a.rules", "in.spv", "pointer.spvasm"]);
    assert_eq!(
        scratch.rewrite(&["apply", "builtin:", "pointer.spvasm", "--set", "relax_logical_pointer=true"]).status,
        0
    );
}

fn rules_found(scratch: &Scratch, arguments: &[&str]) -> Vec<String> {
    let json = scratch.rewrite(&[&["check", "--format", "json"], arguments].concat()).json();
    json["modules"][0]["findings"].as_array().unwrap().iter().map(|it| it["rule"].as_str().unwrap().into()).collect()
}

const PRELUDE: &str = "OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450
    %void = OpTypeVoid %procedure = OpTypeFunction %void %u = OpTypeInt 32 0 %zero = OpConstant %u 0
    %f = OpTypeFloat 32 %half = OpConstant %f 0.5 %pu = OpTypePointer Function %u\n";

#[test]
fn alike_instructions_are_each_judged_by_what_a_check_asks() {
    let scratch = Scratch::new();
    scratch.write(
        "in.spvasm",
        format!(
            "{PRELUDE} %main = OpFunction %void None %procedure %entry = OpLabel
        %a = OpVariable %pu Function %b = OpVariable %pu Function
        %x = OpLoad %u %a %y = OpLoad %u %b %xy = OpIAdd %u %x %y %xx = OpIAdd %u %x %x %z = OpIAdd %u %y %x
        OpStore %a %y OpStore %b %y OpStore %a %half OpStore %b %half OpReturn OpFunctionEnd"
        ),
    );
    scratch.write(
        "own.rules",
        "check twice: OpIAdd(%x, %x) => warning \"double\"
        check unused: %r = OpIAdd(%x, _) if !exists OpStore(_, %x) => warning \"not stored\"
        check no_change: OpStore(%p, OpLoad(%p)) => warning \"idle\"",
    );
    assert_eq!(
        rules_found(&scratch, &["in.spvasm", "-r", "own.rules"]),
        ["unused", "twice", "unused", "unused", "no_change"]
    );
    assert_eq!(rules_found(&scratch, &["in.spvasm"]), ["store_type", "store_type"]);
    assert_eq!(scratch.rewrite(&["check", "in.spvasm", "-r", "own.rules"]).status, 0, "warnings are no failure");
}

#[test]
fn a_finding_shows_only_the_lines_around_its_instructions() {
    let scratch = Scratch::new();
    let filler = String::from_iter((0..50).map(|n| format!("%between{n} = OpCopyObject %u %zero\n")));
    let code = format!("{}%v = OpVariable %pu Function {filler}", "OpNoLine ".repeat(200));
    scratch.write(
        "in.spvasm",
        format!("{PRELUDE} %main = OpFunction %void None %procedure %entry = OpLabel {code} OpStore %v %half OpReturn OpFunctionEnd"),
    );
    scratch.write("own.rules", "check stored: OpStore(OpVariable(..), _) => warning \"stored\"");
    let shown = scratch.rewrite(&["check", "in.spvasm", "-r", "own.rules"]).stderr;
    assert!(shown.contains("264 │ OpStore") && shown.contains("213 │ %"), "{shown}");
    assert_eq!(shown.matches("OpCopyObject").count(), 2, "{shown}");
}

#[test]
fn names_tell_alike_instructions_apart_for_a_check_that_reads_them() {
    let scratch = Scratch::new();
    let names = "GLSL450 OpName %a \"a\" OpName %b \"secret\" OpName %c \"c\"";
    scratch.write(
        "in.spvasm",
        format!(
            "{} %main = OpFunction %void None %procedure %entry = OpLabel
        %a = OpVariable %pu Function %b = OpVariable %pu Function %c = OpVariable %pu Function
        %d = OpVariable %pu Function OpStore %a %zero OpStore %b %zero OpStore %c %zero OpStore %d %zero
        OpReturn OpFunctionEnd",
            PRELUDE.replace("GLSL450", names)
        ),
    );
    scratch.write(
        "own.rules",
        "check secret: OpStore(%p, _) if exists OpName(%p, \"secret\") => warning \"secret\"
        check nameless: %v = OpVariable if !exists OpName(%v, _) => warning \"nameless\"",
    );
    assert_eq!(rules_found(&scratch, &["in.spvasm", "-r", "own.rules"]), ["nameless", "secret"]);
}

#[test]
fn cyclic_and_deep_types_are_walked_to_an_end() {
    let scratch = Scratch::new();
    scratch.write(
        "cycle.spvasm",
        format!(
            "{PRELUDE} %a = OpTypeStruct %b %b %b = OpTypeStruct %a %a %bool %bool = OpTypeBool
        %p = OpTypePointer Uniform %a %v = OpVariable %p Uniform"
        ),
    );
    let levels: String = (1..4000).map(|level| format!("%t{level} = OpTypeStruct %t{0} %t{0}\n", level - 1)).collect();
    scratch.write(
        "deep.spvasm",
        format!("{PRELUDE} %t0 = OpTypeBool {levels} %p = OpTypePointer Uniform %t3999 %v = OpVariable %p Uniform"),
    );
    assert!(!rules_found(&scratch, &["cycle.spvasm"]).is_empty());
    assert_eq!(rules_found(&scratch, &["deep.spvasm", "--max-struct-depth", "4000"]), ["boolean_in_visible_memory"]);
}
