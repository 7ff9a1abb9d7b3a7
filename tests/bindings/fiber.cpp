// fiber MODULE: does the work that nests deepest on a fiber with a stack of 512 KB, and prints how much each job used.
// The stack is part of the thread's own, so the library takes it for much larger, as it may any fiber's.

#include <ucontext.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <functional>
#include <spirv_rewrite.hpp>

namespace {

using std::string;
using std::to_string;

constexpr char PAINT = 0x5a;
// Twice the size, so that a job that takes too much is measured.
constexpr size_t ROOM = 1 << 20;

std::function<void()> job;

string times(int count, const std::function<string(int)> &piece) {
    string text;
    for (int n = 0; n < count; n++) text += piece(n);
    return text;
}

string nested(int depth, const string &open, const string &core, const string &close) {
    return times(depth, [&](int) { return open; }) + core + times(depth, [&](int) { return close; });
}

void measure(const char *name, const string &rules_text, const string &module, const char *more = "builtin:opt") {
    job = [&] {
        auto rules = spirv_rewrite::Builder().text("deep.rules", rules_text).path(more).build();
        auto result = rules.apply(module, spirv_rewrite::Options().strict(false));
        if (!result) {
            std::fprintf(stderr, "%s: %.2000s\n%.2000s\n", name, rules.report().message(), result.message());
            std::exit(1);
        }
        if (!rules.fuzz(module, 1, 30) || !spirv_rewrite::disassemble(module)) std::exit(1);
    };
    char stack[ROOM];
    std::fill_n(stack, ROOM, PAINT);
    ucontext_t thread, fiber;
    getcontext(&fiber);
    fiber.uc_stack = {stack, 0, ROOM};
    fiber.uc_link = &thread;
    makecontext(&fiber, [] { job(); }, 0);
    swapcontext(&thread, &fiber);
    const char *deepest = std::find_if(stack, stack + ROOM, [](char it) { return it != PAINT; });
    std::printf("%td bytes for %s\n", stack + ROOM - deepest, name);
}

string shader(const string &declarations, const string &body) {
    return "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main \"main\" %out\n"
           "OpExecutionMode %main LocalSize 1 1 1\n"
           "%void = OpTypeVoid %signature = OpTypeFunction %void %bool = OpTypeBool %t0 = OpTypeInt 32 0\n"
           "%c0 = OpConstant %t0 1 %shared = OpTypePointer Workgroup %t0 %out = OpVariable %shared Workgroup\n" +
           declarations + "%main = OpFunction %void None %signature %start = OpLabel\n" + body +
           "OpReturn OpFunctionEnd\n";
}

// With each `#` as a number, and each `+` as the next.
string numbered(int count, const string &line) {
    return times(count, [&](int n) {
        string text;
        for (char it : line) text += it == '#' ? to_string(n) : it == '+' ? to_string(n + 1) : string(1, it);
        return text + "\n";
    });
}

} // namespace

int main(int, char **arguments) {
    std::ifstream file(arguments[1]);
    const string blur(std::istreambuf_iterator<char>(file), {});
    const string load = "%v0 = OpLoad %t0 %out\n";
    measure("the bundled rules", "", blur, "builtin:");
    measure("a nested rewrite", "rule deep: OpIAdd(%x, _) => " + nested(120, "OpNot(", "%x", ")"), blur);
    measure("a nested simplification", "simplify deep: OpIAdd(%x, _) => " + nested(120, "OpNot(", "%x", ")"), blur);
    measure("nested branches",
            "rule deep: OpIAdd(%x, %y) => " + nested(40, "if OpIEqual(%x, %y) { ", "%x", " } else { %y }"), blur);
    measure("nested lists",
            "def wrap($n) = if $n == 0 { [] } else { [wrap($n - 1)] }\n"
            "check deep: OpMemoryModel if wrap(254) == wrap(254) => warning \"{wrap(254)}\"",
            blur);
    measure("a recursive def",
            "def nots(%x, $n) = if $n == 0 { %x } else { OpNot(nots(%x, $n - 1)) }\n"
            "rule deep: OpSMod(%x, _) => nots(%x, 16000)",
            blur);
    measure("a chain of fns",
            numbered(195, "fn f#(%x: %T) -> %T = f+(%x)") +
                "fn f195(%x: %T) -> %T = OpNot(%x) rule deep: OpSMod(%x, _) => f0(%x)",
            blur);
    const string types = numbered(4000, "%t+ = OpTypeStruct %t# %c+ = OpConstantComposite %t+ %c#") +
                         "%local = OpTypePointer Function %t4000\n";
    const string copy = "%a = OpVariable %local Function OpStore %a %c4000 %b = OpLoad %t4000 %a\n"
                        "%leaf = OpCompositeExtract %t0 %b" + nested(4000, " 0", "", "") + " OpStore %out %leaf\n";
    measure("nested types", "", shader(types, copy), "builtin:");
    const string selections =
        load + "%test = OpIEqual %bool %v0 %c0\n" +
        numbered(1000, "OpSelectionMerge %m# None OpBranchConditional %test %b# %m# %b# = OpLabel OpStore %out %v0") +
        times(1000, [](int n) {
            const string merge = "%m" + to_string(999 - n);
            return "OpBranch " + merge + " " + merge + " = OpLabel\n";
        });
    measure("nested selections", "", shader("", selections), "builtin:");
    const string chain = load + numbered(20000, "%v+ = OpIMul %t0 %v# %v#") + "OpStore %out %v20000\n";
    measure("a chain of values", "", shader("", chain), "builtin:");
}
