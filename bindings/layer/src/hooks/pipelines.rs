//! Pipelines: the code that their stages have inline, and the modules that their layouts don't suit.

use std::ffi::{CStr, c_void};

use ash::vk::{self, Handle};

use crate::chain::{self, Copies, array};
use crate::device::Device;
use crate::layout::Layout;
use crate::patcher::{Condition, Patched, words_of};
use crate::specializer::Source;

type Stage<'a> = vk::PipelineShaderStageCreateInfo<'a>;

/// The start of `VkPipelineBinaryInfoKHR`, which is newer than ash. With binaries, the stages' code is ignored.
#[repr(C)]
struct BinaryInfo {
    base: vk::BaseInStructure<'static>,
    binary_count: u32,
}

unsafe impl vk::TaggedStructure for BinaryInfo {
    const STRUCTURE_TYPE: vk::StructureType = vk::StructureType::from_raw(1_000_483_002);
}

const UNKNOWN_STRUCTURE: &str = "its stage has a structure that the layer doesn't know";

/// The work of one call.
struct Rewriting<'a> {
    device: &'a Device,
    handle: vk::Device,
    copies: Copies,
    /// The modules that it has made, which no pipeline needs once it is created.
    variants: Vec<vk::ShaderModule>,
}

impl Drop for Rewriting<'_> {
    fn drop(&mut self) {
        let destroy = self.device.next.core.destroy_shader_module;
        self.variants.iter().for_each(|&module| unsafe { destroy(self.handle, module, std::ptr::null()) });
    }
}

impl Rewriting<'_> {
    fn new(device: &Device, handle: vk::Device) -> Rewriting<'_> {
        Rewriting { device, handle, copies: Copies::default(), variants: Vec::new() }
    }

    /// Points `stages` at a copy, if any of them changes. `next` is the chain of their pipeline.
    unsafe fn stages(
        &mut self,
        next: *const c_void,
        stages: &mut *const Stage,
        count: u32,
        layout: vk::PipelineLayout,
    ) {
        if unsafe { chain::find::<BinaryInfo>(next) }.is_some_and(|it| it.binary_count > 0) {
            self.device.patcher.miss_precompiled();
        }
        let layout = self.device.layouts.get(layout.as_raw()).unwrap_or_default();
        let own: &[Stage<'static>] = unsafe { array(stages.cast(), count) };
        let changed = Vec::from_iter(own.iter().map(|stage| unsafe {
            let patched = self.stage(stage, &layout);
            self.specialized(patched.as_ref().unwrap_or(stage)).or(patched)
        }));
        if changed.iter().any(Option::is_some) {
            *stages = self.copies.keep(changed.iter().zip(own).map(|(new, old)| new.unwrap_or(*old)).collect());
        }
    }

    /// `None` if it stays as it is.
    unsafe fn stage(&mut self, stage: &Stage<'static>, layout: &Layout) -> Option<Stage<'static>> {
        let patcher = &self.device.patcher;
        let suits = |condition: &Condition| {
            patcher.suits(condition, layout, stage.stage, unsafe { CStr::from_ptr(stage.p_name) })
        };
        if !stage.module.is_null() {
            let fallback = self.device.fallbacks.get(stage.module.as_raw())?;
            return (!suits(&fallback.condition)).then(|| stage.module(fallback.original));
        }
        let Some(&inline) = (unsafe { chain::find::<vk::ShaderModuleCreateInfo>(stage.p_next) }) else {
            patcher.miss_precompiled();
            return None;
        };
        let Patched { words, condition } = unsafe { patcher.patch(inline.p_code.cast(), inline.code_size) }
            .filter(|patched| suits(&patched.condition))?;
        let changed = unsafe { self.with_code(stage, inline, words) };
        changed.is_none().then(|| patcher.pass_over(&condition.hash, UNKNOWN_STRUCTURE));
        changed
    }

    /// `None` if the driver is to specialise it.
    unsafe fn specialized(&mut self, stage: &Stage<'static>) -> Option<Stage<'static>> {
        let (specializer, info) = (self.device.patcher.specializer.as_ref()?, stage.p_specialization_info);
        if stage.module.is_null() {
            let &inline = unsafe { chain::find::<vk::ShaderModuleCreateInfo>(stage.p_next) }?;
            let words =
                unsafe { specializer.variant(&Source::new(words_of(inline.p_code.cast(), inline.code_size)), info) }?;
            let changed = unsafe { self.with_code(stage, inline, words) };
            changed.is_none().then(|| specializer.pass_over(UNKNOWN_STRUCTURE));
            return changed;
        }
        let words = unsafe { specializer.variant(&*self.device.sources.get(stage.module.as_raw())?, info) }?;
        let (code, mut module) = (vk::ShaderModuleCreateInfo::default().code(&words), vk::ShaderModule::null());
        let result =
            unsafe { (self.device.next.core.create_shader_module)(self.handle, &code, std::ptr::null(), &mut module) };
        result.result().inspect_err(|_| specializer.pass_over("the driver has refused the variant")).ok()?;
        self.variants.push(module);
        Some(stage.module(module))
    }

    /// A stage with other code in the place of what it has inline.
    unsafe fn with_code(
        &mut self,
        stage: &Stage<'static>,
        inline: vk::ShaderModuleCreateInfo<'static>,
        words: Vec<u32>,
    ) -> Option<Stage<'static>> {
        let code =
            vk::ShaderModuleCreateInfo { code_size: size_of_val(&*words), p_code: self.copies.keep(words), ..inline };
        Some(Stage { p_next: unsafe { self.copies.stage_chain(stage.p_next, code) }?, ..*stage })
    }
}

pub unsafe extern "system" fn create_compute(
    handle: vk::Device,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const vk::ComputePipelineCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    pipelines: *mut vk::Pipeline,
) -> vk::Result {
    unsafe {
        Device::with(handle, |device| {
            let (mut infos, mut rewriting) = (array(infos, count).to_vec(), Rewriting::new(device, handle));
            for info in &mut infos {
                let mut stage = &raw const info.stage;
                rewriting.stages(info.p_next, &mut stage, 1, info.layout);
                info.stage = *stage;
            }
            (device.next.core.create_compute_pipelines)(handle, cache, count, infos.as_ptr(), allocator, pipelines)
        })
    }
}

pub unsafe extern "system" fn create_graphics(
    handle: vk::Device,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const vk::GraphicsPipelineCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    pipelines: *mut vk::Pipeline,
) -> vk::Result {
    unsafe {
        Device::with(handle, |device| {
            let (mut infos, mut rewriting) = (array(infos, count).to_vec(), Rewriting::new(device, handle));
            for info in infos.iter_mut().filter(|info| has_stages(info)) {
                rewriting.stages(info.p_next, &mut info.p_stages, info.stage_count, info.layout);
            }
            (device.next.core.create_graphics_pipelines)(handle, cache, count, infos.as_ptr(), allocator, pipelines)
        })
    }
}

/// In a library with no shaders of its own, and in a pipeline that only links libraries, `pStages` may be anything.
unsafe fn has_stages(info: &vk::GraphicsPipelineCreateInfo) -> bool {
    use vk::GraphicsPipelineLibraryFlagsEXT as Parts;
    if let Some(own) = unsafe { chain::find::<vk::GraphicsPipelineLibraryCreateInfoEXT>(info.p_next) } {
        return own.flags.intersects(Parts::PRE_RASTERIZATION_SHADERS | Parts::FRAGMENT_SHADER);
    }
    let is_library = match unsafe { chain::find::<vk::PipelineCreateFlags2CreateInfoKHR>(info.p_next) } {
        Some(wide) => wide.flags.contains(vk::PipelineCreateFlags2KHR::LIBRARY),
        None => info.flags.contains(vk::PipelineCreateFlags::LIBRARY_KHR),
    };
    let linked = unsafe { chain::find::<vk::PipelineLibraryCreateInfoKHR>(info.p_next) };
    !is_library && linked.is_none_or(|it| it.library_count == 0)
}

pub unsafe extern "system" fn create_ray_tracing(
    handle: vk::Device,
    deferral: vk::DeferredOperationKHR,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const vk::RayTracingPipelineCreateInfoKHR,
    allocator: *const vk::AllocationCallbacks,
    pipelines: *mut vk::Pipeline,
) -> vk::Result {
    unsafe {
        Device::with(handle, |device| {
            let (mut changed, mut rewriting) = (array(infos, count).to_vec(), Rewriting::new(device, handle));
            changed
                .iter_mut()
                .for_each(|info| rewriting.stages(info.p_next, &mut info.p_stages, info.stage_count, info.layout));
            let create = device.next.ray_tracing.create_ray_tracing_pipelines_khr;
            if rewriting.copies.is_empty() {
                return create(handle, deferral, cache, count, infos, allocator, pipelines);
            }
            // A deferred operation would outlive the copies, and any driver may decline to defer.
            match create(handle, vk::DeferredOperationKHR::null(), cache, count, changed.as_ptr(), allocator, pipelines)
            {
                vk::Result::SUCCESS if !deferral.is_null() => vk::Result::OPERATION_NOT_DEFERRED_KHR,
                result => result,
            }
        })
    }
}

pub unsafe extern "system" fn create_ray_tracing_nv(
    handle: vk::Device,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const vk::RayTracingPipelineCreateInfoNV,
    allocator: *const vk::AllocationCallbacks,
    pipelines: *mut vk::Pipeline,
) -> vk::Result {
    unsafe {
        Device::with(handle, |device| {
            let (mut infos, mut rewriting) = (array(infos, count).to_vec(), Rewriting::new(device, handle));
            infos
                .iter_mut()
                .for_each(|info| rewriting.stages(info.p_next, &mut info.p_stages, info.stage_count, info.layout));
            let create = device.next.ray_tracing_nv.create_ray_tracing_pipelines_nv;
            create(handle, cache, count, infos.as_ptr(), allocator, pipelines)
        })
    }
}
