//! The public interface.

mod builder;
mod error;
mod guard;
mod modules;
mod options;
mod pattern;
mod reports;
mod rule_set;
mod ubershader;

pub use builder::Builder;
pub use error::{Error, ErrorKind};
pub(crate) use guard::compiling;
pub use modules::{Bytes, Spirv, assemble, disassemble, hash};
pub use options::Options;
pub use pattern::Pattern;
pub use reports::{Applied, Finding, Location, Match, Problem, Variant};
pub use rule_set::RuleSet;
pub(crate) use rule_set::link;
pub use ubershader::{Constants, Ubershader};

pub use crate::execution::{Datum as Value, Record};
