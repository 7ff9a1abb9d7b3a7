//! What keeps a call from taking its caller down: room on the stack, and no panic that escapes.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::error::{Error, ErrorKind};
use crate::language::COMPILING_STACK;

/// Running rules recurses only on nested lists and `fn`s, which are limited to fit in this. It is less than 512 KB, so
/// that a call on such a thread switches no stack.
const RUNNING_STACK: usize = if cfg!(debug_assertions) { 1 << 20 } else { 384 << 10 };

/// Runs a job on modules. It gets a stack of its own only if the thread has too little left.
pub fn running<T>(job: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    caught(|| stacker::maybe_grow(RUNNING_STACK, RUNNING_STACK, job))
}

/// Runs a job that parses rules. It always gets a stack of its own, since the room on a fiber's can't be known.
pub fn compiling<T>(job: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    caught(|| stacker::grow(COMPILING_STACK, job))
}

fn caught<T>(job: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(job))
        .unwrap_or_else(|_| Err(ErrorKind::Internal.saying("internal error; please report it with this input")))
}
