//! What a device was created with, and so which SPIR-V it takes. `vulkan.txt` has the facts of the registry.

use std::collections::HashSet;
use std::ffi::CStr;

use ash::vk;

use crate::chain::{self, array};
use crate::needs::STAGES;

pub struct Abilities {
    /// The lesser of the program's and the device's.
    minor_version: u32,
    /// Its versions, extensions, features and properties, as the registry names them.
    names: HashSet<String>,
}

/// The rest of each line of the table that starts with these words.
fn rows<'a>(start: &str) -> impl Iterator<Item = impl Iterator<Item = &'a str>> {
    let rests = include_str!("vulkan.txt").lines().filter_map(move |line| line.strip_prefix(start)?.strip_prefix(' '));
    rests.map(|rest| rest.split(' '))
}

impl Abilities {
    /// `query` is `vkGetPhysicalDeviceProperties2`, which is only called from Vulkan 1.1 on.
    pub unsafe fn new(
        info: &vk::DeviceCreateInfo,
        minor_version: u32,
        query: impl FnOnce(&mut vk::PhysicalDeviceProperties2),
    ) -> Abilities {
        let versions = (0..=minor_version).map(|minor| format!("VK_VERSION_1_{minor}"));
        let extensions = unsafe { array(info.pp_enabled_extension_names, info.enabled_extension_count) };
        let extensions = extensions.iter().map(|&name| unsafe { CStr::from_ptr(name) }.to_string_lossy().into());
        let mut it = Abilities { minor_version, names: versions.chain(extensions).collect() };
        unsafe {
            if !info.p_enabled_features.is_null() {
                it.add_members(vk::StructureType::PHYSICAL_DEVICE_FEATURES_2, info.p_enabled_features.cast());
            }
            chain::links(info.p_next).for_each(|link| it.add_members((*link).s_type, link.add(1).cast()));
        }
        if minor_version >= 1 {
            it.add_properties(query);
        }
        it
    }

    /// Adds the members of a structure that are true.
    unsafe fn add_members(&mut self, structure: vk::StructureType, members: *const vk::Bool32) {
        for (index, name) in rows(&format!("struct {}", structure.as_raw())).flatten().enumerate() {
            if unsafe { members.add(index).read() } != vk::FALSE {
                self.names.insert(name.into());
            }
        }
    }

    fn add_properties(&mut self, query: impl FnOnce(&mut vk::PhysicalDeviceProperties2)) {
        let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
        let mut floats = vk::PhysicalDeviceFloatControlsProperties::default();
        let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroups);
        if self.allows("extension SPV_KHR_float_controls") {
            all = all.push_next(&mut floats);
        }
        query(&mut all);
        unsafe { self.add_members(floats.s_type, (&raw const floats).cast::<vk::BaseInStructure>().add(1).cast()) };
        let stages = STAGES.iter().filter(|&&(_, stage)| subgroups.supported_stages.contains(stage));
        self.names.extend(stages.map(|(model, _)| format!("subgroupSupportedStages {model}")));
        if subgroups.quad_operations_in_all_stages != vk::FALSE {
            self.names.insert("subgroupQuadOperationsInAllStages".into());
        }
        for bit in (0..32).map(|place| subgroups.supported_operations.as_raw() & 1 << place) {
            self.names.extend(rows(&format!("subgroup {bit}")).flatten().map(String::from));
        }
    }

    /// `need` is as `needs.rules` says it. What the table lacks is not allowed.
    pub fn allows(&self, need: &str) -> bool {
        match need.split_once(' ') {
            Some(("feature" | "property", name)) => self.names.contains(name),
            _ => rows(need).flatten().any(|enabler| self.names.contains(enabler)),
        }
    }

    pub fn target_env(&self) -> &'static str {
        match self.minor_version {
            0 => "vulkan1.0",
            1 if self.names.contains("VK_KHR_spirv_1_4") => "vulkan1.1spv1.4",
            1 => "vulkan1.1",
            2 => "vulkan1.2",
            3 => "vulkan1.3",
            _ => "vulkan1.4",
        }
    }
}
