#version 450
// rules: simplify divide_by_power_of_two:
// rules:     OpUDiv(%x, $c) if is_power_of_two($c) => OpShiftRightLogical(%x, log2($c))
// keep: OpShiftRightLogical %uint %\d+ %uint_3$
// keep: (%\d+) = OpConstantComposite %v2uint %uint_1 %uint_31\n[\s\S]*OpShiftRightLogical %v2uint %\d+ \1$
// count: 3 OpUDiv
// keep: OpSDiv
layout(binding = 0) buffer Data { uint u[8]; int i[8]; float f[8]; vec4 v[4]; };
layout(constant_id = 0) const uint special = 4u;
void main() {
    uint eight = 8u;
    u[0] = u[0] / eight;
    u[1] = (uvec2(u[1], u[2]) / uvec2(2u, 0x80000000u)).y;
    u[2] = (uvec2(u[1], u[2]) / uvec2(2u, 3u)).y;
    u[3] = u[3] / 6u;
    u[4] = u[4] / special;
    i[0] = i[0] / 8;
}
