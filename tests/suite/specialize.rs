//! `rewrite specialize`. Its judge is the module as `spirv-opt` freezes it. `REWRITE_ROUNDS` multiplies the tries.

use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;
use spirv_rewrite::{Bytes, Constants, ErrorKind, RuleSet};

use crate::programs::{Target, program_for};
use crate::random::compare_folders;
use crate::support::*;
use crate::ubershader::{self, Setting};
use crate::{corpus, sizes};

const BATCH: u64 = 25;

static UBERSHADER: LazyLock<Vec<u8>> = LazyLock::new(|| glslang(ubershader::SOURCE, "comp", "vulkan1.2", &[]));

fn peer(module: &[u8], setting: &Setting, more: &[&str]) -> Vec<u8> {
    let flags = ubershader::peer_flags(setting);
    run(Command::new("spirv-opt").args(flags).args(more).args(["-", "-o", "-"]), module).ok().unwrap()
}

/// With the frozen originals in `in`, and our variants under the same names in `out`.
fn variants(module: &[u8], settings: &[Setting]) -> Result<Scratch, String> {
    let scratch = Scratch::new();
    scratch.write("uber.spv", module);
    scratch.write("list", String::from_iter(settings.iter().map(ubershader::line)));
    scratch.rewrite(&["specialize", "uber.spv", "--variants", "list", "-o", "out", "--strict", "-j", "1"]).ok()?;
    (0..).zip(settings).for_each(|(n, it)| _ = scratch.write(&format!("in/uber.{n}.spv"), peer(module, it, &[])));
    Ok(scratch)
}

fn batch(number: u64) -> Vec<Setting> {
    (number * BATCH..(number + 1) * BATCH).map(ubershader::setting).collect()
}

#[test]
fn variants_are_valid_and_do_what_the_frozen_module_does() {
    check_all(&Vec::from_iter(0..rounds(4)), |&number| {
        let same = compare_folders(&variants(&UBERSHADER, &batch(number))?, &["--runs", "4"])?;
        println!("{} of {BATCH} are the same", same.len());
        Ok(())
    });
}

#[test]
fn so_they_do_on_lavapipe() {
    check_all(&Vec::from_iter(0..rounds(1)), |&number| {
        let scratch = variants(&UBERSHADER, &batch(number)[..10])?;
        let same = compare_folders(&scratch, &["--vulkan", "--runs", "2", "--tolerance", "0.001"])?;
        println!("{} of 10 are the same on the device", same.len());
        same.iter().all(|pair| pair["device"].is_object()).then_some(()).ok_or("the device has not run".into())
    });
}

#[test]
fn variants_are_no_larger_than_the_peers() {
    let settings = &batch(0)[..12];
    let scratch = variants(&UBERSHADER, settings).unwrap();
    check_all(&Vec::from_iter(settings.iter().enumerate()), |(n, setting)| {
        let [ours, theirs] = [scratch.read(&format!("out/uber.{n}.spv")), peer(&UBERSHADER, setting, &["-O"])];
        let [ours, theirs] = [ours, theirs].map(|it| sizes::expanded_size(&it));
        (ours <= theirs).then_some(()).ok_or(format!("variant {n} has {ours} instructions, and the peer's {theirs}"))
    });
}

#[test]
fn a_module_with_debug_information_is_specialised_too() {
    let source = ubershader::SOURCE.replace("const bool IS_LIT = ", "#define IS_LIT (").replace("!= 4);", "!= 4))");
    let scratch = variants(&glslang(&source, "comp", "vulkan1.2", &["-gVS"]), &batch(0)[..3]).unwrap();
    assert_eq!(compare_folders(&scratch, &["--runs", "2"]).unwrap().len(), 3);
    let text = disassemble(&scratch.read("out/uber.0.spv"), &[]);
    assert!(text.contains("DebugValue") && text.contains("DebugInlinedAt") && !text.contains("OpSpecConstant"));
}

#[test]
fn constants_may_be_set_in_several_steps() {
    check_all(&batch(1)[..8], |setting| {
        let (first, second) = setting.split_at(setting.len() / 2);
        let step = |module: &[u8], part: &[(u32, String)], more: &[&str]| {
            let constants = Vec::from_iter(part.iter().map(|(id, value)| format!("--constant={id}={value}")));
            let arguments = ["specialize", "-", "-o", "-"].into_iter().chain(constants.iter().map(String::as_str));
            rewrite(&Vec::from_iter(arguments.chain(more.iter().copied())), module).ok()
        };
        let half = step(&UBERSHADER, first, &["--keep-others"])?;
        validate(&half, "vulkan1.2", &[])?;
        assert_eq!(disassemble(&half, &[]).matches("SpecId").count(), second.len());
        let scratch = Scratch::new();
        scratch.write("in/a.spv", peer(&UBERSHADER, setting, &[]));
        scratch.write("out/a.spv", step(&half, second, &[])?);
        compare_folders(&scratch, &["--runs", "2"]).map(drop)
    });
}

#[test]
fn random_programs_keep_their_results() {
    check_all(&Vec::from_iter(0..rounds(4)), |&number| {
        let (scratch, rules) = (Scratch::new(), RuleSet::builder().path("builtin:opt").build().unwrap());
        // With no rules, the evaluator's own output is judged.
        let rules = if number % 2 == 0 { rules } else { RuleSet::builder().build().unwrap() };
        for seed in number * 150..(number + 1) * 150 {
            let program = assemble(program_for(Target::Interpreter, seed).as_bytes(), "vulkan1.2");
            let variant = rules.prepare(&Bytes(&program)).and_then(|it| it.specialize(&Constants::new()));
            scratch.write(&format!("out/{seed}.spv"), bytes(&variant.map_err(|it| format!("{seed}: {it}"))?.module));
            scratch.write(&format!("free/{seed}.spv"), program);
        }
        scratch.rewrite(&["apply", "builtin:patch/freeze_constants", "free", "-o", "in", "-j", "1"]).ok()?;
        compare_folders(&scratch, &["--runs", "2"]).map(|same| println!("{} of 150 are the same", same.len()))
    });
}

#[test]
#[ignore = "needs the corpus"]
fn real_modules_give_valid_variants() {
    let rules = RuleSet::builder().path("builtin:opt").build().unwrap();
    corpus::check_samples(|_, sample| {
        match rules.prepare(&Bytes(&sample.binary)).and_then(|it| it.specialize(&Constants::new())) {
            Err(error) if error.kind() == ErrorKind::Refused => {
                sample.validate(&peer(&sample.binary, &Vec::new(), &[])).err().map(drop).ok_or(error.to_string())
            }
            variant => sample.validate(&bytes(&variant.map_err(|it| it.to_string())?.module)),
        }
    });
}

#[test]
fn threads_share_a_prepared_module_and_get_what_the_command_writes() {
    let settings = batch(2);
    let scratch = variants(&UBERSHADER, &settings).unwrap();
    let ubershader = RuleSet::builder().path("builtin:opt").build().unwrap().prepare(&Bytes(&UBERSHADER)).unwrap();
    check_all(&Vec::from_iter(settings.iter().enumerate()), |(n, setting)| {
        let constants = setting.iter().fold(Constants::new(), |all, (id, value)| all.set(id, value));
        let variant = bytes(&ubershader.specialize(&constants).map_err(|it| it.to_string())?.module);
        (variant == scratch.read(&format!("out/uber.{n}.spv"))).then_some(()).ok_or(format!("{n} differs"))
    });
}

const TYPES: &str = "#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(constant_id = 0) const bool flag = false;
layout(constant_id = 1) const int8_t tiny = int8_t(0);
layout(constant_id = 2) const uint16_t narrow = uint16_t(0);
layout(constant_id = 3) const int64_t wide = 0;
layout(constant_id = 4) const float16_t coarse = float16_t(0);
layout(constant_id = 5) const double fine = 0;
layout(constant_id = 6) const int count = 2;
layout(local_size_x_id = 7) in;
layout(binding = 0) buffer B { double d; int64_t w; int i[3]; float f; int listed[count]; int after; };
void main() {
    i[0] = flag ? 11 : 12; i[1] = int(tiny) * 2; i[2] = int(narrow) + count;
    w = wide >> 1; f = float(coarse); d = fine; after = listed[0];
}";

fn specialize(constants: &[&str]) -> Run {
    let flags = constants.iter().flat_map(|it| ["--constant", it]);
    rewrite(
        &Vec::from_iter(["specialize", "-", "-o", "-"].into_iter().chain(flags)),
        &glslang(TYPES, "comp", "vulkan1.2", &[]),
    )
}

#[test]
fn constants_of_every_type_are_set_by_text_and_by_bytes() {
    let by_text = specialize(&["flag=true", "1=-3", "2=0xffff", "wide=-8000000000", "4=0.5", "5=0.1", "6=1", "7=8"]);
    let module = by_text.ok().unwrap();
    validate(&module, "vulkan1.2", &[]).unwrap();
    let text = disassemble(&module, &[]);
    for value in ["%int 11", "%int -6", "%int 65536", "%long -4000000000", "%float 0.5", "%double 0.1", "%uint 8"] {
        assert!(text.contains(&format!("OpConstant {value}")), "{value}: {text}");
    }
    assert!(!text.contains("Spec"), "{text}");
    let values: [&[u8]; 9] = [
        &1u32.to_ne_bytes(),
        &(-3i8).to_ne_bytes(),
        &u16::MAX.to_ne_bytes(),
        &(-8_000_000_000i64).to_ne_bytes(),
        &0x3800u16.to_ne_bytes(),
        &0.1f64.to_ne_bytes(),
        &1i32.to_ne_bytes(),
        &8u32.to_ne_bytes(),
        b"for no constant",
    ];
    let constants = (0..).zip(values).fold(Constants::new(), |all, (id, value)| all.set_bytes(id, value));
    let rules = RuleSet::builder().path("builtin:opt").build().unwrap();
    let ubershader = rules.prepare(&Bytes(&glslang(TYPES, "comp", "vulkan1.2", &[]))).unwrap();
    assert_eq!(bytes(&ubershader.specialize(&constants).unwrap().module), module);
    assert_eq!(ubershader.specialize(&constants.set_bytes(3, &[0; 4])).unwrap_err().kind(), ErrorKind::Options);
}

#[test]
fn a_wrong_value_is_refused_with_the_reason() {
    for (constant, status, reason) in [
        ("count=0", 1, "would have 0 elements"),
        ("count=3", 1, "would run into member"),
        ("7=0", 1, "a workgroup would have no invocations"),
        ("flag=2", 2, "0 (`flag`) is a boolean, so it can't be `2`"),
        ("tiny=128", 2, "is a signed integer of 8 bits"),
        ("count=1.5", 2, "can't be `1.5`"),
        ("narrow=-1", 2, "is an unsigned integer of 16 bits"),
        ("8=1", 2, "has no specialisation constant `8`"),
    ] {
        let run = specialize(&[constant]);
        assert!(
            run.status == status && run.stdout.is_empty() && run.stderr.contains(reason),
            "{constant}: {}",
            run.stderr
        );
    }
}

#[test]
fn a_wrong_line_spoils_only_its_own_variant() {
    let scratch = Scratch::new();
    scratch.write("types.spv", glslang(TYPES, "comp", "vulkan1.2", &[]));
    scratch.write("list", "\u{feff}0=true\t6=1\r\n\r\n6=0\r\n6\r\n0=1 6=1");
    let run = scratch.rewrite(&["specialize", "types.spv", "--variants", "list", "-o", "out", "--format", "json"]);
    let statuses = Vec::from_iter(run.json()["modules"].as_array().unwrap().iter().map(|it| it["status"].clone()));
    assert_eq!(statuses, ["written", "written", "rejected", "failed", "written"].map(Value::from));
    assert!(run.status == 2 && run.stderr.contains("list:4"), "{}", run.stderr);
    assert_eq!(scratch.files(), ["list", "out/types.0.spv", "out/types.1.spv", "out/types.4.spv", "types.spv"]);
    assert_eq!(scratch.read("out/types.0.spv"), scratch.read("out/types.4.spv"));
}

#[test]
fn the_users_rules_see_what_is_left_and_the_hash_of_the_input() {
    let (scratch, hash) = (Scratch::new(), spirv_rewrite::hash(&Bytes(&UBERSHADER)).unwrap());
    let rule = format!("rule swap: GLSL.Sqrt(%x) if input_hash == \"{hash}\" => GLSL.FAbs(%x)");
    let rules = scratch.write("swap.rules", rule);
    let fired = |curve: &str| {
        let arguments =
            ["specialize", "-", "-r", &rules, "--constant", curve, "-o", &scratch.path("out.spv"), "--format", "json"];
        rewrite(&arguments, &UBERSHADER).json()["modules"][0]["fired"]["swap"].as_u64()
    };
    assert_eq!([fired("OUTPUT_CURVE=1"), fired("OUTPUT_CURVE=0")], [Some(1), None]);
}

#[test]
fn calls_that_would_double_at_each_level_stay_calls() {
    let levels = String::from_iter((1..40).map(|n| format!("void f{n}() {{ f{0}(); x *= 3u; f{0}(); }}\n", n - 1)));
    let source = format!(
        "#version 460\nlayout(binding = 0) buffer B {{ uint x; }};\nvoid f0() {{ x++; }}\n{levels}void main() {{ f39(); }}"
    );
    let variant = rewrite(&["specialize", "-", "-o", "-"], &glslang(&source, "comp", "vulkan1.2", &[])).ok().unwrap();
    validate(&variant, "vulkan1.2", &[]).unwrap();
    assert!(sizes::body_size(&variant) < 1000);
}
