#version 450
// rules: simplify invert_comparison:
// rules:     for ($test, $opposite) in [(OpIEqual, OpINotEqual), (OpSLessThan, OpSGreaterThanEqual)]
// rules:     OpLogicalNot($test(%a, %b)) => $opposite(%a, %b)
// keep: OpINotEqual
// keep: OpSGreaterThanEqual
// never: OpLogicalNot|OpIEqual|OpSLessThan|%less
layout(binding = 0) buffer Data { uint u[8]; int i[8]; float f[8]; vec4 v[4]; };
void main() {
    bool less = i[0] < i[1];
    if (!less) i[2] = 1;
    if (!(u[0] == u[1])) i[3] = 1;
}
