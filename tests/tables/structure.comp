#version 450
layout(binding = 0) buffer Data { uint d[8]; };
layout(binding = 1) uniform Frame { uint first, second; uvec4 listed[2]; uint last; };
layout(push_constant) uniform Pushed { uint near, far; };
@GLOBALS
void main() {
    uint x = d[7];
    @CODE
    d[7] = x;
}

// apply: builtin:opt --strict
// expect: the same results

// case: a counted loop that does nothing goes
// CODE: uint t = 0; for (uint i = 0; i < 1000; i++) t += d[i & 7]; for (int i = 0; i < int(x & 63); i++) t++;
// never: OpLoopMerge

// case: so does one that counts in floats, and may be left early
// CODE: for (float t = 0.0; t < 1.0; t += 0.25) { if (float(d[uint(t * 4.0)] & 1) < t) break; }
// never: OpLoopMerge

// case: unless its steps may be lost in rounding
// CODE: for (float t = 0.0; t < 1e8; t += 1.0) { if (float(x & 7) < t) break; }
// keep: OpLoopMerge

// case: one that may not end stays
// CODE: for (uint i = 0; i <= (x & 15); i += x & 1 | 2);
// keep: OpLoopMerge

// case: a loop that is never entered goes, and one of a single trip is its body
// CODE: for (int i = 3; i < 3; i++) d[i]++; while (false) x++; for (int i = 0; i < 1; i++) { if (x > 5) break; x *= d[i]; }
// never: OpLoopMerge
// exactly: 1 OpIMul

// case: so is one that never goes round
// CODE: do { if (x > 5) break; x *= 3; } while (false); for (;;) { d[1] = x; break; }
// never: OpLoopMerge

// case: a loop over a local array is unrolled, and the array becomes values
// CODE: uint a[3]; for (int i = 0; i < 3; i++) a[i] = x + i; for (int i = 0; i < 3; i++) x *= a[i];
// never: OpLoopMerge|OpVariable .* Function

// case: a loop that would grow stays
// CODE: for (int i = 0; i < 6; i++) d[i] = d[i] * x + (d[i + 1] >> 3);
// exactly: 1 OpLoopMerge

// case: invariants leave a loop, but no division does
// CODE: uint y = d[6]; for (uint i = 0; i < (x & 3); i++) d[i] += (y * y ^ 5) + x / (y | 1) + near;
// keep: (?s)PushConstant_uint %.*OpIMul.*OpBitwiseXor.*OpPhi.*OpLoopMerge.*OpUDiv

// case: what both arms compute is computed once
// CODE: if (x > 3) d[1] = x * x + 1; else d[2] = x * x + 1;
// exactly: 1 OpIMul

// case: a condition on push constants needs no branch
// CODE: if (x >= near || x + 2 >= far) return;
// exactly: 1 OpBranchConditional

// case: a uniform is loaded once if its buffer is sure to be read
// CODE: x += first; if (x > 3) d[1] = second; if (x > 9) d[2] = second;
// exactly: 2 OpAccessChain %_ptr_Uniform_uint

// case: not otherwise, since it need not be bound
// CODE: if (x > 3) d[1] = second; if (x > 9) d[2] = second;
// exactly: 2 OpAccessChain %_ptr_Uniform_uint

// case: nor beyond an array, within which it may end
// CODE: x += first; if (x > 3) d[1] = last; if (x > 9) d[2] = last;
// exactly: 3 OpAccessChain %_ptr_Uniform_uint

// case: a uniform leaves a loop
// CODE: for (uint i = 0; i < (first & 7); i++) d[i] *= second;
// never: (?s)OpLoopMerge.*OpAccessChain %_ptr_Uniform_uint

// case: constants go through calls
// GLOBALS: uint act(uint v, int kind) { if (kind == 1) v = max(v, 7); if (kind == 2) v = v / (d[0] | 1) + d[1] * d[2] + d[3] * d[4]; if (kind == 3) v = bitCount(v) * d[5] + (d[6] >> 2) * d[1]; return v; }
// CODE: d[0] = act(d[0], 1); d[1] = act(d[1], 1); x = act(x, 1);
// never: OpFunctionCall|OpUDiv|OpBitCount

// case: also where they choose a case that returns
// GLOBALS: uint pick(int k) { switch (k) { case 0: return d[0]; case 1: return d[0] * d[1]; case 2: return ~d[2]; default: return 0; } }
// CODE: x = pick(0);
// never: OpFunctionCall|OpSwitch|OpIMul

// case: early returns become selections
// GLOBALS: uint wrap(int i, int n) { if (i < 0) { return i + n; } else if (i >= n) { return i - n; } return i; }
// CODE: x = wrap(int(x), int(d[0]));
// never: OpSwitch|OpBranch

// case: those that skip different code stay breaks
// GLOBALS: void skip(uint v) { if (v > 3) { d[0]++; if (v > 9) return; d[1]++; } d[2]++; }
// CODE: skip(x);
// never: OpFunctionCall
// exactly: 1 OpSwitch

// case: inout arguments become values
// GLOBALS: void mix2(inout uvec2 a, out uint b) { a.x += a.y; b = a.x * 3; }
// CODE: uvec2 v = uvec2(x, d[0]); uint w; mix2(v, w); mix2(v, x); x += w;
// never: OpFunctionCall|OpVariable .* Function

// case: a switch whose cases do nothing goes
// CODE: switch (x) { case 7: break; case 8: break; }
// never: OpSwitch

// case: a lane that nothing reads is not computed
// CODE: uvec4 v = listed[0]; v.w = x * x; v = v + listed[1] >> 1; v.w = 1; d[0] = v.x + v.y + v.z + v.w;
// never: OpIMul

// case: one that a shuffle brings to the front is
// CODE: uvec4 v = listed[0]; v.w = x * x; v = (v + listed[1]).wzyx; v.w = 1; d[0] = v.x + v.y;
// keep: OpIMul

// case: a remainder beside its quotient takes no second division
// CODE: uint y = d[0] | 1; d[1] = x / y; x %= y;
// never: OpUMod

// case: factors that all invocations share are multiplied first
// CODE: x = x * near * far;
// keep: (%\w+) = OpIMul .*\n\s*%\w+ = OpIMul %uint (%\w+ \1|\1 %\w+)\n
// keep: (?s)(%\w+) = OpLoad[^\n]*\n[^\n]*PushConstant[^\n]*\n\s*(%\w+) = OpLoad.*OpIMul %uint (\1 \2|\2 \1)

// case: a debugger sees promoted variables, and the scopes of inlined calls
// GLOBALS: uint twice(uint given) { uint sum = given + given; return sum; }
// CODE: uint y = twice(x); if (y > 3) y = twice(y * d[0]); x = y;
// glslang: -gVS
// never: OpFunctionCall\s%|DebugDeclare\s%
// count: 8 DebugValue\s%
// exactly: 2 DebugInlinedAt\s%

// case: and never a value that has gone
// CODE: uint y = x; d[0] = y; y = x * d[1]; d[2] = 1;
// glslang: -gVS
// never: OpIMul\s%
// keep: (?s)(%\w+) = OpUndef %uint.*DebugValue %\w+ \1\s
