//! Finding where a rule matches, and planning what it would make there. Nothing here changes a module.

mod builtins;
mod choices;
pub mod commit;
mod conditions;
mod edits;
mod evaluate;
mod float_controls;
mod forms;

mod machine;

mod operators;

mod compare;
mod patterns;
pub mod plan;
mod queries;

pub use choices::Choice;
pub use forms::{Classes, Form, Origin, Origins};
pub use machine::{Context, Fault, Machine, Matched, State};
