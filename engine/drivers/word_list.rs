//! A module as hexadecimal words in text, bare or in a C array, as glslang and glslc write it.

use std::ops::Range;

use crate::spirv::assemble::AssemblyError;

const MAGIC: u32 = enumerants::MAGIC_NUMBER;
const WORDS_ON_A_LINE: usize = 8;

pub struct WordList<'a> {
    text: &'a str,
    pub words: Vec<u32>,
    /// From the first word to the last.
    span: Range<usize>,
}

/// The words and the punctuation of C, each with its offset, without comments.
fn tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut rest = text;
    std::iter::from_fn(move || {
        loop {
            rest = rest.trim_start();
            let end = [("//", "\n"), ("/*", "*/")].into_iter().find(|it| rest.starts_with(it.0));
            let Some((_, end)) = end else { break };
            rest = rest.split_once(end).map_or("", |it| it.1);
        }
        let word = rest.find(|it: char| !it.is_ascii_alphanumeric() && it != '_').unwrap_or(rest.len());
        let (offset, token);
        (offset, (token, rest)) = (text.len() - rest.len(), rest.split_at(word.max(rest.chars().next()?.len_utf8())));
        Some((offset, token))
    })
}

fn word(token: &str) -> Option<u32> {
    let digits = token.strip_prefix("0x").or(token.strip_prefix("0X"))?;
    u32::from_str_radix(digits.trim_end_matches(['u', 'U']), 16).ok()
}

/// Whether a text has a module as an array of bytes, as dxc and xxd write it.
pub fn has_bytes(text: &str) -> bool {
    let mut numbers = tokens(text).filter_map(|it| word(it.1));
    numbers.try_fold(0, |last, byte| Some(last >> 8 | byte << 24).filter(|&it| it != MAGIC)).is_none()
}

impl<'a> WordList<'a> {
    /// `None` if no list in the text starts with SPIR-V's magic number.
    pub fn find(text: &'a str) -> Option<Result<WordList<'a>, AssemblyError>> {
        // A header may also name the number by itself.
        let is_magic = |&(offset, token): &(usize, &str)| {
            let is_continued = |next: (usize, &str)| next.1 == "," || word(next.1).is_some();
            word(token) == Some(MAGIC) && tokens(&text[offset..]).nth(1).is_some_and(is_continued)
        };
        let error = |(offset, token): (usize, &str), message: &str| {
            Some(Err(AssemblyError { message: message.into(), span: offset..offset + token.len(), help: None }))
        };
        let mut tokens = tokens(text);
        let (start, first) = tokens.find(is_magic)?;
        let mut list = WordList { text, words: vec![MAGIC], span: start..start + first.len() };
        for token in tokens.by_ref().filter(|it| it.1 != ",").take_while(|it| it.1 != "}") {
            let Some(word) = word(token.1) else { return error(token, "this is no hexadecimal word") };
            list.words.push(word);
            list.span.end = token.0 + token.1.len();
        }
        tokens.find(is_magic).map_or(Some(Ok(list)), |second| error(second, "a second module starts here"))
    }

    /// The line of a number outside the list and its brackets that equals its length, in words or in bytes.
    pub fn line_of_length(&self) -> Option<usize> {
        let is_length = |token: &str| {
            let number = word(token).or(token.trim_end_matches(['u', 'U']).parse().ok());
            number.is_some_and(|number| [self.words.len(), 4 * self.words.len()].contains(&(number as usize)))
        };
        let is_apart =
            |offset: usize| offset >= self.span.end || offset < self.span.start && !self.text[..offset].ends_with('[');
        let (offset, _) = tokens(self.text).find(|&(offset, token)| is_apart(offset) && is_length(token))?;
        Some(self.text[..=offset].lines().count())
    }

    /// The same text around other words.
    pub fn with_words(&self, words: &[u32]) -> String {
        let (before, after) = (&self.text[..self.span.start], &self.text[self.span.end..]);
        let line = |words: &[u32]| Vec::from_iter(words.iter().map(|word| format!("{word:#010x}"))).join(",");
        let lines = Vec::from_iter(words.chunks(WORDS_ON_A_LINE).map(line)).join(",\n\t");
        let before = before.replace(&format!("[{}]", self.words.len()), &format!("[{}]", words.len()));
        before + &crate::text::with_line_ends_of(self.text, &lines) + after
    }
}
