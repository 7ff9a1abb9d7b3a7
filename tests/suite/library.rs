//! The library gives what the program does.

use std::process::Command;

use spirv_rewrite::miette::Diagnostic;
use spirv_rewrite::{Bytes, ErrorKind, Options, RuleSet};

use crate::support::*;

#[test]
fn threads_with_small_stacks_share_one_rule_set() {
    let (rules, input) =
        (RuleSet::builder().path("builtin:").set("fast_math", true).build().unwrap(), words(&example()));
    let expected = words(&apply(&["builtin:", "--set", "fast_math=true"], &example()).unwrap());
    std::thread::scope(|scope| {
        for _ in 0..4 {
            let job = || assert_eq!(rules.apply(&input).unwrap().module, expected);
            std::thread::Builder::new().stack_size(64 << 10).spawn_scoped(scope, job).unwrap();
        }
    });
    let loaded = spirv_rewrite::rspirv::dr::load_words(&input).unwrap();
    assert_eq!(
        spirv_rewrite::rspirv::binary::Assemble::assemble(&rules.apply(&loaded).unwrap().module)[5..],
        expected[5..]
    );
}

/// Calls with other options may share what simplification has found, which must never show.
#[test]
fn options_for_one_call_give_what_building_with_them_gives() {
    let own = r#"
        use "factors"
        simplify scale: OpUDiv(_, 4) if factor != 1 => factor
        mutate name: %v = OpVariable choose $name in ["a", "b", "c"] => { OpName(%v, $name); }
    "#;
    let shift =
        "option offset: int = 0 rule shift: OpDecorate(%v, Binding, $n) => OpDecorate(%v, Binding, $n + offset)";
    let builder = RuleSet::builder().text("shift.rules", shift).text("own.rules", own).path("builtin:opt");
    let builder =
        builder.file("factors.rules", "use \"deeper\" def factor = chosen").file("deeper", "option chosen: int = 1");
    let source = std::fs::read_to_string(project("tests/shaders/lighting.frag")).unwrap();
    let (rules, inputs) = (builder.clone().build().unwrap(), [example(), glslang(&source, "frag", "vulkan1.0", &[])]);
    let results = |rules: &RuleSet| inputs.each_ref().map(|input| rules.apply(&Bytes(input)).unwrap().module);
    let usual = results(&rules);
    for options in [
        Options::new().set("offset", 3),
        Options::new().set("chosen", 0),
        Options::new().set("fast_math", true),
        Options::new().set("costs", "[OpShiftRightLogical => 100]"),
        Options::new().only("divide_by_shifting"),
        Options::new().seed(1),
    ] {
        let expected = results(&builder.clone().options(&options).build().unwrap());
        assert!(expected != usual && results(&rules.with(&options).unwrap()) == expected, "{options:?}");
        assert!(results(&rules) == usual, "{options:?}");
    }
    let back = rules.with(&Options::new().set("chosen", 0)).unwrap().with(&Options::new().set("chosen", 1)).unwrap();
    assert!(results(&back) == usual);
}

#[test]
fn files_in_memory_hide_those_on_the_disk() {
    let scratch = Scratch::new();
    scratch.write("shared/n.rules", "def n = 1");
    let user = scratch.write("game/a.rules", "use \"../shared/n\" check show: OpMemoryModel => warning \"{n}\"");
    let shown = |builder: spirv_rewrite::Builder| {
        let findings = builder.path(&user).build().unwrap().check(&Bytes(&example())).unwrap();
        Vec::from_iter(findings.into_iter().map(|finding| finding.message))
    };
    let (name, text) = (scratch.path("shared/./n.rules"), "def n = 2 check own: OpMemoryModel => warning \"own\"");
    let utf16 = Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes));
    assert_eq!(shown(RuleSet::builder()), ["1"]);
    assert_eq!(shown(RuleSet::builder().file(&name, utf16)), ["2"]);
    assert_eq!(shown(RuleSet::builder().text(&name, text)), ["own", "2"]);
}

#[test]
fn a_pattern_finds_what_the_command_finds() {
    let (query, input) = ("OpLoad(%pointer) if root(%pointer) is OpVariable($class, ..)", example());
    let found = RuleSet::builder().path("builtin:prelude").pattern(query).unwrap().find(&Bytes(&input)).unwrap();
    let listed = rewrite(&["find", query, "-", "-r", "builtin:prelude", "--format", "json"], &input).json();
    let as_json = |it: &spirv_rewrite::Match| serde_json::json!({ "line": it.position + 1, "instruction": it.instruction, "bindings": it.bindings, "source": null });
    assert!(
        found.len() > 10 && listed["modules"][0]["matches"] == serde_json::Value::from_iter(found.iter().map(as_json))
    );
}

#[test]
fn findings_and_errors_are_those_of_the_command() {
    let (scratch, source) = (Scratch::new(), std::fs::read_to_string(project("examples/blur/blur.comp")).unwrap());
    let checks = scratch.write("a.rules", "check each: OpLoad | OpStore | OpLabel | OpTypeInt => warning \"here\"");
    for flags in [&[][..], &["-g"], &["-gVS"]] {
        let input = glslang(&source, "comp", "vulkan1.0", flags);
        let found = RuleSet::builder().path(&checks).build().unwrap().check(&Bytes(&input)).unwrap();
        let listed = rewrite(&["check", "-", "-r", &checks, "--format", "json"], &input).json();
        let listed = listed["modules"][0]["findings"].as_array().unwrap();
        assert!(found.len() == listed.len() && found.iter().any(|it| it.source.is_some()) != flags.is_empty());
        for (own, listed) in found.iter().zip(listed) {
            assert_eq!(own.position.unwrap() + 1, listed["line"]);
            assert_eq!(own.source.as_ref().map(|it| it.line), listed["source"]["line"].as_u64());
        }
    }
    let broken = scratch.write("b.rules", "rule a: OpIAd(%x, _) => %x // \x1b[2J\nrule b: OpIAdd(%x, _) => %y");
    let error = RuleSet::builder().path(&broken).build().unwrap_err();
    assert_eq!(error.render(), rewrite(&["list", &broken], b"").stderr.trim_end());
    let places = error.problems().into_iter().map(|problem| problem.location.unwrap().to_string());
    assert!(error.kind() == ErrorKind::Rules && places.eq([format!("{broken}:1:9"), format!("{broken}:2:26")]));
}

#[test]
fn a_variant_replays_on_the_command_line() {
    let (scratch, rules) =
        (Scratch::new(), RuleSet::builder().path("builtin:fuzz").target_env("vulkan1.0").build().unwrap());
    let variant = rules.fuzz(&words(&example())[..], 3, 50).unwrap();
    let replay = ["replay", &scratch.write("log", variant.log), &scratch.write("in.spv", example()), "-o", "-"];
    assert!(scratch.rewrite(&replay).ok() == Ok(bytes(&variant.module)) && bytes(&variant.module) != example());
}

#[test]
fn errors_are_diagnostics() {
    let with = |text: &str| RuleSet::builder().text("a.rules", text);
    let error = with("rule a: OpIAd(%x, _) => %x").build().unwrap_err();
    assert_eq!(error.related().unwrap().next().unwrap().help().unwrap().to_string(), "did you mean `OpIAdd`?");
    assert!(with(&format!("def a = {}1", "(".repeat(100_000))).build().is_err());
    for builder in
        [with("").set("absent", 1), with("").only("absent"), with("").target_env("vulkan9"), with("").path("absent")]
    {
        assert!(builder.build().is_err());
    }
    let (rules, input) = (with("check no_division: OpUDiv => error \"slow\"").build().unwrap(), words(&example()));
    assert!(rules.apply(&input[..99]).is_err() && rules.apply(&Vec::new()).is_err());
    assert_eq!(rules.apply(&input).unwrap_err().to_string(), "the module is refused: slow");
    assert!(
        rules.check(&input).unwrap().iter().any(|it| it.rule == "no_division" && it.instruction.contains("OpUDiv"))
    );
}

#[test]
fn the_build_script_writes_its_shader() {
    let (scratch, program) = (Scratch::new(), std::path::Path::new(env!("CARGO_BIN_EXE_rewrite")));
    scratch.write("shader.spv", example());
    scratch.write("out/.keep", "");
    let mut script = Command::new(program.with_file_name("examples").join("build_script"));
    run(script.current_dir(scratch.path("")).env("OUT_DIR", "out"), b"").ok().unwrap();
    assert_eq!(Ok(scratch.read("out/shader.spv")), apply(&["builtin:polyfill", "-r", "builtin:opt"], &example()));
}
