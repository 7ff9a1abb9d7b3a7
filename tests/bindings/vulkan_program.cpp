// vulkan_program WAY MINOR_VERSION FEATURE MODULE...: gives each module to Vulkan in one way. It runs a compute shader,
// and prints the first words of its buffers at the bindings 0 and 1. Of other stages it only makes a pipeline.
//
// WAY is module, inline, object, graphics, library, rays or deferred. FEATURE is none, int64, float16 or stores.

#include <vulkan/vulkan.h>

#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#define TYPE(name) VK_STRUCTURE_TYPE_##name
#define EXTENSION(name) reinterpret_cast<PFN_##name>(vkGetDeviceProcAddr(device, #name))
#define CALL(call) \
    if (VkResult result = (call); result != VK_SUCCESS) { \
        std::fprintf(stderr, "%s gave %d\n", #call, result); \
        std::exit(1); \
    }

namespace {

using Words = std::vector<uint32_t>;

constexpr VkDeviceSize STRIDE = 256;

std::string way, feature;
VkInstance instance;
VkDevice device;
VkBuffer buffer;
VkDeviceMemory memory;
uint32_t *contents;
VkDescriptorSetLayout set_layout;
VkPipelineLayout layout;
VkDescriptorPool descriptor_pool;
VkDescriptorSet set;
VkCommandPool command_pool;

void create_device(uint32_t minor_version) {
    VkApplicationInfo application{TYPE(APPLICATION_INFO)};
    application.apiVersion = VK_MAKE_API_VERSION(0, 1, minor_version, 0);
    VkInstanceCreateInfo instance_info{TYPE(INSTANCE_CREATE_INFO), nullptr, 0, minor_version ? &application : nullptr};
    CALL(vkCreateInstance(&instance_info, nullptr, &instance));
    uint32_t count = 1;
    VkPhysicalDevice physical;
    CALL(vkEnumeratePhysicalDevices(instance, &count, &physical));

    VkPhysicalDeviceFeatures features{};
    features.shaderInt64 = feature == "int64";
    features.fragmentStoresAndAtomics = feature == "stores";
    VkPhysicalDeviceShaderFloat16Int8Features halves{TYPE(PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES), nullptr, true};
    VkPhysicalDeviceDynamicRenderingFeatures rendering{TYPE(PHYSICAL_DEVICE_DYNAMIC_RENDERING_FEATURES), nullptr, true};
    VkPhysicalDeviceVulkan14Features core{TYPE(PHYSICAL_DEVICE_VULKAN_1_4_FEATURES), &rendering};
    core.maintenance5 = core.pipelineRobustness = true;
    VkPhysicalDeviceShaderObjectFeaturesEXT objects{TYPE(PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT), &core, true};
    VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT libraries{
        TYPE(PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT), &objects, true};
    VkPhysicalDeviceRayTracingPipelineFeaturesKHR rays{
        TYPE(PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR), &libraries, true};
    const char *extensions[] = {"VK_EXT_shader_object",          "VK_EXT_graphics_pipeline_library",
                                "VK_KHR_pipeline_library",       "VK_KHR_ray_tracing_pipeline",
                                "VK_KHR_acceleration_structure", "VK_KHR_deferred_host_operations"};
    float priority = 1;
    VkDeviceQueueCreateInfo queue{TYPE(DEVICE_QUEUE_CREATE_INFO), nullptr, 0, 0, 1, &priority};
    VkDeviceCreateInfo info{TYPE(DEVICE_CREATE_INFO), feature == "float16" ? &halves : nullptr, 0, 1, &queue};
    info.pEnabledFeatures = &features;
    if (way != "module") {
        info.pNext = &rays;
        info.enabledExtensionCount = std::size(extensions);
        info.ppEnabledExtensionNames = extensions;
    }
    CALL(vkCreateDevice(physical, &info, nullptr, &device));
    if (way == "module" && EXTENSION(vkCreateShadersEXT)) CALL(VK_ERROR_EXTENSION_NOT_PRESENT);
}

// Storage buffers at the bindings 0 and 1, and one at 2 that only vertex shaders see.
void create_resources() {
    VkBufferCreateInfo buffer_info{
        TYPE(BUFFER_CREATE_INFO), nullptr, 0, 2 * STRIDE, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
    CALL(vkCreateBuffer(device, &buffer_info, nullptr, &buffer));
    VkMemoryAllocateInfo allocation{TYPE(MEMORY_ALLOCATE_INFO), nullptr, 2 * STRIDE, 0};
    CALL(vkAllocateMemory(device, &allocation, nullptr, &memory));
    CALL(vkBindBufferMemory(device, buffer, memory, 0));
    CALL(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, reinterpret_cast<void **>(&contents)));

    const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    VkDescriptorSetLayoutBinding bindings[] = {
        {0, type, 1, VK_SHADER_STAGE_ALL}, {1, type, 1, VK_SHADER_STAGE_ALL}, {2, type, 1, VK_SHADER_STAGE_VERTEX_BIT}};
    VkDescriptorSetLayoutCreateInfo set_info{TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), nullptr, 0, 3, bindings};
    CALL(vkCreateDescriptorSetLayout(device, &set_info, nullptr, &set_layout));
    VkPipelineLayoutCreateInfo layout_info{TYPE(PIPELINE_LAYOUT_CREATE_INFO), nullptr, 0, 1, &set_layout};
    CALL(vkCreatePipelineLayout(device, &layout_info, nullptr, &layout));

    VkDescriptorPoolSize size{type, 3};
    VkDescriptorPoolCreateInfo pool_info{TYPE(DESCRIPTOR_POOL_CREATE_INFO), nullptr, 0, 1, 1, &size};
    CALL(vkCreateDescriptorPool(device, &pool_info, nullptr, &descriptor_pool));
    VkDescriptorSetAllocateInfo wanted{TYPE(DESCRIPTOR_SET_ALLOCATE_INFO), nullptr, descriptor_pool, 1, &set_layout};
    CALL(vkAllocateDescriptorSets(device, &wanted, &set));
    VkDescriptorBufferInfo parts[] = {{buffer, 0, STRIDE}, {buffer, STRIDE, STRIDE}};
    VkWriteDescriptorSet write{TYPE(WRITE_DESCRIPTOR_SET), nullptr, set, 0, 0, 2, type, nullptr, parts};
    vkUpdateDescriptorSets(device, 1, &write, 0, nullptr);
    VkCommandPoolCreateInfo commands_info{TYPE(COMMAND_POOL_CREATE_INFO)};
    CALL(vkCreateCommandPool(device, &commands_info, nullptr, &command_pool));
}

void dispatch(VkPipeline pipeline, VkShaderEXT object) {
    contents[0] = 20;
    contents[STRIDE / 4] = 50;
    VkCommandBufferAllocateInfo wanted{TYPE(COMMAND_BUFFER_ALLOCATE_INFO), nullptr, command_pool, {}, 1};
    VkCommandBuffer commands;
    CALL(vkAllocateCommandBuffers(device, &wanted, &commands));
    VkCommandBufferBeginInfo begin{TYPE(COMMAND_BUFFER_BEGIN_INFO)};
    CALL(vkBeginCommandBuffer(commands, &begin));
    const VkShaderStageFlagBits stage = VK_SHADER_STAGE_COMPUTE_BIT;
    if (object) EXTENSION(vkCmdBindShadersEXT)(commands, 1, &stage, &object);
    if (pipeline) vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, nullptr);
    vkCmdDispatch(commands, 1, 1, 1);
    CALL(vkEndCommandBuffer(commands));
    VkQueue queue;
    vkGetDeviceQueue(device, 0, 0, &queue);
    VkSubmitInfo submission{TYPE(SUBMIT_INFO), nullptr, 0, nullptr, nullptr, 1, &commands};
    CALL(vkQueueSubmit(queue, 1, &submission, VK_NULL_HANDLE));
    CALL(vkQueueWaitIdle(queue));
    std::printf("%u %u\n", contents[0], contents[STRIDE / 4]);
}

VkPipeline graphics_pipeline(VkPipelineShaderStageCreateInfo stage) {
    VkPipelineRenderingCreateInfo rendering{TYPE(PIPELINE_RENDERING_CREATE_INFO)};
    VkGraphicsPipelineLibraryCreateInfoEXT part{TYPE(GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT), &rendering,
                                                VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT};
    VkPipelineVertexInputStateCreateInfo input{TYPE(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO)};
    VkPipelineInputAssemblyStateCreateInfo assembly{TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO)};
    assembly.topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
    VkPipelineRasterizationStateCreateInfo raster{
        TYPE(PIPELINE_RASTERIZATION_STATE_CREATE_INFO), nullptr, 0, false, true};
    raster.lineWidth = 1;
    VkPipelineDepthStencilStateCreateInfo depth{TYPE(PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO)};
    VkGraphicsPipelineCreateInfo info{TYPE(GRAPHICS_PIPELINE_CREATE_INFO), &rendering, 0, 1, &stage, &input, &assembly};
    info.layout = layout;
    if (way == "library") {
        info.pNext = &part;
        info.flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
        info.pDepthStencilState = &depth;
    } else {
        info.pRasterizationState = &raster;
    }
    stage.stage = way == "library" ? VK_SHADER_STAGE_FRAGMENT_BIT : VK_SHADER_STAGE_VERTEX_BIT;
    VkPipeline pipeline;
    CALL(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
    return pipeline;
}

VkPipeline ray_pipeline(VkPipelineShaderStageCreateInfo stage) {
    stage.stage = VK_SHADER_STAGE_RAYGEN_BIT_KHR;
    const uint32_t unused = VK_SHADER_UNUSED_KHR;
    VkRayTracingShaderGroupCreateInfoKHR group{
        TYPE(RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR), nullptr, {}, 0, unused, unused, unused};
    VkRayTracingPipelineCreateInfoKHR info{
        TYPE(RAY_TRACING_PIPELINE_CREATE_INFO_KHR), nullptr, 0, 1, &stage, 1, &group};
    info.layout = layout;
    VkDeferredOperationKHR deferral = VK_NULL_HANDLE;
    if (way == "deferred") CALL(EXTENSION(vkCreateDeferredOperationKHR)(device, nullptr, &deferral));
    VkPipeline pipeline;
    VkResult made = EXTENSION(vkCreateRayTracingPipelinesKHR)(device, deferral, {}, 1, &info, nullptr, &pipeline);
    CALL(deferral && made == VK_OPERATION_NOT_DEFERRED_KHR ? VK_SUCCESS : made);
    EXTENSION(vkDestroyDeferredOperationKHR)(device, deferral, nullptr);
    return pipeline;
}

void use_as_object(const Words &code) {
    VkShaderCreateInfoEXT info{TYPE(SHADER_CREATE_INFO_EXT), nullptr, 0, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                               VK_SHADER_CODE_TYPE_SPIRV_EXT, code.size() * 4, code.data(), "main", 1, &set_layout};
    VkShaderEXT object;
    CALL(EXTENSION(vkCreateShadersEXT)(device, 1, &info, nullptr, &object));
    dispatch(VK_NULL_HANDLE, object);
    EXTENSION(vkDestroyShaderEXT)(device, object, nullptr);
}

void use_in_pipeline(const Words &code) {
    VkShaderModuleCreateInfo module{TYPE(SHADER_MODULE_CREATE_INFO), nullptr, 0, code.size() * 4, code.data()};
    // The code is not the first in its chain.
    VkPipelineRobustnessCreateInfo robustness{TYPE(PIPELINE_ROBUSTNESS_CREATE_INFO), &module};
    VkPipelineShaderStageCreateInfo stage{
        TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), &robustness, 0, VK_SHADER_STAGE_COMPUTE_BIT, VK_NULL_HANDLE, "main"};
    if (way == "module") {
        stage.pNext = nullptr;
        CALL(vkCreateShaderModule(device, &module, nullptr, &stage.module));
    }
    VkPipeline pipeline;
    if (way == "graphics" || way == "library") {
        pipeline = graphics_pipeline(stage);
    } else if (way == "rays" || way == "deferred") {
        pipeline = ray_pipeline(stage);
    } else {
        VkComputePipelineCreateInfo info{TYPE(COMPUTE_PIPELINE_CREATE_INFO), nullptr, 0, stage, layout};
        CALL(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
        dispatch(pipeline, VK_NULL_HANDLE);
    }
    if (robustness.pNext != &module || module.pCode != code.data()) CALL(VK_ERROR_MEMORY_MAP_FAILED);
    vkDestroyPipeline(device, pipeline, nullptr);
    vkDestroyShaderModule(device, stage.module, nullptr);
}

} // namespace

int main(int count, char **arguments) {
    way = arguments[1];
    feature = arguments[3];
    // What the layer says once, it says once in a process.
    for (const char *path : std::vector(arguments + 4, arguments + count)) {
        Words code(std::filesystem::file_size(path) / 4);
        std::ifstream(path, std::ios::binary).read(reinterpret_cast<char *>(code.data()), code.size() * 4);
        create_device(std::stoi(arguments[2]));
        create_resources();
        way == "object" ? use_as_object(code) : use_in_pipeline(code);
        vkDestroyCommandPool(device, command_pool, nullptr);
        vkDestroyDescriptorPool(device, descriptor_pool, nullptr);
        vkDestroyPipelineLayout(device, layout, nullptr);
        vkDestroyDescriptorSetLayout(device, set_layout, nullptr);
        vkDestroyBuffer(device, buffer, nullptr);
        vkFreeMemory(device, memory, nullptr);
        vkDestroyDevice(device, nullptr);
        vkDestroyInstance(instance, nullptr);
    }
}
