//! Choosing the cheapest way to compute the root. A value costs nothing if it is needed anyway, and once if shared.
//!
//! The invariant: the plan of an improvement is strictly cheaper than the code that goes with the root.

use smallvec::{SmallVec, smallvec};

use super::cost::Costs;
use super::graph::{Graph, MatchedNode};
use super::node::{Head, Key};
use super::runner::MAX_MADE;
use crate::analysis::{Db, values};
use crate::execution::plan::{Operand, Plan, Step};
use crate::language::RuleId;
use crate::spirv::{Id, Inst, Op};
use crate::transform::sweep::{Dying, would_die};

pub struct Improvement {
    pub plan: Plan,
    /// The rules that led to it, in the order in which they matched.
    pub rules: Vec<RuleId>,
    /// The instructions that go with it.
    pub lost: SmallVec<[Inst; 4]>,
}

#[derive(Clone, Copy)]
enum Choice {
    Value(Id, Key),
    Node(Key),
    /// What a one-way refinement leads to.
    Refinement(usize),
}

/// The instructions that a choice needs: a bit for each that would otherwise die, and for each new node.
#[derive(Clone, Copy, Default)]
struct Needs {
    kept: u64,
    made: u64,
}

const _: () = assert!(MAX_MADE <= u64::BITS as usize);

#[derive(Clone, Copy)]
struct Best {
    choice: Choice,
    needs: Needs,
    cost: u32,
}

struct Extractor<'a> {
    graph: &'a Graph,
    db: &'a Db,
    dying: SmallVec<[Dying; 8]>,
    /// The nodes that rules have made, in the order of their bits.
    made: SmallVec<[Key; 8]>,
    /// What each of `dying` and of `made` costs.
    kept_costs: SmallVec<[u32; 8]>,
    made_costs: SmallVec<[u32; 16]>,
    /// For each class.
    best: SmallVec<[Option<Best>; 16]>,
    emitted: Vec<Option<Operand>>,
    needed: Needs,
    plan: Plan,
    credited: Vec<usize>,
}

impl Graph {
    /// `None` unless something is cheaper than `inst`, which is the root. `ids` are those of the values, and
    /// `depth` is that of the seed.
    pub fn extract(&self, db: &Db, inst: Inst, ids: &[Id], depth: usize, costs: &Costs) -> Option<Improvement> {
        let is_made = |&key: &Key| self.state(key).made_by.is_some() && matches!(self.node(key).head, Head::Op(_));
        // The leaves are one level further down, and what is below them only adds to the gain of dropping one.
        let (dying, made): (_, SmallVec<_>) =
            (would_die(db, inst, depth as u8 + 1), self.keys().filter(is_made).collect());
        let of_kept = |(index, &Dying { inst, .. }): (usize, &Dying)| {
            // Going through a local variable costs nothing once a driver has compiled it.
            let is_free = index > 0
                && (db.module.op(inst) == Op::Store
                    || db.module.result(inst).and_then(|id| values::behind(db, id)).is_some());
            if is_free { 0 } else { costs.of(db.module.op(inst), db.module.inputs(inst).len()) }
        };
        let of_made = |&key: &Key| {
            if let Head::Op(op) = self.node(key).head { costs.of(op, self.node(key).children.len()) } else { 0 }
        };
        let mut extractor = Extractor {
            graph: self,
            db,
            kept_costs: dying.iter().enumerate().map(of_kept).collect(),
            made_costs: made.iter().map(of_made).collect(),
            dying,
            made,
            best: smallvec![None; self.states.len()],
            emitted: Vec::new(),
            needed: Needs::default(),
            plan: Plan::default(),
            credited: Vec::new(),
        };
        extractor.choose(ids);
        // Where the best choice can't be cheaper, there is no need to plan it.
        let as_written = extractor.cost(Needs { kept: extractor.dying[0].keeps, made: 0 });
        (extractor.best(self.root)?.cost < as_written).then_some(())?;
        extractor.emitted.resize(self.states.len(), None);
        extractor.plan.result = Some(extractor.emit(self.root)?);

        let is_cheaper = extractor.cost(extractor.needed) < as_written;
        is_cheaper.then(|| {
            extractor.credited.sort_unstable();
            let rules = extractor.credited.iter().map(|&refinement| self.refinements[refinement].rule).collect();
            let lost = (0..).zip(&extractor.dying).filter(|(bit, _)| extractor.needed.kept >> bit & 1 == 0);
            Improvement { lost: lost.map(|(_, dying)| dying.inst).collect(), plan: extractor.plan, rules }
        })
    }
}

fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || (bits != 0).then(|| bits.trailing_zeros() as usize).inspect(|_| bits &= bits - 1))
}

impl Extractor<'_> {
    fn cost(&self, needs: Needs) -> u32 {
        ones(needs.kept)
            .map(|index| self.kept_costs[index])
            .chain(ones(needs.made).map(|index| self.made_costs[index]))
            .sum()
    }

    fn best(&self, key: Key) -> Option<Best> {
        self.best[usize::from(self.graph.find(key))]
    }

    /// Takes a choice for a class if it is cheaper than the one so far.
    fn consider(&mut self, key: Key, choice: Choice, needs: Needs) -> bool {
        let cost = self.cost(needs);
        let is_better = self.best(key).is_none_or(|best| cost < best.cost);
        if is_better {
            self.best[usize::from(self.graph.find(key))] = Some(Best { choice, needs, cost });
        }
        is_better
    }

    fn needs_of_value(&self, id: Id) -> Needs {
        let inst = self.db.module.definition(id);
        Needs { kept: self.dying.iter().find(|it| Some(it.inst) == inst).map_or(0, |it| it.keeps), made: 0 }
    }

    /// On a tie the earlier wins: a declared constant, any constant, a value as written, new code.
    fn choose(&mut self, ids: &[Id]) {
        let (graph, module) = (self.graph, &self.db.module);
        for (&id, &key) in ids.iter().zip(&graph.values).filter(|&(&id, _)| module.op_of(id).is_constant()) {
            self.consider(key, Choice::Value(id, key), Needs::default());
        }
        for key in graph.keys().filter(|&key| graph.node(key).head == Head::Constant) {
            self.consider(key, Choice::Node(key), Needs::default());
        }
        for (&id, &key) in ids.iter().zip(&graph.values) {
            self.consider(key, Choice::Value(id, key), self.needs_of_value(id));
        }
        let mut improved = true;
        while std::mem::take(&mut improved) {
            for (index, refinement) in
                graph.refinements.iter().enumerate().rev().filter(|(_, refinement)| !refinement.is_exact)
            {
                improved |= self
                    .best(refinement.to)
                    .is_some_and(|to| self.consider(refinement.from, Choice::Refinement(index), to.needs));
            }
            for bit in 0..self.made.len() {
                let key = self.made[bit];
                let with_child = |all: Needs, &child: &Key| {
                    self.best(child).map(|it| Needs { kept: all.kept | it.needs.kept, made: all.made | it.needs.made })
                };
                let needs = graph.node(key).children.iter().try_fold(Needs { kept: 0, made: 1 << bit }, with_child);
                improved |= needs.is_some_and(|needs| self.consider(key, Choice::Node(key), needs));
            }
        }
    }

    /// Adds the best choice for the class of `key` to the plan.
    fn emit(&mut self, key: Key) -> Option<Operand> {
        let (graph, class, choice) = (self.graph, usize::from(self.graph.find(key)), self.best(key)?.choice);
        let reached = match choice {
            Choice::Value(_, node) | Choice::Node(node) => node,
            Choice::Refinement(refinement) => graph.refinements[refinement].from,
        };
        self.credit_path(key, reached);
        if let Some(operand) = &self.emitted[class] {
            return Some(operand.clone());
        }
        let operand = match choice {
            Choice::Value(id, _) => {
                self.needed.kept |= self.needs_of_value(id).kept;
                Operand::Id(id)
            }
            Choice::Refinement(refinement) => {
                self.credit(refinement);
                self.emit(graph.refinements[refinement].to)?
            }
            Choice::Node(key) => self.emit_node(key)?,
        };
        self.emitted[class] = Some(operand.clone());
        Some(operand)
    }

    fn emit_node(&mut self, key: Key) -> Option<Operand> {
        let node = self.graph.node(key);
        let Head::Op(op) = node.head else { return node.constant().map(Operand::Constant) };
        let mut operands: SmallVec<_> = node.children.iter().map(|&child| self.emit(child)).collect::<Option<_>>()?;
        operands.extend(node.literals.iter().map(|&word| Operand::Literal(word)));
        self.needed.made |= 1 << self.made.iter().position(|&made| made == key)?;
        self.plan.steps.push(Step::new(op, Some(node.ty), operands, node.flags));
        Some(Operand::Step(self.plan.steps.len() as u32 - 1))
    }

    /// Credits the refinement that brought `node` into the class of `start`.
    fn credit_path(&mut self, start: Key, node: Key) {
        let refinements = &self.graph.refinements;
        let leads_there = refinements.iter().position(|refinement| refinement.is_exact && refinement.to == node);
        let leaves_here = || refinements.iter().position(|refinement| refinement.is_exact && refinement.from == start);
        if let Some(refinement) = leads_there.or_else(leaves_here).filter(|_| start != node) {
            self.credit(refinement);
        }
    }

    /// Credits a refinement, and those that made or exposed what it matched.
    fn credit(&mut self, index: usize) {
        if self.credited.contains(&index) {
            return;
        }
        self.credited.push(index);
        let graph = self.graph;
        for &MatchedNode { node, via } in &graph.refinements[index].matched {
            let subsumed = graph.node(node).children.iter().filter(|&&child| graph.state(child).is_subsumed);
            let subsuming = subsumed
                .filter_map(|&child| graph.refinements[..index].iter().position(|refinement| refinement.from == child));
            subsuming
                .chain(graph.state(node).made_by)
                .chain(via.map(|via| via as usize))
                .for_each(|earlier| self.credit(earlier));
        }
    }
}
