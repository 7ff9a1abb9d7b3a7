//! Value tracking: which values an instruction only copies, and what a bounded look at its operands tells of it.
//!
//! The invariant: an answer is true on every run, and a look that reaches its limit gives the answer that claims least.

use enumerants::{Decoration, StorageClass};
use smallvec::SmallVec;

use super::dataflow::bits::PhiBits;
use super::dataflow::ranges::PhiRanges;
use super::db::Db;
use super::locals::{Locals, Source};
use crate::semantics::Operation;
use crate::semantics::known_bits::{self, KnownBits};
use crate::spirv::decorations::DecorationFlags;
use crate::spirv::uses::Use;
use crate::spirv::{Class, Constant, Id, Inst, Numeric, Op};

/// How many copies and variables a value is followed through.
const MAX_HOPS: usize = 64;
/// How far below a value its constant or its known bits are looked for.
pub const MAX_DEPTH: usize = 4;

/// The value that a copy or a load of a local variable merely passes on.
#[inline]
pub fn behind(db: &Db, id: Id) -> Option<Id> {
    matches!(db.module.op_of(id), Op::CopyObject | Op::Load).then(|| passed_on(db, id, db.module.definition(id)?))?
}

fn passed_on(db: &Db, id: Id, inst: Inst) -> Option<Id> {
    let module = &db.module;
    let (value, holder) = match module.op(inst) {
        Op::CopyObject => (module.operand(inst, 0)?, id),
        _ => match Locals::of_access(db, inst)?.source(id)? {
            Source::Store(store) => (module.operand(store, 1)?, module.operand(inst, 0)?),
            Source::Value(value) => (value, module.operand(inst, 0)?),
        },
    };
    // A relaxed twin must not be taken for the value at full precision.
    let is_relaxed = |id: Id| module.flags(id).contains(DecorationFlags::RELAXED);
    let narrows = (is_relaxed(id) || is_relaxed(holder)) && !is_relaxed(value) && !module.op_of(value).is_constant();
    (!narrows && module.type_of(value) == module.type_of(id) && !module.is_handle(module.type_of(id))).then_some(value)
}

/// `id` and each value behind it. It looks behind one only when the next is asked for.
#[inline]
pub fn trace(db: &Db, id: Id) -> impl Iterator<Item = Id> {
    (0..MAX_HOPS).scan(id, |last, hops| {
        *last = if hops == 0 { *last } else { behind(db, *last)? };
        Some(*last)
    })
}

#[inline]
pub fn origin(db: &Db, id: Id) -> Id {
    let (origin, _) = origin_with_op(db, id);
    origin
}

#[inline]
fn origin_with_op(db: &Db, id: Id) -> (Id, Op) {
    match db.module.op_of(id) {
        Op::CopyObject | Op::Load if let Some(origin) = trace(db, id).last() => (origin, db.module.op_of(origin)),
        op => (id, op),
    }
}

/// Whether two values are computed alike from the same.
pub fn are_congruent(db: &Db, a: Id, b: Id) -> bool {
    are_congruent_within(db, a, b, MAX_DEPTH)
}

fn are_congruent_within(db: &Db, a: Id, b: Id, depth: usize) -> bool {
    let (module, a, b) = (&db.module, origin(db, a), origin(db, b));
    let alike = |(x, y): (Inst, Inst)| {
        let (op, (ours, literals), (theirs, others)) =
            (module.op(x), db.module.split_operands(x), db.module.split_operands(y));
        let agree = |swap: usize| {
            (0..ours.len())
                .all(|at| are_congruent_within(db, ours[at], theirs[if at < 2 { at ^ swap } else { at }], depth - 1))
        };
        (op, ours.len(), literals) == (module.op(y), theirs.len(), others)
            && (op.is_pure() || op.is_constant())
            && ours.len() <= 4
            && (agree(0) || op.is_commutative() && agree(1))
    };
    a == b
        || depth > 0
            && module.type_of(a) == module.type_of(b)
            && module.definition(a).zip(module.definition(b)).is_some_and(alike)
}

/// The instruction that computes a value from nothing but its operands, and the value's type.
fn pure_origin(db: &Db, id: Id) -> Option<(Inst, Numeric)> {
    let inst = db.module.definition(id).filter(|&inst| db.module.op(inst).is_pure())?;
    Some((inst, db.module.numeric_of(id).filter(|_| !db.module.flags(id).contains(DecorationFlags::OTHER))?))
}

/// The pure operation that gives a value, be it computed by the shader or on specialisation.
fn computation(db: &Db, id: Id) -> Option<(Op, &[u32])> {
    let (op, operands) = match db.module.definition_of(id)? {
        (Op::SpecConstantOp, [opcode, operands @ ..]) => (Op::from_opcode(*opcode), operands),
        (Op::SpecConstantComposite, parts) => (Op::CompositeConstruct, parts),
        written => written,
    };
    op.is_pure().then_some((op, operands))
}

/// The value of a scalar or vector, if it is the same on every run.
pub fn constant(db: &Db, id: Id) -> Option<Constant> {
    constant_within(db, id, MAX_DEPTH)
}

/// A quick look, which spares a deep one at a value that it is compared with.
pub fn may_be_constant(db: &Db, id: Id) -> bool {
    let (_, op) = origin_with_op(db, id);
    may_give_constant(op)
}

fn may_give_constant(op: Op) -> bool {
    op.is_pure() && op != Op::Phi || op.is_constant() || op.is_spec_constant()
}

/// The same, if it takes no more than `depth` levels of instructions to compute.
#[inline]
pub fn constant_within(db: &Db, id: Id, depth: usize) -> Option<Constant> {
    let (origin, op) = origin_with_op(db, id);
    constant_of_origin(db, origin, op, depth)
}

fn constant_of_origin(db: &Db, origin: Id, op: Op, depth: usize) -> Option<Constant> {
    match op {
        op if op.is_constant() => return db.module.constant(origin),
        op if op.is_pure() || op.is_spec_constant() => {}
        _ => return None,
    }
    let (op, operands) = computation(db, origin)?;
    let (ids, literals) = operands.split_at(operands.len().min(op.leading_ids()));
    let ids = Id::all(ids);
    // Most values have an operand that is plainly no constant, which spares a deep look at the others.
    let mut origins = SmallVec::<[(Id, Op); 4]>::new();
    for &id in ids {
        origins.push(Some(origin_with_op(db, id)).filter(|&(_, op)| depth > 0 && may_give_constant(op))?);
    }
    let ty = db.module.numeric_of(origin).filter(|_| !db.module.flags(origin).contains(DecorationFlags::OTHER))?;
    let mut operands = SmallVec::<[_; 3]>::new();
    for &(origin, op) in &origins {
        operands.push(constant_of_origin(db, origin, op, depth - 1)?);
    }
    db.folding().of(&Operation { op, ty, operands: &operands, literals })
}

pub fn known_bits(db: &Db, id: Id) -> KnownBits {
    known_bits_within(db, id, MAX_DEPTH, &|phi| {
        let Some(function) = db.module.definition(phi).and_then(|inst| db.module.function(inst)) else {
            return KnownBits::default();
        };
        let mask = db.module.numeric_of(phi).map_or(0, Numeric::mask);
        let range = db.get::<PhiRanges>(function).0.get(&phi).map(|range| KnownBits::at_most(range.greatest));
        let upper = KnownBits { zeros: range.unwrap_or_default().zeros & mask, ones: 0 };
        db.get::<PhiBits>(function).0.get(&phi).copied().unwrap_or_default().both(upper)
    })
}

/// The same without a look through phis, which takes an analysis of the whole function.
pub fn nearby_known_bits(db: &Db, id: Id) -> KnownBits {
    known_bits_within(db, id, MAX_DEPTH, &|_| KnownBits::default())
}

fn known_bits_within(db: &Db, id: Id, depth: usize, of_phi: &dyn Fn(Id) -> KnownBits) -> KnownBits {
    let (origin, op) = origin_with_op(db, id);
    if let Some(constant) = constant_of_origin(db, origin, op, 1) {
        return KnownBits::of(&constant);
    }
    if op == Op::Phi && db.module.numeric_of(origin).is_some_and(|ty| ty.class == Class::Int) {
        return of_phi(origin);
    }
    let computed =
        pure_origin(db, origin).filter(|(_, ty)| ty.class == Class::Int && depth > 0).and_then(|(inst, ty)| {
            let mut operands = SmallVec::<[_; 3]>::new();
            for &id in db.module.inputs(inst) {
                operands
                    .push(known_bits::Operand(db.module.numeric_of(id)?, known_bits_within(db, id, depth - 1, of_phi)));
            }
            Some(known_bits::transfer(db.module.op(inst), ty, &operands, db.module.flags(origin)))
        });
    computed.unwrap_or_default()
}

/// Whether an instruction may give a defined value of an undefined one, as `false && x` does.
pub fn may_hide_undefined(db: &Db, inst: Inst) -> bool {
    let (op, operands) = (db.module.op(inst), db.module.inputs(inst));
    let may_be =
        |bits: i128, id: Id| constant(db, id).is_none_or(|it| it.lanes.contains(&(bits as u64 & it.ty.mask())));
    (op == Op::Select || op.deciding_bits().is_some_and(|bits| operands.iter().all(|&id| may_be(bits, id))))
        && !operands.iter().all(|&id| is_given(db, id, MAX_DEPTH + 2, false))
}

/// Whether a value is sure to be neither poison nor undefined.
pub fn is_stable(db: &Db, id: Id) -> bool {
    is_given(db, id, MAX_DEPTH + 2, true)
}

/// Whether a value comes of constants, inputs and buffers, by instructions that are always defined. If `is_strict`,
/// not of a buffer that the shader may have written poison to, nor by arithmetic that fast math may make poison.
fn is_given(db: &Db, id: Id, depth: usize, is_strict: bool) -> bool {
    use StorageClass::*;
    let (module, Some(inst)) = (&db.module, db.module.definition(origin(db, id))) else { return false };
    let is_given = |&id: &Id| depth > 0 && is_given(db, id, depth - 1, is_strict);
    let is_block = || module.decoration(module.pointee(module.result_type(inst)), Decoration::Block);
    match (module.op(inst), module.id_operands(inst)) {
        (Op::Load, [pointer, ..]) => is_given(pointer),
        // A computed index may be out of bounds.
        (Op::AccessChain | Op::InBoundsAccessChain, [base, indices @ ..]) => {
            indices.iter().all(|&it| module.op_of(it).is_constant()) && is_given(base)
        }
        (Op::Variable, _) => match module.literal(inst, 0).and_then(StorageClass::from_u32) {
            Some(Input | PushConstant) => true,
            Some(Uniform) => !is_strict || is_block().is_some(),
            class => !is_strict && class == Some(StorageBuffer),
        },
        (op, _)
            if is_strict
                && (op.computes_with_floats()
                    || module.flags(module.result(inst)).contains(DecorationFlags::NO_WRAP)) =>
        {
            false
        }
        (op, _) if op.is_total() || op == Op::ConstantComposite => {
            depth > 0 && db.module.inputs(inst).iter().all(is_given)
        }
        (Op::FreezeKHR | Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse, _) => is_strict,
        (op, _) => op.is_constant(),
    }
}

/// Whether exactly one instruction consumes a value, be it through copies and local variables.
pub fn has_single_use(db: &Db, id: Id) -> bool {
    let module = &db.module;
    let (mut pending, mut consumers): (SmallVec<[Id; 4]>, _) = (SmallVec::from_slice(&[origin(db, id)]), 0);
    for _ in 0..MAX_HOPS {
        let Some(value) = pending.pop() else { return consumers == 1 };
        for Use { user, word } in module.uses(value) {
            let locals = (module.op(user) == Op::Store && word == 2).then(|| Locals::of_access(db, user)).flatten();
            match locals.as_ref().and_then(|locals| locals.readers(user)) {
                Some(readers) if readers.has_others || readers.remaining.get() as usize > MAX_HOPS => return false,
                Some(readers) => {
                    pending.extend(readers.loads.iter().copied().filter(|&load| module.definition(load).is_some()))
                }
                None if module.op(user) == Op::CopyObject => pending.extend(module.result(user)),
                None => consumers += 1,
            }
            if consumers > 1 || pending.len() > MAX_HOPS {
                return false;
            }
        }
    }
    false
}
