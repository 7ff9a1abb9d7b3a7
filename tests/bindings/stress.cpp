// stress COUNT MODULE...: eight threads with stacks of 512 KB share one rule set. Each rewrites the modules, which must
// give what their `.expected` files have, and a share of COUNT damaged copies. It prints how many of those were taken,
// and how many refused.

#include <pthread.h>

#include <atomic>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <random>
#include <spirv_rewrite.hpp>

namespace {

using Words = std::vector<uint32_t>;

constexpr int THREADS = 8;

struct Module {
    Words input, expected;
};

spirv_rewrite::Rules rules;
const auto mutations = spirv_rewrite::Builder().path("builtin:fuzz").build();
const auto pattern = spirv_rewrite::Builder().pattern("OpLoad(%pointer)");
std::vector<Module> modules;
int count;
std::atomic<int> next, taken, refused;

void require(bool holds, const char *what) {
    if (holds) return;
    std::fprintf(stderr, "%s\n", what);
    std::_Exit(1);
}

Words read(const std::filesystem::path &path) {
    Words words(std::filesystem::file_size(path) / 4);
    std::ifstream(path, std::ios::binary).read(reinterpret_cast<char *>(words.data()), words.size() * 4);
    return words;
}

Words damaged(Words words, std::mt19937 &random) {
    for (int faults = 1 + random() % 3; faults > 0 && !words.empty(); faults--) {
        size_t at = random() % words.size();
        switch (random() % 8) {
        case 0: words[at] = random(); break;
        case 1: words[at] ^= 1u << random() % 32; break;
        case 2: words.erase(words.begin() + at); break;
        case 3: words.resize(at); break;
        case 4: words[at] = words[random() % words.size()]; break;
        default: words[at] += random() % 5 - 2;
        }
    }
    return words;
}

bool survives(const spirv_rewrite::Result &result) {
    require(result.status() != SPIRV_REWRITE_STATUS_INTERNAL && (result || *result.message()), result.message());
    for (auto finding : result.findings()) require(std::strlen(finding.message) > 0, "a finding says nothing");
    for (auto match : result.matches()) require(std::strlen(match.values[0]) > 0, "a variable has no value");
    return bool(result);
}

void *work(void *) {
    for (const Module &module : modules) {
        require(rules.apply(module.input).words() == module.expected, "the result is not that of the command");
    }
    for (int seed; (seed = next++) < count;) {
        std::mt19937 random(seed);
        Words words = damaged(modules[seed % modules.size()].input, random);
        spirv_rewrite::Options options;
        if (seed % 4 == 0) options.set("fast_math", true).strict(false);
        ++(survives(rules.apply(words, options)) ? taken : refused);
        switch (seed % 8) {
        case 0: survives(rules.check(words)); break;
        case 1: survives(pattern.find(words)); break;
        case 2: survives(mutations.fuzz(words, seed, 10)); break;
        case 3: survives(spirv_rewrite::hash(words)); break;
        case 5:
        case 6:
            if (auto prepared = rules.prepare(words)) {
                survives(prepared.specialize(spirv_rewrite::Constants().set_bytes(0, {&seed, sizeof seed})));
            }
            break;
        case 4:
            if (auto text = spirv_rewrite::disassemble(words)) survives(spirv_rewrite::assemble(text.text()));
        }
    }
    return nullptr;
}

// What looks right in C++ must be.
void check_conveniences() {
    int loads = 0;
    for (auto &match : pattern.find(modules[0].input).matches()) loads += !!std::strstr(match.instruction, "OpLoad");
    require(loads > 0, "a list has outlived its result");

    auto small = spirv_rewrite::assemble("OpCapability Shader OpMemoryModel Logical GLSL450");
    char binary[40];
    require(small.code_size() == sizeof binary, "the module has another size");
    std::memcpy(binary, small.code(), sizeof binary);
    auto echo = spirv_rewrite::Builder()
                    .file("options", "option n: int = 1 option x: float = 1.0")
                    .text("echo", R"(use "options" check echo: OpMemoryModel => warning "{n} {x}")")
                    .build(spirv_rewrite::Options().set("n", 0).set("x", 0.1));
    auto result = echo.check(binary);
    require(result && std::strcmp(result.findings()[0].message, "0 0.1") == 0, result.message());

    std::string vertex = R"(OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint Vertex %main "main"
        %void = OpTypeVoid %F = OpTypeFunction %void %main = OpFunction %void None %F %l = OpLabel OpReturn OpFunctionEnd)";
    auto stages = spirv_rewrite::Builder().path("builtin:patch/reflect").build().apply_pipeline({vertex}).stages();
    require(stages.size() == 1 && std::strcmp(stages[0].records()[0].values[1]->text, "Vertex") == 0,
            "a stage has outlived its pipeline");
}

} // namespace

int main(int argument_count, char **arguments) {
    require(!rules && !rules.apply(""), "no rules have given a result");
    rules = spirv_rewrite::Builder().path("builtin:").build();
    require(rules && mutations && pattern, "the rules don't compile");
    count = std::stoi(arguments[1]);
    for (std::filesystem::path path : std::vector(arguments + 2, arguments + argument_count)) {
        Words input = read(path);
        modules.push_back({input, read(path.replace_extension("expected"))});
    }
    check_conveniences();
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 512 << 10);
    pthread_t threads[THREADS];
    for (auto &thread : threads) require(pthread_create(&thread, &attributes, work, nullptr) == 0, "no thread");
    for (auto &thread : threads) pthread_join(thread, nullptr);
    std::printf("%d %d\n", taken.load(), refused.load());
}
