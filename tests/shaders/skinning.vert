#version 450
layout(binding = 0) uniform Camera { mat4 projection; mat4 view; vec4 wind; float time; };
layout(binding = 1) readonly buffer Bones { mat4 bones[]; };
layout(push_constant) uniform Draw { mat4 model; vec4 atlas; uint flags; };
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 3) in uvec4 joints;
layout(location = 4) in vec4 weights;
layout(location = 5) in uint packed_colour;
layout(location = 0) out Varyings { vec3 position; vec3 normal; vec2 uv; vec4 colour; } result;

bool has(uint bit) { return (flags & (1u << bit)) != 0u; }

mat4 skin() {
    return weights.x * bones[joints.x & 63u] + weights.y * bones[joints.y & 63u] + weights.z * bones[joints.z & 63u]
        + weights.w * bones[joints.w & 63u];
}

void sway(inout vec3 point, float height) {
    float phase = time * wind.w + point.x * 0.3 + point.z * 0.2;
    point.x += sin(phase) * wind.x * height;
    point.z += cos(phase) * wind.z * height;
}

vec4 unpack(uint word) {
    vec4 channels;
    channels.r = float(word % 256u) / 255.0;
    channels.g = float(word / 256u % 256u) / 255.0;
    channels.b = float((word >> 16) & 255u) / 255.0;
    channels.a = float((word >> 24) & 255u) / 255.0;
    return channels;
}

void main() {
    mat4 world = model;
    if (has(0u)) world = model * skin();
    vec4 point = world * vec4(position.x, position.y, position.z, 1.0);
    if (has(1u) && position.y > 0.0) sway(point.xyz, position.y);
    result.position = point.xyz / point.w;
    result.normal = normalize(transpose(inverse(mat3(world))) * normal);
    result.uv = vec2(uv.x, has(2u) ? 1.0 - uv.y : uv.y) * atlas.xy + atlas.zw;
    result.colour = unpack(packed_colour);
    gl_Position = projection * view * point;
    gl_Position.y = -gl_Position.y;
}
