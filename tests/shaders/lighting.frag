#version 450
struct Light { vec4 position; vec4 colour; vec3 direction; float cone; mat4 to_shadow; };
struct Surface { vec3 albedo; vec3 normal; float roughness; float metalness; float occlusion; };
layout(binding = 0) uniform Scene { Light lights[8]; vec3 eye; int light_count; vec4 fog; float exposure; };
layout(binding = 1) uniform sampler2D albedo_map;
layout(binding = 2) uniform sampler2D normal_map;
layout(binding = 3) uniform sampler2D finish_map;
layout(binding = 4) uniform sampler2DArrayShadow shadows;
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 tangent;
layout(location = 3) in vec2 uv;
layout(location = 0) out vec4 colour;

const float PI = 3.14159265;

float saturate(float x) { return clamp(x, 0.0, 1.0); }
vec3 linear(vec3 stored) { return pow(stored, vec3(2.2)); }

vec3 bumped() {
    vec3 n = normalize(normal), t = normalize(tangent.xyz - n * dot(n, tangent.xyz));
    vec3 local = texture(normal_map, uv).xyz * 2.0 - 1.0;
    return normalize(mat3(t, cross(n, t) * tangent.w, n) * local);
}

float facets(float cosine, float roughness) {
    float a = roughness * roughness;
    float d = cosine * cosine * (a * a - 1.0) + 1.0;
    return a * a / (PI * d * d);
}

float masking(float cosine, float roughness) {
    float k = (roughness + 1.0) * (roughness + 1.0) / 8.0;
    return cosine / (cosine * (1.0 - k) + k);
}

vec3 reflectance(float cosine, vec3 head_on) { return head_on + (1.0 - head_on) * pow(1.0 - cosine, 5.0); }

float visibility(int index) {
    vec4 at = lights[index].to_shadow * vec4(position, 1.0);
    at.xyz /= at.w;
    if (at.z > 1.0 || at.z < 0.0) return 1.0;
    float sum = 0.0;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++)
            sum += texture(shadows, vec4(at.xy * 0.5 + 0.5 + vec2(x, y) / 1024.0, index, at.z));
    return sum / 9.0;
}

vec3 shade(Surface surface, vec3 view, int index) {
    vec3 offset = lights[index].position.xyz - position, l = normalize(offset), h = normalize(l + view);
    float nl = saturate(dot(surface.normal, l)), nv = saturate(dot(surface.normal, view));
    float strength = lights[index].colour.a / (1.0 + dot(offset, offset));
    if (lights[index].cone > 0.0) strength *= saturate(dot(-l, lights[index].direction) - lights[index].cone);
    vec3 f = reflectance(saturate(dot(h, view)), mix(vec3(0.04), surface.albedo, surface.metalness));
    vec3 gloss = f * facets(saturate(dot(surface.normal, h)), surface.roughness) * masking(nl, surface.roughness)
        * masking(nv, surface.roughness) / max(4.0 * nl * nv, 0.001);
    vec3 matte = (1.0 - f) * (1.0 - surface.metalness) * surface.albedo / PI;
    return (matte + gloss) * lights[index].colour.rgb * strength * nl * visibility(index);
}

void main() {
    vec4 base = texture(albedo_map, uv), finish = texture(finish_map, uv);
    if (base.a < 0.1) discard;
    Surface surface;
    surface.albedo = linear(abs(base.rgb));
    surface.normal = bumped();
    surface.roughness = max(finish.g, 0.05);
    surface.metalness = finish.b;
    surface.occlusion = finish.r;
    vec3 view = normalize(eye - position), sum = surface.albedo * 0.03 * surface.occlusion;
    for (int i = 0; i < min(light_count, 8); i++) sum += shade(surface, view, i);
    sum = mix(linear(abs(fog.rgb)), sum, saturate(exp(-fog.a * length(eye - position))));
    colour.rgb = sum * exposure / (1.0 + abs(sum * exposure));
    colour.a = base.a;
}
