//! Transformations: general edits that keep a module valid, each with its legality beside its action. Rules say where
//! to apply them.

pub mod annotations;
pub mod builder;
pub mod cfg_repair;
pub mod cloning;
pub mod declarations;
mod editor;
pub mod inlining;
pub mod interfaces;
pub mod link;
pub mod mem2reg;
mod phi_placement;
pub mod placement;
pub mod regions;
pub mod removal;
pub mod retype;
pub mod split;
mod ssa_repair;
pub mod swap;
pub mod sweep;
mod transformation;

pub use editor::{Editor, NarrowedBranch, Refusal, Retyped};
pub use transformation::{Phase, Reason, Transform, Transformation};
