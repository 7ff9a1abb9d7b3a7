#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_buffer_reference : require
layout(binding = 0) buffer Data { uint d[4]; float f[4]; };
struct Item { uint key; float weight; int spare; };
@GLOBALS
Item heavier(Item a, Item b) { return a.weight > b.weight ? a : b; }
void main() {
    Item best = Item(1, 0.5, 0);
    for (int i = 0; i < 4; i++) best = heavier(best, Item(d[i], f[i], 0));
    d[0] = best.key;
    @CODE
}

// apply: --strict

// case: members change their order, and one is added
// rules: rule r: %S = OpTypeStruct(_, _, i32) => set_members(%S, [2, v2f32, 1, 0])
// keep: %Item = OpTypeStruct %int %v2float %float %uint
// keep: OpMemberName %Item 3 "key"
// expect: the same results

// case: a member that nothing reads goes
// rules: rule r: OpTypeStruct(%a, %b, i32) => OpTypeStruct(%a, %b)
// keep: %Item = OpTypeStruct %uint %float$
// never: spare
// expect: the same results

// case: a member that is read can't go
// rules: rule drop_key: %S = OpTypeStruct(_, _, i32) => set_members(%S, [1, 2])
// status: 1
// says: `drop_key` changed a type
// says: OpAccessChain

// case: the diff shows what is left
// rules: rule drop_key: %S = OpTypeStruct(_, _, i32) => set_members(%S, [1, 2])
// apply: --diff -o -
// status: 1
// says: \+ %Item = OpTypeStruct %f32 %i32

// case: a wider member moves those after it
// GLOBALS: layout(binding = 1) buffer Halves { uint16_t tag; float16_t h[3]; float last; };
// CODE: h[1] += float16_t(last);
// rules: rule r: OpTypeFloat(16) => f32
// keep: OpMemberDecorate %Halves 1 Offset 4
// keep: OpMemberDecorate %Halves 2 Offset 16
// never: OpFConvert|OpTypeFloat 16

// case: a later rule mends what no longer fits
// CODE: d[1] = unpackDouble2x32(double(f[0])).y;
// rules: rule narrow: OpTypeFloat(64) => f32
// rules: rule mend: GLSL.UnpackDouble2x32(%x) if !fits => OpCompositeConstruct<v2u32>(0, OpBitcast<u32>(%x))
// never: OpTypeFloat 64

// case: without it, the error names the instruction and the rule
// CODE: d[1] = unpackDouble2x32(double(f[0])).y;
// rules: rule narrow: OpTypeFloat(64) => f32
// status: 1
// says: `narrow` changed a type[\s\S]*UnpackDouble2x32

// case: a struct that points to itself gains a member
// GLOBALS: layout(buffer_reference) buffer Node; layout(buffer_reference) buffer Node { Node next; uint value; };
// GLOBALS: layout(push_constant) uniform Start { Node head; };
// CODE: d[1] = head.next.value;
// rules: rule r: %S = OpTypeStruct(OpTypePointer, u32) => set_members(%S, [0, v2f32, 1])
// keep: OpMemberDecorate %Node 2 Offset 16

// case: a vector of three 64-bit integers has no equal in std140 if a member follows closely
// GLOBALS: layout(binding = 1) uniform Wide { u64vec3 three; uint close; };
// CODE: d[1] = uint(three.z) + close;
// apply: builtin:patch/emulate_int64
// status: 1
// says: moved_member

// case: the highest version, with its storage classes and interfaces
// env: vulkan1.3
// glslang: --target-env spirv1.0
// rules: rule r: OpMemoryModel => { raise_version(1.6); }
// keep: OpVariable \S+ StorageBuffer
// never: BufferBlock
// expect: the same results

// case: a constant index that would be negative stays a value
// CODE: int before = 0; before -= 1; if (d[1] == 12345) d[before] = 1;
// apply: builtin:opt
// keep: OpCopyObject %int %int_n1
