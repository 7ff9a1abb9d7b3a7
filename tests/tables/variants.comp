#version 450
layout(binding = 0) buffer Data { uint d[8]; };
struct Pair { uint known, unknown; };
@GLOBALS
void main() {
    uint x = d[7];
    @CODE
    d[7] = x;
}

// With no rule at work, the result is the evaluator's own.
// specialize: --only drop_function
// expect: the same results
// never: OpFunctionCall

// case: a member stays known across a branch and a call
// GLOBALS: void step(inout Pair p) { if (p.unknown > 3) p.unknown *= 5; }
// CODE: Pair p = Pair(2, x); step(p); x = p.known == 2 ? p.unknown : p.unknown / d[0];
// never: OpUDiv|OpVariable .* Function
// exactly: 1 OpPhi

// case: and across a loop that only dead code changes it in
// CODE: uint mode = 1; for (uint i = 0; i < (x & 7); i++) { if (mode == 2) mode = d[i] / 3; d[i] += mode; }
// never: OpUDiv
// exactly: 1 OpPhi

// case: a value that changes only in a later trip gets its phi
// CODE: uint a = 0, b = 0, c = 0; for (uint i = 0; i < (d[0] & 7); i++) { x += c; c = b; b = a; a = 1; }
// exactly: 5 OpPhi

// case: a loop over a table of constants is unrolled
// CODE: uint ops[3] = uint[](2, 0, 2); for (int i = 0; i < 3; i++) switch (ops[i]) { case 0: x ^= d[0]; break; case 1: x = x / (d[1] | 1) + d[2] * d[3]; break; case 2: x *= 7; }
// never: OpLoopMerge|OpSwitch|OpUDiv

// case: one that would only grow is not
// CODE: for (int i = 0; i < 6; i++) d[i] = d[i] * x + d[i + 1];
// exactly: 1 OpLoopMerge

// case: a loop of constants is computed
// CODE: uint f = 1; for (uint i = 1; i <= 10; i++) f *= i; x += f;
// keep: OpConstant %uint 3628800
// never: OpLoopMerge

// case: an array with a computed index stays in memory, and starts anew in each call
// GLOBALS: uint count(uint at) { uint a[2] = uint[](1, 2); a[at & 1] += at; return a[0] * a[1]; }
// CODE: for (uint i = 0; i < (d[0] & 3); i++) x += count(d[i]);
// exactly: 1 OpVariable .* Function

// case: returns leave loops and switches
// GLOBALS: uint find(uint key) { for (uint i = 0; i < 3; i++) switch ((d[i] + key) % 5) { case 0: return i; case 1: continue; case 2: key++; default: if (d[i] > key) return 4; } return 9; }
// CODE: x = find(x) + 16 * find(d[6]);

// case: a known case is left early, and falls through
// CODE: uint k = 1; switch (k) { case 0: x++; case 1: if (x > 3) break; x *= 3; case 2: x += d[0]; break; default: x = 0; }
// exactly: 1 OpSwitch %uint_0 %\w+\n

// case: a loop keeps a back edge that is never taken
// CODE: do { if (x > 3) break; x += d[0]; if (x > 9) continue; x *= 5; } while (false);

// case: a loop whose continue block calls a function with two returns
// GLOBALS: uint after(uint i) { if (d[i & 7] > 5) return i + 2; return i + 1; }
// CODE: for (uint i = 0; i < 7; i = after(i)) x += d[i];

// case: a branch that nothing needs goes, with its condition
// CODE: uint y = 0; if (x / (d[0] | 1) > 3) { if (d[1] > 2) y = d[2]; } bool wanted = false; if (wanted && y > 0) x = y;
// never: OpUDiv|OpSelectionMerge

// case: a private variable is followed through calls
// GLOBALS: uint mode = 3; void set() { mode++; } uint get(uint v) { return mode == 4 ? v + 1 : v / d[0]; }
// CODE: set(); x = get(x);
// never: OpUDiv|Private
