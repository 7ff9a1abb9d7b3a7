#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : enable
// expect: what EXPECTED does
// keep: OpCapability Float16
layout(location = 0) in vec4 tint;
layout(location = 1) in vec4 light;
layout(location = 0) out vec4 colour;

void main() {
#ifdef EXPECTED
    colour = vec4(max(f16vec4(tint) * f16vec4(light) + f16vec4(0.1), f16vec4(tint)));
#else
    colour = max(tint * light + vec4(0.1), tint);
#endif
}
