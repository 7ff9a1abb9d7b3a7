//! `rewrite compare` and `apply --validate`.

use serde_json::Value;

use crate::corpus::{SAMPLES, apply_to_all};
use crate::support::*;

const SHADER: &str = "#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer Data { uint values[8]; uint amount; float scale; mat2 turn; vec2 points[]; };
layout(push_constant) uniform Push { uint bias; };
shared uint partial[4];
uint mixed(uint a, uint b) { return (a << (amount & 31u)) + b; }
void main() {
    uint self = gl_LocalInvocationIndex;
    partial[self] = mixed(values[self], bias);
    barrier();
    uint total = 0u;
    for (uint other = self; other < 4u; other++) total += partial[other];
    if (gl_WorkGroupID.x == 0u) {
        values[4u + self] = total;
        if (self < 3u) points[self] = turn * points[self] * scale;
    }
}";

fn compare(first: &[u8], second: &[u8], flags: &[&str]) -> Run {
    let scratch = Scratch::new();
    scratch.rewrite(&[&["compare", &scratch.write("a.spv", first), &scratch.write("b.spv", second)], flags].concat())
}

fn rewritten(module: &[u8], rules: &str) -> Vec<u8> {
    let output = apply(&[&Scratch::new().write("fault.rules", rules)], module).unwrap();
    assert_ne!(output, module, "{rules} did not fire");
    output
}

fn compute(body: &str) -> Vec<u8> {
    let source = format!(
        "#version 450\nlayout(binding = 0) buffer Data {{ int a, b, c; float x, y; }};\nvoid main() {{ {body} }}"
    );
    glslang(&source, "comp", "vulkan1.1", &[])
}

#[test]
fn planted_faults_are_caught() {
    let module = glslang(SHADER, "comp", "vulkan1.1", &[]);
    let without = |line: &str| {
        let text = disassemble(&module, &["--raw-id"]);
        let dropped = text.lines().rfind(|it| it.starts_with(line)).unwrap();
        assemble(text.replace(dropped, "").as_bytes(), "vulkan1.1")
    };
    let on_any_machine = [
        rewritten(&module, "rule swap: OpIAdd(%a = OpShiftLeftLogical, %b) => OpISub(%a, %b)"),
        rewritten(&module, "rule turn: OpMatrixTimesVector(%m, %v) => OpVectorTimesMatrix(%v, %m)"),
        without("OpStore"),
    ];
    // lavapipe masks shifts by itself, and runs a small workgroup in step.
    let in_the_interpreter =
        [rewritten(&module, "rule unmask: OpBitwiseAnd(%x, 31) => %x"), without("OpControlBarrier")];
    for (faulty, flags) in on_any_machine
        .iter()
        .map(|it| (it, &["--vulkan"][..]))
        .chain(on_any_machine.iter().chain(&in_the_interpreter).map(|it| (it, &[][..])))
    {
        let run = compare(&module, faulty, flags);
        assert!(
            run.status == 1 && run.text().contains("set 0 binding 0, byte ") && run.text().contains("with the inputs"),
            "{}{}",
            run.text(),
            run.stderr
        );
    }
    for flags in [&[][..], &["--vulkan"]] {
        assert!(compare(&module, &apply(&["rules"], &module).unwrap(), flags).text().starts_with("same: "));
    }
}

#[test]
fn the_second_may_define_more_but_not_less() {
    let plain = compute("c = a / b;");
    let guarded = apply(&["rules/polyfill"], &plain).unwrap();
    assert_eq!(compare(&plain, &guarded, &[]).status, 0);
    let run = compare(&guarded, &plain, &[]);
    assert!(run.status == 1 && run.text().contains(": undefined"), "{}", run.text());
}

#[test]
fn what_is_never_defined_or_not_supported_is_never_the_same() {
    let kernel = assemble(&std::fs::read(project("tests/cases/kernel-with-a-signed-type.spvasm")).unwrap(), "spv1.0");
    for (module, reason) in [
        (compute("c = a / (b - b);"), "writes only undefined values"),
        (compute("int unset; if (unset > 0) c = 1;"), "branches on an undefined value"),
        (compute("while (a == a) c++;"), "step limit"),
        (kernel, "doesn't support"),
    ] {
        let run = compare(&module, &module, &["--max-steps", "1000"]);
        assert!(run.status == 2 && run.stderr.contains(reason) && run.stdout.is_empty(), "{reason}: {}", run.stderr);
    }
}

#[test]
fn floats_are_exact_unless_a_tolerance_is_given() {
    let (divided, multiplied) =
        (compute("y = clamp(x, -9.0, 9.0) / 3.0;"), compute("y = clamp(x, -9.0, 9.0) * (1.0 / 3.0);"));
    assert_eq!(compare(&divided, &multiplied, &[]).status, 1);
    assert_eq!(compare(&divided, &multiplied, &["--tolerance", "1e-6"]).status, 0);
    assert_eq!(compare(&divided, &compute("y = clamp(x, -9.0, 9.0) / 3.01;"), &["--tolerance", "1e-6"]).status, 1);
}

#[test]
fn vertex_and_fragment_shaders_show_their_differences() {
    let fragment = "layout(binding = 0) uniform sampler2D picture; layout(location = 0) in vec2 uv; layout(location = 0) out vec4 colour;
        void main() { if (uv.x > 1.0) discard; colour = texture(picture, uv) * dFdx(uv.y); }";
    let vertex = "layout(constant_id = 1) const int count = 1; layout(location = 2) in vec4 position;
        void main() { gl_Position = position * float(count); }";
    for (stage, source, old, new, place) in [
        ("frag", fragment, "picture, uv)", "picture, uv.yx)", "output location 0[0]"),
        ("frag", fragment, "dFdx", "dFdy", "output location 0[0]"),
        ("frag", fragment, "> 1.0", "> 2.0", "the list of effects"),
        ("vert", vertex, "float(count)", "1.0", "output Position[0]"),
    ] {
        let [first, second] = [source.into(), source.replace(old, new)]
            .map(|it| glslang(&format!("#version 450\n{it}"), stage, "vulkan1.0", &[]));
        assert_eq!(compare(&first, &first, &[]).status, 0);
        assert_eq!(compare(&first, &second, &["--format", "json"]).json()["pairs"][0]["difference"]["place"], place);
    }
}

#[test]
fn validation_names_the_rule_and_the_match() {
    let scratch = Scratch::new();
    scratch.write("in.spv", compute("c = a + b; y = x * x;"));
    scratch.write("bad.rules", "rule fine: OpIAdd(%a, %b) => OpISub(%a, %b)\nrule crowd: OpMemberDecorate(%T, 3, Offset, _) => OpMemberDecorate(%T, 3, Offset, 1)\nrule late: OpFMul(%a, %b) => OpFAdd(%a, %b)");
    let run = scratch.rewrite(&["apply", "bad.rules", "in.spv", "--validate", "--target-env", "vulkan1.1"]);
    for part in
        ["`crowd` makes a valid module invalid", "bad.rules:2:6", "OpMemberDecorate %Data 3 Offset 12", "not aligned"]
    {
        assert!(run.status == 1 && run.stderr.contains(part), "{part}: {}", run.stderr);
    }
    assert_eq!(scratch.files(), ["bad.rules", "in.spv"]);

    assert_eq!(scratch.rewrite(&["apply", "bad.rules", "in.spv", "-o", "bad.spv"]).status, 0);
    let again = ["apply", "builtin:opt", "bad.spv", "--validate", "--target-env", "vulkan1.1"];
    assert!(scratch.rewrite(&again).stderr.contains("the input is invalid already"));
    assert_eq!(scratch.rewrite(&[&again[..], &["--validator-flag", "--skip-block-layout"]].concat()).status, 0);
    let run = crate::support::run(command(again).current_dir(scratch.path("")).env("PATH", ""), b"");
    assert!(run.status == 2 && run.stderr.contains("spirv-tools"), "{}", run.stderr);
}

/// Compares the corpus's modules of some stages with themselves after `rules/`.
fn corpus_pairs(is_wanted: impl Fn(&crate::corpus::Sample) -> bool, flags: &[&str]) -> Vec<Value> {
    let scratch = Scratch::new();
    for (index, sample) in SAMPLES.iter().enumerate().filter(|it| is_wanted(it.1)) {
        scratch.write(&format!("in/{index}.spv"), &sample.binary);
    }
    apply_to_all(&scratch, "rules", "in", "out", &[]);
    let pairs =
        scratch.rewrite(&[&["compare", "in", "out", "--format", "json"], flags].concat()).json()["pairs"].take();
    let different: Vec<_> = pairs.as_array().unwrap().iter().filter(|pair| pair["result"] == "different").collect();
    assert!(different.is_empty(), "{different:#?}");
    pairs.as_array().unwrap().clone()
}

#[test]
#[ignore = "needs the corpus"]
fn nine_in_ten_real_shaders_run_and_stay_the_same() {
    let is_shader = |sample: &crate::corpus::Sample| {
        sample.stages.iter().all(|it| ["Vertex", "Fragment", "GLCompute"].contains(&it.as_str()))
    };
    let pairs = corpus_pairs(is_shader, &["--runs", "8", "--max-steps", "1000000"]);
    let same = pairs.iter().filter(|pair| pair["result"] == "same").count();
    println!("{same} of {} are the same", pairs.len());
    assert!(same * 10 >= pairs.len() * 9);
}

#[test]
#[ignore = "needs the corpus"]
fn the_interpreter_agrees_with_lavapipe_on_real_shaders() {
    let is_compute =
        |sample: &crate::corpus::Sample| sample.stages == ["GLCompute"] && sample.environment.starts_with("vulkan");
    let pairs = corpus_pairs(is_compute, &["--vulkan", "--runs", "3", "--tolerance", "1e-3", "--max-steps", "100000"]);
    let witnessed: Vec<_> = pairs.iter().filter(|pair| pair["device"]["witnessed"].as_u64() > Some(0)).collect();
    let differing: Vec<_> = witnessed.iter().filter(|pair| !pair["device"]["differs"].is_null()).collect();
    println!("{} of {} agree", witnessed.len() - differing.len(), witnessed.len());
    let places: Vec<_> = differing
        .iter()
        .map(|pair| (&pair["first"], ["place", "first", "second"].map(|it| pair["device"]["differs"][it].to_string())))
        .collect();
    assert!(witnessed.len() > 50 && differing.is_empty(), "{places:?}");
}
