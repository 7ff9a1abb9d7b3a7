//! JSON with a line for each step.

use std::io::{Result, Write};

/// Breaks lines between the fields of the outer object, and between the items of its lists.
#[derive(Default)]
pub struct TwoLevels {
    depth: usize,
}

impl TwoLevels {
    fn separate<W: ?Sized + Write>(&self, out: &mut W, is_first: bool, breaks: bool) -> Result<()> {
        out.write_all(match (is_first, breaks) {
            (true, true) => b"\n",
            (false, true) => b",\n",
            (true, false) => b"",
            (false, false) => b", ",
        })?;
        out.write_all(&b"    "[..if breaks { 2 * self.depth } else { 0 }])
    }
}

impl serde_json::ser::Formatter for TwoLevels {
    fn begin_object<W: ?Sized + Write>(&mut self, out: &mut W) -> Result<()> {
        self.depth += 1;
        out.write_all(b"{")
    }

    fn end_object<W: ?Sized + Write>(&mut self, out: &mut W) -> Result<()> {
        self.depth -= 1;
        out.write_all(if self.depth == 0 { b"\n}" } else { b"}" })
    }

    fn begin_array<W: ?Sized + Write>(&mut self, out: &mut W) -> Result<()> {
        self.depth += 1;
        out.write_all(b"[")
    }

    fn end_array<W: ?Sized + Write>(&mut self, out: &mut W) -> Result<()> {
        self.depth -= 1;
        out.write_all(if self.depth == 1 { b"\n  ]" } else { b"]" })
    }

    fn begin_object_key<W: ?Sized + Write>(&mut self, out: &mut W, is_first: bool) -> Result<()> {
        self.separate(out, is_first, self.depth == 1)
    }

    fn begin_object_value<W: ?Sized + Write>(&mut self, out: &mut W) -> Result<()> {
        out.write_all(b": ")
    }

    fn begin_array_value<W: ?Sized + Write>(&mut self, out: &mut W, is_first: bool) -> Result<()> {
        self.separate(out, is_first, self.depth == 2)
    }
}
