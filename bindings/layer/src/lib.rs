//! `VK_LAYER_SPIRV_rewrite`, which applies rules to the shaders of an unchanged program.
//!
//! Each `unsafe` function here trusts that the program and the loader use Vulkan as its specification says.

#![allow(non_snake_case, reason = "Vulkan names the library and its entry point")]

mod abilities;
mod chain;
mod device;
mod hooks;
mod instance;
mod journal;
mod layout;
mod loader;
mod needs;
mod patcher;
mod registry;
mod settings;
mod specializer;

use std::ffi::{CStr, c_char};

use ash::vk;

use self::device::Device;
use self::hooks::{layouts, pipelines, shaders};
use self::instance::INSTANCES;
use self::registry::dispatch_key;
use self::settings::SETTINGS;

#[unsafe(no_mangle)]
unsafe extern "system" fn vkNegotiateLoaderLayerInterfaceVersion(offer: *mut loader::Negotiation) -> vk::Result {
    let Some(offer) = unsafe { offer.as_mut() }.filter(|it| it.version >= loader::INTERFACE_VERSION) else {
        return vk::Result::ERROR_INITIALIZATION_FAILED;
    };
    offer.version = loader::INTERFACE_VERSION;
    offer.get_instance_proc_addr = Some(get_instance_proc_addr);
    offer.get_device_proc_addr = Some(get_device_proc_addr);
    vk::Result::SUCCESS
}

/// The layer's function of a name. Each is checked against the type that Vulkan gives it.
macro_rules! functions {
    ($name:expr, { $($known:literal => $function:path as $ty:ident,)* }) => {
        match $name {
            $($known => Some(unsafe { std::mem::transmute::<vk::$ty, unsafe extern "system" fn()>($function) }),)*
            _ => None,
        }
    };
}

unsafe extern "system" fn get_instance_proc_addr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    let own = functions!(unsafe { CStr::from_ptr(name) }.to_bytes(), {
        b"vkGetInstanceProcAddr" => get_instance_proc_addr as PFN_vkGetInstanceProcAddr,
        b"vkCreateInstance" => instance::create as PFN_vkCreateInstance,
        b"vkDestroyInstance" => instance::destroy as PFN_vkDestroyInstance,
        b"vkCreateDevice" => device::create as PFN_vkCreateDevice,
    });
    own.or_else(|| unsafe {
        let next = (INSTANCES.get(dispatch_key(instance))?.get_proc_addr)(instance, name)?;
        device_function(CStr::from_ptr(name)).or(Some(next))
    })
}

/// A function that the device lacks stays missing.
unsafe extern "system" fn get_device_proc_addr(device: vk::Device, name: *const c_char) -> vk::PFN_vkVoidFunction {
    unsafe {
        let next = (Device::of(device)?.get_proc_addr)(device, name)?;
        device_function(CStr::from_ptr(name)).or(Some(next))
    }
}

fn device_function(name: &CStr) -> vk::PFN_vkVoidFunction {
    let always = functions!(name.to_bytes(), {
        b"vkGetDeviceProcAddr" => get_device_proc_addr as PFN_vkGetDeviceProcAddr,
        b"vkDestroyDevice" => device::destroy as PFN_vkDestroyDevice,
    });
    let on_request = functions!(name.to_bytes(), {
        b"vkCreateShaderModule" => shaders::create_module as PFN_vkCreateShaderModule,
        b"vkDestroyShaderModule" => shaders::destroy_module as PFN_vkDestroyShaderModule,
        b"vkCreateShadersEXT" => shaders::create_objects as PFN_vkCreateShadersEXT,
        b"vkCreateComputePipelines" => pipelines::create_compute as PFN_vkCreateComputePipelines,
        b"vkCreateGraphicsPipelines" => pipelines::create_graphics as PFN_vkCreateGraphicsPipelines,
        b"vkCreateRayTracingPipelinesKHR" => pipelines::create_ray_tracing as PFN_vkCreateRayTracingPipelinesKHR,
        b"vkCreateRayTracingPipelinesNV" => pipelines::create_ray_tracing_nv as PFN_vkCreateRayTracingPipelinesNV,
        b"vkCreateDescriptorSetLayout" => layouts::create_set_layout as PFN_vkCreateDescriptorSetLayout,
        b"vkDestroyDescriptorSetLayout" => layouts::destroy_set_layout as PFN_vkDestroyDescriptorSetLayout,
        b"vkCreatePipelineLayout" => layouts::create as PFN_vkCreatePipelineLayout,
        b"vkDestroyPipelineLayout" => layouts::destroy as PFN_vkDestroyPipelineLayout,
    });
    always.or(on_request.filter(|_| SETTINGS.is_active()))
}
