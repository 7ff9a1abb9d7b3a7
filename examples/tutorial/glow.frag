#version 450
// Writes a colour, and a second one for a bloom pass. `pow` may give a NaN for a negative base.
// glow.spvasm is made from this by: glslang -V glow.frag -o glow.spv && spirv-dis glow.spv -o glow.spvasm
layout(location = 0) in vec4 tint;
layout(location = 0) out vec4 colour;
layout(location = 1) out vec4 glow;
layout(push_constant) uniform Settings { vec4 gamma; } settings;

void main() {
    colour = pow(tint, settings.gamma);
    glow = tint * 0.25;
}
