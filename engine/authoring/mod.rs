//! What an editor asks about a text that may be half written: its colours, what a word means, and how it may go on.
//! The language server and the playground share this. All places are byte offsets.

mod completion;
pub mod context;
mod highlighting;
mod vocabulary;

pub use completion::{Offer, complete};
pub use highlighting::{Category, Token, highlight_assembly, highlight_rules};
pub use vocabulary::{Meaning, Vocabulary};
