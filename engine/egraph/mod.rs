//! Exploring `simplify` rules together, in an e-graph of one value and those that it is computed from.
//!
//! Each graph is small, so the work is linear in the size of a function. The [`Index`] tells from
//! shapes alone where no rule can match; there no graph is built.

mod cost;
mod explorer;
mod extract;
mod graph;
mod growth;
mod import;
mod index;
mod memo;
mod node;
mod runner;
mod saturation;
mod worst;

pub use cost::Costs;
pub use explorer::{Exploration, Explorer};
pub use index::Index;
