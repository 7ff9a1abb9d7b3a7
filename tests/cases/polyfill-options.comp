#version 450
// apply: rules/polyfill --set int_div_mod=false --set bitshift_modulo=false
// expect: unchanged
layout(binding = 0) buffer Data { uint u[8]; int i[8]; float f[8]; vec4 v[4]; };
void main() { u[0] = (u[0] / u[1]) << u[2]; }
