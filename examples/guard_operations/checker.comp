#version 450
// Counts faults, and keeps the latest: the instruction's position in the input, and the value that was wrong.
layout(set = 7, binding = 0) buffer Report { uint faults; uint position; uint value; } report;

bool require(const bool holds, const uint value, const uint position) {
    if (!holds) {
        atomicAdd(report.faults, 1);
        report.position = position;
        report.value = value;
    }
    return holds;
}

bool check_divisor(const uint is_nonzero, const uint position) { return require(is_nonzero != 0, 0, position); }
bool check_index(const uint index, const uint length, const uint position) { return require(index < length, index, position); }
