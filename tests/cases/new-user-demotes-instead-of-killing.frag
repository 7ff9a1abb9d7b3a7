#version 450
// Derivatives stay defined after a demotion.
// env: vulkan1.1
// rules: rule demote: OpKill if type_of(function_of) is OpTypeVoid => { OpDemoteToHelperInvocation(); OpReturn() }
// says: added the extension SPV_EXT_demote_to_helper_invocation
// never: OpKill
// expect: the same results
layout(location = 0) in vec4 tint;
layout(location = 0) out vec4 colour;
void main() {
    if (tint.a < 0.5) discard;
    colour = tint;
}
