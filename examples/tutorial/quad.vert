#version 450
// The vertex shader that goes with glow.frag.
// quad.spvasm is made from this by: glslang -V quad.vert -o quad.spv && spirv-dis quad.spv -o quad.spvasm
layout(location = 0) in vec4 position;
layout(location = 0) out vec4 tint;
layout(set = 0, binding = 0) uniform Camera { mat4 view; } camera;
layout(set = 0, binding = 1) uniform Material { vec4 base; } material;

void main() {
    gl_Position = camera.view * position;
    tint = material.base;
}
