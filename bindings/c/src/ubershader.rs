//! Specialising a module that has been prepared.

use std::ffi::{c_char, c_void};

use crate::arguments::{Draft, Handle, bytes, output, text};
use crate::builder::Rules;
use crate::calls::{configured, module};
use crate::options::Options;
use crate::outcome::{Outcome, answer, answer_if_wanted};
use crate::status::{Failure, Status};

/// A module from which variants are made. It needs neither its rules nor its code to stay.
pub struct Ubershader(engine::Ubershader);

/// Values for specialisation constants. If a function that sets one fails, so does each call that is given these.
pub struct Constants(Draft<engine::Constants>);

impl Handle for Ubershader {
    const TAG: [u8; 8] = *b"rw:ubers";
}

impl Handle for Constants {
    const TAG: [u8; 8] = *b"rw:const";
}

/// Prepares a module for `spirv_rewrite_specialize`, which applies the rules to each variant. `result` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_prepare(
    rules: *const Rules,
    options: *const Options,
    code: *const c_void,
    size: usize,
    ubershader: *mut *mut Ubershader,
    result: *mut *mut Outcome,
) -> Status {
    unsafe {
        let place = output(ubershader, "ubershader");
        answer_if_wanted(result, || {
            let (place, prepared) = (place?, configured(rules, options)?.prepare(&module(code, size)?)?);
            *place = Ubershader(prepared).into_handle();
            Ok(Outcome::default())
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_ubershader_free(ubershader: *mut Ubershader) {
    unsafe { Ubershader::free(ubershader) }
}

/// Makes a variant, with a result like that of `spirv_rewrite_apply`. With NULL for `constants`, each has its default.
/// A value that would make the module invalid is REFUSED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_specialize(
    ubershader: *const Ubershader,
    constants: *const Constants,
    result: *mut *mut Outcome,
) -> Status {
    unsafe {
        answer(result, || {
            let (Ubershader(ubershader), defaults) =
                (Ubershader::borrow(ubershader, "ubershader")?, Default::default());
            let given = (!constants.is_null()).then(|| Constants::borrow(constants, "constants")?.0.get("constants"));
            Ok(Outcome::of_applied(ubershader.specialize(given.transpose()?.unwrap_or(&defaults))?))
        })
    }
}

unsafe fn edit(
    constants: *mut Constants,
    edit: impl FnOnce(engine::Constants) -> Result<engine::Constants, Failure>,
) -> Status {
    unsafe { Constants::borrow_mut(constants, "constants") }.map_or(Status::BadArgument, |it| it.0.edit(edit))
}

/// Constants that all have their defaults yet.
#[unsafe(no_mangle)]
pub extern "C" fn spirv_rewrite_constants_new() -> *mut Constants {
    Constants(Draft::new()).into_handle()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_constants_free(constants: *mut Constants) {
    unsafe { Constants::free(constants) }
}

/// Sets the constant with that SpecId or name, as `--constant ID=VALUE` does. The module must have it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_constants_set(
    constants: *mut Constants,
    id: *const c_char,
    value: *const c_char,
) -> Status {
    unsafe { edit(constants, |it| Ok(it.set(text(id, "id")?, text(value, "value")?))) }
}

/// Sets one as an entry of a VkSpecializationInfo does: a boolean takes four bytes, and a SpecId that the module lacks
/// has no effect.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_constants_set_bytes(
    constants: *mut Constants,
    spec_id: u32,
    data: *const c_void,
    size: usize,
) -> Status {
    unsafe { edit(constants, |it| Ok(it.set_bytes(spec_id, bytes(data, size, "data")?))) }
}

/// Whether those that get no value stay specialisation constants, as with `--keep-others`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_constants_keep_others(constants: *mut Constants, keeps_others: bool) -> Status {
    unsafe { edit(constants, |it| Ok(it.keep_others(keeps_others))) }
}
