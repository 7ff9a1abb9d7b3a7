#version 450
// rules: rule double: OpIAdd(%a, %b) => OpIAdd(OpIAdd(%a, 0), %b)
// rules: rule later: OpIAdd(%a, 0) => OpBitwiseOr(%a, 0)
// says: 2  double\n +2  later
layout(binding = 0) buffer Data { uint u[8]; int i[8]; float f[8]; vec4 v[4]; };
void main() { u[0] = u[0] + u[1] + u[2]; }
