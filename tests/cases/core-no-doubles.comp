#version 450
// rules: check no_doubles:
// rules:     %T = OpTypeFloat(64, ..) => error "{%T} needs double precision, which this target lacks"
// status: 1
// says: %f64 needs double precision, which this target lacks
// says: %f64 = OpTypeFloat 64
layout(binding = 0) buffer Data { uint u[8]; int i[8]; float f[8]; vec4 v[4]; };
void main() { f[0] = float(sqrt(double(f[0]))); }
