#version 450
layout(binding = 0) uniform sampler2D scene;
layout(binding = 1) uniform Settings { vec2 texel; float threshold; float saturation; int curve; float vignette; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

const float WEIGHTS[5] = float[](0.2, 0.17, 0.12, 0.07, 0.04);
vec3 centre;

float brightness(vec3 c) { return c.r * 0.21 + c.g * 0.72 + c.b * 0.07; }
vec3 at(float x, float y) { return texture(scene, uv + vec2(x, y) * texel).rgb; }

vec3 smoothed() {
    float north = brightness(at(0, 1)), south = brightness(at(0, -1)), east = brightness(at(1, 0));
    float west = brightness(at(-1, 0)), own = brightness(centre);
    float low = min(own, min(min(north, south), min(east, west))), high = max(own, max(max(north, south), max(east, west)));
    if (high - low < threshold) return centre;
    vec2 along;
    along.x = -(north - south);
    along.y = east - west;
    along = clamp(along / (abs(along.x) + abs(along.y) + 0.01), -2.0, 2.0);
    return 0.5 * (at(along.x, along.y) + at(-along.x, -along.y));
}

vec3 glow() {
    vec3 sum = centre * WEIGHTS[0];
    for (int i = 1; i < 5; ++i) sum += at(float(i), 0.0) * WEIGHTS[i] + at(-float(i), 0.0) * WEIGHTS[i];
    return max(sum - threshold, 0.0);
}

vec3 mapped(vec3 c) {
    switch (curve) {
    case 0: return c / (1.0 + c);
    case 1: return c * (2.5 * c + 0.03) / (c * (2.4 * c + 0.6) + 0.14);
    default: return min(c, 1.0);
    }
}

float encoded(float x) { return x < 0.003 ? x * 12.92 : 1.055 * pow(x, 1.0 / 2.4) - 0.055; }

void main() {
    centre = at(0, 0);
    vec3 c = mapped(abs(smoothed() + glow()));
    c = mix(vec3(brightness(c)), c, saturation);
    vec2 from_middle = uv - 0.5;
    c *= 1.0 - vignette * pow(length(from_middle), 2.0);
    colour = vec4(encoded(c.r), encoded(c.g), encoded(c.b), 1.0);
}
