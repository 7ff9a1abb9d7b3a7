#version 450
// apply: -r builtin:opt
// expect: the same results
// never: %(1[6-9]|[2-9]\d) =
layout(binding = 0) buffer Data { uint total; };

void main() {
    uint zero = 0;
    total = total * 3 + zero;
}
