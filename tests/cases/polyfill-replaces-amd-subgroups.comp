#version 450
#extension GL_AMD_shader_ballot : require
#extension GL_AMD_gcn_shader : require
#extension GL_ARB_gpu_shader_int64 : require
// apply: rules/polyfill --set replace_amd_extensions=true
// expect: what EXPECTED does
// compare: --vulkan
// never: AMD |OpExtension|Import "SPV|Groups
layout(local_size_x = 4) in;
layout(binding = 0) buffer Data { uint results[4][5]; vec4 faces[2]; };
void main() {
    uint n = gl_LocalInvocationIndex;
#ifdef EXPECTED
    results[n] = uint[](40 - 10 * n, 10 + 10 * (n ^ 1), n == 2 ? 7 : 10 + 10 * n, uint[](0, 1, 1, 2)[n], 100);
    if (n == 0) faces = vec4[](vec4(3.0, 0.625, 0.25, 0.0), vec4(4.0, 0.375, 0.75, 0.0));
#else
    uint x = 10 + 10 * n;
    results[n] = uint[](
        swizzleInvocationsAMD(x, uvec4(3, 2, 1, 0)), swizzleInvocationsMaskedAMD(x, uvec3(31, 0, 1)),
        writeInvocationAMD(x, 7, 2), mbcntAMD(13ul), addInvocationsNonUniformAMD(x));
    vec3 down = vec3(1.0, -4.0, 2.0), ahead = vec3(-1.0, -2.0, 4.0);
    if (n == 0) faces = vec4[](vec4(cubeFaceIndexAMD(down), cubeFaceCoordAMD(down), 0.0), vec4(cubeFaceIndexAMD(ahead), cubeFaceCoordAMD(ahead), 0.0));
#endif
}
