#version 450
// expect: what EXPECTED does
layout(binding = 0) buffer Data { float result; uint bits; };

#ifdef EXPECTED
layout(set = 7, binding = 1) buffer Traps { uint traps[]; };
#endif

void main() {
    float huge = uintBitsToFloat(0x7f800000 - (bits & 1));
    float zero = uintBitsToFloat((bits & 2) << 28);
    result = float(isnan(huge * zero + 1.0));
#ifdef EXPECTED
    atomicAdd(traps[0], uint((bits & 3) == 0));
#endif
}
