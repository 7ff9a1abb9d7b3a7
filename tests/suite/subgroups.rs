//! `compare` runs subgroup operations for real.

use crate::compare::compare;
use crate::support::*;

/// Each invocation stores what `body` leaves in `r`, from its own `v`.
fn shader(body: &str) -> Vec<u8> {
    let extensions = ["vote", "arithmetic", "ballot", "shuffle", "shuffle_relative", "clustered", "quad"]
        .map(|name| format!("#extension GL_KHR_shader_subgroup_{name} : require\n"));
    let source = format!(
        "#version 450\n{}layout(local_size_x = 64) in; layout(binding = 0) buffer Data {{ uint all[64]; }};
        void main() {{
            uint lane = gl_SubgroupInvocationID, size = gl_SubgroupSize, own = gl_SubgroupID * size + lane;
            uint v = all[own], r = 0u;
            {body}
            all[own] = r;
        }}",
        extensions.concat()
    );
    glslang(&source, "comp", "vulkan1.2", &[])
}

const BUTTERFLY: &str = "r = v; for (uint d = 1u; d < size; d *= 2u) r += subgroupShuffleXor(r, d);";
const SCAN: &str =
    "r = v; for (uint d = 1u; d < size; d *= 2u) { uint below = subgroupShuffleUp(r, d); if (lane >= d) r += below; }";

const EQUALS: [[&str; 2]; 10] = [
    ["r = subgroupAdd(v);", BUTTERFLY],
    ["r = subgroupInclusiveAdd(v);", SCAN],
    ["r = subgroupExclusiveXor(v);", "r = subgroupInclusiveXor(v) ^ v;"],
    ["r = subgroupMin(v);", "r = ~subgroupMax(~v);"],
    ["r = subgroupBallotBitCount(subgroupBallot(v > 2u));", "r = subgroupAdd(uint(v > 2u));"],
    ["r = uint(subgroupAny(v == 3u));", "r = uint(!subgroupAll(v != 3u));"],
    ["r = subgroupQuadSwapDiagonal(v);", "r = subgroupShuffle(v, lane ^ 3u);"],
    ["r = subgroupClusteredOr(v, 2u);", "r = v | subgroupQuadSwapHorizontal(v);"],
    ["if (v > 1u) r = uint(subgroupElect());", "if (v > 1u) r = uint(subgroupMin(lane) == lane);"],
    ["if (v > 1u) r = subgroupAdd(v);", "uint sum = subgroupAdd(v > 1u ? v : 0u); if (v > 1u) r = sum;"],
];

#[test]
fn two_ways_to_one_result_are_the_same() {
    check_all(&EQUALS, |pair| {
        let [first, second] = pair.map(shader);
        compare(&first, &second, &["--runs", "8"]).ok().map(drop).map_err(|why| format!("{}: {why}", pair[0]))
    });
}

#[test]
fn lavapipe_computes_the_same() {
    check_all(&EQUALS, |pair| {
        let [first, second] = pair.map(shader);
        let report = compare(&first, &second, &["--vulkan", "--runs", "3", "--format", "json"]).json();
        let device = &report["pairs"][0]["device"];
        if device["witnessed"].as_u64() > Some(0) && device["differs"].is_null() {
            Ok(())
        } else {
            Err(format!("{report:#}"))
        }
    });
}

#[test]
fn what_differs_at_some_size_or_in_divergent_code_is_different() {
    for [first, second] in [
        ["r = subgroupAdd(v);", &BUTTERFLY.replace("d < size", "d < min(size, 32u)")],
        ["r = subgroupAdd(v);", "r = subgroupClusteredAdd(v, 4u);"],
        ["r = subgroupInclusiveAdd(v);", "r = subgroupExclusiveAdd(v);"],
        ["if (v > 1u) r = subgroupAdd(v);", "uint sum = subgroupAdd(v); if (v > 1u) r = sum;"],
    ] {
        assert_eq!(compare(&shader(first), &shader(second), &[]).status, 1, "{second}");
    }
}

#[test]
fn the_order_of_a_float_sum_is_the_choice_of_the_device() {
    let floats = |body: &str| shader(&format!("float f = sqrt(float(v)); {body} r = floatBitsToUint(f);"));
    let by_shuffles = floats("for (uint d = 1u; d < size; d *= 2u) f += subgroupShuffleXor(f, d);");
    let run = compare(&floats("f = subgroupAdd(f);"), &by_shuffles, &["--runs", "4"]);
    assert!(run.status == 2 && run.stderr.contains("could explain"), "{}{}", run.text(), run.stderr);
}
