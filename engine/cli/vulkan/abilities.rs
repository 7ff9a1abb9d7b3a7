//! What a device can do. A driver may crash on a module that needs more, so that is checked first.

use ash::vk::{self, SubgroupFeatureFlags as Subgroup};
use rspirv::spirv::{Capability, ExecutionMode};

use super::Buffer;
use crate::running::Shape;
use crate::spirv::{Kind, Module, Op, Version, operands};

#[derive(Default)]
pub struct Abilities {
    pub v10: vk::PhysicalDeviceFeatures,
    pub v11: vk::PhysicalDeviceVulkan11Features<'static>,
    pub v12: vk::PhysicalDeviceVulkan12Features<'static>,
    pub v13: vk::PhysicalDeviceVulkan13Features<'static>,
    properties: vk::PhysicalDeviceProperties,
    subgroups: vk::PhysicalDeviceSubgroupProperties<'static>,
    floats: vk::PhysicalDeviceFloatControlsProperties<'static>,
}

impl Abilities {
    /// # Safety
    /// The device is the instance's, and has Vulkan 1.2.
    pub unsafe fn of(instance: &ash::Instance, physical: vk::PhysicalDevice) -> Abilities {
        let mut it = Abilities {
            properties: unsafe { instance.get_physical_device_properties(physical) },
            ..Default::default()
        };
        let is_1_3 = it.is_1_3();
        let mut features = vk::PhysicalDeviceFeatures2::default().push_next(&mut it.v11).push_next(&mut it.v12);
        if is_1_3 {
            features = features.push_next(&mut it.v13);
        }
        let mut properties =
            vk::PhysicalDeviceProperties2::default().push_next(&mut it.subgroups).push_next(&mut it.floats);
        unsafe {
            instance.get_physical_device_features2(physical, &mut features);
            instance.get_physical_device_properties2(physical, &mut properties);
        }
        it.v10 = features.features;
        // The chain would dangle once this has moved.
        [it.v11.p_next, it.v12.p_next, it.v13.p_next, it.subgroups.p_next, it.floats.p_next] =
            [std::ptr::null_mut(); 5];
        it
    }

    pub fn is_1_3(&self) -> bool {
        self.properties.api_version >= vk::API_VERSION_1_3
    }

    pub fn subgroup_size(&self) -> u32 {
        self.subgroups.subgroup_size.clamp(1, 128)
    }

    /// `None` for a capability that needs an extension, or resources other than bound buffers.
    fn has(&self, capability: Capability) -> Option<bool> {
        use Capability::*;
        let Abilities { v10, v11, v12, v13, .. } = self;
        let subgroups = |operations| u32::from(self.subgroups.supported_operations.contains(operations));
        let feature = match capability {
            Matrix | Shader | ShaderNonUniform => vk::TRUE,
            // These go by the widths that the execution modes name.
            SignedZeroInfNanPreserve | DenormPreserve | DenormFlushToZero | RoundingModeRTE | RoundingModeRTZ => {
                vk::TRUE
            }
            Float16 => v12.shader_float16,
            Float64 => v10.shader_float64,
            Int8 => v12.shader_int8,
            Int16 => v10.shader_int16,
            Int64 => v10.shader_int64,
            Int64Atomics => v12.shader_buffer_int64_atomics,
            StorageBuffer16BitAccess => v11.storage_buffer16_bit_access,
            UniformAndStorageBuffer16BitAccess => v11.uniform_and_storage_buffer16_bit_access,
            StoragePushConstant16 => v11.storage_push_constant16,
            StorageBuffer8BitAccess => v12.storage_buffer8_bit_access,
            UniformAndStorageBuffer8BitAccess => v12.uniform_and_storage_buffer8_bit_access,
            StoragePushConstant8 => v12.storage_push_constant8,
            VariablePointers => v11.variable_pointers,
            VariablePointersStorageBuffer => v11.variable_pointers_storage_buffer,
            VulkanMemoryModel => v12.vulkan_memory_model,
            VulkanMemoryModelDeviceScope => v12.vulkan_memory_model_device_scope,
            UniformBufferArrayDynamicIndexing => v10.shader_uniform_buffer_array_dynamic_indexing,
            StorageBufferArrayDynamicIndexing => v10.shader_storage_buffer_array_dynamic_indexing,
            DotProduct | DotProductInputAll | DotProductInput4x8Bit | DotProductInput4x8BitPacked => {
                v13.shader_integer_dot_product
            }
            GroupNonUniform => subgroups(Subgroup::BASIC),
            GroupNonUniformVote => subgroups(Subgroup::VOTE),
            GroupNonUniformArithmetic => subgroups(Subgroup::ARITHMETIC),
            GroupNonUniformBallot => subgroups(Subgroup::BALLOT),
            GroupNonUniformShuffle => subgroups(Subgroup::SHUFFLE),
            GroupNonUniformShuffleRelative => subgroups(Subgroup::SHUFFLE_RELATIVE),
            GroupNonUniformClustered => subgroups(Subgroup::CLUSTERED),
            GroupNonUniformQuad => subgroups(Subgroup::QUAD),
            _ => return None,
        };
        Some(feature == vk::TRUE)
    }

    fn has_mode(&self, mode: ExecutionMode, width: u32) -> bool {
        let it = &self.floats;
        let [half, single, double] = match mode {
            ExecutionMode::LocalSizeId => [self.v13.maintenance4; 3],
            ExecutionMode::SignedZeroInfNanPreserve => [
                it.shader_signed_zero_inf_nan_preserve_float16,
                it.shader_signed_zero_inf_nan_preserve_float32,
                it.shader_signed_zero_inf_nan_preserve_float64,
            ],
            ExecutionMode::DenormPreserve => [
                it.shader_denorm_preserve_float16,
                it.shader_denorm_preserve_float32,
                it.shader_denorm_preserve_float64,
            ],
            ExecutionMode::DenormFlushToZero => [
                it.shader_denorm_flush_to_zero_float16,
                it.shader_denorm_flush_to_zero_float32,
                it.shader_denorm_flush_to_zero_float64,
            ],
            ExecutionMode::RoundingModeRTE => [
                it.shader_rounding_mode_rte_float16,
                it.shader_rounding_mode_rte_float32,
                it.shader_rounding_mode_rte_float64,
            ],
            ExecutionMode::RoundingModeRTZ => [
                it.shader_rounding_mode_rtz_float16,
                it.shader_rounding_mode_rtz_float32,
                it.shader_rounding_mode_rtz_float64,
            ],
            _ => return true,
        };
        vk::TRUE
            == if width == 16 {
                half
            } else if width == 32 {
                single
            } else {
                double
            }
    }

    /// Says what a module needs that isn't here.
    pub fn lack(&self, module: &Module) -> Option<String> {
        let lacked = |what: String| Some(format!("needs {what}, which the device doesn't have"));
        let interpreted = |what: String| Some(format!("needs {what}, which only the interpreter runs"));
        let of_instruction = |inst| match (module.op(inst), module.operands(inst)) {
            (Op::Capability, &[number]) => {
                let name = format!("the capability {}", Kind::Capability.spell(number).unwrap_or(number.to_string()));
                match Capability::from_u32(number).and_then(|it| self.has(it)) {
                    Some(true) => None,
                    Some(false) => lacked(name),
                    None => interpreted(name),
                }
            }
            (Op::ExtInstImport, name) => match operands::string(name) {
                name if name.starts_with("SPV_") => interpreted(name),
                name if name.starts_with("NonSemantic.") && !self.is_1_3() => lacked(name),
                _ => None,
            },
            (Op::ExecutionMode | Op::ExecutionModeId, &[_, mode, width, ..]) => {
                let mode = ExecutionMode::from_u32(mode).filter(|&mode| !self.has_mode(mode, width))?;
                lacked(format!("the execution mode {mode:?}"))
            }
            _ => None,
        };
        if module.version > Version(5) && !self.is_1_3() {
            return lacked("SPIR-V 1.6".into());
        }
        module.instructions().find_map(of_instruction)
    }

    /// Names a limit that a dispatch would pass.
    pub fn excess(&self, shape: Shape, push_constants: &[u8], buffers: &[Buffer]) -> Option<String> {
        let (limits, size) = (&self.properties.limits, shape.size.unwrap_or([1; 3]));
        let of_kind = |is_uniform| buffers.iter().filter(move |it| it.is_uniform == is_uniform);
        let largest = |is_uniform| of_kind(is_uniform).map(|it| it.bytes.len() as u64).max().unwrap_or(0);
        let needs = [
            ("maxComputeWorkGroupSize[0]", size[0].into(), limits.max_compute_work_group_size[0]),
            ("maxComputeWorkGroupSize[1]", size[1].into(), limits.max_compute_work_group_size[1]),
            ("maxComputeWorkGroupSize[2]", size[2].into(), limits.max_compute_work_group_size[2]),
            ("maxComputeWorkGroupInvocations", shape.invocations.into(), limits.max_compute_work_group_invocations),
            ("maxComputeSharedMemorySize", shape.shared_bytes, limits.max_compute_shared_memory_size),
            ("maxPushConstantsSize", push_constants.len() as u64, limits.max_push_constants_size),
            (
                "maxBoundDescriptorSets",
                buffers.last().map_or(0, |it| u64::from(it.set) + 1),
                limits.max_bound_descriptor_sets,
            ),
            ("maxUniformBufferRange", largest(true), limits.max_uniform_buffer_range),
            ("maxStorageBufferRange", largest(false), limits.max_storage_buffer_range),
            (
                "maxPerStageDescriptorUniformBuffers",
                of_kind(true).count() as u64,
                limits.max_per_stage_descriptor_uniform_buffers,
            ),
            (
                "maxPerStageDescriptorStorageBuffers",
                of_kind(false).count() as u64,
                limits.max_per_stage_descriptor_storage_buffers,
            ),
        ];
        let (name, need, limit) = needs.into_iter().find(|&(_, need, limit)| need > limit.into())?;
        Some(format!("it needs {need}, and the device's {name} is {limit}"))
    }
}
