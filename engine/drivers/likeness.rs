//! Sorting instructions into those that are alike to a check.
//!
//! Most instructions of a large module differ only in which local values they take. An instruction's *likeness* is its
//! words, where a local value with no decoration is known only by its opcode, its type and the first place where the
//! instruction mentions it. One with a fixed place in its block also has the opcodes beside it.

use rustc_hash::FxHashMap;

use crate::spirv::log::Part;
use crate::spirv::traits::Traits;
use crate::spirv::{Id, Inst, Module, Op, TypeId};

/// How many operands may differ between instructions that are alike.
const MAX_ALIKE: usize = 8;

pub struct Classes {
    /// For each instruction, the index of its class.
    pub indices: Vec<u32>,
    /// The first instruction of each class.
    pub firsts: Vec<Inst>,
}

impl Classes {
    /// Unless `merges`, each instruction has a class of its own, as those outside functions always have.
    pub fn of(module: &Module, all: &[Inst], merges: bool) -> Classes {
        let (mut known, mut likeness) = (FxHashMap::<Box<[u32]>, u32>::default(), Vec::new());
        let mut firsts = Vec::new();
        let index = |&inst: &Inst| {
            let fresh = firsts.len() as u32;
            if merges && !module.is_global(inst) {
                describe(module, inst, &mut likeness);
                if let Some(&index) = known.get(&likeness[..]) {
                    return index;
                }
                known.insert(likeness[..].into(), fresh);
            }
            firsts.push(inst);
            fresh
        };
        Classes { indices: all.iter().map(index).collect(), firsts }
    }
}

#[inline]
fn describe(module: &Module, inst: Inst, likeness: &mut Vec<u32>) {
    let (op, operands, result) = (module.op(inst), module.operands(inst), module.result(inst));
    let (ids, literals) = operands.split_at(operands.len().min(op.leading_ids()).min(MAX_ALIKE));
    likeness.clear();
    likeness.push(op as u32 | module.words(inst)[0] << 16);
    likeness.push(module.result_type(inst).map_or(0, TypeId::word));
    likeness.push(result.filter(|&id| module.may_be_decorated(id)).map_or(0, Id::word));
    for &word in ids {
        match module.head(Id(word)) {
            Some(own) if own != inst && !module.is_global(own) && !module.may_be_decorated(Id(word)) => {
                let first = ids.iter().position(|&it| it == word).unwrap_or_default() as u32;
                likeness.push(1 << 31 | first << 16 | module.op(own) as u32);
                likeness.push(module.type_of(Id(word)).map_or(0, TypeId::word));
            }
            _ => likeness.push(word),
        }
    }
    literals.iter().for_each(|&word| likeness.push(word));
    if has_fixed_place(op) {
        let [before, after] = module.neighbours(inst).map(|it| it.unwrap_or(Op::Unknown) as u32);
        likeness.push(before << 16 | after);
    }
}

fn has_fixed_place(op: Op) -> bool {
    op.has(Traits::MERGE | Traits::TERMINATOR | Traits::VARIABLE) || matches!(op, Op::Label | Op::Phi)
}

/// Whether a search that read these parts would end the same at every instruction that is alike.
pub fn is_general(module: &Module, at: Inst, reads: &[Part]) -> bool {
    reads.iter().all(|&part| match part {
        // To reach a local value that is no operand takes a read of more than a head.
        Part::Head(_) | Part::Declarations | Part::Globals => true,
        Part::Instruction(inst) => module.is_global(inst),
        Part::Neighbours(_) => has_fixed_place(module.op(at)),
        Part::Uses(id) => module.is_global_id(id),
        // Most local variables have names, so a likeness leaves those out.
        Part::Opcode(op) => op.section().is_some() && op != Op::Name,
        Part::Block(_) | Part::Cfg(_) | Part::Memory(_) | Part::Code(_) => false,
        Part::Interfaces | Part::Facts | Part::Anything => false,
    })
}
