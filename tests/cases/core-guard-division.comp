#version 450
// rules: fn divide_or_keep(%a: %T, %b: %T) -> %T = OpUDiv(%a, OpSelect(OpIEqual(%b, 0), 1, %b))
// rules: rule guard_division: OpUDiv(%a, %b) => divide_or_keep(%a, %b)
// count: 2 OpFunctionCall %uint %divide_or_keep_u32 %
// keep: OpFunctionCall %v3uint %divide_or_keep_v3u32 %
// never: (OpUDiv[\s\S]*){3}
layout(binding = 0) buffer Data { uint u[8]; int i[8]; float f[8]; vec4 v[4]; };
void main() {
    u[0] = u[0] / u[1] / u[2];
    u[1] = (uvec3(u[1]) / uvec3(u[2], u[3], u[4])).z;
}
