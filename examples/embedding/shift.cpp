// shift INPUT OFFSET OUTPUT: moves a shader's bindings by an offset that is known only at run time, and optimises it.

#include <fstream>
#include <iostream>
#include <spirv_rewrite.hpp>

static const char *const SHIFT = R"(
    option offset: int = 0
    rule shift: OpDecorate(%v, Binding, $n) => OpDecorate(%v, Binding, $n + offset)
)";

int main(int count, char **arguments) {
    std::ifstream input(count == 4 ? arguments[1] : "", std::ios::binary);
    if (!input) {
        std::cerr << "usage: shift INPUT OFFSET OUTPUT, where INPUT is a module that can be read\n";
        return 2;
    }
    std::vector<char> code(std::istreambuf_iterator<char>(input), {});

    // Once, at start-up.
    auto rules = spirv_rewrite::Builder().text("shift.rules", SHIFT).path("builtin:opt").build();
    if (!rules) {
        std::cerr << rules.report().message() << '\n';
        return 1;
    }

    // For each shader, on any thread.
    auto result = rules.apply(code, spirv_rewrite::Options().set("offset", arguments[2]));
    if (!result) {
        std::cerr << result.message() << '\n';
        return 1;
    }

    std::ofstream output(arguments[3], std::ios::binary);
    output.write(reinterpret_cast<const char *>(result.code()), static_cast<std::streamsize>(result.code_size()));
    return output.flush() ? 0 : 1;
}
