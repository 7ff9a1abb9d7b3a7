//! The rule language: text, to a syntax tree, to checked trees, to flat code. Knows no particular module.

pub mod builtin_table;
pub mod builtins;
pub mod bundled;
mod check;
pub mod code;
mod compile;
mod errors;
mod headings;
mod indices;
mod lazy;
mod lints;
mod lower;
pub mod options;
pub mod outline;
mod parse;
mod precompiled;
pub mod program;
pub mod records;
mod reverse;
mod screening;
pub mod settings;
mod source;
mod syntax;
mod tree;
mod value;

#[allow(unused_imports, reason = "the build script calls it")]
pub use compile::precompile;
pub use compile::{COMPILING_STACK, compile, compile_bundled, compile_pattern};
pub use errors::{Located, Problem, RuleErrors};
pub use headings::{Heading, headings};
pub use indices::{DefId, FactId, HelperId, OptionId, RuleId};
pub use parse::ITEM_KEYWORDS;
pub use parse::format::format;
pub use parse::scan::{Lexical, scan};
pub use program::Program;
pub use source::{Origin, Purpose, Resolver, Source, Span};
pub use syntax::{BinaryOp, Duty, Position, RuleKind, Severity, Stage, UnaryOp};
pub use value::Value;
