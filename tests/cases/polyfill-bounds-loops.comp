#version 450
// apply: rules/polyfill --set bound_loops=true --set loop_limit=5
// expect: what EXPECTED does
// says: 3  bound_loop
layout(binding = 0) buffer Data { uint a; uint b; uint c; };
#ifdef EXPECTED
#define FOREVER for (int left = 5; left > 0; left--)
#else
#define FOREVER for (;;)
#endif
uint spin() {
#ifdef EXPECTED
    c += 5;
    return 0;
#else
    for (;;) c++;
    return 1;
#endif
}
void main() {
    FOREVER {
        a += 3;
        FOREVER { b = b * 3 + 1; if (b == 77) break; }
        for (int i = 0; i < 9; i++) c += i;
        if (a == 50) continue;
        c ^= a + spin();
    }
}
