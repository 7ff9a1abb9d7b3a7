#version 450
// Sets a flag in a number and keeps the low byte, twice. The mask drops the first flag, but not the second.
// bits.spvasm is made from this by: glslang -V bits.comp -o bits.spv && spirv-dis bits.spv -o bits.spvasm
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { uint number; uint first; uint second; } data;

void main() {
    data.first = (data.number | 256u) & 255u;
    data.second = (data.number | 128u) & 255u;
}
