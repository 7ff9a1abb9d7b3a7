//! Inputs, outputs, options and exit statuses.

use crate::support::*;

fn scratch_with_example() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("in.spv", example());
    scratch
}

fn expected() -> Vec<u8> {
    apply(&["builtin:"], &example()).unwrap()
}

#[test]
fn the_bundled_rules_are_those_of_the_folder() {
    assert_ne!(expected(), example());
    assert_eq!(apply(&["rules"], &example()).unwrap(), expected());
    assert_eq!(apply(&["builtin:polyfill/binary", "-r", "builtin:opt"], &example()).unwrap(), expected());
    validate(&expected(), "vulkan1.0", &[]).unwrap();
}

#[test]
fn the_output_goes_beside_the_input_or_where_it_is_asked_for() {
    let scratch = scratch_with_example();
    let run = scratch.rewrite(&["apply", "builtin:", "in.spv"]);
    assert!(run.stderr.starts_with("in.spv -> in.rewritten.spv\n") && run.stdout.is_empty(), "{}", run.stderr);
    assert_eq!((scratch.read("in.spv"), scratch.read("in.rewritten.spv")), (example(), expected()));

    assert_eq!(scratch.rewrite(&["apply", "builtin:", "in.spv", "-o", "-", "-q"]).ok(), Ok(expected()));
    assert_eq!(scratch.rewrite(&["apply", "builtin:", "in.spv", "-o", "out.spvasm", "-q"]).stderr, "");
    assert_eq!(assemble(&scratch.read("out.spvasm"), "vulkan1.0")[20..], expected()[20..]);
    scratch.rewrite(&["apply", "builtin:", "in.spv", "--in-place"]).ok().unwrap();
    assert_eq!(scratch.read("in.spv"), expected());
    assert_eq!(scratch.files(), ["in.rewritten.spv", "in.spv", "out.spvasm"]);
}

#[test]
fn a_folder_is_mirrored_and_one_bad_file_stops_nothing() {
    let scratch = Scratch::new();
    scratch.write("shaders/a.spv", example());
    scratch.write("shaders/deep/b.spvasm", disassemble(&example(), &[]));
    scratch.write("shaders/bad.spv", &example()[..400]);
    scratch.write("shaders/notes.txt", "not a module");
    for _ in 0..2 {
        let run = scratch.rewrite(&["apply", "builtin:", "shaders", "-o", "shaders/out"]);
        assert_eq!(run.status, 2);
        assert!(run.stderr.contains("bad.spv") && run.stderr.contains("2 of 3 modules written"), "{}", run.stderr);
    }
    assert_eq!(scratch.files()[4..], ["shaders/out/a.spv", "shaders/out/deep/b.spvasm"]);
    assert_eq!(scratch.read("shaders/out/a.spv"), expected());
    assert!(scratch.read("shaders/out/deep/b.spvasm").starts_with(b"; SPIR-V"));
}

#[test]
fn inputs_of_one_name_do_not_collide_and_outputs_are_not_taken_as_inputs() {
    let scratch = Scratch::new();
    scratch.write("x/a.spv", example());
    scratch.write("y/a.spv", example());
    scratch.rewrite(&["apply", "builtin:", "x/a.spv", "y/a.spv", "-o", "out"]).ok().unwrap();
    scratch.rewrite(&["apply", "builtin:", "x"]).ok().unwrap();
    scratch.rewrite(&["apply", "builtin:", "x"]).ok().unwrap();
    assert_eq!(scratch.files(), ["out/x/a.spv", "out/y/a.spv", "x/a.rewritten.spv", "x/a.spv", "y/a.spv"]);
}

#[test]
fn either_byte_order_and_any_usual_encoding_is_read() {
    let swapped: Vec<u32> = words(&example()).iter().map(|word| word.swap_bytes()).collect();
    assert_eq!(apply(&["builtin:"], &bytes(&swapped)).unwrap(), expected());

    let scratch = Scratch::new();
    let text = std::fs::read_to_string(project("examples/blur/blur.spvasm")).unwrap();
    let rules = "/// Größer\nsimplify one: OpIMul(%x, 1)\n\t=> %x";
    let plain = apply(&[&scratch.write("plain.rules", rules)], text.as_bytes()).unwrap();
    let marked = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |text: &str| marked(text).encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    assert_eq!(apply(&[&scratch.write("my marked.rules", marked(rules))], marked(&text).as_bytes()).unwrap(), plain);
    assert_eq!(apply(&[&scratch.write("wide.rules", utf16(rules))], &utf16(&text)).unwrap(), plain);
    let returns = |text: &str| text.replace('\n', "\r");
    assert_eq!(apply(&[&scratch.write("old.rules", returns(rules))], returns(&text).as_bytes()).unwrap(), plain);
}

#[test]
fn text_takes_its_version_from_the_environment_or_its_comment() {
    let text = "; Version: 1.2\nOpCapability Shader\nOpMemoryModel Logical GLSL450\n%77 = OpTypeVoid";
    let header =
        |more: &[&str]| words(&apply(&[&["builtin:"], more].concat(), text.as_bytes()).unwrap())[1..4].to_vec();
    assert_eq!(header(&[]), [0x1_0200, 0, 78]);
    assert_eq!(header(&["--target-env", "vulkan1.2"]), [0x1_0500, 0, 78]);
}

#[test]
fn unknown_instructions_pass_through_and_keep_their_operands() {
    let text = "OpCapability Shader OpMemoryModel Logical GLSL450
        %1 = OpTypeVoid %2 = OpTypeFunction %1 %3 = OpTypeInt 32 0 %4 = OpConstant %3 0 %5 = OpUndef %3
        %6 = OpFunction %1 None %2 %7 = OpLabel %8 = OpIAdd %3 %5 %4 OpUnknown(65000, 2) 8 OpReturn OpFunctionEnd";
    let output = words(&apply(&["builtin:opt/arithmetic"], text.as_bytes()).unwrap());
    let (copy, unknown) = ([4 << 16 | 83, 3, 8, 5], [2 << 16 | 65000, 8]);
    assert!(output.windows(6).any(|window| window[..4] == copy && window[4..] == unknown), "{output:?}");
}

#[test]
fn an_unknown_mode_or_decoration_may_change_rounding() {
    let folds = |unknown: &str| {
        let text = format!(
            "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %1 \"main\" %9 {unknown}
            %2 = OpTypeVoid %3 = OpTypeFunction %2 %4 = OpTypeFloat 32 %5 = OpConstant %4 0.1
            %8 = OpTypePointer Output %4 %9 = OpVariable %8 Output
            %1 = OpFunction %2 None %3 %6 = OpLabel %7 = OpFMul %4 %5 %5 OpStore %9 %7 OpReturn OpFunctionEnd"
        );
        !words(&apply(&["builtin:opt"], text.as_bytes()).unwrap()).contains(&(5 << 16 | 133))
    };
    assert_eq!(["", "OpExecutionMode %1 !65000", "OpDecorate %1 !65000"].map(folds), [true, false, false]);
}

#[test]
fn the_seed_decides_the_choices() {
    let mutated = |seed| apply(&["builtin:fuzz/set_memory_operands_mask", "--seed", seed], &example()).unwrap();
    assert_eq!(mutated("1"), mutated("1"));
    assert_ne!(mutated("1"), mutated("2"));
}

#[test]
fn reports_come_as_json_too() {
    let scratch = scratch_with_example();
    let report = scratch.rewrite(&["apply", "builtin:", "in.spv", "gone.spv", "--format", "json"]).json();
    let (done, failed) = (&report["modules"][0], &report["modules"][1]);
    assert_eq!((&done["status"], &done["fired"]["guard_smod"]), (&"written".into(), &1.into()));
    assert_eq!(
        (&done["before"]["bytes"], &done["after"]["bytes"]),
        (&example().len().into(), &expected().len().into())
    );
    assert_eq!(failed["error"]["message"], "can't read `gone.spv`: no such file or directory");

    let listed = rewrite(&["list", "builtin:polyfill/binary", "--format", "json"], b"").json();
    assert_eq!((&listed["rules"][0]["name"], &listed["options"][2]["default"]), (&"guard_udiv".into(), &true.into()));
    let errors = rewrite(&["list", "tests/errors/unknown_opcode.rules", "--format", "json"], b"").json();
    assert_eq!((&errors["errors"][1]["line"], &errors["errors"][1]["column"]), (&2.into(), &17.into()));
}

#[test]
fn a_used_file_lends_its_declarations_and_not_its_rules() {
    let scratch = scratch_with_example();
    scratch.write("lib/common.rules", "def neutral = 1\nrule never: OpIAdd(%a, %b) => %a");
    scratch.write("main.rules", "use \"lib/common\"\nsimplify one: OpIMul(%x, neutral) => %x");
    let report = scratch.rewrite(&["apply", "main.rules", "in.spv", "--format", "json"]).json();
    assert_eq!(report["modules"][0]["fired"], serde_json::json!({ "one": 1 }));
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link_and_a_file_keeps_its_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let scratch = scratch_with_example();
    std::fs::set_permissions(scratch.path("in.spv"), std::fs::Permissions::from_mode(0o640)).unwrap();
    symlink("in.spv", scratch.path("link.spv")).unwrap();
    scratch.rewrite(&["apply", "builtin:", "link.spv", "--in-place"]).ok().unwrap();
    assert!(std::fs::symlink_metadata(scratch.path("link.spv")).unwrap().is_symlink());
    assert_eq!(std::fs::metadata(scratch.path("in.spv")).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(scratch.read("in.spv"), expected());
}

#[test]
fn what_cannot_be_done_is_explained_and_writes_nothing() {
    let scratch = scratch_with_example();
    let with_word = |index: usize, value: u32| {
        let mut module = words(&example());
        module[index] = value;
        bytes(&module)
    };
    scratch.write("empty.spv", "");
    scratch.write("source.spv", "#version 450\nvoid main() {}");
    scratch.write("pixel.hlsl", "Output main(float4 at : SV_Position) { return at; }");
    scratch.write("web.wgsl", "@compute @workgroup_size(1) fn main() {}");
    scratch.write("built.dxil", b"DXBC\0\0\0\0");
    scratch.write("bytes.h", "const unsigned char code[] = { 0x03, 0x02, 0x23, 0x07, 0x00 };");
    scratch.write("typo.h", "{ 0x07230203, 0x0001000g }");
    scratch.write("two.h", "a[] = { 0x07230203, 0x00010000 }; b[] = { 0x07230203, 0x00010000 };");
    scratch.write("picture.spv", b"\x89PNG\r\n\x1a\n\0\0\0");
    scratch.write("odd.spv", [&example()[..], b"\n"].concat());
    scratch.write("short.spv", &example()[..example().len() - 4]);
    scratch.write("header.spv", &example()[..12]);
    scratch.write("range.spv", with_word(3, 10));
    scratch.write("bound.spv", with_word(3, u32::MAX));
    scratch.write("zero.spv", with_word(5, 17));
    scratch.write("bare.spv", with_word(5, 1 << 16 | 17));
    scratch.write("new.spv", with_word(1, 0x1_0500));
    scratch.write("text.spvasm", "OpCapability Shadr");
    scratch.write("kept.spv", "precious");
    let before = scratch.files();
    for (arguments, message) in [
        ("builtin: absent.spv -o kept.spv", "can't read `absent.spv`: no such file"),
        ("builtin: empty.spv -o kept.spv", "it is empty"),
        ("builtin: source.spv", "it is GLSL, not SPIR-V"),
        ("builtin: pixel.hlsl", "dxc -spirv"),
        ("builtin: web.wgsl", "it is WGSL"),
        ("builtin: built.dxil", "it is DXIL"),
        ("builtin: bytes.h", "an array of bytes"),
        ("builtin: typo.h", "this is no hexadecimal word"),
        ("builtin: two.h", "a second module starts here"),
        ("builtin: picture.spv", "neither a SPIR-V binary nor"),
        ("builtin: odd.spv --in-place", "not a multiple of four"),
        ("builtin: short.spv", "no OpFunctionEnd"),
        ("builtin: header.spv", "the header is incomplete"),
        ("builtin: range.spv", "out of range for the id bound 10"),
        ("builtin: bound.spv", "its id bound is 4294967295"),
        ("builtin: zero.spv", "OpCapability at byte 20 has a word count of zero"),
        ("builtin: bare.spv", "OpCapability at byte 20 has too few words"),
        ("builtin: new.spv --target-env vulkan1.0", "it is SPIR-V 1.5, but vulkan1.0 takes at most 1.0"),
        ("builtin: text.spvasm", "did you mean `Shader`?"),
        ("builtin: in.spv -o absent/out.spv", "can't write `absent/out.spv`: no such file"),
        ("builtin: in.spv new.spv -o kept.spv", "must be a directory"),
        ("builtin: in.spv --only guard_udv", "did you mean `guard_udiv`?"),
        ("builtin: in.spv --set int_div_mod=2", "takes `true` or `false`"),
        ("builtin: in.spv --set int_div_mo=true", "did you mean `int_div_mod`?"),
        ("builtin: in.spv --target-env vulkan9", "the environments are"),
        ("builtin:polyfil in.spv", "did you mean `builtin:polyfill`?"),
        ("absent.rules in.spv", "can't read the rules `absent.rules`"),
        ("in.spv in.spv", "the rules come before the modules"),
    ] {
        let run = scratch.rewrite(&["apply"].into_iter().chain(arguments.split(' ')).collect::<Vec<_>>());
        assert!(run.status == 2 && run.stderr.contains(message), "{arguments}: {}", run.stderr);
    }
    assert_eq!((scratch.files(), scratch.read("kept.spv")), (before, b"precious".to_vec()));
}
