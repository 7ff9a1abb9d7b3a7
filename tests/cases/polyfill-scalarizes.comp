#version 450
// apply: rules/polyfill --set scalarize_builtins=true
// expect: the same results
// compare: --runs 200
// never: IsNan|IsInf|OpExtInst %v
layout(binding = 0) buffer Data { vec4 f; ivec3 s; dvec2 d; uvec4 kinds[2]; };
void main() {
    kinds[0] = uvec4(isnan(f)) + 2 * uvec4(isinf(f));
    kinds[1] = uvec4(isnan(d), isinf(d));
    f = clamp(max(f, f.yzwx), -1.0, 2.0);
    s = min(s, s.zxy);
}
