//! The C interface. The comments on public items are those of `include/spirv_rewrite.h`, which is made from here.

#![allow(clippy::missing_safety_doc, reason = "the top of the header has the terms for all pointers")]

mod arguments;
mod builder;
mod calls;
mod options;
mod outcome;
mod records;
mod reports;
mod status;
mod ubershader;

use std::ffi::c_char;

/// The version of the library that is loaded, as in "0.2.0".
#[unsafe(no_mangle)]
pub extern "C" fn spirv_rewrite_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
