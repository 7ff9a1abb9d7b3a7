//! Carrying a pointer's new type through the pointers, parameters and calls that derive from it.
//!
//! The invariant: each use of a retyped value follows the new type, converts it, or is a suspect that later rules must
//! mend.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::conversion::{add_value, convert, convert_constant};
use super::editor::MAX_PARTS;
use super::{Editor, Refusal, Retyped, declarations};
use crate::analysis::typing;
use crate::language::RuleId;
use crate::spirv::module::{Words, encode, statement};
use crate::spirv::names::Names;
use crate::spirv::uses::Use;
use crate::spirv::{FunctionId, Id, Inst, Op, TypeId, disassemble, words};

#[derive(Default)]
pub struct Retyping {
    /// The parameters that have a new type from the batch at hand.
    parameters: FxHashSet<Inst>,
    /// The rule that has last changed the parameters of each function.
    authors: BTreeMap<FunctionId, Option<RuleId>>,
}

impl Retyping {
    pub fn carry_types(&mut self, editor: &mut Editor) -> Result<(), Refusal> {
        while let Some(Retyped { value: id, former_type: former }) = editor.repairs.retyped.pop() {
            editor.db.module.orphans.extend(former.map(TypeId::id));
            editor.repairs.sweeps_types = true;
            for Use { user, word } in editor.db.module.uses(id).collect::<Vec<_>>() {
                let (operand, mut parts) = (word.wrapping_sub(editor.db.module.op(user).head()), 0);
                match self.follow_type(editor, id, former, user, operand, &mut parts) {
                    Some(()) => {}
                    None if parts > MAX_PARTS => {
                        let module = &editor.db.module;
                        return Err(Refusal::Unconvertible(disassemble::instruction(
                            module,
                            user,
                            &Names::friendly(module),
                        )));
                    }
                    None => editor.suspect(user, typing::agrees(&editor.db, user).is_none()),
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
            self.authors.insert(function, editor.rule);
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
        let pointee = module.pointee(ty);
        match (op, operand) {
            (Op::CopyObject | Op::Phi | Op::Select, _) => {
                set_type(editor, user, ty);
                editor.suspect(user, false);
            }
            (_, 0) if typing::first_index(op).is_some() => retype_chain(editor, user)?,
            (Op::FunctionCall, 1..) => {
                let callee = module.callee(user)?;
                let parameter = module.parameters(callee).nth(operand - 1)?;
                // Were calls to differ, the parameter would go back and forth. `verify` reports that.
                if self.parameters.insert(parameter) {
                    set_type(editor, parameter, ty);
                }
                editor.repairs.signatures.insert(callee);
            }
            (Op::Load, 0) if module.is_handle(own) => set_type(editor, user, pointee?),
            (Op::Load, 0) if Some(pointee?) != own => {
                let (operands, result) = (Words::from_slice(module.operands(user)), module.result(user));
                let loaded = add_value(editor, user, Op::Load, pointee?, &operands);
                editor.suspect(editor.db.module.definition(loaded)?, false);
                let converted = convert(editor, loaded, own?, user, 0, parts)?;
                editor.db.module.rewrite(user, &encode(Op::CopyObject, own, result, &words![converted]));
            }
            (Op::Store, 0) => {
                let converted = convert(editor, module.operand(user, 1)?, pointee?, user, 0, parts)?;
                editor.db.module.set_word(user, 2, converted);
                editor.suspect(user, false);
            }
            (Op::CopyMemory, _)
                if let [target, source] = *module.id_operands(user)
                    && pointee != module.pointee(former) =>
            {
                let [to, from] = [target, source].map(|pointer| module.pointee(module.type_of(pointer)));
                let loaded = add_value(editor, user, Op::Load, from?, &words![source]);
                let converted = convert(editor, loaded, to?, user, 0, parts)?;
                editor.db.module.rewrite(user, &statement(Op::Store, &words![target, converted]));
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
            _ => return (pointee.is_none() || pointee == module.pointee(former)).then_some(()),
        }
        Some(())
    }

    /// One rule may change types or a function's parameters, and later ones the rest. This checks the sum.
    pub fn verify(&self, editor: &Editor) -> Result<(), Refusal> {
        let (db, module) = (&editor.db, &editor.db.module);
        let users = |function: &FunctionId| {
            let author = self.authors.get(function).copied().flatten();
            module
                .users(*function)
                .filter(|&it| matches!(module.op(it), Op::FunctionCall | Op::EntryPoint))
                .map(move |it| (it, author))
        };
        let touched =
            db.suspects.iter().map(|(&inst, it)| (inst, it.rule)).chain(db.changed_signatures.iter().flat_map(users));
        let misfits = touched.filter(|&(inst, _)| module.is_present(inst) && !typing::fits(db, inst));
        misfits
            .min_by_key(|&(inst, _)| module.order(inst))
            .map_or(Ok(()), |(inst, rule)| Err(Refusal::unsuited(module, inst, rule)))
    }
}

/// Gives an access chain the type of what it leads to now.
pub fn retype_chain(editor: &mut Editor, chain: Inst) -> Option<()> {
    let module = &editor.db.module;
    let (class, end) =
        (module.storage_class(module.type_of(module.operand(chain, 0)))?, typing::chain_end(module, chain)?);
    if module.pointer(module.result_type(chain)).is_none_or(|own| (own.class, own.pointee) != (class, end)) {
        let ty = declarations::declare_type(editor, Op::TypePointer, &words![class, end]);
        set_type(editor, chain, ty);
    }
    Some(())
}

/// Gives a variable another storage class or other contents.
pub fn retype_variable(editor: &mut Editor, variable: Inst, class: u32, pointee: TypeId) {
    let ty = declarations::declare_type(editor, Op::TypePointer, &words![class, pointee]);
    let module = &editor.db.module;
    let (Some(value), former_type) = (module.result(variable), module.result_type(variable)) else { return };
    let first = module.operand(variable, 1).map(|it| convert_constant(editor, it, pointee, 0).unwrap_or(it));
    let operands: Words = [class].into_iter().chain(first.map(Id::word)).collect();
    editor.overwrite(variable, &encode(Op::Variable, ty, value, &operands), editor.db.module.flags(value));
    editor.repairs.retyped.push(Retyped { value, former_type });
    editor.suspect(variable, false);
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
