#version 450
// rules: rule mark: %v = OpVariable<OpTypePointer(Private, OpTypeFloat | OpTypeVector)>(..) => { OpName(%v, "found"); }
// rules: rule flip: OpNot<u32 | i32>(%x) => OpISub(-1, %x)
// exactly: 2 OpName \S+ "found"
// never: OpNot
float scalar;
vec2 vector;
uint natural;
int whole;
void main() { vector = vec2(scalar, ~natural + ~whole); }
