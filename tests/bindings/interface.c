// Calls each function of the C interface, rightly and wrongly. It prints the version.

#include <spirv_rewrite.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static SpirvRewriteResult *result;

#define CHECK(condition) \
    if (!(condition)) { \
        fprintf(stderr, "line %d: %s\n%s\n", __LINE__, #condition, spirv_rewrite_result_message(result)); \
        exit(1); \
    }
#define GIVES(status, call) \
    spirv_rewrite_result_free(result); \
    result = NULL; \
    CHECK((call) == SPIRV_REWRITE_STATUS_##status)
#define SAYS(text) CHECK(strstr(spirv_rewrite_result_message(result), text))
#define SAME(a, b) CHECK(strcmp(a, b) == 0)

#define MAIN \
    " %void = OpTypeVoid %F = OpTypeFunction %void %main = OpFunction %void None %F %l = OpLabel OpReturn OpFunctionEnd"

static const char SHADER[] = "OpCapability Shader\n"
                             "OpMemoryModel Logical GLSL450\n"
                             "%file = OpString \"a.glsl\"\n"
                             "OpDecorate %v Binding 1\n"
                             "%sampler = OpTypeSampler\n"
                             "%pointer = OpTypePointer UniformConstant %sampler\n"
                             "OpLine %file 7 0\n"
                             "%v = OpVariable %pointer UniformConstant\n";
static const char RULES[] = "use \"../common/step\"\n"
                            "option slot: int = 0\n"
                            "option unused: int = 0\n"
                            "rule move: OpDecorate(%v, Binding, _) => OpDecorate(%v, Binding, [3, 4][slot] + step)\n"
                            "check variables: OpVariable => warning \"a variable\"\n"
                            "check low: OpDecorate(_, Binding, 1) if slot < 2 => error \"1 is taken\"\n"
                            "mutate name: %v = OpVariable choose $n in [\"a\", \"b\"] => { OpName(%v, $n); }\n";
static const char STEP[] = "def step = 10";

static SpirvRewriteBuilder *builder;
static SpirvRewriteRules *rules;
static SpirvRewritePattern *pattern;
// The binary of SHADER, at an odd address.
static char storage[1024];
static char *const code = storage + 1;
static size_t size;

static void set_up(void) {
    GIVES(OK, spirv_rewrite_assemble(SHADER, "vulkan1.1", &result));
    CHECK(spirv_rewrite_result_code(result)[1] == 0x10300);
    size = spirv_rewrite_result_code_size(result);
    memcpy(code, spirv_rewrite_result_code(result), size);

    builder = spirv_rewrite_builder_new();
    GIVES(OK, spirv_rewrite_builder_text(builder, "game/fix.rules", RULES));
    GIVES(BAD_RULES, spirv_rewrite_build(builder, NULL, &rules, &result));
    const SpirvRewriteProblem *problem = spirv_rewrite_result_problem(result, 0);
    CHECK(!rules && strstr(problem->message, "can't use") && problem->location.line == 1);
    SAME(problem->location.file, "game/fix.rules");

    GIVES(OK, spirv_rewrite_builder_file(builder, "common/step.rules", STEP, strlen(STEP)));
    GIVES(OK, spirv_rewrite_build(builder, NULL, &rules, &result));
    SAYS("game/fix.rules:3:");
    CHECK(spirv_rewrite_result_problem(result, 0) && !spirv_rewrite_result_problem(result, 1));
    GIVES(OK, spirv_rewrite_build_pattern(builder, NULL, "OpDecorate(%v, Binding, $n) if slot == 0", &pattern, NULL));
}

static void jobs(void) {
    SpirvRewriteOptions *options = spirv_rewrite_options_new();
    spirv_rewrite_options_set(options, "slot", "1");
    spirv_rewrite_options_seed(options, 5);
    spirv_rewrite_options_target_env(options, "vulkan1.2");
    GIVES(OK, spirv_rewrite_apply(rules, options, code, size, &result));
    SAME(spirv_rewrite_result_fired(result, 0)->rule, "move");
    CHECK(spirv_rewrite_result_fired(result, 1)->count == 1 && !spirv_rewrite_result_fired(result, 2));
    const SpirvRewriteFinding *finding = spirv_rewrite_result_finding(result, 0);
    CHECK(!finding->is_error && finding->position == 7 && finding->source.line == 7);
    SAME(finding->source.file, "a.glsl");
    SAYS("from a.glsl:7");

    SpirvRewriteResult *applied = result;
    result = NULL;
    const uint32_t *words = spirv_rewrite_result_code(applied);
    GIVES(OK, spirv_rewrite_disassemble(words, spirv_rewrite_result_code_size(applied), &result));
    CHECK(strstr(spirv_rewrite_result_text(result), "Binding 14"));
    GIVES(OK, spirv_rewrite_find(pattern, NULL, words, spirv_rewrite_result_code_size(applied), &result));
    const SpirvRewriteMatch *match = spirv_rewrite_result_match(result, 0);
    CHECK(match->variable_count == 2 && match->position == 4 && !spirv_rewrite_result_match(result, 1));
    SAME(match->variables[0], "$n");
    SAME(match->values[0], "14");
    spirv_rewrite_result_free(applied);
    GIVES(OK, spirv_rewrite_find(pattern, options, code, size, &result));
    CHECK(!spirv_rewrite_result_match(result, 0));

    GIVES(REFUSED, spirv_rewrite_check(rules, NULL, code, size, &result));
    SAME(spirv_rewrite_result_finding(result, 0)->message, "1 is taken");
    GIVES(OK, spirv_rewrite_fuzz(rules, NULL, code, size, 1, 3, &result));
    CHECK(spirv_rewrite_result_code_size(result) > size && spirv_rewrite_result_text(result)[0] == '{');
    GIVES(OK, spirv_rewrite_hash(code, size, &result));
    CHECK(strlen(spirv_rewrite_result_text(result)) == 16);

    // The list has no item 2, so the rule leaves its match alone.
    spirv_rewrite_options_set(options, "slot", "2");
    GIVES(REFUSED, spirv_rewrite_apply(rules, options, code, size, &result));
    CHECK(spirv_rewrite_result_finding(result, 0)->is_error && !spirv_rewrite_result_code(result));
    spirv_rewrite_options_strict(options, false);
    CHECK(spirv_rewrite_options_check(options, false) == SPIRV_REWRITE_STATUS_OK);
    GIVES(OK, spirv_rewrite_apply(rules, options, code, size, &result));
    SAYS("left a match alone");
    spirv_rewrite_options_only(options, "absent");
    GIVES(BAD_OPTIONS, spirv_rewrite_apply(rules, options, code, size, &result));
    spirv_rewrite_options_free(options);

    GIVES(BAD_MODULE, spirv_rewrite_apply(rules, NULL, code, size - 2, &result));
    GIVES(BAD_MODULE, spirv_rewrite_apply(rules, NULL, NULL, 0, &result));
    GIVES(BAD_MODULE, spirv_rewrite_assemble("OpCapability Shader\nOpCapability Shadr", NULL, &result));
    CHECK(spirv_rewrite_result_problem(result, 0)->location.line == 2);
}

static void bad_arguments(void) {
    const void *wrong[] = {NULL, builder, (char *)rules + 1, (uint64_t[2]){0}};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        GIVES(BAD_ARGUMENT, spirv_rewrite_apply(wrong[i], NULL, code, size, &result));
        SAYS("the argument `rules`");
        GIVES(BAD_ARGUMENT, spirv_rewrite_check(wrong[i], NULL, code, size, &result));
        GIVES(BAD_ARGUMENT, spirv_rewrite_fuzz(wrong[i], NULL, code, size, 0, 1, &result));
        GIVES(BAD_ARGUMENT, spirv_rewrite_find(wrong[i], NULL, code, size, &result));
        GIVES(BAD_ARGUMENT, spirv_rewrite_options_set((void *)wrong[i], "a", "b"));
        GIVES(BAD_ARGUMENT, spirv_rewrite_options_seed((void *)wrong[i], 1));
        CHECK(!spirv_rewrite_result_code(wrong[i]) && !spirv_rewrite_result_code_size(wrong[i]));
        CHECK(!spirv_rewrite_result_finding(wrong[i], 0) && *spirv_rewrite_result_message(wrong[i]));
        spirv_rewrite_rules_free((void *)wrong[i]);
        spirv_rewrite_pattern_free((void *)wrong[i]);
        spirv_rewrite_options_free((void *)wrong[i]);
        spirv_rewrite_result_free((void *)wrong[i]);
    }
    GIVES(BAD_ARGUMENT, spirv_rewrite_apply(rules, (const void *)rules, code, size, &result));
    GIVES(BAD_ARGUMENT, spirv_rewrite_apply(rules, NULL, NULL, size, &result));
    GIVES(BAD_ARGUMENT, spirv_rewrite_apply(rules, NULL, code, (size_t)-4, &result));
    GIVES(BAD_ARGUMENT, spirv_rewrite_apply(rules, NULL, code, size, NULL));
    GIVES(BAD_ARGUMENT, spirv_rewrite_assemble(NULL, NULL, &result));
    GIVES(BAD_ARGUMENT, spirv_rewrite_disassemble(NULL, 4, &result));
    GIVES(BAD_ARGUMENT, spirv_rewrite_hash(NULL, 4, &result));
    GIVES(BAD_ARGUMENT, spirv_rewrite_build(builder, NULL, NULL, &result));

    SpirvRewriteRules *none = rules;
    SpirvRewritePattern *no_pattern = pattern;
    GIVES(BAD_ARGUMENT, spirv_rewrite_build(NULL, NULL, &none, NULL));
    GIVES(BAD_ARGUMENT, spirv_rewrite_build_pattern(builder, NULL, NULL, &no_pattern, &result));
    CHECK(!none && !no_pattern);

    // A status that nobody reads shows later.
    SpirvRewriteOptions *options = spirv_rewrite_options_new();
    GIVES(BAD_ARGUMENT, spirv_rewrite_options_set(options, "slot", NULL));
    GIVES(BAD_ARGUMENT, spirv_rewrite_apply(rules, options, code, size, &result));
    SAYS("`value` is null");
    spirv_rewrite_options_free(options);
    GIVES(BAD_ARGUMENT, spirv_rewrite_builder_path(builder, "\xff"));
    GIVES(BAD_ARGUMENT, spirv_rewrite_build(builder, NULL, &none, &result));
    SAYS("`path` is not UTF-8");
}

static void records_and_pipelines(void) {
    const void *stages[] = {
        "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint Fragment %main \"last\"" MAIN,
        "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint Vertex %main \"first\"" MAIN,
    };
    size_t sizes[] = {strlen((const char *)stages[0]), strlen((const char *)stages[1])};
    SpirvRewriteRules *telling;
    SpirvRewriteBuilder *own = spirv_rewrite_builder_new();
    spirv_rewrite_builder_text(own, "tell.rules",
                               "record seen(next: string, all: list)\n"
                               "rule tell: OpEntryPoint => { seen(\n"
                               "    next_stage(first($n for OpEntryPoint(_, _, $n) in module)),\n"
                               "    [-1, 0xffffffffffffffff, 0.5, true]); }");
    GIVES(OK, spirv_rewrite_build(own, NULL, &telling, &result));
    GIVES(OK, spirv_rewrite_apply_pipeline(telling, NULL, stages, sizes, 2, &result));
    const SpirvRewriteResult *last = spirv_rewrite_result_stage(result, 0);
    const SpirvRewriteRecord *seen = spirv_rewrite_result_record(spirv_rewrite_result_stage(result, 1), 0);
    CHECK(spirv_rewrite_result_code(last) && !spirv_rewrite_result_stage(result, 2));
    CHECK(spirv_rewrite_result_record(last, 0)->values[0]->kind == SPIRV_REWRITE_VALUE_KIND_NULL);
    CHECK(!spirv_rewrite_result_record(last, 1) && seen->field_count == 2 && seen->values[1]->item_count == 4);
    SAME(seen->name, "seen");
    SAME(seen->fields[0], "next");
    SAME(seen->values[0]->text, "last");
    const SpirvRewriteValue *const *all = seen->values[1]->items;
    CHECK(all[0]->kind == SPIRV_REWRITE_VALUE_KIND_INT && all[0]->integer == -1);
    CHECK(all[1]->kind == SPIRV_REWRITE_VALUE_KIND_LARGE_INT && (uint64_t)all[1]->integer == UINT64_MAX);
    CHECK(all[2]->number == 0.5 && all[3]->kind == SPIRV_REWRITE_VALUE_KIND_BOOL && all[3]->integer == 1);

    stages[1] = stages[0];
    sizes[1] = sizes[0];
    GIVES(BAD_MODULE, spirv_rewrite_apply_pipeline(telling, NULL, stages, sizes, 2, &result));
    GIVES(BAD_ARGUMENT, spirv_rewrite_apply_pipeline(telling, NULL, stages, NULL, 2, &result));
    spirv_rewrite_rules_free(telling);
    spirv_rewrite_builder_free(own);
}

static void variants(void) {
    static const char module[] = "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main \"main\""
                                 " OpName %n \"n\" OpDecorate %n SpecId 4 %int = OpTypeInt 32 1 %n = OpSpecConstant %int 1"
                                 " %list = OpTypeArray %int %n" MAIN;
    const int32_t none = 0;
    SpirvRewriteRules *idle;
    SpirvRewriteUbershader *ubershader;
    SpirvRewriteBuilder *own = spirv_rewrite_builder_new();
    GIVES(OK, spirv_rewrite_build(own, NULL, &idle, &result));
    GIVES(BAD_MODULE, spirv_rewrite_prepare(idle, NULL, "text", 4, &ubershader, &result));
    CHECK(ubershader == NULL);
    GIVES(OK, spirv_rewrite_prepare(idle, NULL, module, strlen(module), &ubershader, NULL));
    spirv_rewrite_rules_free(idle);
    spirv_rewrite_builder_free(own);

    SpirvRewriteConstants *constants = spirv_rewrite_constants_new();
    GIVES(OK, spirv_rewrite_specialize(ubershader, NULL, &result));
    size_t frozen = spirv_rewrite_result_code_size(result);
    GIVES(OK, spirv_rewrite_constants_keep_others(constants, true));
    GIVES(OK, spirv_rewrite_specialize(ubershader, constants, &result));
    CHECK(spirv_rewrite_result_code_size(result) > frozen);
    GIVES(OK, spirv_rewrite_constants_set_bytes(constants, 4, &none, sizeof none));
    GIVES(REFUSED, spirv_rewrite_specialize(ubershader, constants, &result));
    SAYS("0 elements");
    GIVES(OK, spirv_rewrite_constants_set(constants, "n", "77"));
    GIVES(OK, spirv_rewrite_specialize(ubershader, constants, &result));
    CHECK(spirv_rewrite_result_code_size(result) == frozen);
    GIVES(BAD_ARGUMENT, spirv_rewrite_constants_set(constants, NULL, "1"));
    GIVES(BAD_ARGUMENT, spirv_rewrite_specialize(ubershader, constants, &result));
    GIVES(BAD_ARGUMENT, spirv_rewrite_specialize(NULL, NULL, &result));
    spirv_rewrite_constants_free(constants);
    spirv_rewrite_ubershader_free(ubershader);
}

int main(void) {
    set_up();
    jobs();
    records_and_pipelines();
    variants();
    bad_arguments();
    spirv_rewrite_builder_free(builder);
    spirv_rewrite_rules_free(rules);
    spirv_rewrite_pattern_free(pattern);
    spirv_rewrite_result_free(result);
    printf("rewrite %s\n", spirv_rewrite_version());
    return 0;
}
