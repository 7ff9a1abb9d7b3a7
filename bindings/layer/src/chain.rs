//! Reading the structures that a program passes, and making changed copies of them. Its own are never written to.

use std::any::Any;
use std::ffi::c_void;

use ash::vk::{self, TaggedStructure};

/// Vulkan lets the pointer of an empty array be anything.
pub unsafe fn array<'a, T>(items: *const T, count: u32) -> &'a [T] {
    if count == 0 || items.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(items, count as usize) } }
}

/// The structures of a `pNext` chain.
pub unsafe fn links(next: *const c_void) -> impl Iterator<Item = *const vk::BaseInStructure<'static>> {
    let present = |link: *const vk::BaseInStructure<'static>| (!link.is_null()).then_some(link);
    std::iter::successors(present(next.cast()), move |&link| present(unsafe { (*link).p_next }))
}

pub unsafe fn find<'a, T: TaggedStructure>(next: *const c_void) -> Option<&'a T> {
    unsafe { links(next).find(|&link| (*link).s_type == T::STRUCTURE_TYPE).map(|link| &*link.cast()) }
}

/// Keeps what is passed down in place of the program's until the call is over.
#[derive(Default)]
pub struct Copies(Vec<Box<dyn Any>>);

impl Copies {
    pub fn keep<T: 'static>(&mut self, mut items: Vec<T>) -> *mut T {
        let pointer = items.as_mut_ptr();
        self.0.push(Box::new(items));
        pointer
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The chain of a shader stage with other code. `None` if a structure of unknown size comes before the code.
    pub unsafe fn stage_chain(
        &mut self,
        next: *const c_void,
        code: vk::ShaderModuleCreateInfo<'static>,
    ) -> Option<*const c_void> {
        let earlier = Vec::from_iter(unsafe { links(next).take_while(|&link| (*link).s_type != code.s_type) });
        earlier.into_iter().try_rfold(self.keep(vec![code]).cast_const().cast(), |rest: *const c_void, link| unsafe {
            let size = size_in_stage((*link).s_type)?;
            let copy = self.keep(vec![0u64; size.div_ceil(8)]).cast::<vk::BaseInStructure>();
            copy.cast::<u8>().copy_from_nonoverlapping(link.cast(), size);
            (*copy).p_next = rest.cast();
            Some(copy.cast_const().cast())
        })
    }
}

/// `VkShaderDescriptorSetAndBindingMappingInfoEXT`, which is newer than ash.
#[repr(C)]
struct MappingInfo {
    base: vk::BaseInStructure<'static>,
    mapping_count: u32,
    mappings: *const c_void,
}

unsafe impl TaggedStructure for MappingInfo {
    const STRUCTURE_TYPE: vk::StructureType = vk::StructureType::from_raw(1_000_135_006);
}

/// The size of each structure that may extend a shader stage, or the code in one.
fn size_in_stage(structure: vk::StructureType) -> Option<usize> {
    const fn sized<T: TaggedStructure>() -> (vk::StructureType, usize) {
        (T::STRUCTURE_TYPE, size_of::<T>())
    }
    let known = [
        sized::<MappingInfo>(),
        sized::<vk::DebugUtilsObjectNameInfoEXT>(),
        sized::<vk::PipelineRobustnessCreateInfoEXT>(),
        sized::<vk::PipelineShaderStageModuleIdentifierCreateInfoEXT>(),
        sized::<vk::PipelineShaderStageNodeCreateInfoAMDX>(),
        sized::<vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo>(),
        sized::<vk::ShaderModuleValidationCacheCreateInfoEXT>(),
        sized::<vk::ValidationFeaturesEXT>(),
    ];
    known.into_iter().find_map(|(own, size)| (own == structure).then_some(size))
}
