#version 450
#extension GL_AMD_shader_trinary_minmax : require
// apply: rules/polyfill --set replace_amd_extensions=true
// env: vulkan1.0
// expect: the same results
// never: AMD$|OpExtension|Import "SPV
layout(binding = 0) buffer Data { vec3 f; ivec3 s; uvec3 u; };
void main() {
    f = vec3(min3(f.x, f.y, f.z), mid3(f.x, f.y, f.z), max3(f.x, f.y, f.z));
    s = ivec3(min3(s.x, s.y, s.z), mid3(s.x, s.y, s.z), max3(s.x, s.y, s.z));
    u = uvec3(min3(u.x, u.y, u.z), mid3(u.x, u.y, u.z), max3(u.x, u.y, u.z));
}
