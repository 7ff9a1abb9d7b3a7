#version 450
// expect: what EXPECTED does
layout(binding = 0) buffer Data { uint total; };

#ifdef EXPECTED
layout(set = 7, binding = 0) buffer Counters { uint counters[]; };
#define COUNT(n) atomicAdd(counters[n], 1);
#else
#define COUNT(n)
#endif

void main() {
    COUNT(0)
    if (total > 9) {
        COUNT(1)
        total = 0;
    }
    COUNT(2)
    total++;
}
