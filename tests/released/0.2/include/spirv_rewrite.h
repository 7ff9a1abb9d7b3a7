// spirv-rewrite: rewrites, checks and searches SPIR-V by declarative rules. cbindgen makes this file from the source.
//
// Ownership: each handle that you are given is yours, and has a `_free` function, which also takes NULL. A pointer that
// a result gives belongs to that result. No argument is kept after a call.
//
// Strings are UTF-8 and end in a zero. Sizes are in bytes. `code` is a binary module at any alignment, or its assembly.
//
// Threads: any number may use a handle at once, unless one of them passes it without `const`.

#ifndef SPIRV_REWRITE_H
#define SPIRV_REWRITE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// How a call has ended. Later versions may add errors.
typedef enum SpirvRewriteStatus {
    SPIRV_REWRITE_STATUS_OK = 0,
    // The answer is no: a check has failed, or the rules can't do all that they say.
    SPIRV_REWRITE_STATUS_REFUSED = 1,
    // The rules can't be read or compiled, or one of them has failed or passed a limit.
    SPIRV_REWRITE_STATUS_BAD_RULES = 2,
    // An option, a rule's name or the target environment is unknown, or a value doesn't suit its option.
    SPIRV_REWRITE_STATUS_BAD_OPTIONS = 3,
    // The module can't be read.
    SPIRV_REWRITE_STATUS_BAD_MODULE = 4,
    // A pointer is null, a handle is of another type, or a string is not UTF-8.
    SPIRV_REWRITE_STATUS_BAD_ARGUMENT = 5,
    // A fault of the library's.
    SPIRV_REWRITE_STATUS_INTERNAL = 6,
} SpirvRewriteStatus;

// Which field of a value holds it.
typedef enum SpirvRewriteValueKind {
    // None: the rule has left it empty.
    SPIRV_REWRITE_VALUE_KIND_NULL,
    // `integer`, as 0 or 1.
    SPIRV_REWRITE_VALUE_KIND_BOOL,
    // `integer`.
    SPIRV_REWRITE_VALUE_KIND_INT,
    // `integer`, cast to `uint64_t`. It is above `INT64_MAX`.
    SPIRV_REWRITE_VALUE_KIND_LARGE_INT,
    // `number`.
    SPIRV_REWRITE_VALUE_KIND_FLOAT,
    // `text`.
    SPIRV_REWRITE_VALUE_KIND_TEXT,
    // `items` and `item_count`.
    SPIRV_REWRITE_VALUE_KIND_LIST,
} SpirvRewriteValueKind;

// Collects rules, which run in the order in which they are added. If a function that adds something fails, so does
// building.
typedef struct SpirvRewriteBuilder SpirvRewriteBuilder;

// Values for specialisation constants. If a function that sets one fails, so does each call that is given these.
typedef struct SpirvRewriteConstants SpirvRewriteConstants;

// How rules are run: for all their calls if it is given to `spirv_rewrite_build`, or else for one. Wherever it is
// taken, NULL sets nothing. If a function that sets something fails, so does each call that is given these options.
typedef struct SpirvRewriteOptions SpirvRewriteOptions;

// What a call gives. It stores one in `*result` whether it succeeds or fails.
typedef struct SpirvRewriteResult SpirvRewriteResult;

// A compiled pattern.
typedef struct SpirvRewritePattern SpirvRewritePattern;

// Compiled rules. They need neither their builder nor their files any more.
typedef struct SpirvRewriteRules SpirvRewriteRules;

// A module from which variants are made. It needs neither its rules nor its code to stay.
typedef struct SpirvRewriteUbershader SpirvRewriteUbershader;

// A line of a file. Where there is none, `file` is NULL.
typedef struct SpirvRewriteLocation {
    const char *file;
    // From 1.
    uint64_t line;
    // From 1, in bytes. 0 if it isn't known.
    uint64_t column;
} SpirvRewriteLocation;

// A match of a `check` rule, or one that a `rule` left undone.
typedef struct SpirvRewriteFinding {
    const char *rule;
    const char *message;
    // As assembly.
    const char *instruction;
    // How many instructions came before it in the input. -1 if a rule made it.
    int64_t position;
    // Its place in the shader's source.
    struct SpirvRewriteLocation source;
    // Otherwise it is a warning.
    bool is_error;
} SpirvRewriteFinding;

// One cause of an error, or one warning about rules.
typedef struct SpirvRewriteProblem {
    const char *message;
    // What to try. It may be empty.
    const char *help;
    // Its place in a rule file or in assembly text.
    struct SpirvRewriteLocation location;
} SpirvRewriteProblem;

// How often a rule has fired.
typedef struct SpirvRewriteFired {
    const char *rule;
    uint64_t count;
} SpirvRewriteFired;

// An instruction that a pattern matches.
typedef struct SpirvRewriteMatch {
    // As assembly.
    const char *instruction;
    // How many instructions come before it.
    int64_t position;
    // The pattern's variables with their `%` or `$`, and the value of each as text.
    const char *const *variables;
    const char *const *values;
    size_t variable_count;
    // Its place in the shader's source.
    struct SpirvRewriteLocation source;
} SpirvRewriteMatch;

// That of a field of a record.
typedef struct SpirvRewriteValue {
    enum SpirvRewriteValueKind kind;
    int64_t integer;
    double number;
    const char *text;
    const struct SpirvRewriteValue *const *items;
    size_t item_count;
} SpirvRewriteValue;

// What a rule has emitted. Its fields are in the order of its declaration.
typedef struct SpirvRewriteRecord {
    const char *name;
    const char *const *fields;
    const struct SpirvRewriteValue *const *values;
    size_t field_count;
} SpirvRewriteRecord;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The version of the library that is loaded, as in "0.2.0".
const char *spirv_rewrite_version(void);

// A builder with no rules yet.
struct SpirvRewriteBuilder *spirv_rewrite_builder_new(void);

void spirv_rewrite_builder_free(struct SpirvRewriteBuilder *builder);

// Adds a rule file, a directory of them, or bundled rules such as "builtin:opt".
enum SpirvRewriteStatus spirv_rewrite_builder_path(struct SpirvRewriteBuilder *builder, const char *path);

// Adds rules from memory. Errors show `name`, and a `use` takes it for the path of their file.
enum SpirvRewriteStatus spirv_rewrite_builder_text(struct SpirvRewriteBuilder *builder,
                                                   const char *name,
                                                   const char *rules);

// Offers a file to `use`, in place of one on the disk: a module, or rules, which then don't run.
enum SpirvRewriteStatus spirv_rewrite_builder_file(struct SpirvRewriteBuilder *builder,
                                                   const char *name,
                                                   const void *contents,
                                                   size_t size);

// Reads and compiles the rules. `*rules` is NULL if that fails. `result` may be NULL; it has the errors or warnings.
enum SpirvRewriteStatus spirv_rewrite_build(const struct SpirvRewriteBuilder *builder,
                                            const struct SpirvRewriteOptions *options,
                                            struct SpirvRewriteRules **rules,
                                            struct SpirvRewriteResult **result);

void spirv_rewrite_rules_free(struct SpirvRewriteRules *rules);

// The same for `query`, which is what stands before the `=>` of a rule. It may use the builder's declarations.
enum SpirvRewriteStatus spirv_rewrite_build_pattern(const struct SpirvRewriteBuilder *builder,
                                                    const struct SpirvRewriteOptions *options,
                                                    const char *query,
                                                    struct SpirvRewritePattern **pattern,
                                                    struct SpirvRewriteResult **result);

void spirv_rewrite_pattern_free(struct SpirvRewritePattern *pattern);

// Rewrites a module. The result has the code, the rules that fired, records, and warnings as findings. That of a
// refusal has the findings behind it.
enum SpirvRewriteStatus spirv_rewrite_apply(const struct SpirvRewriteRules *rules,
                                            const struct SpirvRewriteOptions *options,
                                            const void *code,
                                            size_t size,
                                            struct SpirvRewriteResult **result);

// Rewrites the `count` stages of one graphics pipeline, which may come in any order. The result has one result for
// each, in the same order. If one stage fails, there is none.
enum SpirvRewriteStatus spirv_rewrite_apply_pipeline(const struct SpirvRewriteRules *rules,
                                                     const struct SpirvRewriteOptions *options,
                                                     const void *const *codes,
                                                     const size_t *sizes,
                                                     size_t count,
                                                     struct SpirvRewriteResult **result);

// Runs the `check` rules. The result has their findings, and the status is REFUSED if one of those is an error.
enum SpirvRewriteStatus spirv_rewrite_check(const struct SpirvRewriteRules *rules,
                                            const struct SpirvRewriteOptions *options,
                                            const void *code,
                                            size_t size,
                                            struct SpirvRewriteResult **result);

// Makes a variant by up to `steps` of the `mutate` rules. The result has its code, and its log as text.
enum SpirvRewriteStatus spirv_rewrite_fuzz(const struct SpirvRewriteRules *rules,
                                           const struct SpirvRewriteOptions *options,
                                           const void *code,
                                           size_t size,
                                           uint64_t seed,
                                           size_t steps,
                                           struct SpirvRewriteResult **result);

// Searches a module. The result has the matches. To find none is no error.
enum SpirvRewriteStatus spirv_rewrite_find(const struct SpirvRewritePattern *pattern,
                                           const struct SpirvRewriteOptions *options,
                                           const void *code,
                                           size_t size,
                                           struct SpirvRewriteResult **result);

// The result has the code. `target_env` may be NULL: the version is then that of a `; Version:` comment, or else 1.6.
enum SpirvRewriteStatus spirv_rewrite_assemble(const char *assembly,
                                               const char *target_env,
                                               struct SpirvRewriteResult **result);

// The result has the assembly as text, which assembles back to the same words.
enum SpirvRewriteStatus spirv_rewrite_disassemble(const void *code, size_t size, struct SpirvRewriteResult **result);

// The result has the hash as text: what `rewrite hash` shows, and what `input_hash()` is to rules.
enum SpirvRewriteStatus spirv_rewrite_hash(const void *code, size_t size, struct SpirvRewriteResult **result);

// Options that set nothing yet.
struct SpirvRewriteOptions *spirv_rewrite_options_new(void);

void spirv_rewrite_options_free(struct SpirvRewriteOptions *options);

// Sets an option of the rules, as `--set NAME=VALUE` does.
enum SpirvRewriteStatus spirv_rewrite_options_set(struct SpirvRewriteOptions *options,
                                                  const char *name,
                                                  const char *value);

// Uses only the rules that are named this way, as `--only` does.
enum SpirvRewriteStatus spirv_rewrite_options_only(struct SpirvRewriteOptions *options, const char *rule);

// Names the environment, such as "vulkan1.3", as `--target-env` does.
enum SpirvRewriteStatus spirv_rewrite_options_target_env(struct SpirvRewriteOptions *options, const char *name);

// Calls are strict unless this turns that off: they refuse a module in which a rule leaves a match alone, never
// settles or makes the module invalid.
enum SpirvRewriteStatus spirv_rewrite_options_strict(struct SpirvRewriteOptions *options, bool is_strict);

// What rules that aren't bundled have changed is checked, unless this turns that off, as `--no-check` does.
enum SpirvRewriteStatus spirv_rewrite_options_check(struct SpirvRewriteOptions *options, bool checks);

// Decides the choices that `mutate` rules make in `spirv_rewrite_apply`, as `--seed` does.
enum SpirvRewriteStatus spirv_rewrite_options_seed(struct SpirvRewriteOptions *options, uint64_t seed);

void spirv_rewrite_result_free(struct SpirvRewriteResult *result);

// The error, or else the warnings, as text for a person. It may be empty, and is never NULL.
const char *spirv_rewrite_result_message(const struct SpirvRewriteResult *result);

// The words of the module that the call has made. NULL if there is none.
const uint32_t *spirv_rewrite_result_code(const struct SpirvRewriteResult *result);

// Their size in bytes, as Vulkan takes it.
size_t spirv_rewrite_result_code_size(const struct SpirvRewriteResult *result);

// The text that the call has made. It may be empty, and is never NULL.
const char *spirv_rewrite_result_text(const struct SpirvRewriteResult *result);

// A finding by its index from 0, or NULL after the last.
const struct SpirvRewriteFinding *spirv_rewrite_result_finding(const struct SpirvRewriteResult *result, size_t index);

// A problem by its index from 0, or NULL after the last.
const struct SpirvRewriteProblem *spirv_rewrite_result_problem(const struct SpirvRewriteResult *result, size_t index);

// A rule that has fired, by its index from 0 in the order of their names, or NULL after the last.
const struct SpirvRewriteFired *spirv_rewrite_result_fired(const struct SpirvRewriteResult *result, size_t index);

// A match by its index from 0, or NULL after the last.
const struct SpirvRewriteMatch *spirv_rewrite_result_match(const struct SpirvRewriteResult *result, size_t index);

// A record by its index from 0, in the order of the rules and then of the module, or NULL after the last.
const struct SpirvRewriteRecord *spirv_rewrite_result_record(const struct SpirvRewriteResult *result, size_t index);

// The result for a stage of a pipeline by its index from 0, or NULL after the last. It is freed with `result`.
const struct SpirvRewriteResult *spirv_rewrite_result_stage(const struct SpirvRewriteResult *result, size_t index);

// Prepares a module for `spirv_rewrite_specialize`, which applies the rules to each variant. `result` may be NULL.
enum SpirvRewriteStatus spirv_rewrite_prepare(const struct SpirvRewriteRules *rules,
                                              const struct SpirvRewriteOptions *options,
                                              const void *code,
                                              size_t size,
                                              struct SpirvRewriteUbershader **ubershader,
                                              struct SpirvRewriteResult **result);

void spirv_rewrite_ubershader_free(struct SpirvRewriteUbershader *ubershader);

// Makes a variant, with a result like that of `spirv_rewrite_apply`. With NULL for `constants`, each has its default.
// A value that would make the module invalid is REFUSED.
enum SpirvRewriteStatus spirv_rewrite_specialize(const struct SpirvRewriteUbershader *ubershader,
                                                 const struct SpirvRewriteConstants *constants,
                                                 struct SpirvRewriteResult **result);

// Constants that all have their defaults yet.
struct SpirvRewriteConstants *spirv_rewrite_constants_new(void);

void spirv_rewrite_constants_free(struct SpirvRewriteConstants *constants);

// Sets the constant with that SpecId or name, as `--constant ID=VALUE` does. The module must have it.
enum SpirvRewriteStatus spirv_rewrite_constants_set(struct SpirvRewriteConstants *constants,
                                                    const char *id,
                                                    const char *value);

// Sets one as an entry of a VkSpecializationInfo does: a boolean takes four bytes, and a SpecId that the module lacks
// has no effect.
enum SpirvRewriteStatus spirv_rewrite_constants_set_bytes(struct SpirvRewriteConstants *constants,
                                                          uint32_t spec_id,
                                                          const void *data,
                                                          size_t size);

// Whether those that get no value stay specialisation constants, as with `--keep-others`.
enum SpirvRewriteStatus spirv_rewrite_constants_keep_others(struct SpirvRewriteConstants *constants, bool keeps_others);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SPIRV_REWRITE_H */
