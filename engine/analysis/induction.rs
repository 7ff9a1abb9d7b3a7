//! Induction variables and trip counts.
//!
//! A *counter* is a phi of a loop's header, or a local variable that each iteration stores to once. One that grows by
//! a constant gives a trip count by a formula, and any other by running its arithmetic for a while. The invariant: a
//! loop's back edge is taken at most [`Trips::back_edges`] times.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::cfg::{Block, Cfg};
use super::comparison::{Comparison, Relation};
use super::loops::Loops;
use super::{Analysis, Db, dominance, effects, values};
use crate::semantics::Operation;
use crate::spirv::constants::integer_value;
use crate::spirv::log::Part;
use crate::spirv::uses::Use;
use crate::spirv::{Class, Constant, FunctionId, Id, Inst, Label, Numeric, Op};

/// How many levels of instructions may lie between a counter and its next value, or the test of it.
const MAX_DEPTH: usize = 6;
/// How many iterations are run for a counter that has no formula.
const MAX_SIMULATED: u64 = 256;
/// How many blocks before a loop are searched for the store of a counter's first value.
const MAX_BLOCKS: usize = 8;

#[derive(Clone, Copy)]
pub struct Counter {
    /// The phi or the variable.
    pub id: Id,
    pub ty: Numeric,
    pub first: Id,
    next: Id,
    store: Option<Inst>,
    /// What each iteration adds to it, if that is a constant integer.
    pub step: Option<i128>,
    /// Its next value is computed from nothing but itself and constants.
    pub is_inductive: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Trips {
    pub back_edges: u64,
    /// One more, if the test comes last.
    pub bodies: u64,
}

#[derive(Default)]
pub struct Counted {
    pub counters: FxHashMap<Id, Counter>,
    pub trips: Option<Trips>,
}

/// By the labels of the headers, for the loops that have one way in and one way back.
pub struct Inductions(pub FxHashMap<Label, Counted>);

/// A loop with one way in and one way back.
struct SimpleLoop<'a> {
    db: &'a Db,
    cfg: &'a Cfg,
    loops: &'a Loops,
    index: usize,
    preheader: Block,
    latch: Block,
    counters: FxHashMap<Id, Counter>,
}

impl Analysis for Inductions {
    type Scope = FunctionId;

    fn depends_on(function: FunctionId) -> Part {
        Part::Code(function)
    }

    fn compute(db: &Db, function: FunctionId) -> Inductions {
        let (cfg, loops) = (db.get::<Cfg>(function), db.get::<Loops>(function));
        let mut all = Vec::from_iter((0..loops.all.len()).map(|index| SimpleLoop::new(db, &cfg, &loops, index)));
        let head = cfg.labels.first().into_iter().flat_map(|&entry| db.module.block_body(entry));
        for variable in head.filter(|&inst| db.module.op(inst) == Op::Variable && !loops.all.is_empty()) {
            add_variable(db, &cfg, &loops, variable, &mut all);
        }
        let counted = |mut own: SimpleLoop| {
            let completed = |it: &Counter| {
                let is_inductive = own.is_of_counter(it.next, it, MAX_DEPTH);
                (it.id, Counter { step: own.offset(it.next, it, MAX_DEPTH), is_inductive, ..*it })
            };
            own.counters = own.counters.values().map(completed).collect();
            (cfg.labels[loops.all[own.index].header], Counted { trips: own.trips(), counters: own.counters })
        };
        Inductions(all.into_iter().flatten().map(counted).collect())
    }
}

/// Makes a variable a counter of each loop that stores to it once in every iteration.
fn add_variable(db: &Db, cfg: &Cfg, loops: &Loops, variable: Inst, all: &mut [Option<SimpleLoop>]) -> Option<()> {
    let (module, id) = (&db.module, db.module.result(variable)?);
    let ty = module.numeric(module.pointee(module.type_of(id))).filter(|ty| ty.lanes == 1)?;
    let is_access =
        |Use { user, word }| effects::is_plain_move(module, user) && (module.op(user) == Op::Load || word == 1);
    (module.uses(id).all(is_access) && module.decoration(id, enumerants::Decoration::Volatile).is_none())
        .then_some(())?;
    let mut stores = Vec::from_iter(module.users(id).filter(|&user| module.op(user) == Op::Store));
    module.sort(&mut stores);
    let located = Vec::from_iter(stores.into_iter().filter_map(|store| Some((cfg.block(module.block(store))?, store))));
    let last_stores: FxHashMap<Block, Inst> = located.iter().copied().collect();
    // For each loop its one store, or `None` if it has several, or one in an inner loop.
    let mut only = FxHashMap::<usize, Option<(Block, Inst)>>::default();
    for &(block, store) in &located {
        for (level, index) in loops.around(block).enumerate() {
            let own = (level == 0 && !only.contains_key(&index)).then_some((block, store));
            if only.insert(index, own).is_some() {
                break;
            }
        }
    }
    for (index, (block, store)) in only.into_iter().filter_map(|(index, own)| Some((index, own?))) {
        let Some(own) = all[index].as_mut().filter(|own| cfg.dominates(block, own.latch)) else { continue };
        let sole_predecessor =
            |&block: &Block| if let [from] = cfg.predecessors[block][..] { Some(from) } else { None };
        let stored = |block| last_stores.get(&block).copied().or((block == 0).then_some(variable));
        let first = std::iter::successors(Some(own.preheader), sole_predecessor).take(MAX_BLOCKS).find_map(stored);
        if let Some((first, next)) = first.and_then(|it| module.operand(it, 1)).zip(module.operand(store, 1)) {
            own.counters
                .insert(id, Counter { id, ty, first, next, store: Some(store), step: None, is_inductive: false });
        }
    }
    Some(())
}

impl<'a> SimpleLoop<'a> {
    fn new(db: &'a Db, cfg: &'a Cfg, loops: &'a Loops, index: usize) -> Option<SimpleLoop<'a>> {
        let (module, header) = (&db.module, loops.all[index].header);
        let [a, b] = cfg.predecessors[header][..] else { return None };
        let (preheader, latch) = if cfg.dominates(header, b) { (a, b) } else { (b, a) };
        let counter = |phi: Inst| {
            let from =
                |block: Block| module.incoming(phi).find(|&(_, own)| own == cfg.labels[block]).map(|(value, _)| value);
            let (id, ty) = (module.result(phi)?, module.numeric(module.result_type(phi)).filter(|ty| ty.lanes == 1)?);
            Some((
                id,
                Counter {
                    id,
                    ty,
                    first: from(preheader)?,
                    next: from(latch)?,
                    store: None,
                    step: None,
                    is_inductive: false,
                },
            ))
        };
        let counters = module.phis(cfg.labels[header]).filter_map(counter).collect();
        Some(SimpleLoop { db, cfg, loops, index, preheader, latch, counters })
    }

    /// The counter that a value is a reading of, and whether it is read after its store.
    fn reading(&self, id: Id) -> Option<(&Counter, bool)> {
        let (module, inst) = (&self.db.module, self.db.module.definition(id)?);
        if module.op(inst) != Op::Load {
            return self.counters.get(&id).filter(|it| it.store.is_none()).map(|it| (it, false));
        }
        let counter = self.counters.get(&module.operand(inst, 0)?)?;
        self.loops.contains(self.index, self.cfg.block(module.block(inst))?).then_some(())?;
        Some((counter, dominance::dominates(self.db, counter.store?, inst)))
    }

    /// What a value is computed from in the same iteration, unless it is a counter as the iteration found it.
    fn behind(&self, id: Id) -> Option<Id> {
        match self.reading(id) {
            Some((counter, is_updated)) => is_updated.then_some(counter.next),
            None => values::behind(self.db, id),
        }
    }

    /// The first counter that a value is computed from.
    fn counter_in(&self, id: Id, depth: usize) -> Option<&Counter> {
        let (module, depth) = (&self.db.module, depth.checked_sub(1)?);
        self.reading(id).map(|(counter, _)| counter).or_else(|| match self.behind(id) {
            Some(value) => self.counter_in(value, depth),
            None => {
                let inst = module.definition(id).filter(|&inst| module.op(inst).is_pure())?;
                module.inputs(inst).iter().take(3).find_map(|&operand| self.counter_in(operand, depth))
            }
        })
    }

    /// Whether a value is computed from one counter and constants alone.
    fn is_of_counter(&self, id: Id, counter: &Counter, depth: usize) -> bool {
        let (module, within) = (&self.db.module, |&id: &Id| depth > 1 && self.is_of_counter(id, counter, depth - 1));
        match (self.behind(id), self.reading(id), module.definition(id)) {
            (Some(value), ..) => within(&value),
            (_, Some((own, _)), _) => own.id == counter.id,
            (.., Some(inst)) if module.op(inst).is_pure() => {
                module.inputs(inst).len() <= 3 && module.inputs(inst).iter().all(within)
            }
            _ => module.op_of(id).is_constant(),
        }
    }

    /// By how much a value exceeds what the counter is at the start of the iteration.
    fn offset(&self, id: Id, counter: &Counter, depth: usize) -> Option<i128> {
        let depth = depth.checked_sub(1).filter(|_| counter.ty.class == Class::Int)?;
        if let Some(value) = self.behind(id) {
            return self.offset(value, counter, depth);
        }
        let (module, within) = (&self.db.module, |id| self.offset(Id(id), counter, depth));
        let number = |id| values::constant(self.db, Id(id)).map(|it| integer_value(it.ty.with_sign(true), it.lanes[0]));
        match module.definition_of(id)? {
            _ if let Some((own, _)) = self.reading(id) => (own.id == counter.id).then_some(0),
            (Op::IAdd, &[a, b]) if let Some(amount) = number(b) => Some(within(a)? + amount),
            (Op::IAdd, &[a, b]) => Some(number(a)? + within(b)?),
            (Op::ISub, &[a, b]) => Some(within(a)? - number(b)?),
            (Op::Bitcast, &[a]) if module.numeric_of(id)?.with_sign(false) == counter.ty.with_sign(false) => within(a),
            _ => None,
        }
    }

    /// A value in an iteration that starts with the counter at `now`.
    fn evaluate(&self, id: Id, counter: &Counter, now: &Constant, depth: usize) -> Option<Constant> {
        let (module, depth) = (&self.db.module, depth.checked_sub(1)?);
        if let Some(value) = self.behind(id) {
            return self.evaluate(value, counter, now, depth);
        }
        match self.reading(id) {
            Some((own, _)) => (own.id == counter.id).then(|| now.clone()),
            None if module.op_of(id).is_constant() => module.constant(id),
            None => {
                let inst =
                    module.definition(id).filter(|&it| module.op(it).is_pure() && module.inputs(it).len() <= 3)?;
                let (inputs, literals) = module.split_operands(inst);
                let operands: SmallVec<[Constant; 3]> =
                    inputs.iter().map(|&it| self.evaluate(it, counter, now, depth)).collect::<Option<_>>()?;
                let ty = module.numeric_of(id)?;
                self.db.folding().of(&Operation { op: module.op(inst), ty, operands: &operands, literals })
            }
        }
    }

    /// The least count that any test gives which each iteration must pass.
    fn trips(&self) -> Option<Trips> {
        let header = self.loops.all[self.index].header;
        let up = |&block: &Block| (block != header).then(|| self.cfg.immediate_dominators[block]);
        let own = |&block: &Block| self.loops.around(block).next() == Some(self.index);
        std::iter::successors(Some(self.latch), up).filter(own).filter_map(|block| self.trips_by(block)).min()
    }

    fn trips_by(&self, block: Block) -> Option<Trips> {
        let (module, branch) = (&self.db.module, self.db.module.terminator(self.cfg.labels[block])?);
        let (Op::BranchConditional, &[condition, yes, no, ..]) = (module.op(branch), module.id_operands(branch)) else {
            return None;
        };
        let stays = |to: Id| self.cfg.block(to.as_label()).is_some_and(|it| self.loops.contains(self.index, it));
        let goes_on_if = Some(stays(yes)).filter(|&it| it != stays(no))?;
        let counter = self.counter_in(condition, MAX_DEPTH)?;
        let first = values::constant(self.db, counter.first)?;
        let back_edges = self.by_formula(condition, goes_on_if, counter, &first).or_else(|| {
            let next = |now: &Constant| self.evaluate(counter.next, counter, now, MAX_DEPTH);
            let tests = std::iter::successors(Some(first), next)
                .map_while(|now| self.evaluate(condition, counter, &now, MAX_DEPTH));
            (0..MAX_SIMULATED).zip(tests).find(|(_, truth)| (truth.lanes[0] != 0) != goes_on_if).map(|(count, _)| count)
        })?;
        let onwards = |&label: &Label| {
            let first = module
                .block_body(label)
                .find(|&it| !matches!(module.op(it), Op::Line | Op::NoLine) && !module.op(it).is_debug_info())?;
            module.label_operand(first, 0).filter(|_| module.op(first) == Op::Branch)
        };
        let header = self.cfg.labels[self.loops.all[self.index].header];
        let body = if goes_on_if { yes } else { no }.as_label();
        let is_last = std::iter::successors(Some(body), onwards).take(MAX_BLOCKS).any(|it| it == header);
        Some(Trips { back_edges, bodies: back_edges.checked_add(is_last.into())? })
    }

    /// How often a comparison with a constant holds before it first fails, if the counter doesn't wrap till then.
    fn by_formula(&self, condition: Id, truth: bool, counter: &Counter, first: &Constant) -> Option<u64> {
        let Comparison { left, relation, right, is_signed } =
            Comparison::of(&self.db.module, values::origin(self.db, condition), truth)?;
        let (tested, bound, direction) = match values::constant(self.db, right) {
            Some(bound) => (left, bound, 1),
            None => (right, values::constant(self.db, left)?, -1),
        };
        let ty = counter.ty.with_sign(is_signed);
        let wrapped = |number: i128| integer_value(ty, number as u64 & ty.mask());
        let (start, step) =
            (wrapped(i128::from(first.lanes[0]) + self.offset(tested, counter, MAX_DEPTH)?), counter.step?);
        let distance = wrapped(bound.lanes[0].into()) - start;
        let count = match relation {
            Relation::Less | Relation::AtMost => {
                let (left, stride) =
                    (distance * direction + i128::from(relation == Relation::AtMost), step * direction);
                if left <= 0 { 0 } else { (stride > 0).then(|| (left + stride - 1) / stride)? }
            }
            Relation::Unequal => distance.checked_div(step).filter(|&count| count >= 0 && count * step == distance)?,
            Relation::Equal => return None,
        };
        let last = start + count * step;
        u64::try_from(count).ok().filter(|_| wrapped(last) == last)
    }
}

/// A value that is a counter of a loop around it, or a load of one.
#[derive(Clone, Copy)]
pub struct Reading {
    pub header: Label,
    pub counter: Counter,
    pub trips: Option<Trips>,
    /// The iteration has stored its next value already.
    pub is_updated: bool,
}

pub fn reading(db: &Db, id: Id) -> Option<Reading> {
    let (module, inst) = (&db.module, db.module.definition(id)?);
    let holder = match module.op(inst) {
        Op::Phi => id,
        Op::Load => module.operand(inst, 0)?,
        _ => return None,
    };
    let place = dominance::locate(db, inst)?;
    let (loops, inductions) = (db.get::<Loops>(place.function), db.get::<Inductions>(place.function));
    loops.around(place.block).find_map(|index| {
        let header = place.cfg.labels[loops.all[index].header];
        let Counted { counters, trips } = inductions.0.get(&header)?;
        let counter = *counters.get(&holder)?;
        let is_updated = counter.store.is_some_and(|store| dominance::dominates(db, store, inst));
        Some(Reading { header, counter, trips: *trips, is_updated })
    })
}
