//! The interface between the Vulkan loader and a layer, from `vk_layer.h`.

use std::ffi::c_void;

use ash::vk;

use crate::chain;

pub const INTERFACE_VERSION: u32 = 2;
/// `VK_LAYER_LINK_INFO`.
const LINK_INFO: u32 = 0;

/// `VkNegotiateLayerInterface`.
#[repr(C)]
pub struct Negotiation {
    s_type: u32,
    p_next: *mut c_void,
    pub version: u32,
    pub get_instance_proc_addr: Option<vk::PFN_vkGetInstanceProcAddr>,
    pub get_device_proc_addr: Option<vk::PFN_vkGetDeviceProcAddr>,
    get_physical_device_proc_addr: vk::PFN_vkVoidFunction,
}

/// The start of `VkLayerInstanceCreateInfo` and of `VkLayerDeviceCreateInfo`.
#[repr(C)]
struct LayerCreateInfo {
    base: vk::BaseInStructure<'static>,
    function: u32,
    link: *const Link,
}

/// `VkLayerInstanceLink` or `VkLayerDeviceLink`: the way to the next layer, or to the driver.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Link {
    next: *const Link,
    pub get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    /// For an instance this is another function, which the layer doesn't call.
    pub get_device_proc_addr: Option<vk::PFN_vkGetDeviceProcAddr>,
}

/// Takes this layer's link from the chain of a create info, which leaves the next layer's on top.
pub unsafe fn take_link(next: *const c_void, structure: vk::StructureType) -> Option<Link> {
    unsafe {
        let mut infos = chain::links(next)
            .filter(|&it| (*it).s_type == structure)
            .map(|it| it.cast::<LayerCreateInfo>().cast_mut());
        let info = infos.find(|&info| (*info).function == LINK_INFO)?;
        let link = *(*info).link.as_ref()?;
        (*info).link = link.next;
        Some(link)
    }
}

/// A function of the next layer, as the type that its name has.
pub unsafe fn typed<F: Copy>(function: vk::PFN_vkVoidFunction) -> Option<F> {
    const { assert!(size_of::<F>() == size_of::<vk::PFN_vkVoidFunction>()) };
    function.map(|function| unsafe { std::mem::transmute_copy(&function) })
}
