#version 450
// apply: --set depth_range_at=[0,4]
// expect: what EXPECTED does
layout(location = 0) in vec4 tint;
layout(location = 0) out vec4 colour;

#ifdef EXPECTED
layout(push_constant) uniform Range { float least; float greatest; };
#endif

void main() {
    colour = tint;
    gl_FragDepth = tint.a * 4.0 - 1.0;
#ifdef EXPECTED
    colour = colour.bgra;
    gl_FragDepth = clamp(gl_FragDepth, least, greatest);
#endif
}
