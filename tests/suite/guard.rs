//! What users' rules change is checked, and what the input had is not held against them.

use serde_json::Value;
use spirv_rewrite::{Bytes, ErrorKind, Options, RuleSet};

use crate::corpus::{SAMPLES, binaries};
use crate::support::*;

const SHADER: &str = "#version 450
layout(binding = 0) buffer Data { uint d[]; };
layout(binding = 1) uniform Scale { uint k; };
void main() { d[gl_GlobalInvocationID.x] /= k; }";

/// Valid only with the scalar block layout.
const SCALAR: &str = "#version 450
#extension GL_EXT_scalar_block_layout : require
layout(binding = 0, scalar) buffer Data { float a; vec4 b; uint c; };
void main() { b.x = a; c /= 3u; }";

const KILL: &str = "rule slip: OpReturn => OpKill()";

/// With the check that finds each.
const MISTAKES: [(&str, &str); 4] = [
    (KILL, "stage"),
    ("rule slip: OpMemberDecorate(_, _, Offset, _) => remove", "offset"),
    ("rule slip: OpDecorate(%v, Binding, 0) => { OpDecorate(%v, Binding, 5); }", "repeated_decoration"),
    // Only Vulkan minds this one.
    ("rule slip: OpDecorate(_, Binding, _) => remove", "vulkan"),
];

fn scratch(rules: &str, shader: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("a.rules", rules);
    scratch.write("in.spv", glslang(shader, "comp", "vulkan1.2", &[]));
    scratch
}

fn applied(scratch: &Scratch, flags: &[&str]) -> Run {
    scratch.rewrite(&[&["apply", "a.rules", "in.spv", "-o", "out.spv"], flags].concat())
}

#[test]
fn a_rule_that_breaks_the_module_is_named_with_its_match() {
    for (rules, check) in MISTAKES {
        let scratch = scratch(rules, SHADER);
        let strict = applied(&scratch, &["--strict", "--format", "json"]);
        let finding = strict.json()["modules"][0]["findings"][0].take();
        assert!(finding["rule"].as_str().unwrap().contains(check) && finding["severity"] == "error", "{finding}");
        assert_eq!((strict.status, scratch.files()), (1, vec!["a.rules".into(), "in.spv".into()]));

        let loose = applied(&scratch, &[]);
        assert!(loose.status == 0 && loose.stderr.contains("`slip` made the module invalid where it matched `Op"));
        assert!(validate(&scratch.read("out.spv"), "vulkan1.2", &[]).is_err());

        let unchecked = applied(&scratch, &["--strict", "--no-check", "-q"]);
        assert_eq!((unchecked.status, unchecked.stderr.as_str()), (0, ""));
    }
}

#[test]
fn a_stated_environment_or_an_allowed_check_sets_the_standard() {
    let scratch = scratch(MISTAKES[3].0, SHADER);
    assert_eq!(applied(&scratch, &["--strict", "--target-env", "spv1.5"]).status, 0);
    scratch.write("a.rules", MISTAKES[2].0);
    assert_eq!(applied(&scratch, &["--strict", "--allow", MISTAKES[2].1]).status, 0);
}

#[test]
fn the_faults_of_the_input_stop_nothing_and_hide_nothing() {
    let scratch = scratch("rule halve: OpUDiv(%x, 3) => OpUDiv(%x, 2)", SCALAR);
    assert_eq!(scratch.rewrite(&["check", "in.spv", "--target-env", "vulkan1.2"]).status, 1);
    assert_eq!(scratch.rewrite(&["check", "in.spv", "--target-env", "vulkan1.2", "--scalar-block-layout"]).status, 0);
    let all = project("rules");
    for more in [&[][..], &["-r", "builtin:"], &["-r", all.to_str().unwrap(), "--target-env", "vulkan1.2"]] {
        let run = applied(&scratch, &[more, &["--strict", "-q"]].concat());
        assert_eq!((run.status, run.stderr.as_str()), (0, ""), "{more:?}");
    }
    for rules in [KILL, "rule slip: OpMemberDecorate(%s, $m, Offset, 4) => OpMemberDecorate(%s, $m, Offset, 2)"] {
        scratch.write("a.rules", rules);
        let run = applied(&scratch, &["--strict"]);
        assert!(run.status == 1 && run.stderr.contains("`slip` made"), "{}", run.stderr);
    }
}

#[test]
fn the_library_warns_or_refuses_as_the_command_does() {
    let (rules, input) = (RuleSet::builder().text("a.rules", KILL).build().unwrap(), example());
    let warnings = |options: Options| rules.with(&options).unwrap().apply(&Bytes(&input)).map(|it| it.warnings);
    assert!(warnings(Options::new()).unwrap()[0].message.contains("`slip` made the module invalid"));
    assert_eq!(warnings(Options::new().strict(true)).unwrap_err().kind(), ErrorKind::Refused);
    assert!(warnings(Options::new().strict(true).check(false)).unwrap().is_empty());
}

#[test]
fn without_the_khronos_validator_ours_validates() {
    let scratch = scratch(KILL, SCALAR);
    let validated = |flags: &[&str]| {
        let mut command = command(["apply", "a.rules", "in.spv", "-o", "out.spv", "--validate"]);
        run(command.args(flags).current_dir(scratch.path("")).env("PATH", ""), b"")
    };
    let relaxed = ["--target-env", "vulkan1.2", "--validator-flag=--scalar-block-layout"];
    let (broken, unrelaxed) = (validated(&relaxed), validated(&relaxed[..2]));
    assert!(broken.status != 0 && broken.stderr.contains("`slip` makes a valid module invalid"), "{}", broken.stderr);
    assert!(unrelaxed.stderr.contains("the input is invalid already"), "{}", unrelaxed.stderr);
    scratch.write("a.rules", "rule halve: OpUDiv(%x, 3) => OpUDiv(%x, 2)");
    assert_eq!(validated(&relaxed).status, 0);
}

/// Edits of all parts of a module, most of which break it at some other place than their own.
const CARELESS: [&str; 19] = [
    "OpConstant<u32>(1) => 7",
    "OpDecorate(_, BuiltIn, WorkgroupSize) => remove",
    "%value = OpLoad(%pointer) => { OpStore(%pointer, %value); }",
    "OpReturn => OpKill()",
    "OpMemberDecorate(_, _, Offset, _) => remove",
    "OpDecorate(%t, ArrayStride, $n) if $n > 4 => OpDecorate(%t, ArrayStride, 4)",
    "OpDecorate(_, Block) => remove",
    "OpDecorate(_, Flat) => remove",
    "OpDecorate(%v, Location, 1) => OpDecorate(%v, Location, 0)",
    "OpDecorate(%v, BuiltIn, FragCoord) => OpDecorate(%v, BuiltIn, PointCoord)",
    "OpDecorate(_, BuiltIn, _) => remove",
    "OpCapability($it) if $it != Shader => remove",
    "OpExtension(_) => remove",
    "OpExecutionMode(..) => remove",
    "OpEntryPoint($m, %f, $name, _, %rest..) => OpEntryPoint($m, %f, $name, %rest..)",
    "OpEntryPoint(Fragment, %f, $name, %all..) => OpEntryPoint(Vertex, %f, $name, %all..)",
    "OpImageSampleImplicitLod(%image, %place) => OpImageSampleImplicitLod(%image, %place, Lod(0.0))",
    "OpLoopMerge(%merge, %next, _) => OpLoopMerge(%merge, %next, Unroll | DontUnroll)",
    "OpStore(%target, OpLoad(%source)) if %target != %source => OpStore(%source, OpLoad(%target))",
];

#[test]
#[ignore = "needs the corpus"]
fn checking_what_has_changed_finds_what_checking_all_would() {
    let scratch = binaries();
    for index in (0..SAMPLES.len()).filter(|&it| it as u64 % 3 >= rounds(1) || SAMPLES[it].binary.len() > 20_000) {
        std::fs::remove_file(scratch.path(&format!("in/{index}.spv"))).unwrap();
    }
    check_all(&Vec::from_iter(CARELESS.iter().enumerate()), |(number, rule)| {
        let rules = scratch.write(&format!("{number}.rules"), format!("rule slip: {rule}"));
        let [changed, all] = [&[][..], &["--exhaustive"]].map(|more| {
            let output = format!("out{number}");
            let report = scratch.rewrite(&[&["apply", &rules, "in", "-o", &output, "--format", "json"], more].concat());
            let has_findings = |module: &&Value| !module["findings"][0].is_null();
            let report = report.json();
            Vec::from_iter(
                report["modules"].as_array().unwrap().iter().filter(has_findings).map(|it| it["input"].clone()),
            )
        });
        println!("{rule}: {}", all.len());
        if changed == all && !all.is_empty() { Ok(()) } else { Err(format!("{rule}: {changed:?} of {all:?}")) }
    });
}

/// With a rule of the user's in the run, the edits of bundled rules are checked too, and those leave valid modules.
#[test]
#[ignore = "needs the corpus"]
fn sound_edits_raise_no_alarm() {
    let scratch = binaries();
    let mark = scratch.write("mark.rules", r#"rule mark: OpMemoryModel => { OpSourceExtension("marked"); }"#);
    let peel = scratch.write("peel.rules", "rule peel_once optional: %loop = OpLoopMerge => peel(%loop, 1)");
    let all = ["builtin:opt", "builtin:patch/vulkan_memory_model", "builtin:patch/block_coverage", &peel];
    check_all(&Vec::from_iter(all.into_iter().enumerate()), |&(number, rules)| {
        let output = format!("out{number}");
        let run = scratch.rewrite(&["apply", rules, "-r", &mark, "in", "-o", &output, "--format", "line"]);
        let said = run.text() + &run.stderr;
        let alarms = Vec::from_iter(said.lines().filter(|line| line.contains("made the module invalid")));
        if alarms.is_empty() && said.contains("  mark\n") { Ok(()) } else { Err(format!("{rules}: {alarms:#?}")) }
    });
}
