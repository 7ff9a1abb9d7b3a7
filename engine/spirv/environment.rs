//! SPIR-V versions, and the target environments that the Khronos tools name.

use std::fmt;
use std::str::FromStr;

/// SPIR-V 1.x, by its minor number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version(pub u8);

impl Version {
    pub const LATEST: Version = Version(6);
    /// How far a module can be raised as it is, and so without being asked. Later versions drop forms that it may have.
    pub const HIGHEST_RAISE: Version = Version(3);

    pub fn word(self) -> u32 {
        0x0001_0000 | u32::from(self.0) << 8
    }

    pub fn from_word(word: u32) -> Option<Version> {
        (0..=Version::LATEST.0).map(Version).find(|version| version.word() == word)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "1.{}", self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Environment {
    pub name: &'static str,
    /// The latest version that it accepts.
    pub version: Version,
}

const ENVIRONMENTS: [(&str, u8); 27] = [
    ("spv1.0", 0),
    ("spv1.1", 1),
    ("spv1.2", 2),
    ("spv1.3", 3),
    ("spv1.4", 4),
    ("spv1.5", 5),
    ("spv1.6", 6),
    ("vulkan1.0", 0),
    ("vulkan1.1", 3),
    ("vulkan1.1spv1.4", 4),
    ("vulkan1.2", 5),
    ("vulkan1.3", 6),
    ("vulkan1.4", 6),
    ("opencl1.2", 0),
    ("opencl1.2embedded", 0),
    ("opencl2.0", 0),
    ("opencl2.0embedded", 0),
    ("opencl2.1", 0),
    ("opencl2.1embedded", 0),
    ("opencl2.2", 2),
    ("opencl2.2embedded", 2),
    ("opengl4.0", 0),
    ("opengl4.1", 0),
    ("opengl4.2", 0),
    ("opengl4.3", 0),
    ("opengl4.5", 0),
    ("webgpu0", 3),
];

impl Environment {
    pub fn universal(version: Version) -> Environment {
        Environment { name: ENVIRONMENTS[usize::from(version.0)].0, version }
    }

    pub fn names() -> [&'static str; ENVIRONMENTS.len()] {
        ENVIRONMENTS.map(|(name, _)| name)
    }

    /// Those of Vulkan that take a version. Each allows more than the one before.
    pub fn vulkans(version: Version) -> impl Iterator<Item = Environment> {
        let all = ENVIRONMENTS.iter().map(|&(name, minor)| Environment { name, version: Version(minor) });
        all.filter(move |it| it.name.starts_with("vulkan") && it.version >= version)
    }
}

impl FromStr for Environment {
    type Err = String;

    fn from_str(name: &str) -> Result<Environment, String> {
        match ENVIRONMENTS.iter().find(|entry| entry.0 == name) {
            Some(&(name, minor)) => Ok(Environment { name, version: Version(minor) }),
            None => Err(format!("the environments are {}", Environment::names().join(", "))),
        }
    }
}

/// The first version of SPIR-V that an extension's specification allows it with.
pub fn first_version(extension: &str) -> Version {
    const LATER: [(u8, &str); 5] = [
        (1, "QCOM_subgroup_size"),
        (2, "KHR_float_controls2"),
        (
            3,
            "EXT_long_vector EXT_physical_storage_buffer EXT_shader_subgroup_partitioned KHR_cooperative_matrix \
             KHR_physical_storage_buffer KHR_quad_control KHR_subgroup_rotate KHR_subgroup_uniform_control_flow \
             KHR_vulkan_memory_model NV_cooperative_matrix NV_shader_sm_builtins NV_shader_subgroup_partitioned \
             QCOM_cooperative_matrix_conversion",
        ),
        (
            4,
            "AMDX_shader_enqueue EXT_mesh_shader EXT_opacity_micromap EXT_shader_invocation_reorder \
             KHR_opacity_micromap KHR_ray_cull_mask KHR_ray_tracing KHR_ray_tracing_position_fetch \
             KHR_workgroup_memory_explicit_layout NV_cluster_acceleration_structure NV_displacement_micromap \
             NV_linear_swept_spheres NV_ray_tracing_motion_blur NV_shader_invocation_reorder QCOM_image_processing \
             QCOM_image_processing2 QCOM_image_processing3",
        ),
        (
            6,
            "ARM_cooperative_matrix_layouts NV_cooperative_matrix2 NV_cooperative_matrix_decode_vector \
             NV_cooperative_vector NV_tensor_addressing",
        ),
    ];
    let name = extension.strip_prefix("SPV_").unwrap_or(extension);
    Version(LATER.iter().find(|(_, names)| names.split(' ').any(|it| it == name)).map_or(0, |&(minor, _)| minor))
}
