#version 460
// A deferred shading pass with every feature behind a specialisation constant, as an engine or an emulator has one.

layout(local_size_x = 4) in;

layout(constant_id = 0) const int ALBEDO_SOURCE = 0;  // 0 to 5
layout(constant_id = 1) const uint STAGE_COUNT = 1;  // 0 to 4
layout(constant_id = 2) const uint STAGE_OPERATIONS = 0;  // any: four bits for each stage
layout(constant_id = 3) const uint STAGE_SOURCES = 0;  // any: eight bits for each stage
layout(constant_id = 4) const bool HAS_NORMAL_MAP = false;
layout(constant_id = 5) const bool HAS_PARALLAX = false;
layout(constant_id = 6) const int LIGHT_COUNT = 1;  // 0 to 4
layout(constant_id = 7) const int LIGHT_KIND = 0;  // 0 to 3
layout(constant_id = 8) const int DIFFUSE_MODEL = 0;  // 0 to 4
layout(constant_id = 9) const int SPECULAR_MODEL = 0;  // 0 to 4
layout(constant_id = 10) const int SHADOW_FILTER = 0;  // 0 to 3
layout(constant_id = 11) const uint LAYERS = 0;  // 0 to 15: a bit each for clear coat, sheen, rim and emission
layout(constant_id = 12) const int FOG_MODE = 0;  // 0 to 4
layout(constant_id = 13) const int TONE_MAP = 0;  // 0 to 5
layout(constant_id = 14) const int ALPHA_TEST = 0;  // 0 to 7
layout(constant_id = 15) const float ALPHA_REFERENCE = 0.5;
layout(constant_id = 16) const int BLEND_MODE = 0;  // 0 to 7
layout(constant_id = 17) const int WRAP_MODE = 0;  // 0 to 3
layout(constant_id = 18) const bool IS_BILINEAR = false;
layout(constant_id = 19) const int TEXEL_FORMAT = 0;  // 0 to 4
layout(constant_id = 20) const float EXPOSURE = 1.0;
layout(constant_id = 21) const bool DITHERS = false;
layout(constant_id = 22) const int OUTPUT_CURVE = 0;  // 0 to 2
layout(constant_id = 23) const int HISTORY = 1;  // 1 to 4

const bool IS_LIT = LIGHT_COUNT > 0 && (DIFFUSE_MODEL != 4 || SPECULAR_MODEL != 4);
const int SIDE = 4;
const float PI = 3.14159265;

struct Light { vec4 position, direction, colour, shape; };
struct Texel { vec4 position, normal, tangent, colour; };

layout(binding = 0) uniform Frame {
    mat4 to_shadow;
    vec4 eye, tint, ambient, fog_colour, fog, material, registers[4];
    Light lights[4];
} frame;
layout(binding = 1) readonly buffer Geometry { Texel geometry[4]; };
layout(binding = 2) readonly buffer Textures { uint texels[4 * SIDE * SIDE]; };
layout(binding = 3) buffer Target { vec4 target[4]; };

struct Sampling { int wrap, format; bool is_bilinear; };
struct Stage { uint operation, first, second; };
struct Surface {
    vec3 position, normal, view, albedo, emission;
    float alpha, roughness, metalness;
    uint layers;
    Sampling sampling;
};

float saturate(float x) { return clamp(x, 0.0, 1.0); }
float luminance(vec3 colour) { return dot(colour, vec3(0.2126, 0.7152, 0.0722)); }
float fifth(float x) { float square = x * x; return square * square * x; }
uint bits(uint word, uint first, uint count) { return (word >> first) & ((1u << count) - 1u); }
bool has_layer(Surface surface, uint layer) { return bits(surface.layers, layer, 1u) != 0u; }

uint scramble(uint seed) {
    seed = (seed ^ (seed >> 16)) * 0x7feb352du;
    seed = (seed ^ (seed >> 15)) * 0x846ca68bu;
    return seed ^ (seed >> 16);
}

float noise(ivec2 cell) { return float(scramble(uint(cell.x) + scramble(uint(cell.y))) >> 8) / 16777216.0; }

ivec2 cell_of(vec2 place) { return ivec2(floor(clamp(place, -64.0, 64.0))); }

int wrap(int at, int mode) {
    switch (mode) {
    case 0: return at & (SIDE - 1);
    case 1: return clamp(at, 0, SIDE - 1);
    case 2: { int folded = at & (2 * SIDE - 1); return folded < SIDE ? folded : 2 * SIDE - 1 - folded; }
    default: return min(abs(at), SIDE - 1);
    }
}

vec4 decode(uint word, int format) {
    if (format == 0) return unpackUnorm4x8(word);
    if (format == 1) return vec4(vec3(bits(word, 11u, 5u), bits(word, 5u, 6u), bits(word, 0u, 5u)) / vec3(31, 63, 31), 1);
    if (format == 2) return vec4(bits(word, 11u, 5u), bits(word, 6u, 5u), bits(word, 1u, 5u), 31u * (word & 1u)) / 31.0;
    if (format == 3) return vec4(vec3(bits(word, 8u, 8u)), bits(word, 0u, 8u)) / 255.0;
    vec3 yuv = vec3(bits(word, 0u, 8u), bits(word, 8u, 8u), bits(word, 16u, 8u)) / 255.0 - vec3(0, 0.5, 0.5);
    return vec4(yuv.x + 1.402 * yuv.z, yuv.x - 0.344 * yuv.y - 0.714 * yuv.z, yuv.x + 1.772 * yuv.y, 1);
}

vec4 fetch(int image, ivec2 at, Sampling how) {
    return decode(texels[(image * SIDE + wrap(at.y, how.wrap)) * SIDE + wrap(at.x, how.wrap)], how.format);
}

vec4 look_up(int image, vec2 uv, Sampling how) {
    vec2 place = uv * float(SIDE);
    if (!how.is_bilinear) return fetch(image, cell_of(place), how);
    ivec2 at = cell_of(place - 0.5);
    vec2 weight = fract(place - 0.5);
    vec4 top = mix(fetch(image, at, how), fetch(image, at + ivec2(1, 0), how), weight.x);
    vec4 bottom = mix(fetch(image, at + ivec2(0, 1), how), fetch(image, at + ivec2(1, 1), how), weight.x);
    return mix(top, bottom, weight.y);
}

vec2 parallax(vec2 uv, vec3 view, Sampling how) {
    vec2 stride = view.xy * 0.01;
    for (float depth = 0.0; depth < 1.0; depth += 0.25) {
        if (look_up(2, uv, how).r < depth) return uv;
        uv -= stride;
    }
    return uv;
}

vec4 base_colour(Texel texel, vec2 uv, Surface surface) {
    switch (ALBEDO_SOURCE) {
    case 0: return texel.colour;
    case 1: return frame.tint;
    case 2: return look_up(0, uv, surface.sampling);
    case 3: { ivec2 cell = cell_of(uv * 8.0); return ((cell.x ^ cell.y) & 1) == 0 ? frame.tint : texel.colour; }
    case 4: {
        float sum = 0.0, weight = 0.5;
        for (int octave = 0; octave < 3; octave++) {
            sum += weight * noise(cell_of(uv * float(2 << octave)));
            weight *= 0.5;
        }
        return mix(frame.tint, texel.colour, sum);
    }
    default: {
        vec3 weights = abs(surface.normal), at = surface.position;
        return weights.x * look_up(0, at.yz, surface.sampling) + weights.y * look_up(0, at.zx, surface.sampling)
            + weights.z * look_up(0, at.xy, surface.sampling);
    }
    }
}

vec4 source(uint which, vec4 previous, Texel texel, vec2 uv, Sampling how) {
    vec4 colour;
    switch (which & 7u) {
    case 0: colour = previous; break;
    case 1: colour = texel.colour; break;
    case 2: colour = look_up(1, uv, how); break;
    case 3: colour = frame.tint; break;
    case 4: colour = previous.aaaa; break;
    case 5: colour = vec4(noise(cell_of(uv * 64.0))); break;
    default: colour = frame.registers[which & 3u];
    }
    return (which & 8u) != 0u ? 1.0 - colour : colour;
}

vec4 combine(uint operation, vec4 a, vec4 b, vec4 previous) {
    vec4 result = a;
    switch (operation & 7u) {
    case 1: result = a * b; break;
    case 2: result = a + b; break;
    case 3: result = a + b - 0.5; break;
    case 4: result = a - b; break;
    case 5: result = mix(a, b, previous.a); break;
    case 6: result = vec4(4.0 * dot(a.rgb - 0.5, b.rgb - 0.5)); break;
    case 7: result = previous + mix(vec4(0), a, greaterThan(a, b)); break;
    }
    return (operation & 8u) != 0u ? clamp(result, 0.0, 1.0) : result;
}

Stage stage_at(uint index) {
    return Stage(bits(STAGE_OPERATIONS, 4u * index, 4u), bits(STAGE_SOURCES, 8u * index, 4u),
        bits(STAGE_SOURCES, 8u * index + 4u, 4u));
}

void perturb(inout Surface surface, Texel texel, vec2 uv) {
    vec3 bump = look_up(3, uv, surface.sampling).xyz * 2.0 - 1.0;
    vec3 bitangent = cross(surface.normal, texel.tangent.xyz) * texel.tangent.w;
    surface.normal = normalize(mat3(texel.tangent.xyz, bitangent, surface.normal) * bump);
}

float diffuse(Surface surface, vec3 to_light) {
    float facing = dot(surface.normal, to_light), seen = saturate(dot(surface.normal, surface.view));
    if (DIFFUSE_MODEL == 0) return saturate(facing);
    if (DIFFUSE_MODEL == 1) return saturate((facing + surface.roughness) / (1.0 + surface.roughness * surface.roughness));
    if (DIFFUSE_MODEL == 2) {
        float slope = saturate(dot(to_light, normalize(to_light + surface.view)));
        float grazing = 2.0 * surface.roughness * slope * slope - 0.5;
        return saturate(facing) * (1.0 + grazing * fifth(1.0 - saturate(facing))) * (1.0 + grazing * fifth(1.0 - seen));
    }
    if (DIFFUSE_MODEL == 3) return floor(saturate(facing) * 3.0 + 0.5) / 3.0;
    return 0.0;
}

float distribution(float aligned, float roughness) {
    float square = roughness * roughness, spread = aligned * aligned * (square * square - 1.0) + 1.0;
    return square * square / max(PI * spread * spread, 1e-4);
}

float visibility(float facing, float seen, float roughness) {
    return 0.5 / max(mix(2.0 * facing * seen, facing + seen, roughness * roughness), 1e-4);
}

vec3 specular(Surface surface, vec3 to_light) {
    vec3 halfway = normalize(to_light + surface.view), base = mix(vec3(0.04), surface.albedo, surface.metalness);
    float aligned = saturate(dot(surface.normal, halfway)), facing = saturate(dot(surface.normal, to_light));
    float seen = saturate(dot(surface.normal, surface.view)), sharpness = 1.0 + 127.0 * (1.0 - surface.roughness);
    switch (SPECULAR_MODEL) {
    case 0: return base * pow(max(aligned, 1e-3), sharpness);
    case 1: return base * pow(max(dot(reflect(-to_light, surface.normal), surface.view), 1e-3), sharpness);
    case 2: {
        vec3 fresnel = base + (1.0 - base) * fifth(1.0 - saturate(dot(to_light, halfway)));
        return fresnel * distribution(aligned, surface.roughness) * visibility(facing, seen, surface.roughness) * facing;
    }
    case 3: return base * step(1.0 - 0.1 * surface.roughness, aligned);
    }
    return vec3(0);
}

float is_nearer(vec3 place, vec2 offset) { return step(place.z, fetch(2, cell_of(place.xy + offset), Sampling(1, 3, false)).a); }

float shadow(vec3 position) {
    if (SHADOW_FILTER == 0) return 1.0;
    vec3 place = (frame.to_shadow * vec4(position, 1)).xyz;
    if (SHADOW_FILTER == 1) return is_nearer(place, vec2(0));
    float sum = 0.0;
    if (SHADOW_FILTER == 2) {
        for (int y = -1; y <= 1; y++)
            for (int x = -1; x <= 1; x++) sum += is_nearer(place, vec2(x, y));
        return sum / 9.0;
    }
    const vec2 disc[4] = vec2[](vec2(-0.9, -0.4), vec2(0.9, -0.8), vec2(-0.1, -0.9), vec2(0.3, 0.3));
    for (int tap = 0; tap < 4; tap++) sum += is_nearer(place, disc[tap]);
    return sum / 4.0;
}

void incoming(Light light, vec3 position, out vec3 to_light, out float strength) {
    to_light = -light.direction.xyz;
    strength = 1.0;
    if (LIGHT_KIND == 0) return;
    vec3 offset = light.position.xyz - position;
    if (LIGHT_KIND == 3) offset += light.direction.xyz * clamp(-dot(offset, light.direction.xyz), -1.0, 1.0);
    float square = max(dot(offset, offset), 1e-3);
    to_light = offset * inversesqrt(square);
    strength = saturate(1.0 - square * light.shape.x) / square;
    if (LIGHT_KIND == 2) strength *= saturate(dot(-to_light, light.direction.xyz) * light.shape.y + light.shape.z);
}

vec3 shade(Surface surface, Light light) {
    vec3 to_light;
    float strength;
    incoming(light, surface.position, to_light, strength);
    if (strength <= 0.0) return vec3(0);
    vec3 colour = surface.albedo * (1.0 - surface.metalness) * diffuse(surface, to_light) + specular(surface, to_light);
    float aligned = saturate(dot(surface.normal, normalize(to_light + surface.view)));
    if (has_layer(surface, 0u)) colour = 0.96 * colour + 0.04 * distribution(aligned, frame.material.z);
    if (has_layer(surface, 1u)) colour += frame.tint.rgb * fifth(1.0 - aligned * aligned);
    if (has_layer(surface, 2u)) colour += frame.material.w * fifth(1.0 - saturate(dot(surface.normal, surface.view)));
    return colour * light.colour.rgb * strength;
}

vec3 fogged(vec3 colour, vec3 position) {
    float range = distance(position, frame.eye.xyz), clearness = 1.0;
    if (FOG_MODE == 1) clearness = saturate(range * frame.fog.x + frame.fog.y);
    else if (FOG_MODE == 2) clearness = exp2(-abs(range * frame.fog.z));
    else if (FOG_MODE == 3) clearness = exp2(-range * range * frame.fog.z * frame.fog.z);
    else if (FOG_MODE == 4) clearness = exp2(-range * exp2(-abs(position.y * frame.fog.w)));
    return FOG_MODE == 0 ? colour : mix(frame.fog_colour.rgb, colour, clearness);
}

vec3 filmic(vec3 x) { return (x * (0.15 * x + 0.05) + 0.004) / (x * (0.15 * x + 0.5) + 0.06) - 0.0667; }

vec3 tone_mapped(vec3 colour) {
    colour = max(colour * EXPOSURE, 0.0);
    switch (TONE_MAP) {
    case 1: return colour / (1.0 + colour);
    case 2: return colour / (1.0 + luminance(colour));
    case 3: return filmic(2.0 * colour) / filmic(vec3(11.2));
    case 4: colour = mat3(0.597, 0.076, 0.028, 0.355, 0.908, 0.134, 0.048, 0.016, 0.838) * colour;  // And on.
    case 5: return colour * (2.51 * colour + 0.03) / (colour * (2.43 * colour + 0.59) + 0.14);
    }
    return colour;
}

vec3 encoded(vec3 colour) {
    if (OUTPUT_CURVE == 0) return colour;
    colour = clamp(colour, 1e-4, 1.0);
    if (OUTPUT_CURVE == 1) return sqrt(colour);
    return mix(12.92 * colour, 1.055 * pow(colour, vec3(1.0 / 2.4)) - 0.055, greaterThan(colour, vec3(0.0031308)));
}

bool passes(float alpha, int test) {
    return (test & 1) == 0 && alpha < ALPHA_REFERENCE || (test & 2) == 0 && alpha == ALPHA_REFERENCE
        || (test & 4) == 0 && alpha > ALPHA_REFERENCE;
}

vec4 blended(vec4 new, vec4 old) {
    switch (BLEND_MODE) {
    case 1: return mix(old, new, new.a);
    case 2: return new + old * (1.0 - new.a);
    case 3: return new + old;
    case 4: return new * old;
    case 5: return new + old - new * old;
    case 6: return mix(2.0 * new * old, 1.0 - 2.0 * (1.0 - new) * (1.0 - old), greaterThan(old, vec4(0.5)));
    case 7: return max(new, old);
    default: return new;
    }
}

void main() {
    uint index = gl_LocalInvocationIndex;
    Texel texel = geometry[index];
    Surface surface = Surface(texel.position.xyz, texel.normal.xyz, vec3(0), vec3(0), vec3(0), 1.0, 1.0, 0.0, LAYERS,
        Sampling(WRAP_MODE, TEXEL_FORMAT, IS_BILINEAR));
    surface.view = normalize(frame.eye.xyz - surface.position);
    surface.roughness = saturate(frame.material.x);
    surface.metalness = saturate(frame.material.y);

    vec2 uv = vec2(texel.position.w, texel.normal.w);
    if (HAS_PARALLAX) uv = parallax(uv, surface.view, surface.sampling);
    vec4 base = base_colour(texel, uv, surface);
    for (uint number = 0u; number < STAGE_COUNT; number++) {
        Stage stage = stage_at(number);
        base = combine(stage.operation, source(stage.first, base, texel, uv, surface.sampling),
            source(stage.second, base, texel, uv, surface.sampling), base);
    }
    surface.albedo = base.rgb;
    surface.alpha = base.a;
    surface.emission = has_layer(surface, 3u) ? frame.registers[0].rgb * base.a : vec3(0);
    if (ALPHA_TEST != 0 && !passes(surface.alpha, ALPHA_TEST)) {
        target[index] = base.aaaa;
        return;
    }
    if (HAS_NORMAL_MAP) perturb(surface, texel, uv);

    vec3 colour = surface.albedo;
    if (IS_LIT) {
        vec3 direct = vec3(0);
        for (int number = 0; number < LIGHT_COUNT; number++) direct += shade(surface, frame.lights[number]);
        colour = colour * frame.ambient.rgb + direct * shadow(surface.position);
    }
    colour = encoded(tone_mapped(fogged(colour + surface.emission, surface.position)));
    if (DITHERS) colour += (noise(ivec2(index, 7)) - 0.5) / 255.0;

    float weights[HISTORY], total = 0.0;
    for (int age = 0; age < HISTORY; age++) weights[age] = frame.registers[age].w;
    for (int age = 1; age < HISTORY; age++) total += weights[age] * weights[age - 1];
    target[index] = blended(vec4(colour, surface.alpha + total), target[index]);
}
