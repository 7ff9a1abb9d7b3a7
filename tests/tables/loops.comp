#version 450
layout(binding = 0) buffer Data { uint d[8]; };
@GLOBALS
void main() {
    uint x = d[7];
    @CODE
    d[7] = x;
}

// apply: --strict
// expect: the same results

// case: peeling keeps each way out of a loop
// CODE: for (uint i = 0; i < x % 6; i++) { switch (d[i] % 4) { case 0: continue; case 1: return; case 2: x += 3; break; } if (d[i] > 99) break; d[i]++; }
// rules: rule r: OpLoopMerge => peel(matched, 2)
// exactly: 1 OpLoopMerge
// exactly: 3 OpUGreaterThan

// case: a loop that tests last, and counts down by two
// CODE: int i = 6; do { x = x * 3 + d[i]; i -= 2; } while (i >= 0);
// apply: builtin:patch/unroll_loops --set unroll_within=200
// never: OpLoopMerge
// exactly: 4 OpIMul

// case: a loop above the size stays
// CODE: for (uint i = 0; i < 7; i++) x += d[i]; for (uint i = 1; i < 4; i *= 2) x ^= d[i];
// apply: builtin:patch/unroll_loops --set unroll_within=60
// exactly: 1 OpLoopMerge
// exactly: 2 OpBitwiseXor

// case: a function returns from within loops and switches
// GLOBALS: uint find(uint key) { for (uint i = 0; i < 3; i++) for (uint j = 0; j < 2; j++) switch ((d[i + j] + key) % 5) { case 0: return i; case 1: break; default: if (d[j] > key) return j + 4; } return 9; }
// CODE: x = find(x) + 16 * find(d[6]);
// rules: rule r: OpFunctionCall => inline
// never: OpFunctionCall

// case: a rule copies a region of any length
// GLOBALS: #define TEN(X) X X X X X X X X X X
// CODE: TEN(TEN(d[0] = d[0] * 3 + d[1];)) x = ~x;
// rules: rule r: OpNot let %start = first(%it for %it = OpStore in module)
// rules:     => before { if OpIEqual(OpLoad(first(%it for %it = OpAccessChain in module)), 0) { region(%start); } else { region(%start); } }
// exactly: 200 OpIMul
