//! Places in a text as JavaScript counts them, in units of UTF-16.

use std::ops::Range;

use serde::Serialize;

#[derive(Serialize)]
pub struct Place {
    from: usize,
    to: usize,
}

/// Converts byte offsets. If they rise, all of them together take one pass over the text.
pub struct Places<'a> {
    text: &'a str,
    bytes: usize,
    units: usize,
}

impl<'a> Places<'a> {
    pub fn new(text: &'a str) -> Places<'a> {
        Places { text, bytes: 0, units: 0 }
    }

    pub fn of(&mut self, bytes: Range<usize>) -> Place {
        Place { from: self.advance(bytes.start), to: self.advance(bytes.end) }
    }

    fn advance(&mut self, offset: usize) -> usize {
        let offset = self.text.floor_char_boundary(offset);
        if offset < self.bytes {
            *self = Places::new(self.text);
        }
        self.units += self.text[self.bytes..offset].encode_utf16().count();
        self.bytes = offset;
        self.units
    }
}

/// The byte offset after so many units.
pub fn offset_of(text: &str, units: usize) -> usize {
    let mut passed = 0;
    let is_past = |it: char| {
        passed += it.len_utf16();
        passed > units
    };
    text.find(is_past).unwrap_or(text.len())
}
