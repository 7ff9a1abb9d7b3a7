//! Inlining: the body of a function takes the place of a call.
//!
//! Several returns become the `break`s of a switch with one case, so control flow stays structured. The last call of
//! a function takes its body, and the others take copies.

use enumerants::{Decoration, LinkageType};

use super::builder::Builder;
use super::cloning::{self, DetachedRegion, Renaming};
use super::split::can_split;
use super::transformation::{Phase, Reason, Transformation};
use super::{Editor, Refusal, declarations};
use crate::analysis::types::is_first_class;
use crate::analysis::{Db, dominance, handles};
use crate::semantics::Dialect;
use crate::spirv::decorations::Marks;
use crate::spirv::module::{Words, encode};
use crate::spirv::opcodes::Traits;
use crate::spirv::{Constant, Id, Inst, Module, Numeric, Op};

const NOT_FINAL: Reason =
    Reason("that function can't be inlined there: the linker or a decoration may change what it does");
const UNCOPYABLE: Reason = Reason("that function can't be inlined there: it has code that can't be copied");
const RETURNS: Reason = Reason("that function can't be inlined there: its returns can't be joined");
const PLACE: Reason = Reason("that function can't be inlined there: its code can't stand in the place of the call");

/// The blocks of a function, and apart from them its debug information, which holds only where it stands.
fn blocks(module: &Module, function: Id) -> (Vec<Inst>, Vec<Inst>) {
    let mut is_open = false;
    module.body(function).filter(|&inst| module.op(inst) != Op::FunctionParameter).partition(|&inst| {
        let (op, was_open) = (module.op(inst), is_open);
        is_open = op == Op::Label || is_open && !op.is_terminator();
        (was_open || is_open) && !op.is_debug_info()
    })
}

/// How a function's body takes the place of a call.
pub struct Inlining {
    call: Inst,
    /// Those that can be reached.
    returns: Vec<Inst>,
    /// They become the `break`s of a new switch.
    needs_switch: bool,
}

impl Transformation for Inlining {
    const PHASE: Phase = Phase::Expanding;

    fn check(db: &Db, call: Inst) -> Result<Inlining, Reason> {
        let (module, callee) = (&db.module, db.module.operand(call, 0));
        PLACE.unless(module.op(call) == Op::FunctionCall && module.function(call) != Some(callee))?;
        NOT_FINAL.unless(is_final(module, callee))?;
        let (mut returns, mut constructs, mut may_not_return) = (Vec::new(), Vec::new(), false);
        for inst in module.body(callee) {
            match module.op(inst) {
                Op::Unknown | Op::ExtInst => return Err(UNCOPYABLE),
                // A decorated parameter may stand for a copy of its argument.
                Op::FunctionParameter if module.marks(module.result(inst)).is_opaque() => return Err(UNCOPYABLE),
                Op::ReturnValue if handles::is_stuck(module, module.operand(inst, 0)) => return Err(UNCOPYABLE),
                op if op.has(Traits::CONTINUATION) => return Err(UNCOPYABLE),
                Op::Return | Op::ReturnValue if let Some(around) = dominance::constructs_around(db, inst) => {
                    returns.push(inst);
                    constructs.extend(around);
                }
                op => may_not_return |= op.is_terminator() && !op.is_branch() || op == Op::FunctionCall,
            }
        }
        let (needs_switch, returned) = (returns.len() > 1 || !constructs.is_empty(), module.type_of(callee));
        let can_join = || {
            db.dialect() == Dialect::Shader
            && (module.op_of(returned) == Op::TypeVoid || is_first_class(db, returned))
            // A loop or another switch would catch the `break`.
            && !constructs.iter().any(|&merge| module.is_breakable(merge))
        };
        RETURNS.unless(!returns.is_empty() && (!needs_switch || can_join()))?;
        PLACE.unless((!may_not_return || dominance::continues(db, call) == Some(false)) && can_split(db, call))?;
        Ok(Inlining { call, returns, needs_switch })
    }

    fn apply(self, editor: &mut Editor) {
        let Inlining { call, returns, needs_switch } = self;
        let module = &editor.db.module;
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
        let is_last_call = !editor.keeps_unused
            && module.uses(callee).all(|(user, _)| user == call || module.op(user).is_debug_info())
            && !module.notes(callee).any(|note| module.is_linkage(note));
        let mut region = DetachedRegion::new(module, &code, returns, !is_last_call);
        if is_last_call {
            editor.repairs.emptied.extend(module.definition(callee));
            editor.repairs.dominance.extend(caller.filter(|_| editor.repairs.dominance.contains(&callee)));
            notes.into_iter().for_each(|inst| editor.discard(inst));
            // These are made anew. The others only move.
            let module = &mut editor.db.module;
            code.retain(|&it| matches!(module.op(it), Op::Label | Op::Variable) || module.op(it).is_terminator());
            code.into_iter().for_each(|inst| module.remove(inst));
        }
        let way_in = cloning::put_at(editor, &mut Builder::at(Some(call)), &mut region, &mut renaming);
        editor.repairs.dominance.extend(caller.filter(|_| passes_handle || editor.repairs.dominance.contains(&callee)));
        if let Some(branch) = way_in.filter(|_| needs_switch) {
            let (zero, module) =
                (declarations::declare_constant(editor, &Constant::splat(Numeric::U32, 0)), &mut editor.db.module);
            module.insert_before(branch, &encode(Op::SelectionMerge, 0, 0, &[module.block(call).unwrap_or(0), 0]));
            module.rewrite(branch, &encode(Op::Switch, 0, 0, &[zero, module.operand(branch, 0)]));
        }
        incoming.iter_mut().for_each(|id| *id = renaming.get(id).copied().unwrap_or(*id));
        let module = &mut editor.db.module;
        match incoming[..] {
            _ if module.op_of(ty) == Op::TypeVoid => editor.discard(call),
            [value, _] if !editor.keeps_unused => editor.pass_on(call, value),
            [value, _] => module.rewrite(call, &encode(Op::CopyObject, ty, module.result(call), &[value])),
            _ => module.rewrite(call, &encode(Op::Phi, ty, module.result(call), &incoming)),
        }
    }

    /// All calls are checked first, since each inlining would make the analyses of the next stale.
    fn apply_all(editor: &mut Editor, mut calls: Vec<Inst>) -> Result<(), Refusal> {
        calls.retain(|&call| editor.db.module.is_present(call));
        editor.db.module.sort(&mut calls);
        // Cutting a block costs as much as follows the cut.
        for inlining in
            Vec::from_iter(calls.into_iter().rev().filter_map(|call| Inlining::check(&editor.db, call).ok()))
        {
            editor.has_room_for(0)?;
            inlining.apply(editor);
        }
        Ok(())
    }
}

/// Whether a function's body is all there is to say of a call. The linker may replace a weak definition, and a
/// decoration may give the body modes of its own.
fn is_final(module: &Module, function: Id) -> bool {
    module.decorations(function).iter().all(|it| match Decoration::from_u32(it.decoration) {
        Some(Decoration::LinkageAttributes) => {
            let linkage = it.parameters.last().and_then(|&last| LinkageType::from_u32(last));
            matches!(linkage, Some(LinkageType::Export | LinkageType::LinkOnceODR))
        }
        Some(Decoration::UserSemantic | Decoration::UserTypeGOOGLE) => true,
        _ => !Marks::of(it.decoration).contains(Marks::OTHER),
    })
}
