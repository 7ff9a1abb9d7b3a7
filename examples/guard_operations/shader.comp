#version 450
// expect: what EXPECTED does
layout(binding = 0) buffer Data { uint total; uint count; uint which; uint mean; };
layout(binding = 1) buffer Bin { uint size; } bins[4];

#ifdef EXPECTED
layout(set = 7, binding = 0) buffer Report { uint faults; uint position; uint value; } report;
bool require(bool holds, uint value, uint position) {
    if (!holds) {
        atomicAdd(report.faults, 1);
        report.position = position;
        report.value = value;
    }
    return holds;
}

// The numbers are the positions of the division and of the store in the module.
void main() {
    mean = require(count != 0, 0, 50) ? total / count : 0;
    if (require(which < 4, which, 58)) bins[which].size = mean;
}
#else
void main() {
    mean = total / count;
    bins[which].size = mean;
}
#endif
