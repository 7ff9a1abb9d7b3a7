#version 450
// apply: --set bindings=[(0,0)=>(0,1),(0,1)=>(0,0),(1,0)=>(2,5)] --set locations=[(Input,0)=>3]
// expect: what EXPECTED does
#ifdef EXPECTED
layout(set = 0, binding = 1) uniform Tint { vec4 tint; };
layout(set = 0, binding = 0) uniform Bias { vec4 bias; };
layout(set = 2, binding = 5) uniform sampler2D picture;
layout(set = 1, binding = 8) uniform Scale { float scale; };
layout(location = 3) in vec2 uv;
#else
layout(set = 0, binding = 0) uniform Tint { vec4 tint; };
layout(set = 0, binding = 1) uniform Bias { vec4 bias; };
layout(set = 1, binding = 0) uniform sampler2D picture;
layout(set = 1, binding = 7) uniform Scale { float scale; };
layout(location = 0) in vec2 uv;
#endif
layout(location = 0) out vec4 colour;

void main() {
    colour = texture(picture, uv * scale) * tint + bias;
}
