// A user's program for the C library of release 0.2. Run in this folder, it prints `output.spvasm` as a binary.
// `include/` has the header of that release, so that a build with it tests the binary interface.

#include <assert.h>
#include <spirv_rewrite.h>
#include <stdio.h>
#include <string.h>

static char input[1 << 16];
static size_t size;

static SpirvRewriteRules *compile(const char *path) {
    SpirvRewriteRules *rules;
    SpirvRewriteBuilder *builder = spirv_rewrite_builder_new();
    spirv_rewrite_builder_path(builder, path);
    assert(spirv_rewrite_build(builder, NULL, &rules, NULL) == SPIRV_REWRITE_STATUS_OK);
    spirv_rewrite_builder_free(builder);
    return rules;
}

static void apply(void) {
    SpirvRewriteResult *result;
    SpirvRewriteRules *rules = compile("forms.rules");
    SpirvRewriteOptions *options = spirv_rewrite_options_new();
    spirv_rewrite_options_set(options, "offset", "8");
    spirv_rewrite_options_set(options, "counters_at", "[2, 1]");
    assert(spirv_rewrite_apply(rules, options, input, size, &result) == SPIRV_REWRITE_STATUS_OK);
    const SpirvRewriteRecord *record = spirv_rewrite_result_record(result, 0);
    assert(record->field_count == 3 && strcmp(record->fields[1], "binding") == 0);
    assert(record->values[1]->kind == SPIRV_REWRITE_VALUE_KIND_INT && record->values[1]->integer == 8);
    assert(strcmp(record->values[2]->text, "storage_buffer") == 0);
    assert(spirv_rewrite_result_fired(result, 0)->count == 1 && !spirv_rewrite_result_finding(result, 0)->is_error);
    fwrite(spirv_rewrite_result_code(result), 1, spirv_rewrite_result_code_size(result), stdout);
    spirv_rewrite_result_free(result);

    spirv_rewrite_options_set(options, "counters_at", "[0, 0]");
    assert(spirv_rewrite_apply(rules, options, input, size, &result) == SPIRV_REWRITE_STATUS_REFUSED);
    const SpirvRewriteFinding *finding = spirv_rewrite_result_finding(result, 0);
    assert(finding->is_error && finding->position == 2 && strcmp(finding->message, "the binding is taken") == 0);
    spirv_rewrite_result_free(result);
    spirv_rewrite_options_free(options);
    spirv_rewrite_rules_free(rules);
}

static void search(void) {
    SpirvRewriteResult *result;
    SpirvRewritePattern *pattern;
    SpirvRewriteBuilder *builder = spirv_rewrite_builder_new();
    assert(spirv_rewrite_build_pattern(builder, NULL, "OpUDvi", &pattern, &result) == SPIRV_REWRITE_STATUS_BAD_RULES);
    assert(spirv_rewrite_result_problem(result, 0)->location.column == 1);
    spirv_rewrite_result_free(result);
    spirv_rewrite_build_pattern(builder, NULL, "OpUDiv(_, $c)", &pattern, NULL);
    assert(spirv_rewrite_find(pattern, NULL, input, size, &result) == SPIRV_REWRITE_STATUS_OK);
    const SpirvRewriteMatch *match = spirv_rewrite_result_match(result, 0);
    assert(match->variable_count == 1 && strcmp(match->values[0], "8") == 0);
    spirv_rewrite_result_free(result);
    spirv_rewrite_pattern_free(pattern);
    spirv_rewrite_builder_free(builder);
}

static void specialize(void) {
    SpirvRewriteResult *variant, *listing;
    SpirvRewriteUbershader *ubershader;
    SpirvRewriteRules *optimiser = compile("builtin:opt");
    SpirvRewriteConstants *constants = spirv_rewrite_constants_new();
    uint32_t divisor = 4;
    spirv_rewrite_constants_set_bytes(constants, 0, &divisor, sizeof divisor);
    spirv_rewrite_prepare(optimiser, NULL, input, size, &ubershader, NULL);
    assert(spirv_rewrite_specialize(ubershader, constants, &variant) == SPIRV_REWRITE_STATUS_OK);
    spirv_rewrite_disassemble(spirv_rewrite_result_code(variant), spirv_rewrite_result_code_size(variant), &listing);
    const char *text = spirv_rewrite_result_text(listing);
    assert(strstr(text, "OpStore") && !strstr(text, "OpUDiv"));
    spirv_rewrite_result_free(listing);
    spirv_rewrite_result_free(variant);
    spirv_rewrite_constants_free(constants);
    spirv_rewrite_ubershader_free(ubershader);
    spirv_rewrite_rules_free(optimiser);
}

int main(void) {
    FILE *file = fopen("input.spvasm", "rb");
    size = fread(input, 1, sizeof input, file);
    fclose(file);
    apply();
    search();
    specialize();
    return 0;
}
