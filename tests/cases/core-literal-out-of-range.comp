#version 450
// rules: option binding_offset: int = 0
// rules: rule shift_bindings:
// rules:     OpDecorate(%variable, Binding, $n) => OpDecorate(%variable, Binding, $n + binding_offset)
// apply: --set binding_offset=-1
// status: 2
// says: the literal operand -1 of OpDecorate is out of range
// says: it was matching .OpDecorate %a Binding 0
layout(binding = 0) buffer A { uint x; } a;
void main() { a.x = 1u; }
