#version 450
// apply: --set rotation=1 --set halve_depth=true --set scale_from=[1,0]
// expect: what EXPECTED does
layout(location = 0) in vec4 position;
layout(binding = 0) uniform Camera { mat4 view; };

#ifdef EXPECTED
layout(set = 1, binding = 0) uniform Scale { vec2 scale; };
void finish() {
    vec4 p = gl_Position;
    gl_Position = vec4(vec2(p.y, p.x) * scale, (p.z + p.w) * 0.5, p.w);
}
#else
void finish() {}
#endif

void main() {
    gl_Position = view * position;
    if (position.w < 0.0) {
        finish();
        return;
    }
    gl_Position.x += 1.0;
    finish();
}
