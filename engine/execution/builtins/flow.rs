//! The builtins that ask how control and values flow: about loops, ranges, uniformity and dependences.

use rustc_hash::FxHashSet;

use crate::analysis::constructs::{Constructs, blocks_of};
use crate::analysis::dependence::Dependences;
use crate::analysis::dominance;
use crate::analysis::induction::{Counter, Inductions};
use crate::analysis::uniformity::Group;
use crate::analysis::{self, Db, post_dominance};
use crate::execution::plan::planner::Planner;
use crate::language::Value;
use crate::spirv::decorations::DecorationFlags;
use crate::spirv::{Inst, Label, Op};

pub fn range(Planner { cx, root, .. }: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    let range = analysis::range::range(cx.db, cx.id_of(arguments[0])?, *root)?;
    Some(Value::List([range.least, range.greatest].map(|end| Value::Int(end.into())).into()))
}

pub fn uniform(group_of: impl Fn(&Db, Inst) -> Option<Group>) -> impl Fn(&mut Planner, &[&Value]) -> Option<Value> {
    move |Planner { cx, budget, .. }, arguments| {
        let wanted = match arguments.get(1) {
            None => Group::Dispatch,
            Some(Value::Text(name)) if let Some(&(_, group)) = Group::NAMED.iter().find(|(own, _)| *own == &**name) => {
                group
            }
            _ => {
                return budget
                    .fail(format!("a group of invocations is one of {:?}", Group::NAMED.map(|(name, _)| name)));
            }
        };
        Some(Value::Bool(group_of(cx.db, cx.inst_of(arguments[0])?)? <= wanted))
    }
}

pub fn depends_on(Planner { cx, .. }: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    let (effect, cause) = (cx.inst_of(arguments[0])?, cx.inst_of(arguments[1])?);
    Some(Value::Bool(cx.db.get::<Dependences>(()).may_affect(&cx.db.module, cause, effect)))
}

pub fn post_dominates(Planner { cx, .. }: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    Some(Value::Bool(post_dominance::post_dominates(cx.db, cx.inst_of(arguments[0])?, cx.inst_of(arguments[1])?)))
}

fn header(db: &Db, merge: Inst) -> Option<Label> {
    db.module.block(merge).filter(|_| db.module.op(merge) == Op::LoopMerge)
}

pub fn inductions(db: &Db, merge: Inst) -> Option<Value> {
    let (header, Inductions(loops)) = (header(db, merge)?, &*db.get(db.module.function(merge)?));
    let mut counters: Vec<&Counter> = loops.get(&header).into_iter().flat_map(|it| it.counters.values()).collect();
    counters.sort_unstable_by_key(|it| db.module.definition(it.id).map(|inst| db.module.order(inst)));
    let shown = |it: &Counter| {
        let step = it.step.map_or(Value::Absent, Value::Int);
        Value::List([Value::Id(it.id), Value::Id(it.first), step].into())
    };
    Some(Value::List(counters.into_iter().filter(|it| it.is_inductive).map(shown).collect()))
}

pub fn trip_count(db: &Db, merge: Inst) -> Option<Value> {
    let (header, Inductions(loops)) = (header(db, merge)?, &*db.get(db.module.function(merge)?));
    Some(Value::Int(loops.get(&header)?.trips?.bodies.into()))
}

pub fn invariants(db: &Db, merge: Inst) -> Option<Vec<Inst>> {
    let (module, start) = (&db.module, dominance::locate(db, merge).filter(|_| db.module.op(merge) == Op::LoopMerge)?);
    let (labels, constructs) = (blocks_of(db, merge), db.get::<Constructs>(start.function));
    let is_level =
        |&&label: &&Label| start.cfg.block(label).is_some_and(|it| constructs.around(module, it).next() == Some(merge));
    let (within, mut found) = (FxHashSet::from_iter(labels.iter().copied()), Vec::new());
    for inst in labels.iter().filter(is_level).flat_map(|&label| module.block_body(label)) {
        let is_outside = |it: Inst| {
            module.block(it).is_none_or(|block| !within.contains(&block))
                || found.binary_search_by_key(&module.order(it), |&own| module.order(own)).is_ok()
        };
        let (op, id) = (module.op(inst), module.result(inst));
        let is_movable = op.is_access_chain() || op.is_total() && op != Op::Phi && module.numeric_of(id).is_some();
        if is_movable
            && (module.flags(id) - DecorationFlags::RELAXED - DecorationFlags::PRECISE).is_empty()
            && module.inputs(inst).iter().all(|&it| module.definition(it).is_some_and(is_outside))
        {
            found.push(inst);
        }
    }
    Some(found)
}
