//! The jobs on modules.

use std::borrow::Cow;
use std::ffi::{c_char, c_void};

use engine::{Bytes, RuleSet};

use crate::arguments::{Handle, array, bytes, text};
use crate::builder::{Pattern, Rules};
use crate::options::Options;
use crate::outcome::{Outcome, answer};
use crate::status::{Failure, Status};

pub unsafe fn module<'a>(code: *const c_void, size: usize) -> Result<Bytes<'a>, Failure> {
    unsafe { bytes(code, size, "code") }.map(Bytes)
}

pub unsafe fn configured<'a>(rules: *const Rules, options: *const Options) -> Result<Cow<'a, RuleSet>, Failure> {
    let Rules(rules) = unsafe { Rules::borrow(rules, "rules") }?;
    Ok(match unsafe { Options::if_any(options) }? {
        Some(options) => Cow::Owned(rules.with(options)?),
        None => Cow::Borrowed(rules),
    })
}

/// Rewrites a module. The result has the code, the rules that fired, records, and warnings as findings. That of a
/// refusal has the findings behind it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_apply(
    rules: *const Rules,
    options: *const Options,
    code: *const c_void,
    size: usize,
    result: *mut *mut Outcome,
) -> Status {
    unsafe { answer(result, || Ok(Outcome::of_applied(configured(rules, options)?.apply(&module(code, size)?)?))) }
}

/// Rewrites the `count` stages of one graphics pipeline, which may come in any order. The result has one result for
/// each, in the same order. If one stage fails, there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_apply_pipeline(
    rules: *const Rules,
    options: *const Options,
    codes: *const *const c_void,
    sizes: *const usize,
    count: usize,
    result: *mut *mut Outcome,
) -> Status {
    unsafe {
        answer(result, || {
            let given = array(codes, count, "codes")?.iter().zip(array(sizes, count, "sizes")?);
            let stages: Vec<Bytes> = given.map(|(&code, &size)| module(code, size)).collect::<Result<_, _>>()?;
            Ok(Outcome::of_stages(configured(rules, options)?.apply_pipeline(&Vec::from_iter(&stages))?))
        })
    }
}

/// Runs the `check` rules. The result has their findings, and the status is REFUSED if one of those is an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_check(
    rules: *const Rules,
    options: *const Options,
    code: *const c_void,
    size: usize,
    result: *mut *mut Outcome,
) -> Status {
    unsafe { answer(result, || Ok(Outcome::of_findings(configured(rules, options)?.check(&module(code, size)?)?))) }
}

/// Makes a variant by up to `steps` of the `mutate` rules. The result has its code, and its log as text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_fuzz(
    rules: *const Rules,
    options: *const Options,
    code: *const c_void,
    size: usize,
    seed: u64,
    steps: usize,
    result: *mut *mut Outcome,
) -> Status {
    unsafe {
        answer(result, || {
            let variant = configured(rules, options)?.fuzz(&module(code, size)?, seed, steps)?;
            Ok(Outcome::of_text(variant.log).with_code(variant.module))
        })
    }
}

/// Searches a module. The result has the matches. To find none is no error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_find(
    pattern: *const Pattern,
    options: *const Options,
    code: *const c_void,
    size: usize,
    result: *mut *mut Outcome,
) -> Status {
    unsafe {
        answer(result, || {
            let Pattern(pattern) = Pattern::borrow(pattern, "pattern")?;
            let configured = Options::if_any(options)?.map(|options| pattern.with(options)).transpose()?;
            Ok(Outcome::of_matches(configured.as_ref().unwrap_or(pattern).find(&module(code, size)?)?))
        })
    }
}

/// The result has the code. `target_env` may be NULL: the version is then that of a `; Version:` comment, or else 1.6.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_assemble(
    assembly: *const c_char,
    target_env: *const c_char,
    result: *mut *mut Outcome,
) -> Status {
    unsafe {
        answer(result, || {
            let target_env = (!target_env.is_null()).then(|| text(target_env, "target_env")).transpose()?;
            Ok(Outcome::default().with_code(engine::assemble(text(assembly, "assembly")?, target_env)?))
        })
    }
}

/// The result has the assembly as text, which assembles back to the same words.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_disassemble(
    code: *const c_void,
    size: usize,
    result: *mut *mut Outcome,
) -> Status {
    unsafe { answer(result, || Ok(Outcome::of_text(engine::disassemble(&module(code, size)?)?))) }
}

/// The result has the hash as text: what `rewrite hash` shows, and what `input_hash()` is to rules.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_hash(code: *const c_void, size: usize, result: *mut *mut Outcome) -> Status {
    unsafe { answer(result, || Ok(Outcome::of_text(engine::hash(&module(code, size)?)?))) }
}
