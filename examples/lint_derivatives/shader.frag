#version 450
// says: OpImageSampleImplicitLod takes derivatives
// says: \A(?![\s\S]*OpDPdx takes)
layout(binding = 0) uniform sampler2D picture;
layout(push_constant) uniform Draw { float fade; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

void main() {
    colour = vec4(0);
    if (fade > 0) colour.x = dFdx(uv.x);
    if (uv.y > 0) colour += texture(picture, uv);
}
