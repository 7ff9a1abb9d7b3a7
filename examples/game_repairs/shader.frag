#version 450
// expect: what EXPECTED does
// keep: OpLoopMerge .* DontUnroll
// count: 2 NonUniform$
layout(binding = 0) uniform sampler2D pictures[4];
layout(location = 0) in vec2 uv;
layout(location = 1) flat in uint count;
layout(location = 0) out vec4 colour;

void main() {
    colour = texture(pictures[0], uv);
    for (uint i = 1; i < count % 4; i++) {
#ifdef EXPECTED
        colour += textureLod(pictures[i], uv, 0.0);
#else
        colour += texture(pictures[i], uv, 2.0);
#endif
    }
}
