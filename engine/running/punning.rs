//! Integers that may be floats in disguise, as in a `ByteAddressBuffer`.

use rustc_hash::FxHashSet;

use crate::spirv::{Class, Id, Inst, Module, Op};

fn is_float(module: &Module, id: Option<Id>) -> bool {
    module.numeric_of(id).is_some_and(|ty| ty.class == Class::Float)
}

pub fn casts_floats_to_integers(module: &Module) -> bool {
    module.with_op(Op::Bitcast).any(|inst| is_float(module, module.operand(inst, 0)))
}

/// The instructions that hand their bits on, unchanged, to a cast to a float. A load among them needs the bits of a
/// float: a small integer has those of a denormal, which vanishes in every sum.
pub fn float_carriers(module: &Module) -> FxHashSet<Inst> {
    let mut pending = Vec::from_iter(module.with_op(Op::Bitcast).filter(|&it| is_float(module, module.result(it))));
    let mut carriers = FxHashSet::from_iter(pending.iter().copied());
    while let Some(inst) = pending.pop() {
        let sources: Vec<Id> = match module.op(inst) {
            Op::Bitcast
            | Op::CopyObject
            | Op::CompositeConstruct
            | Op::CompositeExtract
            | Op::CompositeInsert
            | Op::VectorShuffle
            | Op::Select
            | Op::Phi => module.used_by(inst).collect(),
            Op::Load | Op::AccessChain if module.is_local_pointer(module.operand(inst, 0)) => {
                Vec::from_iter(module.operand(inst, 0))
            }
            Op::Variable => {
                let stores = module.users(module.result(inst)).filter(|&user| module.op(user) == Op::Store);
                stores.filter_map(|store| module.operand(store, 1)).collect()
            }
            _ => Vec::new(),
        };
        pending.extend(sources.into_iter().filter_map(|id| module.definition(id)).filter(|&it| carriers.insert(it)));
    }
    carriers
}
