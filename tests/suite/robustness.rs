//! Damaged modules and rules give an error or a result, and never a crash. `REWRITE_ROUNDS` multiplies the tries.

use std::process::Command;

use std::sync::LazyLock;

use rspirv::spirv::Op;
use spirv_rewrite::{Bytes, Constants, ErrorKind, RuleSet};

use crate::support::*;

/// A module with a few words changed, mostly to values that could be ids or opcodes.
pub fn damaged(module: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut words = words(module);
    for _ in 0..random.usize(1..4) {
        let (at, other) = (random.usize(5..words.len()), random.usize(5..words.len()));
        words[at] = match random.u8(..10) {
            _ if words[at] > 0xffff && random.bool() => words[at] & 0xffff_0000 | random.u32(..260),
            0 => random.u32(..),
            1..4 => words[other],
            _ => random.u32(1..words[3].max(2)),
        };
    }
    bytes(&words)
}

fn damaged_text(text: &str, random: &mut fastrand::Rng) -> String {
    let mut tokens: Vec<&str> = text.split_inclusive([' ', '(', ')', ',', '\n']).collect();
    for _ in 0..random.usize(1..3) {
        let (at, other) = (random.usize(..tokens.len()), random.usize(..tokens.len()));
        let alike = tokens[other..].iter().find(|it| it.chars().last() == tokens[at].chars().last());
        tokens[at] = if random.u8(..8) == 0 { "" } else { alike.unwrap_or(&tokens[other]) };
    }
    tokens.concat()
}

fn modules() -> Vec<Vec<u8>> {
    let texts = files_in("tests/traps").into_iter().chain(files_in("tests/cases"));
    let texts = texts.filter(|path| path.extension().unwrap() == "spvasm");
    texts.map(|path| assemble(&std::fs::read(path).unwrap(), "spv1.5")).chain([example(), example()]).collect()
}

#[test]
fn damaged_modules_do_not_crash() {
    let (scratch, modules, mut random) = (Scratch::new(), modules(), fastrand::Rng::with_seed(1));
    let text = disassemble(&example(), &[]);
    for number in 0..rounds(2000) {
        scratch.write(&format!("in/{number}.spv"), damaged(&modules[random.usize(..modules.len())], &mut random));
        if number % 10 == 0 {
            scratch.write(&format!("in/{number}.spvasm"), damaged_text(&text, &mut random));
        }
    }
    let unverified =
        |arguments: &[&str]| run(command(arguments).env_remove("REWRITE_VERIFY").current_dir(scratch.path("")), b"");
    let mut arguments = vec!["apply", "builtin:", "in", "-o", "out"];
    assert_eq!(unverified(&arguments).status, 2);
    let mutations = MUTATIONS_FOR_APPLY.map(project);
    arguments.extend(mutations.iter().flat_map(|file| ["-r", file.to_str().unwrap()]));
    assert_eq!(unverified(&arguments).status, 2);
    assert_eq!(scratch.rewrite(&["check", "in", "--target-env", "vulkan1.3"]).status, 2);
    // The interpreter is given damaged modules too.
    let run = scratch.rewrite(&["compare", "in", "in", "--runs", "2", "--max-steps", "5000"]);
    assert!(run.status == 2 && run.text().contains(" 0 different"), "{}", run.text());
    assert!(scratch.files().iter().filter(|file| file.starts_with("out/")).count() > 100, "most damage is readable");
}

fn assert_specialising_survives(module: &[u8]) {
    static RULES: LazyLock<RuleSet> = LazyLock::new(|| RuleSet::builder().path("builtin:opt").build().unwrap());
    let variant = RULES.prepare(&Bytes(module)).and_then(|it| it.specialize(&Constants::new()));
    assert_ne!(variant.err().map(|error| error.kind()), Some(ErrorKind::Internal), "{}", hex::encode(module));
}

#[test]
fn damaged_modules_do_not_crash_the_specialiser() {
    let programs = (0..20).map(|seed| assemble(crate::programs::program(seed).as_bytes(), "vulkan1.2"));
    let modules = Vec::from_iter(modules().into_iter().chain(programs));
    check_all(&Vec::from_iter(0..rounds(3000)), |&seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        assert_specialising_survives(&damaged(&modules[random.usize(..modules.len())], &mut random));
        Ok(())
    });
}

/// Random damage to words seldom leaves control flow that can be read, but is wrong.
#[test]
fn damaged_control_flow_does_not_crash() {
    let (scratch, mut random) = (Scratch::new(), fastrand::Rng::with_seed(1));
    let source = "#version 450
        layout(binding = 0) buffer Data { int a[8]; };
        int search(int x) {
            for (int i = 0; i < 3; i++) switch (a[i]) {
                case 1: return 2;
                case 2: continue;
                default: for (int j = 0; j < 2; j++) { if (a[j] == x) return j; if (a[j] == 4) break; }
            }
            do { if (x > 3) return 7; } while (++x < 2);
            return x;
        }
        void main() { for (int k = 0; k < 3; k++) { a[k] = search(a[k + 1]); if (a[k] == 3) break; } }";
    let module = words(&glslang(source, "comp", "vulkan1.0", &[]));
    let instructions = Vec::from_iter(starts(&module).map(|at| &module[at..][..(module[at] >> 16) as usize]));
    let is_control_flow = |op: u32| (Op::LoopMerge as u32..=Op::Unreachable as u32).contains(&op);
    let places = Vec::from_iter((0..instructions.len()).filter(|&at| is_control_flow(instructions[at][0] & 0xffff)));
    for number in 0..rounds(600) {
        let (mut spoilt, [at, other]) = (instructions.clone(), [0; 2].map(|_| places[random.usize(..places.len())]));
        match number % 3 {
            0 => spoilt[at] = &[],
            1 => spoilt[at] = spoilt[other],
            _ => spoilt.swap(at, other),
        }
        let spoilt = bytes(&[&module[..5], &spoilt.concat()].concat());
        assert_specialising_survives(&spoilt);
        scratch.write(&format!("in/{number}.spv"), spoilt);
    }
    for rules in [&["builtin:opt"][..], &["builtin:patch/unroll_loops", "--set=unroll_within=2000"]] {
        let mut command = command([&["apply"], rules, &["in", "-o", "out"]].concat());
        assert_eq!(run(command.env_remove("REWRITE_VERIFY").current_dir(scratch.path("")), b"").status, 2);
    }
    assert!(scratch.files().iter().filter(|file| file.starts_with("out/")).count() > 100, "most damage is readable");
}

#[test]
fn invalid_code_that_can_be_read_comes_to_an_end() {
    let head = "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main \"main\"
        %void = OpTypeVoid %f = OpTypeFunction %void %bool = OpTypeBool %true = OpConstantTrue %bool
        %pointer = OpTypePointer Function %bool %main = OpFunction %void None %f %start = OpLabel";
    let optimise = |code: &str| {
        let text = format!("{head} {code} OpFunctionEnd");
        run(command(["apply", "builtin:opt", "-"]).env_remove("REWRITE_VERIFY"), text.as_bytes())
    };
    for code in [
        "OpSelectionMerge %end None OpBranchConditional %true %bool %end %end = OpLabel OpReturn",
        "%v = OpVariable %pointer Function OpStore %v %x %x = OpLoad %bool %v %y = OpLoad %bool %v OpReturn",
        "%a = OpFunctionCall %void %one OpReturn OpFunctionEnd
        %two = OpFunction %void None %f %second = OpLabel OpReturn OpFunctionEnd
        %one = OpFunction %void None %f %first = OpLabel OpReturn %b = OpFunctionCall %void %two",
        "OpReturn %stray = OpFunctionCall %void %one OpFunctionEnd
        %one = OpFunction %void None %f %first = OpLabel OpReturn",
    ] {
        optimise(code).ok().unwrap();
    }
    let loop_with_no_merge_block = optimise(
        "%call = OpFunctionCall %void %one OpReturn OpFunctionEnd
        %one = OpFunction %void None %f %first = OpLabel OpBranch %header
        %header = OpLabel OpLoopMerge %bool %header None OpBranch %body %body = OpLabel OpReturn",
    );
    let Run { status, stderr, .. } = loop_with_no_merge_block;
    assert!(status == 2 && stderr.contains("the module is invalid"), "{stderr}");
}

#[test]
fn damaged_rules_do_not_crash() {
    let scratch = Scratch::new();
    modules().iter().enumerate().for_each(|(number, module)| _ = scratch.write(&format!("in/{number}.spv"), module));
    let code = |path| {
        let text = std::fs::read_to_string(path).unwrap();
        text.lines().filter(|line| !line.starts_with("//")).collect::<Vec<_>>().join("\n")
    };
    let texts: Vec<String> = rule_files("rules").into_iter().map(code).collect();
    check_all(&(0..rounds(400)).collect::<Vec<_>>(), |&seed| {
        let text = damaged_text(&texts[seed as usize % texts.len()], &mut fastrand::Rng::with_seed(seed));
        let run =
            scratch.rewrite(&["apply", &scratch.write(&format!("{seed}.rules"), &text), "in", "-o", "out", "-j", "1"]);
        if run.status <= 2 { Ok(()) } else { Err(format!("{text}\n{}", run.stderr)) }
    });
}

#[test]
fn rules_past_a_limit_are_refused() {
    let scratch = Scratch::new();
    scratch.write("in.spv", example());
    let doubling: String = (1..40).map(|n| format!("def d{n}(%x) = OpIAdd(d{0}(%x), d{0}(%x))\n", n - 1)).collect();
    for (rules, message) in [
        (format!("rule deep: {}%x{} => %x", "OpNot(".repeat(100_000), ")".repeat(100_000)), "nested more than"),
        (format!("def d0(%x) = %x\n{doubling} rule wide: OpNot(%x) => d39(%x)"), "with its `def`s expanded"),
        (format!("rule many: {} OpNot(%x) => %x", "for _ in (0..100) ".repeat(5)), "more than 1024 variants"),
        ("def f($n) = f($n + 1) rule endless: OpIAdd(%x, _) if f(0) => %x".into(), "recurses deeper than the limit"),
        ("rule slow: OpIAdd(%x, _) if len(0..4000000000) > 0 => %x".into(), "more work than the limit"),
        (format!("rule far: {} OpNt(%x) => %x", " ".repeat(100_000)), "limit.rules:1:100012: unknown opcode"),
    ] {
        scratch.write("limit.rules", rules);
        let run = scratch.rewrite(&["apply", "limit.rules", "in.spv"]);
        assert!(run.status == 2 && run.stderr.contains(message), "{message}: {:.500}", run.stderr);
        assert!(run.stderr.len() < 10_000, "{message}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn growth_without_bound_is_refused_by_name_in_little_memory() {
    let scratch = Scratch::new();
    scratch.write("in.spv", example());
    let doubled = |step: &str, start: &str| {
        format!(
            "def twice($x, $n) = if $n > 0 {{ twice({step}, $n - 1) }} else {{ $x }}
             rule grow: OpMemoryModel if twice({start}, 50) == twice({start}, 50) => {{ OpSourceExtension(\"\"); }}"
        )
    };
    for (rules, message) in [
        (doubled("\"{$x}{$x}\"", "\"ab\""), "a string is longer than the limit"),
        (doubled("[$x.., $x..]", "[1]"), "a list is longer than the limit"),
        (doubled("[$x, $x]", "[1]"), "more work than the limit"),
        ("rule grow repeated: OpIMul(%a, %b) => OpISub(OpIMul(%b, %a), OpIMul(%a, %a))".into(), "than its limit"),
        ("rule grow: OpMemoryModel => { for _ in 0..100000 { OpSourceExtension(\"\"); } }".into(), "than the limit"),
    ] {
        scratch.write("grow.rules", &rules);
        let script = "ulimit -d 1500000 -t 30; exec \"$0\" apply grow.rules in.spv -j 1";
        let mut shell = Command::new("bash");
        shell.args(["-c", script, env!("CARGO_BIN_EXE_rewrite")]);
        let Run { status, stderr, .. } = run(shell.current_dir(scratch.path("")), b"");
        assert!(status == 2 && stderr.contains("`grow`") && stderr.contains(message), "{rules}: {stderr:.500}");
    }
}

#[test]
fn free_ids_are_used_once_the_bound_is_at_its_limit() {
    let (scratch, mut sparse) = (Scratch::new(), words(&example()));
    sparse[3] = 0x3f_ffff;
    scratch.write("in.spv", bytes(&sparse));
    for command in ["apply builtin: in.spv", "fuzz in.spv --steps 30", "replay out.spv.json in.spv"] {
        scratch.rewrite(&Vec::from_iter(command.split(' ').chain(["-o", "out.spv"]))).ok().unwrap();
        validate(&scratch.read("out.spv"), "vulkan1.0", &[]).unwrap();
        assert_ne!(scratch.read("out.spv"), bytes(&sparse));
    }
}

#[test]
fn a_number_is_looked_for_in_a_long_range_at_no_cost() {
    for (range, status) in [("32..4000000000", 0), ("33..4000000000", 1), ("-4000000000..32", 1)] {
        let run = rewrite(&["find", &format!("OpTypeInt($width, _) if $width in {range}"), "-"], &example());
        assert_eq!(run.status, status, "{range}: {}", run.stderr);
    }
}

#[test]
fn modules_past_a_limit_are_refused() {
    let (scratch, head) = (Scratch::new(), "OpCapability Shader OpMemoryModel Logical GLSL450 %t0 = OpTypeBool");
    let each = |line: &dyn Fn(usize) -> String| String::from_iter((1..5000).map(line));
    let types = each(&|n| format!(" %t{n} = OpTypeStruct %t{}", n - 1));
    let selections = format!(
        " %void = OpTypeVoid %f = OpTypeFunction %void %c = OpUndef %t0 %main = OpFunction %void None %f %b0 = OpLabel {} OpReturn {} OpFunctionEnd",
        each(&|n| format!(" OpSelectionMerge %m{n} None OpBranchConditional %c %b{n} %m{n} %b{n} = OpLabel")),
        each(&|n| format!(" %m{n} = OpLabel OpReturn"))
    );
    for module in [types, selections] {
        let run = rewrite(&["apply", "builtin:", "-"], (head.to_string() + &module).as_bytes());
        assert!(run.status == 2 && run.stderr.contains("nested deeper than the limit of 4096"), "{:.300}", run.stderr);
    }
    let rules = String::from_iter(
        (0..2).map(|n| format!("rule r{n}: OpReturn | OpNop => {{ for _ in 0..5000 {{ OpNop(); }} }}\n")),
    );
    let error = apply(&[&scratch.write("a.rules", rules)], &example()).unwrap_err();
    assert!(error.contains("in `r1`: it makes more instructions than its limit"), "{error}");
}
