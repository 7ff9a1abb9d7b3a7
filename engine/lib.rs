#![doc = include_str!("../docs/library.md")]
#![warn(missing_docs)]
// The layers hold what only the program asks of them, too.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod analysis;
mod authoring;
mod bundle;
#[cfg(feature = "cli")]
mod cli;
mod diagnostics;
mod drivers;
mod egraph;
mod execution;
mod files;
// Tests compile it too, so that it keeps up with the engine.
#[cfg(any(fuzzing, test))]
#[doc(hidden)]
pub mod fuzzing;
mod language;
mod library;
#[doc(hidden)]
pub mod playground;
mod proving;
mod running;
mod semantics;
mod specializing;
mod spirv;
mod text;
mod transform;
#[cfg(all(test, feature = "cli"))]
mod witness_tests;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::{run, run_with};
pub use library::{
    Applied, Builder, Bytes, Constants, Error, ErrorKind, Finding, Location, Match, Options, Pattern, Problem, Record,
    RuleSet, Spirv, Ubershader, Value, Variant, assemble, disassemble, hash,
};
pub use {miette, rspirv};
