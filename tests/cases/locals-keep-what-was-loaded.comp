#version 450
// The variable changes between the product and its use, so its operands are the earlier loads.
// rules: rule fuse: OpFAdd(OpFMul(%a, %b), %c) => GLSL.Fma(%a, %b, %c)
// keep: (%\d+) = OpLoad %float %x\n(%\d+) = OpLoad %float %x\nOpStore %x %float_7\n[\s\S]*Fma \1 \2 %
layout(binding = 0) buffer Data { uint u[8]; int i[8]; float f[8]; vec4 v[4]; };
void main() {
    float x = f[0];
    float product = x * x;
    x = 7.0;
    f[1] = product + x;
}
