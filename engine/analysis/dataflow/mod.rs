//! Sparse dataflow: one solver, and a client for each kind of fact.

pub mod bits;
pub mod constants;
pub mod ranges;
mod solver;
