#version 450
// expect: the same results
// never: Int64|OpTypeInt 64
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
struct Span { uint count; uint64_t start; };
layout(binding = 0) buffer Data { Span spans[2]; i64vec3 place; u64vec2 sums; uint lane; };

void main() {
    for (uint64_t i = 0; i < 2; i++) sums[lane % 2] += spans[uint(i)].start * spans[uint(i)].count;
    place = place.zxy / 1000 + (i64vec3(sums, place[lane % 3]) >> 33);
}
