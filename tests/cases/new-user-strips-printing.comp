#version 450
#extension GL_EXT_debug_printf : require
// env: vulkan1.1
// rules: rule strip: OpExtInst(OpExtInstImport("NonSemantic.DebugPrintf"), ..) => remove
// rules: rule strip_import: OpExtInstImport("NonSemantic.DebugPrintf") => remove
// rules: rule strip_strings: OpString if len(uses) == 0 => remove
// rules: rule strip_extension: OpExtension("SPV_KHR_non_semantic_info") => remove
// never: NonSemantic|OpString|OpIMul|OpExtension
// expect: the same results
layout(binding = 0) buffer Data { uint n; };
void main() {
    debugPrintfEXT("twice n is %u", n * 2);
    n++;
}
