//! What the C library and the Vulkan layer add. The differences are small, so the two sides take turns in one process.

use std::ffi::{CStr, CString, c_char, c_void};
use std::hint::black_box;
use std::path::Path;
use std::process::Command;
use std::ptr::{null, null_mut};
use std::time::Instant;
use std::{env, fs};

use ash::vk;
use spirv_rewrite::{Options, RuleSet};

use crate::inputs::Set;
use crate::measure::{heading, succeed};

/// The argument that makes the benchmark run `time_pipelines` and nothing else.
pub const PIPELINES: &str = "--time-pipelines";
const SHIFT: &CStr =
    c"option offset: int = 0 rule shift: OpDecorate(%v, Binding, $n) => OpDecorate(%v, Binding, $n + offset)";
const SHADER: &str = "examples/blur/blur.spvasm";

/// The median time of each job, in milliseconds. Each turn starts with another, so that none has all the warm caches.
fn race<const N: usize>(turns: usize, jobs: [&dyn Fn(); N]) -> [f64; N] {
    let mut times = [const { Vec::new() }; N];
    for side in (0..turns).flat_map(|turn| (0..N).map(move |place| (turn + place) % N)) {
        let start = Instant::now();
        jobs[side]();
        times[side].push(start.elapsed());
    }
    times.map(|mut all| all.select_nth_unstable(turns / 2).1.as_secs_f64() * 1e3)
}

/// Calls a function of the shared library, whose handles are all pointers and whose statuses are numbers.
macro_rules! call {
    ($library:expr, $name:literal, $($argument:expr => $ty:ty),* ; $result:ty) => {{
        let function = libc::dlsym($library, $name.as_ptr());
        std::mem::transmute::<*mut c_void, extern "C" fn($($ty),*) -> $result>(function)($($argument),*)
    }};
}

fn calls(sets: &[&Set], dist: &Path) {
    type Handle = *mut c_void;
    type Apply = extern "C" fn(Handle, Handle, *const u32, usize, *mut Handle) -> i32;
    let rules = RuleSet::builder().text("shift", &SHIFT.to_string_lossy()).path("builtin:opt").strict(true);
    let (rules, options) = (rules.build().expect("they compile"), Options::new().set("offset", 8));
    let path = CString::new(format!("{}/lib/libspirv_rewrite.so", dist.display())).expect("it is a path");
    let mut c_rules = null_mut();
    // SAFETY: these are the types of `spirv_rewrite.h`.
    let (apply, free) = unsafe {
        let library = libc::dlopen(path.as_ptr(), libc::RTLD_NOW);
        assert!(!library.is_null(), "{path:?} can't be loaded");
        let builder = call!(library, c"spirv_rewrite_builder_new", ; Handle);
        call!(library, c"spirv_rewrite_builder_text", builder => Handle, c"shift".as_ptr() => *const c_char,
            SHIFT.as_ptr() => *const c_char; i32);
        call!(library, c"spirv_rewrite_builder_path", builder => Handle, c"builtin:opt".as_ptr() => *const c_char; i32);
        call!(library, c"spirv_rewrite_build", builder => Handle, null() => *const c_void, &mut c_rules => *mut Handle,
            null_mut() => *mut Handle; i32);
        let [apply, free] =
            [c"spirv_rewrite_apply", c"spirv_rewrite_result_free"].map(|it| libc::dlsym(library, it.as_ptr()));
        (std::mem::transmute::<Handle, Apply>(apply), std::mem::transmute::<Handle, extern "C" fn(Handle)>(free))
    };

    heading(
        "shaders",
        "mean call in Rust, ms | through C | times as long | with an option for the call | times as long",
    );
    for Set { name, modules, .. } in sets {
        let mut sums = [0.0; 4];
        for module in modules {
            let words = ash::util::read_spv(&mut fs::File::open(module).expect("it is there")).expect("it is a module");
            let in_c = || {
                let mut result = null_mut();
                assert_eq!(apply(c_rules, null_mut(), words.as_ptr(), words.len() * 4, &mut result), 0);
                free(result);
            };
            let in_rust = |rules: &RuleSet| drop(black_box(rules.apply(&words).expect("it is rewritten")));
            let plain = || in_rust(&rules);
            let with_option = || in_rust(&rules.with(&options).expect("it is one"));
            let times = [race(15, [&plain, &in_c]), race(15, [&plain, &with_option])];
            sums.iter_mut().zip(times.as_flattened()).for_each(|(sum, time)| *sum += time / modules.len() as f64);
        }
        let [rust, c, without, with] = sums;
        println!("| {name} | {rust:.3} | {c:.3} | {:.3} | {with:.3} | {:.2} |", c / rust, with / without);
    }
}

/// Gives a job that creates and destroys a shader module and its pipeline, on a device of its own.
unsafe fn pipeline_job(
    entry: &ash::Entry,
    layers: &[*const c_char],
    words: Vec<u32>,
) -> ash::prelude::VkResult<impl Fn() + use<>> {
    unsafe {
        let instance = entry.create_instance(&vk::InstanceCreateInfo::default().enabled_layer_names(layers), None)?;
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
        let device = instance.create_device(instance.enumerate_physical_devices()?[0], &info, None)?;
        let stage = vk::ShaderStageFlags::COMPUTE;
        let buffer = vk::DescriptorSetLayoutBinding::default().descriptor_type(vk::DescriptorType::STORAGE_BUFFER);
        let bindings = [0, 1].map(|binding| buffer.binding(binding).descriptor_count(1).stage_flags(stage));
        let sets = [device
            .create_descriptor_set_layout(&vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings), None)?];
        let ranges = [vk::PushConstantRange::default().stage_flags(stage).size(12)];
        let layout = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&ranges);
        let layout = device.create_pipeline_layout(&layout, None)?;
        Ok(move || {
            let module = device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None);
            let shader = vk::PipelineShaderStageCreateInfo::default().stage(stage).name(c"main");
            let shader = shader.module(module.expect("the driver takes it"));
            let info = vk::ComputePipelineCreateInfo::default().stage(shader).layout(layout);
            let pipelines = device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            device.destroy_pipeline(pipelines.expect("the driver takes it")[0], None);
            device.destroy_shader_module(shader.module, None);
        })
    }
}

/// The layer reads its settings once, so each row is a process.
pub fn time_pipelines() {
    let text = fs::read_to_string(SHADER).expect("the example is there");
    let words = spirv_rewrite::assemble(&text, Some("vulkan1.0")).expect("the example is a module");
    // SAFETY: the library is the Vulkan loader, and the jobs have the layout of the shader.
    let entry = unsafe { ash::Entry::load() }.expect("Vulkan is installed");
    let [plain, layered] = [&[][..], &[c"VK_LAYER_SPIRV_rewrite".as_ptr()]]
        .map(|layers| unsafe { pipeline_job(&entry, layers, words.clone()) }.expect("Vulkan has the layer"));
    let [plain, layered] = race(2000, [&plain, &layered]);
    println!("{plain:.3} | {layered:.3} | {:.3}", layered / plain);
}

pub fn tables(sets: &[&Set], dist: &Path) {
    calls(sets, dist);
    heading("the layer's rules", "a pipeline with no layer, ms | with it | times as long");
    for (name, rules) in
        [("none", ""), ("none that match", "examples/force_invariance"), ("`builtin:opt`", "builtin:opt")]
    {
        let mut command = Command::new(env::current_exe().expect("it has a path"));
        command.arg(PIPELINES).env("REWRITE_LAYER_RULES", rules).env("MESA_SHADER_CACHE_DISABLE", "true");
        let figures = succeed(command.env("VK_ADD_LAYER_PATH", dist.join("share/vulkan/explicit_layer.d")));
        println!("| {name} | {} |", figures.trim());
    }
}
