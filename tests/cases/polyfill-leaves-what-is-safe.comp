#version 450
// apply: rules/polyfill
// expect: unchanged
layout(binding = 0) buffer Data { uint u[8]; int i[8]; float f[8]; vec4 v[4]; };
void main() {
    uint three = 3u;
    u[0] = u[0] / three + u[1] % 7u + u[2] / (u[3] | 1u);
    u[1] = (u[0] << 31) + (u[1] >> (u[2] & 15u)) + (u[3] >> (u[4] % 32u));
    i[0] = i[0] / -2 + (i[1] & 255) % 16;
}
