//! Carrying a variable's new type through the pointers, parameters and calls that derive from it.

use super::{Editor, Refusal};
use crate::spirv::module::{Words, encode};
use crate::spirv::names::Names;
use crate::spirv::{Class, Id, Inst, Module, Op, disassemble};

/// How deep the types of a converted value may nest, and how many parts it may have.
pub(super) const MAX_NESTING: usize = 64;
pub(super) const MAX_PARTS: u64 = 1 << 14;

fn shown(module: &Module, inst: Inst) -> String {
    disassemble::instruction(module, inst, &Names::friendly(module))
}

impl Editor {
    pub(super) fn carry_types(&mut self) -> Result<(), Refusal> {
        while let Some((id, former)) = self.pending.retyped.pop() {
            self.pending.orphans.push(former);
            self.pending.sweeps_types = true;
            for (user, word) in self.view.module.uses(id).collect::<Vec<_>>() {
                self.pending.stale.extend(self.view.module.function(user));
                let operand = word.wrapping_sub(self.view.module.op(user).head());
                let mut parts = 0;
                if self.follow_type(id, former, user, operand, &mut parts).is_none() {
                    let refusal = if parts > MAX_PARTS { Refusal::Unconvertible } else { Refusal::Unsuited };
                    return Err(refusal(shown(&self.view.module, user)));
                }
            }
        }
        for function in std::mem::take(&mut self.pending.resigned) {
            let module = &self.view.module;
            let parameters = module.parameters(function).map(|inst| module.result_type(inst));
            let types: Words = [module.type_of(function)].into_iter().chain(parameters).collect();
            let (inst, signature) = (module.definition(function), self.declare(Op::TypeFunction, 0, &types));
            if let Some(inst) = inst {
                self.pending.orphans.push(self.view.module.operand(inst, 1));
                self.view.module.set_word(inst, 4, signature);
            }
            self.pending.sweeps_types = true;
            self.view.resigned.insert(function);
        }
        Ok(())
    }

    fn set_type(&mut self, inst: Inst, ty: Id) {
        let module = &mut self.view.module;
        if module.result_type(inst) != ty {
            self.pending.retyped.push((module.result(inst), module.result_type(inst)));
            module.set_word(inst, 1, ty);
        }
    }

    /// `None` if an instruction can't take the new type of `id`, which is that operand of it. `parts` counts those
    /// that are converted.
    fn follow_type(&mut self, id: Id, former: Id, user: Inst, operand: usize, parts: &mut u64) -> Option<()> {
        let module = &self.view.module;
        let (op, ty, own) = (module.op(user), module.type_of(id), module.result_type(user));
        let pointer = module.pointer(ty);
        let keeps_pointee = pointer.map(|it| it.1) == module.pointer(former).map(|it| it.1);
        match (op, operand) {
            (Op::CopyObject | Op::Phi | Op::Select, _) => {
                self.set_type(user, ty);
                self.joined.insert(user);
            }
            (Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain, 0) => {
                let (class, whole) = pointer?;
                let indices = &module.operands(user)[if op.is_access_chain() { 1 } else { 2 }..];
                let step = |ty, &index: &Id| module.part_type(ty, module.scalar_constant(index).map(|it| it as u32));
                let part = self.declare(Op::TypePointer, 0, &[class, indices.iter().try_fold(whole, step)?]);
                self.set_type(user, part);
            }
            (Op::FunctionCall, 1..) => {
                let callee = module.operand(user, 0);
                let parameter = module.parameters(callee).nth(operand - 1)?;
                // Were calls to differ, the parameter would go back and forth. `verify` reports that.
                if self.pending.parameters.insert(parameter) {
                    self.set_type(parameter, ty);
                }
                self.pending.resigned.insert(callee);
            }
            (Op::Load, 0) if module.is_handle(own) => self.set_type(user, pointer?.1),
            (Op::Load, 0) if pointer?.1 != own => {
                let (operands, result) = (Words::from_slice(module.operands(user)), module.result(user));
                let loaded = self.add_value(user, Op::Load, pointer?.1, &operands);
                let converted = self.convert(loaded, own, user, 0, parts)?;
                self.view.module.rewrite(user, &encode(Op::CopyObject, own, result, &[converted]));
            }
            (Op::Store, 0) => {
                let converted = self.convert(module.operand(user, 1), pointer?.1, user, 0, parts)?;
                self.view.module.set_word(user, 2, converted);
            }
            (Op::Load | Op::EntryPoint, _) => {}
            _ if op.is_debug_info() => {}
            (
                Op::Store
                | Op::ReturnValue
                | Op::Variable
                | Op::CompositeConstruct
                | Op::CompositeInsert
                | Op::SampledImage
                | Op::Image,
                _,
            ) => return None,
            _ => return (pointer.is_none() || keeps_pointee).then_some(()),
        }
        Some(())
    }

    fn add_value(&mut self, next: Inst, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.view.module.fresh_id();
        self.view.module.insert_before(next, &encode(op, ty, id, operands));
        id
    }

    /// A value in a type of the same shape, part by part.
    fn convert(&mut self, value: Id, to: Id, next: Inst, depth: usize, parts: &mut u64) -> Option<Id> {
        let module = &self.view.module;
        let from = module.type_of(value);
        if from == to {
            return Some(value);
        }
        if let (Some(old), Some(new)) = (module.numeric(from), module.numeric(to)) {
            let op = match old.class {
                _ if (old.class, old.lanes) != (new.class, new.lanes) => return None,
                Class::Float => Op::FConvert,
                _ if old.width == new.width => Op::Bitcast,
                _ if old.signed => Op::SConvert,
                _ => Some(Op::UConvert).filter(|_| !new.signed)?,
            };
            return Some(self.add_value(next, op, to, &[value]));
        }
        let count = module.part_count(from).filter(|&count| module.part_count(to) == Some(count))?;
        *parts = if depth < MAX_NESTING { parts.saturating_add(count) } else { u64::MAX };
        (*parts <= MAX_PARTS).then_some(())?;
        let mut converted = Words::new();
        for index in 0..count as u32 {
            let [old, new] = [from, to].map(|ty| self.view.module.part_type(ty, Some(index)));
            let part = self.add_value(next, Op::CompositeExtract, old?, &[value, index]);
            converted.push(self.convert(part, new?, next, depth + 1, parts)?);
        }
        Some(self.add_value(next, Op::CompositeConstruct, to, &converted))
    }

    /// One rule may change a function's parameters or some variables, and later ones the rest. This checks the sum.
    pub fn verify(&self) -> Result<(), Refusal> {
        let module = &self.view.module;
        let calls = self.view.resigned.iter().flat_map(|&function| module.uses(function)).map(|it| it.0);
        let suits = |&inst: &Inst| {
            let (operands, own) = (module.operands(inst), module.result_type(inst));
            let types =
                |first: usize, step: usize| operands.iter().skip(first).step_by(step).map(|&id| module.type_of(id));
            let parameters = |function| module.definition_of(module.definition_of(function)?.1[1]).map(|it| &it.1[1..]);
            match module.op(inst) {
                Op::FunctionCall => {
                    parameters(operands[0]).is_some_and(|wanted| types(1, 1).eq(wanted.iter().copied()))
                }
                Op::EntryPoint => {
                    self.view.dialect() == crate::semantics::Dialect::Kernel
                        || parameters(operands[1]).is_some_and(<[_]>::is_empty)
                }
                Op::Phi => types(0, 2).all(|ty| ty == own),
                Op::Select => types(1, 1).all(|ty| ty == own),
                _ => true,
            }
        };
        let mut touched = calls.chain(self.joined.iter().copied()).filter(|&inst| module.is_present(inst));
        touched.find(|inst| !suits(inst)).map_or(Ok(()), |inst| Err(Refusal::Unsuited(shown(module, inst))))
    }
}
