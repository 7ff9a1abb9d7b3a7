#version 450
// apply: rules/polyfill --set saturate_conversions=true
// expect: what EXPECTED does
// compare: --vulkan
layout(binding = 0) buffer Data { float zero; int s[8]; uint u[8]; };
void main() {
#ifdef EXPECTED
    s = int[](2147483647, -2147483648, 2147483520, -2147483648, 0, 2147483647, 0, -2147483648);
    u = uint[](2147483648u, 0, 2147483520, 0, 0, 4294967295u, 0, 0);
#else
    float edges[] = float[](2147483648.0, -2147483648.0, 2147483520.0, -3e9, -0.5, 1e30, uintBitsToFloat(0x7fc00000), -1.0 / 0.0);
    for (int n = 0; n < 8; n++) {
        s[n] = int(edges[n]);
        u[n] = uint(edges[n]);
    }
#endif
}
