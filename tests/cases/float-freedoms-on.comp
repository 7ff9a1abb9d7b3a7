#version 450
// rules: simplify fuse needs contraction: OpFAdd(OpFMul(%a, %b), %c) => GLSL.Fma(%a, %b, %c)
// apply: --set fast_math=true
// says: 1  fuse
// count: 2 NoContraction
layout(binding = 0) buffer Data { float f[8]; };
layout(binding = 1) buffer Other { float g[8]; };
void main() {
    g[0] = g[0] * g[1] + g[2];
    precise float exact = f[3] * f[4] + f[5];
    f[1] = exact;
}
