//! Formulas that are all to be made true, cut out and numbered so that equal questions are equal values.

use rustc_hash::FxHashMap;

use super::formula::{Formula, Node};
use crate::semantics::{Concrete, Domain};
use crate::spirv::Lane;

/// The bits of a formula's variables. Others are zero.
pub type Assignment = FxHashMap<Lane, u64>;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Question {
    /// Operands come before their users.
    pub(super) nodes: Vec<Node>,
    pub(super) roots: Vec<usize>,
}

#[derive(Default)]
pub struct Query {
    pub question: Question,
    /// Each variable, as the formula and as the question know it.
    variables: Vec<(Lane, usize)>,
}

impl Query {
    pub(super) fn new(formula: &Formula, roots: &[Lane]) -> Query {
        let (mut query, mut copied) = (Query::default(), FxHashMap::default());
        query.question.roots = roots.iter().map(|&root| query.copy(formula, root, &mut copied) as usize).collect();
        query
    }

    fn copy(&mut self, formula: &Formula, lane: Lane, copied: &mut FxHashMap<Lane, Lane>) -> Lane {
        if let Some(&known) = copied.get(&lane) {
            return known;
        }
        let mut node = formula.node(lane);
        match &mut node {
            Node::Apply(_, _, operands) => operands.iter_mut().for_each(|it| *it = self.copy(formula, *it, copied)),
            Node::Variable(_) => self.variables.push((lane, self.question.nodes.len())),
            Node::Literal(..) => {}
        }
        self.question.nodes.push(node);
        *copied.entry(lane).or_insert(self.question.nodes.len() as Lane - 1)
    }

    pub(super) fn variables(&self) -> impl Iterator<Item = Lane> {
        self.variables.iter().map(|variable| variable.0)
    }

    /// An answer to the question, in the formula's terms.
    pub fn assignment(&self, answer: &[u64]) -> Assignment {
        self.variables.iter().map(|&(lane, node)| (lane, answer[node])).collect()
    }

    /// The value of the first root.
    pub(super) fn value(&self, assignment: &Assignment) -> u64 {
        let mut values = vec![0; self.question.nodes.len()];
        self.variables.iter().for_each(|&(lane, node)| values[node] = assignment.get(&lane).copied().unwrap_or(0));
        self.question.evaluate(&mut values);
        values[self.question.roots[0]]
    }
}

impl Question {
    /// `values` has one for each node, and those of the variables are given. Gives the first root that is false.
    pub fn evaluate(&self, values: &mut [u64]) -> Option<usize> {
        for (index, node) in self.nodes.iter().enumerate() {
            values[index] = match node {
                Node::Literal(_, bits) => *bits,
                Node::Variable(_) => continue,
                Node::Apply(primitive, width, operands) => {
                    let bits = [0, 1, 2].map(|position| operands.get(position).map_or(0, |&it| values[it as usize]));
                    Concrete.apply(*primitive, *width, &bits)
                }
            };
        }
        self.roots.iter().copied().find(|&root| values[root] == 0)
    }

    /// The variables that a node depends on.
    pub(super) fn support(&self, root: usize) -> Vec<usize> {
        let mut is_needed = vec![false; root + 1];
        is_needed[root] = true;
        for index in (0..=root).rev() {
            if is_needed[index] {
                self.nodes[index].operands().iter().for_each(|&operand| is_needed[operand as usize] = true);
            }
        }
        (0..=root).filter(|&index| is_needed[index] && matches!(self.nodes[index], Node::Variable(_))).collect()
    }
}
