#version 450
// Distributing costs more, and only then do the products cancel. No single step is an improvement.
// rules: simplify distribute: OpIMul(OpIAdd(%a, %b), %c) => OpIAdd(OpIMul(%a, %c), OpIMul(%b, %c))
// rules: simplify cancel: OpISub(OpIAdd(%x, %y), %y) => %x
// says: 1  distribute\n +1  cancel
// never: OpIAdd|OpISub|(OpIMul[\s\S]*){2}
layout(binding = 0) buffer Data { uint u[8]; int i[8]; float f[8]; vec4 v[4]; };
void main() {
    uint a = u[0], b = u[1], c = u[2];
    u[3] = (a + b) * c - b * c;
}
