//! `rewrite compare` and `apply --validate`.

use serde_json::{Value, json};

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

pub fn compare(first: &[u8], second: &[u8], flags: &[&str]) -> Run {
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
        (compute("int unset; if (a < 5) { if (unset > 0) c = 1; } c = a / (b - b);"), "writes only undefined values"),
        (compute("int unset; if (unset > 0) c = 1;"), "branches on an undefined value"),
        (compute("while (a == a) c++;"), "step limit"),
        (kernel, "doesn't support"),
    ] {
        let run = compare(&module, &module, &["--max-steps", "1000"]);
        assert!(run.status == 2 && run.stderr.contains(reason) && run.stdout.is_empty(), "{reason}: {}", run.stderr);
    }
}

#[test]
fn a_slow_module_is_the_same_but_an_endless_one_differs() {
    let [quick, slow, endless] = ["false", "i < 500", "true"]
        .map(|goes_on| compute(&format!("for (int i = 0; {goes_on}; i++) {{}} c = a + b;")));
    assert_eq!(compare(&quick, &slow, &["--max-steps", "100"]).ok().err(), None);
    let run = compare(&quick, &endless, &["--max-steps", "100"]);
    assert!(run.status == 1 && run.text().contains("reaches the step limit"), "{}", run.text());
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
fn rounding_that_a_subtraction_amplifies_is_no_sure_difference() {
    let [first, regrouped, wrong] = ["(near + 1e6) - 1e6", "near", "near + 7.0"]
        .map(|it| compute(&format!("float near = clamp(x, 0.0, 1.0), big = 1e6; y = {};", it.replace("1e6", "big"))));
    let run = compare(&first, &regrouped, &["--tolerance", "1e-3"]);
    assert!(run.status == 2 && run.stderr.contains("rounding"), "{}{}", run.text(), run.stderr);
    assert_eq!(compare(&first, &wrong, &["--tolerance", "1e-3"]).status, 1);
}

#[test]
fn a_float_within_the_tolerance_is_no_sure_difference_when_stored_as_an_integer() {
    let [divided, multiplied, wrong] = ["/ 3.0", "* (1.0 / 3.0)", "/ 3.01"]
        .map(|it| compute(&format!("a = floatBitsToInt((2.0 + clamp(x, -1.0, 1.0)) {it});")));
    assert_eq!(compare(&divided, &multiplied, &[]).status, 1);
    assert_eq!(compare(&divided, &multiplied, &["--tolerance", "1e-6"]).status, 2);
    assert_eq!(compare(&divided, &wrong, &["--tolerance", "1e-6"]).status, 1);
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
        let found = compare(&first, &second, &["--format", "json"]).json()["pairs"][0]["difference"]["place"].take();
        assert!(found.as_str().unwrap().ends_with(place), "{found}");
    }
}

#[test]
fn the_search_gets_past_narrow_conditions() {
    for condition in [
        "a == 123456789",
        "a * 3 + 7 == 3007 && b > 70000",
        "(a & 0x4010) == 0x4010 && (b >> 20) == 5",
        "x > 1000.0 && x < 1000.5",
        "a - b == 977 && y < -300.0",
    ] {
        let [first, second] = ["+", "-"].map(|sign| compute(&format!("c = 1; if ({condition}) c = b {sign} 5;")));
        assert_eq!(compare(&first, &second, &[]).status, 1, "{condition}");
    }
}

#[test]
fn the_search_finds_rare_invocations_later_rounds_and_specialised_code() {
    for (declaration, body) in [
        ("layout(local_size_x = 1024) in;", "if (gl_LocalInvocationIndex == 700u && a == 4321) c = b + 5;"),
        ("", "int sum = 0; for (int i = 70000; i < a; i += 9000) { c = b + sum; sum++; }"),
        ("layout(constant_id = 0) const int mode = 0;", "c = 1; if (mode == 2718 && a > 500) c = b + 5;"),
    ] {
        let [first, second] = [body.into(), body.replace("b + ", "b - ")].map(|body| {
            let source = format!(
                "#version 450\nlayout(binding = 0) buffer Data {{ int a, b, c; }}; {declaration} void main() {{ {body} }}"
            );
            glslang(&source, "comp", "vulkan1.1", &[])
        });
        assert_eq!(compare(&first, &second, &[]).status, 1, "{body}");
    }
}

#[test]
fn integers_that_are_cast_to_floats_get_the_bits_of_floats() {
    let [first, second] = ["+", "-"].map(|sign| {
        compute(&format!("int kept = a; y = (x {sign} intBitsToFloat(kept) * intBitsToFloat(b) * intBitsToFloat(c));"))
    });
    let run = compare(&first, &second, &["--runs", "1", "--format", "json"]);
    assert_eq!(run.status, 1, "{}", run.text());
}

#[test]
fn the_report_tells_how_much_ran() {
    let module = compute("c = 1; if (a > 5) { if (a < 3) c = 2; c += b; }");
    let run = compare(&module, &module, &[]);
    assert!(run.text().contains("b.spv: ran 80% of 5 blocks and 66% of 3 stores"), "{}", run.text());
    let coverage = compare(&module, &module, &["--format", "json"]).json()["pairs"][0]["coverage"]["first"].take();
    assert_eq!(coverage, json!({ "blocks": { "ran": 4, "total": 5 }, "stores": { "ran": 2, "total": 3 } }));
}

#[test]
fn specialisation_that_breaks_a_module_is_passed_over() {
    for (declaration, body) in [
        ("shared uint s[A / W];", "s[0] = x; x = s[0] + 1u;"),
        ("shared uint s[A - W];", "s[1] = x; x = s[1] + W;"),
        ("shared uint s[A * W * A];", "s[0] = x; x = s[0] + A;"),
        ("layout(local_size_x_id = 2) in;", "if (gl_LocalInvocationIndex == 0u) x += gl_WorkGroupSize.x;"),
    ] {
        let source = format!(
            "#version 450\nlayout(constant_id = 0) const uint A = 64u; layout(constant_id = 1) const uint W = 32u;
            layout(binding = 0) buffer Data {{ uint x; }}; {declaration} void main() {{ {body} }}"
        );
        let module = glslang(&source, "comp", "vulkan1.1", &[]);
        assert_eq!(compare(&module, &module, &[]).ok().err(), None, "{declaration}");
    }
}

#[test]
fn ray_queries_follow_from_their_rays() {
    let source = "#version 460\n#extension GL_EXT_ray_query : require
        layout(binding = 0) uniform accelerationStructureEXT scene;
        layout(binding = 1) buffer Data { vec3 origin; vec3 direction; float nearest; };
        void main() {
            rayQueryEXT query;
            rayQueryInitializeEXT(query, scene, 0u, 255u, origin + direction, 0.0, direction, 100.0);
            while (rayQueryProceedEXT(query)) rayQueryConfirmIntersectionEXT(query);
            if (rayQueryGetIntersectionTypeEXT(query, true) != 0u) nearest = rayQueryGetIntersectionTEXT(query, true);
        }";
    let build = |source: &str| glslang(source, "comp", "vulkan1.2", &[]);
    let (module, moved) = (build(source), build(&source.replace("origin + ", "origin - ")));
    let run = compare(&module, &apply(&["builtin:opt"], &module).unwrap(), &[]);
    assert!(run.status == 0 && run.text().contains("ran 100%"), "{}{}", run.text(), run.stderr);
    assert_eq!(compare(&module, &moved, &[]).status, 1);
}

#[test]
fn what_something_made_up_could_explain_is_never_different() {
    let fragment = |value: &str| {
        let source = format!(
            "#version 450\nlayout(binding = 0) uniform sampler2D picture; layout(location = 0) in vec2 uv;
            layout(location = 0) out vec4 colour; void main() {{ colour = {value}; }}"
        );
        glslang(&source, "frag", "vulkan1.0", &[])
    };
    for (first, second, cause) in [
        (fragment("textureProj(picture, vec3(uv, 1.0))"), fragment("texture(picture, uv)"), "makes up"),
        (fragment("texture(picture, uv)"), fragment("textureGrad(picture, uv, dFdx(uv), dFdy(uv))"), "makes up"),
        (compute("c = a;"), compute("int unset; c = a + (unset * 65536) * 65536;"), "cancels an undefined value"),
    ] {
        let run = compare(&first, &second, &["--format", "json"]);
        let reason = run.json()["pairs"][0]["reason"].to_string();
        assert!(run.status == 2 && reason.contains(cause), "{cause}: {}", run.text());
    }
}

#[test]
fn chosen_bindings_can_be_ignored() {
    let shader = |body: &str| {
        let source = format!(
            "#version 450\nlayout(binding = 0) buffer Data {{ uint a; }};
            layout(set = 3, binding = 1) buffer Log {{ uint count; }}; void main() {{ {body} }}"
        );
        glslang(&source, "comp", "vulkan1.1", &[])
    };
    let (plain, logged) = (shader("a += 2u;"), shader("atomicAdd(count, 1u); a += 2u;"));
    for device in [&[][..], &["--vulkan"]] {
        for (ignored, status) in [("3:1", 0), ("3", 0), ("3:0", 1), ("1", 1)] {
            assert_eq!(
                compare(&plain, &logged, &[device, &["--ignore", ignored]].concat()).status,
                status,
                "{ignored}"
            );
        }
    }
    assert_eq!(compare(&plain, &shader("count++; a += 3u;"), &["--ignore", "3"]).status, 1);
}

#[test]
fn a_device_is_given_nothing_past_its_limits() {
    for (declaration, limit) in [
        ("layout(local_size_x = 1024, local_size_y = 4) in; uint s[2];", "maxComputeWorkGroupInvocations"),
        ("shared uint s[100000];", "maxComputeSharedMemorySize"),
    ] {
        let source = format!(
            "#version 450\nlayout(binding = 0) buffer Data {{ uint all[]; }}; {declaration}
            void main() {{ if (gl_GlobalInvocationID == uvec3(0)) {{ s[1] = all[0]; all[1] = s[1]; }} }}"
        );
        let module = glslang(&source, "comp", "vulkan1.1", &[]);
        let run = compare(&module, &module, &["--vulkan"]);
        assert!(run.status == 2 && run.stderr.contains(limit), "{limit}: {}{}", run.text(), run.stderr);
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
    assert!(run.status == 1 && run.stderr.contains("[offset_alignment]"), "{}", run.stderr);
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
