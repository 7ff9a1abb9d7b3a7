// A graph is used again for code that is alike, unless rules have learned what differs: bits from further down, or uses.
// rules: simplify mask: OpBitwiseAnd(%x, $c) if ($c | known_zeros(%x)) == -1 => %x
// rules: simplify same: OpBitwiseAnd(%x, %y) => OpBitwiseAnd(%y, %x)
// rules: simplify negate: OpISub(0, %x) if single_use(%x) => OpSNegate(%x)
// rules: simplify stay: OpISub(0, %x) => OpIMul(%x, -1)
// says: 1 +mask
// says: 1 +negate
// expect: the same results
#version 450
layout(binding = 0) buffer Data { uint u[16]; };
void main() {
    u[0] = ((((u[1] >> 28) ^ 1u) ^ 2u) ^ 4u) & 255u;
    u[2] = ((((u[3] >> 8) ^ 1u) ^ 2u) ^ 4u) & 255u;
    u[4] = 0u - u[5];
    uint twice = u[6];
    u[7] = 0u - twice;
    u[8] = twice;
}
