#version 460
// Each comment says what the layer must find that its line needs.
#extension GL_EXT_null_initializer : require
#extension GL_EXT_ray_query : require
#extension GL_EXT_shader_atomic_float : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_realtime_clock : require
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
#extension GL_EXT_spirv_intrinsics : require
#extension GL_EXT_texture_offset_non_const : require
#extension GL_ARB_shader_clock : require
#extension GL_KHR_shader_subgroup_arithmetic : require

spirv_execution_mode(capabilities = [4467], 4462, 32); // needs device property shaderRoundingModeRTEFloat32
spirv_instruction(id = 204) uint64_t bit_reverse(uint64_t base);
layout(local_size_x_id = 0) in; // needs device feature maintenance4

layout(binding = 0) buffer Data { uint64_t wide; float x; }; // needs layout a storage buffer at set 0, binding 0
layout(binding = 1) uniform Block { float y; } blocks[2]; // needs layout a uniform buffer at set 0, binding 1
layout(set = 1, binding = 2) uniform sampler alone; // needs layout a sampler at set 1, binding 2
layout(binding = 3) uniform texture2D plain; // needs layout a sampled image at set 0, binding 3
layout(binding = 4) uniform sampler2D combined; // needs layout a combined image sampler at set 0, binding 4
layout(binding = 5, r32f) uniform image2D stored; // needs layout a storage image at set 0, binding 5
layout(binding = 6) uniform samplerBuffer texels; // needs layout a uniform texel buffer at set 0, binding 6
layout(binding = 7, r32f) uniform imageBuffer cells; // needs layout a storage texel buffer at set 0, binding 7
layout(binding = 8) uniform accelerationStructureEXT s; // needs layout an acceleration structure at set 0, binding 8
layout(binding = 9) uniform sampler2D unused;
layout(push_constant) uniform Pushed { float z; }; // needs layout push constants

shared uint64_t total = {}; // needs device feature shaderZeroInitializeWorkgroupMemory

void main() { // needs entry GLCompute main
    atomicAdd(total, clockARB()); // needs device feature shaderSubgroupClock
    atomicAdd(wide, clockRealtimeEXT()); // needs device feature shaderDeviceClock
    // needs device feature shaderSharedInt64Atomics
    // needs device feature shaderBufferInt64Atomics
    wide = subgroupAdd(wide); // needs device feature shaderSubgroupExtendedTypes
    // needs device property subgroupSupportedStages GLCompute
    wide = bit_reverse(wide); // needs device feature maintenance9
    x = texelFetchOffset(combined, ivec2(0), 0, ivec2(z)).x; // needs device feature maintenance8
    atomicAdd(x, blocks[1].y + z); // needs device feature shaderBufferFloat32AtomicAdd
    imageAtomicExchange(stored, ivec2(0), x); // needs device feature shaderImageFloat32Atomics
    x = textureLod(sampler2D(plain, alone), vec2(0), 0).x + textureLod(combined, vec2(0), 0).x;
    imageStore(cells, 0, texelFetch(texels, 0));
    rayQueryEXT query;
    rayQueryInitializeEXT(query, s, 0, 0xff, vec3(0), 0, vec3(1), 1);
}
