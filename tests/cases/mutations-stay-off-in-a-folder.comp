#version 450
// apply: rules/fuzz
// expect: unchanged
layout(binding = 0) buffer Data { uint u[8]; int i[8]; float f[8]; vec4 v[4]; };
void main() { f[0] = (v[0] + v[1]).z; }
