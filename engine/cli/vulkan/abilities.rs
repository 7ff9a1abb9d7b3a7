//! What a device can do.

use ash::vk;

#[derive(Default)]
pub struct Abilities {
    pub v10: vk::PhysicalDeviceFeatures,
    pub v11: vk::PhysicalDeviceVulkan11Features<'static>,
    pub v12: vk::PhysicalDeviceVulkan12Features<'static>,
    pub v13: vk::PhysicalDeviceVulkan13Features<'static>,
    pub properties: vk::PhysicalDeviceProperties,
    pub subgroups: vk::PhysicalDeviceSubgroupProperties<'static>,
    pub floats: vk::PhysicalDeviceFloatControlsProperties<'static>,
}

impl Abilities {
    /// # Safety
    /// The device is the instance's, and has Vulkan 1.2.
    pub unsafe fn of(instance: &ash::Instance, physical: vk::PhysicalDevice) -> Abilities {
        let mut it = Abilities {
            properties: unsafe { instance.get_physical_device_properties(physical) },
            ..Default::default()
        };
        let is_1_3 = it.is_1_3();
        let mut features = vk::PhysicalDeviceFeatures2::default().push_next(&mut it.v11).push_next(&mut it.v12);
        if is_1_3 {
            features = features.push_next(&mut it.v13);
        }
        let mut properties =
            vk::PhysicalDeviceProperties2::default().push_next(&mut it.subgroups).push_next(&mut it.floats);
        unsafe {
            instance.get_physical_device_features2(physical, &mut features);
            instance.get_physical_device_properties2(physical, &mut properties);
        }
        it.v10 = features.features;
        // The chain would dangle once this has moved.
        [it.v11.p_next, it.v12.p_next, it.v13.p_next, it.subgroups.p_next, it.floats.p_next] =
            [std::ptr::null_mut(); 5];
        it
    }

    pub fn is_1_3(&self) -> bool {
        self.properties.api_version >= vk::API_VERSION_1_3
    }
}
