#version 450
layout(location = 0) out vec4 colour;
@GLOBALS
void main() { colour = vec4(@VALUE); }

// GLOBALS: in Varyings { layout(location = 2) vec2 uv; layout(location = 3) flat int layer; } from;
// VALUE: from.uv, from.layer, 1

// case: a block whose members have the locations is demoted
// apply: examples/demote_varyings --set unmatched_inputs=[2,3]
// never: OpVariable \S+ Input

// case: as a whole or not at all
// apply: examples/demote_varyings --set unmatched_inputs=[3]
// status: 1
// says: whole or not at all

// case: a frozen array may shrink
// apply: examples/freeze_constants --set values=[7=>2]
// GLOBALS: layout(constant_id = 7) const int N = 3; layout(binding = 0) uniform U { vec4 all[N]; float last; };
// VALUE: all[1].xyz, last
// never: OpSpecConstant

// case: and not grow over the next member
// apply: examples/freeze_constants --set values=[7=>4]
// GLOBALS: layout(constant_id = 7) const int N = 3; layout(binding = 0) uniform U { vec4 all[N]; float last; };
// VALUE: all[1].xyz, last
// status: 1
// says: would run into member 1

// case: even from within a struct
// apply: examples/freeze_constants --set values=[7=>4]
// GLOBALS: layout(constant_id = 7) const int N = 3; struct S { vec4 all[N]; };
// GLOBALS: layout(binding = 0) uniform U { S s; float last; };
// VALUE: s.all[1].xyz, last
// status: 1
// says: would run into member 1

// case: a checker's atomics get their scope
// apply: examples/guard_operations
// GLOBALS: #pragma use_vulkan_memory_model
// GLOBALS: layout(location = 0) flat in uint n;
// VALUE: 8u / n
// keep: OpCapability VulkanMemoryModelDeviceScope
