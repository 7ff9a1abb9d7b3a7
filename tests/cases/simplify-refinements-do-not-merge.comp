#version 450
// Both rules match 0 / 0. Were they equalities, 1 would equal 0.
// rules: simplify divide_self: OpUDiv(%x, %x) => 1
// rules: simplify divide_zero: OpUDiv(0, _) => 0
// rules: simplify multiply_by_zero: OpIMul(_, 0) => 0
// rules: simplify add_zero: OpIAdd(%x, 0) => %x
// keep: OpIMul %uint %\d+ %uint_1$
// never: OpUDiv
layout(binding = 0) buffer Data { uint u[8]; int i[8]; float f[8]; vec4 v[4]; };
void main() {
    uint zero = 0u;
    u[0] = zero / zero + u[1] * 1u;
}
