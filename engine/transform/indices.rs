//! Keeping negative constants out of access chains, where logical addressing forbids them.
//!
//! Such an index is out of bounds, but its access may never run, or be made harmless by robust buffer access. So when
//! folding has made it a constant, the chain gets a copy of that: a value like the one that it had.

use enumerants::StorageClass;

use super::Editor;
use super::conversion::add_value;
use crate::analysis::typing;
use crate::semantics::Dialect;
use crate::spirv::constants::integer_value;
use crate::spirv::uses::Use;
use crate::spirv::{Class, Id, Op, words};

pub fn hide_negative_constants(editor: &mut Editor) {
    if editor.db.dialect() == Dialect::Kernel {
        return;
    }
    let module = &editor.db.module;
    let is_negative = |&id: &Id| {
        let ty = module.numeric_of(id).filter(|ty| ty.class == Class::Int && ty.signed);
        ty.zip(module.scalar_constant(id)).is_some_and(|(ty, bits)| integer_value(ty, bits) < 0)
    };
    let is_index = |&(_, Use { user, word }): &(Id, Use)| {
        let first = match module.op(user) {
            op if let Some(first) = typing::first_index(op) => first,
            Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => 2,
            Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => 3,
            _ => return false,
        };
        word >= module.op(user).head() + first
            && module.storage_class(module.result_type(user)) != Some(StorageClass::PhysicalStorageBuffer as u32)
    };
    let constants = module.with_op(Op::Constant).filter_map(|inst| module.result(inst)).filter(is_negative);
    let indices = Vec::from_iter(constants.flat_map(|id| module.uses(id).map(move |it| (id, it))).filter(is_index));
    if indices.is_empty() {
        return;
    }
    for (constant, Use { user, word }) in indices {
        let Some(ty) = editor.db.module.type_of(constant) else { continue };
        let copy = add_value(editor, user, Op::CopyObject, ty, &words![constant]);
        editor.db.module.set_word(user, word, copy);
    }
    editor.db.sync();
}
