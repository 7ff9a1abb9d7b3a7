#version 450
// rules: mutate widen: OpIMul<u32>(%a, %b) => OpUConvert(OpIMul(OpUConvert<u64>(%a), OpUConvert<u64>(%b)))
// says: widen left 1 match alone: the module lacks the capability Int64
// expect: unchanged
layout(binding = 0) buffer Data { uint u[8]; int i[8]; float f[8]; vec4 v[4]; };
void main() { u[0] *= u[1]; }
