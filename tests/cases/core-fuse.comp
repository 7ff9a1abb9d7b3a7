#version 450
// rules: rule fuse:
// rules:     OpFAdd<f32>(%product = OpFMul(%a, %b), %c) if single_use(%product) => GLSL.Fma(%a, %b, %c)
// glslang: -gVS
// says: 2  fuse
// never: ^%once =
// keep: OpFMul %v4float
// keep: OpFMul %float .*\n(.*\n)*OpStore %twice
layout(binding = 0) buffer Data { uint u[8]; int i[8]; float f[8]; vec4 v[4]; };
void main() {
    float once = f[0] * f[1];
    f[2] = once + f[2];
    f[3] = f[3] + f[4] * f[5];
    float twice = f[6] * f[7];
    f[6] = twice + f[0];
    f[7] = twice;
    v[0] = v[0] * v[1] + v[2];
}
