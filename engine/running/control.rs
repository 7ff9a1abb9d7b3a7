//! Calls and branches.

use smallvec::SmallVec;

use super::invocation::{Frame, Invocation};
use super::run::Interpreter;
use super::stop::Stop;
use crate::spirv::Op::*;
use crate::spirv::constants::literal_bits;
use crate::spirv::{FunctionId, Id, Inst, Label};

/// SPIR-V has no recursion, so deeper calls are invalid.
const MAX_FRAMES: usize = 1 << 16;

/// How far an invocation has come. Of two, the lesser may still get to where the greater is, and never the reverse.
pub type Progress = SmallVec<[(usize, u64); 4]>;

impl Interpreter<'_, '_> {
    pub(super) fn call(&mut self, inst: Inst, callee: FunctionId, arguments: &[Id]) -> Result<(), Stop> {
        let module = self.module;
        let mut header = module.body(callee).filter(|&it| !matches!(module.op(it), Line | NoLine));
        for &argument in arguments {
            let (parameter, cells) = (header.next().ok_or(Stop::Invalid)?, self.value(argument)?);
            self.set(module.result(parameter).ok_or(Stop::Invalid)?, cells)?;
        }
        self.invocation.next = Some(header.next().ok_or(Stop::Unsupported)?);
        self.invocation.frames.push(Frame::Call(inst));
        if self.invocation.frames.len() > MAX_FRAMES { Err(Stop::Invalid) } else { Ok(()) }
    }

    fn leave_function(&mut self, returned: Option<Id>) -> Result<(), Stop> {
        let cells = returned.map(|id| self.value(id)).transpose()?;
        let call = std::iter::from_fn(|| self.invocation.frames.pop())
            .find_map(|frame| if let Frame::Call(call) = frame { Some(call) } else { None });
        self.invocation.next = call.and_then(|call| self.module.after(call).next());
        call.and_then(|call| self.module.result(call)).zip(cells).map_or(Ok(()), |(id, cells)| self.set(id, cells))
    }

    /// The bits that a branch goes by.
    fn decided(&mut self, inst: Inst, id: Id) -> Result<u64, Stop> {
        const WHAT: &str = "branches on an undefined value";
        let cell = self.scalar(id)?;
        match cell.undefined {
            0 => {}
            _ if self.manner.is_reference => return Err(Stop::Undefined(WHAT)),
            _ => self.trap(WHAT, inst),
        }
        Ok(cell.value)
    }

    pub(super) fn leave_block(&mut self, inst: Inst) -> Result<(), Stop> {
        let module = self.module;
        let target = match (module.op(inst), module.operands(inst)) {
            (Branch, &[target]) => target,
            (BranchConditional, &[_, then, otherwise, ..]) if then == otherwise => then,
            (BranchConditional, &[condition, then, otherwise, ..]) => {
                [otherwise, then][self.decided(inst, Id(condition))? as usize & 1]
            }
            (Switch, &[selector, default, ref cases @ ..]) => {
                let (ty, value) =
                    (module.numeric_of(Id(selector)).ok_or(Stop::Invalid)?, self.decided(inst, Id(selector))?);
                let cases = cases.chunks(1 + usize::from(ty.width.div_ceil(32))).filter_map(<[u32]>::split_last);
                let mut cases = cases.map(|(&label, literal)| (label, literal_bits(literal) & ty.mask()));
                cases.clone().for_each(|(label, literal)| self.note_case(Id(label), ty, [value, literal]));
                cases.find(|&(_, literal)| literal == value).map_or(default, |(label, _)| label)
            }
            (Return | ReturnValue, returned) => return self.leave_function(returned.first().copied().map(Id)),
            (Unreachable, _) => return Err(Stop::Undefined("reaches OpUnreachable")),
            _ => {
                self.invocation.next = None;
                return self.effect(inst);
            }
        };
        self.enter_block(module.block(inst), Label(target))
    }

    fn enter_block(&mut self, from: Option<Label>, label: Label) -> Result<(), Stop> {
        let module = self.module;
        // Phis read their operands all at once.
        let mut incoming = SmallVec::<[_; 4]>::new();
        let head = module
            .block_body(label)
            .take_while(|&it| matches!(module.op(it), Phi | Line | NoLine) || module.op(it).is_debug_info());
        for phi in head.filter(|&it| module.op(it) == Phi) {
            let (value, _) = module.incoming(phi).find(|&(_, own)| Some(own) == from).ok_or(Stop::Invalid)?;
            incoming.push((module.result(phi).ok_or(Stop::Invalid)?, self.value(value)?));
        }
        incoming.into_iter().try_for_each(|(id, cells)| self.set(id, cells))?;
        self.invocation.next = Some(module.definition(label).ok_or(Stop::Invalid)?);
        if self.world.conditions.is_tangled {
            self.count_rounds(label);
        }
        Ok(())
    }

    /// Invocations that reach one instruction in different rounds of a loop don't run it together.
    fn count_rounds(&mut self, label: Label) {
        let frames = &mut self.invocation.frames;
        frames.pop_if(|frame| matches!(*frame, Frame::Loop { merge, .. } if merge == label));
        match (frames.last_mut(), self.shader.loop_merges.get(&label)) {
            (Some(Frame::Loop { header, round, .. }), _) if *header == label => *round += 1,
            (_, Some(&merge)) => frames.push(Frame::Loop { header: label, merge, round: 0 }),
            _ => {}
        }
    }

    pub(super) fn progress(&self, invocation: &Invocation, next: Inst) -> Progress {
        let rank = |label: Option<Label>| label.and_then(|label| self.shader.ranks.get(&label).copied()).unwrap_or(0);
        let of_frame = |frame: &Frame| match *frame {
            Frame::Call(inst) => (rank(self.module.block(inst)), self.module.order(inst)),
            Frame::Loop { header, round, .. } => (rank(Some(header)), round),
        };
        invocation.frames.iter().chain([&Frame::Call(next)]).map(of_frame).collect()
    }
}
