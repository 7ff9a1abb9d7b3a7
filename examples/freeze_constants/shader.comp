#version 450
// apply: --set values=[0=>false,1=>2]
// expect: what EXPECTED does
// never: OpSpecConstant|SpecId|OpSwitch|%sharpen
// count: 1 OpLoopMerge
#ifdef EXPECTED
const bool SHARPEN = false;
const int MODE = 2;
const int TAPS = 3;
#else
layout(constant_id = 0) const bool SHARPEN = true;
layout(constant_id = 1) const int MODE = 0;
layout(constant_id = 2) const int TAPS = 3;
#endif
layout(binding = 0) buffer Data { float values[8]; float result; };

float sharpen(float x) { return x * 2.0 - values[7]; }

void main() {
    float sum = 0.0;
    for (int i = 0; i < TAPS * 2; i++) {
        sum += SHARPEN && MODE < 3 ? sharpen(values[i]) : values[i];
    }
    switch (MODE + 1) {
    case 1: sum = -sum; break;
    case 3: sum *= 0.5; break;
    default: sum = 0.0;
    }
    result = sum;
}
