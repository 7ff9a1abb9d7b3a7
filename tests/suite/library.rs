//! The library gives what the program does.

use std::process::Command;

use spirv_rewrite::RuleSet;
use spirv_rewrite::miette::Diagnostic;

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
