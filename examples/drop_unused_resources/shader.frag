#version 450
// apply: -r builtin:opt
// expect: the same results
// exactly: 1 Binding
// never: PushConstant
layout(binding = 0) uniform sampler2D picture;
layout(binding = 1) uniform Unused { vec4 tint; };
layout(push_constant) uniform Draw { float fade; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

void main() {
    float forgotten = fade;
    colour = texture(picture, uv);
}
