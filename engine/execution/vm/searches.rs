//! Finding the instructions of the module that a pattern may match, without a look at each.
//!
//! The operands that the pattern knows already choose a short list: the users of an id, or a bucket of the operand
//! index. The invariant: an instruction that is left out has another word where the pattern knows one.

use smallvec::SmallVec;

use super::frame::Frame;
use crate::analysis::operand_index::{OperandIndex, OperandWord};
use crate::execution::context::Context;
use crate::language::code::{KnownOperand, Search, Wanted};
use crate::spirv::log::Part;
use crate::spirv::traits::Section;
use crate::spirv::{Id, Inst, Kind, Op};

/// A list that is no longer than this is quicker to go through than to index.
const FEW: usize = 32;

/// In the module's order.
pub fn candidates(cx: &Context, search: &Search, frame: &Frame) -> Vec<Inst> {
    let Search::Among(alternatives) = search else { return cx.db.module.instructions().collect() };
    let mut found = Vec::new();
    alternatives.iter().for_each(|wanted| add_candidates(cx, wanted, frame, alternatives.len() == 1, &mut found));
    cx.db.module.sort(&mut found);
    found
}

fn add_candidates(
    cx: &Context,
    &Wanted { op, ref known }: &Wanted,
    frame: &Frame,
    is_alone: bool,
    found: &mut Vec<Inst>,
) {
    let (module, annotates) = (&cx.db.module, op.is_decoration() || op.section() == Some(Section::Names));
    let (mut words, mut linked) = (SmallVec::<[OperandWord; 3]>::new(), None);
    for &KnownOperand { index, value } in known {
        let (kind, value) = (op.info().operands[usize::from(index)].kind, frame.get(value));
        let word = match kind {
            Kind::LiteralInteger => cx.integer(value).and_then(|number| number.try_into().ok()),
            _ if kind.is_id() => {
                // A value may also be matched behind a copy, so only other ids are sure to stand there themselves.
                let is_target = |id| is_alone && index == 0 && (annotates || module.op_of(id).is_variable());
                let is_exact =
                    |&id: &Id| module.type_of(id).is_none() || module.op_of(id) == Op::Function || is_target(id);
                cx.id_of(value).filter(is_exact).inspect(|&id| _ = linked.get_or_insert(id)).map(Id::word)
            }
            _ => value.as_enumerant(kind),
        };
        words.extend(word.map(|word| OperandWord { index, word }));
    }
    let suits = |&inst: &Inst| {
        module.op(inst) == op && words.iter().all(|it| module.literal(inst, it.index.into()) == Some(it.word))
    };
    let is_indexed = op.section().is_some() && module.history_len(op) > FEW && cx.db.is_fresh();
    let longest = if is_indexed { FEW } else { module.history_len(op) };
    match linked {
        Some(id) if annotates && (!is_indexed || module.annotations(id).nth(FEW).is_none()) => {
            module.reads.add(Part::Opcode(op));
            found.extend(module.annotations(id).filter(suits));
        }
        Some(id) if !annotates && (module.use_count(id) as usize) < longest => {
            found.extend(module.users(id).filter(suits))
        }
        _ if is_indexed && !words.is_empty() => {
            let index = cx.db.get::<OperandIndex>(op);
            let shortest = words.iter().map(|&word| index.with(word)).min_by_key(ExactSizeIterator::len);
            found.extend(shortest.into_iter().flatten().filter(suits));
        }
        _ => found.extend(module.with_op(op).filter(suits)),
    }
}
