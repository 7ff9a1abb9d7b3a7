//! Compiling rules and patterns.

use std::ffi::{c_char, c_void};

use crate::arguments::{Draft, Handle, bytes, output, text};
use crate::options::Options;
use crate::outcome::{Outcome, answer_if_wanted};
use crate::status::{Failure, Status};

/// Collects rules, which run in the order in which they are added. If a function that adds something fails, so does
/// building.
pub struct Builder(Draft<engine::Builder>);

/// Compiled rules. They need neither their builder nor their files any more.
pub struct Rules(pub engine::RuleSet);

/// A compiled pattern.
pub struct Pattern(pub engine::Pattern);

impl Handle for Builder {
    const TAG: [u8; 8] = *b"rw:build";
}

impl Handle for Rules {
    const TAG: [u8; 8] = *b"rw:rules";
}

impl Handle for Pattern {
    const TAG: [u8; 8] = *b"rw:patte";
}

unsafe fn edit(
    builder: *mut Builder,
    edit: impl FnOnce(engine::Builder) -> Result<engine::Builder, Failure>,
) -> Status {
    unsafe { Builder::borrow_mut(builder, "builder") }.map_or(Status::BadArgument, |it| it.0.edit(edit))
}

unsafe fn configured(builder: *const Builder, options: *const Options) -> Result<engine::Builder, Failure> {
    let strict = unsafe { Builder::borrow(builder, "builder") }?.0.get("builder")?.clone().strict(true);
    Ok(unsafe { Options::if_any(options) }?.into_iter().fold(strict, engine::Builder::options))
}

/// A builder with no rules yet.
#[unsafe(no_mangle)]
pub extern "C" fn spirv_rewrite_builder_new() -> *mut Builder {
    Builder(Draft::new()).into_handle()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_builder_free(builder: *mut Builder) {
    unsafe { Builder::free(builder) }
}

/// Adds a rule file, a directory of them, or bundled rules such as "builtin:opt".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_builder_path(builder: *mut Builder, path: *const c_char) -> Status {
    unsafe { edit(builder, |it| Ok(it.path(text(path, "path")?))) }
}

/// Adds rules from memory. Errors show `name`, and a `use` takes it for the path of their file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_builder_text(
    builder: *mut Builder,
    name: *const c_char,
    rules: *const c_char,
) -> Status {
    unsafe { edit(builder, |it| Ok(it.text(text(name, "name")?, text(rules, "rules")?))) }
}

/// Offers a file to `use`, in place of one on the disk: a module, or rules, which then don't run.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_builder_file(
    builder: *mut Builder,
    name: *const c_char,
    contents: *const c_void,
    size: usize,
) -> Status {
    unsafe { edit(builder, |it| Ok(it.file(text(name, "name")?, bytes(contents, size, "contents")?))) }
}

/// Reads and compiles the rules. `*rules` is NULL if that fails. `result` may be NULL; it has the errors or warnings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_build(
    builder: *const Builder,
    options: *const Options,
    rules: *mut *mut Rules,
    result: *mut *mut Outcome,
) -> Status {
    unsafe {
        let place = output(rules, "rules");
        answer_if_wanted(result, || {
            let (place, built) = (place?, configured(builder, options)?.build()?);
            let outcome = Outcome::of_warnings(built.warnings());
            *place = Rules(built).into_handle();
            Ok(outcome)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_rules_free(rules: *mut Rules) {
    unsafe { Rules::free(rules) }
}

/// The same for `query`, which is what stands before the `=>` of a rule. It may use the builder's declarations.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_build_pattern(
    builder: *const Builder,
    options: *const Options,
    query: *const c_char,
    pattern: *mut *mut Pattern,
    result: *mut *mut Outcome,
) -> Status {
    unsafe {
        let place = output(pattern, "pattern");
        answer_if_wanted(result, || {
            let (place, built) = (place?, configured(builder, options)?.pattern(text(query, "query")?)?);
            *place = Pattern(built).into_handle();
            Ok(Outcome::default())
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_pattern_free(pattern: *mut Pattern) {
    unsafe { Pattern::free(pattern) }
}
