//! mem2reg: the contents of a variable become SSA values.
//!
//! A phi is made only when a load asks for it, which gives pruned SSA. An access at constant indices becomes an
//! extraction or an insertion. The invariant: each load gets the value that it would have read.

use enumerants::{Decoration, StorageClass};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::phi_placement::{Definition, Placement, Side};
use super::placement::first_code;
use super::transformation::{Phase, Reason, Transformation};
use super::{Editor, annotations, debugging, declarations};
use crate::analysis::Db;
use crate::analysis::cfg::{Block, Cfg, DominanceFrontiers, Edges};
use crate::analysis::effects::is_plain_move;
use crate::analysis::types::is_first_class;
use crate::semantics::Dialect;
use crate::spirv::decorations::DecorationFlags;
use crate::spirv::module::{Words, encode};
use crate::spirv::types::PointerType;
use crate::spirv::uses::Use;
use crate::spirv::{Class, FunctionId, Id, Inst, Op, TypeId, words};

const UNSUITED: Reason = Reason("that variable's type or accesses keep it in memory");
const TOO_WIDE: Reason = Reason("a phi there would have more than 65535 words");
const MAX_PHI_VALUES: usize = (u16::MAX as usize - 3) / 2;

/// A load or a store.
#[derive(Clone)]
struct Access {
    inst: Inst,
    function: FunctionId,
    /// The indices of the part.
    path: SmallVec<[u32; 2]>,
}

/// A variable whose every access is plain, and is to a fixed part.
pub struct Mem2Reg {
    variable: Inst,
    ty: TypeId,
    /// In the module's order. They are in one function, or in several that only the host calls.
    moves: Vec<Access>,
    /// Each after the one that it starts from.
    chains: Vec<Inst>,
}

impl Transformation for Mem2Reg {
    const PHASE: Phase = Phase::Rewriting;

    fn check(db: &Db, variable: Inst) -> Result<Mem2Reg, Reason> {
        let found = accesses(db, variable).ok_or(UNSUITED)?;
        let is_narrow = |(function, _)| db.get::<DominanceFrontiers>(function).widest_join <= MAX_PHI_VALUES;
        TOO_WIDE.unless(db.module.word_count() < 2 * MAX_PHI_VALUES || found.by_function().all(is_narrow))?;
        UNSUITED.unless(!db.module.is_handle(found.ty) || found.needs_at_most(db, 0))?;
        Ok(found)
    }

    fn apply(self, editor: &mut Editor) {
        for (function, moves) in self.by_function() {
            let (cfg, frontiers) = (editor.db.get::<Cfg>(function), editor.db.get::<DominanceFrontiers>(function));
            editor.repairs.dominance.extend(editor.db.module.is_handle(self.ty).then_some(function));
            promote(editor, &self, moves, &cfg, &frontiers.joins);
        }
        self.chains.into_iter().rev().for_each(|chain| editor.discard(chain));
        editor.repairs.emptied.push(self.variable);
    }
}

impl Mem2Reg {
    fn by_function(&self) -> impl Iterator<Item = (FunctionId, &[Access])> {
        self.moves.chunk_by(|a, b| a.function == b.function).map(|moves| (moves[0].function, moves))
    }

    /// Whether the phis that it takes in each function have at most so many values in all.
    pub fn needs_at_most(&self, db: &Db, values: usize) -> bool {
        self.by_function().all(|(function, moves)| needs_at_most(db, function, moves, values))
    }
}

fn needs_at_most(db: &Db, function: FunctionId, moves: &[Access], values: usize) -> bool {
    let (module, frontiers) = (&db.module, db.get::<DominanceFrontiers>(function));
    if frontiers.joining_edges <= values {
        return true;
    }
    let cfg = db.get::<Cfg>(function);
    let located = Vec::from_iter(moves.iter().filter_map(|it| Some((cfg.block(module.block(it.inst))?, it))));
    let is_store = |access: &Access| module.op(access.inst) == Op::Store;
    let stores = located
        .iter()
        .filter(|(_, it)| is_store(it))
        .filter_map(|&(block, it)| Some((block, module.operand(it.inst, 1)?)));
    let firsts = located.chunk_by(|(a, _), (b, _)| a == b).map(|within| within[0]);
    let mut reading =
        firsts.filter(|(_, first)| !is_store(first) || !first.path.is_empty()).map(|(block, _)| block).peekable();
    reading.peek().is_none() || Placement::new(stores, &cfg, &frontiers.joins).needs_at_most(reading, values)
}

fn accesses(db: &Db, variable: Inst) -> Option<Mem2Reg> {
    let (module, id) = (&db.module, db.module.result(variable)?);
    let PointerType { class, pointee: whole } =
        module.pointer(module.type_of(id)).filter(|_| module.op(variable) == Op::Variable)?;
    let is_own = [StorageClass::Function as u32, StorageClass::Private as u32].contains(&class);
    let is_steady = !db.features.has_volatile
        || module.numeric(whole).is_some() && module.decoration(id, Decoration::Volatile).is_none();
    // Compilers of HLSL leave these in variables, which Vulkan doesn't allow.
    let is_descriptor = || {
        db.dialect() == Dialect::Shader
            && matches!(
                module.op_of(whole),
                Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage | Op::TypeAccelerationStructureKHR
            )
    };
    (is_own && is_steady && (is_first_class(db, whole) || is_descriptor())).then_some(())?;
    let mut found = Mem2Reg { variable, ty: whole, moves: Vec::new(), chains: Vec::new() };
    let mut pending: SmallVec<[_; 4]> = smallvec::smallvec![(id, whole, SmallVec::new())];
    while let Some((pointer, ty, path)) = pending.pop() {
        for Use { user, word } in module.uses(pointer) {
            let (op, operands) = (module.op(user), module.operands(user));
            match op {
                _ if pointer == id && (op == Op::EntryPoint || op.is_debug_info()) => {}
                Op::Load | Op::Store if is_plain_move(module, user) && word == op.head() => {
                    found.moves.push(Access { inst: user, function: module.function(user)?, path: path.clone() })
                }
                _ if op.is_access_chain() && !module.flags(module.result(user)).contains(DecorationFlags::OTHER) => {
                    let (mut part, mut path) = (ty, path.clone());
                    for &index in Id::all(&operands[1..]) {
                        let index = module.scalar_constant(index).filter(|&it| Some(it) < module.part_count(part))?;
                        part = module.part_type(part, Some(index as u32))?;
                        path.push(index as u32);
                    }
                    found.chains.push(user);
                    pending.push((module.result(user).filter(|_| !module.is_global(user))?, part, path));
                }
                _ => return None,
            }
        }
    }
    found.moves.sort_unstable_by_key(|access| module.order(access.inst));
    let is_uncalled = |(function, _)| {
        module.users(function).all(|user| module.is_global(user))
            && !module.annotations(function).any(|it| module.is_linkage(it))
    };
    (found.by_function().nth(1).is_none() || module.is_global(variable) && found.by_function().all(is_uncalled))
        .then_some(found)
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
    placement: Placement<'a>,
    phis: FxHashMap<Block, Id>,
    /// The phis that have no operands yet, each with its block.
    open: Vec<(Inst, Block)>,
}

fn promote(editor: &mut Editor, found: &Mem2Reg, moves: &[Access], cfg: &Cfg, frontiers: &Edges) {
    let (module, variable) = (&editor.db.module, found.variable);
    let (id, first, ty) = (module.result(variable), module.operand(variable, 1), found.ty);
    let is_number = module.numeric(ty).is_some_and(|ty| ty.class != Class::Bool);
    let flags = if is_number { module.flags(id) & DecorationFlags::RELAXED } else { DecorationFlags::empty() };
    let mut declares = debugging::declarations_of(module, id);
    declares.retain(|&it| editor.serves_debugger() && module.function(it) == Some(moves[0].function));
    let mut steps: Vec<Step> = Vec::with_capacity(moves.len());
    for access @ Access { inst, path, .. } in moves {
        let inst = *inst;
        let module = &mut editor.db.module;
        let block = module.block(inst).and_then(|label| cfg.block(label));
        let is_store = module.op(inst) == Op::Store;
        let left = is_store.then(|| if path.is_empty() { module.id_operands(inst)[1] } else { module.fresh_id() });
        steps.push(Step { access: access.clone(), block, left });
    }
    let stores = steps.iter().filter_map(|step| step.block.zip(step.left));
    let placement = Placement::new(stores, cfg, frontiers);
    let mut promotion = Promotion { cfg, ty, flags, first, placement, phis: FxHashMap::default(), open: Vec::new() };
    let mut held: Option<(Block, Id)> = None;
    declares.iter().for_each(|&declare| show(editor, declare, &steps, &promotion));
    for Step { access: Access { inst, path, .. }, block, left } in steps {
        if left.is_some() && path.is_empty() {
            editor.discard(inst);
        } else {
            let whole = match (held, block) {
                (Some((last, value)), Some(block)) if last == block => editor.forwarding.value(value),
                (_, Some(block)) => contents(editor, &mut promotion, block, Side::Start),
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
            let value = cfg.block(from).map(|from| contents(editor, &mut promotion, from, Side::End));
            operands.extend(words![value.unwrap_or_else(|| declarations::declare(editor, Op::Undef, ty, &[])), from]);
        }
        let module = &mut editor.db.module;
        module.rewrite(phi, &encode(Op::Phi, ty, module.result(phi), &operands));
        for &declare in &declares {
            let module = &editor.db.module;
            let Some((next, id)) = first_code(module, cfg.labels[block]).zip(module.result(phi)) else { continue };
            debugging::show_value(editor, declare, next, id, &[]);
        }
    }
}

/// Tells a debugger of each value that the variable gets. Of a parameter it is told where that is declared.
fn show(editor: &mut Editor, declare: Inst, steps: &[Step], promotion: &Promotion) {
    let module = &editor.db.module;
    let (earlier, later) =
        steps.split_at(steps.partition_point(|it| module.order(it.access.inst) < module.order(declare)));
    let given = earlier.iter().rfind(|it| it.left.is_some()).filter(|it| it.access.path.is_empty());
    let block = promotion.cfg.block(module.block(declare));
    let is_there = |it: &&Step| it.block.zip(block).is_some_and(|(above, below)| promotion.cfg.dominates(above, below));
    let (first, earlier) = match given.filter(is_there) {
        Some(given) => (given.left, &[][..]),
        None => (promotion.first.filter(|_| earlier.is_empty()), earlier),
    };
    first.inspect(|&value| debugging::show_value(editor, declare, declare, value, &[]));
    for Step { access: Access { inst, path, .. }, .. } in earlier.iter().chain(later).filter(|it| it.left.is_some()) {
        debugging::show_value(editor, declare, *inst, editor.db.module.id_operands(*inst)[1], path);
    }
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
fn contents(editor: &mut Editor, promotion: &mut Promotion, block: Block, side: Side) -> Id {
    let Promotion { cfg, ty, flags, first, placement, phis, open } = promotion;
    let value = match placement.reaching(block, side) {
        Definition::Initial => return first.unwrap_or_else(|| declarations::declare(editor, Op::Undef, *ty, &[])),
        Definition::Stored(value) => value,
        Definition::Joined(join) => *phis.entry(join).or_insert_with(|| {
            let module = &mut editor.db.module;
            let (id, first) = (module.fresh_id(), module.block_body(cfg.labels[join]).next());
            open.extend(first.map(|next| (module.insert_before(next, &encode(Op::Phi, *ty, id, &[])), join)));
            annotations::decorate(module, id, *flags);
            id
        }),
    };
    editor.forwarding.value(value)
}
