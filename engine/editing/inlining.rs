//! Putting the body of a function in the place of a call.

use super::commit::Job;
use super::copying::{Cutting, Renaming};
use super::{Editor, Refusal};
use crate::matching::abilities::{Inlining, inlining};
use crate::spirv::module::{Words, encode};
use crate::spirv::{Constant, Id, Inst, Module, Numeric, Op};

/// The blocks of a function, and apart from them its debug information, which holds only where it stands.
fn blocks(module: &Module, function: Id) -> (Vec<Inst>, Vec<Inst>) {
    let mut is_open = false;
    module.body(function).filter(|&inst| module.op(inst) != Op::FunctionParameter).partition(|&inst| {
        let (op, was_open) = (module.op(inst), is_open);
        is_open = op == Op::Label || is_open && !op.is_terminator();
        (was_open || is_open) && !op.is_debug_info()
    })
}

impl Editor {
    pub(super) fn carry_out_inlinings(&mut self) -> Result<(), Refusal> {
        let mut calls = std::mem::take(&mut self.pending.inlinings);
        calls.retain(|&call| self.view.module.is_present(call));
        // Cutting a block costs as much as follows the cut.
        calls.sort_unstable_by_key(|&call| std::cmp::Reverse(self.view.module.order(call)));
        calls.dedup();
        if !calls.is_empty() {
            self.pending.reshaped.iter().for_each(|&function| self.view.forget_analysis(function));
        }
        for one in calls.into_iter().filter_map(|call| inlining(&self.view, call)).collect::<Vec<_>>() {
            self.has_room_for(0)?;
            self.inline(one);
        }
        Ok(())
    }

    fn inline(&mut self, Inlining { call, returns, needs_switch }: Inlining) {
        let module = &self.view.module;
        let (callee, caller, ty) = (module.operand(call, 0), module.function(call), module.result_type(call));
        // Functions that call one another in a ring may have become one.
        if caller == Some(callee) || !returns.iter().chain([&call]).all(|&it| module.is_present(it)) {
            return;
        }
        let (arguments, (mut code, notes)) = (&module.operands(call)[1..], blocks(module, callee));
        let mut renaming: Renaming =
            module.parameters(callee).map(|it| module.result(it)).zip(arguments.iter().copied()).collect();
        let passes_handle = module.is_handle(ty) || arguments.iter().any(|&id| module.is_handle(module.type_of(id)));
        let ends =
            returns.iter().flat_map(|&end| module.operands(end).first().copied().into_iter().chain(module.block(end)));
        let mut incoming: Words = ends.collect();
        let is_last_call = !self.is_stepping
            && module.uses(callee).all(|(user, _)| user == call || module.op(user).is_debug_info())
            && !module.notes(callee).any(|note| module.is_linkage(note));
        let mut cutting = Cutting::new(module, &code, returns, !is_last_call);
        if is_last_call {
            self.pending.removals.extend(module.definition(callee));
            self.pending.rewired.extend(caller.filter(|_| self.pending.rewired.contains(&callee)));
            notes.into_iter().for_each(|inst| self.discard(inst));
            // These are made anew. The others only move.
            let module = &mut self.view.module;
            code.retain(|&it| matches!(module.op(it), Op::Label | Op::Variable) || module.op(it).is_terminator());
            code.into_iter().for_each(|inst| module.remove(inst));
        }
        let way_in = self.put_at(&mut Job::new(&Default::default(), Some(call), None), &mut cutting, &mut renaming);
        self.pending.rewired.extend(caller.filter(|_| passes_handle || self.pending.rewired.contains(&callee)));
        if let Some(branch) = way_in.filter(|_| needs_switch) {
            let (zero, module) = (self.declare_constant(&Constant::splat(Numeric::U32, 0)), &mut self.view.module);
            module.insert_before(branch, &encode(Op::SelectionMerge, 0, 0, &[module.block(call).unwrap_or(0), 0]));
            module.rewrite(branch, &encode(Op::Switch, 0, 0, &[zero, module.operand(branch, 0)]));
        }
        incoming.iter_mut().for_each(|id| *id = renaming.get(id).copied().unwrap_or(*id));
        let module = &mut self.view.module;
        match incoming[..] {
            _ if module.op_of(ty) == Op::TypeVoid => self.discard(call),
            [value, _] if !self.is_stepping => self.pass_on(call, value),
            [value, _] => module.rewrite(call, &encode(Op::CopyObject, ty, module.result(call), &[value])),
            _ => module.rewrite(call, &encode(Op::Phi, ty, module.result(call), &incoming)),
        }
    }
}
