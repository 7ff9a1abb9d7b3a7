//! Keeping track of descriptor set layouts and pipeline layouts.

use ash::vk::{self, Handle};

use crate::chain::array;
use crate::device::Device;
use crate::layout::{Layout, SetLayout};

pub fn of_parts(device: &Device, sets: &[vk::DescriptorSetLayout], ranges: &[vk::PushConstantRange]) -> Layout {
    Layout {
        sets: sets.iter().map(|set| device.set_layouts.get(set.as_raw())).collect(),
        push_constant_stages: ranges.iter().fold(Default::default(), |all, range| all | range.stage_flags),
    }
}

pub unsafe extern "system" fn create_set_layout(
    handle: vk::Device,
    info: *const vk::DescriptorSetLayoutCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    layout: *mut vk::DescriptorSetLayout,
) -> vk::Result {
    unsafe {
        Device::with(handle, |device| {
            let result = (device.next.core.create_descriptor_set_layout)(handle, info, allocator, layout);
            if result == vk::Result::SUCCESS {
                let bindings = array((*info).p_bindings, (*info).binding_count);
                device.set_layouts.insert((*layout).as_raw(), SetLayout::new(bindings));
            }
            result
        })
    }
}

pub unsafe extern "system" fn destroy_set_layout(
    handle: vk::Device,
    layout: vk::DescriptorSetLayout,
    allocator: *const vk::AllocationCallbacks,
) {
    let Some(device) = (unsafe { Device::of(handle) }) else { return };
    device.set_layouts.remove(layout.as_raw());
    unsafe { (device.next.core.destroy_descriptor_set_layout)(handle, layout, allocator) }
}

pub unsafe extern "system" fn create(
    handle: vk::Device,
    info: *const vk::PipelineLayoutCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    layout: *mut vk::PipelineLayout,
) -> vk::Result {
    unsafe {
        Device::with(handle, |device| {
            let result = (device.next.core.create_pipeline_layout)(handle, info, allocator, layout);
            if result == vk::Result::SUCCESS {
                let sets = array((*info).p_set_layouts, (*info).set_layout_count);
                let ranges = array((*info).p_push_constant_ranges, (*info).push_constant_range_count);
                device.layouts.insert((*layout).as_raw(), of_parts(device, sets, ranges));
            }
            result
        })
    }
}

pub unsafe extern "system" fn destroy(
    handle: vk::Device,
    layout: vk::PipelineLayout,
    allocator: *const vk::AllocationCallbacks,
) {
    let Some(device) = (unsafe { Device::of(handle) }) else { return };
    device.layouts.remove(layout.as_raw());
    unsafe { (device.next.core.destroy_pipeline_layout)(handle, layout, allocator) }
}
