//! Carrying out plans, and keeping the module whole so that no rule has to.

mod admission;
mod destination;
mod job;
mod rewriter;

pub use admission::{Admitted, admit, admit_in_batch};
pub use rewriter::Rewriter;
