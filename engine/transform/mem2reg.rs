//! mem2reg: the contents of a variable become SSA values.
//!
//! Phis may stand at the iterated dominance frontier of the stores, and are made only when a load asks for them, which
//! gives pruned SSA. An access at constant indices becomes an extraction or an insertion.

use enumerants::{Decoration, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::transformation::{Phase, Reason, Transformation};
use super::{Editor, annotations, declarations};
use crate::analysis::Db;
use crate::analysis::cfg::{Block, Cfg, DominanceFrontiers};
use crate::analysis::effects::is_plain_access;
use crate::analysis::types::is_first_class;
use crate::spirv::decorations::DecorationFlags;
use crate::spirv::module::{Words, encode};
use crate::spirv::types::PointerType;
use crate::spirv::uses::Use;
use crate::spirv::{Class, FunctionId, Id, Inst, Op, TypeId, words};

const UNSUITED: Reason = Reason("that variable's type or accesses keep it in memory");

/// A load or a store.
struct Access {
    inst: Inst,
    /// The indices of the part.
    path: SmallVec<[u32; 2]>,
}

/// A variable whose every access is in one function, is plain, and is to a fixed part.
pub struct Mem2Reg {
    variable: Inst,
    function: Option<FunctionId>,
    ty: TypeId,
    moves: Vec<Access>,
    /// Each after the one that it starts from.
    chains: Vec<Inst>,
}

impl Transformation for Mem2Reg {
    const PHASE: Phase = Phase::Rewriting;

    fn check(db: &Db, variable: Inst) -> Result<Mem2Reg, Reason> {
        accesses(db, variable).ok_or(UNSUITED)
    }

    fn apply(self, editor: &mut Editor) {
        let variable = self.variable;
        if let Some(function) = self.function {
            let (cfg, frontiers) = (editor.db.get::<Cfg>(function), editor.db.get::<DominanceFrontiers>(function));
            promote(editor, variable, self, &cfg, &frontiers.0);
        }
        editor.repairs.emptied.push(variable);
    }
}

fn accesses(db: &Db, variable: Inst) -> Option<Mem2Reg> {
    let (module, id) = (&db.module, db.module.result(variable)?);
    let PointerType { class, pointee: whole } =
        module.pointer(module.type_of(id)).filter(|_| module.op(variable) == Op::Variable)?;
    let is_own = [StorageClass::Function as u32, StorageClass::Private as u32].contains(&class);
    let is_steady = !db.features.has_volatile
        || module.numeric(whole).is_some() && module.decoration(id, Decoration::Volatile).is_none();
    (is_own && is_steady && is_first_class(db, whole)).then_some(())?;
    let mut found =
        Mem2Reg { variable, function: module.function(variable), ty: whole, moves: Vec::new(), chains: Vec::new() };
    let mut pending: SmallVec<[_; 4]> = smallvec::smallvec![(id, whole, SmallVec::new())];
    while let Some((pointer, ty, path)) = pending.pop() {
        for Use { user, word } in module.uses(pointer) {
            let (op, operands) = (module.op(user), module.operands(user));
            match op {
                _ if pointer == id && (op == Op::EntryPoint || op.is_debug_info()) => continue,
                Op::Load if is_plain_access(&operands[1..]) => {
                    found.moves.push(Access { inst: user, path: path.clone() })
                }
                Op::Store if word == 1 && is_plain_access(&operands[2..]) => {
                    found.moves.push(Access { inst: user, path: path.clone() })
                }
                _ if op.is_access_chain() && !module.flags(module.result(user)).contains(DecorationFlags::OTHER) => {
                    let (mut part, mut path) = (ty, path.clone());
                    for &index in Id::all(&operands[1..]) {
                        let index = module.scalar_constant(index).filter(|&it| Some(it) < module.part_count(part))?;
                        part = module.part_type(part, Some(index as u32))?;
                        path.push(index as u32);
                    }
                    found.chains.push(user);
                    pending.push((module.result(user)?, part, path));
                }
                _ => return None,
            }
            let function = module.function(user)?;
            (*found.function.get_or_insert(function) == function).then_some(())?;
        }
    }
    Some(found)
}

/// A block that gives a variable other contents: by its stores, or by joining ways.
struct Writer {
    block: Block,
    is_join: bool,
    /// What the last store leaves.
    last: Option<Id>,
    phi: Option<Id>,
    /// The nearest that dominates it, by index.
    above: Option<usize>,
}

struct Step {
    access: Access,
    /// `None` if it can't be reached.
    block: Option<Block>,
    /// For a store, what the variable then holds.
    left: Option<Id>,
}

struct Promotion<'a> {
    cfg: &'a Cfg,
    ty: TypeId,
    flags: DecorationFlags,
    first: Option<Id>,
    /// In preorder of the dominator tree.
    writers: Vec<Writer>,
    /// The phis that have no operands yet, each with its block.
    open: Vec<(Inst, Block)>,
}

fn promote(editor: &mut Editor, variable: Inst, mut found: Mem2Reg, cfg: &Cfg, frontiers: &[SmallVec<[Block; 2]>]) {
    let module = &editor.db.module;
    found.moves.sort_unstable_by_key(|access| module.order(access.inst));
    let (id, first, ty) = (module.result(variable), module.operand(variable, 1), found.ty);
    let is_number = module.numeric(ty).is_some_and(|ty| ty.class != Class::Bool);
    let flags = if is_number { module.flags(id) & DecorationFlags::RELAXED } else { DecorationFlags::empty() };
    let mut steps: Vec<Step> = Vec::with_capacity(found.moves.len());
    for Access { inst, path } in found.moves {
        let module = &mut editor.db.module;
        let block = module.block(inst).and_then(|label| cfg.block(label));
        let is_store = module.op(inst) == Op::Store;
        let left = is_store.then(|| if path.is_empty() { module.id_operands(inst)[1] } else { module.fresh_id() });
        steps.push(Step { access: Access { inst, path }, block, left });
    }
    let stores = steps.iter().filter_map(|step| step.block.zip(step.left));
    let mut promotion = Promotion { cfg, ty, flags, first, writers: writers(stores, cfg, frontiers), open: Vec::new() };
    let mut held: Option<(Block, Id)> = None;
    for Step { access: Access { inst, path }, block, left } in steps {
        if left.is_some() && path.is_empty() {
            editor.discard(inst);
        } else {
            let whole = match (held, block) {
                (Some((last, value)), Some(block)) if last == block => editor.forwarding.value(value),
                (_, Some(block)) => contents(editor, &mut promotion, block, false),
                _ => declarations::declare(editor, Op::Undef, ty, &[]),
            };
            held = block.map(|block| (block, whole));
            access_value(editor, inst, whole, &path, left, &promotion);
        }
        held = block.zip(left).or(held);
    }
    while let Some((phi, block)) = promotion.open.pop() {
        let mut operands = Words::new();
        for from in Vec::from_iter(editor.db.module.predecessors(cfg.labels[block])) {
            let value = cfg.block(from).map(|from| contents(editor, &mut promotion, from, true));
            operands.extend(words![value.unwrap_or_else(|| declarations::declare(editor, Op::Undef, ty, &[])), from]);
        }
        editor.db.module.rewrite(phi, &encode(Op::Phi, ty, editor.db.module.result(phi), &operands));
    }
    found.chains.into_iter().rev().for_each(|chain| editor.discard(chain));
}

/// Makes a load, or the store of a part, work on the value `whole`.
fn access_value(editor: &mut Editor, inst: Inst, whole: Id, path: &[u32], left: Option<Id>, promotion: &Promotion) {
    let module = &mut editor.db.module;
    let (id, ty) = (module.result(inst), module.result_type(inst));
    let words = match left {
        Some(new) => {
            encode(Op::CompositeInsert, promotion.ty, new, &[&words![module.operands(inst)[1], whole], path].concat())
        }
        None if !path.is_empty() => encode(Op::CompositeExtract, ty, id, &[&words![whole], path].concat()),
        None => return editor.pass_on(inst, whole),
    };
    module.rewrite(inst, &words);
    editor.db.module.orphans.extend(left.or(id));
    left.into_iter().for_each(|new| annotations::decorate(&mut editor.db.module, new, promotion.flags));
}

/// What the variable holds where a block starts, or where it ends.
fn contents(editor: &mut Editor, promotion: &mut Promotion, block: Block, mut is_at_end: bool) -> Id {
    let Promotion { cfg, writers, ty, .. } = promotion;
    let mut next = writers.partition_point(|it| cfg.rank(it.block) <= cfg.rank(block)).checked_sub(1);
    while let Some(writer) = next.map(|index| &mut writers[index]) {
        next = writer.above;
        is_at_end |= writer.block != block;
        match (writer.last.filter(|_| is_at_end).or(writer.phi), writer.is_join) {
            _ if !cfg.dominates(writer.block, block) => {}
            (Some(value), _) => return editor.forwarding.value(value),
            (None, true) => {
                let (module, label) = (&mut editor.db.module, cfg.labels[writer.block]);
                let (id, first) = (module.fresh_id(), module.block_body(label).next());
                let phi = first.map(|next| module.insert_before(next, &encode(Op::Phi, *ty, id, &[])));
                promotion.open.extend(phi.map(|phi| (phi, writer.block)));
                writer.phi = Some(id);
                annotations::decorate(&mut editor.db.module, id, promotion.flags);
                return id;
            }
            (None, false) => {}
        }
    }
    promotion.first.unwrap_or_else(|| declarations::declare(editor, Op::Undef, *ty, &[]))
}

/// `stores` come in the order of the code, each with what it leaves.
fn writers(stores: impl Iterator<Item = (Block, Id)>, cfg: &Cfg, frontiers: &[SmallVec<[Block; 2]>]) -> Vec<Writer> {
    let lasts: FxHashMap<Block, Id> = stores.collect();
    let (mut joins, mut pending) = (FxHashSet::default(), Vec::from_iter(lasts.keys().copied()));
    while let Some(block) = pending.pop() {
        pending.extend(frontiers[block].iter().filter(|&&join| joins.insert(join)));
    }
    let mut blocks = Vec::from_iter(lasts.keys().chain(&joins).copied());
    blocks.sort_unstable_by_key(|&block| cfg.rank(block));
    blocks.dedup();
    let mut writers: Vec<Writer> = Vec::with_capacity(blocks.len());
    for block in blocks {
        let mut outer = std::iter::successors(writers.len().checked_sub(1), |&index| writers[index].above);
        let above = outer.find(|&index| cfg.dominates(writers[index].block, block));
        writers.push(Writer {
            block,
            is_join: joins.contains(&block),
            last: lasts.get(&block).copied(),
            phi: None,
            above,
        });
    }
    writers
}
