//! A Vulkan device as `compare` uses it. A driver may crash on a module that needs more than it has, so that is checked
//! first.

use std::sync::{Mutex, MutexGuard, PoisonError};

use ash::vk::{self, SubgroupFeatureFlags as Subgroup};
use enumerants::{Capability, ExecutionMode};

use super::vulkan::abilities::Abilities;
use super::vulkan::{Buffer, Device, Dispatch};
use crate::drivers::compare::launch::{self, Launch, Memory};
use crate::running::{BufferKey, Shape};
use crate::spirv::{Kind, Module, Op, Version, binary, operands};

/// A dispatch leaves nothing behind in the device, even if it panics.
pub fn lock(device: &Mutex<Device>) -> MutexGuard<'_, Device> {
    device.lock().unwrap_or_else(PoisonError::into_inner)
}

impl launch::Device for &Mutex<Device> {
    fn subgroup_size(&self) -> u32 {
        lock(self).abilities.subgroups.subgroup_size.clamp(1, 128)
    }

    fn run(&mut self, launch: &Launch, memory: &mut Memory) -> Result<(), String> {
        let (mut buffers, mut push_constants) = (Vec::new(), Vec::new());
        for (key, contents) in memory.iter() {
            match (*key, contents.bytes.clone()) {
                (BufferKey::Descriptor { set, binding, .. }, bytes) => {
                    buffers.push(Buffer { set, binding, is_uniform: contents.is_uniform, bytes })
                }
                (_, bytes) => push_constants = bytes,
            }
        }
        lock(self).abilities.excess(launch.shape, &push_constants, &buffers).map_or(Ok(()), Err)?;
        let (module, entry, groups) = (&binary::to_words(launch.module), launch.entry, [launch.shape.groups, 1, 1]);
        lock(self).run(&Dispatch { module, entry, push_constants: &push_constants, groups }, &mut buffers)?;
        memory.values_mut().zip(buffers).for_each(|(contents, buffer)| contents.bytes = buffer.bytes);
        Ok(())
    }
}

impl Abilities {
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
        [(16, half), (32, single), (64, double)].contains(&(width, vk::TRUE))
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
    fn excess(&self, shape: Shape, push_constants: &[u8], buffers: &[Buffer]) -> Option<String> {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::drivers::load::load;

    const EMPTY_SHADER: &str = r#"
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %1 "main"
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %1 = OpFunction %void None %signature
        %entry = OpLabel
        OpReturn
        OpFunctionEnd"#;

    #[test]
    fn a_device_with_no_features_is_given_nothing_that_needs_one() {
        for (line, need) in [
            ("OpCapability Float64", Some("the capability Float64, which the device doesn't have")),
            ("OpCapability GroupNonUniformQuad", Some("GroupNonUniformQuad, which the device doesn't have")),
            ("OpCapability RayQueryKHR", Some("RayQueryKHR, which only the interpreter runs")),
            ("OpExecutionMode %1 DenormPreserve 32", Some("the execution mode DenormPreserve")),
            ("OpExecutionMode %1 LocalSize 32 1 1", None),
        ] {
            let text = format!("; Version: 1.5\nOpCapability Shader\n{line}\n{EMPTY_SHADER}");
            let module = load("in", text.as_bytes(), None).unwrap();
            let lack = Abilities::default().lack(&module);
            assert!(lack.as_ref().zip(need).map_or(lack.is_none() == need.is_none(), |(it, need)| it.contains(need)));
        }
    }
}
