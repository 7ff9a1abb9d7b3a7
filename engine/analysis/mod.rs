//! Analyses: what can be worked out about a module without changing it. [`Db`] caches them.

pub mod alias;
pub mod cfg;
pub mod constructs;
pub mod dataflow;
mod db;
pub mod dominance;
pub mod effects;
pub mod handles;
pub mod insertions;
pub mod invariance;
pub mod liveness;
pub mod locals;
pub mod loops;
pub mod numbering;
pub mod operand_index;
pub mod types;
pub mod values;

pub use db::{Analysis, Db, Fact};
pub mod verifier;
