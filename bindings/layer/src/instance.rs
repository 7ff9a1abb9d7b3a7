//! Creating and destroying instances.

use std::ffi::CStr;

use ash::vk;

use crate::loader::{self, typed};
use crate::registry::{Registry, dispatch_key};

pub static INSTANCES: Registry<Instance> = Registry::new();

pub struct Instance {
    pub handle: vk::Instance,
    /// That of the version of Vulkan that the program has asked for.
    pub minor_version: u32,
    pub get_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    destroy: Option<vk::PFN_vkDestroyInstance>,
    pub get_properties: Option<vk::PFN_vkGetPhysicalDeviceProperties>,
    pub get_properties2: Option<vk::PFN_vkGetPhysicalDeviceProperties2>,
}

pub unsafe extern "system" fn create(
    info: *const vk::InstanceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    instance: *mut vk::Instance,
) -> vk::Result {
    unsafe {
        let Some(link) = loader::take_link((*info).p_next, vk::StructureType::LOADER_INSTANCE_CREATE_INFO) else {
            return vk::Result::ERROR_INITIALIZATION_FAILED;
        };
        let get_proc_addr = link.get_instance_proc_addr;
        let create =
            typed::<vk::PFN_vkCreateInstance>(get_proc_addr(vk::Instance::null(), c"vkCreateInstance".as_ptr()));
        let result = create.map_or(vk::Result::ERROR_INITIALIZATION_FAILED, |it| it(info, allocator, instance));
        if result == vk::Result::SUCCESS {
            // Once the chain is complete, the loader would answer with the functions at its top.
            let next = |name: &CStr| get_proc_addr(*instance, name.as_ptr());
            let created = Instance {
                handle: *instance,
                minor_version: (*info)
                    .p_application_info
                    .as_ref()
                    .map_or(0, |it| vk::api_version_minor(it.api_version)),
                get_proc_addr,
                destroy: typed(next(c"vkDestroyInstance")),
                get_properties: typed(next(c"vkGetPhysicalDeviceProperties")),
                get_properties2: typed(next(c"vkGetPhysicalDeviceProperties2")),
            };
            INSTANCES.insert(dispatch_key(*instance), created);
        }
        result
    }
}

pub unsafe extern "system" fn destroy(instance: vk::Instance, allocator: *const vk::AllocationCallbacks) {
    if let Some(destroy) = INSTANCES.remove(unsafe { dispatch_key(instance) }).and_then(|it| it.destroy) {
        unsafe { destroy(instance, allocator) }
    }
}
