#version 450
// rules: simplify commute: OpIMul(%a, %b) => OpIMul(%b, %a)
// rules: simplify combine: OpIAdd(OpIAdd(%x, $a), $b) => OpIAdd(%x, $a + $b)
// rules: simplify grow: OpISub(%a, %b) => OpISub(OpIAdd(%a, 1), OpIAdd(%b, 1))
// expect: unchanged
// says: reached a budget
layout(binding = 0) buffer Data { uint u[8]; int i[8]; float f[8]; vec4 v[4]; };
void main() {
    uint shared_sum = u[0] + 1u;
    u[1] = shared_sum + 2u;
    u[2] = shared_sum * u[3];
    u[4] = (u[5] * u[6]) + (u[7] * u[6]);
    u[5] = u[5] - u[6];
}
