//! How much of a module the compared runs went through.

use enumerants::StorageClass;
use rustc_hash::FxHashSet;

use crate::running::{EntryPoint, Observed, Shader};
use crate::spirv::{Inst, Label, Module, Op};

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
fn reachable(shader: &Shader, entries: &[EntryPoint]) -> Vec<Inst> {
    let (module, mut all) = (shader.module, Vec::new());
    let (mut seen, mut pending) = (FxHashSet::default(), Vec::from_iter(entries.iter().map(|entry| entry.function)));
    let is_meant = |label: Label| module.terminator(label).is_some_and(|last| module.op(last) != Op::Unreachable);
    while let Some(function) = pending.pop() {
        let labels = module.labels(seen.insert(function).then_some(function));
        for label in labels.filter(|&label| shader.ranks.contains_key(&label) && is_meant(label)) {
            all.extend(module.definition(label).into_iter().chain(module.block_body(label)));
            pending.extend(module.block_body(label).filter_map(|inst| module.callee(inst)));
        }
    }
    all
}

fn is_store(module: &Module, inst: Inst) -> bool {
    let op = module.op(inst);
    matches!(op, Op::Store | Op::CopyMemory | Op::ImageWrite) || op.is_atomic() && op != Op::AtomicLoad
}

impl Coverage {
    pub(super) fn of(shader: &Shader, entries: &[EntryPoint], observed: &[Observed]) -> Coverage {
        let (module, all) = (shader.module, reachable(shader, entries));
        let share = |counts: &dyn Fn(Inst) -> bool| {
            let counted = all.iter().filter(|&&inst| counts(inst));
            Share { total: counted.clone().count(), ran: counted.filter(|it| !observed[it.index()].is_empty()).count() }
        };
        Coverage { blocks: share(&|inst| module.op(inst) == Op::Label), stores: share(&|inst| is_store(module, inst)) }
    }
}

/// Whether a store that could be seen from outside never ran.
pub fn has_unrun_output(shader: &Shader, entry: &EntryPoint, observed: &[Observed]) -> bool {
    use StorageClass::{Function, Private, Workgroup};
    let module = shader.module;
    let is_inner = |inst: Inst| {
        let class = module.pointer(module.type_of(module.operand(inst, 0))).map(|it| StorageClass::from_u32(it.class));
        matches!(class, Some(Some(Function | Private | Workgroup)))
    };
    let mut all = reachable(shader, std::slice::from_ref(entry)).into_iter();
    all.any(|inst| is_store(module, inst) && !is_inner(inst) && observed[inst.index()].is_empty())
}
