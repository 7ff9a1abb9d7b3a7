//! Sparse conditional constant propagation (SCCP): the phis that have one value on every edge that can be taken.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::solver::{Client, Solver};
use crate::analysis::cfg::Cfg;
use crate::analysis::db::{Analysis, Db};
use crate::semantics::Operation;
use crate::spirv::log::Part;
use crate::spirv::{Constant, FunctionId, Id, Inst, Numeric, Op};

pub struct ConstantPhis(pub FxHashMap<Id, Constant>);

impl Analysis for ConstantPhis {
    type Scope = FunctionId;

    fn depends_on(function: FunctionId) -> Part {
        Part::Code(function)
    }

    fn compute(db: &Db, function: FunctionId) -> ConstantPhis {
        let module = &db.module;
        // The first phi to be constant gets that from an operand.
        let has_constant = |phi: Inst| module.incoming(phi).any(|(value, _)| module.op_of(value).is_constant());
        let may_have_any =
            db.get::<Cfg>(function).labels.iter().flat_map(|&label| module.phis(label)).any(has_constant);
        ConstantPhis(if may_have_any {
            Solver::solve(module, function, Constants(db)).into_phis()
        } else {
            FxHashMap::default()
        })
    }
}

struct Constants<'a>(&'a Db);

impl Client for Constants<'_> {
    type State = Constant;

    fn tracks(&self, _: Numeric) -> bool {
        true
    }

    fn of_constant(&self, constant: Constant) -> Option<Constant> {
        Some(constant)
    }

    fn transfer(&self, inst: Inst, ty: Numeric, operands: &[Option<Constant>]) -> Option<Constant> {
        let Constants(db) = self;
        let (op, (_, literals)) = (db.module.op(inst), db.module.split_operands(inst));
        // What an invariant output is computed from stays as it is written.
        (!db.features.has_invariant || !op.computes_with_floats()).then_some(())?;
        let operands: SmallVec<[Constant; 3]> = operands.iter().cloned().collect::<Option<_>>()?;
        db.folding().of(&Operation { op, ty, operands: &operands, literals })
    }

    fn is_strict(&self, _: Op) -> bool {
        true
    }

    fn join(&self, a: &Constant, b: &Constant) -> Option<Constant> {
        (a == b).then(|| a.clone())
    }

    fn selector(&self, constant: &Constant) -> Option<u64> {
        Some(constant.lanes[0])
    }
}
