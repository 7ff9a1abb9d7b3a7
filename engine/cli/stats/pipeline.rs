//! A pipeline for each entry point of a module, and what the driver says of it. Nothing is destroyed: the process ends.

use std::ffi::{CStr, CString};
use std::time::Instant;

use ash::prelude::VkResult;
use ash::vk::{self, ShaderStageFlags as Stage};
use enumerants::{ExecutionModel, StorageClass};
use serde::{Deserialize, Serialize};

use super::interface::{self, Locations};
use crate::analysis::Db;
use crate::cli::vulkan::Device;
use crate::spirv::{Class, Inst, Kind, Module, Numeric, Op, binary, operands};

/// The sums over a module's entry points.
#[derive(Default, Serialize, Deserialize)]
pub struct Compiled {
    /// By the driver's names, in its order.
    pub statistics: Vec<(String, f64)>,
    pub seconds: f64,
}

pub fn compile(device: &Device, module: &Module) -> Result<Compiled, String> {
    let (db, words, mut sums) = (Db::new(module.clone(), None), binary::to_words(module), Compiled::default());
    let layout = layout(device, &db)?.map_err(refused)?;
    // The first pipeline of a process also pays for setting up the compiler.
    let empty = Graphics {
        vertex: (&interface::producer(&Locations::new()), c"main"),
        fragment: (&interface::consumer(&Locations::new()), c"main"),
        attributes: Locations::new(),
        colours: Locations::new(),
    };
    empty.create(device, layout).map_err(refused)?;
    for entry_point in module.with_op(Op::EntryPoint) {
        let ((pipeline, seconds), stage) = create(device, &db, &words, entry_point, layout)?;
        sums.seconds += seconds;
        for (name, value) in statistics(device, pipeline, stage).map_err(refused)? {
            match sums.statistics.iter_mut().find(|(own, _)| *own == name) {
                Some((_, sum)) => *sum += value,
                None => sums.statistics.push((name, value)),
            }
        }
    }
    if sums.statistics.is_empty() {
        Err("it has no entry point, or the driver says nothing of it".into())
    } else {
        Ok(sums)
    }
}

fn refused(error: vk::Result) -> String {
    format!("the driver refused it: {error}")
}

/// With the seconds that it took.
type Timed = (vk::Pipeline, f64);

fn create(
    device: &Device,
    db: &Db,
    words: &[u32],
    entry_point: Inst,
    layout: vk::PipelineLayout,
) -> Result<(Timed, Stage), String> {
    let operands = db.module.operands(entry_point);
    let name = CString::new(operands::string_bytes(&operands[2..])).unwrap_or_default();
    let locations = |class| interface::locations(db, entry_point, class);
    let (created, stage) = match ExecutionModel::from_u32(operands[0]) {
        Some(ExecutionModel::GLCompute) => (compute(device, (words, &name), layout), Stage::COMPUTE),
        Some(ExecutionModel::Vertex) => {
            let (consumer, attributes) =
                (interface::consumer(&locations(StorageClass::Output)?), locations(StorageClass::Input)?);
            let colours = Locations::from([(0, Numeric::float(32))]);
            let graphics = Graphics { vertex: (words, &name), fragment: (&consumer, c"main"), attributes, colours };
            (graphics.create(device, layout), Stage::VERTEX)
        }
        Some(ExecutionModel::Fragment) => {
            let (producer, colours) =
                (interface::producer(&locations(StorageClass::Input)?), locations(StorageClass::Output)?);
            let graphics = Graphics {
                vertex: (&producer, c"main"),
                fragment: (words, &name),
                attributes: Locations::new(),
                colours,
            };
            (graphics.create(device, layout), Stage::FRAGMENT)
        }
        _ => {
            let model = Kind::ExecutionModel.spell(operands[0]).unwrap_or_default();
            return Err(format!(
                "it has a {model} entry point; only compute, vertex and fragment shaders are compiled"
            ));
        }
    };
    Ok((created.map_err(refused)?, stage))
}

fn layout(Device { device, abilities, .. }: &Device, db: &Db) -> Result<VkResult<vk::PipelineLayout>, String> {
    let (descriptors, limits) = (interface::descriptors(db)?, &abilities.properties.limits);
    let sets = descriptors.keys().last().map_or(0, |&(set, _)| set.saturating_add(1));
    if sets > limits.max_bound_descriptor_sets {
        return Err(format!(
            "it needs {sets} descriptor sets, and the device has {}",
            limits.max_bound_descriptor_sets
        ));
    }
    let set_layout = |set: u32| {
        let bindings = Vec::from_iter(descriptors.range((set, 0)..=(set, u32::MAX)).map(|(&(_, binding), it)| {
            let stages = if it.kind == vk::DescriptorType::INPUT_ATTACHMENT { Stage::FRAGMENT } else { Stage::ALL };
            vk::DescriptorSetLayoutBinding::default()
                .binding(binding)
                .descriptor_type(it.kind)
                .descriptor_count(it.count)
                .stage_flags(stages)
        }));
        // SAFETY: here and below, each call is given live handles, and structures that outlive it.
        unsafe {
            device.create_descriptor_set_layout(&vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings), None)
        }
    };
    let ranges = [vk::PushConstantRange::default().stage_flags(Stage::ALL).size(limits.max_push_constants_size)];
    Ok((0..sets).map(set_layout).collect::<VkResult<Vec<_>>>().and_then(|sets| unsafe {
        device.create_pipeline_layout(
            &vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&ranges),
            None,
        )
    }))
}

/// A module with the name of an entry point.
type Shader<'a> = (&'a [u32], &'a CStr);

fn stage<'a>(
    device: &Device,
    (words, name): Shader<'a>,
    stage: Stage,
) -> VkResult<vk::PipelineShaderStageCreateInfo<'a>> {
    let module =
        unsafe { device.device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(words), None) }?;
    Ok(vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(name))
}

const CAPTURE: vk::PipelineCreateFlags = vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR;

fn timed(create: impl FnOnce() -> Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>) -> VkResult<Timed> {
    let start = Instant::now();
    create().map(|pipelines| (pipelines[0], start.elapsed().as_secs_f64())).map_err(|(_, error)| error)
}

fn compute(device: &Device, shader: Shader, layout: vk::PipelineLayout) -> VkResult<Timed> {
    let info = vk::ComputePipelineCreateInfo::default()
        .flags(CAPTURE)
        .stage(stage(device, shader, Stage::COMPUTE)?)
        .layout(layout);
    timed(|| unsafe { device.device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) })
}

struct Graphics<'a> {
    vertex: Shader<'a>,
    fragment: Shader<'a>,
    attributes: Locations,
    colours: Locations,
}

/// Four lanes of 32 bits, so that the driver can leave none out.
fn format(ty: Numeric) -> vk::Format {
    match (ty.class, ty.signed) {
        (Class::Float, _) => vk::Format::R32G32B32A32_SFLOAT,
        (_, true) => vk::Format::R32G32B32A32_SINT,
        (_, false) => vk::Format::R32G32B32A32_UINT,
    }
}

impl Graphics<'_> {
    /// With an attachment for each colour, and one for depth.
    fn render_pass(&self, device: &ash::Device, colours: u32) -> VkResult<vk::RenderPass> {
        let (layout, samples) = (vk::ImageLayout::GENERAL, vk::SampleCountFlags::TYPE_1);
        let formats = (0..colours).map(|it| format(self.colours.get(&it).copied().unwrap_or(Numeric::float(32))));
        let describe = |format| {
            vk::AttachmentDescription::default()
                .format(format)
                .samples(samples)
                .initial_layout(layout)
                .final_layout(layout)
        };
        let attachments = Vec::from_iter(formats.chain([vk::Format::D16_UNORM]).map(describe));
        let references = Vec::from_iter((0..=colours).map(|attachment| vk::AttachmentReference { attachment, layout }));
        let (colours, depth) = references.split_at(colours as usize);
        let subpasses =
            [vk::SubpassDescription::default().color_attachments(colours).depth_stencil_attachment(&depth[0])];
        unsafe {
            device.create_render_pass(
                &vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses),
                None,
            )
        }
    }

    fn create(&self, device: &Device, layout: vk::PipelineLayout) -> VkResult<Timed> {
        let stages = [stage(device, self.vertex, Stage::VERTEX)?, stage(device, self.fragment, Stage::FRAGMENT)?];
        let attribute = |(&location, &ty)| vk::VertexInputAttributeDescription {
            location,
            binding: 0,
            format: format(ty),
            offset: 16 * location,
        };
        let attributes = Vec::from_iter(self.attributes.iter().map(attribute));
        let bindings =
            [vk::VertexInputBindingDescription::default().stride(attributes.last().map_or(0, |it| it.offset + 16))];
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&bindings)
            .vertex_attribute_descriptions(&attributes);
        let colours = self.colours.keys().last().map_or(0, |last| last + 1);
        let writes = vec![
            vk::PipelineColorBlendAttachmentState::default()
                .color_write_mask(vk::ColorComponentFlags::RGBA);
            colours as usize
        ];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&writes);
        let assembly =
            vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let samples =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(true)
            .depth_write_enable(true)
            .depth_compare_op(vk::CompareOp::LESS);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .flags(CAPTURE)
            .stages(&stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&samples)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(layout)
            .render_pass(self.render_pass(&device.device, colours)?);
        timed(|| unsafe { device.device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) })
    }
}

/// Those of the first executable for a stage.
fn statistics(device: &Device, pipeline: vk::Pipeline, stage: Stage) -> VkResult<Vec<(String, f64)>> {
    use vk::PipelineExecutableStatisticFormatKHR as Format;
    let properties = ash::khr::pipeline_executable_properties::Device::new(&device.instance, &device.device);
    let executables =
        unsafe { properties.get_pipeline_executable_properties(&vk::PipelineInfoKHR::default().pipeline(pipeline)) }?;
    let Some(index) = executables.iter().position(|it| it.stages.contains(stage)) else { return Ok(Vec::new()) };
    let info = vk::PipelineExecutableInfoKHR::default().pipeline(pipeline).executable_index(index as u32);
    let all = unsafe { properties.get_pipeline_executable_statistics(&info) }?;
    let read = |it: &vk::PipelineExecutableStatisticKHR| {
        // SAFETY: the format tells which field of the union is set.
        let value = unsafe {
            match it.format {
                Format::BOOL32 => it.value.b32.into(),
                Format::INT64 => it.value.i64 as f64,
                Format::UINT64 => it.value.u64 as f64,
                _ => it.value.f64,
            }
        };
        (it.name_as_c_str().unwrap_or_default().to_string_lossy().into_owned(), value)
    };
    // A hash measures nothing.
    Ok(all
        .iter()
        .map(read)
        .filter(|(name, value)| !name.to_lowercase().contains("hash") && value.is_finite())
        .collect())
}
