// patch RULES INPUT OUTPUT: rewrites a shader, as an engine would before it calls vkCreateShaderModule.

#include <spirv_rewrite.h>
#include <stdio.h>
#include <stdlib.h>

static void *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    if (!file) return NULL;
    long length = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    void *contents = length > 0 ? malloc((size_t)length) : NULL;
    rewind(file);
    *size = contents ? fread(contents, 1, (size_t)length, file) : 0;
    fclose(file);
    return contents;
}

static bool write_file(const char *path, const void *contents, size_t size) {
    FILE *file = fopen(path, "wb");
    bool is_written = file && fwrite(contents, 1, size, file) == size;
    if (file && fclose(file) == 0 && is_written) return true;
    perror(path);
    return false;
}

static SpirvRewriteRules *compile(const char *path) {
    SpirvRewriteRules *rules;
    SpirvRewriteResult *report;
    SpirvRewriteBuilder *builder = spirv_rewrite_builder_new();
    spirv_rewrite_builder_path(builder, path);
    if (spirv_rewrite_build(builder, NULL, &rules, &report) != SPIRV_REWRITE_STATUS_OK) {
        fprintf(stderr, "%s\n", spirv_rewrite_result_message(report));
    }
    spirv_rewrite_result_free(report);
    spirv_rewrite_builder_free(builder);
    return rules;
}

static bool patch(const SpirvRewriteRules *rules, const void *code, size_t size, const char *output) {
    SpirvRewriteResult *result;
    bool is_done = spirv_rewrite_apply(rules, NULL, code, size, &result) == SPIRV_REWRITE_STATUS_OK;
    if (is_done) {
        const SpirvRewriteFired *fired;
        for (size_t i = 0; (fired = spirv_rewrite_result_fired(result, i)); i++) {
            printf("%s fired %llu times\n", fired->rule, (unsigned long long)fired->count);
        }
        is_done = write_file(output, spirv_rewrite_result_code(result), spirv_rewrite_result_code_size(result));
    } else {
        fprintf(stderr, "%s\n", spirv_rewrite_result_message(result));
    }
    spirv_rewrite_result_free(result);
    return is_done;
}

int main(int count, char **arguments) {
    size_t size = 0;
    void *code = count == 4 ? read_file(arguments[2], &size) : NULL;
    if (!code) {
        fprintf(stderr, "usage: patch RULES INPUT OUTPUT, where INPUT is a module that can be read\n");
        return 2;
    }
    SpirvRewriteRules *rules = compile(arguments[1]);
    bool is_done = rules && patch(rules, code, size, arguments[3]);
    spirv_rewrite_rules_free(rules);
    free(code);
    return is_done ? 0 : 1;
}
