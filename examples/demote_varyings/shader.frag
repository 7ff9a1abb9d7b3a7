#version 450
// apply: --set unmatched_inputs=[0,2] --set unmatched_outputs=[1]
// expect: what EXPECTED does
// never: %(fog|glow|lights) Location
struct Lights { vec3 direction[2]; float strength; };
#ifdef EXPECTED
vec4 fog = vec4(0.0);
Lights lights = Lights(vec3[](vec3(0.0), vec3(0.0)), 0.0);
vec4 glow;
#define interpolateAtCentroid(x) x
#else
layout(location = 0) noperspective in vec4 fog;
layout(location = 2) in Lights lights;
layout(location = 1) out vec4 glow;
#endif
layout(location = 1) in vec4 tint;
layout(location = 0) out vec4 colour;

void main() {
    glow = tint * fog.w + lights.direction[1].x;
    colour = tint + glow + interpolateAtCentroid(fog) + lights.strength;
}
