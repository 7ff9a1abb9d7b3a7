#version 450
// expect: the same results
// exactly: 1 OpLoopMerge
// exactly: 10 OpBitCount
#extension GL_EXT_control_flow_attributes : require
layout(binding = 0) buffer Data { uint words[4]; uint total; };

void main() {
    [[unroll]] for (int i = 0; i < 4; i++) {
        if (words[i] == 0) break;
        [[unroll]] for (int j = 0; j <= i; j++) {
            if (words[j] == 1) continue;
            total += bitCount(words[i] ^ words[j]);
        }
    }
    for (int i = 0; i < 4; i++) words[i] = 0;
}
