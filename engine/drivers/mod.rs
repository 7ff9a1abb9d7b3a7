//! The jobs, each a small loop over the layers below. They take and give values; files and printing are not theirs.

pub mod apply;
pub mod check;
mod directed;
pub mod load;
mod report;
mod selection;
mod simplify;

pub use report::{Failure, Tally};
pub use selection::Selection;
