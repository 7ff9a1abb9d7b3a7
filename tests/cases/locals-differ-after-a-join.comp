#version 450
// rules: simplify add_zero: OpIAdd(%x, 0) => %x
// expect: unchanged
layout(binding = 0) buffer Data { uint u[8]; int i[8]; float f[8]; vec4 v[4]; };
void change(inout uint x) { x = u[7]; }
void main() {
    uint branched = 0u, looped = 0u, passed = 0u;
    uvec2 partly = uvec2(0u);
    if (u[0] > 1u) branched = 1u;
    u[1] += branched;
    for (int n = 0; n < i[0]; n++) { u[2] += looped; looped = u[3]; }
    change(passed);
    u[4] += passed;
    partly.y = u[5];
    u[5] = (uvec2(u[6]) + partly).y;
}
