//! An interpreter of shaders that tracks undefined values.
//!
//! A [`World`] makes up inputs from a [`Recipe`] as they are first read and keeps them, so two modules that run in one
//! world see the same, whatever their ids. Invocations take turns, and wait for one another at barriers and at subgroup
//! operations. A [`Trace`] tells a search what a run did, and what it nearly did.

mod access;
mod buffer_key;
mod buffers;
mod collectives;
mod control;
mod dispatch;
mod effects;
mod execute;
mod images;
mod interface;
mod invocation;
mod memory;
mod objects;
mod observing;
mod pointers;
mod punning;
mod races;
mod rays;
mod recipe;
mod run;
mod stand_ins;
mod stop;
mod subgroups;
mod trace;
mod world;

pub use buffer_key::BufferKey;
pub use buffers::Buffers;
pub use interface::{Binding, EntryPoint, Shader};
pub use invocation::Shape;
pub use objects::Race;
pub use punning::casts_floats_to_integers;
pub use recipe::{InputCell, Recipe, Source, Style};
pub use run::{Manner, Results, run};
pub use stand_ins::doubtful_stand_ins;
pub use stop::{Stop, Stopped};
pub use trace::{NearMiss, Observed, Trace, Trouble, number};
pub use world::{Conditions, Input, World};
