#version 450
#extension GL_EXT_integer_dot_product : require
// apply: rules/polyfill --set define_builtins=true
// expect: the same results
// compare: --runs 200
// never: Dot|OpExtension
layout(binding = 0) buffer Data { uint a; uint b; uint u; int s; int mixed; };
void main() {
    u = dotPacked4x8EXT(a, b);
    s = dotPacked4x8EXT(int(a), int(b));
    mixed = dotPacked4x8EXT(int(a), b);
}
