#version 450
// apply: rules/polyfill
// says: 2  guard_udiv\n +1  guard_umod\n +1  guard_sdiv\n +1  guard_smod\n +3  mask_shift_amount
// count: 1 %safe_smod_i32 = OpFunction
// never: OpSMod
layout(binding = 0) buffer Data { uint u[8]; int i[8]; float f[8]; vec4 v[4]; };
layout(constant_id = 0) const uint special = 4u;
void main() {
    u[0] = u[0] / special + (uvec2(u[1]) / uvec2(1u, 0u)).x + u[2] % u[3];
    i[0] = i[0] / -1 + i[1] % 3;
    u[1] = (u[0] << 32) + (u[1] >> (u[2] & 63u)) + (u[3] >> i[2]);
}
