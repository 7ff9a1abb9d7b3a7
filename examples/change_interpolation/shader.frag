#version 450
// apply: --set flat_locations=2
// keep: OpDecorate %uv Sample
// keep: OpDecorate %tint Flat
// keep: OpMemberDecorate %Lighting 0 Sample
// keep: OpCapability SampleRateShading
// never: %tint (NoPerspective|Sample)|%Lighting 1 Sample|%gl_FragCoord Sample
layout(location = 0) in vec2 uv;
layout(location = 1) noperspective in vec4 tint;
layout(location = 2) in Lighting { vec4 light; centroid vec4 shade; };
layout(location = 0) out vec4 colour;

void main() {
    colour = tint * uv.x + light * shade * gl_FragCoord.w;
}
