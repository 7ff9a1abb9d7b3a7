//! `rewrite stats`. The ignored tests need Mesa's RADV, which `.ci/run` installs.

use serde_json::Value;

use crate::support::*;

fn compute(body: &str) -> Vec<u8> {
    let source = format!(
        "#version 460\nlayout(local_size_x = 64) in;\nlayout(binding = 0) buffer B {{ uint d[]; }};\nvoid main() {{ uint i = gl_GlobalInvocationID.x; {body} }}"
    );
    glslang(&source, "comp", "vulkan1.1", &[])
}

fn instructions(side: &Value) -> f64 {
    side["statistics"]["Instructions"].as_f64().unwrap_or_else(|| panic!("{side}"))
}

#[test]
fn with_no_driver_it_says_how_to_get_one() {
    let mut command = command(["stats", "examples/blur/blur.spvasm"]);
    let run = run(command.env("VK_LOADER_DRIVERS_DISABLE", "*"), b"");
    assert!(run.status == 2 && run.stderr.contains("mesa-vulkan-drivers"), "{}", run.stderr);
}

#[test]
#[ignore = "needs RADV"]
fn two_folders_are_compared_and_one_failure_stops_nothing() {
    let (scratch, cheap, dear) = (Scratch::new(), compute("d[i] >>= 2;"), compute("d[i] /= d[0];"));
    let ray =
        glslang("#version 460\n#extension GL_EXT_ray_tracing : require\nvoid main() {}", "rgen", "vulkan1.2", &[]);
    for (name, a, b) in
        [("helped", &dear, &cheap), ("deep/hurt", &cheap, &dear), ("same", &dear, &dear), ("ray", &ray, &ray)]
    {
        scratch.write(&format!("a/{name}.spv"), a);
        scratch.write(&format!("b/{name}.spv"), b);
    }
    scratch.write("a/alone.spv", &cheap);
    let run = scratch.rewrite(&["stats", "a", "b", "--format", "json"]);
    let (report, totals) = (run.json(), &run.json()["totals"]["Instructions"]);
    assert_eq!((run.status, &totals["helped"], &totals["hurt"], &totals["a"]), (1, &1.into(), &1.into(), &totals["b"]));
    let module = |name: &str| report["modules"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap();
    assert!(instructions(&module("helped.spv")["a"]) > instructions(&module("helped.spv")["b"]) + 10.0);
    assert!(module("same.spv")["a"]["statistics"]["compile time, ms"].as_f64().unwrap() > 0.0);
    let text = scratch.rewrite(&["stats", "a", "b"]).text();
    for part in ["3 of 5 modules compiled", "most hurt", "deep/hurt.spv", "alone.spv in B: can't read", "RayGeneration"]
    {
        assert!(text.contains(part), "{part}: {text}");
    }
}

#[test]
#[ignore = "needs RADV"]
fn a_driver_that_hangs_or_dies_is_reported() {
    let scratch = Scratch::new();
    scratch.write("in/fine.spv", compute("d[i]++;"));
    let long = String::from_iter((0..6000).map(|n| format!("if (d[{n}] > i) d[i + {n}] /= d[i] + {n};")));
    scratch.write("in/slow.spv", compute(&long));
    // No compiler gets past a load from a constant.
    let text = disassemble(&compute("d[i]++;"), &[]).replace("OpLoad %uint %i", "OpLoad %uint %int_0");
    scratch.write("in/invalid.spvasm", text);
    let text = scratch.rewrite(&["stats", "in", "--timeout", "3"]).text();
    for part in
        ["1 of 3 modules compiled", "slow.spv: the driver took more than 3 seconds", "invalid.spvasm: the driver"]
    {
        assert!(text.contains(part), "{part}: {text}");
    }
}

#[test]
#[ignore = "needs RADV"]
fn graphics_shaders_keep_their_varyings_and_the_optimiser_hurts_none() {
    let scratch = Scratch::new();
    for file in files_in("tests/shaders") {
        let (source, stage) = (std::fs::read_to_string(&file).unwrap(), file.extension().unwrap().to_str().unwrap());
        scratch.write(
            &format!("a/{}.spv", file.file_name().unwrap().display()),
            glslang(&source, stage, "vulkan1.1", &[]),
        );
    }
    scratch.rewrite(&["apply", "builtin:opt", "a", "-o", "b"]).ok().unwrap();
    for module in scratch.rewrite(&["stats", "a", "b", "--amd", "navi21", "--format", "json"]).json()["modules"]
        .as_array()
        .unwrap()
    {
        let [before, after] = ["a", "b"].map(|side| instructions(&module[side]));
        assert!(before > 100.0 && after <= 1.1 * before, "{module}");
    }
}
