//! Aggressive dead code elimination on residual code: all is dead but what an effect depends on, by value or by control.
//!
//! The invariant: a selection stays whole or goes whole, and a loop stays, since it may not end.

use rustc_hash::FxHashMap;

use super::graph::Graph;
use super::memory::PLACE;
use super::nodes::{NodeId, Operand, Operands, Purity};
use super::stack::with_stack;
use crate::spirv::Op;

/// What is left of a function that is an entry point.
pub struct Entry {
    pub function: NodeId,
    /// From its first label, with its variables.
    pub code: Vec<NodeId>,
}

/// Also gives the variables that have escaped. If there are any, the code is of no use.
pub fn finish(
    graph: &mut Graph,
    function: NodeId,
    variables: &[NodeId],
    code: &[NodeId],
) -> Option<(Entry, Vec<NodeId>)> {
    let (is_live, escaped) = liveness(graph, code);
    let first = graph.template.nodes.len();
    let all = code[..1].iter().chain(variables).chain(&code[1..]);
    let live = Vec::from_iter(all.copied().filter(|it| is_live[it.index() - first]));
    let code = if escaped.is_empty() { localise(graph, live)? } else { live };
    Some((Entry { function, code }, escaped))
}

/// For each node that the variant has made, whether it is needed.
fn liveness(graph: &Graph, code: &[NodeId]) -> (Vec<bool>, Vec<NodeId>) {
    let first = graph.template.nodes.len();
    // The merge instruction of the innermost construct around each node, and what each such needs to be whole.
    let (mut guards, mut members) = (vec![None; graph.len() - first], FxHashMap::<NodeId, Vec<NodeId>>::default());
    let (mut open, mut owners, mut pending) = (Vec::<NodeId>::new(), FxHashMap::default(), Vec::new());
    for &id in code {
        let (node, guard) = (graph.node(id), open.last().copied());
        guards[id.index() - first] = guard;
        if node.op.is_merge() {
            owners.extend(graph.used_by(id).map(|label| (label, id)));
            pending.extend((node.op == Op::LoopMerge).then_some(id));
            open.push(id);
        } else if node.op == Op::Label || node.op.is_branch() || node.op == Op::Unreachable {
            guard.map_or(&mut pending, |guard| members.entry(guard).or_default()).push(id);
            // A `break` or a `continue` belongs to the construct that it leaves, too.
            let left = graph.used_by(id).filter_map(|label| owners.get(&label)).filter(|&&it| Some(it) != guard);
            left.for_each(|&it| members.entry(it).or_default().push(id));
            open.pop_if(|merge| graph.operands(*merge)[0] == Operand::Node(id));
        } else if node.purity == Purity::Effectful {
            pending.push(id);
        }
    }
    let (mut is_live, mut escaped) = (vec![false; guards.len()], Vec::new());
    while let Some(id) = pending.pop() {
        let Some(index) = id.index().checked_sub(first).filter(|&it| !std::mem::replace(&mut is_live[it], true)) else {
            continue;
        };
        pending.extend(graph.operands(id).iter().filter_map(|it| it.node()).chain(guards[index]));
        match graph.op(id) {
            PLACE => escaped.extend(graph.node(id).origin),
            op if op.is_merge() => pending.extend(members.remove(&id).into_iter().flatten()),
            _ => {}
        }
    }
    (is_live, escaped)
}

/// Makes each handle again in the blocks that use it. `None` if one can't be, or if a phi has a type that none may.
fn localise(graph: &mut Graph, code: Vec<NodeId>) -> Option<Vec<NodeId>> {
    let (mut result, mut at_hand) = (Vec::with_capacity(code.len()), FxHashMap::default());
    for id in code {
        match graph.op(id) {
            Op::Label => at_hand.clear(),
            Op::Phi => graph.template.ty(graph.node(id).ty?).filter(|ty| ty.is_joinable).map(drop)?,
            _ => {
                fetch_handles(graph, id, &mut at_hand, &mut result)?;
                at_hand.extend(is_handle(graph, id).then_some((id, id)));
            }
        }
        result.push(id);
    }
    Some(result)
}

fn is_handle(graph: &Graph, id: NodeId) -> bool {
    let node = graph.node(id);
    let is_opaque = || node.ty.and_then(|ty| graph.template.ty(ty)).is_some_and(|ty| ty.is_handle);
    graph.is_made(id) && node.numeric.is_none() && !node.op.is_shared() && is_opaque()
}

/// Gives an instruction those copies of its handles that the block has, after adding any that it lacks.
fn fetch_handles(
    graph: &mut Graph,
    user: NodeId,
    at_hand: &mut FxHashMap<NodeId, NodeId>,
    code: &mut Vec<NodeId>,
) -> Option<()> {
    for index in 0..graph.operands(user).len() {
        let Some(handle) = graph.operands(user)[index].node().filter(|&it| is_handle(graph, it)) else { continue };
        if !at_hand.contains_key(&handle) {
            let node = Some(graph.node(handle).clone()).filter(|it| it.purity == Purity::Repeatable)?;
            let copy = graph.add(node, &Operands::from_slice(graph.operands(handle)));
            with_stack(|| fetch_handles(graph, copy, at_hand, code))?;
            at_hand.insert(handle, copy);
            code.push(copy);
        }
        graph.operands_mut(user)[index] = Operand::Node(at_hand[&handle]);
    }
    Some(())
}
