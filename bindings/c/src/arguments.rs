//! Checking what C passes, as far as it can be checked. Each function takes the parameter's name for its error.

use std::ffi::{CStr, c_char, c_void};

use crate::status::{Failure, Status, caught};

/// The limit of a module, and more than any other input may have.
const MAX_SIZE: usize = 1 << 30;

fn unusable(name: &str, why: &str) -> Failure {
    Failure::Argument(format!("the argument `{name}` {why}"))
}

fn check<T>(pointer: *const T, name: &str) -> Result<(), Failure> {
    match pointer {
        _ if pointer.is_null() => Err(unusable(name, "is null")),
        _ if !pointer.is_aligned() => Err(unusable(name, "is not aligned")),
        _ => Ok(()),
    }
}

pub unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str, Failure> {
    check(pointer, name)?;
    unsafe { CStr::from_ptr(pointer) }.to_str().map_err(|_| unusable(name, "is not UTF-8"))
}

pub unsafe fn bytes<'a>(pointer: *const c_void, size: usize, name: &str) -> Result<&'a [u8], Failure> {
    unsafe { array(pointer.cast(), size, name) }
}

pub unsafe fn array<'a, T>(pointer: *const T, count: usize, name: &str) -> Result<&'a [T], Failure> {
    match count.saturating_mul(size_of::<T>()) {
        // An empty vector of C++ may have no address.
        0 => Ok(&[]),
        1..=MAX_SIZE => check(pointer, name).map(|()| unsafe { std::slice::from_raw_parts(pointer, count) }),
        size => Err(unusable(name, &format!("has a size of {size} bytes, above the limit of {MAX_SIZE}"))),
    }
}

/// The place for a handle, which holds null until there is one.
pub unsafe fn output<'a, T>(pointer: *mut *mut T, name: &str) -> Result<&'a mut *mut T, Failure> {
    check(pointer, name)?;
    unsafe {
        pointer.write(std::ptr::null_mut());
        Ok(&mut *pointer)
    }
}

/// What the pointer of a handle really points at.
#[repr(C)]
struct Tagged<T> {
    tag: [u8; 8],
    value: T,
}

/// A type that C holds by an opaque pointer.
pub trait Handle: Sized {
    /// Tells it from handles of other types, and from other memory.
    const TAG: [u8; 8];

    fn into_handle(self) -> *mut Self {
        Box::into_raw(Box::new(Tagged { tag: Self::TAG, value: self })).cast()
    }

    unsafe fn borrow<'a>(handle: *const Self, name: &str) -> Result<&'a Self, Failure> {
        unsafe { Ok(&(*tagged(handle, name)?).value) }
    }

    unsafe fn borrow_mut<'a>(handle: *mut Self, name: &str) -> Result<&'a mut Self, Failure> {
        unsafe { Ok(&mut (*tagged(handle, name)?).value) }
    }

    unsafe fn free(handle: *mut Self) {
        _ = caught(|| unsafe { tagged(handle, "handle").map(|it| drop(Box::from_raw(it))) });
    }
}

unsafe fn tagged<T: Handle>(handle: *const T, name: &str) -> Result<*mut Tagged<T>, Failure> {
    let tagged = handle.cast::<Tagged<T>>().cast_mut();
    check(tagged, name)?;
    if unsafe { (*tagged).tag } == T::TAG { Ok(tagged) } else { Err(unusable(name, "is no handle of that type")) }
}

/// A value that C sets up call by call. A call that fails spoils it, so an unread status can't go unnoticed.
pub struct Draft<T>(Result<T, String>);

impl<T: Default> Draft<T> {
    pub fn new() -> Draft<T> {
        Draft(Ok(T::default()))
    }

    pub fn edit(&mut self, edit: impl FnOnce(T) -> Result<T, Failure>) -> Status {
        let Ok(value) = &mut self.0 else { return Status::BadArgument };
        let edited = caught(|| edit(std::mem::take(value)));
        let status = edited.as_ref().map_or_else(Failure::status, |_| Status::Ok);
        self.0 = edited.map_err(|failure| failure.message());
        status
    }

    pub fn get(&self, name: &str) -> Result<&T, Failure> {
        self.0.as_ref().map_err(|why| unusable(name, &format!("is incomplete, since in an earlier call {why}")))
    }
}
