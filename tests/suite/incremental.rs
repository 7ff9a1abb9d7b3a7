//! Memoising and the worklist change no result, and one run of the optimiser reaches its fixed point.

use crate::corpus::SAMPLES;
use crate::programs::{Target, program_for};
use crate::sizes::body_size;
use crate::support::*;

/// Runs the bundled rules on the folder `in`, as usual and with all memoising and incrementality off.
fn agree(scratch: &Scratch) {
    for rules in [&["builtin:opt", "--set", "fast_math=true"][..], &["builtin:"]] {
        let fired = |output: &str, flags: &[&str]| {
            let report =
                scratch.rewrite(&[&["apply"], rules, &["in", "-o", output, "--format", "json"], flags].concat()).json();
            Vec::from_iter(
                report["modules"].as_array().unwrap().iter().map(|it| (it["input"].clone(), it["fired"].clone())),
            )
        };
        let (quick, slow) = (fired("quick", &[]), fired("slow", &["--exhaustive"]));
        quick.iter().zip(&slow).for_each(|(quick, slow)| assert_eq!(quick, slow));
        let outputs = Vec::from_iter(scratch.files().into_iter().filter(|file| file.starts_with("quick/")));
        assert!(outputs.len() * 10 > quick.len() * 9);
        outputs
            .iter()
            .for_each(|file| assert!(scratch.read(file) == scratch.read(&file.replace("quick/", "slow/")), "{file}"));
    }
}

#[test]
fn random_programs_come_out_the_same_without_incrementality() {
    let scratch = Scratch::new();
    (0..rounds(150))
        .for_each(|seed| _ = scratch.write(&format!("in/{seed}.spvasm"), program_for(Target::Interpreter, seed)));
    agree(&scratch);
}

#[test]
#[ignore = "needs the corpus"]
fn so_do_real_modules() {
    let scratch = Scratch::new();
    SAMPLES.iter().enumerate().for_each(|(number, it)| _ = scratch.write(&format!("in/{number}.spv"), &it.binary));
    agree(&scratch);
}

fn compute(body: &str) -> Vec<u8> {
    let start = "#version 450\nlayout(binding = 0) buffer Data { uint d[]; };\nvoid main() { uint t = d[0], x = d[1];";
    glslang(&format!("{start}\n{body}\nd[t] = x; }}"), "comp", "vulkan1.1", &[])
}

fn each(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

/// Checks that the result is valid, does the same, and is a fixed point.
fn optimised(module: &[u8]) -> Vec<u8> {
    let (scratch, output) = (Scratch::new(), apply(&["builtin:opt"], module).unwrap());
    validate(&output, "vulkan1.1", &[]).unwrap();
    scratch.rewrite(&["compare", &scratch.write("a.spv", module), &scratch.write("b.spv", &output)]).ok().unwrap();
    assert!(apply(&["builtin:opt"], &output).unwrap() == output, "a second run changes it");
    output
}

#[test]
fn chains_of_any_length_are_followed_to_their_ends() {
    const LINKS: usize = 150;
    let branches = each(LINKS, |i| format!("if (s == {i}u) {{ s = {}u; x *= x; }}", i + 1));
    let through_memory = each(LINKS, |i| format!("if (d[2] == {i}u) {{ d[2] = {}u; }}", i + 1));
    let members = each(LINKS, |i| format!("r[{i}] = d[{i}];")) + &each(LINKS, |i| format!("x = x * x + r[{i}];"));
    for (body, gone) in [
        (format!("uint s = 0u;\n{branches}"), "OpBranchConditional"),
        (format!("d[2] = 0u;\n{through_memory}"), "OpBranchConditional"),
        (each(LINKS, |i| format!("d[t] += d[2] ^ {i}u;")), "OpIAdd"),
        (format!("uint r[{LINKS}];\n{members}"), "OpCompositeInsert"),
    ] {
        assert!(!disassemble(&optimised(&compute(&body)), &[]).contains(gone), "{body}");
    }
}

#[test]
fn a_store_that_a_needed_load_reads_stays() {
    let output = optimised(&compute("d[t] = 1u; d[t] = 2u; x = d[3]; d[t] = d[4]; d[t] = x;"));
    assert_eq!(disassemble(&output, &[]).matches("OpStore").count(), 2);
}

#[test]
fn variables_whose_phis_would_swell_a_module_stay_in_memory() {
    let switch = |count| {
        let cases = each(count, |i| format!("case {i}u: {{ uint own = d[{i}]; v{i} += own * own; }} break;"));
        let ends = [each(count, |i| format!("uint v{i} = d[{i}];")), each(count, |i| format!("x = x * x + v{i};"))];
        compute(&format!("{}switch (t) {{\n{cases}}}\n{}", ends[0], ends[1]))
    };
    for (count, variables) in [(8, 0), (120, 120)] {
        let (input, output) = (switch(count), optimised(&switch(count)));
        assert!(output.len() < input.len() && body_size(&output) < body_size(&input));
        assert_eq!(disassemble(&output, &[]).matches("OpVariable %_ptr_Function").count(), variables);
    }
}

#[test]
fn constants_bits_and_ranges_go_through_phis() {
    for (body, gone) in [
        // Only an optimistic analysis sees that the branch is never taken.
        ("uint k = 1u; for (uint i = 0u; i < t; i++) { if (k != 1u) k = d[i] / x; x += k; }", "OpUDiv"),
        ("for (uint i = 0u; i < (t & 63u); i += 4u) { x += d[i] + (i % 4u); }", "OpUMod"),
        ("for (uint i = 0u; i < 16u; i++) { if (i > 99u) x *= x; x += d[i]; }", "OpIMul"),
    ] {
        assert!(!disassemble(&optimised(&compute(body)), &[]).contains(gone), "{body}");
    }
    for (body, kept) in [
        ("uint k = 1u; for (uint i = 0u; i < (t & 7u); i++) { if (k == 1u) k = 2u; x *= k; }", "OpIMul"),
        ("for (uint i = 0u; i < 16u; i++) { if (i > 14u) x *= x; x += d[i]; }", "OpIMul"),
        ("uint i = 0u; for (; i < 16u; i++) { x += d[i]; if (x == 3u) break; } if (i > 15u) x *= x;", "OpIMul"),
    ] {
        assert!(disassemble(&optimised(&compute(body)), &[]).contains(kept), "{body}");
    }
}

#[test]
fn a_rule_can_ask_for_the_range_of_a_counter() {
    let scratch = Scratch::new();
    scratch.write("in.spv", optimised(&compute("for (int i = 3; i < 20; i += 2) { x = x * x + d[i]; }")));
    scratch.write(
        "a.rules",
        r#"check bounds: %phi = OpPhi if range(%phi) is [$low, $high] => warning "from {$low} to {$high}""#,
    );
    let run = scratch.rewrite(&["check", "in.spv", "--rules", "a.rules"]);
    assert_eq!((run.text() + &run.stderr).matches("from 3 to 21").count(), 1, "{}", run.stderr);
}

#[test]
fn a_search_among_many_members_finds_what_a_rule_has_just_added() {
    let members = each(100, |i| format!("uint m{i};"));
    let source = format!("#version 450\nlayout(binding = 0) buffer B {{ {members} }}; void main() {{ m7 = m99; }}");
    let scratch = Scratch::new();
    let rules = scratch.write(
        "a.rules",
        "rule mark repeated: OpMemberDecorate(%T, $n, Offset, _) if !exists OpMemberDecorate(%T, $n, Restrict)
            if $n == 0 || $n - 1 is $before && exists OpMemberDecorate(%T, $before, Restrict)
            if $n < 40 => { OpMemberDecorate(%T, $n, Restrict); }",
    );
    let output = apply(&[&rules], &glslang(&source, "comp", "vulkan1.1", &[])).unwrap();
    assert_eq!(disassemble(&output, &[]).matches("Restrict").count(), 40);
}
