//! Backward slices, which tell a search the inputs that an instruction may rest on.

use enumerants::StorageClass::{Function, Private, Workgroup};
use rustc_hash::FxHashSet;

use crate::spirv::{Id, Inst, Module, Op};

/// The instructions that are nearest come first, so the rest matter little.
const LONGEST: usize = 2048;

fn is_inner_pointer(module: &Module, id: Option<Id>) -> bool {
    module
        .pointer(module.type_of(id))
        .is_some_and(|it| [Function, Private, Workgroup].map(|it| it as u32).contains(&it.class))
}

/// The instructions whose values may flow into one, directly or through the shader's own memory. It is only a hint.
pub fn slice(module: &Module, start: Inst) -> FxHashSet<Inst> {
    let (mut all, mut seen, mut next) = (vec![start], FxHashSet::from_iter([start]), 0);
    while let Some(&inst) = all.get(next).filter(|_| next < LONGEST) {
        next += 1;
        let id = module.result(inst);

        let mut sources = Vec::from_iter(module.used_by(inst).filter_map(|id| module.definition(id)));
        match module.op(inst) {
            // A phi goes by the branches that lead to its blocks.
            Op::Label => {
                sources.extend(module.users(id).filter(|&it| module.op(it).is_branch() && module.op(it) != Op::Branch))
            }
            Op::Function => sources
                .extend(module.body(module.started_function(inst)).filter(|&it| module.op(it) == Op::ReturnValue)),
            Op::FunctionParameter => sources.extend(module.users(module.function(inst))),
            _ if is_inner_pointer(module, id) => {
                sources.extend(module.users(id).filter(|&it| module.op(it) != Op::Load))
            }
            _ => {}
        }
        all.extend(sources.into_iter().filter(|&it| !module.op(it).is_type() && seen.insert(it)));
    }
    seen
}
