//! How rules are run.

use std::ffi::c_char;

use crate::arguments::{Draft, Handle, text};
use crate::status::{Failure, Status};

/// How rules are run: for all their calls if it is given to `spirv_rewrite_build`, or else for one. Wherever it is
/// taken, NULL sets nothing. If a function that sets something fails, so does each call that is given these options.
pub struct Options(Draft<engine::Options>);

impl Handle for Options {
    const TAG: [u8; 8] = *b"rw:optio";
}

impl Options {
    pub unsafe fn if_any<'a>(options: *const Options) -> Result<Option<&'a engine::Options>, Failure> {
        (!options.is_null()).then(|| unsafe { Options::borrow(options, "options") }?.0.get("options")).transpose()
    }
}

unsafe fn edit(
    options: *mut Options,
    edit: impl FnOnce(engine::Options) -> Result<engine::Options, Failure>,
) -> Status {
    unsafe { Options::borrow_mut(options, "options") }.map_or(Status::BadArgument, |it| it.0.edit(edit))
}

/// Options that set nothing yet.
#[unsafe(no_mangle)]
pub extern "C" fn spirv_rewrite_options_new() -> *mut Options {
    Options(Draft::new()).into_handle()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_options_free(options: *mut Options) {
    unsafe { Options::free(options) }
}

/// Sets an option of the rules, as `--set NAME=VALUE` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_options_set(
    options: *mut Options,
    name: *const c_char,
    value: *const c_char,
) -> Status {
    unsafe { edit(options, |it| Ok(it.set(text(name, "name")?, text(value, "value")?))) }
}

/// Uses only the rules that are named this way, as `--only` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_options_only(options: *mut Options, rule: *const c_char) -> Status {
    unsafe { edit(options, |it| Ok(it.only(text(rule, "rule")?))) }
}

/// Names the environment, such as "vulkan1.3", as `--target-env` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_options_target_env(options: *mut Options, name: *const c_char) -> Status {
    unsafe { edit(options, |it| Ok(it.target_env(text(name, "name")?))) }
}

/// Calls are strict unless this turns that off: they refuse a module in which a rule leaves a match alone, never
/// settles or makes the module invalid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_options_strict(options: *mut Options, is_strict: bool) -> Status {
    unsafe { edit(options, |it| Ok(it.strict(is_strict))) }
}

/// What rules that aren't bundled have changed is checked, unless this turns that off, as `--no-check` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_options_check(options: *mut Options, checks: bool) -> Status {
    unsafe { edit(options, |it| Ok(it.check(checks))) }
}

/// Decides the choices that `mutate` rules make in `spirv_rewrite_apply`, as `--seed` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_options_seed(options: *mut Options, seed: u64) -> Status {
    unsafe { edit(options, |it| Ok(it.seed(seed))) }
}
