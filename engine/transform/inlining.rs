//! Inlining: the body of a function takes the place of a call.
//!
//! Several returns become the `break`s of a switch with one case, so control flow stays structured. Those
//! within loops and switches are first [lifted](super::exits) out. The last call of a function takes its body, and the
//! others take copies.
//!
//! The invariant: the caller computes what it did, and its blocks stay in an order that dominance allows once the
//! batch is repaired.

use std::collections::BTreeSet;

use enumerants::{Decoration, LinkageType};
use rustc_hash::FxHashSet;

use super::builder::Builder;
use super::cloning::{self, DetachedRegion, Renaming};
use super::exits::{self, Exit};
use super::split::can_split;
use super::transformation::{Phase, Reason, Transformation};
use super::{Editor, Refusal, cfg_repair, debugging};
use crate::analysis::cfg::Cfg;
use crate::analysis::types::is_joinable;
use crate::analysis::{Db, dominance, handles};
use crate::semantics::Dialect;
use crate::spirv::decorations::DecorationFlags;
use crate::spirv::module::{Words, encode};
use crate::spirv::traits::Traits;
use crate::spirv::{FunctionId, Id, Inst, Label, Module, Op};

const NOT_FINAL: Reason =
    Reason("that function can't be inlined there: the linker or a decoration may change what it does");
const UNCOPYABLE: Reason = Reason("that function can't be inlined there: it has code that can't be copied");
const RETURNS: Reason = Reason("that function can't be inlined there: its returns can't be joined");
const PLACE: Reason = Reason("that function can't be inlined there: its code can't stand in the place of the call");

/// The blocks of a function, and apart from them the debug information that holds only where it stands.
fn blocks(editor: &Editor, function: FunctionId) -> (Vec<Inst>, Vec<Inst>) {
    let module = &editor.db.module;
    let mut is_open = false;
    module.body(function).filter(|&inst| module.op(inst) != Op::FunctionParameter).partition(|&inst| {
        let (op, was_open) = (module.op(inst), is_open);
        is_open = op == Op::Label || is_open && !op.is_terminator();
        (was_open || is_open) && (!op.is_debug_info() || editor.serves_debugger() && debugging::survives_inlining(op))
    })
}

/// How a function's body takes the place of a call.
pub struct Inlining {
    call: Inst,
    callee: FunctionId,
    /// Those that can be reached.
    returns: Vec<Inst>,
    /// They become the `break`s of a new switch.
    needs_switch: bool,
    /// A loop or a switch of the function would catch one of those.
    has_deep_return: bool,
}

impl Transformation for Inlining {
    const PHASE: Phase = Phase::Expanding;

    fn check(db: &Db, call: Inst) -> Result<Inlining, Reason> {
        let module = &db.module;
        let callee = module.callee(call).filter(|&callee| module.function(call) != Some(callee)).ok_or(PLACE)?;
        NOT_FINAL.unless(is_final(module, callee))?;
        let (mut returns, mut constructs, mut may_not_return) = (Vec::new(), Vec::new(), false);
        let is_stuck = if db.dialect() == Dialect::Shader { handles::stays_stuck } else { handles::is_stuck };
        for inst in module.body(callee) {
            match module.op(inst) {
                Op::Unknown | Op::ExtInst => return Err(UNCOPYABLE),
                // A decorated parameter may stand for a copy of its argument.
                Op::FunctionParameter if module.flags(module.result(inst)).is_opaque() => return Err(UNCOPYABLE),
                Op::ReturnValue if is_stuck(module, module.id_operands(inst)[0]) => return Err(UNCOPYABLE),
                op if op.has(Traits::CONTINUATION) => return Err(UNCOPYABLE),
                Op::Return | Op::ReturnValue if let Some(around) = dominance::constructs_around(db, inst) => {
                    returns.push(inst);
                    constructs.extend(around);
                }
                op => may_not_return |= op.is_terminator() && !op.is_branch() || op == Op::FunctionCall,
            }
        }
        // A kernel's control flow needs no structure.
        let needs_switch = (returns.len() != 1 || !constructs.is_empty()) && db.dialect() == Dialect::Shader;
        let returned = module.type_of(callee);
        let can_join = || module.op_of(returned) == Op::TypeVoid || returned.is_some_and(|ty| is_joinable(db, ty));
        let has_no_return = || !module.body(callee).any(|it| matches!(module.op(it), Op::Return | Op::ReturnValue));
        let has_body = || module.body(callee).any(|it| module.op(it) == Op::Label);
        RETURNS.unless(match returns.len() {
            0 => has_body() && has_no_return() && can_join() && module.storage_class(returned).is_none(),
            1 if !needs_switch => true,
            _ => can_join(),
        })?;
        let has_deep_return = needs_switch && constructs.iter().any(|&merge| module.is_breakable(merge));
        PLACE.unless((!may_not_return || dominance::continues(db, call) == Some(false)) && can_split(db, call))?;
        Ok(Inlining { call, callee, returns, needs_switch, has_deep_return })
    }

    fn apply(self, editor: &mut Editor) {
        let Inlining { call, callee, returns, needs_switch, .. } = self;
        let module = &editor.db.module;
        let (caller, ty) = (module.function(call), module.result_type(call));
        // Functions that call one another in a ring may have become one.
        if caller == Some(callee) || !returns.iter().chain([&call]).all(|&it| module.is_present(it)) {
            return;
        }
        let (arguments, (mut code, annotations)) = (&module.id_operands(call)[1..], blocks(editor, callee));
        let mut renaming: Renaming =
            module.parameters(callee).filter_map(|it| module.result(it)).zip(arguments.iter().copied()).collect();
        let passes_handle = module.is_handle(ty) || arguments.iter().any(|&id| module.is_handle(module.type_of(id)));
        let ends =
            returns.iter().flat_map(|&end| module.operand(end, 0).into_iter().chain(module.block(end).map(Label::id)));
        let incoming = Vec::from_iter(ends);
        let is_last_call = !editor.is_replayable
            && module.users(callee).all(|user| user == call || module.op(user).is_debug_info())
            && !module.annotations(callee).any(|annotation| module.is_linkage(annotation));
        let place = editor.serves_debugger().then(|| debugging::Place::of(module, call));
        let scopes = code.iter().filter(|&&it| module.op(it) == Op::ShaderDebugInfo_DebugScope);
        let scopes = Vec::from_iter(scopes.filter_map(|&it| module.result(it)));
        let mut region = DetachedRegion::new(module, &code, returns, !is_last_call);
        if is_last_call {
            editor.repairs.emptied.extend(module.definition(callee));
            editor.repairs.dominance.extend(caller.filter(|_| editor.repairs.dominance.contains(&callee)));
            annotations.into_iter().for_each(|inst| editor.discard(inst));
            // These are made anew. The others only move.
            let module = &mut editor.db.module;
            code.retain(|&it| matches!(module.op(it), Op::Label | Op::Variable) || module.op(it).is_terminator());
            code.into_iter().for_each(|inst| module.remove(inst));
        }
        let entering = cloning::put_at(editor, &mut Builder::at(Some(call)), &mut region, &mut renaming);
        editor.repairs.dominance.extend(caller.filter(|_| passes_handle || editor.repairs.dominance.contains(&callee)));
        if needs_switch && let Some((branch, merge)) = entering.zip(editor.db.module.block(call)) {
            exits::open_switch(editor, branch, merge);
        }
        if let Some(place) = place {
            let copies = scopes.iter().filter_map(|id| editor.db.module.definition(*renaming.get(id).unwrap_or(id)));
            place.adopt(editor, Vec::from_iter(copies));
            place.resume_after(&mut editor.db.module, call);
        }
        let incoming: Words = incoming.iter().map(|id| renaming.get(id).unwrap_or(id).word()).collect();
        let module = &mut editor.db.module;
        match incoming[..] {
            _ if module.op_of(ty) == Op::TypeVoid => editor.discard(call),
            [] => module.rewrite(call, &encode(Op::Undef, ty, module.result(call), &[])),
            [value, _] if !editor.is_replayable => editor.pass_on(call, Id(value)),
            [value, _] => module.rewrite(call, &encode(Op::CopyObject, ty, module.result(call), &[value])),
            _ => module.rewrite(call, &encode(Op::Phi, ty, module.result(call), &incoming)),
        }
    }

    /// All calls are checked first, since each inlining would make the analyses of the next stale.
    fn apply_all(editor: &mut Editor, mut calls: Vec<Inst>) -> Result<(), Refusal> {
        editor.db.module.sort(&mut calls);
        // Cutting a block costs as much as follows the cut.
        let check_all = |db: &Db| {
            let present = calls.iter().rev().filter(|&&call| db.module.is_present(call));
            Vec::from_iter(present.filter_map(|&call| Inlining::check(db, call).ok()))
        };
        let mut inlinings = check_all(&editor.db);
        let deep = BTreeSet::from_iter(inlinings.iter().filter(|it| it.has_deep_return).map(|it| it.callee));
        if !deep.is_empty() {
            lift_returns(editor, deep)?;
            inlinings = check_all(&editor.db);
        }
        for inlining in inlinings {
            editor.has_room_for(0)?;
            inlining.apply(editor);
        }
        Ok(())
    }
}

/// Moves the returns of all functions that are called out of their loops and switches.
pub fn lift_all_returns(editor: &mut Editor) -> Result<(), Refusal> {
    let module = &editor.db.module;
    let breakable = [Op::LoopMerge, Op::Switch].into_iter().flat_map(|op| module.with_op(op));
    let mut functions = BTreeSet::from_iter(breakable.filter_map(|inst| module.function(inst)));
    functions.retain(|&function| module.users(function).any(|user| module.op(user) == Op::FunctionCall));
    lift_returns(editor, functions)
}

fn lift_returns(editor: &mut Editor, mut functions: BTreeSet<FunctionId>) -> Result<(), Refusal> {
    let returns = |module: &Module, function: FunctionId| {
        Vec::from_iter(module.body(function).filter(|&inst| matches!(module.op(inst), Op::Return | Op::ReturnValue)))
    };
    let mut unlifted = FxHashSet::from_iter(functions.iter().flat_map(|&it| returns(&editor.db.module, it)));
    // To lift returns may make code reachable that has further ones.
    while !functions.is_empty() {
        for function in std::mem::take(&mut functions) {
            let ends = returns(&editor.db.module, function).into_iter();
            let exits = Vec::from_iter(ends.filter_map(|end| Exit::new(&editor.db, end, None)));
            // Only malformed constructs can still hold a return that has been lifted, and they always would.
            if !exits.iter().all(|exit| unlifted.remove(&exit.end)) {
                return Err(Refusal::Unstructured);
            }
            if !exits.is_empty() {
                exits::lift(editor, &editor.db.get::<Cfg>(function), exits, None);
                functions.insert(function);
            }
        }
        editor.has_room_for(0)?;
        cfg_repair::repair(editor);
        editor.db.sync();
    }
    Ok(())
}

/// Whether a function's body is all there is to say of a call. The linker may replace a weak definition, and a
/// decoration may give the body modes of its own.
fn is_final(module: &Module, function: FunctionId) -> bool {
    module.decorations(function).iter().all(|it| match Decoration::from_u32(it.decoration) {
        Some(Decoration::LinkageAttributes) => {
            let linkage = it.parameters.last().and_then(|&last| LinkageType::from_u32(last));
            matches!(linkage, Some(LinkageType::Export | LinkageType::LinkOnceODR))
        }
        Some(Decoration::UserSemantic | Decoration::UserTypeGOOGLE) => true,
        _ => !DecorationFlags::of(it.decoration).contains(DecorationFlags::OTHER),
    })
}
