//! Going through the instructions of a module, a function or a block. Each walk records the part that it reads.

use std::num::NonZeroU32;

use super::{Module, Parent, Slot};
use crate::spirv::Op;
use crate::spirv::ids::{AnyId, FunctionId, Inst, Label};
use crate::spirv::log::Part;

impl Module {
    /// The instructions from the slot `at` on; none from slot zero.
    fn walk(&self, mut at: u32, step: impl Fn(&Slot) -> u32) -> impl Iterator<Item = Inst> {
        std::iter::from_fn(move || {
            loop {
                let (inst, slot) = (Inst(NonZeroU32::new(at)?), &self.slots[at as usize]);
                at = step(slot);
                if slot.len > 0 {
                    return Some(inst);
                }
            }
        })
    }

    #[inline]
    pub fn instructions(&self) -> impl Iterator<Item = Inst> {
        self.reads.add(Part::Anything);
        self.walk(self.slots[0].next, |slot| slot.next)
    }

    /// Records a read of the stretch of the module in which an instruction stands.
    #[inline]
    fn read_around(&self, inst: Inst) {
        if self.reads.is_recording() {
            self.reads.add(match self.parent(inst) {
                Parent::Module => Part::Anything,
                Parent::Function(function) => Part::Block(function.id()),
                Parent::Block(label) => Part::Block(label.id()),
            });
        }
    }

    #[inline]
    pub fn after(&self, inst: Inst) -> impl Iterator<Item = Inst> {
        self.read_around(inst);
        self.walk(self.slot(inst).next, |slot| slot.next).inspect(|&inst| self.read_around(inst))
    }

    #[inline]
    fn after_definition(&self, id: impl AnyId) -> impl Iterator<Item = Inst> {
        self.walk(self.definition(id).map_or(0, |inst| self.slot(inst).next), |slot| slot.next)
    }

    /// The instructions before `inst`, from the nearest.
    #[inline]
    pub fn before(&self, inst: Inst) -> impl Iterator<Item = Inst> {
        self.read_around(inst);
        self.walk(self.slot(inst).previous, |slot| slot.previous).inspect(|&inst| self.read_around(inst))
    }

    /// The opcode of the code before an instruction, past lines and debug information, and that of the very next one.
    #[inline]
    pub fn neighbours(&self, inst: Inst) -> [Option<Op>; 2] {
        if self.reads.is_recording() {
            self.reads.add(self.function(inst).map_or(Part::Anything, Part::Neighbours));
        }
        let mut earlier = self.walk(self.slot(inst).previous, |slot| slot.previous).map(|it| self.op(it));
        let next = self.walk(self.slot(inst).next, |slot| slot.next).next();
        [earlier.find(|op| !op.is_debug_info() && !matches!(op, Op::Line | Op::NoLine)), next.map(|it| self.op(it))]
    }

    /// What stands between `OpFunction` and `OpFunctionEnd`.
    #[inline]
    pub fn body(&self, function: impl Into<Option<FunctionId>>) -> impl Iterator<Item = Inst> {
        let function = function.into();
        function.inspect(|&function| self.reads.add(Part::Code(function)));
        self.after_definition(function).take_while(|&inst| self.op(inst) != Op::FunctionEnd)
    }

    /// The same with the `OpFunctionEnd`.
    #[inline]
    pub fn body_and_end(&self, function: impl Into<Option<FunctionId>>) -> impl Iterator<Item = Inst> {
        let function = function.into();
        function.inspect(|&function| self.reads.add(Part::Code(function)));
        let (following, mut has_ended) = (self.after_definition(function), false);
        following.take_while(move |&inst| !std::mem::replace(&mut has_ended, self.op(inst) == Op::FunctionEnd))
    }

    pub fn parameters(&self, function: impl Into<Option<FunctionId>>) -> impl Iterator<Item = Inst> {
        let function = function.into();
        function.inspect(|function| self.reads.add(Part::Block(function.id())));
        let head =
            self.after_definition(function).take_while(|&it| !matches!(self.op(it), Op::Label | Op::FunctionEnd));
        head.filter(|&inst| self.op(inst) == Op::FunctionParameter)
    }

    /// The instructions of a block after its label.
    #[inline]
    pub fn block_body(&self, label: impl Into<Option<Label>>) -> impl Iterator<Item = Inst> {
        let label = label.into();
        label.inspect(|label| self.reads.add(Part::Block(label.id())));
        self.after_definition(label).take_while(move |&inst| self.block(inst) == label)
    }

    /// The instructions with one opcode, in the order of their making. One that was rewritten may come twice.
    #[inline]
    pub fn with_op(&self, op: Op) -> impl Iterator<Item = Inst> {
        self.reads.add(Part::Opcode(op));
        self.by_op.of(op).iter().copied().filter(move |&inst| self.is_present(inst) && self.op(inst) == op)
    }

    /// The instructions with any of these opcodes, or all, in the module's order.
    pub fn instructions_with(&self, ops: Option<&[Op]>) -> Vec<Inst> {
        let Some(ops) = ops.filter(|ops| !ops.contains(&Op::ExtInst)) else { return self.instructions().collect() };
        let mut found: Vec<_> = ops.iter().flat_map(|&op| self.with_op(op)).collect();
        self.sort(&mut found);
        found
    }

    /// Puts instructions in the module's order, each once.
    pub fn sort(&self, instructions: &mut Vec<Inst>) {
        instructions.sort_by_key(|&inst| self.order(inst));
        instructions.dedup();
    }

    #[inline]
    pub fn functions(&self) -> impl Iterator<Item = FunctionId> {
        self.with_op(Op::Function).filter_map(|inst| self.started_function(inst))
    }

    /// The last phi or variable of a block. Debug information may stand among those.
    pub fn last_of_head(&self, label: Label) -> Option<Inst> {
        self.reads.add(Part::Block(label.id()));
        let is_head = |&inst: &Inst| self.op(inst) == Op::Phi || self.op(inst).is_variable();
        let is_between = |op: Op| matches!(op, Op::Line | Op::NoLine | Op::Undef) || op.is_debug_info();
        let is_here = |&inst: &Inst| self.is_present(inst) && self.block(inst) == Some(label);
        // To go on from the last answer keeps a function with thousands of variables linear.
        let hint = &self.entry(label)?.last_of_head;
        let known = hint.get().filter(is_here).filter(is_head);
        let following = self.walk(self.slot(known.or(self.definition(label))?).next, |slot| slot.next);
        let head = following.take_while(|inst| is_here(inst) && (is_head(inst) || is_between(self.op(*inst))));
        hint.set(head.filter(is_head).last().or(known));
        hint.get()
    }

    pub fn terminator(&self, label: impl Into<Option<Label>>) -> Option<Inst> {
        let label = label.into();
        self.reads.add(Part::Block(label?.id()));
        let ends = |&inst: &Inst| self.op(inst).is_terminator() && self.is_present(inst) && self.block(inst) == label;
        self.entry(label)?.end.filter(ends).or_else(|| self.block_body(label).find(ends))
    }

    #[inline]
    pub fn at_slot(&self, index: usize) -> Option<Inst> {
        NonZeroU32::new(index as u32).map(Inst).filter(|&inst| self.is_present(inst))
    }

    /// How many instructions have ever had an opcode.
    #[inline]
    pub fn history_len(&self, op: Op) -> usize {
        self.by_op.of(op).len()
    }

    /// One of those, if it still has it.
    #[inline]
    pub fn in_history(&self, op: Op, index: usize) -> Option<Inst> {
        Some(self.by_op.of(op)[index]).filter(|&inst| self.is_present(inst) && self.op(inst) == op)
    }
}
