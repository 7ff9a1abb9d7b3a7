//! Running a compute shader on a Vulkan device. The loader is looked for only when this is used.

pub mod abilities;

use std::ffi::{CStr, CString};

use ash::prelude::VkResult;
use ash::vk;

use self::abilities::Abilities;

/// How long a dispatch may take, in nanoseconds.
const TIMEOUT: u64 = 10_000_000_000;

/// A buffer's place and its contents, which a dispatch updates. Those of one binding form an array, in order.
#[derive(Clone)]
pub struct Buffer {
    pub set: u32,
    pub binding: u32,
    pub is_uniform: bool,
    pub bytes: Vec<u8>,
}

pub struct Dispatch<'a> {
    pub module: &'a [u32],
    pub entry: &'a str,
    pub push_constants: &'a [u8],
    pub groups: [u32; 3],
}

pub struct Device {
    /// Keeps the loader's library open.
    _entry: ash::Entry,
    pub instance: ash::Instance,
    pub device: ash::Device,
    family: u32,
    memory: vk::PhysicalDeviceMemoryProperties,
    pub abilities: Abilities,
}

/// What a device is opened for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Duty {
    Running,
    /// It must tell the statistics of a GPU's compiler.
    Compiling {
        is_amd: bool,
    },
}

const AMD: u32 = 0x1002;

/// Destroys what one dispatch made, last first.
#[derive(Default)]
struct Cleanup<'a>(Vec<Box<dyn FnOnce() + 'a>>);

impl<'a> Cleanup<'a> {
    fn own<T: Copy + 'a>(&mut self, made: VkResult<T>, destroy: impl FnOnce(T) + 'a) -> VkResult<T> {
        made.inspect(|&handle| self.0.push(Box::new(move || destroy(handle))))
    }
}

impl Drop for Cleanup<'_> {
    fn drop(&mut self) {
        self.0.drain(..).rev().for_each(|destroy| destroy());
    }
}

impl Buffer {
    fn kind(&self) -> vk::DescriptorType {
        if self.is_uniform { vk::DescriptorType::UNIFORM_BUFFER } else { vk::DescriptorType::STORAGE_BUFFER }
    }
}

fn offers(extensions: VkResult<Vec<vk::ExtensionProperties>>, name: &CStr) -> bool {
    extensions.unwrap_or_default().iter().any(|it| it.extension_name_as_c_str() == Ok(name))
}

impl Device {
    pub fn open() -> Result<Device, String> {
        Device::open_for(Duty::Running)
    }

    /// Opens the first Vulkan 1.2 device that suits and can compute, with all the core features that it has.
    pub fn open_for(duty: Duty) -> Result<Device, String> {
        let statistics = vk::KHR_PIPELINE_EXECUTABLE_PROPERTIES_NAME;
        // SAFETY: the library is the system's Vulkan loader, and each call is given live handles and structures.
        unsafe {
            let entry = ash::Entry::load().map_err(|error| format!("can't load Vulkan: {error}"))?;
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
            // The loader hides devices that don't conform in full, such as MoltenVK, from programs that don't ask.
            let (mut info, enumeration) = (
                vk::InstanceCreateInfo::default().application_info(&application),
                [vk::KHR_PORTABILITY_ENUMERATION_NAME.as_ptr()],
            );
            if offers(entry.enumerate_instance_extension_properties(None), vk::KHR_PORTABILITY_ENUMERATION_NAME) {
                info = info
                    .enabled_extension_names(&enumeration)
                    .flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR);
            }
            let instance =
                entry.create_instance(&info, None).map_err(|error| format!("can't start Vulkan: {error}"))?;
            let suitable = instance.enumerate_physical_devices().unwrap_or_default().into_iter().find_map(|physical| {
                let families = instance.get_physical_device_queue_family_properties(physical);
                let family = families.iter().position(|it| it.queue_flags.contains(vk::QueueFlags::COMPUTE))?;
                let properties = instance.get_physical_device_properties(physical);
                let suits = match duty {
                    Duty::Running => true,
                    Duty::Compiling { is_amd } => {
                        properties.device_type != vk::PhysicalDeviceType::CPU
                            && (!is_amd || properties.vendor_id == AMD)
                            && offers(instance.enumerate_device_extension_properties(physical), statistics)
                    }
                };
                (suits && properties.api_version >= vk::API_VERSION_1_2).then_some((physical, family as u32))
            });
            let (physical, family) = suitable.ok_or(match duty {
                Duty::Running => "no Vulkan 1.2 device was found",
                Duty::Compiling { .. } => "no Vulkan 1.2 GPU with VK_KHR_pipeline_executable_properties was found",
            })?;
            let abilities = Abilities::of(&instance, physical);
            let Abilities { mut v10, mut v11, mut v12, mut v13, .. } = abilities;
            let mut telling =
                vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR::default().pipeline_executable_info(true);
            let (mut info, mut extensions) = (vk::DeviceCreateInfo::default(), Vec::new());
            if duty != Duty::Running {
                // These add code to a shader, and few programs ask for them.
                (v10.robust_buffer_access, v13.robust_image_access) = (vk::FALSE, vk::FALSE);
                extensions.push(statistics.as_ptr());
                info = info.push_next(&mut telling);
            }
            if abilities.is_1_3() {
                info = info.push_next(&mut v13);
            }
            if offers(instance.enumerate_device_extension_properties(physical), vk::KHR_PORTABILITY_SUBSET_NAME) {
                extensions.push(vk::KHR_PORTABILITY_SUBSET_NAME.as_ptr());
            }
            let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
            let info = info.queue_create_infos(&queues).enabled_features(&v10).enabled_extension_names(&extensions);
            let device = instance
                .create_device(physical, &info.push_next(&mut v11).push_next(&mut v12), None)
                .map_err(|error| format!("can't open the device: {error}"))?;
            let memory = instance.get_physical_device_memory_properties(physical);
            Ok(Device { _entry: entry, instance, device, family, memory, abilities })
        }
    }

    /// The module must be valid for Vulkan, and `buffers` must cover what it uses, sorted by set and binding.
    pub fn run(&mut self, dispatch: &Dispatch, buffers: &mut [Buffer]) -> Result<(), String> {
        // SAFETY: every object outlives its users, since `Cleanup` destroys them in reverse.
        unsafe { self.dispatch(dispatch, buffers) }.map_err(|error| format!("the device failed: {error}"))
    }

    unsafe fn dispatch(&self, dispatch: &Dispatch, buffers: &mut [Buffer]) -> VkResult<()> {
        let (device, mut cleanup) = (&self.device, Cleanup::default());
        unsafe {
            let uploads =
                buffers.iter().map(|buffer| self.upload(buffer, &mut cleanup)).collect::<VkResult<Vec<_>>>()?;
            let (layouts, sets) = self.describe(buffers, &uploads, &mut cleanup)?;
            let (layout, pipeline) = self.compile(dispatch, &layouts, &mut cleanup)?;

            let pool =
                device.create_command_pool(&vk::CommandPoolCreateInfo::default().queue_family_index(self.family), None);
            let pool = cleanup.own(pool, |it| device.destroy_command_pool(it, None))?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let commands = device.allocate_command_buffers(&info)?;
            let (command, point) = (commands[0], vk::PipelineBindPoint::COMPUTE);
            device.begin_command_buffer(command, &vk::CommandBufferBeginInfo::default())?;
            device.cmd_bind_pipeline(command, point, pipeline);
            device.cmd_bind_descriptor_sets(command, point, layout, 0, &sets, &[]);
            if !dispatch.push_constants.is_empty() {
                device.cmd_push_constants(command, layout, vk::ShaderStageFlags::COMPUTE, 0, dispatch.push_constants);
            }
            device.cmd_dispatch(command, dispatch.groups[0], dispatch.groups[1], dispatch.groups[2]);
            let written = vk::MemoryBarrier::default()
                .src_access_mask(vk::AccessFlags::SHADER_WRITE)
                .dst_access_mask(vk::AccessFlags::HOST_READ);
            let (from, to) = (vk::PipelineStageFlags::COMPUTE_SHADER, vk::PipelineStageFlags::HOST);
            device.cmd_pipeline_barrier(command, from, to, vk::DependencyFlags::empty(), &[written], &[], &[]);
            device.end_command_buffer(command)?;

            let fence =
                cleanup.own(device.create_fence(&Default::default(), None), |it| device.destroy_fence(it, None))?;
            let queue = device.get_device_queue(self.family, 0);
            device.queue_submit(queue, &[vk::SubmitInfo::default().command_buffers(&commands)], fence)?;
            // What a shader that is still running uses must not be destroyed.
            device.wait_for_fences(&[fence], true, TIMEOUT).inspect_err(|_| cleanup.0.clear())?;
            for (buffer, &(_, mapped)) in buffers.iter_mut().zip(&uploads) {
                mapped.copy_to_nonoverlapping(buffer.bytes.as_mut_ptr(), buffer.bytes.len());
            }
        }
        Ok(())
    }

    /// A buffer with its contents, and where the host sees them.
    unsafe fn upload<'a>(&'a self, buffer: &Buffer, cleanup: &mut Cleanup<'a>) -> VkResult<(vk::Buffer, *mut u8)> {
        let device = &self.device;
        let usage = vk::BufferUsageFlags::UNIFORM_BUFFER | vk::BufferUsageFlags::STORAGE_BUFFER;
        let info = vk::BufferCreateInfo::default().size(buffer.bytes.len().max(4) as u64).usage(usage);
        unsafe {
            let handle = cleanup.own(device.create_buffer(&info, None), |it| device.destroy_buffer(it, None))?;
            let needs = device.get_buffer_memory_requirements(handle);
            let shared = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
            let suits = |&index: &u32| {
                needs.memory_type_bits >> index & 1 != 0
                    && self.memory.memory_types[index as usize].property_flags.contains(shared)
            };
            let index = (0..self.memory.memory_type_count).find(suits).ok_or(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?;
            let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
            let memory = cleanup.own(device.allocate_memory(&info, None), |it| device.free_memory(it, None))?;
            device.bind_buffer_memory(handle, memory, 0)?;
            let mapped = device.map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty())?.cast::<u8>();
            mapped.copy_from_nonoverlapping(buffer.bytes.as_ptr(), buffer.bytes.len());
            Ok((handle, mapped))
        }
    }

    /// A layout and a set for each set number up to the highest.
    unsafe fn describe<'a>(
        &'a self,
        buffers: &[Buffer],
        uploads: &[(vk::Buffer, *mut u8)],
        cleanup: &mut Cleanup<'a>,
    ) -> VkResult<(Vec<vk::DescriptorSetLayout>, Vec<vk::DescriptorSet>)> {
        let device = &self.device;
        let arrays = || buffers.chunk_by(|a, b| (a.set, a.binding) == (b.set, b.binding));
        let binding = |array: &[Buffer]| {
            let binding =
                vk::DescriptorSetLayoutBinding::default().binding(array[0].binding).descriptor_type(array[0].kind());
            binding.descriptor_count(array.len() as u32).stage_flags(vk::ShaderStageFlags::COMPUTE)
        };
        let size = |ty| vk::DescriptorPoolSize { ty, descriptor_count: buffers.len() as u32 + 1 };
        let sizes = [size(vk::DescriptorType::UNIFORM_BUFFER), size(vk::DescriptorType::STORAGE_BUFFER)];
        unsafe {
            let mut layouts = Vec::new();
            for set in 0..=buffers.last().map_or(0, |last| last.set) {
                let bindings: Vec<_> = arrays().filter(|array| array[0].set == set).map(binding).collect();
                let layout = device.create_descriptor_set_layout(
                    &vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings),
                    None,
                );
                layouts.push(cleanup.own(layout, |it| device.destroy_descriptor_set_layout(it, None))?);
            }
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(layouts.len() as u32).pool_sizes(&sizes);
            let pool = cleanup
                .own(device.create_descriptor_pool(&info, None), |it| device.destroy_descriptor_pool(it, None))?;
            let sets = device.allocate_descriptor_sets(
                &vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts),
            )?;
            let elements = arrays().flat_map(|array| (0..).zip(array));
            for ((element, buffer), upload) in elements.zip(uploads) {
                let whole = [vk::DescriptorBufferInfo::default().buffer(upload.0).range(vk::WHOLE_SIZE)];
                let write =
                    vk::WriteDescriptorSet::default().dst_set(sets[buffer.set as usize]).dst_binding(buffer.binding);
                device.update_descriptor_sets(
                    &[write.dst_array_element(element).descriptor_type(buffer.kind()).buffer_info(&whole)],
                    &[],
                );
            }
            Ok((layouts, sets))
        }
    }

    unsafe fn compile<'a>(
        &'a self,
        dispatch: &Dispatch,
        layouts: &[vk::DescriptorSetLayout],
        cleanup: &mut Cleanup<'a>,
    ) -> VkResult<(vk::PipelineLayout, vk::Pipeline)> {
        let (device, compute) = (&self.device, vk::ShaderStageFlags::COMPUTE);
        let ranges =
            [vk::PushConstantRange::default().stage_flags(compute).size(dispatch.push_constants.len().max(4) as u32)];
        let name = CString::new(dispatch.entry).unwrap_or_default();
        unsafe {
            let info = vk::PipelineLayoutCreateInfo::default().set_layouts(layouts).push_constant_ranges(&ranges);
            let layout = cleanup
                .own(device.create_pipeline_layout(&info, None), |it| device.destroy_pipeline_layout(it, None))?;
            let shader =
                device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(dispatch.module), None);
            let shader = cleanup.own(shader, |it| device.destroy_shader_module(it, None))?;
            let stage = vk::PipelineShaderStageCreateInfo::default().stage(compute).module(shader).name(&name);
            let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
            let made = device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            Ok((
                layout,
                cleanup.own(made.map(|all| all[0]).map_err(|it| it.1), |it| device.destroy_pipeline(it, None))?,
            ))
        }
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: nothing made from the device is left.
        unsafe {
            self.device.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }
}
