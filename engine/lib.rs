//! A declarative rewrite-rule engine for SPIR-V.
//!
//! The crate builds the `rewrite` program. It has no stable library interface yet.

mod cli;
mod drivers;
mod editing;
mod egraph;
mod language;
mod matching;
mod proving;
mod running;
mod semantics;
mod spirv;
mod text;
#[cfg(test)]
mod witness_tests;

#[doc(hidden)]
pub use cli::run;
