#version 450
// expect: what EXPECTED does
// keep: OpCapability SampleRateShading
// keep: SubpassData 0 0 1 2
#ifdef EXPECTED
#define subpassInput subpassInputMS
#define LOAD(attachment) subpassLoad(attachment, gl_SampleID)
#else
#define LOAD(attachment) subpassLoad(attachment)
#endif
layout(input_attachment_index = 0, binding = 0) uniform subpassInput albedo;
layout(input_attachment_index = 1, binding = 1) uniform subpassInput lights[2];
layout(location = 0) out vec4 colour;

vec4 brightness(subpassInput light) { return LOAD(light) * 2.0; }

void main() {
    colour = LOAD(albedo) * brightness(lights[1]);
}
