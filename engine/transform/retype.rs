//! Carrying a variable's new type through the pointers, parameters and calls that derive from it.
//!
//! The invariant: each use of a retyped value either follows the new type or converts it, or the run is refused.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::editor::{MAX_NESTING, MAX_PARTS, Retyped};
use super::{Editor, Refusal, declarations};
use crate::spirv::module::{Words, encode};
use crate::spirv::names::Names;
use crate::spirv::types::PointerType;
use crate::spirv::uses::Use;
use crate::spirv::{Class, Id, Inst, Module, Op, TypeId, disassemble, words};

fn shown(module: &Module, inst: Inst) -> String {
    disassemble::instruction(module, inst, &Names::friendly(module))
}

#[derive(Default)]
pub struct Retyping {
    /// The copies, phis and selections whose types have changed.
    joined: BTreeSet<Inst>,
    /// The parameters that have a new type from the batch at hand.
    parameters: FxHashSet<Inst>,
}

impl Retyping {
    pub fn carry_types(&mut self, editor: &mut Editor) -> Result<(), Refusal> {
        while let Some(Retyped { value: id, former_type: former }) = editor.repairs.retyped.pop() {
            editor.db.module.orphans.extend(former.map(TypeId::id));
            editor.repairs.sweeps_types = true;
            for Use { user, word } in editor.db.module.uses(id).collect::<Vec<_>>() {
                let operand = word.wrapping_sub(editor.db.module.op(user).head());
                let mut parts = 0;
                if self.follow_type(editor, id, former, user, operand, &mut parts).is_none() {
                    let refusal = if parts > MAX_PARTS { Refusal::Unconvertible } else { Refusal::Unsuited };
                    return Err(refusal(shown(&editor.db.module, user)));
                }
            }
        }
        self.parameters.clear();
        for function in std::mem::take(&mut editor.repairs.signatures) {
            let module = &editor.db.module;
            let parameters = Vec::from_iter(module.parameters(function).filter_map(|inst| module.result_type(inst)));
            if let Some((inst, result)) = module.definition(function).zip(module.type_of(function)) {
                let signature = declarations::declare_signature(editor, result, parameters);
                editor.db.module.set_word(inst, 4, signature);
            }
            editor.repairs.sweeps_types = true;
            editor.db.changed_signatures.insert(function);
        }
        Ok(())
    }

    /// `None` if an instruction can't take the new type of `id`, which is that operand of it. `parts` counts those
    /// that are converted.
    fn follow_type(
        &mut self,
        editor: &mut Editor,
        id: Id,
        former: Option<TypeId>,
        user: Inst,
        operand: usize,
        parts: &mut u64,
    ) -> Option<()> {
        let module = &editor.db.module;
        let (op, ty, own) = (module.op(user), module.type_of(id)?, module.result_type(user));
        let pointer = module.pointer(ty);
        let keeps_pointee = module.pointee(ty) == module.pointee(former);
        match (op, operand) {
            (Op::CopyObject | Op::Phi | Op::Select, _) => {
                set_type(editor, user, ty);
                self.joined.insert(user);
            }
            (Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain, 0) => {
                let PointerType { class, pointee: whole } = pointer?;
                let indices = &module.id_operands(user)[if op.is_access_chain() { 1 } else { 2 }..];
                let step = |ty, &index: &Id| module.part_type(ty, module.scalar_constant(index).map(|it| it as u32));
                let part = declarations::declare_type(
                    editor,
                    Op::TypePointer,
                    &words![class, indices.iter().try_fold(whole, step)?],
                );
                set_type(editor, user, part);
            }
            (Op::FunctionCall, 1..) => {
                let callee = module.callee(user)?;
                let parameter = module.parameters(callee).nth(operand - 1)?;
                // Were calls to differ, the parameter would go back and forth. `verify` reports that.
                if self.parameters.insert(parameter) {
                    set_type(editor, parameter, ty);
                }
                editor.repairs.signatures.insert(callee);
            }
            (Op::Load, 0) if module.is_handle(own) => set_type(editor, user, pointer?.pointee),
            (Op::Load, 0) if Some(pointer?.pointee) != own => {
                let (operands, result) = (Words::from_slice(module.operands(user)), module.result(user));
                let loaded = add_value(editor, user, Op::Load, pointer?.pointee, &operands);
                let converted = convert(editor, loaded, own?, user, 0, parts)?;
                editor.db.module.rewrite(user, &encode(Op::CopyObject, own, result, &words![converted]));
            }
            (Op::Store, 0) => {
                let converted = convert(editor, module.operand(user, 1)?, pointer?.pointee, user, 0, parts)?;
                editor.db.module.set_word(user, 2, converted);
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

    /// One rule may change a function's parameters or some variables, and later ones the rest. This checks the sum.
    pub fn verify(&self, editor: &Editor) -> Result<(), Refusal> {
        let module = &editor.db.module;
        let calls = editor.db.changed_signatures.iter().flat_map(|&function| module.users(function));
        let suits = |&inst: &Inst| {
            let (operands, own) = (module.id_operands(inst), module.result_type(inst));
            let types =
                |first: usize, step: usize| operands.iter().skip(first).step_by(step).map(|&id| module.type_of(id));
            let parameters = |function: Id| {
                let signature = module.definition(module.operand(module.definition(function)?, 1))?;
                module.operands(signature).get(1..)
            };
            match module.op(inst) {
                Op::FunctionCall => parameters(operands[0])
                    .is_some_and(|wanted| types(1, 1).eq(wanted.iter().map(|&ty| Some(TypeId(ty))))),
                Op::EntryPoint => {
                    editor.db.dialect() == crate::semantics::Dialect::Kernel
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

fn set_type(editor: &mut Editor, inst: Inst, ty: TypeId) {
    let module = &mut editor.db.module;
    if module.result_type(inst) != Some(ty)
        && let Some(value) = module.result(inst)
    {
        editor.repairs.retyped.push(Retyped { value, former_type: module.result_type(inst) });
        module.set_word(inst, 1, ty);
    }
}

fn add_value(editor: &mut Editor, next: Inst, op: Op, ty: TypeId, operands: &[u32]) -> Id {
    let id = editor.db.module.fresh_id();
    editor.db.module.insert_before(next, &encode(op, ty, id, operands));
    id
}

/// A value in a type of the same shape, part by part.
fn convert(editor: &mut Editor, value: Id, to: TypeId, next: Inst, depth: usize, parts: &mut u64) -> Option<Id> {
    let module = &editor.db.module;
    let from = module.type_of(value)?;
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
        return Some(add_value(editor, next, op, to, &words![value]));
    }
    let count = module.part_count(from).filter(|&count| module.part_count(to) == Some(count))?;
    *parts = if depth < MAX_NESTING { parts.saturating_add(count) } else { u64::MAX };
    (*parts <= MAX_PARTS).then_some(())?;
    let mut converted = Words::new();
    for index in 0..count as u32 {
        let [old, new] = [from, to].map(|ty| editor.db.module.part_type(ty, Some(index)));
        let part = add_value(editor, next, Op::CompositeExtract, old?, &words![value, index]);
        converted.push(convert(editor, part, new?, next, depth + 1, parts)?.word());
    }
    Some(add_value(editor, next, Op::CompositeConstruct, to, &converted))
}
