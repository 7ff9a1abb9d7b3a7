#version 450
// expect: what EXPECTED does
// never: PushConstant
struct Bone { vec2 shift; float weight; };
#ifdef EXPECTED
layout(std140, set = 3, binding = 0)
#else
layout(push_constant)
#endif
uniform Draw { float weights[3]; mat2 turn; Bone bone; vec3 tint; layout(row_major) mat2x3 skew; float depth; };
layout(set = 2, binding = 4) uniform Camera { mat4 view; };
layout(location = 0) in vec2 position;

void main() {
    Bone whole = bone;
    vec2 moved = turn * position * weights[2] + whole.shift * whole.weight;
    gl_Position = view * vec4(skew * moved + tint, depth);
}
