#version 450
// expect: the same results
// keep: OpMemberDecorate %gl_PerVertex 0 Invariant
// count: 3 NoContraction
layout(location = 0) in vec4 position;
layout(binding = 0) uniform Camera { mat4 view; vec4 shift; float scale; };

void main() {
    gl_Position = view * (position * scale + shift);
}
