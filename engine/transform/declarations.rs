//! Finding or adding what stands outside functions: types, constants, imports and capabilities.
//!
//! The invariant: an undecorated type or constant is never declared a second time.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Editor;
use crate::spirv::constants::spell_scalar;
use crate::spirv::features::Feature;
use crate::spirv::module::{Words, encode, statement};
use crate::spirv::operands::string_words;
use crate::spirv::traits::Section;
use crate::spirv::{Constant, Id, Inst, Numeric, Op, TypeId, words};

pub fn add_to(editor: &mut Editor, section: Section, words: &[u32]) -> Inst {
    let module = &mut editor.db.module;
    let inst = module.insert_before(module.end_of(section), words);
    if module.op(inst).is_shared() {
        editor.db.add_declaration(inst);
    } else if module.result(inst).is_none() {
        editor.repairs.statements.push(inst);
    }
    inst
}

pub fn declare(editor: &mut Editor, op: Op, ty: impl Into<Option<TypeId>>, operands: &[u32]) -> Id {
    let ty = ty.into();
    editor.db.find_declaration(op, ty, operands).unwrap_or_else(|| {
        let id = editor.db.module.fresh(true);
        add_to(editor, Section::Globals, &encode(op, ty, id, operands));
        id
    })
}

pub fn declare_type(editor: &mut Editor, op: Op, operands: &[u32]) -> TypeId {
    declare(editor, op, None, operands).as_type()
}

pub fn declare_signature(editor: &mut Editor, result: TypeId, parameters: impl IntoIterator<Item = TypeId>) -> TypeId {
    let types: Words = [result].into_iter().chain(parameters).map(TypeId::word).collect();
    declare_type(editor, Op::TypeFunction, &types)
}

pub fn declare_numeric(editor: &mut Editor, ty: Numeric) -> TypeId {
    if let Some(id) = editor.db.module.find_numeric(ty) {
        return id;
    }
    let operands = match ty.op() {
        Op::TypeVector => vec![declare_numeric(editor, ty.scalar()).word(), ty.lanes.into()],
        Op::TypeInt => vec![ty.width.into(), ty.signed.into()],
        Op::TypeFloat => vec![ty.width.into()],
        _ => Vec::new(),
    };
    declare_type(editor, ty.op(), &operands)
}

/// The opcode, type and operands of a constant's declaration.
pub fn spell_constant(editor: &mut Editor, Constant { ty, lanes }: &Constant) -> (Op, TypeId, Words) {
    let (op, operands) = match lanes.as_slice() {
        &[bits] => {
            let (op, operands) = spell_scalar(*ty, bits);
            (op, Words::from_slice(&operands))
        }
        lanes => {
            let parts = lanes.iter().map(|&bits| declare_constant(editor, &Constant::splat(ty.scalar(), bits)));
            (Op::ConstantComposite, parts.map(Id::word).collect())
        }
    };
    (op, declare_numeric(editor, *ty), operands)
}

pub fn declare_constant(editor: &mut Editor, constant: &Constant) -> Id {
    let (op, ty, operands) = spell_constant(editor, constant);
    declare(editor, op, ty, &operands)
}

/// Encodes any instruction, importing the set of an extended one.
pub fn encode_any(editor: &mut Editor, op: Op, ty: Option<TypeId>, id: Option<Id>, operands: &[u32]) -> Words {
    let Some(set) = op.set() else { return encode(op, ty, id, operands) };
    let import = editor.db.module.find_import(set).unwrap_or_else(|| {
        let (import, name): (Id, Words) = (editor.db.module.fresh(true), string_words(set.import.as_bytes()).collect());
        add_to(editor, Section::Imports, &encode(Op::ExtInstImport, None, import, &name));
        import
    });
    encode(Op::ExtInst, ty, id, &[&words![import, op.info().number], operands].concat())
}

/// Capabilities, decorations and the like are sets.
pub fn remove_repeats(editor: &mut Editor) {
    let module = &editor.db.module;
    let (mut statements, mut targets, mut ops) = (Vec::new(), FxHashSet::default(), FxHashSet::default());
    for &inst in editor.repairs.statements.iter().filter(|&&inst| module.is_present(inst)) {
        match module.op(inst) {
            op if op.is_decoration() || op.section() == Some(Section::Names) => targets.insert(module.operand(inst, 0)),
            op @ (Op::Capability | Op::Extension | Op::ExecutionMode | Op::ExecutionModeId) => ops.insert(op),
            _ => continue,
        };
        statements.push(inst);
    }
    // Counted once for the batch, since a rule may decorate each of a struct's thousands of members.
    let annotations = targets.into_iter().flat_map(|target| module.annotations(target));
    let mut peers = FxHashSet::from_iter(annotations.chain(ops.into_iter().flat_map(|op| module.with_op(op))));
    let mut copies = FxHashMap::<&[u32], usize>::default();
    peers.iter().for_each(|&inst| *copies.entry(module.words(inst)).or_default() += 1);
    statements.retain(|inst| {
        let left = copies.entry(module.words(*inst)).or_default();
        let is_repeat = peers.remove(inst) && *left > 1;
        *left -= usize::from(is_repeat);
        is_repeat
    });
    statements.into_iter().for_each(|inst| editor.db.module.remove(inst));
}

pub fn declare_feature(editor: &mut Editor, feature: Feature) {
    let (section, words) = match feature {
        Feature::Capability(value) => (Section::Capabilities, statement(Op::Capability, &[value])),
        Feature::Extension(name) => {
            (Section::Extensions, statement(Op::Extension, &string_words(name.as_bytes()).collect::<Words>()))
        }
        Feature::Version(version) => return editor.db.module.raise_version(version),
    };
    let module = &editor.db.module;
    if module.with_op(Op::from_opcode(words[0] & 0xffff)).all(|inst| *module.words(inst) != *words) {
        add_to(editor, section, &words);
    }
}

/// What a value is on a path that doesn't compute it.
pub fn undef_or_zero(editor: &mut Editor, ty: Option<TypeId>) -> Id {
    match editor.db.module.numeric(ty) {
        Some(numeric) => declare_constant(editor, &Constant::splat(numeric, 0)),
        None => declare(editor, Op::Undef, ty, &[]),
    }
}
