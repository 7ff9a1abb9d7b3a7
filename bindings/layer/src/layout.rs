//! What pipeline layouts offer to shaders. A driver may crash on a shader that uses more.

use std::collections::HashMap;
use std::sync::Arc;

use ash::vk;

/// The bindings of a descriptor set layout.
pub struct SetLayout(HashMap<u32, Binding>);

struct Binding {
    ty: vk::DescriptorType,
    stages: vk::ShaderStageFlags,
}

#[derive(Default)]
pub struct Layout {
    /// A library of pipelines may leave some out.
    pub sets: Vec<Option<Arc<SetLayout>>>,
    pub push_constant_stages: vk::ShaderStageFlags,
}

impl SetLayout {
    pub fn new(bindings: &[vk::DescriptorSetLayoutBinding]) -> SetLayout {
        let present = bindings.iter().filter(|it| it.descriptor_count > 0);
        SetLayout(present.map(|it| (it.binding, Binding { ty: it.descriptor_type, stages: it.stage_flags })).collect())
    }
}

impl Layout {
    /// `need` is as `needs.rules` says it.
    pub fn offers(&self, need: &str, stage: vk::ShaderStageFlags) -> bool {
        let descriptor = || {
            let (kind, place) = need.split_once(" at set ")?;
            let (set, binding) = place.split_once(", binding ")?;
            let binding = self.sets.get(set.parse::<usize>().ok()?)?.as_ref()?.0.get(&binding.parse().ok()?)?;
            Some(binding.stages.contains(stage) && serves_as(binding.ty, kind))
        };
        if need == "push constants" { self.push_constant_stages.contains(stage) } else { descriptor() == Some(true) }
    }
}

fn serves_as(ty: vk::DescriptorType, kind: &str) -> bool {
    use vk::DescriptorType as Type;
    let types: &[Type] = match kind {
        "a uniform buffer" => &[Type::UNIFORM_BUFFER, Type::UNIFORM_BUFFER_DYNAMIC, Type::INLINE_UNIFORM_BLOCK],
        "a storage buffer" => &[Type::STORAGE_BUFFER, Type::STORAGE_BUFFER_DYNAMIC],
        "a sampler" => &[Type::SAMPLER, Type::COMBINED_IMAGE_SAMPLER],
        "a sampled image" => &[Type::SAMPLED_IMAGE, Type::COMBINED_IMAGE_SAMPLER],
        "a combined image sampler" => &[Type::COMBINED_IMAGE_SAMPLER],
        "a storage image" => &[Type::STORAGE_IMAGE],
        "a uniform texel buffer" => &[Type::UNIFORM_TEXEL_BUFFER],
        "a storage texel buffer" => &[Type::STORAGE_TEXEL_BUFFER],
        "an input attachment" => &[Type::INPUT_ATTACHMENT],
        "an acceleration structure" => &[Type::ACCELERATION_STRUCTURE_KHR, Type::ACCELERATION_STRUCTURE_NV],
        _ => &[],
    };
    types.contains(&ty) || ty == Type::MUTABLE_EXT
}
