//! Loads of integers that may be floats in disguise, as from a `ByteAddressBuffer`.
//!
//! A small integer has the bits of a denormal, which vanishes in every sum. So such a load needs the bits of a float.

use rustc_hash::FxHashSet;

use crate::spirv::{Class, Id, Inst, Module, Op};

/// The instructions that hand their bits on, unchanged, to a cast to a float. It is only a hint.
pub fn float_carriers(module: &Module) -> FxHashSet<Inst> {
    let is_float = |id: Id| module.numeric_of(id).is_some_and(|ty| ty.class == Class::Float);
    let mut pending = Vec::from_iter(module.with_op(Op::Bitcast).filter(|&inst| is_float(module.result(inst))));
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
                vec![module.operand(inst, 0)]
            }
            Op::Variable => {
                let stores = module.uses(module.result(inst)).filter(|it| module.op(it.0) == Op::Store);
                stores.map(|it| module.operand(it.0, 1)).collect()
            }
            _ => Vec::new(),
        };
        pending.extend(sources.into_iter().filter_map(|id| module.definition(id)).filter(|&it| carriers.insert(it)));
    }
    carriers
}
