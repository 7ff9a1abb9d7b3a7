//! Applying rules to a graph until they add nothing, or a budget ends.
//!
//! The invariant: classes merge only by exact equalities, and the budgets count work, never time.

use smallvec::SmallVec;

use super::graph::{Graph, MatchedNode, Refinement, Remarks, RuleError, key, number};
use super::index::Index;
use super::node::{Head, Key, Node};
use super::saturation::Saturation;
use crate::execution::plan::{Operand, Plan, Skip, Step};
use crate::execution::tree::Leaf;
use crate::execution::{Context, Fault, Matcher, Origin, Scratch};
use crate::language::RuleId;
use crate::semantics::typing::Type;
use crate::spirv::decorations::DecorationFlags;
use crate::spirv::{Id, Op};

/// How many steps a chain of rules may take from the code as written.
const MAX_ROUNDS: usize = 8;
/// How many nodes rules may add to one graph. Extraction keeps a bit for each.
pub const MAX_MADE: usize = 64;
/// How many matches may be pending at once.
const MAX_MATCHES: usize = 256;
/// The work that one rule may do at one node.
pub const FUEL: u64 = 20_000;

struct Match {
    refinement: Refinement,
    plan: Plan,
}

impl Saturation<'_> {
    pub fn saturate(&mut self, cx: Context, scratch: &mut Scratch, index: &Index) -> Result<Remarks, RuleError> {
        let (mut remarks, limit) = (Remarks::default(), self.graph.states.len() + MAX_MADE);
        let mut pending: Vec<Key> = self.graph.keys().filter(|&key| self.graph.state(key).is_open).collect();
        for _ in 0..MAX_ROUNDS {
            let mut matches = Vec::new();
            for node in pending.drain(..) {
                self.search(cx, scratch, index, node, &mut matches, &mut remarks)?;
            }
            let (known_nodes, known_refinements) = (self.graph.states.len(), self.graph.refinements.len());
            for found in matches {
                if self.graph.states.len() + found.plan.steps.len() + found.plan.operands().count() > limit {
                    remarks.has_hit_limit = true;
                } else {
                    let (rule, before) = (found.refinement.rule, self.graph.states.len());
                    let added = self.add_plan(&found.plan);
                    self.accept(
                        &found.plan,
                        Refinement { to: added.unwrap_or(found.refinement.from), ..found.refinement },
                        before,
                    );
                    remarks.skipped.extend(added.is_none().then_some((rule, Skip::NewType)));
                }
            }
            if self.graph.refinements.len() == known_refinements || self.graph.is_solved() {
                break;
            }
            self.rebuild();
            pending = self.graph.affected(known_nodes, known_refinements);
            if pending.is_empty() {
                break;
            }
        }
        if remarks.has_hit_limit || !pending.is_empty() {
            let rules = || self.graph.refinements.iter().map(|refinement| refinement.rule);
            remarks.over_budget =
                remarks.over_budget.or(rules().max_by_key(|&rule| rules().filter(|&it| it == rule).count()));
        }
        Ok(remarks)
    }

    fn search(
        &self,
        cx: Context,
        scratch: &mut Scratch,
        index: &Index,
        node: Key,
        matches: &mut Vec<Match>,
        remarks: &mut Remarks,
    ) -> Result<(), RuleError> {
        let Head::Op(op) = self.graph.node(node).head else { return Ok(()) };

        let mut matcher = Matcher::new(Context { classes: Some(self), ..cx }, scratch);
        for Leaf { rule, variant } in index.candidates(&self.profile(node, op)).into_iter().map(|leaf| index.leaf(leaf))
        {
            let (rule, needs) = (RuleId(rule), cx.program.rules[rule].needs);
            let outcome = matcher.search(variant, needs, Origin::Node(number(node), None), FUEL, |matcher| {
                match matcher.plan(variant, Some(self.graph.node(node).ty)).and_then(Plan::needing_nothing) {
                    Ok(plan) if !matcher.allows_plan(needs, &plan) => {}
                    Ok(plan) => {
                        let of_node = |it: &_| {
                            if let Origin::Node(node, via) = *it {
                                Some(MatchedNode { node: key(node), via })
                            } else {
                                None
                            }
                        };
                        let mut matched: SmallVec<_> =
                            matcher.matched().iter().filter_map(|it| of_node(&it.origin)).collect();
                        if matched.is_empty() {
                            matched.push(MatchedNode { node, via: None });
                        }
                        let is_exact = needs.is_empty() && self.is_reversible(&matched, &plan);
                        matches.push(Match {
                            refinement: Refinement { rule, from: node, to: node, is_exact, matched },
                            plan,
                        });
                    }
                    Err(skip) => remarks.skipped.push((rule, skip)),
                }
                remarks.has_hit_limit |= matches.len() >= MAX_MATCHES;
                matches.len() >= MAX_MATCHES
            });
            match outcome {
                Ok(()) => {}
                Err(Fault::OutOfFuel) => remarks.over_budget = Some(rule),
                Err(Fault::Error(message) | Fault::Limit(message)) => return Err(RuleError { rule, message }),
            }
        }
        Ok(())
    }

    /// `None` if the plan needs a type that only the editor could declare.
    fn add_plan(&mut self, plan: &Plan) -> Option<Key> {
        let mut keys: SmallVec<[Key; 4]> = SmallVec::new();
        for (index, step) in plan.steps.iter().enumerate() {
            let ty = step.ty.filter(|ty| !matches!(ty, Type::Planned(_)))?;
            let mut node =
                Node { flags: step.kept_flags(index + 1 == plan.steps.len()), ..Node::new(Head::Op(step.op), ty) };
            for operand in &step.operands {
                match *operand {
                    Operand::Literal(word) => node.literals.push(word),
                    _ => node.children.push(self.add_operand(operand, &keys)?),
                }
            }
            keys.push(self.add_made(node));
        }
        self.add_operand(plan.result.as_ref()?, &keys)
    }

    fn add_operand(&mut self, operand: &Operand, steps: &[Key]) -> Option<Key> {
        match *operand {
            Operand::Class(class) => Some(key(class)),
            Operand::Step(step) => Some(steps[step as usize]),
            Operand::Constant(ref constant) => Some(self.add_made(Node::of_constant(constant))),
            Operand::Id(id) => self.add_value(id),
            _ => None,
        }
    }

    fn add_made(&mut self, node: Node) -> Key {
        self.add(node, Some(self.graph.refinements.len()))
    }

    fn add_value(&mut self, id: Id) -> Option<Key> {
        self.knows_ids.set(true);
        if let Some(value) = self.ids.iter().position(|&it| it == id) {
            return Some(self.graph.values[value]);
        }
        let leaf = self.add(Node::of_leaf(self.db, id, (u32::MAX - id.word()) as usize)?, None);
        self.graph.values.push(leaf);
        self.ids.push(id);
        Some(leaf)
    }

    /// Whether the matched code could replace the plan as well: it is defined wherever the plan is, and as precise.
    fn is_reversible(&self, matched: &[MatchedNode], plan: &Plan) -> bool {
        let flags = self.graph.node(matched[0].node).flags;
        let is_total = |&MatchedNode { node, via }: &MatchedNode| {
            let node = self.graph.node(node);
            via.is_none() && node.flags == flags && matches!(node.head, Head::Op(op) if op.is_total())
        };
        // An operand that the plan drops may be undefined. Where the plan makes nothing, the match is subsumed instead.
        let is_kept = |&child: &Key| {
            self.egraph[child].data.constant.is_some()
                || matched.iter().any(|it| self.graph.find(it.node) == self.graph.find(child))
                || plan.operands().any(
                    |it| matches!(*it, Operand::Class(class) if self.graph.find(key(class)) == self.graph.find(child)),
                )
        };
        // A selection stops the poison of the choice that it doesn't take, which the matched code may pass on.
        let stops_poison = |step: &Step| {
            step.op == Op::Select && !step.operands[1..].iter().all(|it| matches!(it, Operand::Constant(_)))
        };
        !flags.intersects(DecorationFlags::RELAXED | DecorationFlags::NO_WRAP)
            && !plan.steps.iter().any(stops_poison)
            && matched.iter().all(is_total)
            && (plan.steps.is_empty() || matched.iter().flat_map(|it| &self.graph.node(it.node).children).all(is_kept))
    }

    /// Ties the result of a plan to the matched class. There were `known` nodes before its own.
    fn accept(&mut self, plan: &Plan, refinement: Refinement, known: usize) {
        let (from, to) = (self.graph.find(refinement.from), self.graph.find(refinement.to));
        if self.graph.states.len() > known
            || self.graph.stand_ins(from).iter().all(|it| it.class != to || refinement.is_exact && it.via.is_some())
        {
            if refinement.is_exact && plan.steps.is_empty() && from != to {
                self.graph
                    .members(from)
                    .collect::<SmallVec<[Key; 4]>>()
                    .iter()
                    .for_each(|&it| self.graph.states[usize::from(it)].is_subsumed = true);
            }
            if refinement.is_exact {
                self.union(from, to);
            }
            self.graph.refinements.push(refinement);
            self.graph.index_refinements();
        }
    }
}

impl Graph {
    /// Whether the root has proved to be a constant, or a value that has had its turn already.
    fn is_solved(&self) -> bool {
        let is_final = |class: Key| {
            self.members(class).any(|node| self.node(node).head == Head::Constant) || self.value_in(class).is_some()
        };
        self.stand_ins(self.root).iter().any(|it| is_final(it.class))
    }

    /// The open nodes at which a rule may match anew, given how many nodes and refinements there were before.
    fn affected(&self, nodes: usize, refinements: usize) -> Vec<Key> {
        let mut changed = vec![false; self.states.len()];
        self.refinements[refinements..]
            .iter()
            .for_each(|refinement| changed[usize::from(self.find(refinement.from))] = true);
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
            self.state(key).is_open && !self.state(key).is_subsumed && matches!(self.node(key).head, Head::Op(_))
        };
        self.keys().filter(is_open).filter(is_affected).collect()
    }
}
