//! Mending what a later version of SPIR-V drops or demands. The invariant: the module computes what it did.

use enumerants::{BuiltIn, Capability, Decoration, Dim, StorageClass};
use rustc_hash::FxHashSet;

use super::{Editor, NarrowedBranch, TypeChange, annotations, layout, retype};
use crate::spirv::module::{encode, statement};
use crate::spirv::{Id, Inst, Op, TypeId, Version, words};

pub fn repair(editor: &mut Editor) {
    let Some(from) = editor.repairs.raised_from.take() else { return };
    let to = editor.db.module.version;
    let passes = |minor: u8| from < Version(minor) && Version(minor) <= to;
    if passes(4) {
        // Entry points now list all their global variables.
        editor.db.has_stale_interfaces = true;
        move_buffer_blocks(editor);
        rename(editor, Op::AtomicCompareExchangeWeak, Op::AtomicCompareExchange);
    }
    if passes(5) {
        layout::strip_from_variables(editor);
    }
    if passes(6) {
        rename(editor, Op::LessOrGreater, Op::FOrdNotEqual);
        narrow_idle_branches(editor);
        unsample_texel_buffers(editor);
        mark_helper_invocation(editor);
    }
}

fn all(editor: &Editor, op: Op) -> Vec<Inst> {
    editor.db.module.instructions_with(Some(&[op]))
}

fn rename(editor: &mut Editor, old: Op, new: Op) {
    for inst in all(editor, old) {
        let module = &mut editor.db.module;
        module.rewrite(inst, &encode(new, module.result_type(inst), module.result(inst), module.operands(inst)));
    }
}

/// A `BufferBlock` in `Uniform` becomes a `Block` in `StorageBuffer`.
fn move_buffer_blocks(editor: &mut Editor) {
    for variable in all(editor, Op::Variable) {
        let module = &editor.db.module;
        let pointer =
            module.pointer(module.result_type(variable)).filter(|it| it.class == StorageClass::Uniform as u32);
        let is_buffer = |&ty: &TypeId| module.decoration(module.innermost(Some(ty)), Decoration::BufferBlock).is_some();
        if let Some(pointee) = pointer.map(|it| it.pointee).filter(is_buffer) {
            retype::retype_variable(editor, variable, StorageClass::StorageBuffer as u32, pointee);
        }
    }
    for inst in all(editor, Op::Decorate) {
        if editor.db.module.literal(inst, 1) == Some(Decoration::BufferBlock as u32) {
            editor.db.module.set_word(inst, 2, Decoration::Block as u32);
        }
    }
}

/// The targets of a conditional branch must differ.
fn narrow_idle_branches(editor: &mut Editor) {
    for branch in all(editor, Op::BranchConditional) {
        let module = &mut editor.db.module;
        if let (&[_, yes, no, ..], Some(function)) = (module.operands(branch), module.function(branch))
            && yes == no
        {
            module.rewrite(branch, &statement(Op::Branch, &[yes]));
            editor
                .repairs
                .narrowed
                .entry(function)
                .or_default()
                .push(NarrowedBranch { branch, former_op: Op::BranchConditional });
        }
    }
}

/// A texel buffer can't be combined with a sampler. Only its image was ever of use.
fn unsample_texel_buffers(editor: &mut Editor) {
    let module = &editor.db.module;
    let change = |inst: Inst| {
        let (old, new) = (module.result(inst)?.as_type(), module.operand(inst, 0)?.as_type());
        let is_buffer = module.literal(module.definition(new)?, 1) == Some(Dim::DimBuffer as u32);
        is_buffer.then_some(TypeChange { old, new, is_model: false, members: None })
    };
    let changes = Vec::from_iter(all(editor, Op::TypeSampledImage).into_iter().filter_map(change));
    let combined = FxHashSet::from_iter(changes.iter().map(|it| Some(it.old)));
    for inst in editor.db.module.instructions_with(Some(&[Op::Image, Op::SampledImage])) {
        let module = &mut editor.db.module;
        let (image, ty) = (module.id_operands(inst)[0], module.result_type(inst));
        if combined.contains(&ty) || combined.contains(&module.type_of(image)) {
            module.rewrite(inst, &encode(Op::CopyObject, ty, module.result(inst), &words![image]));
        }
    }
    editor.repairs.type_changes.extend(changes);
}

/// Where an invocation can be demoted, the built-in that tells so must be volatile.
fn mark_helper_invocation(editor: &mut Editor) {
    let features = &editor.db.features;
    if !features.has(Capability::DemoteToHelperInvocation) || features.has(Capability::VulkanMemoryModel) {
        return;
    }
    for inst in all(editor, Op::Decorate) {
        let module = &mut editor.db.module;
        if let [target, decoration, name] = *module.operands(inst)
            && (decoration, name) == (Decoration::BuiltIn as u32, BuiltIn::HelperInvocation as u32)
            && module.decoration(Id(target), Decoration::Volatile).is_none()
        {
            annotations::annotate(module, Op::Decorate, &[target, Decoration::Volatile as u32]);
        }
    }
}
