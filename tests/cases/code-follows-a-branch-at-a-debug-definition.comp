// The instruction that ties a function to its debug information stays in the first block when that is cut.
// glslang: -gV
// rules: rule count: ShaderDebugInfo.DebugFunctionDefinition(..) => before {
// rules:     %n = OpVariable<OpTypePointer(Function, u32)>(Function, 1);
// rules:     %two = if OpIEqual(OpLoad(%n), 1) { OpIAdd(OpLoad(%n), 1) } else { OpIMul(OpLoad(%n), 2) };
// rules:     OpStore(%n, %two);
// rules: }
// keep: OpPhi.*\n *OpStore
#version 450
layout(binding = 0) buffer Data { uint value; };
void main() { value += 1; }
