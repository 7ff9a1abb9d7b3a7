//! The words that a module was read from, whatever has been edited since.

use std::cell::OnceCell;

use super::Module;
use crate::spirv::hash;

/// The input is the start of the arena, but for a few words.
#[derive(Clone)]
pub(super) struct Original {
    length: usize,
    /// In the order of the edits.
    overwritten: Vec<Overwritten>,
    hash: OnceCell<String>,
}

#[derive(Clone)]
struct Overwritten {
    position: u32,
    former: u32,
}

impl Original {
    pub fn new(length: usize) -> Original {
        Original { length, overwritten: Vec::new(), hash: OnceCell::new() }
    }

    /// To be called when an edit changes a word of the arena in place.
    pub fn keep(&mut self, position: usize, former: u32) {
        if position < self.length {
            self.overwritten.push(Overwritten { position: position as u32, former });
        }
    }
}

impl Module {
    /// Few runs ask for it, so it is computed on demand.
    pub fn input_hash(&self) -> &str {
        self.original.hash.get_or_init(|| {
            let mut words = self.words[..self.original.length].to_vec();
            self.original.overwritten.iter().rev().for_each(|it| words[it.position as usize] = it.former);
            hash::of_words(&words)
        })
    }
}
