#version 450
// rules: option binding_offset: int = 0
// rules: rule shift_bindings:
// rules:     OpDecorate(%variable, Binding, $n) => OpDecorate(%variable, Binding, $n + binding_offset)
// apply: --set binding_offset=8
// keep: OpDecorate %a Binding 8$
// keep: OpDecorate %b Binding 16$
// count: 2 DescriptorSet 0$
layout(binding = 0) buffer A { uint x; } a;
layout(binding = 8) buffer B { uint x; } b;
void main() { a.x = b.x; }
