//! Transformations: general edits that keep a module valid, each with its legality beside its action. Rules say where
//! to apply them.

pub mod annotations;
pub mod builder;
pub mod cfg_repair;
pub mod cloning;
mod conversion;
mod debugging;
pub mod declarations;
mod editor;
mod exits;
mod footprints;
pub mod indices;
pub mod inlining;
pub mod interfaces;
mod layout;
pub mod link;
pub mod mem2reg;
mod members;
pub mod nesting;
pub mod peeling;
mod phi_placement;
pub mod placement;
mod refit;
pub mod regions;
pub mod removal;
pub mod retype;
pub mod simplify_cfg;
pub mod split;
mod ssa_repair;
pub mod swap;
pub mod sweep;
mod transformation;
pub mod type_change;
pub mod version;

pub use editor::{Editor, NarrowedBranch, Refusal, Retyped, TypeChange};
pub use transformation::{Phase, Reason, Transform, Transformation};
