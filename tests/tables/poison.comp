#version 450
layout(binding = 0) buffer Data { uint result; };
layout(binding = 1) uniform Given { uint n; uint m; };
void main() { @CODE }

// apply: builtin:opt

// case: a selection that hides a long shift stays
// CODE: result = mix(0u, mix(0u, 5u, (1u << n) > m), n < 32u);
// never: OpLogicalAnd

// case: one that hides nothing goes
// CODE: result = mix(0u, mix(0u, 5u, (1u ^ n) > m), n < 32u);
// keep: OpLogicalAnd

// case: a long shift does not take the place of an undefined value
// CODE: uint x; uint shifted = 1u << n; if (n < 32u) x = shifted; result = x & m;
// keep: OpSelect|OpPhi
