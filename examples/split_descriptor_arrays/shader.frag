#version 450
// expect: what EXPECTED does
layout(push_constant) uniform Draw { uint material; uint picture; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

#ifdef EXPECTED
layout(binding = 0) buffer M0 { vec4 tint; } m0;
layout(binding = 1) buffer M1 { vec4 tint; } m1;
layout(binding = 4) uniform sampler2D p0;
layout(binding = 5) uniform sampler2D p1;
layout(binding = 6) uniform sampler2D p2;

void main() {
    colour = m1.tint * (picture % 3 == 0 ? texture(p0, uv) : picture % 3 == 1 ? texture(p1, uv) : texture(p2, uv));
    if (material % 2 == 0) m0.tint = colour; else m1.tint = colour;
}
#else
layout(binding = 0) buffer Material { vec4 tint; } materials[2];
layout(binding = 4) uniform sampler2D pictures[3];

vec4 look_up(sampler2D choices[3], uint n) { return texture(choices[n], uv); }

void main() {
    colour = materials[1].tint * look_up(pictures, picture % 3);
    materials[material % 2].tint = colour;
}
#endif
