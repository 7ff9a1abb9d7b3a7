//! Known bits through phis, such as that a counter which goes up in fours is a multiple of four.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::solver::{Client, Solver};
use crate::analysis::db::{Analysis, Db};
use crate::semantics::known_bits::{self, KnownBits};
use crate::spirv::log::Part;
use crate::spirv::{Class, Constant, FunctionId, Id, Inst, Module, Numeric, Op};

pub struct PhiBits(pub FxHashMap<Id, KnownBits>);

impl Analysis for PhiBits {
    type Scope = FunctionId;

    fn depends_on(function: FunctionId) -> Part {
        Part::Code(function)
    }

    fn compute(db: &Db, function: FunctionId) -> PhiBits {
        PhiBits(Solver::solve(&db.module, function, Bits(&db.module)).into_phis())
    }
}

struct Bits<'a>(&'a Module);

fn informative(bits: KnownBits) -> Option<KnownBits> {
    (bits != KnownBits::default()).then_some(bits)
}

impl Client for Bits<'_> {
    type State = KnownBits;

    fn tracks(&self, ty: Numeric) -> bool {
        ty.class == Class::Int
    }

    fn of_constant(&self, constant: Constant) -> Option<KnownBits> {
        informative(KnownBits::of(&constant))
    }

    fn transfer(&self, inst: Inst, ty: Numeric, states: &[Option<KnownBits>]) -> Option<KnownBits> {
        let Bits(module) = self;
        let operand = |(&id, state): (&Id, &Option<KnownBits>)| {
            Some(known_bits::Operand(module.numeric_of(id)?, state.unwrap_or_default()))
        };
        let operands: SmallVec<[_; 3]> = module.inputs(inst).iter().zip(states).map(operand).collect::<Option<_>>()?;
        informative(known_bits::transfer(module.op(inst), ty, &operands, module.flags(module.result(inst))))
    }

    fn is_strict(&self, op: Op) -> bool {
        matches!(op, Op::IAdd | Op::ISub | Op::BitwiseXor)
    }

    fn join(&self, a: &KnownBits, b: &KnownBits) -> Option<KnownBits> {
        informative(a.either(*b))
    }

    /// A counter would lose its upper bits one at a time, so all above the lowest unknown one go at once.
    fn widen(&self, _: Numeric, _: &KnownBits, new: KnownBits) -> Option<KnownBits> {
        let low = !u64::MAX.unbounded_shl((new.zeros | new.ones).trailing_ones());
        informative(KnownBits { zeros: new.zeros & low, ones: new.ones & low })
    }
}
