#version 450
// A fragment shader has no workgroup, and an entry point lists Private variables from SPIR-V 1.4.
// apply: rules/fuzz/add_global_variable.rules
// env: vulkan1.2
// says: 2  add_private_variable
// never: Workgroup
// keep: OpEntryPoint Fragment %main "main" %colour %\d+ %\d+$
layout(location = 0) out vec4 colour;
void main() { colour = vec4(1.0); }
