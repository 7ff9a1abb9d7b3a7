//! Reading what a graph starts with: an instruction and those that it is computed from.

use smallvec::SmallVec;

use super::node::{Head, Key, Node};
use crate::analysis::{Db, invariance, values};
use crate::spirv::{Id, Inst, Op};

/// How many values a graph starts with, at most. It bounds one instruction's operands too.
const MAX_VALUES: usize = 64;

/// The value behind copies and local variables. One that is marked as a thing of its own is not looked through.
pub fn source(db: &Db, id: Id) -> Id {
    let mut last = id;
    for value in values::trace(db, id) {
        last = value;
        if db.module.flags(value).is_opaque() {
            break;
        }
    }
    last
}

/// Whether an instruction can be a node with children.
pub fn is_transparent(db: &Db, inst: Inst) -> bool {
    let (module, op) = (&db.module, db.module.op(inst));
    let Some(id) = module.result(inst) else { return false };
    (op.is_pure() || op == Op::ConstantComposite)
        && module.operands(inst).len() <= MAX_VALUES
        && !module.flags(id).is_opaque()
        && db.module.inputs(inst).iter().chain([&id]).all(|&value| module.is_regular(module.type_of(value)))
        && !(invariance::feeds_invariant(db, id) && op.computes_with_floats())
}

/// The ids of a graph's values.
pub type Ids = SmallVec<[Id; 16]>;

#[derive(Default, PartialEq, Eq, Hash)]
pub struct Seed {
    /// Each comes after its children, and the root is last. With whether rules are tried on it.
    pub nodes: Vec<(Node, bool)>,
    /// The nodes that are values of the module.
    pub values: SmallVec<[Key; 8]>,
}

impl Seed {
    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    /// Whether it has only scalars and vectors, whose types are the same in every module.
    pub fn is_numeric(&self) -> bool {
        self.nodes.iter().all(|(node, _)| node.ty.numeric().is_some())
    }

    /// A transparent instruction and what is at most `depth` steps below it, with the ids of the values. `None` if one
    /// has no type.
    pub fn of(db: &Db, root: Inst, depth: usize, has_alternatives: impl Fn(Id) -> bool) -> Option<(Seed, Ids)> {
        let module = &db.module;
        // Breadth first, so that each value is opened if any path to it is short enough.
        let mut open: SmallVec<[(Inst, usize); 8]> = SmallVec::from_slice(&[(root, 0)]);
        let mut written: SmallVec<[(Id, Id); 16]> = SmallVec::new();
        let mut next = 0;
        while let Some(&(inst, level)) = open.get(next) {
            next += 1;
            for &id in db.module.inputs(inst) {
                if written.iter().any(|&(own, _)| own == id) {
                    continue;
                }
                let source = source(db, id);
                written.push((id, source));
                let opens = |&below: &Inst| {
                    is_transparent(db, below)
                        && module.constant(source).is_none()
                        && open.iter().all(|&(own, _)| own != below)
                };
                if let Some(below) =
                    module.definition(source).filter(|_| level < depth && written.len() < MAX_VALUES).filter(opens)
                {
                    open.push((below, level + 1));
                }
            }
        }

        open.sort_unstable_by_key(|&(inst, _)| (inst == root, module.order(inst)));
        let mut nodes = Vec::with_capacity(written.len() + 1);
        // The id of each node.
        let mut held: SmallVec<[Id; 16]> = SmallVec::new();
        for (inst, _) in open {
            let (id, (operands, literals)) = (module.result(inst)?, db.module.split_operands(inst));
            let mut node = Node {
                flags: module.flags(id),
                literals: literals.into(),
                ..Node::new(Head::Op(module.op(inst)), db.type_of(id)?)
            };
            for operand in operands {
                let &(_, source) = written.iter().find(|(own, _)| own == operand)?;
                let known = held.iter().position(|&it| it == source);
                node.children.push(known.unwrap_or(nodes.len()).into());
                if known.is_none() {
                    nodes.push((Node::of_leaf(db, source, nodes.len())?, false));
                    held.push(source);
                }
            }
            // The operands have been simplified already, so only what was turned down there is looked at again.
            nodes.push((node, inst == root || has_alternatives(id)));
            held.push(id);
        }
        let place = |&(_, source): &(Id, Id)| held.iter().position(|&it| it == source).map(Key::from);
        let ids = written.iter().map(|&(id, source)| if module.op_of(source).is_constant() { source } else { id });
        Some((Seed { nodes, values: written.iter().map(place).collect::<Option<_>>()? }, ids.collect()))
    }
}
