#version 450
// rules: simplify add_zero: OpIAdd(%x, 0) => %x
// says: 3  add_zero
// never: OpIAdd
// keep: (%\d+) = OpLoad %uint %x\n(%\d+ = OpAccessChain .*\n)OpStore %\d+ \1
layout(binding = 0) buffer Data { uint u[8]; int i[8]; float f[8]; vec4 v[4]; };
void main() {
    uint x = u[0];
    uint zero = 0u;
    u[1] = x + 0u;
    u[2] = zero + x;
    v[0].xy = vec2(ivec2(v[1].xy) + ivec2(0));
}
