#version 450
// rules: use "builtin:fuzz/common"
// rules: rule name_scratch: %v = OpVariable(..) if irrelevant_pointee(%v) => { OpName(%v, "scratch"); }
// rules: rule add: OpTypeVoid => { irrelevant_pointee(OpVariable<OpTypePointer(Private, u32)>(Private)); }
// rules: rule name_later: %v = OpVariable(..) if irrelevant_pointee(%v) => { OpName(%v, "scratch"); }
// says: 1  add\n +1  name_later
// keep: %scratch = OpVariable %_ptr_Private_uint Private
layout(binding = 0) buffer Data { uint u[8]; int i[8]; float f[8]; vec4 v[4]; };
void main() { u[0] = 1u; }
