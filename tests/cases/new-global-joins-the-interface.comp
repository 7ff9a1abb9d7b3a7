#version 450
// rules: rule through_memory: OpIMul(%a, %b) => {
// rules:     %cell = OpVariable<OpTypePointer(Private, type_of(%a))>(Private);
// rules:     %local = OpVariable<OpTypePointer(Function, type_of(%a))>(Function);
// rules:     OpName(%cell, "cell");
// rules:     OpStore(%cell, %a);
// rules:     OpStore(%local, %b);
// rules:     OpIMul(OpLoad(%cell), OpLoad(%local))
// rules: }
// keep: OpEntryPoint GLCompute .* %cell$
layout(binding = 0) buffer Data { uint u[8]; int i[8]; float f[8]; vec4 v[4]; };
void multiply() { if (u[2] > 0u) u[0] *= u[1]; }
void main() { multiply(); }
