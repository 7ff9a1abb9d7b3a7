#version 450
// expect: what EXPECTED does
#extension GL_EXT_nonuniform_qualifier : require
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

#ifdef EXPECTED
layout(set = 7, binding = 1) uniform sampler2D heap[];
layout(set = 7, binding = 6) readonly buffer Table { uint table[]; };
#define albedo heap[table[2]]
#define LAYER(n) heap[table[64] + n]
#else
layout(set = 0, binding = 2) uniform sampler2D albedo;
layout(set = 1, binding = 0) uniform sampler2D layers[4];
#define LAYER(n) layers[n]
#endif

vec4 look_up(sampler2D picture) { return texture(picture, uv); }

void main() { colour = look_up(albedo) * texture(LAYER(3), uv); }
