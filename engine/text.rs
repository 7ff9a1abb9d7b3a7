//! Text as people save it, and the "did you mean" of error messages.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;

/// Bytes that are not UTF-8 are kept as these private-use characters, so that strings in assembly lose nothing.
const RAW_BYTES: u32 = 0x10_ff00;

/// Decodes UTF-8, or UTF-16 with a byte-order mark. In a text with no line feed, carriage returns become those.
pub fn decode(bytes: &[u8]) -> String {
    let mut utf8 = Vec::with_capacity(bytes.len());
    let mut reader = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
    reader.read_to_end(&mut utf8).expect("memory can be read");
    let text = from_utf8(&utf8);
    if text.contains('\n') { text } else { text.replace('\r', "\n") }
}

/// Without the colours that `spirv-dis` adds on a terminal. Those begin before any string does; an escape character
/// that comes later is part of a string.
pub fn without_colours(text: String) -> String {
    if text.split('"').next().is_none_or(|start| !start.contains("\x1b[")) {
        return text;
    }
    fn uncoloured(piece: &str) -> [&str; 2] {
        let rest = piece.trim_start_matches(|it: char| it.is_ascii_digit() || it == ';').strip_prefix('m');
        rest.map_or(["\x1b[", piece], |rest| ["", rest])
    }
    let mut pieces = text.split("\x1b[");
    pieces.next().into_iter().chain(pieces.flat_map(uncoloured)).collect()
}

/// With each control character but tabs and line ends spelled as JSON does, so that no terminal obeys it.
pub fn escape_controls(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (offset, it) in text.char_indices() {
        if it.is_control() && !matches!(it, '\n' | '\t') && !text[offset..].starts_with("\r\n") {
            escaped += &format!("\\u{:04x}", u32::from(it));
        } else {
            escaped.push(it);
        }
    }
    escaped
}

pub fn from_utf8(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().filter_map(|&byte| char::from_u32(RAW_BYTES + u32::from(byte))));
    }
    text
}

/// Appends the bytes that `from_utf8` made a character from.
pub fn encode(character: char, bytes: &mut Vec<u8>) {
    match u32::from(character).checked_sub(RAW_BYTES) {
        Some(byte @ 0x80..) => bytes.push(byte as u8),
        _ => bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
    }
}

pub fn encoded(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    text.chars().for_each(|character| encode(character, &mut bytes));
    bytes
}

pub fn with_line_ends_of(model: &str, text: &str) -> String {
    text.replace("\r\n", "\n").replace('\n', if model.contains("\r\n") { "\r\n" } else { "\n" })
}

/// The candidate that `word` is most likely a slip for.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let lower = word.get(..word.len().min(100))?.to_lowercase();
    let distances = candidates.into_iter().map(|it| (strsim::osa_distance(&lower, &it.to_lowercase()), it));
    let best = distances
        .filter(|&(_, it)| it != word)
        .min_by_key(|&(distance, it)| (distance, it.len().abs_diff(word.len()), it));
    best.filter(|&(distance, _)| distance <= (word.len() / 3).max(1)).map(|(_, it)| it)
}

pub fn did_you_mean<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    nearest(word, candidates).map(|near| format!("did you mean `{near}`?"))
}

/// `1 operand`, `2 operands`.
pub fn counted(count: usize, noun: &str) -> String {
    let ending = if noun.ends_with("ch") { "es" } else { "s" };
    format!("{count} {noun}{}", if count == 1 { "" } else { ending })
}

/// The first sentence of a doc comment, on one line.
pub fn first_sentence(doc: &str) -> String {
    let line = doc.split_whitespace().collect::<Vec<_>>().join(" ");
    line.split_inclusive(". ").next().unwrap_or_default().trim_end().into()
}
