//! How much of a module the compared runs went through.

use enumerants::StorageClass;
use rustc_hash::FxHashSet;

use crate::running::{Entry, Marks, Shader};
use crate::spirv::{Inst, Module, Op};

#[derive(Clone, Copy, Default)]
pub struct Share {
    pub ran: usize,
    pub total: usize,
}

#[derive(Default)]
pub struct Coverage {
    pub blocks: Share,
    pub stores: Share,
}

/// The instructions that some path from the entry points leads to, and that are meant to run.
fn reachable(shader: &Shader, entries: &[Entry]) -> Vec<Inst> {
    let (module, mut all) = (shader.module, Vec::new());
    let (mut seen, mut pending) = (FxHashSet::default(), Vec::from_iter(entries.iter().map(|entry| entry.function)));
    let is_meant = |label| module.terminator(label).is_some_and(|last| module.op(last) != Op::Unreachable);
    while let Some(function) = pending.pop() {
        let labels = seen.insert(function).then(|| module.body(function)).into_iter().flatten();
        for label in labels.filter(|&inst| module.op(inst) == Op::Label) {
            let id = module.result(label);
            if shader.ranks.contains_key(&id) && is_meant(id) {
                all.extend([label].into_iter().chain(module.block_body(id)));
                let calls = module.block_body(id).filter(|&inst| module.op(inst) == Op::FunctionCall);
                pending.extend(calls.map(|call| module.operand(call, 0)));
            }
        }
    }
    all
}

fn is_store(module: &Module, inst: Inst) -> bool {
    let op = module.op(inst);
    matches!(op, Op::Store | Op::CopyMemory | Op::ImageWrite) || op.is_atomic() && op != Op::AtomicLoad
}

impl Coverage {
    pub(super) fn of(shader: &Shader, entries: &[Entry], marks: &[Marks]) -> Coverage {
        let (module, all) = (shader.module, reachable(shader, entries));
        let share = |counts: &dyn Fn(Inst) -> bool| {
            let counted = all.iter().filter(|&&inst| counts(inst));
            Share { total: counted.clone().count(), ran: counted.filter(|it| !marks[it.index()].is_empty()).count() }
        };
        Coverage { blocks: share(&|inst| module.op(inst) == Op::Label), stores: share(&|inst| is_store(module, inst)) }
    }
}

/// Whether a store that could be seen from outside never ran.
pub fn has_unrun_output(shader: &Shader, entry: &Entry, marks: &[Marks]) -> bool {
    use StorageClass::{Function, Private, Workgroup};
    let module = shader.module;
    let is_inner = |inst: Inst| {
        let class = module.pointer(module.type_of(module.operand(inst, 0))).map(|it| StorageClass::from_u32(it.0));
        matches!(class, Some(Some(Function | Private | Workgroup)))
    };
    let mut all = reachable(shader, std::slice::from_ref(entry)).into_iter();
    all.any(|inst| is_store(module, inst) && !is_inner(inst) && marks[inst.index()].is_empty())
}
