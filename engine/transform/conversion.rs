//! Converting a value or a constant to a type of the same shape, part by part.

use super::editor::{MAX_NESTING, MAX_PARTS};
use super::{Editor, declarations};
use crate::spirv::constants::integer_value;
use crate::spirv::module::{Words, encode};
use crate::spirv::numbers::{float_bits, float_value};
use crate::spirv::{Class, Constant, Id, Inst, Lane, Numeric, Op, TypeId, words};

/// It goes again unless something comes to use it.
pub fn add_value(editor: &mut Editor, next: Inst, op: Op, ty: TypeId, operands: &[u32]) -> Id {
    let id = editor.db.module.fresh_id();
    editor.db.module.insert_before(next, &encode(op, ty, id, operands));
    editor.db.module.orphans.push(id);
    id
}

/// The code goes before `next`. `parts` counts those that are converted.
pub fn convert(editor: &mut Editor, value: Id, to: TypeId, next: Inst, depth: usize, parts: &mut u64) -> Option<Id> {
    let module = &editor.db.module;
    let from = module.type_of(value)?;
    if from == to {
        return Some(value);
    }
    if let (Some(old), Some(new)) = (module.numeric(from), module.numeric(to)) {
        let op = match old.class {
            _ if (old.class, old.lanes) != (new.class, new.lanes) => return None,
            Class::Float => Op::FConvert,
            _ if old.width == new.width => Op::Bitcast,
            _ if old.signed => Op::SConvert,
            _ => Some(Op::UConvert).filter(|_| !new.signed)?,
        };
        return Some(add_value(editor, next, op, to, &words![value]));
    }
    let count = module.part_count(from).filter(|&count| module.part_count(to) == Some(count))?;
    *parts = if depth < MAX_NESTING { parts.saturating_add(count) } else { u64::MAX };
    (*parts <= MAX_PARTS).then_some(())?;
    let mut converted = Words::new();
    for index in 0..count as u32 {
        let [old, new] = [from, to].map(|ty| editor.db.module.part_type(ty, Some(index)));
        let part = add_value(editor, next, Op::CompositeExtract, old?, &words![value, index]);
        converted.push(convert(editor, part, new?, next, depth + 1, parts)?.word());
    }
    Some(add_value(editor, next, Op::CompositeConstruct, to, &converted))
}

/// The nearest float, or the low bits of an integer.
pub fn convert_lane(from: Numeric, to: Numeric, lane: Lane) -> Option<Lane> {
    (from.class == to.class).then(|| match to.class {
        Class::Float if from.width != to.width => float_bits(to.width, float_value(from.width, lane)),
        _ => integer_value(from, lane) as u64 & to.mask(),
    })
}

pub fn convert_constant(editor: &mut Editor, constant: Id, to: TypeId, depth: usize) -> Option<Id> {
    let module = &editor.db.module;
    if module.type_of(constant) == Some(to) {
        return Some(constant);
    }
    match module.definition_of(constant)? {
        (op @ (Op::ConstantNull | Op::Undef), _) => Some(declarations::declare(editor, op, to, &[])),
        _ if let Some((Constant { ty: from, lanes }, ty)) = module.constant(constant).zip(module.numeric(to)) => {
            let lanes = lanes.iter().map(|&lane| convert_lane(from, ty, lane)).collect::<Option<_>>()?;
            (from.lanes == ty.lanes).then(|| declarations::declare_constant(editor, &Constant { ty, lanes }))
        }
        (op @ (Op::ConstantComposite | Op::SpecConstantComposite), parts)
            if depth < MAX_NESTING && module.part_count(to) == Some(parts.len() as u64) =>
        {
            let mut converted = Words::from_slice(parts);
            for (index, part) in (0..).zip(&mut converted) {
                let ty = editor.db.module.part_type(to, Some(index))?;
                *part = convert_constant(editor, Id(*part), ty, depth + 1)?.word();
            }
            Some(declarations::declare(editor, op, to, &converted))
        }
        _ => None,
    }
}
