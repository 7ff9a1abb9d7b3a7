//! SPIR-V itself: the grammar, the module and its index, reading and writing. Knows nothing of rules.

pub mod assemble;
pub mod binary;
pub mod blocks;
pub mod classes;
pub mod conformance;
pub mod constants;
pub mod decorations;
pub mod disassemble;
pub mod environment;
pub mod features;
pub mod float_controls;
pub mod grammar;
pub mod hash;
mod ids;
pub mod implied;
pub mod lines;
pub mod log;
pub mod module;
pub mod names;
pub mod numbers;
pub mod numeric;
pub mod opcodes;
pub mod operands;
pub mod traits;
pub mod types;
pub mod use_lists;
pub mod uses;

#[cfg(test)]
mod grammar_tests;

pub use constants::{Constant, Lane};
pub use environment::{Environment, Version};
pub use grammar::{Kind, Op};
pub(crate) use ids::words;
pub use ids::{AnyId, Encode, FunctionId, Id, Inst, Label, MAX_BOUND, TypeId};
pub use module::Module;
pub use numeric::{Class, Numeric};
