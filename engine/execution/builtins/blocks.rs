//! The builtins about blocks and constructs that assume nothing of a module's validity.

use std::rc::Rc;

use crate::analysis::Db;
use crate::analysis::cfg::Block;
use crate::analysis::structure::Structure;
use crate::execution::plan::planner::Planner;
use crate::language::Value;
use crate::spirv::{Inst, Label};

fn labels(labels: impl Iterator<Item = Label>) -> Value {
    Value::List(labels.map(|label| Value::Id(label.id())).collect())
}

/// The block that an instruction is in or labels, unless even the structural graph doesn't reach it.
fn locate(db: &Db, inst: Inst) -> Option<(Rc<Structure>, Block)> {
    let structure = db.get::<Structure>(db.module.function(inst)?);
    let block = structure.cfg.block(db.module.block(inst).or(db.module.label(inst)))?;
    Some((structure, block))
}

/// The builtin that gives the opcode on one side of the matched instruction.
pub fn neighbour(side: usize) -> impl Fn(&mut Planner, &[&Value]) -> Option<Value> {
    move |Planner { cx, root, .. }, _| cx.db.module.neighbours((*root)?)[side].map(Value::Op)
}

pub fn predecessors(Db { module, .. }: &Db, inst: Inst) -> Option<Value> {
    Some(labels(module.predecessors(module.block(inst).or(module.label(inst))?)))
}

pub fn declarers(Db { module, .. }: &Db, inst: Inst) -> Vec<Inst> {
    let mut found = Vec::from_iter(module.construct_uses(module.result(inst)).map(|it| it.user));
    module.sort(&mut found);
    found
}

pub fn nesting_depth(db: &Db, inst: Inst) -> Option<Value> {
    locate(db, inst).map(|(structure, block)| Value::Int(structure.depth(block) as i128))
}

pub fn latches(db: &Db, inst: Inst) -> Option<Value> {
    let (structure, header) = locate(db, inst)?;
    let mut later = structure.cfg.predecessors[header].clone();
    later.retain(|&mut from| from >= header);
    later.dedup();
    Some(labels(later.into_iter().map(|block| structure.cfg.labels[block])))
}

pub fn fallthroughs(db: &Db, switch: Inst) -> Option<Value> {
    let (structure, _) = locate(db, switch)?;
    let pairs = structure.fallthroughs.get(&db.module.merge_before(switch)?).into_iter().flatten();
    Some(Value::List(pairs.map(|pair| labels(pair.iter().copied())).collect()))
}

/// The builtin for a relation between two blocks of the structural graph.
pub fn related(holds: impl Fn(&Structure, Block, Block) -> bool) -> impl Fn(&mut Planner, &[&Value]) -> Option<Value> {
    move |Planner { cx, .. }, arguments| {
        let (structure, first) = locate(cx.db, cx.inst_of(arguments[0])?)?;
        let (other, second) = locate(cx.db, cx.inst_of(arguments[1])?)?;
        Some(Value::Bool(Rc::ptr_eq(&structure, &other) && holds(&structure, first, second)))
    }
}
