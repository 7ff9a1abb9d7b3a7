//! Loop peeling: copies of the first iterations go before a loop. If a copy's exit test folds, that unrolls it.
//!
//! A loop is first given a preheader and an exit block of its own. Its `continue`s become the `break`s of a switch around
//! its body, and its `break`s are [lifted](super::exits) out of all switches. An iteration is then code that any switch
//! may hold. The invariant: the copies and what is left of the loop do what it did, however often it runs.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cloning::{DetachedInstruction, Renaming};
use super::exits::{self, Exit, add_phi, forward_branches, interpose, open_switch, retarget, set_incoming};
use super::{Editor, NarrowedBranch, Reason, Refusal, annotations, cfg_repair, declarations, split};
use crate::analysis::cfg::Cfg;
use crate::analysis::constructs::{Constructs, blocks_of};
use crate::analysis::dominance::Located;
use crate::analysis::types::{is_first_class, is_joinable};
use crate::analysis::{Db, dominance};
use crate::semantics::{Dialect, Operation};
use crate::spirv::decorations::DecorationFlags;
use crate::spirv::module::{Words, encode, statement};
use crate::spirv::traits::Traits;
use crate::spirv::uses::Use;
use crate::spirv::{Constant, FunctionId, Id, Inst, Label, Module, Op, blocks, words};

const NO_LOOP: Reason = Reason("that is no loop of a shader that can be reached");
const UNCOPYABLE: Reason = Reason("that loop has code that can't be copied");
const UNJOINABLE: Reason = Reason("that loop gives later code a pointer or a handle, which no phi can join");

#[derive(Clone, Copy)]
pub struct Peeling {
    pub merge: Inst,
    pub count: u64,
}

pub fn check(db: &Db, merge: Inst) -> Result<(), Reason> {
    let module = &db.module;
    let is_loop = module.op(merge) == Op::LoopMerge && db.dialect() == Dialect::Shader;
    let Located { function, cfg, block: header } = dominance::locate(db, merge).filter(|_| is_loop).ok_or(NO_LOOP)?;
    let (labels, ends) = (FxHashSet::from_iter(blocks_of(db, merge)), &module.id_operands(merge)[..2]);
    // One that is left by other ways than its merge block might hold itself, and double with each copy.
    let is_own = |&label: &Label| {
        module.definition(label).and_then(|it| module.function(it)) == Some(function)
            && cfg.block(label).is_none_or(|it| cfg.dominates(header, it))
    };
    NO_LOOP.unless(!labels.is_empty() && labels.iter().all(is_own))?;
    let is_merge_too = module.construct_uses(ends[1]).any(|it| module.op(it.user).is_merge() && it.word == 1);
    let is_case = |end: &Id| module.construct_uses(*end).any(|it| module.op(it.user) == Op::Switch);
    let is_own_continue = module.block(merge) == Some(ends[1].as_label());
    UNCOPYABLE.unless(
        split::can_split(db, merge) && !is_case(&ends[0]) && (is_own_continue || !is_merge_too && !is_case(&ends[1])),
    )?;
    let code = || labels.iter().flat_map(|&label| module.block_body(label));
    let is_unknown = |op: Op| matches!(op, Op::Unknown | Op::ExtInst) || op.has(Traits::CONTINUATION);
    UNCOPYABLE.unless(!code().any(|inst| is_unknown(module.op(inst)) || module.is_pinned(module.result(inst))))?;
    let can_join = |inst: Inst| module.result_type(inst).is_some_and(|ty| is_joinable(db, ty));
    UNJOINABLE.unless(code().all(|inst| uses_outside(module, inst, &labels).next().is_none() || can_join(inst)))
}

fn uses_outside(module: &Module, inst: Inst, labels: &FxHashSet<Label>) -> impl Iterator<Item = Use> {
    module.uses(module.result(inst)).filter(|it| module.block(it.user).is_some_and(|block| !labels.contains(&block)))
}

/// Inner loops go first, so that the copies of an outer one have what has become of them. Gives the loops that other
/// edits have made unfit.
pub fn apply_all(editor: &mut Editor, mut pending: Vec<Peeling>) -> Result<Vec<Inst>, Refusal> {
    let mut undone = Vec::new();
    while !pending.is_empty() {
        refresh(editor);
        let db = &editor.db;
        let mut seen = FxHashSet::default();
        pending.retain(|it| db.module.is_present(it.merge) && it.count > 0);
        let around =
            pending.iter().flat_map(|it| dominance::constructs_around(db, it.merge).into_iter().flatten().skip(1));
        let outer = FxHashSet::from_iter(around);
        let mut wave = Vec::from_iter(pending.extract_if(.., |it| !outer.contains(&it.merge) && seen.insert(it.merge)));
        undone.extend(wave.extract_if(.., |it| check(db, it.merge).is_err()).map(|it| it.merge));
        for stage in [isolate, lift_jumps] {
            // Each stage sees the control flow as the last has left it, and its loops are apart.
            for function in wave.iter().filter_map(|it| editor.db.module.function(it.merge)) {
                editor.db.get::<Constructs>(function);
            }
            wave.iter().for_each(|it| _ = stage(editor, it.merge));
            refresh(editor);
        }
        let iterations =
            Vec::from_iter(wave.iter().filter_map(|it| Some((Iteration::of(&editor.db, it.merge)?, it.count))));
        for (iteration, count) in iterations {
            iteration.peel(editor, count).transpose()?;
        }
    }
    Ok(undone)
}

fn refresh(editor: &mut Editor) {
    cfg_repair::repair(editor);
    editor.db.sync();
}

/// Gives a loop a preheader, an exit block, a header that only leads on, and a switch around its body if it needs one.
fn isolate(editor: &mut Editor, merge: Inst) -> Option<()> {
    let module = &editor.db.module;
    let (function, header, [after, target]) =
        (module.function(merge)?, module.block(merge)?, [0, 1].map(|it| module.label_operand(merge, it)));
    let (cfg, constructs) = (editor.db.get::<Cfg>(function), editor.db.get::<Constructs>(function));
    editor.repairs.dominance.insert(function);

    let outer = Vec::from_iter(
        module.construct_uses(header).map(|it| it.user).filter(|&it| it != merge && module.op(it).is_merge()),
    );
    let (entering, all) = (forward_branches(module, &cfg, header), module.branches_to(header));
    let back = Vec::from_iter(all.into_iter().filter(|branch| !entering.contains(branch)));
    let continues = if target == Some(header) { back.clone() } else { forward_branches(module, &cfg, target?) };
    let runs_into_it = |&branch: &Inst| {
        let is_level =
            cfg.block(module.block(branch)).is_some_and(|it| constructs.around(module, it).next() == Some(merge));
        is_level && blocks::targets(module, branch).all(|to| Some(to) == after || Some(to) == target)
    };
    let needs_switch = continues.len() > 1 || !continues.iter().all(runs_into_it);

    let preheader = interpose(editor, header, &entering)?;
    outer.into_iter().for_each(|it| retarget(&mut editor.db.module, it, header, preheader));
    let exit = interpose(editor, after?, &forward_branches(&editor.db.module, &cfg, after?))?;
    editor.db.module.set_word(merge, 1, exit);
    if target == Some(header) {
        let latch = interpose(editor, header, &back)?;
        editor.db.module.set_word(merge, 2, latch);
    }
    if editor.db.module.op(editor.db.module.terminator(header)?) != Op::Branch {
        split::clear_header(editor, merge, []);
    }
    if needs_switch {
        let branch = editor.db.module.terminator(header)?;
        let end = interpose(editor, editor.db.module.label_operand(merge, 1)?, &continues)?;
        let start = interpose(editor, editor.db.module.label_operand(branch, 0)?, &[branch])?;
        open_switch(editor, editor.db.module.terminator(start)?, end);
    }
    Some(())
}

fn lift_jumps(editor: &mut Editor, merge: Inst) -> Option<()> {
    let (db, module) = (&editor.db, &editor.db.module);
    let (cfg, exit) = (db.get::<Cfg>(module.function(merge)?), module.label_operand(merge, 0)?);
    let jumps = |to: Label, boundary| {
        Vec::from_iter(module.branches_to(to).into_iter().filter_map(|it| Exit::new(db, it, Some(boundary))))
    };
    let breaks = jumps(exit, merge);
    // If the body starts with a switch, only that of `isolate` can have jumps to its end from within others.
    let start = module.terminator(module.label_operand(module.terminator(module.block(merge))?, 0));
    if let Some(switch) =
        module.merge_before(start?).filter(|&it| module.op(it) == Op::SelectionMerge && module.is_breakable(it))
    {
        let end = module.label_operand(switch, 0)?;
        let continues = Vec::from_iter(jumps(end, switch).into_iter().filter(|it| Some(it.end) != start));
        exits::lift(editor, &cfg, continues, Some(end))?;
    }
    exits::lift(editor, &cfg, breaks, Some(exit))
}

/// The code of a loop that has been prepared.
struct Iteration {
    merge: Inst,
    function: FunctionId,
    header: Label,
    exit: Label,
    /// The branch of the preheader.
    entering: Inst,
    labels: Vec<Label>,
    /// The blocks that are in no construct of the loop's, and those that are in no inner loop.
    level: FxHashSet<Label>,
    own: FxHashSet<Label>,
    /// For each block, those that lead to it other than by a back edge.
    predecessors: FxHashMap<Label, Vec<Label>>,
}

/// What the copies so far have left open.
struct Copies {
    /// The branch that leads to the next iteration, with what the header's phis are then.
    entering: Inst,
    values: Vec<Id>,
    /// For each phi of the exit block, its further operands.
    joined: Vec<Vec<(Id, Label)>>,
    /// The branches to the exit block, each with whether it just runs into that.
    exits: Vec<bool>,
}

impl Iteration {
    fn of(db: &Db, merge: Inst) -> Option<Iteration> {
        let module = &db.module;
        let (function, header, labels) = (module.function(merge)?, module.block(merge)?, blocks_of(db, merge));
        let (cfg, constructs) = (db.get::<Cfg>(function), db.get::<Constructs>(function));
        let nearest = |is_wanted: fn(Op) -> bool| {
            let around =
                |label: Label| constructs.around(module, cfg.block(label)?).find(|&it| is_wanted(module.op(it)));
            labels.iter().copied().filter(|&label| around(label) == Some(merge)).collect()
        };
        let (level, own) = (nearest(|_| true), nearest(|op| op == Op::LoopMerge));
        let (exit, entering) = (module.label_operand(merge, 0)?, *forward_branches(module, &cfg, header).first()?);
        let leading_to = |label| forward_branches(module, &cfg, label).into_iter().filter_map(|it| module.block(it));
        let predecessors = labels.iter().map(|&label| (label, leading_to(label).collect())).collect();
        Some(Iteration { merge, function, header, exit, entering, labels, level, own, predecessors })
    }

    /// Leads each value that later code uses through a phi of the exit block, where the copies can add theirs.
    fn close(&self, editor: &mut Editor) {
        let within = FxHashSet::from_iter(self.labels.iter().copied().chain([self.exit]));
        let exits = Vec::from_iter(editor.db.module.predecessors(self.exit));
        for inst in Vec::from_iter(self.labels.iter().flat_map(|&label| editor.db.module.block_body(label))) {
            let (module, Some(value)) = (&editor.db.module, editor.db.module.result(inst)) else { continue };
            let is_later = |&it: &Inst| module.block(it).is_some_and(|block| !within.contains(&block));
            let (uses, described) = (
                Vec::from_iter(uses_outside(module, inst, &within)),
                Vec::from_iter(module.annotations(value).filter(is_later)),
            );
            let (ty, incoming) = (module.result_type(inst), exits.iter().map(|&from| (value, from)));
            described.into_iter().for_each(|it| editor.db.module.remove(it));
            if !uses.is_empty()
                && let Some(phi) = add_phi(editor, self.exit, ty, &Vec::from_iter(incoming))
            {
                let flags = editor.db.module.flags(value);
                annotations::decorate(&mut editor.db.module, phi, flags);
                uses.into_iter().for_each(|it| editor.db.module.set_word(it.user, it.word, phi));
            }
        }
    }

    fn peel(self, editor: &mut Editor, count: u64) -> Option<Result<(), Refusal>> {
        self.close(editor);
        let module = &editor.db.module;
        let whole = |&label: &Label| module.definition(label).into_iter().chain(module.block_body(label));
        let code = Vec::from_iter(
            self.labels
                .iter()
                .flat_map(whole)
                .filter(|&it| it != self.merge)
                .map(|it| DetachedInstruction::of(module, it)),
        );
        let ([phis, joins], preheader) =
            ([self.header, self.exit].map(|it| Vec::from_iter(module.phis(it))), module.block(self.entering)?);
        let from =
            |is_first: bool| move |&phi: &Inst| module.incoming(phi).find(|&(_, from)| (from == preheader) == is_first);
        let values = phis.iter().map(|phi| Some(from(true)(phi)?.0)).collect::<Option<_>>()?;
        let next = Vec::from_iter(phis.iter().map(from(false)));
        let mut copies =
            Copies { entering: self.entering, values, joined: vec![Vec::new(); joins.len()], exits: Vec::new() };
        let mut goes_on = true;
        for _ in 0..count {
            if let Err(refusal) = editor.has_room_for(code.len()) {
                return Some(Err(refusal));
            }
            let renaming;
            (renaming, goes_on) = self.copy(editor, &code, &phis, &mut copies)?;
            let renamed = |id: Id| renaming.get(&id).copied().unwrap_or(id);
            copies.values = next
                .iter()
                .zip(&copies.values)
                .map(|(next, &old)| next.map_or(old, |(value, _)| renamed(value)))
                .collect();
            for (joined, &phi) in copies.joined.iter_mut().zip(&joins) {
                joined.extend(
                    editor.db.module.incoming(phi).map(|(value, from)| (renamed(value), renamed(from.id()).as_label())),
                );
            }
            if !goes_on {
                break;
            }
        }
        let module = &mut editor.db.module;
        let last = module.block(copies.entering)?;
        for ((&phi, value), next) in phis.iter().zip(copies.values).zip(next) {
            set_incoming(module, phi, [(value, last)].into_iter().chain(next));
        }
        let within = FxHashSet::from_iter(self.labels.iter().copied());
        let leaving = Vec::from_iter(
            module
                .branches_to(self.exit)
                .into_iter()
                .filter(|&it| module.block(it).is_some_and(|it| within.contains(&it))),
        );
        let own_exit = interpose(editor, self.exit, &leaving)?;
        editor.db.module.set_word(self.merge, 1, own_exit);
        for (phi, joined) in joins.into_iter().zip(copies.joined) {
            let module = &mut editor.db.module;
            let leaves = |&(_, from): &(Id, Label)| {
                module.terminator(from).is_some_and(|it| blocks::targets(module, it).any(|to| to == self.exit))
            };
            let incoming = Vec::from_iter(module.incoming(phi).chain(joined.into_iter().filter(leaves)));
            if 2 * incoming.len() + 3 > u16::MAX.into() {
                return Some(Err(Refusal::Phi));
            }
            set_incoming(module, phi, incoming);
        }
        if !matches!((&copies.exits[..], goes_on), ([], _) | ([true], false)) {
            open_switch(editor, self.entering, self.exit);
        }
        editor.repairs.narrowed.entry(self.function).or_default();
        editor.repairs.dominance.insert(self.function);
        Some(Ok(()))
    }

    /// Adds one iteration. Gives what its ids have become, and whether it may lead to another.
    fn copy(
        &self,
        editor: &mut Editor,
        code: &[DetachedInstruction],
        phis: &[Inst],
        copies: &mut Copies,
    ) -> Option<(Renaming, bool)> {
        let module = &mut editor.db.module;
        let next = module.definition(self.header)?;
        let mut renaming: Renaming = code.iter().filter_map(|it| Some((it.result()?, module.fresh_id()))).collect();
        let (start, firsts) = (
            renaming.get(&self.header.id())?.as_label(),
            FxHashMap::from_iter(phis.iter().copied().zip(copies.values.clone())),
        );
        retarget(module, copies.entering, self.header, start);
        let (mut block, mut original, mut targets, mut latch) = (start, self.header, FxHashMap::default(), None);
        let (mut joins, mut dead) = (Vec::new(), FxHashSet::default());
        // An edge from a block that is yet to be copied may be taken.
        let is_taken = |targets: &FxHashMap<Label, Vec<Label>>, dead: &FxHashSet<Label>, from: Label, to: Label| {
            !dead.contains(&from) && targets.get(&from).is_none_or(|all| all.contains(&to))
        };
        for detached in code {
            let (op, result) = (detached.op, detached.result());
            let mut words = detached.renamed(&renaming);
            if let Some(&first) = firsts.get(&detached.inst) {
                if editor.db.module.flags(result).is_empty() || editor.db.module.op_of(first).is_constant() {
                    renaming.insert(result?, first);
                    continue;
                }
                words = encode(Op::CopyObject, editor.db.module.type_of(result), Id(words[2]), &words![first]);
            } else if op == Op::Phi {
                // So the flag of a lifted exit is known where its test is.
                let taken =
                    words[3..].as_chunks().0.iter().filter(|&&[_, from]| is_taken(&targets, &dead, Label(from), block));
                let mut values = taken.map(|&[value, _]| Id(value));
                if let Some(only) = values
                    .next()
                    .filter(|&it| editor.db.module.constant(it).is_some() && values.all(|other| other == it))
                {
                    renaming.insert(result?, only);
                    continue;
                }
            } else if let Some(constant) = fold(&editor.db, op, result, &words) {
                let folded = declarations::declare_constant(editor, &constant);
                editor.db.module.orphans.push(folded);
                renaming.insert(result?, folded);
                continue;
            }
            if op == Op::Label {
                (block, original) = (Label(words[1]), result?.as_label());
                split::add_label(editor, next, block);
                let mut entries = self.predecessors.get(&original)?.iter().filter_map(|it| renaming.get(&it.id()));
                if block != start && !entries.any(|from| is_taken(&targets, &dead, from.as_label(), block)) {
                    dead.insert(block);
                }
                continue;
            }
            let is_decided = op == Op::BranchConditional && self.own.contains(&original);
            let truth = is_decided.then(|| editor.db.module.scalar_constant(Id(words[1]))).flatten();
            truth.into_iter().for_each(|truth| words = statement(Op::Branch, &[words[if truth != 0 { 2 } else { 3 }]]));
            let module = &mut editor.db.module;
            let inst = module.insert(next, block, &words);
            result.into_iter().for_each(|old| annotations::copy_decorations(module, old, renaming[&old]));
            joins.extend((module.op(inst) == Op::Phi).then_some((inst, detached)));
            if truth.is_some() {
                editor
                    .repairs
                    .narrowed
                    .entry(self.function)
                    .or_default()
                    .push(NarrowedBranch { branch: inst, former_op: op });
            }
            if op.is_branch() {
                let named = Vec::from_iter(module.used_by(inst).map(Id::as_label));
                copies.exits.extend(
                    named.contains(&self.exit).then(|| module.op(inst) == Op::Branch && self.level.contains(&original)),
                );
                if named.contains(&start) {
                    retarget(module, inst, start, self.header);
                    latch = Some(inst);
                }
                targets.insert(block, Vec::from_iter(module.used_by(inst).map(Id::as_label)));
            }
        }
        // A phi may name a value that comes after it, and has turned out to be a constant.
        joins.into_iter().for_each(|(phi, detached): (Inst, &DetachedInstruction)| {
            editor.db.module.rewrite(phi, &detached.renamed(&renaming))
        });
        let (mut pending, mut goes_on) = (vec![start], false);
        while let Some(label) = pending.pop() {
            goes_on |= label == self.header;
            pending.extend(targets.remove(&label).into_iter().flatten());
        }
        copies.entering = latch.unwrap_or(copies.entering);
        Some((renaming, goes_on))
    }
}

/// The result of a pure instruction with these words, if all its operands are constants.
fn fold(db: &Db, op: Op, original: Option<Id>, words: &Words) -> Option<Constant> {
    let module = &db.module;
    let ty = module
        .type_of(original)
        .filter(|_| op.is_pure() && !module.flags(original).contains(DecorationFlags::OTHER))?;
    // What an invariant output is computed from stays as it is written.
    (!db.features.has_invariant || !op.computes_with_floats()).then_some(())?;
    let (ids, literals) = words[op.head()..].split_at(op.leading_ids().min(words.len() - op.head()));
    let operands: Vec<Constant> = ids.iter().map(|&id| module.constant(Id(id))).collect::<Option<_>>()?;
    db.folding()
        .of(&Operation { op, ty: module.numeric(ty)?, operands: &operands, literals })
        .filter(|_| is_first_class(db, ty))
}
