//! `rewrite opt`, with the command lines that builds have for `spirv-opt`.

use std::process::Command;

use crate::support::*;

const SOURCE: &str = "#version 460
layout(constant_id = 0) const int mode = 0;
layout(constant_id = 1) const bool doubles = false;
layout(constant_id = 2) const float unused = 1;
layout(binding = 0) buffer B { int d[8]; };
layout(binding = 1) buffer Idle { int idle; };
int big(int x) { for (int i = 0; i < d[7]; i++) x = x * d[i & 7] + (x >> 3) - d[(x + 1) & 7] * d[2]; return x; }
void main() { int t = d[d[0] & 15]; if (mode == 3) t = big(t) + big(d[1]); d[1] = doubles ? 2 * t : t; }";

fn module() -> Vec<u8> {
    glslang(SOURCE, "comp", "vulkan1.1", &[])
}

fn opt(flags: &[&str], module: &[u8]) -> Run {
    rewrite(&[&["opt"], flags, &["-", "-o", "-"]].concat(), module)
}

fn text_after(flags: &[&str]) -> String {
    let run = opt(flags, &module());
    assert_eq!(run.stderr, "", "{flags:?}");
    let result = run.ok().unwrap();
    validate(&result, "vulkan1.1", &[]).unwrap();
    disassemble(&result, &[])
}

#[test]
fn each_flag_that_it_lists_is_one_of_the_peers_and_gives_a_valid_module() {
    let mapping = rewrite(&["opt", "--print-mapping"], b"").text();
    let help = run(Command::new("spirv-opt").arg("--help"), b"").text()
        + &run(Command::new("spirv-val").arg("--help"), b"").text();
    let (module, flags) = (module(), Vec::from_iter(mapping.lines().filter_map(|line| line.split(':').next())));
    assert!(flags.len() > 40, "{mapping}");
    check_all(&flags, |&flag| {
        help.contains(flag.trim_end_matches("=0")).then_some(()).ok_or(format!("the peer has no {flag}"))?;
        let flags = if flag.starts_with("--set-") { vec![flag, "0:3"] } else { vec![flag] };
        let module =
            if flag == "--upgrade-memory-model" { &glslang(SOURCE, "comp", "vulkan1.2", &[]) } else { &module };
        validate(&opt(&flags, module).ok().map_err(|why| format!("{flag}: {why}"))?, "vulkan1.2", &[])
    });
}

#[test]
fn flags_do_what_they_say_and_no_more() {
    for (flags, has, lacks) in [
        (&["-O", "--preserve-bindings"][..], &["Binding 1", "SpecId 2", "OpPhi"][..], &["OpFunctionCall"][..]),
        (&["-Os"], &["OpFunctionCall"], &["%t = OpVariable"]),
        (&["--inline-entry-points-exhaustive"], &["%t = OpVariable"], &["OpFunctionCall"]),
        (&["--ssa-rewrite", "--eliminate-dead-code-aggressive"], &["OpFunctionCall", "OpName"], &["%t = OpVariable"]),
        (&["--strip-debug"], &["OpFunctionCall"], &["OpName", "OpSource"]),
        (&["--strip-nonsemantic"], &["OpName"], &[]),
        (&["--graphics-robust-access"], &["UMin"], &[]),
        (&["--set-spec-const-default-value", "0:3 1:true 9:1"], &["OpSpecConstant %int 3", "OpSpecConstantTrue"], &[]),
        (&["--set-spec-const-default-value=0:3", "--freeze-spec-const", "-O"], &["OpLoopMerge"], &["Spec"]),
        (&["--freeze-spec-const", "--set-spec-const-default-value=0:3", "-O"], &[], &["OpLoopMerge"]),
        (&["--target-env=vulkan1.1", "--scalar-block-layout", "--validate-after-all", "-O"], &["OpPhi"], &[]),
    ] {
        let text = text_after(flags);
        assert!(
            has.iter().all(|it| text.contains(it)) && !lacks.iter().any(|it| text.contains(it)),
            "{flags:?}: {text}"
        );
    }
    assert_eq!(opt(&[], &module()).ok().unwrap(), module());
    assert_eq!(opt(&["--validate-after-all"], &module()).ok().unwrap(), module());
    assert_eq!(opt(&["--validate-after-all"], b"OpCapability Shader OpMemoryModel Logical GLSL450").status, 1);
}

#[test]
fn a_file_of_flags_counts_as_those_flags() {
    let scratch = Scratch::new();
    let file = scratch.write(
        "flags",
        "# Release\r\n--set-spec-const-default-value \"0:3 1:true\"\r\n--freeze-spec-const -O # all\r\n",
    );
    let flags = ["--set-spec-const-default-value", "0:3 1:true", "--freeze-spec-const", "-O", "--strip-debug"];
    assert_eq!(text_after(&[&format!("-Oconfig={file}"), "--strip-debug"]), text_after(&flags));
}

#[test]
fn what_has_no_equivalent_is_refused_by_name() {
    let scratch = Scratch::new();
    let file = format!("-Oconfig={}", scratch.write("flags", "-O\n--loop-fusion=3\n"));
    for (flag, said) in [
        ("--loop-fission=2", "`--loop-fission=2` has no equivalent"),
        ("--scalar-replacement=7", "`--scalar-replacement=7` has no equivalent"),
        ("-O3", "`-O3` has no equivalent"),
        (&file, "`--loop-fusion=3` has no equivalent"),
        ("-Oconfig=missing", "can't read `missing`"),
        ("--set-spec-const-default-value=3", "takes ID:VALUE pairs"),
        ("--set=no_such=1", "none of these flags has the option `no_such`"),
    ] {
        let run = opt(&["-O", flag], &module());
        assert!(run.status == 2 && run.stdout.is_empty() && run.stderr.contains(said), "{flag}: {}", run.stderr);
    }
}

fn hlsl(source: &str) -> Vec<u8> {
    glslang(source, "frag", "vulkan1.0", &["-D", "-Od", "-e", "main"])
}

#[test]
fn hlsl_becomes_legal() {
    let module = hlsl(include_str!("../hlsl/materials.hlsl"));
    assert!(validate(&module, "vulkan1.0", &[]).is_err());
    let legal = opt(&["--legalize-hlsl"], &module).ok().unwrap();
    validate(&legal, "vulkan1.0", &[]).unwrap();
    let text = disassemble(&legal, &[]);
    assert_eq!((text.matches("OpImageSampleImplicitLod").count(), text.matches("OpImageFetch").count()), (9, 1));
}

#[test]
fn a_texture_that_is_chosen_at_run_time_is_refused() {
    let source =
        "Texture2D a, b; float4 main(int i : I) : SV_Target { Texture2D t = a; if (i > 0) t = b; return t.Load(0); }";
    let run = opt(&["--legalize-hlsl"], &hlsl(source));
    assert!(run.status == 1 && run.stderr.contains("%t holds a handle"), "{}", run.stderr);
}
