//! Shader modules and shader objects.

use std::ffi::CStr;

use ash::vk::{self, Handle};

use super::layouts;
use crate::chain::{Copies, array};
use crate::device::{Device, Fallback};
use crate::patcher::{Patched, words_of};
use crate::specializer::Source;

/// No layout is known yet, so a result that asks more of one gets its original as a second module.
pub unsafe extern "system" fn create_module(
    handle: vk::Device,
    info: *const vk::ShaderModuleCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    module: *mut vk::ShaderModule,
) -> vk::Result {
    unsafe {
        Device::with(handle, |device| {
            let create = |info: *const vk::ShaderModuleCreateInfo, module: *mut vk::ShaderModule| {
                let result = (device.next.core.create_shader_module)(handle, info, allocator, module);
                if result == vk::Result::SUCCESS && device.patcher.specializer.is_some() {
                    let words = words_of((*info).p_code.cast(), (*info).code_size);
                    device.sources.insert((*module).as_raw(), Source::new(words));
                }
                result
            };
            let Some(Patched { words, condition }) = device.patcher.patch((*info).p_code.cast(), (*info).code_size)
            else {
                return create(info, module);
            };
            if create(&(*info).code(&words), module) != vk::Result::SUCCESS {
                device.patcher.pass_over(&condition.hash, "the driver has refused the result");
                return create(info, module);
            }
            if condition.is_empty() {
                return vk::Result::SUCCESS;
            }
            let mut original = vk::ShaderModule::null();
            let result = create(info, &mut original);
            match result {
                vk::Result::SUCCESS => device.fallbacks.insert((*module).as_raw(), Fallback { original, condition }),
                _ => destroy_module(handle, *module, allocator),
            }
            result
        })
    }
}

pub unsafe extern "system" fn destroy_module(
    handle: vk::Device,
    module: vk::ShaderModule,
    allocator: *const vk::AllocationCallbacks,
) {
    let Some(device) = (unsafe { Device::of(handle) }) else { return };
    for each in device.fallbacks.remove(module.as_raw()).map(|it| it.original).into_iter().chain([module]) {
        device.sources.remove(each.as_raw());
        unsafe { (device.next.core.destroy_shader_module)(handle, each, allocator) }
    }
}

pub unsafe extern "system" fn create_objects(
    handle: vk::Device,
    count: u32,
    infos: *const vk::ShaderCreateInfoEXT,
    allocator: *const vk::AllocationCallbacks,
    shaders: *mut vk::ShaderEXT,
) -> vk::Result {
    unsafe {
        Device::with(handle, |device| {
            let (mut infos, mut copies) = (array(infos, count).to_vec(), Copies::default());
            for info in &mut infos {
                for change in [patch_object, specialize_object] {
                    if let Some(words) = change(device, info) {
                        (info.code_size, info.p_code) = (size_of_val(&*words), copies.keep(words).cast());
                    }
                }
            }
            (device.next.shader_object.create_shaders_ext)(handle, count, infos.as_ptr(), allocator, shaders)
        })
    }
}

unsafe fn patch_object(device: &Device, info: &vk::ShaderCreateInfoEXT) -> Option<Vec<u32>> {
    if info.code_type != vk::ShaderCodeTypeEXT::SPIRV {
        device.patcher.miss_precompiled();
        return None;
    }
    unsafe {
        let Patched { words, condition } = device.patcher.patch(info.p_code, info.code_size)?;
        let sets = array(info.p_set_layouts, info.set_layout_count);
        let layout =
            layouts::of_parts(device, sets, array(info.p_push_constant_ranges, info.push_constant_range_count));
        device.patcher.suits(&condition, &layout, info.stage, CStr::from_ptr(info.p_name)).then_some(words)
    }
}

unsafe fn specialize_object(device: &Device, info: &vk::ShaderCreateInfoEXT) -> Option<Vec<u32>> {
    let specializer = device.patcher.specializer.as_ref().filter(|_| info.code_type == vk::ShaderCodeTypeEXT::SPIRV)?;
    unsafe { specializer.variant(&Source::new(words_of(info.p_code, info.code_size)), info.p_specialization_info) }
}
