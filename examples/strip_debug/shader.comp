#version 450
// glslang: -gVS
// expect: the same results
// never: DebugInfo|OpName|OpMemberName|OpSource|OpLine|OpModuleProcessed
// keep: OpString "%u"
// exactly: 1 OpString
#extension GL_EXT_debug_printf : require
layout(binding = 0) buffer Data { uint total; };

uint doubled(uint x) { return 2 * x; }

void main() {
    total = doubled(total);
    debugPrintfEXT("%u", total);
}
