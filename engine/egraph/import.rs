//! Filling a graph with an instruction and those that it is computed from.

use smallvec::SmallVec;

use super::graph::{Graph, Note};
use super::index::Shapes;
use super::node::{Head, Key, Node};
use crate::matching::View;
use crate::spirv::{Id, Inst, Op};

/// How many values a graph starts with, at most. It bounds one instruction's operands too.
const MAX_VALUES: usize = 64;

/// The value behind copies and local variables. One that is marked as a thing of its own is not looked through.
pub fn source(view: &View, id: Id) -> Id {
    let mut last = id;
    for value in view.trace(id) {
        last = value;
        if view.module.marks(value).is_opaque() {
            break;
        }
    }
    last
}

/// Whether an instruction can be a node with children.
pub fn is_transparent(view: &View, inst: Inst) -> bool {
    let (module, op) = (&view.module, view.module.op(inst));
    (op.is_pure() || op == Op::ConstantComposite)
        && module.operands(inst).len() <= MAX_VALUES
        && !module.marks(module.result(inst)).is_opaque()
        && !module.is_handle(module.result_type(inst))
}

impl Graph<'_> {
    /// Adds a transparent instruction, and what is at most `depth` steps below it. `None` if one has no type.
    pub fn import(&mut self, root: Inst, depth: usize, shapes: &Shapes) -> Option<Key> {
        let (view, module) = (self.view, &self.view.module);
        // Breadth first, so that each value is opened if any path to it is short enough.
        let mut open: SmallVec<[(Inst, usize); 8]> = SmallVec::from_slice(&[(root, 0)]);
        let mut written: SmallVec<[(Id, Id); 16]> = SmallVec::new();
        let mut next = 0;
        while let Some(&(inst, level)) = open.get(next) {
            next += 1;
            for &id in view.split_operands(inst).0 {
                if written.iter().any(|it| it.0 == id) {
                    continue;
                }
                let source = source(view, id);
                written.push((id, source));
                let opens = |&below: &Inst| {
                    is_transparent(view, below)
                        && module.constant(source).is_none()
                        && open.iter().all(|it| it.0 != below)
                };
                if let Some(below) =
                    module.definition(source).filter(|_| level < depth && written.len() < MAX_VALUES).filter(opens)
                {
                    open.push((below, level + 1));
                }
            }
        }

        open.sort_unstable_by_key(|&(inst, _)| (inst == root, module.order(inst)));
        let mut keys: SmallVec<[(Id, Key); 16]> = SmallVec::new();
        for (inst, _) in open {
            let (id, (operands, literals)) = (module.result(inst), view.split_operands(inst));
            let mut node = Node {
                marks: module.marks(id),
                literals: literals.into(),
                ..Node::new(Head::Op(module.op(inst)), view.type_of(id)?)
            };
            for operand in operands {
                let source = written.iter().find(|it| it.0 == *operand)?.1;
                let key = keys.iter().find(|it| it.0 == source).map(|it| it.1).or_else(|| self.add_leaf(source))?;
                keys.push((source, key));
                node.children.push(key);
            }
            // The operands have been simplified already, so only what was turned down there is looked at again.
            let key = self.add(node, Note::default());
            self.notes[usize::from(key)].is_open |= inst == root || shapes.has_alternatives(id);
            keys.push((id, key));
        }
        for (id, source) in written {
            let (value, key) = (
                if module.op_of(source).is_constant() { source } else { id },
                keys.iter().find(|it| it.0 == source)?.1,
            );
            self.values.push((value, key));
        }
        keys.last().map(|root| root.1)
    }

    pub fn add_leaf(&mut self, id: Id) -> Option<Key> {
        let node = match self.view.module.constant(id) {
            Some(constant) => Node::of_constant(&constant),
            None => Node::new(Head::Leaf(id), self.view.type_of(id)?),
        };
        Some(self.add(node, Note::default()))
    }
}
