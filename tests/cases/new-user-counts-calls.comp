#version 450
// rules: use "builtin:prelude"
// rules: def functions = [%f for %f = OpFunction in module]
// rules: def counts = once {
// rules:     %Counts = OpTypeArray(u32, len(functions));
// rules:     OpDecorate(%Counts, ArrayStride, 4);
// rules:     %Block = OpTypeStruct(%Counts);
// rules:     OpDecorate(%Block, Block);
// rules:     OpMemberDecorate(%Block, 0, Offset, 0);
// rules:     %buffer = variable(StorageBuffer, %Block);
// rules:     OpDecorate(%buffer, DescriptorSet, 1);
// rules:     OpDecorate(%buffer, Binding, 0);
// rules:     %buffer
// rules: }
// rules: rule count:
// rules:     %f = OpFunction for $n in 0..len(functions) if functions[$n] == %f
// rules:     => after %f { OpAtomicIAdd(OpAccessChain(counts, 0, $n), Device, Relaxed, 1); }
// expect: what EXPECTED does
layout(binding = 0) buffer Data { uint n; };
#ifdef EXPECTED
layout(set = 1, binding = 0) buffer Counts { uint counts[2]; };
#define COUNT(f) atomicAdd(counts[f], 1)
#else
#define COUNT(f)
#endif
void bump() { COUNT(1); n++; }
void main() { COUNT(0); bump(); bump(); }
