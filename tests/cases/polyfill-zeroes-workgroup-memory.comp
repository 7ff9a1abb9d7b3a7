#version 450
// apply: rules/polyfill --set zero_workgroup_memory=true
// expect: what EXPECTED does
// count: 1 OpControlBarrier
layout(local_size_x = 2, local_size_y = 2) in;
struct Tile { uint count; vec2 corners[7]; };
shared uint total;
shared float row[10];
shared Tile tile;
layout(binding = 0) buffer Data { float results[4]; };
float read(uint n) {
#ifdef EXPECTED
    return 0.0;
#else
    return float(total + tile.count) + row[9 - n] + row[n] + tile.corners[6 - n].y;
#endif
}
void main() { results[gl_LocalInvocationIndex] = read(gl_LocalInvocationIndex); }
