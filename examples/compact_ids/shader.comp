#version 450
// apply: -r builtin:opt
// expect: the same results
// keep: Bound: 16$
layout(binding = 0) buffer Data { uint total; };

void main() {
    uint zero = 0;
    total = total * 3 + zero;
}
