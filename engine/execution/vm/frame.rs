//! The registers and cursors of one running rule or function.

use std::ops::Range;

use crate::execution::forms::Origin;
use crate::language::Value;
use crate::language::code::{Input, Layout, Register, Rest};
use crate::spirv::decorations::DecorationFlags;

/// The state of a generator, or a list that is being built. Its vectors are kept for the next use.
#[derive(Default)]
pub struct CursorState {
    pub origins: Vec<Origin>,
    pub values: Vec<Value>,
    /// The index of the next result; or, for the end of an `|`, the address to resume.
    pub next: usize,
    /// The register or constant that holds a list which is being gone through.
    pub list: Option<Input>,
    /// How long the trail, or the list of choices, was when it was opened.
    pub height: usize,
    /// The flags of the copies and loads that were looked through.
    pub passed: DecorationFlags,
    /// How many of `values` come before the operands of the instruction at hand.
    pub prefix: usize,
    /// Operands have been exchanged, or both arms of an `if` run.
    pub is_second: bool,
}

pub struct Frame<'a> {
    pub registers: &'a mut [Value],
    pub constants: &'a [Value],
}

impl Frame<'_> {
    #[inline(always)]
    pub fn get(&self, input: Input) -> &Value {
        match input {
            Input::Register(Register(index)) => &self.registers[index as usize],
            Input::Constant(index) => &self.constants[index as usize],
        }
    }

    #[inline(always)]
    pub fn set(&mut self, Register(index): Register, value: Value) {
        let old = std::mem::replace(&mut self.registers[index as usize], value);
        // Most values own no memory, and the call that would drop them is a good part of a short instruction.
        if matches!(
            old,
            Value::Id(_) | Value::Bool(_) | Value::Class(_) | Value::Int(_) | Value::Inst(_) | Value::Absent
        ) {
            std::mem::forget(old);
        }
    }

    /// Puts `count` values in their registers. `None` if that number doesn't suit the layout.
    #[inline]
    pub fn unpack(&mut self, layout: &Layout, count: usize, mut value: impl FnMut(usize) -> Value) -> Option<()> {
        let others = self.unpack_ends(layout, count, &mut value)?;
        if let Rest::Listed(rest) = layout.rest {
            self.set(rest, Value::List(others.map(value).collect()));
        }
        Some(())
    }

    /// The same for the leading and the trailing values alone. Gives the indices of the others.
    #[inline]
    pub fn unpack_ends(
        &mut self,
        layout: &Layout,
        count: usize,
        mut value: impl FnMut(usize) -> Value,
    ) -> Option<Range<usize>> {
        let leading = layout.leading as usize;
        let first_default = layout.defaults.len().checked_sub(leading.saturating_sub(count))?;
        let others = count.saturating_sub(leading).checked_sub(layout.places.len() - leading)?;
        (others == 0 || layout.rest != Rest::Forbidden).then_some(())?;
        for (index, place) in layout.places.iter().enumerate() {
            match *place {
                None => {}
                Some(to) if index >= count => self.set(to, layout.defaults[first_default + index - count].clone()),
                Some(to) => self.set(to, value(if index < leading { index } else { index + others })),
            }
        }
        Some(leading..leading + others)
    }
}
