#version 450
// rules: mutate dynamic_extract:
// rules:     OpCompositeExtract(%v: OpTypeVector(_, _), $lane) => OpVectorExtractDynamic(%v, $lane)
// keep: OpVectorExtractDynamic %float %\d+ %uint_2$
// keep: OpCompositeExtract %v2float
layout(binding = 0) buffer Data { uint u[8]; int i[8]; float f[8]; vec4 v[4]; };
void main() {
    f[0] = (v[0] + v[1]).z;
    v[2].xy = inverse(mat2(v[3]))[1];
}
