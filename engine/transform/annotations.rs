//! The names, decorations and debug information of values that are made, changed or removed.
//!
//! The invariant: a decoration that promises something of one computation never passes to another.

use enumerants::{Decoration, StorageClass};
use smallvec::SmallVec;

use crate::spirv::decorations::DecorationFlags;
use crate::spirv::module::{Words, statement};
use crate::spirv::operands::string_words;
use crate::spirv::traits::Section;
use crate::spirv::{AnyId, Id, Inst, Module, Op, words};

pub fn annotate(module: &mut Module, op: Op, operands: &[u32]) {
    module.insert_before(module.end_of(op.section().unwrap_or(Section::Annotations)), &statement(op, operands));
}

pub fn name(module: &mut Module, id: Id, name: &str) {
    annotate(module, Op::Name, &[id.word()].into_iter().chain(string_words(name.as_bytes())).collect::<Words>());
}

/// Gives a value the decorations for those of `flags` that it lacks.
pub fn decorate(module: &mut Module, id: impl AnyId, flags: DecorationFlags) {
    let Some(id) = id.any().filter(|_| !flags.is_empty()) else { return };
    let lacking = flags - module.flags(id);
    for decoration in [Decoration::RelaxedPrecision, Decoration::NoContraction, Decoration::NonUniform] {
        if lacking.contains(DecorationFlags::of(decoration as u32)) {
            annotate(module, Op::Decorate, &words![id, decoration as u32]);
        }
    }
}

/// Gives a copy the decorations of its original.
pub fn copy_decorations(module: &mut Module, original: Id, copy: Id) {
    let own = module.decorations(original).into_iter().map(|it| Words::from_slice(module.words(it.inst)));
    for mut words in own.collect::<Vec<_>>() {
        words[1] = copy.word();
        module.insert_before(module.end_of(Section::Annotations), &words);
    }
}

/// The fast-math flags of a value in a shader, where they may be fewer than the default.
pub fn stated_fast_math(module: &Module, id: impl AnyId) -> Option<u32> {
    module.decoration(id, Decoration::FPFastMathMode)?.first().copied()
}

/// Holds new arithmetic to the flags of the instruction that it replaces.
pub fn hand_down_fast_math(module: &mut Module, mask: u32, made: &[Inst]) {
    for &inst in made {
        if let Some(id) = module.result(inst)
            && module.op(inst).computes_with_floats()
            && stated_fast_math(module, id).is_none()
        {
            annotate(module, Op::Decorate, &words![id, Decoration::FPFastMathMode as u32, mask]);
        }
    }
}

/// Keeps those decorations of a rewritten instruction that still hold, and adds `flags`.
pub fn redecorate(module: &mut Module, inst: Inst, old_op: Op, flags: DecorationFlags) {
    let (Some(id), op) = (module.result(inst), module.op(inst)) else { return };
    let is_same = op == old_op;
    retain_decorations(module, id, |decoration| match DecorationFlags::of(decoration) {
        DecorationFlags::NON_UNIFORM => true,
        DecorationFlags::NO_WRAP => false,
        DecorationFlags::RELAXED => flags.contains(DecorationFlags::RELAXED) || is_same && !op.is_pure(),
        DecorationFlags::PRECISE => is_same || op.computes_with_floats(),
        _ => is_same || decoration == Decoration::FPFastMathMode as u32 && op.computes_with_floats(),
    });
    decorate(module, id, flags);
}

/// The same outside functions, where only a change of kind or of storage class takes decorations away.
pub fn redecorate_global(module: &mut Module, inst: Inst, old_op: Op) {
    let (Some(id), op) = (module.result(inst), module.op(inst)) else { return };
    let has_default = matches!(op, Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse);
    let class =
        module.storage_class(module.result_type(inst)).filter(|_| op.is_variable()).and_then(StorageClass::from_u32);
    let is_hidden = matches!(class, Some(StorageClass::Private | StorageClass::Workgroup));
    retain_decorations(module, id, |decoration| match Decoration::from_u32(decoration) {
        Some(Decoration::SpecId) => has_default || op == old_op,
        Some(decoration) => !(is_hidden && is_of_interface(decoration)),
        None => true,
    });
}

/// Whether it tells the host or another stage about a variable.
fn is_of_interface(decoration: Decoration) -> bool {
    use Decoration::*;
    matches!(
        decoration,
        Location
            | Component
            | Index
            | BuiltIn
            | Flat
            | NoPerspective
            | Centroid
            | Sample
            | Patch
            | Invariant
            | PerPrimitiveEXT
            | PerVertexKHR
            | Offset
            | XfbBuffer
            | XfbStride
            | Stream
            | DescriptorSet
            | Binding
            | InputAttachmentIndex
    )
}

fn retain_decorations(module: &mut Module, id: Id, keep: impl Fn(u32) -> bool) {
    if module.decorations(id).iter().all(|it| keep(it.decoration)) {
        return;
    }
    let kept = module.decorations(id).into_iter().filter(|it| keep(it.decoration));
    let kept: Vec<_> =
        kept.map(|it| (it.inst, module.op(it.inst), Words::from_slice(module.operands(it.inst)))).collect();
    let is_dropped = |&annotation: &Inst| {
        module.op(annotation).section() == Some(Section::Annotations) && kept.iter().all(|&(own, ..)| own != annotation)
    };
    for annotation in module.annotations(id).filter(is_dropped).collect::<Vec<_>>() {
        detach(module, annotation, id);
    }
    // What came through a group that the value has now left is said directly.
    for (_, op, mut operands) in kept {
        if std::mem::replace(&mut operands[0], id.word()) != id.word() {
            annotate(module, op, &operands);
        }
    }
}

/// Makes an annotation stop describing `id`.
fn detach(module: &mut Module, annotation: Inst, Id(id): Id) {
    if let (Op::GroupMemberDecorate, [group, targets @ ..]) = (module.op(annotation), module.operands(annotation))
        && let others @ [_, ..] = &Vec::from_iter(targets.chunks(2).filter(|it| it[0] != id))[..]
    {
        let operands = [&[*group][..], &others.concat()].concat();
        return module.rewrite(annotation, &statement(Op::GroupMemberDecorate, &operands));
    }
    if let (Op::GroupDecorate, [group, targets @ ..]) = (module.op(annotation), module.operands(annotation))
        && targets.iter().any(|&target| target != id)
    {
        let operands: Words = [group].into_iter().chain(targets).copied().filter(|&it| it != id).collect();
        return module.rewrite(annotation, &statement(Op::GroupDecorate, &operands));
    }
    module.remove(annotation);
}

/// Lets the value that replaces `old` have its name, unless it has one, and its place in the debugger.
pub fn hand_over(module: &mut Module, old: Id, new: Id) {
    let is_shared = module.op_of(new).is_shared();
    for annotation in module.annotations(old).collect::<SmallVec<[Inst; 2]>>() {
        let op = module.op(annotation);
        let position = match op {
            Op::Name if !is_shared && module.annotations(new).all(|annotation| module.op(annotation) != Op::Name) => 0,
            _ if op.is_debug_location() => 1,
            _ => continue,
        };
        let mut words = Words::from_slice(module.words(annotation));
        words[op.head() + position] = new.word();
        module.rewrite(annotation, &words);
    }
}

pub fn remove_all(module: &mut Module, id: Id) {
    for annotation in module.annotations(id).collect::<SmallVec<[Inst; 2]>>() {
        detach(module, annotation, id);
    }
}
