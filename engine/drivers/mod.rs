//! The jobs, each a small loop over the layers below. They take and give values; files and printing are not theirs.

pub mod apply;
pub mod blame;
pub mod check;
pub mod compare;
mod consequences;
pub mod diff;
mod directed;
pub mod find;
mod finding;
pub mod fuzz;
pub mod journal;
mod likeness;
pub mod listing;
pub mod load;
pub mod misses;
pub mod omissions;
pub mod pipeline;
pub mod prove;
mod report;
mod selection;
mod simplify;
pub mod specialize;
pub mod test;
pub mod validity;
pub mod word_list;

pub use report::{Failure, Tally};
pub use selection::Selection;
