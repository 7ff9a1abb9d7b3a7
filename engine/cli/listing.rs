//! A module as text with friendly names, an instruction on each line.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use crate::spirv::names::Names;
use crate::spirv::{Inst, Module, disassemble};

/// An instruction is cut short here, as one that carries a shader's source must be.
const WIDEST: usize = 300;

pub struct Listing {
    pub text: Arc<str>,
    /// Each instruction's number and its place in the text.
    lines: FxHashMap<Inst, (usize, Range<usize>)>,
}

/// A module's strings may hold anything, and must not reach a terminal as commands.
pub fn printable(text: &str) -> String {
    text.chars().take(WIDEST).map(|it| if it.is_control() { ' ' } else { it }).collect()
}

impl Listing {
    pub fn of(module: &Module, names: &Names) -> Listing {
        let (mut text, mut lines) = (String::new(), FxHashMap::default());
        for (number, inst) in module.instructions().enumerate() {
            let start = text.len();
            text += &printable(&disassemble::instruction(module, inst, names));
            lines.insert(inst, (number + 1, start..text.len()));
            text.push('\n');
        }
        Listing { text: text.into(), lines }
    }

    /// `None` for an instruction that the module doesn't have.
    pub fn number(&self, inst: Inst) -> Option<usize> {
        self.lines.get(&inst).map(|line| line.0)
    }

    pub fn place(&self, inst: Inst) -> Range<usize> {
        self.lines[&inst].1.clone()
    }

    pub fn line(&self, inst: Inst) -> &str {
        &self.text[self.place(inst)]
    }

    pub fn to_json(&self, inst: Inst) -> Value {
        json!({ "line": self.number(inst), "instruction": self.line(inst) })
    }
}
