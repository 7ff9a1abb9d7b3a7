//! Carrying out plans, and keeping the module whole so that no rule has to.

mod admission;
mod destination;
mod job;
mod rewriter;

pub use admission::admit;
pub use rewriter::Rewriter;
