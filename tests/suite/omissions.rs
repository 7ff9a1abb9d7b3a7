//! What a rule leaves undone, or makes invalid, is never passed over in silence.

use serde_json::json;
use spirv_rewrite::RuleSet;

use crate::support::*;

const MODULE: &str = r#"OpCapability Shader OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main" OpExecutionMode %main LocalSize 1 1 1
    %file = OpString "a.comp" OpName %in "in" OpName %less "less"
    OpDecorate %in DescriptorSet 0 OpDecorate %in Binding 0 OpDecorate %Block Block OpMemberDecorate %Block 0 Offset 0
    %void = OpTypeVoid %signature = OpTypeFunction %void %uint = OpTypeInt 32 0 %Block = OpTypeStruct %uint
    %pointer = OpTypePointer Uniform %Block %in = OpVariable %pointer Uniform
    %main = OpFunction %void None %signature %entry = OpLabel
    %all = OpLoad %Block %in %x = OpCompositeExtract %uint %all 0
    OpLine %file 7 0 %less = OpNot %uint %x %more = OpIMul %uint %less %x
    OpReturn OpFunctionEnd"#;

/// The product comes after the match.
const TOO_EARLY: &str = "OpNot(%x) if exists %later = OpIMul => OpISub(%x, %later)";
const ENDLESS: &str = "OpDecorate(%v, Binding, $n) => OpDecorate(%v, Binding, $n + 2)";

fn module() -> Vec<u8> {
    assemble(MODULE.as_bytes(), "vulkan1.0")
}

/// Also tells whether anything was written.
fn applied(rules: &str, flags: &[&str]) -> (Run, bool) {
    let scratch = Scratch::new();
    scratch.write("a.rules", rules);
    scratch.write("in.spv", module());
    let run = scratch.rewrite(&[&["apply", "a.rules", "in.spv", "-o", "out.spv"], flags].concat());
    (run, scratch.files().contains(&"out.spv".into()))
}

#[test]
fn each_omission_is_a_warning_with_its_reason_and_an_error_when_strict() {
    for (rule, reason) in [
        (format!(": {TOO_EARLY}"), "a value that isn't available there"),
        (format!(" repeated: {ENDLESS}"), "never settled: it still fires in the last round"),
        (": OpNot => remove".into(), "what it removes is in use"),
        (": %v = OpVariable => promote".into(), "keep it in memory"),
        (": OpNot(%x) => OpenCL.u_abs<u32>(%x)".into(), "this kind of module can't have"),
        (": OpNot(%x) => OpGroupNonUniformBroadcastFirst<u32>(Subgroup, %x)".into(), "needs SPIR-V 1.3 or later"),
        (": OpNot(%x) => OpUConvert(OpBitCount<u64>(OpUConvert<u64>(%x)))".into(), "on such types"),
    ] {
        let rules = format!("rule change{rule}");
        for (flags, status) in [(&["-q"][..], 0), (&["-q", "--strict"], 1)] {
            let (run, is_written) = applied(&rules, flags);
            let is_told = run.stderr.contains("`change`") && run.stderr.contains(reason);
            assert!(run.status == status && is_written == (status == 0) && is_told, "{rules}: {}", run.stderr);
        }
        let builder = || RuleSet::builder().text("a.rules", &rules);
        let warnings = builder().build().unwrap().apply(&words(&module())).unwrap().warnings;
        assert!(warnings[0].rule == "change" && warnings[0].message.contains(reason) && !warnings[0].is_error);
        let error = builder().strict(true).build().unwrap().apply(&words(&module())).unwrap_err();
        assert!(error.to_string().contains(reason), "{error}");
    }
}

#[test]
fn an_omission_has_its_place_in_text_and_in_json() {
    let rules = format!("rule change: {TOO_EARLY}");
    let said = applied(&rules, &[]).0.stderr;
    assert!(said.contains("a.rules:1:") && said.contains("instruction 23 of `in.spv`, from a.comp:7"), "{said}");
    for (flags, status) in [(&["--format=json"][..], "written"), (&["--format=json", "--strict"], "rejected")] {
        let report = applied(&rules, flags).0.json()["modules"][0].take();
        let warning = &report["warnings"][0];
        assert_eq!(
            json!([report["status"], warning["rule"], warning["position"], warning["source"]]),
            json!([status, "change", 22, { "file": "a.comp", "line": 7 }])
        );
        assert!(warning["instruction"].as_str().unwrap().starts_with("%less = OpNot"), "{warning}");
    }
}

#[test]
fn a_rule_says_whether_its_omissions_matter() {
    for body in [format!("DUTY: {TOO_EARLY}"), format!("repeated DUTY: {ENDLESS}")] {
        let with = |duty| format!("rule change {}", body.replace("DUTY", duty));
        let (run, is_written) = applied(&with("optional"), &["-q", "--strict"]);
        assert!(run.status == 0 && is_written && run.stderr.is_empty(), "{}", run.stderr);
        let (run, is_written) = applied(&with("required"), &["-q"]);
        assert!(run.status == 1 && !is_written && run.stderr.contains("`change`"), "{}", run.stderr);
        assert!(
            RuleSet::builder().text("a.rules", &with("required")).build().unwrap().apply(&words(&module())).is_err()
        );
    }
    assert!(applied("simplify a required: OpNot(OpNot(%x)) => %x", &[]).0.stderr.contains("only a `rule` can be"));
}

#[test]
fn every_polyfill_is_required_and_the_optimiser_warns_of_nothing() {
    for (set, duty) in [("builtin:polyfill", "required"), ("builtin:opt", "optional")] {
        let listed = rewrite(&["list", set, "--format", "json"], b"").json();
        for rule in listed["rules"].as_array().unwrap().iter().filter(|rule| rule["kind"] == "rule") {
            assert_eq!(rule["duty"], duty, "{}", rule["name"]);
        }
    }
}

#[test]
fn validation_holds_a_result_to_vulkan_if_the_input_was_valid_there() {
    let rules = "rule unset: OpDecorate(_, DescriptorSet, _) => remove";
    let (run, is_written) = applied(rules, &["--validate"]);
    assert!(run.status == 1 && !is_written && run.stderr.contains("`unset`"), "{}", run.stderr);

    let unset = applied(rules, &["--validate", "--target-env", "spv1.0"]);
    assert!(unset.0.status == 0 && unset.1, "{}", unset.0.stderr);
    let foreign = MODULE.replace("OpDecorate %in DescriptorSet 0", "");
    apply(&["builtin:polyfill", "--validate"], &assemble(foreign.as_bytes(), "spv1.0")).unwrap();
}
