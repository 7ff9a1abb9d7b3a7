#version 450
// rules: simplify subtract_self: OpISub(%x, %x) => 0
// keep: OpStore %\d+ %uint_0$
// count: 2 OpIAdd
// never: OpIMul|OpISub
layout(binding = 0) buffer Data { uint u[8]; int i[8]; float f[8]; vec4 v[4]; };
void main() {
    uint a = u[0], b = u[1];
    u[2] = a * b - b * a;
    u[3] = a + b;
    u[4] = a + b;
}
