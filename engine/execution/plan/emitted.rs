//! What a plan gives beside instructions: records, and the numbers that it takes from counters.
//!
//! The invariant: a number is used up only by a plan that is accepted, so matches get theirs in the module's order and
//! with no gaps.

use std::num::NonZeroU64;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::execution::records::Record;

#[derive(Default)]
pub struct Emitted {
    /// Each with what it is known by, if it is within a `once`.
    pub records: Vec<(Option<NonZeroU64>, Record)>,
    pub numbers: Counters,
}

#[derive(Default)]
pub struct Counters {
    next: FxHashMap<Arc<str>, u64>,
    /// The numbers that have been taken within a `once`.
    given: FxHashMap<NonZeroU64, u64>,
}

impl Counters {
    /// Takes numbers for a plan, which goes on from those that are `kept`. Gives the first.
    pub fn take(&mut self, kept: &Counters, name: &Arc<str>, count: u64, once: Option<NonZeroU64>) -> Option<u64> {
        if let Some(&known) = once.and_then(|key| self.given.get(&key).or(kept.given.get(&key))) {
            return Some(known);
        }
        let first = self.next.get(name).or(kept.next.get(name)).copied().unwrap_or(0);
        self.next.insert(name.clone(), first.checked_add(count)?);
        self.given.extend(once.map(|key| (key, first)));
        Some(first)
    }

    pub fn keep(&mut self, taken: &Counters) {
        self.next.extend(taken.next.clone());
        self.given.extend(&taken.given);
    }
}
