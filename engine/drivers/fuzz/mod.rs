//! Making variants of a module by `mutate` rules, and making them again from their logs.

pub mod donors;
mod layout;
pub mod log;
mod random;
pub mod replay;
pub mod shrink;
mod stepper;

pub use log::Variant;
pub use random::{Ending, Limits, fuzz};
