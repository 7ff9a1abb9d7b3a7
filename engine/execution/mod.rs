//! Running compiled rules: finding where they match, planning what they would make, and committing that.

mod budget;
pub mod builtins;
pub mod commit;
mod context;
mod float_controls;
mod forms;
mod instances;
mod matcher;
mod operators;
pub mod plan;
mod records;
mod show;
mod stages;
pub mod tree;
mod vm;
pub mod worklist;

pub use budget::{FUEL, Fault};
pub use context::Context;
pub use forms::{Classes, Matched, Origin};
pub use matcher::{Matcher, Scratch};
pub use records::{Record, Value as Datum};
pub use vm::choices::Choice;
pub use vm::interpreter::Furthest;
