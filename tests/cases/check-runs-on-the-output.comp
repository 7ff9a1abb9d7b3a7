#version 450
// rules: check no_pow: GLSL.Pow(_, _) => error "no pow"
// rules: check no_multiply: OpFMul(_, _) => warning "a product"
// rules: rule square: GLSL.Pow(%x, 2.0) => OpFMul(%x, %x)
// says: a product
// never: Pow
layout(binding = 0) buffer Data { uint u[8]; int i[8]; float f[8]; vec4 v[4]; };
void main() { f[0] = pow(f[0], 2.0); }
