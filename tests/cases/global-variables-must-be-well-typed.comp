#version 450
// Each of these would be invalid, and is turned down.
// rules: mutate not_a_pointer: %T = OpTypeFloat(_) => { OpVariable<%T>(Private); }
// rules: mutate other_class: %T = OpTypeFloat(_) => { OpVariable<OpTypePointer(Uniform, %T)>(Private); }
// rules: mutate other_type: %T = OpTypeFloat(_) if exists %n = OpConstant<i32>(_) => { OpVariable<OpTypePointer(Private, %T)>(Private, %n); }
// rules: mutate pointer_as_initialiser: %T = OpTypeFloat(_) if exists %v = OpVariable(_) => { OpVariable<OpTypePointer(Private, %T)>(Private, %v); }
// rules: mutate computed_initialiser: %x = OpLoad<f32>(_) => { OpVariable<OpTypePointer(Private, f32)>(Private, %x); }
// expect: unchanged
// says: (left 1 match alone[\s\S]*){5}
layout(binding = 0) buffer Data { uint u[8]; int i[8]; float f[8]; vec4 v[4]; };
void main() { i[0] = int(f[0]); }
