//! What the page in `bindings/web` asks of the engine beyond the library. It is no promise, and changes with the page.
//!
//! `bindings/web/page/engine/protocol.ts` has these types as the page sees them.

mod editing;
mod experiment;
mod places;
mod remarks;

pub use editing::{
    complete, decode, describe, environments, format, highlight_assembly, highlight_rules, instruction_places, open,
};
pub use experiment::{Experiment, RuleFile, Trial};
