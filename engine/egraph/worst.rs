//! A test of the graph: computing the root by the most roundabout way that it knows. Any way must give the same.

use smallvec::SmallVec;

use super::extract::Improvement;
use super::graph::Graph;
use super::node::{Head, Key};
use crate::execution::plan::{Operand, Plan, Step};
use crate::spirv::Id;

impl Graph {
    /// Computes every node in the order of their making, each from the latest forms of its operands.
    pub fn extract_worst(&self, ids: &[Id]) -> Option<Improvement> {
        let (mut plan, mut latest) = (Plan::default(), vec![None::<Operand>; self.states.len()]);
        let class = |key: Key| usize::from(self.find(key));
        ids.iter().zip(&self.values).for_each(|(&id, &key)| latest[class(key)] = Some(Operand::Id(id)));
        for key in self.keys() {
            let node = self.node(key);
            let operands: Option<SmallVec<_>> =
                node.children.iter().map(|&child| latest[class(child)].clone()).collect();
            latest[class(key)] = match (node.head, operands) {
                (Head::Constant, _) => node.constant().map(Operand::Constant),
                (Head::Op(op), Some(mut operands)) if op.is_pure() => {
                    operands.extend(node.literals.iter().map(|&word| Operand::Literal(word)));
                    plan.steps.push(Step::new(op, Some(node.ty), operands, node.flags));
                    Some(Operand::Step(plan.steps.len() as u32 - 1))
                }
                _ => continue,
            };
            for refinement in self.refinements.iter().filter(|refinement| !refinement.is_exact && refinement.to == key)
            {
                latest[class(refinement.from)] = latest[class(key)].clone();
            }
        }
        plan.result = Some(latest[class(self.root)].take()?);
        if let Some(Operand::Step(result)) = plan.result {
            plan.steps.truncate(result as usize + 1);
        }
        Some(Improvement {
            plan,
            rules: self.refinements.iter().map(|refinement| refinement.rule).collect(),
            lost: SmallVec::new(),
        })
    }
}
