//! Replacing types, in all that is made of them.
//!
//! A struct, an array or a decorated type is changed in place, and so keeps its id, its names and its decorations. Any
//! other is unique or may be shared, so it is exchanged for another. All changes of a batch happen at once. The invariant:
//! each instruction that has or takes a changed type is a suspect, whether or not it could be mended.

use rustc_hash::{FxHashMap, FxHashSet};

use super::conversion::convert_lane;
use super::footprints::Interface;
use super::layout::{self, Rules};
use super::members::{self, Moves};
use super::{Editor, Refusal, TypeChange, declarations, refit};
use crate::analysis::typing;
use crate::spirv::constants::{integer_value, literal_bits, literal_words};
use crate::spirv::module::{Words, encode, statement};
use crate::spirv::use_lists::Role;
use crate::spirv::{Class, Constant, Id, Inst, Module, Numeric, Op, TypeId};

pub fn apply_all(editor: &mut Editor) -> Result<(), Refusal> {
    let (mut changes, mut seen) = (std::mem::take(&mut editor.repairs.type_changes), FxHashSet::default());
    changes.retain(|it| {
        (it.old != it.new || it.members.is_some())
            && editor.db.module.definition(it.old).is_some()
            && seen.insert(it.old)
    });
    if changes.is_empty() {
        return Ok(());
    }
    let module = &editor.db.module;
    let (rules, interface) = (Rules::of(module), Interface::of(module));
    let moves = changes.iter_mut().filter_map(|it| match [it.old, it.new].map(|ty| module.definition_of(ty)) {
        [Some((Op::TypeStruct, old)), Some((Op::TypeStruct, new))] => {
            Some((it.old, Moves::between(old, new, it.members.take())?))
        }
        _ => None,
    });
    let moves = moves.collect();
    let (reshaped, exchanged): (Vec<_>, Vec<_>) = changes.into_iter().partition(|it| is_in_place(module, it));
    members::renumber(editor, &moves);
    let mut exchange = Exchange {
        new: exchanged.iter().map(|it| (it.old, it.new)).collect(),
        changed: exchanged.iter().map(|it| it.old).chain(reshaped.iter().map(|it| it.old)).collect(),
    };
    let spared = closure(&editor.db.module, exchanged.iter().map(|it| it.new).collect(), true);
    reshaped.iter().for_each(|change| _ = reshape(editor, change));
    exchange.carry_through_types(editor, &spared);
    let touched = exchange.carry_through_values(editor)?;
    for inst in touched {
        if editor.db.module.is_present(inst) {
            refit::refit(editor, inst);
        }
        if editor.db.module.is_present(inst) {
            editor.suspect(inst, typing::agrees(&editor.db, inst).is_none());
        }
    }
    let Exchange { new, mut changed } = exchange;
    interface.suspect_changes(editor, &changed);
    changed.extend(spared);
    // A new part of a buffer has no layout yet.
    changed.extend(closure(&editor.db.module, reshaped.iter().map(|it| it.old).collect(), false));
    layout::repair(editor, rules, &changed);
    layout::strip_from_variables(editor);
    let mut unused = Vec::from_iter(new.into_iter().flat_map(|(old, new)| [old.id(), new.id()]));
    unused.sort_unstable();
    editor.db.module.orphans.extend(unused);
    editor.repairs.sweeps_types = true;
    Ok(())
}

/// Some types, with all that they are made of.
fn closure(module: &Module, mut pending: Vec<TypeId>, through_pointers: bool) -> FxHashSet<TypeId> {
    let mut found = FxHashSet::default();
    while let Some(ty) = pending.pop() {
        let inst = module
            .definition(ty)
            .filter(|&it| found.insert(ty) && (through_pointers || module.op(it) != Op::TypePointer));
        let parts = inst.into_iter().flat_map(|inst| module.used_by(inst));
        pending.extend(parts.filter(|&id| module.op_of(id).is_type()).map(Id::as_type));
    }
    found
}

/// Whether a type is told from an equal one by more than its operands.
fn has_identity(module: &Module, ty: TypeId) -> bool {
    let is_announced = || module.users(ty).any(|user| module.op(user) == Op::TypeForwardPointer);
    module.op_of(ty).is_aggregate()
        || module.op_of(ty) == Op::TypePointer && (!module.flags(ty).is_empty() || is_announced())
}

fn is_in_place(module: &Module, &TypeChange { old, new, is_model, .. }: &TypeChange) -> bool {
    let family = |ty| match module.op_of(ty) {
        Op::TypeRuntimeArray => Op::TypeArray,
        op => op,
    };
    let holds_old = || old != new && closure(module, vec![new], false).contains(&old);
    is_model && has_identity(module, old) && family(old) == family(new) && !holds_old()
}

/// Makes the old type like its model. If the batch has made that, it goes, and what is said of it passes to the old one.
fn reshape(editor: &mut Editor, &TypeChange { old, new, .. }: &TypeChange) -> Option<()> {
    let module = &editor.db.module;
    let (inst, model) = (module.definition(old)?, module.definition(new)?);
    editor.overwrite(inst, &encode(module.op(model), None, old, module.operands(model)), Default::default());
    let module = &mut editor.db.module;
    if model.index() >= editor.batch_start {
        Vec::from_iter(module.annotations(new)).into_iter().for_each(|it| module.set_word(it, 1, old));
        module.orphans.push(new.id());
    }
    // Of two annotations of one kind, the newer holds.
    let (mut all, mut seen) = (Vec::from_iter(module.annotations(old)), FxHashSet::default());
    all.sort_unstable();
    for annotation in all.into_iter().rev() {
        let op = module.op(annotation);
        let key = 1 + usize::from(op.is_decoration()) + usize::from(op == Op::MemberName || op.is_member_decoration());
        let is_simple = op.is_decoration() || matches!(op, Op::Name | Op::MemberName);
        if is_simple && !seen.insert((op, Words::from_slice(&module.operands(annotation)[..key]))) {
            module.remove(annotation);
        }
    }
    Some(())
}

struct Exchange {
    /// What takes the place of each type that goes.
    new: FxHashMap<TypeId, TypeId>,
    /// Those, the ones that change in place, and all that is made of either.
    changed: FxHashSet<TypeId>,
}

impl Exchange {
    /// The words of an instruction with the new types, if it has or takes a changed one.
    fn words(&self, module: &Module, inst: Inst) -> Option<Words> {
        let (mut words, mut is_touched) = (Words::from_slice(module.words(inst)), false);
        for mention in module.mentions(inst).into_iter().filter(|it| it.role != Role::Annotation) {
            let types = [Some(mention.id.as_type()), module.type_of(mention.id)];
            is_touched |= types.iter().flatten().any(|ty| self.changed.contains(ty));
            if let Some(new) = self.new.get(&mention.id.as_type()).filter(|_| mention.role == Role::Use) {
                words[usize::from(mention.index)] = new.word();
            }
        }
        is_touched.then_some(words)
    }

    /// What a new type is made of is `spared`, or it might come to hold itself.
    fn carry_through_types(&mut self, editor: &mut Editor, spared: &FxHashSet<TypeId>) {
        for ty in editor.db.module.types().into_iter().filter(|ty| !spared.contains(ty)) {
            let module = &editor.db.module;
            let Some(inst) = module.definition(ty).filter(|_| !self.new.contains_key(&ty)) else { continue };
            let own = || self.changed.contains(&ty).then(|| Words::from_slice(module.words(inst)));
            let Some(words) = self.words(module, inst).or_else(own) else { continue };
            self.changed.insert(ty);
            let declared = if has_identity(module, ty) || *words == *module.words(inst) {
                editor.overwrite(inst, &words, Default::default());
                ty
            } else {
                *self.new.entry(ty).or_insert(declarations::declare_type(editor, module.op(inst), &words[2..]))
            };
            // A new declaration needs checking, and so does one whose parts are no longer what they were.
            if let Some(inst) = editor.db.module.definition(declared) {
                editor.suspect(inst, typing::agrees(&editor.db, inst).is_none());
            }
        }
    }

    /// Gives the instructions that have or take a changed type.
    fn carry_through_values(&self, editor: &mut Editor) -> Result<Vec<Inst>, Refusal> {
        let module = &editor.db.module;
        let others = module.instructions().filter(|&inst| !module.op(inst).is_type() || module.result(inst).is_none());
        let touched = Vec::from_iter(others.filter_map(|inst| Some((inst, self.words(module, inst)?))));
        // How a switch is read depends on its selector, so it has no cases while that changes.
        let switches = touched.iter().map(|&(inst, _)| inst).filter(|&inst| module.op(inst) == Op::Switch);
        let switches = Vec::from_iter(switches.map(|inst| Switch::of(module, inst)));
        switches.iter().for_each(|it| editor.db.module.rewrite(it.inst, &statement(Op::Switch, &it.head)));
        for (inst, words) in &touched {
            let module = &editor.db.module;
            match module.op(*inst) {
                Op::Switch => {}
                Op::TypeForwardPointer if **words != *module.words(*inst) => editor.db.module.remove(*inst),
                _ if **words == *module.words(*inst) => {}
                Op::Constant | Op::SpecConstant => retype_literal(editor, *inst, words),
                _ if module.is_global(*inst) => editor.overwrite(*inst, words, Default::default()),
                _ => editor.db.module.rewrite(*inst, words),
            }
        }
        switches.into_iter().try_for_each(|it| it.restore(editor))?;
        Ok(touched.into_iter().map(|(inst, _)| inst).collect())
    }
}

/// A number keeps its value in a type of its class, and an integer its bits in a vector of the same size. Any other keeps
/// its literal, for a later rule to read.
fn retype_literal(editor: &mut Editor, inst: Inst, words: &[u32]) {
    let module = &editor.db.module;
    let (op, ty, id, bits) = (module.op(inst), TypeId(words[1]), module.result(inst), literal_bits(&words[3..]));
    let converted = module.numeric(module.result_type(inst)).zip(module.numeric(ty)).and_then(|(from, to)| {
        let is_split = from.class == Class::Int
            && to.class == Class::Int
            && u32::from(to.width) * u32::from(to.lanes) == u32::from(from.width);
        let lane = |index: u8| {
            if is_split {
                Some(bits >> (index * to.width) & to.mask())
            } else {
                convert_lane(from, to, bits & from.mask())
            }
        };
        let lanes = (0..to.lanes).map(lane).collect::<Option<_>>()?;
        (to.lanes == 1 || is_split && op == Op::Constant).then_some(Constant { ty: to, lanes })
    });
    let Some(constant) = converted else {
        editor.overwrite(inst, words, Default::default());
        return editor.suspect(inst, true);
    };
    let (spelled, _, operands) = declarations::spell_constant(editor, &constant);
    editor.overwrite(
        inst,
        &encode(if op == Op::Constant { spelled } else { op }, ty, id, &operands),
        Default::default(),
    );
}

struct Switch {
    inst: Inst,
    /// The selector and the default.
    head: [u32; 2],
    cases: Vec<(i128, u32)>,
}

impl Switch {
    fn of(module: &Module, inst: Inst) -> Switch {
        let (operands, ty) =
            (module.operands(inst), module.numeric_of(module.operand(inst, 0)).unwrap_or(Numeric::U32));
        let length = usize::from(ty.width.div_ceil(32));
        let case = |words: &[u32]| (integer_value(ty, literal_bits(&words[..length]) & ty.mask()), words[length]);
        Switch {
            inst,
            head: [operands[0], operands[1]],
            cases: operands[2..].chunks_exact(length + 1).map(case).collect(),
        }
    }

    /// It can't be written if its selector's new type doesn't tell the cases apart.
    fn restore(self, editor: &mut Editor) -> Result<(), Refusal> {
        let module = &mut editor.db.module;
        let ty = module
            .numeric_of(Id(self.head[0]))
            .filter(|ty| ty.class == Class::Int && ty.lanes == 1)
            .unwrap_or(Numeric::U32);
        let mut operands = self.head.to_vec();
        for (value, target) in self.cases {
            if !(-(1 << (ty.width - 1))..1 << ty.width).contains(&value) || operands.len() + 4 > u16::MAX.into() {
                return Err(Refusal::unsuited(module, self.inst, editor.rule));
            }
            operands.extend(literal_words(ty, value as u64 & ty.mask()).into_iter().chain([target]));
        }
        module.rewrite(self.inst, &statement(Op::Switch, &operands));
        Ok(())
    }
}
