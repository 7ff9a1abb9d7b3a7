#version 450
// apply: rules/polyfill --set clamp_image_coordinates=true
// expect: what EXPECTED does
layout(binding = 0) uniform sampler2DArray layers;
layout(binding = 1) uniform sampler2DMS samples;
layout(binding = 2, r32f) uniform readonly imageCubeArray cubes;
layout(binding = 3) uniform samplerBuffer texels;
layout(location = 0) flat in ivec4 at;
layout(location = 0) out vec4 colour[4];
void main() {
#ifdef EXPECTED
    int level = int(min(uint(at.w), textureQueryLevels(layers) - 1));
    colour[0] = texelFetch(layers, ivec3(min(uvec3(at.xyz + ivec3(1, -2, 0)), textureSize(layers, level) - 1)), level);
    colour[1] = texelFetch(samples, ivec2(min(uvec2(at.xy), textureSize(samples) - 1)), int(min(uint(at.z), textureSamples(samples) - 1)));
    colour[2] = imageLoad(cubes, ivec3(min(uvec3(at.xyz), imageSize(cubes) * ivec3(1, 1, 6) - 1)));
    colour[3] = texelFetch(texels, int(min(uint(at.x), textureSize(texels) - 1)));
#else
    colour[0] = texelFetchOffset(layers, at.xyz, at.w, ivec2(1, -2));
    colour[1] = texelFetch(samples, at.xy, at.z);
    colour[2] = imageLoad(cubes, at.xyz);
    colour[3] = texelFetch(texels, at.x);
#endif
}
