// spirv-rewrite for C++17: the handles of spirv_rewrite.h as objects that free themselves. It needs no exceptions.

#ifndef SPIRV_REWRITE_HPP
#define SPIRV_REWRITE_HPP

#include <cstring>
#include <iterator>
#include <locale>
#include <memory>
#include <sstream>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "spirv_rewrite.h"

namespace spirv_rewrite {

using Status = SpirvRewriteStatus;
using Finding = SpirvRewriteFinding;
using Fired = SpirvRewriteFired;
using Match = SpirvRewriteMatch;
using Problem = SpirvRewriteProblem;
using Record = SpirvRewriteRecord;
using Value = SpirvRewriteValue;

namespace detail {

template <class T, void (*Free)(T *)> struct Deleter {
    void operator()(T *handle) const { Free(handle); }
};

template <class T, void (*Free)(T *)> using Owner = std::unique_ptr<T, Deleter<T, Free>>;

template <class Number> std::string text_of(Number value) {
    if constexpr (std::is_same_v<Number, bool>) {
        return value ? "true" : "false";
    } else {
        std::ostringstream text;
        text.imbue(std::locale::classic());
        text.precision(17);
        text << +value;
        return text.str();
    }
}

} // namespace detail

inline const char *version() { return spirv_rewrite_version(); }

// A view of a module or a file: a pointer with a size in bytes, or any array, vector or std::string.
struct Bytes {
    Bytes(const void *start, size_t length) : data(start), size(length) {}
    // The zero that ends a string literal is no part of it. A binary has zeros before its end.
    template <size_t N> Bytes(const char (&all)[N]) : Bytes(all, N - (std::memchr(all, 0, N) == all + N - 1)) {}
    template <class Container, class = decltype(std::data(std::declval<const Container &>()))>
    Bytes(const Container &all) : Bytes(std::data(all), std::size(all) * sizeof *std::data(all)) {}

    const void *data;
    size_t size;
};

// Items of a result, which keep it alive for the strings that they point at.
template <class T> class List : public std::vector<T> {
public:
    explicit List(std::shared_ptr<const void> owner) : owner_(std::move(owner)) {}

private:
    std::shared_ptr<const void> owner_;
};

// What a call gives. It is true if the call has succeeded. All the pointers that it gives live as long as it does.
class [[nodiscard]] Result {
public:
    Result() = default;

    // Takes over what a function of the C interface gives, which `call` passes the place for.
    template <class Call> static Result of(Call call) {
        SpirvRewriteResult *handle = nullptr;
        Status status = call(&handle);
        return Result(status, handle);
    }

    explicit operator bool() const { return status_ == SPIRV_REWRITE_STATUS_OK; }
    Status status() const { return status_; }
    const char *message() const { return spirv_rewrite_result_message(handle_.get()); }
    const char *text() const { return spirv_rewrite_result_text(handle_.get()); }

    const uint32_t *code() const { return spirv_rewrite_result_code(handle_.get()); }
    size_t code_size() const { return spirv_rewrite_result_code_size(handle_.get()); }
    std::vector<uint32_t> words() const { return {code(), code() + code_size() / sizeof(uint32_t)}; }

    List<Finding> findings() const { return all(spirv_rewrite_result_finding); }
    List<Problem> problems() const { return all(spirv_rewrite_result_problem); }
    List<Fired> fired() const { return all(spirv_rewrite_result_fired); }
    List<Match> matches() const { return all(spirv_rewrite_result_match); }
    List<Record> records() const { return all(spirv_rewrite_result_record); }

    // Those of a pipeline. Each keeps the whole alive.
    std::vector<Result> stages() const {
        std::vector<Result> found;
        while (const SpirvRewriteResult *stage = spirv_rewrite_result_stage(handle_.get(), found.size())) {
            found.push_back(*this);
            found.back().handle_ = {handle_, stage};
        }
        return found;
    }

private:
    Result(Status status, SpirvRewriteResult *handle) : status_(status), handle_(handle, spirv_rewrite_result_free) {}

    template <class T> List<T> all(const T *(*at)(const SpirvRewriteResult *, size_t)) const {
        List<T> items(handle_);
        while (const T *item = at(handle_.get(), items.size())) items.push_back(*item);
        return items;
    }

    Status status_ = SPIRV_REWRITE_STATUS_BAD_ARGUMENT;
    std::shared_ptr<const SpirvRewriteResult> handle_;
};

// A mistake in one of these shows in the call that is given the options.
class Options {
public:
    Options &set(const std::string &name, const std::string &value) {
        spirv_rewrite_options_set(edited(), name.c_str(), value.c_str());
        return *this;
    }
    template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
    Options &set(const std::string &name, Number value) {
        return set(name, detail::text_of(value));
    }
    Options &only(const std::string &rule) {
        spirv_rewrite_options_only(edited(), rule.c_str());
        return *this;
    }
    Options &target_env(const std::string &name) {
        spirv_rewrite_options_target_env(edited(), name.c_str());
        return *this;
    }
    Options &strict(bool is_strict) {
        spirv_rewrite_options_strict(edited(), is_strict);
        return *this;
    }
    Options &check(bool checks) {
        spirv_rewrite_options_check(edited(), checks);
        return *this;
    }
    Options &seed(uint64_t value) {
        spirv_rewrite_options_seed(edited(), value);
        return *this;
    }

    // Null while nothing is set.
    const SpirvRewriteOptions *handle() const { return handle_.get(); }

private:
    SpirvRewriteOptions *edited() {
        if (!handle_) handle_.reset(spirv_rewrite_options_new());
        return handle_.get();
    }

    detail::Owner<SpirvRewriteOptions, spirv_rewrite_options_free> handle_;
};

// Values for specialisation constants. A mistake in one of these shows in the call that is given them.
class Constants {
public:
    // By its SpecId or its name.
    Constants &set(const std::string &id, const std::string &value) {
        spirv_rewrite_constants_set(handle_.get(), id.c_str(), value.c_str());
        return *this;
    }
    template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
    Constants &set(uint32_t spec_id, Number value) {
        return set(std::to_string(spec_id), detail::text_of(value));
    }
    // As an entry of a VkSpecializationInfo does.
    Constants &set_bytes(uint32_t spec_id, Bytes value) {
        spirv_rewrite_constants_set_bytes(handle_.get(), spec_id, value.data, value.size);
        return *this;
    }
    Constants &keep_others(bool keeps_others) {
        spirv_rewrite_constants_keep_others(handle_.get(), keeps_others);
        return *this;
    }

    const SpirvRewriteConstants *handle() const { return handle_.get(); }

private:
    detail::Owner<SpirvRewriteConstants, spirv_rewrite_constants_free> handle_{spirv_rewrite_constants_new()};
};

// What has been compiled or prepared. It is true if that has succeeded, and `report` has the errors or the warnings.
template <class T, void (*Free)(T *)> class [[nodiscard]] Compiled {
public:
    Compiled() = default;
    Compiled(Result report, T *handle) : report_(std::move(report)), handle_(handle) {}

    explicit operator bool() const { return handle_ != nullptr; }
    const Result &report() const { return report_; }
    const T *handle() const { return handle_.get(); }

private:
    Result report_;
    detail::Owner<T, Free> handle_;
};

// Any number of threads may use one at once.
class [[nodiscard]] Ubershader : public Compiled<SpirvRewriteUbershader, spirv_rewrite_ubershader_free> {
public:
    using Compiled::Compiled;

    Result specialize(const Constants &constants = {}) const {
        return Result::of([&](auto out) { return spirv_rewrite_specialize(handle(), constants.handle(), out); });
    }
};

// Any number of threads may use one at once.
class [[nodiscard]] Rules : public Compiled<SpirvRewriteRules, spirv_rewrite_rules_free> {
public:
    using Compiled::Compiled;

    Result apply(Bytes code, const Options &options = {}) const {
        return Result::of(
            [&](auto out) { return spirv_rewrite_apply(handle(), options.handle(), code.data, code.size, out); });
    }
    Result apply_pipeline(const std::vector<Bytes> &stages, const Options &options = {}) const {
        std::vector<const void *> codes;
        std::vector<size_t> sizes;
        for (const Bytes &stage : stages) {
            codes.push_back(stage.data);
            sizes.push_back(stage.size);
        }
        return Result::of([&](auto out) {
            return spirv_rewrite_apply_pipeline(handle(), options.handle(), codes.data(), sizes.data(), codes.size(),
                                                out);
        });
    }
    Ubershader prepare(Bytes code, const Options &options = {}) const {
        SpirvRewriteUbershader *prepared = nullptr;
        Result report = Result::of([&](auto out) {
            return spirv_rewrite_prepare(handle(), options.handle(), code.data, code.size, &prepared, out);
        });
        return Ubershader(std::move(report), prepared);
    }
    Result check(Bytes code, const Options &options = {}) const {
        return Result::of(
            [&](auto out) { return spirv_rewrite_check(handle(), options.handle(), code.data, code.size, out); });
    }
    Result fuzz(Bytes code, uint64_t seed, size_t steps, const Options &options = {}) const {
        return Result::of([&](auto out) {
            return spirv_rewrite_fuzz(handle(), options.handle(), code.data, code.size, seed, steps, out);
        });
    }
};

// Any number of threads may use one at once.
class [[nodiscard]] Pattern : public Compiled<SpirvRewritePattern, spirv_rewrite_pattern_free> {
public:
    using Compiled::Compiled;

    Result find(Bytes code, const Options &options = {}) const {
        return Result::of(
            [&](auto out) { return spirv_rewrite_find(handle(), options.handle(), code.data, code.size, out); });
    }
};

// A mistake in one of these shows in the report of what is built.
class Builder {
public:
    Builder &path(const std::string &name) {
        spirv_rewrite_builder_path(handle_.get(), name.c_str());
        return *this;
    }
    Builder &text(const std::string &name, const std::string &rules) {
        spirv_rewrite_builder_text(handle_.get(), name.c_str(), rules.c_str());
        return *this;
    }
    Builder &file(const std::string &name, Bytes contents) {
        spirv_rewrite_builder_file(handle_.get(), name.c_str(), contents.data, contents.size);
        return *this;
    }

    Rules build(const Options &options = {}) const {
        SpirvRewriteRules *rules = nullptr;
        Result report =
            Result::of([&](auto out) { return spirv_rewrite_build(handle_.get(), options.handle(), &rules, out); });
        return Rules(std::move(report), rules);
    }
    Pattern pattern(const std::string &query, const Options &options = {}) const {
        SpirvRewritePattern *built = nullptr;
        Result report = Result::of([&](auto out) {
            return spirv_rewrite_build_pattern(handle_.get(), options.handle(), query.c_str(), &built, out);
        });
        return Pattern(std::move(report), built);
    }

private:
    detail::Owner<SpirvRewriteBuilder, spirv_rewrite_builder_free> handle_{spirv_rewrite_builder_new()};
};

inline Result assemble(const std::string &assembly, const char *target_env = nullptr) {
    return Result::of([&](auto out) { return spirv_rewrite_assemble(assembly.c_str(), target_env, out); });
}

inline Result disassemble(Bytes code) {
    return Result::of([&](auto out) { return spirv_rewrite_disassemble(code.data, code.size, out); });
}

inline Result hash(Bytes code) {
    return Result::of([&](auto out) { return spirv_rewrite_hash(code.data, code.size, out); });
}

} // namespace spirv_rewrite

#endif
