//! The virtual machine that runs [flat code](crate::language::code).

pub mod choices;
mod frame;
pub mod interpreter;
mod lists;
mod memo;
mod patterns;
mod searches;
