//! Room for recursion.

/// Recurses as deep as constructs, calls or types nest.
pub fn with_stack<T>(job: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(64 << 10, 1 << 20, job)
}
