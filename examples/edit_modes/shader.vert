#version 450
// apply: --set capture=[1,0]
// expect: the same results
// keep: OpExecutionMode %main MaximallyReconvergesKHR
// keep: OpExtension "SPV_KHR_maximal_reconvergence"
// keep: OpCapability TransformFeedback
// keep: OpDecorate %uv Offset 12
// count: 2 XfbStride 20
layout(location = 0) in vec4 position;
layout(location = 0) out vec2 uv;
layout(location = 1) out vec3 normal;

void main() {
    uv = position.xy;
    normal = position.zyx;
    gl_Position = position;
}
