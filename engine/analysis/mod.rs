//! Analyses: what can be worked out about a module without changing it. [`Db`] caches them.

pub mod alias;
pub mod cfg;
pub mod constructs;
mod db;
pub mod dominance;
pub mod effects;
pub mod handles;
pub mod invariance;
pub mod liveness;
pub mod locals;
pub mod numbering;
pub mod types;
pub mod values;

pub use db::{Analysis, Db, Fact};
