//! What the checker has guessed and found of the results of recursive `def`s.

use std::mem::Discriminant;

use rustc_hash::FxHashMap;

use super::sorts::Sort;
use crate::language::Span;

/// What tells sorts apart for this purpose.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Id,
    Bool,
    List,
    Text,
}

/// A `def` by the place of its name, with the kinds of its arguments.
pub type Call = ((usize, usize), Vec<Discriminant<Sort>>);

#[derive(Default)]
pub struct Recursion {
    pub known: FxHashMap<Call, Option<Outcome>>,
    pub guess: Option<(Call, Outcome)>,
    /// The `def`s whose bodies are being checked for the first time, and so may still have mistakes to report.
    pub open: Vec<(usize, usize)>,
    /// What the calls that have been checked give, by their places.
    pub results: FxHashMap<Span, Outcome>,
}
