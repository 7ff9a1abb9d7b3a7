//! Creating and destroying devices.

use std::ffi::CStr;
use std::sync::Arc;

use ash::vk;

use crate::abilities::Abilities;
use crate::instance::{INSTANCES, Instance};
use crate::layout::{Layout, SetLayout};
use crate::loader::{self, typed};
use crate::patcher::{Condition, Patcher};
use crate::registry::{Registry, dispatch_key};
use crate::settings::SETTINGS;
use crate::specializer::Source;

static DEVICES: Registry<Device> = Registry::new();

pub struct Device {
    pub get_proc_addr: vk::PFN_vkGetDeviceProcAddr,
    pub next: Next,
    pub patcher: Patcher,
    pub set_layouts: Registry<SetLayout>,
    pub layouts: Registry<Layout>,
    /// By the rewritten module.
    pub fallbacks: Registry<Fallback>,
    /// The code of each module, if the layer specialises.
    pub sources: Registry<Source>,
}

/// A module with the program's own code, for the pipelines whose layouts don't suit the rewritten one.
pub struct Fallback {
    pub original: vk::ShaderModule,
    pub condition: Condition,
}

/// The functions of the next layer. Those of extensions that the device lacks are never called.
pub struct Next {
    pub core: ash::DeviceFnV1_0,
    pub shader_object: ash::ext::shader_object::DeviceFn,
    pub ray_tracing: ash::khr::ray_tracing_pipeline::DeviceFn,
    pub ray_tracing_nv: ash::nv::ray_tracing::DeviceFn,
}

impl Device {
    pub unsafe fn of(handle: vk::Device) -> Option<Arc<Device>> {
        DEVICES.get(unsafe { dispatch_key(handle) })
    }

    /// Does a job with what the layer knows of a device.
    pub unsafe fn with(handle: vk::Device, job: impl FnOnce(&Device) -> vk::Result) -> vk::Result {
        unsafe { Device::of(handle) }.map_or(vk::Result::ERROR_UNKNOWN, |device| job(&device))
    }
}

pub unsafe extern "system" fn create(
    physical: vk::PhysicalDevice,
    info: *const vk::DeviceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    device: *mut vk::Device,
) -> vk::Result {
    let attempt = || unsafe {
        let instance = INSTANCES.get(dispatch_key(physical))?;
        let link = loader::take_link((*info).p_next, vk::StructureType::LOADER_DEVICE_CREATE_INFO)?;
        let get_proc_addr = link.get_device_proc_addr?;
        let create = (link.get_instance_proc_addr)(instance.handle, c"vkCreateDevice".as_ptr());
        let result = typed::<vk::PFN_vkCreateDevice>(create)?(physical, info, allocator, device);
        if result == vk::Result::SUCCESS {
            let next = |name: &CStr| get_proc_addr(*device, name.as_ptr()).map_or(std::ptr::null(), |it| it as _);
            let created = Device {
                get_proc_addr,
                next: Next {
                    core: ash::DeviceFnV1_0::load(next),
                    shader_object: ash::ext::shader_object::DeviceFn::load(next),
                    ray_tracing: ash::khr::ray_tracing_pipeline::DeviceFn::load(next),
                    ray_tracing_nv: ash::nv::ray_tracing::DeviceFn::load(next),
                },
                patcher: Patcher::new(&SETTINGS, abilities(&instance, physical, &*info)),
                set_layouts: Registry::new(),
                layouts: Registry::new(),
                fallbacks: Registry::new(),
                sources: Registry::new(),
            };
            DEVICES.insert(dispatch_key(*device), created);
        }
        Some(result)
    };
    attempt().unwrap_or(vk::Result::ERROR_INITIALIZATION_FAILED)
}

unsafe fn abilities(instance: &Instance, physical: vk::PhysicalDevice, info: &vk::DeviceCreateInfo) -> Abilities {
    unsafe {
        let mut properties = vk::PhysicalDeviceProperties::default();
        instance.get_properties.inspect(|get| get(physical, &mut properties));
        let minor_version = instance.minor_version.min(vk::api_version_minor(properties.api_version));
        Abilities::new(info, minor_version, |all| _ = instance.get_properties2.map(|get| get(physical, all)))
    }
}

pub unsafe extern "system" fn destroy(handle: vk::Device, allocator: *const vk::AllocationCallbacks) {
    if let Some(device) = DEVICES.remove(unsafe { dispatch_key(handle) }) {
        unsafe { (device.next.core.destroy_device)(handle, allocator) }
    }
}
