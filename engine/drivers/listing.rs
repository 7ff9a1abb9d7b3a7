//! A module as text with friendly names, an instruction on each line.

use std::ops::Range;
use std::sync::Arc;

use miette::{MietteError, MietteSpanContents, SourceCode, SourceSpan, SpanContents};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use crate::spirv::names::Names;
use crate::spirv::{Inst, Module, disassemble};

/// An instruction is cut short here, as one that carries a shader's source must be.
const WIDEST: usize = 300;

pub struct Listing {
    pub text: Arc<Lines>,
    /// The index of each instruction's line.
    lines: FxHashMap<Inst, usize>,
}

/// Text whose labels each start a line. In a plain string miette searches from the start for each label, and draws all
/// the lines between two labels that are far down.
pub struct Lines {
    text: String,
    /// Where each line starts, and where the last ends.
    starts: Vec<usize>,
}

impl SourceCode for Lines {
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        before: usize,
        after: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let line_at = |offset: usize| self.starts.partition_point(|&start| start <= offset) - 1;
        let first = line_at(span.offset()).saturating_sub(before);
        let end = (line_at(span.offset() + span.len()) + 1 + after).min(self.starts.len() - 1);
        let bytes = self.starts[first]..self.starts[end];
        Ok(Box::new(MietteSpanContents::new(&self.text.as_bytes()[bytes.clone()], bytes.into(), first, 0, end - first)))
    }
}

/// A module's strings may hold anything, and must not reach a terminal as commands.
pub fn printable(text: &str) -> String {
    text.chars().take(WIDEST).map(|it| if it.is_control() { ' ' } else { it }).collect()
}

impl Listing {
    pub fn of(module: &Module, names: &Names) -> Listing {
        let (mut text, mut starts, mut lines) = (String::new(), vec![0], FxHashMap::default());
        for (index, inst) in module.instructions().enumerate() {
            text += &printable(&disassemble::instruction(module, inst, names));
            text.push('\n');
            starts.push(text.len());
            lines.insert(inst, index);
        }
        Listing { text: Arc::new(Lines { text, starts }), lines }
    }

    /// `None` for an instruction that the module doesn't have.
    pub fn number(&self, inst: Inst) -> Option<usize> {
        self.lines.get(&inst).map(|index| index + 1)
    }

    pub fn place(&self, inst: Inst) -> Range<usize> {
        let index = self.lines[&inst];
        self.text.starts[index]..self.text.starts[index + 1] - 1
    }

    pub fn line(&self, inst: Inst) -> &str {
        &self.text.text[self.place(inst)]
    }

    pub fn to_json(&self, inst: Inst) -> Value {
        json!({ "line": self.number(inst), "instruction": self.line(inst) })
    }
}
