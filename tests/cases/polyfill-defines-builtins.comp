#version 450
// apply: rules/polyfill --set define_builtins=true
// expect: what EXPECTED does
// never: Find|Pack|Unpack|[SU]Clamp
layout(binding = 0) buffer Data { ivec4 s; uvec4 u; vec4 f; int offset; int count; };
void main() {
#ifdef EXPECTED
    int at = int(min(uint(offset), 32)), n = int(min(uint(count), 32 - at));
    s.x = min(max(s.x, s.y), s.z);
#else
    int at = offset, n = count;
    s.x = clamp(s.x, s.y, s.z);
#endif
    s.yz = bitfieldExtract(s.yz, at, n);
    u.x = bitfieldInsert(u.x, u.y, at, n);
    s.w = findMSB(s.w) + 64 * findMSB(u.w) + 4096 * findLSB(u.z);
    u.zw = uvec2(packUnorm4x8(f), packSnorm4x8(f));
    f = unpackUnorm4x8(u.y) + unpackSnorm4x8(u.y);
}
