#version 450
#extension GL_KHR_memory_scope_semantics : enable
#extension GL_EXT_shader_explicit_arithmetic_types : enable
@GLOBALS
layout(binding = 0) buffer Data { @TYPE count; uint flags; };
void main() {
    count = @TYPE(~flags);
    @CODE
}

// TYPE: uint

// case: the scope Device under the Vulkan memory model
// GLOBALS: #pragma use_vulkan_memory_model
// rules: rule tally: OpStore(%p, ..) => after { OpAtomicIIncrement(%p, Device, 0); }
// keep: OpCapability VulkanMemoryModelDeviceScope

// case: and no other scope
// GLOBALS: #pragma use_vulkan_memory_model
// rules: rule tally: OpStore(%p, ..) => after { OpAtomicIIncrement(%p, Workgroup, 0); }
// keep: OpAtomicIIncrement
// never: DeviceScope

// case: that memory model over an atomic of that scope
// CODE: atomicAdd(flags, 1u);
// rules: rule model: OpMemoryModel($addressing, GLSL450) => OpMemoryModel($addressing, Vulkan)
// keep: OpCapability VulkanMemoryModelDeviceScope

// case: a scope of that memory model is not to be had under another
// rules: rule tally required: OpStore(%p, ..) => after { OpAtomicIIncrement(%p, QueueFamily, 0); }
// status: 1
// says: this kind of module can't have the OpAtomicIIncrement

// case: an extension raises the version
// env: vulkan1.1
// glslang: --target-env spirv1.0
// rules: rule model: OpMemoryModel($addressing, GLSL450) => OpMemoryModel($addressing, Vulkan)
// keep: SPV_KHR_vulkan_memory_model
// says: raised the version to 1.3

// case: unless the target has no such version
// env: vulkan1.0
// apply: --target-env vulkan1.0
// rules: rule model required: OpMemoryModel($addressing, GLSL450) => OpMemoryModel($addressing, Vulkan)
// status: 1
// says: doesn't take SPIR-V 1.3

// case: or the module can't be raised so far
// env: vulkan1.1
// rules: rule mesh required: OpMemoryModel => { OpExtension("SPV_EXT_mesh_shader"); }
// status: 1
// says: needs SPIR-V 1.4 or later

// case: an atomic of 64 bits
// TYPE: uint64_t
// rules: rule tally: OpStore(%p, %x) => after { OpAtomicUMax(%p, Device, 0, %x); }
// keep: OpCapability Int64Atomics

// case: an atomic of floats, by their width
// TYPE: double
// rules: rule tally: OpStore(%p, %x) => after { OpAtomicFAddEXT(%p, Device, 0, %x); }
// keep: OpCapability AtomicFloat64AddEXT

// case: a read of an image with no format
// GLOBALS: layout(binding = 1) writeonly uniform image2D picture;
// CODE: imageStore(picture, ivec2(0), vec4(0));
// rules: rule peek: OpImageWrite(%image, %at, _) => OpImageWrite(%image, %at, OpImageRead<v4f32>(%image, %at))
// keep: OpCapability StorageImageReadWithoutFormat

// case: a dot product of packed bytes
// rules: rule dot: OpNot(%x) => OpUDot<u32>(%x, %x, PackedVectorFormat4x8Bit)
// keep: OpCapability DotProductInput4x8BitPacked

// case: a reduction in a module that only has clustered ones
// GLOBALS: #extension GL_KHR_shader_subgroup_clustered : enable
// CODE: flags = subgroupClusteredAdd(flags, 2);
// rules: rule sum: OpNot(%x) => OpGroupNonUniformIAdd<u32>(Subgroup, Reduce, %x)
// keep: OpCapability GroupNonUniformArithmetic

// case: a broadcast from a computed invocation
// env: vulkan1.1
// rules: rule share required: OpNot(%x) => OpGroupNonUniformBroadcast<u32>(Subgroup, %x, %x)
// status: 1
// says: needs SPIR-V 1.5 or later

// case: a vendor's instruction set
// rules: rule least: OpNot(%x) => AMD.UMin3AMD(%x, 1, 2)
// keep: OpExtension "SPV_AMD_shader_trinary_minmax"

// case: debug information
// glslang: -gV
// rules: rule negate: OpNot(%x) => OpISub(-1, %x)
// keep: DebugTypeBasic

// case: a selection between buffers
// rules: rule either required: OpStore(%p, %x) => OpStore(OpSelect(OpIEqual(%x, 0), %p, %p), %x)
// status: 1
// says: can't have the OpSelect on such types
