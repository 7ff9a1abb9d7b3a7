//! Applying rules to a graph until they add nothing, or a budget ends.

use std::sync::LazyLock;

use smallvec::SmallVec;

use super::extract::Improvement;
use super::graph::{Graph, Note, Offer, key, number};
use super::index::{Index, Shapes};
use super::node::{Head, Key, Node};
use crate::language::program::Action;
use crate::matching::plan::{Operand, Plan, Skip};
use crate::matching::{Classes, Context, Fault, Machine, Origin, State};
use crate::semantics::typing::Type;
use crate::spirv::Inst;
use crate::spirv::decorations::Marks;

/// How many steps a chain of rules may take from the code as written.
const MAX_ROUNDS: usize = 8;
/// How many nodes rules may add to one graph. Extraction keeps a bit for each.
pub const MAX_MADE: usize = 128;
/// How many matches may be pending at once.
const MAX_MATCHES: usize = 256;
/// The work that one rule may do at one node.
pub const FUEL: u64 = 20_000;

/// egg times each rebuild for its log, and the first look at a real clock spends 10 ms or more calibrating it.
static STOPPED_CLOCK: LazyLock<quanta::Clock> = LazyLock::new(|| quanta::Clock::mock().0);

#[derive(Default)]
pub struct Exploration {
    pub improvement: Option<Improvement>,
    /// If a budget ended: the rule that matched most.
    pub spender: Option<usize>,
    ran_out: bool,
    /// Matches that had no effect, each with its rule.
    pub skipped: Vec<(usize, Skip)>,
}

struct Match {
    offer: Offer,
    plan: Plan,
}

/// Looks for a cheaper way to compute an instruction. An error has the index of the rule at fault.
pub fn explore(
    cx: Context,
    state: &mut State,
    index: &Index,
    shapes: &mut Shapes,
    inst: Inst,
) -> Result<Exploration, (usize, String)> {
    let Some(depth) = shapes.depth_to_explore(index, cx, state, inst) else { return Ok(Exploration::default()) };
    let (mut graph, mut exploration) = (Graph::new(cx.view), Exploration::default());
    let Some(root) = graph.import(inst, depth, shapes) else { return Ok(exploration) };
    let limit = graph.notes.len() + MAX_MADE;
    let mut pending: Vec<Key> = graph.keys().filter(|&key| graph.note(key).is_open).collect();
    for _ in 0..MAX_ROUNDS {
        let mut matches = Vec::new();
        for node in pending.drain(..) {
            graph.search(cx, state, index, node, &mut matches, &mut exploration)?;
        }
        let known = (graph.notes.len(), graph.offers.len());
        for found in matches {
            if graph.notes.len() + found.plan.steps.len() + found.plan.operands().count() > limit {
                exploration.ran_out = true;
            } else if let Err(skip) = graph.accept(&found.plan, found.offer) {
                exploration.skipped.push(skip);
            }
        }
        if graph.offers.len() == known.1 || graph.is_solved(root) {
            break;
        }
        quanta::with_clock(&STOPPED_CLOCK, || graph.egraph.rebuild());
        pending = graph.affected(known);
        if pending.is_empty() {
            break;
        }
    }
    if exploration.ran_out || !pending.is_empty() {
        let rules = || graph.offers.iter().map(|offer| offer.rule);
        exploration.spender =
            exploration.spender.or(rules().max_by_key(|&rule| rules().filter(|&it| it == rule).count()));
    }
    if !graph.offers.is_empty() {
        exploration.improvement =
            if index.takes_worst { graph.extract_worst(root) } else { graph.extract(root, inst, &index.costs) };
        let has_alternatives = graph.offers.iter().any(|offer| graph.find(offer.from) == graph.find(root));
        if exploration.improvement.is_none() && has_alternatives {
            shapes.record_alternatives(cx.view.module.result(inst), graph.shape(root));
        }
    }
    Ok(exploration)
}

impl Graph<'_> {
    fn search(
        &self,
        cx: Context,
        state: &mut State,
        index: &Index,
        node: Key,
        matches: &mut Vec<Match>,
        exploration: &mut Exploration,
    ) -> Result<(), (usize, String)> {
        let Head::Op(op) = self.node(node).head else { return Ok(()) };
        let (outline, form) = (self.outline(node, op), self.form(number(node), None));
        let mut machine = Machine::new(Context { classes: Some(self), ..cx }, state);
        for entry in index.entries(&outline) {
            let Action::Rewrite(right) = &entry.variant.action else { continue };
            let outcome = machine.search(entry.variant, entry.rule.needs, &form, FUEL, &mut |machine| {
                match machine.plan(right, None, Some(self.node(node).ty)).and_then(Plan::needing_nothing) {
                    Ok(plan) => {
                        let of_node =
                            |it: &_| if let Origin::Node(node, via) = *it { Some((key(node), via)) } else { None };
                        let mut matched: SmallVec<_> =
                            machine.matched().iter().filter_map(|it| of_node(&it.origin)).collect();
                        if matched.is_empty() {
                            matched.push((node, None));
                        }
                        let is_exact = entry.rule.needs.is_empty() && self.is_reversible(&matched, &plan);
                        matches.push(Match {
                            offer: Offer { rule: entry.number, from: node, to: node, is_exact, matched },
                            plan,
                        });
                    }
                    Err(skip) => exploration.skipped.push((entry.number, skip)),
                }
                exploration.ran_out |= matches.len() >= MAX_MATCHES;
                matches.len() >= MAX_MATCHES
            });
            match outcome {
                Ok(()) => {}
                Err(Fault::OutOfFuel) => exploration.spender = Some(entry.number),
                Err(Fault::Error(message)) => return Err((entry.number, message)),
            }
        }
        Ok(())
    }

    /// Whether the matched code could replace the plan as well: it is defined wherever the plan is, and as precise.
    fn is_reversible(&self, matched: &[(Key, Option<u32>)], plan: &Plan) -> bool {
        let marks = self.node(matched[0].0).marks;
        let is_total = |&(key, via): &(Key, Option<u32>)| {
            let node = self.node(key);
            via.is_none() && node.marks == marks && matches!(node.head, Head::Op(op) if op.is_total())
        };
        // An operand that the plan drops may be undefined. Where the plan makes nothing, the match is subsumed instead.
        let is_kept = |&child: &Key| {
            self.egraph[child].data.constant.is_some()
                || matched.iter().any(|it| self.find(it.0) == self.find(child))
                || plan.operands().any(|it| matches!(*it, Operand::Class(class) if self.same(class, number(child))))
        };
        !marks.intersects(Marks::RELAXED | Marks::NO_WRAP)
            && matched.iter().all(is_total)
            && (plan.steps.is_empty() || matched.iter().flat_map(|it| &self.node(it.0).children).all(is_kept))
    }

    /// Adds a plan's nodes, and ties its result to the matched class.
    fn accept(&mut self, plan: &Plan, mut offer: Offer) -> Result<(), (usize, Skip)> {
        let known = self.notes.len();
        let added = self.add_plan(plan, Note { made_by: Some(self.offers.len()), is_open: true, ..Note::default() });
        offer.to = added.unwrap_or(offer.from);
        let (from, to) = (self.find(offer.from), self.find(offer.to));
        let rule = offer.rule;
        if self.notes.len() > known
            || self.stand_ins(from).iter().all(|it| it.0 != to || offer.is_exact && it.1.is_some())
        {
            if offer.is_exact && plan.steps.is_empty() && from != to {
                self.members(from)
                    .collect::<SmallVec<[Key; 4]>>()
                    .iter()
                    .for_each(|&it| self.notes[usize::from(it)].is_subsumed = true);
            }
            if offer.is_exact {
                self.egraph.union(from, to);
            }
            self.offers.push(offer);
        }
        added.map(drop).ok_or((rule, Skip::NewType))
    }

    /// `None` if the plan needs a type that only the editor could declare.
    fn add_plan(&mut self, plan: &Plan, note: Note) -> Option<Key> {
        let mut keys: SmallVec<[Key; 4]> = SmallVec::new();
        for (index, step) in plan.steps.iter().enumerate() {
            let ty = step.ty.filter(|ty| !matches!(ty, Type::Planned(_)))?;
            let mut node =
                Node { marks: step.kept_marks(index + 1 == plan.steps.len()), ..Node::new(Head::Op(step.op), ty) };
            for operand in &step.operands {
                match *operand {
                    Operand::Literal(word) => node.literals.push(word),
                    _ => node.children.push(self.add_operand(operand, &keys, note)?),
                }
            }
            keys.push(self.add(node, note));
        }
        self.add_operand(plan.result.as_ref()?, &keys, note)
    }

    fn add_operand(&mut self, operand: &Operand, steps: &[Key], note: Note) -> Option<Key> {
        match *operand {
            Operand::Class(class) => Some(key(class)),
            Operand::Step(step) => Some(steps[step as usize]),
            Operand::Constant(ref constant) => Some(self.add(Node::of_constant(constant), note)),
            Operand::Id(id) => self.add_leaf(id).inspect(|&leaf| self.values.push((id, leaf))),
            _ => None,
        }
    }

    /// Whether the root has proved to be a constant, or a value that has had its turn already.
    fn is_solved(&self, root: Key) -> bool {
        let is_final = |class: Key| {
            self.members(class).any(|node| self.node(node).head == Head::Constant) || self.id(number(class)).is_some()
        };
        self.stand_ins(root).iter().any(|it| is_final(it.0))
    }

    /// The open nodes at which a rule may match anew, given how many nodes and offers there were before.
    fn affected(&self, (nodes, offers): (usize, usize)) -> Vec<Key> {
        let mut changed = vec![false; self.notes.len()];
        self.offers[offers..].iter().for_each(|offer| changed[usize::from(self.find(offer.from))] = true);
        let has_changed_child =
            |changed: &[bool], key: Key| self.node(key).children.iter().any(|&it| changed[usize::from(self.find(it))]);
        // Patterns reach further than a node's children, so a change goes all the way up.
        while let Some(key) =
            self.keys().find(|&key| !changed[usize::from(self.find(key))] && has_changed_child(&changed, key))
        {
            changed[usize::from(self.find(key))] = true;
        }
        let is_affected = |&key: &Key| usize::from(key) >= nodes || has_changed_child(&changed, key);
        let is_open = |&key: &Key| {
            self.note(key).is_open && !self.note(key).is_subsumed && matches!(self.node(key).head, Head::Op(_))
        };
        self.keys().filter(is_open).filter(is_affected).collect()
    }
}
