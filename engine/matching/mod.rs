//! Finding where a rule matches, and planning what it would make there. Nothing here changes a module.

pub mod abilities;
mod builtins;
mod choices;
mod conditions;
mod edits;
mod evaluate;
mod float_controls;
mod forms;
pub mod handles;
mod invariance;
mod machine;
mod memory;
mod numbering;
mod operators;
mod origins;
mod patterns;
pub mod plan;
mod queries;
mod values;
mod view;

pub use choices::Choice;
pub use forms::{Classes, Form, Origin, Origins};
pub use machine::{Context, Fault, Machine, Matched, State};
pub use view::View;
