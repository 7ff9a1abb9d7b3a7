#version 450
// expect: what EXPECTED does
layout(binding = 0) uniform Material { vec4 tint; } materials[3];
layout(binding = 1) uniform sampler2D pictures[8];
layout(push_constant) uniform Draw { uint material; uint picture; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

vec4 look_up(sampler2D choices[8], uint n) { return texture(choices[n], uv); }

#ifdef EXPECTED
layout(set = 7, binding = 0) buffer Feedback { uint used[]; };
#endif

void main() {
    colour = materials[material % 3].tint * look_up(pictures, picture % 8);
#ifdef EXPECTED
    used[material % 3] = 1;
    used[3 + picture % 8] = 1;
#endif
}
