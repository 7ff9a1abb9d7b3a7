#version 450
// keep: %shadows_image Binding 1$
// keep: %shadows_sampler Binding 101$
// never: OpTypePointer UniformConstant %\w+\n(.*\n)*%(albedo|shadows) =
// count: 2 OpSampledImage
layout(binding = 0) uniform sampler2D albedo;
layout(binding = 1) uniform sampler2D shadows[4];
layout(push_constant) uniform Light { int light; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

vec4 look_up(sampler2D picture) { return texture(picture, uv); }

void main() {
    colour = texture(albedo, uv) * look_up(shadows[light]);
}
