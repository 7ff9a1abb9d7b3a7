//! Analyses: what can be worked out about a module without changing it. [`Db`] caches them.

pub mod affected;
pub mod alias;
pub mod call_graph;
pub mod cfg;
pub mod comparison;
pub mod constructs;
pub mod dataflow;
mod db;
pub mod dependence;
pub mod dominance;
pub mod effects;
pub mod handles;
pub mod ids;
pub mod induction;
pub mod insertions;
pub mod invariance;
pub mod liveness;
pub mod locals;
pub mod loops;
pub mod numbering;
pub mod operand_index;
pub mod post_dominance;
pub mod range;
pub mod structure;
pub mod types;
pub mod typing;
pub mod uniformity;
pub mod values;

pub use db::{Analysis, Db, Fact, Pipeline, Suspect};
pub mod verifier;
