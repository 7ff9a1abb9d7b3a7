#version 450
#extension GL_EXT_shader_16bit_storage : require
// No variable is made for a pointer, a handle, a block, a runtime array, or a type that can only be stored.
// apply: rules/fuzz/add_global_variable.rules
// keep: (%\d+) = OpConstantNull %Pair\n(.*\n)?%\d+ = OpVariable %_ptr_Private_Pair Private \1$
// keep: OpVariable %_ptr_Workgroup_mat2v2float Workgroup$
// never: Workgroup %\w+\n(?!.*Workgroup$)|OpVariable \S+ Private$|OpVariable \S+ Workgroup %
// never: OpTypePointer (Private|Workgroup) %(_ptr|Data|_runtimearr|half|void|\d)
struct Pair { int first; mat2 second; };
layout(binding = 0) buffer Data { float16_t small; float values[]; };
layout(binding = 1) uniform sampler2D picture;
void main() {
    Pair pair = Pair(1, mat2(textureLod(picture, vec2(small), 0.0)));
    values[0] = pair.second[0][0];
}
