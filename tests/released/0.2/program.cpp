// A user's program for the C++ header of release 0.2. Run in this folder, it prints `output.spvasm` as a binary.

#include <cassert>
#include <fstream>
#include <iostream>
#include <spirv_rewrite.hpp>

using namespace spirv_rewrite;

int main() {
    std::ifstream file("input.spvasm");
    const std::string text(std::istreambuf_iterator<char>(file), {});
    const std::vector<uint32_t> input = assemble(text).words();
    const Rules rules = Builder().path("forms.rules").build(Options().set("counters_at", "[2, 1]").strict(true));
    assert(rules && rules.report().problems().empty() && rules.check(input).findings().empty());

    const Result applied = rules.apply(input, Options().set("offset", 8));
    assert(applied && applied.records()[0].values[1]->integer == 8 && applied.fired()[0].count == 1);
    assert(std::string(hash(applied.words()).text()) != hash(input).text());
    assert(rules.apply(input, Options().set("counters_at", "[0, 0]")).status() == SPIRV_REWRITE_STATUS_REFUSED);
    assert(rules.apply_pipeline({""}).status() == SPIRV_REWRITE_STATUS_BAD_MODULE);

    const Pattern pattern = Builder().text("a.rules", "def eight = 8").pattern("OpUDiv(_, $c) if $c == eight");
    assert(pattern.find(input).matches().size() == 1);
    const Result variant = Builder().path("builtin:opt").build().prepare(input).specialize(Constants().set(0, 4));
    assert(variant && std::string(disassemble(variant.words()).text()).find("OpUDiv") == std::string::npos);
    assert(Builder().path("builtin:fuzz").build().fuzz(input, 1, 10).words() != input);
    std::cout.write(reinterpret_cast<const char *>(applied.code()), static_cast<std::streamsize>(applied.code_size()));
}
