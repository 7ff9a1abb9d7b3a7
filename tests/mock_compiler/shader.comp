#version 450
layout(binding = 0) buffer Data { uint words[8]; vec4 colour; };

uint mix_bits(uint seed, uint salt) {
    uint state = seed;
    for (uint i = 0u; i < 3u; i++) {
        state = state * 5u + salt;
        if (state % 4u <= i) { state ^= 9u; }
    }
    return state;
}

void main() {
    uint first = words[0];
    uint copy = first;
    words[1] = mix_bits(copy, words[2]) - first;
    colour = vec4(colour.wzy, 1.0);
}
