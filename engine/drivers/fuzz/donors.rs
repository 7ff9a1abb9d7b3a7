//! The functions of other modules that a variant may borrow.

use enumerants::{Capability, StorageClass};

use crate::analysis::Db;
use crate::drivers::load::from_text;
use crate::language::{Origin, Source};
use crate::spirv::decorations::DecorationFlags;
use crate::spirv::features::Features;
use crate::spirv::{FunctionId, Inst, Module, Op, binary};
use crate::transform::Editor;
use crate::transform::link::Linker;

/// The most instructions in a function with all that it rests on.
const MAX_SIZE: usize = 400;

/// Whether an instruction means the same in any shader, whatever its stage and its bindings.
fn is_portable(module: &Module, inst: Inst) -> bool {
    use Op::*;
    let (op, operands) = (module.op(inst), module.operands(inst));
    let gives_pointer = module.pointer(module.result_type(inst)).is_some();
    match op {
        Name | MemberName | ExtInstImport | Label | FunctionEnd | SelectionMerge | LoopMerge | Branch | Switch => true,
        TypeVoid | TypeBool | TypeInt | TypeFloat | TypeVector | TypeMatrix | TypeArray | TypeStruct => true,
        TypeFunction | FunctionParameter | AccessChain | InBoundsAccessChain | Store | Return | ReturnValue => true,
        Decorate => (DecorationFlags::RELAXED | DecorationFlags::PRECISE).contains(DecorationFlags::of(operands[1])),
        TypePointer | Variable => operands[0] == StorageClass::Function as u32,
        BranchConditional => operands[1] != operands[2],
        Function | FunctionCall | Load | Phi | Undef | Unreachable => !gives_pointer,
        _ => (op.is_pure() || op.is_constant() && !op.is_spec_constant()) && !gives_pointer,
    }
}

/// Each function that computes with its parameters alone, as a module of its own.
pub fn functions(name: &str, module: &Module) -> Vec<Source> {
    let is_shader = Features::of(module).has(Capability::Shader);
    let is_lent = |&function: &FunctionId| {
        let parts = module.closure(function);
        let has_body = module.labels(function).next().is_some();
        let is_entry = module.users(function).any(|user| module.op(user) == Op::EntryPoint);
        is_shader && has_body && !is_entry && parts.len() <= MAX_SIZE && parts.iter().all(|&it| is_portable(module, it))
    };
    let alone = |function: FunctionId| {
        let mut empty = from_text("OpCapability Shader OpMemoryModel Logical GLSL450", None).ok()?;
        empty.version = module.version;
        let mut editor = Editor::new(Db::new(empty, None));
        Linker::default().link(&mut editor, 0, module, function);
        let (module, source) = (binary::to_bytes(&editor.db.module), Source::new(&format!("{name}#{function}"), ""));
        Some(Source { module: Some(module.into()), origin: Origin::Donor, is_asked_for: false, ..source })
    };
    module.functions().filter(is_lent).filter_map(alone).collect()
}
