//! Renumbering the members of structs in all that names them, while the structs are still as they were.
//!
//! The invariant: what named a member that stays names it still. An access to one that goes gets an index past the end,
//! so that it can't come to mean a neighbour.

use rustc_hash::FxHashMap;

use super::{Editor, declarations};
use crate::analysis::types::is_first_class;
use crate::analysis::typing;
use crate::spirv::module::{Words, encode, statement};
use crate::spirv::{Constant, Id, Inst, Module, Op, TypeId};

/// How the members of one struct move.
pub struct Moves {
    /// For each old member, its new index.
    targets: Vec<Option<u32>>,
    /// For each new member, its old index, or else its type.
    sources: Vec<Result<u32, TypeId>>,
}

impl Moves {
    /// `None` if each stays in its place. With no `stated` sources, members are told by their types if the shorter list
    /// lies within the longer, and else by their places.
    pub fn between(old: &[u32], new: &[u32], stated: Option<Vec<Option<u32>>>) -> Option<Moves> {
        let by_places = || (0..new.len()).map(|index| (index < old.len()).then_some(index as u32)).collect();
        let sources = stated.unwrap_or_else(|| match (places_within(new, old), places_within(old, new)) {
            (Some(kept), _) => kept.into_iter().map(Some).collect(),
            (_, Some(places)) => inverse(places.into_iter().map(Some), new.len()),
            _ => by_places(),
        });
        let moves = Moves {
            targets: inverse(sources.iter().copied(), old.len()),
            sources: sources.iter().zip(new).map(|(source, &ty)| source.ok_or(TypeId(ty))).collect(),
        };
        (old.len() != new.len() || sources != by_places()).then_some(moves)
    }

    fn target(&self, member: u32) -> Option<u32> {
        *self.targets.get(member as usize)?
    }
}

/// The first places at which `longer` has the items of `shorter`, in their order.
fn places_within(shorter: &[u32], longer: &[u32]) -> Option<Vec<u32>> {
    let mut rest = (0..).zip(longer);
    shorter.iter().map(|item| rest.find(|&(_, own)| own == item).map(|(place, _)| place)).collect()
}

fn inverse(mapping: impl Iterator<Item = Option<u32>>, count: usize) -> Vec<Option<u32>> {
    let mut inverse = vec![None; count];
    (0..).zip(mapping).for_each(|(from, to)| to.into_iter().for_each(|to| inverse[to as usize] = Some(from)));
    inverse
}

pub fn renumber(editor: &mut Editor, all: &FxHashMap<TypeId, Moves>) {
    for inst in Vec::from_iter(editor.db.module.instructions().filter(|_| !all.is_empty())) {
        let module = &editor.db.module;
        let (op, first) = match (module.op(inst), module.literal(inst, 0)) {
            _ if !module.is_present(inst) => continue,
            (Op::SpecConstantOp, Some(inner)) => (Op::from_opcode(inner), 1),
            (op, _) => (op, 0),
        };
        let type_of = |index: usize| module.type_of(module.operand(inst, first + index));
        match op {
            Op::CompositeExtract => renumber_path(editor, all, inst, type_of(0), first + 1),
            Op::CompositeInsert => renumber_path(editor, all, inst, type_of(1), first + 2),
            Op::ArrayLength => renumber_path(editor, all, inst, module.pointee(type_of(0)), 1),
            _ if let Some(index) = typing::first_index(op).filter(|_| first == 0) => {
                renumber_path(editor, all, inst, module.pointee(type_of(0)), index)
            }
            Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite
                if let Some(moves) = module.result_type(inst).and_then(|ty| all.get(&ty)) =>
            {
                reorder_parts(editor, inst, moves)
            }
            // What the batch itself says of a member, it says of the new struct.
            _ if inst.index() >= editor.batch_start => {}
            _ if op == Op::MemberName || op.is_member_decoration() => {
                renumber_annotation(&mut editor.db.module, all, inst, 0)
            }
            Op::GroupMemberDecorate => renumber_annotation(&mut editor.db.module, all, inst, 1),
            _ => {}
        }
    }
}

/// The operands from `first` on lead into `whole`.
fn renumber_path(
    editor: &mut Editor,
    all: &FxHashMap<TypeId, Moves>,
    inst: Inst,
    mut whole: Option<TypeId>,
    first: usize,
) {
    let op = editor.db.module.op(inst);
    let (mut words, are_ids) = (Words::from_slice(editor.db.module.words(inst)), typing::first_index(op).is_some());
    for word in words.iter_mut().skip(op.head() + first) {
        let (module, Some(ty)) = (&editor.db.module, whole) else { break };
        let index = if are_ids { module.scalar_constant(Id(*word)).map(|it| it as u32) } else { Some(*word) };
        whole = module.part_type(ty, index);
        let Some((moves, index)) = all.get(&ty).zip(index) else { continue };
        let target = moves.target(index);
        if target.is_none() && op == Op::CompositeInsert {
            return editor.pass_on(inst, module.id_operands(inst)[1]);
        }
        let (number, index_type) =
            (target.unwrap_or(index.saturating_add(moves.sources.len() as u32)), module.numeric_of(Id(*word)));
        let result = module.result(inst).filter(|_| target.is_none());
        editor.db.module.orphans.extend(result);
        *word = match index_type.filter(|_| are_ids) {
            Some(ty) => declarations::declare_constant(editor, &Constant::splat(ty, number.into())).word(),
            None => number,
        };
    }
    if *words != *editor.db.module.words(inst) {
        editor.db.module.rewrite(inst, &words);
    }
}

/// A new member starts as zero, if its type has one.
fn reorder_parts(editor: &mut Editor, inst: Inst, moves: &Moves) {
    let module = &editor.db.module;
    let (op, ty, id, old) =
        (module.op(inst), module.result_type(inst), module.result(inst), module.operands(inst).to_vec());
    let mut part = |source: &Result<u32, TypeId>| match *source {
        Ok(index) => old.get(index as usize).copied(),
        Err(ty) if editor.db.module.numeric(ty).is_none() && is_first_class(&editor.db, ty) => {
            Some(declarations::declare(editor, Op::ConstantNull, ty, &[]).word())
        }
        Err(ty) => Some(declarations::undef_or_zero(editor, Some(ty)).word()),
    };
    let parts: Words = moves.sources.iter().filter_map(&mut part).collect();
    editor.overwrite(inst, &encode(op, ty, id, &parts), editor.db.module.flags(id));
}

/// It has a struct and a member at the operand `first`, and a group's has further such pairs.
fn renumber_annotation(module: &mut Module, all: &FxHashMap<TypeId, Moves>, inst: Inst, first: usize) {
    let (op, operands) = (module.op(inst), module.operands(inst));
    let end = if op == Op::GroupMemberDecorate { operands.len() } else { 2 };
    let moved =
        |&[ty, member]: &[u32; 2]| Some([ty, all.get(&TypeId(ty)).map_or(Some(member), |it| it.target(member))?]);
    let pairs = Vec::from_iter(operands[first..end].as_chunks().0.iter().filter_map(moved));
    let updated = [&operands[..first], pairs.as_flattened(), &operands[end..]].concat();
    if pairs.is_empty() {
        module.remove(inst);
    } else if updated != operands {
        module.rewrite(inst, &statement(op, &updated));
    }
}
