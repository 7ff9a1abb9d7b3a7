#version 450
// rules: rule square: GLSL.Pow(%x, 2.0) => OpFMul(%x, %x)
// keep: OpFMul %float (%\d+) \1$
// keep: OpFMul %v4float (%\d+) \1$
// says: 2  square
// keep: Pow %\d+ %float_3$
layout(binding = 0) buffer Data { uint u[8]; int i[8]; float f[8]; vec4 v[4]; };
void main() {
    float two = 2.0;
    f[0] = pow(f[0], two);
    v[0] = pow(v[0], vec4(2.0));
    f[1] = pow(f[1], 3.0);
}
