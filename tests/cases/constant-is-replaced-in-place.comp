#version 450
// rules: rule freeze: OpSpecConstant($value) => $value + 1
// rules: rule halve: OpConstantComposite<v4f32>(..) => 0.5
// keep: %count = OpConstant %uint 5$
// keep: OpConstantComposite %v4float( %float_0_5){4}
// never: SpecId|%float_9
layout(binding = 0) buffer Data { uint u[8]; int i[8]; float f[8]; vec4 v[4]; };
layout(constant_id = 0) const uint count = 4u;
shared uint cells[count];
void main() { cells[0] = count; v[0] = vec4(9.0); }
