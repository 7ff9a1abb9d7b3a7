#version 450
// Averages each value with its neighbours in a row. The host chooses the row's width and the radius, so nothing
// stops a division by zero.
// blur.spvasm is made from this by: glslang -V blur.comp -o blur.spv && spirv-dis blur.spv -o blur.spvasm
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) writeonly buffer Target { uint target[]; };
layout(push_constant) uniform Settings { int width; int radius; uint gain; };

void main() {
    int index = int(gl_GlobalInvocationID.x);
    int column = index % width;
    int row_start = index - column;
    uint total = 0u;
    for (int offset = -radius; offset <= radius; offset++) {
        total += source[row_start + clamp(column + offset, 0, width - 1)];
    }
    uint channels = 4u;
    uint count = uint(2 * radius + 1) * 1u;
    target[row_start + column] = ((total / count) << gain) / channels;
}
