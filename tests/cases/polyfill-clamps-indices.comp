#version 450
// apply: rules/polyfill --set clamp_indices=true
// expect: what EXPECTED does
layout(constant_id = 0) const int SIZE = 3;
struct Item { mat3 turn; float weights[5]; };
layout(binding = 0) buffer Data { int i; uint j; float result[4]; Item items[]; } data[2];
shared float scratch[SIZE];
#ifdef EXPECTED
#define AT(index, count) min(uint(index), max(uint(count), 1u) - 1u)
#else
#define AT(index, count) (index)
#endif
void main() {
    int i = data[0].i;
    uint j = data[0].j;
    scratch[AT(i, SIZE)] = data[AT(j, 2)].items[AT(i, data[AT(j, 2)].items.length())].weights[AT(j, 5)];
    data[0].result[AT(i - 1, 4)] = scratch[AT(i, SIZE)] + data[1].items[AT(0, data[1].items.length())].turn[AT(j, 3)][AT(i, 3)];
}
