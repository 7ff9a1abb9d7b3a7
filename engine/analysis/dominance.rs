//! Dominance between instructions, and where a value is available.
//!
//! The invariant: an instruction that can't be reached dominates only itself.

use std::rc::Rc;

use super::cfg::{Block, Cfg};
use super::constructs::Constructs;
use super::db::Db;
use crate::spirv::{FunctionId, Id, Inst};

/// How many blocks up a dominator is looked for before the whole function is analysed.
const NEAR: usize = 24;

/// A block that can be reached.
pub struct Located {
    pub function: FunctionId,
    pub cfg: Rc<Cfg>,
    pub block: Block,
}

/// The block that an instruction is in, or that it labels, unless that can't be reached.
pub fn locate(db: &Db, inst: Inst) -> Option<Located> {
    let function = db.module.function(inst)?;
    let cfg = db.get::<Cfg>(function);
    let block = cfg.block(db.module.block(inst).or(db.module.label(inst)))?;
    Some(Located { function, cfg, block })
}

/// The merge instructions of the constructs around an instruction, from the innermost.
pub fn constructs_around(db: &Db, inst: Inst) -> Option<Vec<Inst>> {
    let Located { function, block, .. } = locate(db, inst)?;
    Some(db.get::<Constructs>(function).around(&db.module, block).collect())
}

/// The same for loops alone, each with whether the instruction is in its continue construct.
pub fn loops_around(db: &Db, inst: Inst) -> Option<Vec<(Inst, bool)>> {
    let Located { function, cfg, block } = locate(db, inst)?;
    Some(db.get::<Constructs>(function).loops(&db.module, &cfg, block).collect())
}

/// Whether an instruction is in the continue construct of a loop. `None` if it can't be reached.
pub fn continues(db: &Db, inst: Inst) -> Option<bool> {
    Some(loops_around(db, inst)?.iter().any(|&(_, continues)| continues))
}

/// Whether every path to `below` is through `above`, or they are the same.
pub fn dominates(db: &Db, above: Inst, below: Inst) -> bool {
    let (Some(first), Some(second)) = (locate(db, above), locate(db, below)) else { return above == below };
    first.function == second.function
        && first.cfg.dominates(first.block, second.block)
        && (first.block != second.block || db.module.order(above) <= db.module.order(below))
}

/// Whether an instruction in the place of `at` may use `id`.
pub fn is_available(db: &Db, id: Id, at: Inst) -> bool {
    let module = &db.module;
    let Some(definition) = module.definition(id) else { return false };
    let Some(function) = module.function(definition) else { return true };
    if module.function(at) != Some(function) {
        return false;
    }
    match (module.block(definition), module.block(at)) {
        (Some(above), Some(below)) if above == below => module.order(definition) < module.order(at),
        (Some(_), _) if module.is_handle(module.type_of(id)) => false,
        (Some(above), Some(below)) => {
            let shows = |cfg: &Cfg| cfg.block(above).zip(cfg.block(below)).is_some_and(|(a, b)| cfg.dominates(a, b));
            let nearest = std::iter::successors(Some(below), |&it| module.near_dominator(it));
            let is_known = db.cached::<Cfg>(function).is_some_and(|cfg| shows(&cfg));
            is_known || nearest.take(NEAR).any(|it| it == above) || shows(&db.get::<Cfg>(function))
        }
        (block, _) => block.is_none(),
    }
}
