//! What surrounds a place in a text that may be half written, going by its words and brackets alone.

use std::ops::Range;

use crate::language::ITEM_KEYWORDS;

pub fn is_letter(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// With its `%` or `$`, or with what stands before its dot.
pub fn word_at(text: &str, offset: usize) -> Range<usize> {
    let offset = offset + usize::from(text[offset..].starts_with(['%', '$']));
    let mut start = text[..offset].trim_end_matches(is_letter).len();
    let mut end = text.len() - text[offset..].trim_start_matches(is_letter).len();
    if let Some(set) = text[..start].strip_suffix('.').filter(|it| it.ends_with(is_letter)) {
        start = set.trim_end_matches(is_letter).len();
    } else if let Some(name) = text[end..].strip_prefix('.').filter(|it| it.starts_with(is_letter)) {
        end = text.len() - name.trim_start_matches(is_letter).len();
    }
    start - usize::from(text[..start].ends_with(['%', '$']))..end
}

/// The characters that are code, with their offsets: not those of comments and assembly, and those of a string only
/// between its braces.
fn code(text: &str, bytes: Range<usize>) -> Vec<(usize, char)> {
    let (mut code, mut at, mut in_string, mut in_braces) = (Vec::new(), bytes.start, false, false);
    while let Some(character) = text[at..bytes.end].chars().next() {
        let rest = &text[at..bytes.end];
        let past = |from: usize, end: &str| rest[from..].find(end).map_or(rest.len(), |found| from + found + end.len());
        let mut length = character.len_utf8();
        match character {
            '\\' if in_string => length += rest[1..].chars().next().map_or(0, char::len_utf8),
            '/' if !in_string && rest.starts_with("//") => length = past(0, "\n"),
            '"' if !in_string && rest.starts_with("\"\"\"") => length = past(3, "\"\"\""),
            '"' => (in_string, in_braces) = (!in_string, false),
            '{' | '}' if in_string => in_braces = character == '{',
            _ if in_string && !in_braces => {}
            _ => code.push((at, character)),
        }
        at += length;
    }
    code
}

/// Those of the code in a part of a text.
pub fn words(text: &str, bytes: Range<usize>) -> Vec<Range<usize>> {
    let mut words = Vec::<Range<usize>>::new();
    for (offset, character) in code(text, bytes) {
        if is_letter(character) && words.last().is_none_or(|last| last.end <= offset) {
            words.push(word_at(text, offset));
        }
    }
    words
}

/// The item that a place is in or after, up to the next one. One with a syntax error counts.
pub fn item_around(text: &str, offset: usize) -> Range<usize> {
    let starts = words(text, 0..text.len()).into_iter().filter(|word| starts_item(text, word)).map(|word| word.start);
    let (before, after): (Vec<_>, Vec<_>) = starts.partition(|&start| start <= offset);
    before.last().copied().unwrap_or(0)..after.first().copied().unwrap_or(text.len())
}

fn starts_item(text: &str, word: &Range<usize>) -> bool {
    ITEM_KEYWORDS.contains(&&text[word.clone()]) && text[word.end..].starts_with(char::is_whitespace)
}

/// The innermost call whose parentheses are open at a place.
pub struct Call<'a> {
    pub name: &'a str,
    /// The index of the argument that is being written.
    pub argument: usize,
}

pub fn call_around(text: &str, offset: usize) -> Option<Call<'_>> {
    let (mut open, mut typed) = (Vec::<Call>::new(), Vec::new());
    for (at, character) in code(text, item_around(text, offset).start..offset) {
        match character {
            '<' => typed.push(at),
            '(' => {
                // A result type may stand between the name and its parenthesis.
                let end = typed.pop_if(|_| text[..at].ends_with('>')).unwrap_or(at);
                let name = if text[..end].ends_with(is_letter) { &text[word_at(text, end)] } else { "" };
                open.push(Call { name, argument: 0 });
            }
            '[' | '{' => open.push(Call { name: "", argument: 0 }),
            ')' | ']' | '}' => _ = open.pop(),
            ',' => open.last_mut().into_iter().for_each(|call| call.argument += 1),
            _ => {}
        }
    }
    open.into_iter().rfind(|call| !call.name.is_empty())
}
