//! The hash by which rules, the command and the Vulkan layer know a module.

use sha2::{Digest, Sha256};

use super::binary::MAGIC;

/// How many bytes of the SHA-256 are kept.
const LENGTH: usize = 8;

/// The start of the SHA-256 of the little-endian binary, in hexadecimal. Zeros that pad its end don't count.
pub fn of_words(words: &[u32]) -> String {
    let end = words.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1);
    let is_swapped = words.first() == Some(&MAGIC.swap_bytes());
    let binary =
        Vec::from_iter(words[..end].iter().map(|&it| if is_swapped { it.to_be_bytes() } else { it.to_le_bytes() }));
    hex::encode(&Sha256::digest(binary.as_flattened())[..LENGTH])
}
