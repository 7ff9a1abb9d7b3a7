//! What must be true for a rule to be right, as formulas over bits.
//!
//! The real matcher and planner run on a *specimen*: an expression of which nothing is settled until they ask. Each
//! way of answering is one [`Case`], with what was assumed and the conditions under which the rewrite is wrong. A
//! [`Query`] looks for such inputs, by sampling or by a solver.

mod case;
mod choices;
mod explore;
mod faults;
mod formula;
mod gap;
mod lines;
mod operands;
mod query;
mod sampling;
pub mod smt;
mod specimen;
mod universe;

pub use case::Case;
pub use case::Goal;
pub use explore::{Bounds, Effort, explore};
pub use faults::Rigour;
pub use gap::Gap;
pub use lines::Line;
pub use query::{Assignment, Query};
