#version 450
// rules: rule clamp_samples: %texel = OpImageSampleImplicitLod(..) => GLSL.FMax(%texel, 0.0)
// keep: (%\d+) = OpImageSampleImplicitLod .*\n(%\d+) = OpExtInst %v4float %1 FMax \1 %\d+\nOpStore %colour \2
layout(binding = 0) uniform sampler2D picture;
layout(location = 0) in vec2 at;
layout(location = 0) out vec4 colour;
void main() { colour = texture(picture, at); }
