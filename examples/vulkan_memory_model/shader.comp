#version 450
// expect: the same results
// keep: OpMemoryModel Logical Vulkan
// never: Coherent|Decorate .* Volatile|DeviceScope
// exactly: 1 OpLoad .* Volatile\|MakePointerVisible\|NonPrivatePointer %u?int_5$
// exactly: 1 OpStore .* MakePointerAvailable\|NonPrivatePointer %u?int_5$
// exactly: 2 NonPrivatePointer %u?int_2$
// keep: OpImageWrite .* MakeTexelAvailable\|NonPrivateTexel\S* %u?int_5$
// keep: OpAtomicIAdd .* %u?int_5 %u?int_0
layout(binding = 0) buffer Data { coherent uint result; volatile uint flag; uint plain; };
layout(binding = 1, r32ui) coherent uniform uimage2D picture;
shared uint total;

void draw(uint x) { imageStore(picture, ivec2(0), uvec4(x)); }

void main() {
    total = flag + plain;
    barrier();
    result = total;
    draw(atomicAdd(plain, 1));
}
