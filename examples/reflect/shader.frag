#version 450
// expect: unchanged
layout(constant_id = 3) const int taps = -2;
layout(set = 1, binding = 2) uniform sampler2D pictures[4];
layout(binding = 0) buffer Lights { mat3 basis; vec4 colours[]; } lights;
layout(push_constant) uniform Draw { layout(offset = 16) vec3 tint; layout(row_major) mat2x4 warp; };
layout(location = 1, component = 2) in vec2 uv;
layout(location = 0) out vec4 colour;

void main() { colour = texture(pictures[1], uv) * lights.colours[taps + 2] + warp * tint.xy * gl_FragCoord.z; }
