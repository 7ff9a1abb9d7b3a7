//! Which instructions can be removed, inlined or promoted and leave the module valid.

use rspirv::spirv::{Decoration, LinkageType, StorageClass};
use smallvec::SmallVec;

use super::{View, handles};
use crate::semantics::Dialect;
use crate::spirv::decorations::Marks;
use crate::spirv::features::Missing;
use crate::spirv::locals::is_plain_access;
use crate::spirv::opcodes::Traits;
use crate::spirv::{Id, Inst, Module, Op, cfg};

/// How many of the types within a promoted variable's are looked at.
const MAX_TYPES: usize = 1024;

/// An entry point's interface and debug information follow what is removed. Any other use keeps it.
pub fn is_removable(module: &Module, inst: Inst) -> bool {
    let (op, id) = (module.op(inst), module.result(inst));
    match op {
        Op::Branch => return joins_two_blocks(module, inst),
        Op::Label => return way_through(module, id).is_some(),
        Op::SelectionMerge => return guards_only_an_exit(module, inst),
        _ => {}
    }
    let is_declaration = op.is_variable() || op == Op::Function;
    let follows = |user: Inst| {
        op.is_variable() && module.op(user) == Op::EntryPoint || is_declaration && module.op(user).is_debug_info()
    };
    let holds_together = op.is_terminator() || op.is_merge() || matches!(op, Op::FunctionEnd | Op::MemoryModel);
    !holds_together && module.uses(id).all(|it| follows(it.0))
}

/// Whether a branch is the only way to a block, and the two blocks' roles can be had by one.
fn joins_two_blocks(module: &Module, branch: Inst) -> bool {
    let (head, target) = (module.block(branch).unwrap_or(0), module.operand(branch, 0));
    let mut is_continue = false;
    let is_only_way = module.uses(target).all(|(user, word)| match module.op(user) {
        Op::LoopMerge if word == 2 => !std::mem::replace(&mut is_continue, true),
        op => user == branch || op == Op::Phi,
    });
    let is_later = module.definition(target).is_some_and(|label| module.order(label) > module.order(branch));
    let Some(end) = (is_only_way && is_later).then(|| module.terminator(target)).flatten() else { return false };
    let (own_merge, merge) = (module.merge_before(branch), module.merge_before(end));
    match own_merge {
        Some(own) => {
            let goes_on = matches!(module.op(end), Op::Branch | Op::BranchConditional) && merge.is_none();
            module.op(own) == Op::LoopMerge
                && goes_on
                && (!is_continue || cfg::targets(module, end).any(|to| to == head))
        }
        None if merge.is_some_and(|merge| module.op(merge) == Op::LoopMerge) => false,
        None => {
            !is_continue
                || module.uses(head).all(|it| matches!(module.op(it.0), Op::Phi | Op::Branch | Op::BranchConditional))
        }
    }
}

/// Whether an instruction is the merge of a loop or of a switch.
fn is_breakable(module: &Module, merge: Inst) -> bool {
    let op = module.op(merge);
    op == Op::LoopMerge
        || op == Op::SelectionMerge && module.after(merge).next().is_some_and(|it| module.op(it) == Op::Switch)
}

/// Whether a selection either leaves its loop's body or its switch, or goes straight on, so that it needs no merge.
fn guards_only_an_exit(module: &Module, merge: Inst) -> bool {
    let (end, branch) = (module.operand(merge, 0), module.after(merge).next());
    let Some(branch) = branch.filter(|&branch| module.op(branch) == Op::BranchConditional) else { return false };
    let is_exit = |label: Id| module.uses(label).any(|it| is_breakable(module, it.0));
    let (yes, no) = (module.operand(branch, 1), module.operand(branch, 2));
    (yes == end && is_exit(no) || no == end && is_exit(yes))
        && module.uses(end).all(|(user, _)| user == merge || user == branch || module.op(user) == Op::Phi)
}

/// For a block that does nothing but lead on: the conditional branch that can go past it, and where to.
pub fn way_through(module: &Module, label: Id) -> Option<(Inst, Id)> {
    let own = module.block_body(label).find(|&inst| !matches!(module.op(inst), Op::Line | Op::NoLine))?;
    let target = Some(module.operand(own, 0)).filter(|_| module.op(own) == Op::Branch)?;
    let mut users = module.uses(label).map(|it| it.0).filter(|&user| module.op(user) != Op::Phi);
    let branch = users.next().filter(|&it| module.op(it) == Op::BranchConditional && users.next().is_none())?;
    let is_forward =
        module.order(module.definition(target)?) > module.order(own) && module.loop_merge(target).is_none();
    let is_case = module.uses(target).any(|(user, word)| module.op(user) == Op::Switch && word > 1);
    (is_forward && !is_case && cfg::targets(module, branch).all(|to| to != target)).then_some((branch, target))
}

/// How a function's body takes the place of a call.
pub struct Inlining {
    pub call: Inst,
    /// Those that can be reached.
    pub returns: Vec<Inst>,
    /// They become the `break`s of a new switch.
    pub needs_switch: bool,
}

pub fn inlining(view: &View, call: Inst) -> Option<Inlining> {
    let (module, callee) = (&view.module, view.module.operand(call, 0));
    (module.op(call) == Op::FunctionCall && module.function(call) != Some(callee) && is_final(module, callee))
        .then_some(())?;
    let (mut returns, mut constructs, mut may_not_return) = (Vec::new(), Vec::new(), false);
    for inst in module.body(callee) {
        match module.op(inst) {
            Op::Unknown | Op::ExtInst => return None,
            // A decorated parameter may stand for a copy of its argument.
            Op::FunctionParameter if module.marks(module.result(inst)).is_opaque() => return None,
            Op::ReturnValue if handles::is_stuck(module, module.operand(inst, 0)) => return None,
            op if op.has(Traits::CONTINUATION) => return None,
            Op::Return | Op::ReturnValue if let Some((analysis, block)) = view.locate(inst) => {
                returns.push(inst);
                constructs.extend(analysis.constructs(module).around(module, block));
            }
            op => may_not_return |= op.is_terminator() && !op.is_branch() || op == Op::FunctionCall,
        }
    }
    let (needs_switch, returned) = (returns.len() > 1 || !constructs.is_empty(), module.type_of(callee));
    let can_join = || {
        view.dialect() == Dialect::Shader
            && (module.op_of(returned) == Op::TypeVoid || is_plain(view, returned))
            // A loop or another switch would catch the `break`.
            && !constructs.iter().any(|&merge| is_breakable(module, merge))
    };
    let is_possible = !returns.is_empty()
        && (!needs_switch || can_join())
        && (!may_not_return || view.continues(call) == Some(false));
    (is_possible && can_split(view, call)).then_some(Inlining { call, returns, needs_switch })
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

/// Whether a block may be cut before an instruction.
pub fn can_split(view: &View, at: Inst) -> bool {
    let module = &view.module;
    // A loop's header passes its branch on to a block with no merge of its own, so that may not choose within the loop.
    !view.strands_handle(at)
        && module.block(at).and_then(|block| module.loop_merge(block)).is_none_or(|merge| {
            let targets = module.after(merge).take(1).flat_map(|branch| cfg::targets(module, branch));
            let mut within = targets.filter(|to| !module.operands(merge)[..2].contains(to));
            within.next().is_none_or(|first| within.all(|other| other == first))
        })
}

/// Whether values of a type can be built, taken apart and joined by phis.
fn is_plain(view: &View, ty: Id) -> bool {
    let (module, mut pending, mut missing) = (&view.module, SmallVec::<[Id; 8]>::from_slice(&[ty]), Missing::new());
    for _ in 0..MAX_TYPES {
        let Some(ty) = pending.pop() else { return missing.is_empty() };
        match (module.numeric(ty), module.definition_of(ty)) {
            (Some(numeric), _) if view.features.require_arithmetic(numeric, &mut missing).is_ok() => {}
            (_, Some((Op::TypeStruct, members))) if !module.is_continued(ty) => pending.extend_from_slice(members),
            (_, Some((Op::TypeMatrix | Op::TypeArray, &[part, _]))) => pending.push(part),
            _ => return false,
        }
    }
    false
}

/// A load or a store, with the indices of the part.
pub type Access = (Inst, SmallVec<[u32; 2]>);

/// All that is done with a variable whose contents can be values instead.
pub struct Accesses {
    pub function: Option<Id>,
    pub moves: Vec<Access>,
    /// Each after the one that it starts from.
    pub chains: Vec<Inst>,
}

/// `None` unless one function has all accesses, and each is plain and to a fixed part.
pub fn accesses(view: &View, variable: Inst) -> Option<Accesses> {
    let (module, id) = (&view.module, view.module.result(variable));
    let (class, whole) = module.pointer(module.type_of(id)).filter(|_| module.op(variable) == Op::Variable)?;
    let is_own = [StorageClass::Function as u32, StorageClass::Private as u32].contains(&class);
    let is_steady = !view.features.has_volatile
        || module.numeric(whole).is_some() && module.decoration(id, Decoration::Volatile).is_none();
    (is_own && is_steady && is_plain(view, whole)).then_some(())?;
    let mut found = Accesses { function: module.function(variable), moves: Vec::new(), chains: Vec::new() };
    let mut pending: SmallVec<[_; 4]> = smallvec::smallvec![(id, whole, SmallVec::new())];
    while let Some((pointer, ty, path)) = pending.pop() {
        for (user, word) in module.uses(pointer) {
            let (op, operands) = (module.op(user), module.operands(user));
            match op {
                _ if pointer == id && (op == Op::EntryPoint || op.is_debug_info()) => continue,
                Op::Load if is_plain_access(&operands[1..]) => found.moves.push((user, path.clone())),
                Op::Store if word == 1 && is_plain_access(&operands[2..]) => found.moves.push((user, path.clone())),
                _ if op.is_access_chain() && !module.marks(module.result(user)).contains(Marks::OTHER) => {
                    let (mut part, mut path) = (ty, path.clone());
                    for &index in &operands[1..] {
                        let index = module.scalar_constant(index).filter(|&it| Some(it) < module.part_count(part))?;
                        part = module.part_type(part, Some(index as u32))?;
                        path.push(index as u32);
                    }
                    found.chains.push(user);
                    pending.push((module.result(user), part, path));
                }
                _ => return None,
            }
            let function = module.function(user)?;
            (*found.function.get_or_insert(function) == function).then_some(())?;
        }
    }
    Some(found)
}
