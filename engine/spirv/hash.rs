//! The hash by which rules, the command and the Vulkan layer know a module.

use std::cell::OnceCell;
use std::sync::Arc;

use sha2::{Digest, Sha256};

/// How many bytes of the SHA-256 are kept.
const LENGTH: usize = 8;

/// The start of the SHA-256 of the little-endian binary, in hexadecimal. Zeros that pad its end don't count.
pub fn of_words(words: &[u32]) -> String {
    let end = words.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1);
    let binary = Vec::from_iter(words[..end].iter().map(|word| word.to_le_bytes()));
    hex::encode(&Sha256::digest(binary.as_flattened())[..LENGTH])
}

/// That of the words that a module was read from. Few runs ask for it, so it is computed on demand: the input is still
/// the start of the module's arena, but for the words that edits have changed in place.
#[derive(Clone)]
pub struct InputHash {
    length: usize,
    /// In the order of the edits.
    overwritten: Vec<Overwritten>,
    /// The module that this one was made from, and is known as.
    pub inherited: Option<Arc<[u32]>>,
    hash: OnceCell<String>,
}

#[derive(Clone)]
struct Overwritten {
    position: u32,
    former: u32,
}

impl InputHash {
    pub fn new(length: usize) -> InputHash {
        InputHash { length, overwritten: Vec::new(), inherited: None, hash: OnceCell::new() }
    }

    /// To be called when an edit changes a word of the arena in place.
    pub fn keep(&mut self, position: usize, former: u32) {
        if position < self.length {
            self.overwritten.push(Overwritten { position: position as u32, former });
        }
    }

    pub fn get(&self, arena: &[u32]) -> &str {
        self.hash.get_or_init(|| {
            if let Some(words) = &self.inherited {
                return of_words(words);
            }
            let mut words = arena[..self.length].to_vec();
            self.overwritten.iter().rev().for_each(|it| words[it.position as usize] = it.former);
            of_words(&words)
        })
    }
}
