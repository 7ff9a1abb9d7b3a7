#version 450
// rules: simplify fuse needs contraction: OpFAdd(OpFMul(%a, %b), %c) => GLSL.Fma(%a, %b, %c)
// apply: --set fast_math=true
// says: 1  fuse
// count: 2 NoContraction
layout(binding = 0) buffer Data { uint u[8]; int i[8]; float f[8]; vec4 v[4]; };
void main() {
    f[0] = f[0] * f[1] + f[2];
    precise float exact = f[3] * f[4] + f[5];
    f[1] = exact;
}
