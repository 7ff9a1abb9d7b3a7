//! The nodes of the e-graph, and what is known of each class.

use std::hash::{Hash, Hasher};

use egg::{Analysis, DidMerge, EGraph, Language};
use smallvec::SmallVec;

use crate::analysis::Db;
use crate::semantics::known_bits::{self, KnownBits};
use crate::semantics::typing::Type;
use crate::semantics::{Folding, Operation};
use crate::spirv::decorations::DecorationFlags;
use crate::spirv::{Class, Constant, Id, Op};

/// A node, or the class that holds it.
pub type Key = egg::Id;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Node {
    pub head: Head,
    pub ty: Type,
    pub flags: DecorationFlags,
    pub children: SmallVec<[Key; 4]>,
    /// An instruction's literal operands, or the low and the high word of each lane of a constant.
    pub literals: SmallVec<[u32; 4]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Head {
    /// A value that the graph doesn't look into: which of them it is, and its opcode if it is constant or undefined.
    Leaf(u32, Option<Op>),
    /// A scalar or vector constant.
    Constant,
    Op(Op),
}

impl Node {
    pub fn new(head: Head, ty: Type) -> Node {
        Node { head, ty, flags: DecorationFlags::empty(), children: SmallVec::new(), literals: SmallVec::new() }
    }

    pub fn of_constant(constant: &Constant) -> Node {
        let literals = constant.lanes.iter().flat_map(|&lane| [lane as u32, (lane >> 32) as u32]).collect();
        Node { literals, ..Node::new(Head::Constant, Type::Numeric(constant.ty)) }
    }

    /// A value of the module, which is the `number`th that the graph doesn't look into. `None` if it has no type.
    pub fn of_leaf(db: &Db, id: Id, number: usize) -> Option<Node> {
        let op = Some(db.module.op_of(id)).filter(|&op| op == Op::Undef || op.is_constant());
        Some(match db.module.constant(id) {
            Some(constant) => Node::of_constant(&constant),
            None => Node::new(Head::Leaf(number as u32, op), db.type_of(id)?),
        })
    }

    pub fn constant(&self) -> Option<Constant> {
        let (Head::Constant, Type::Numeric(ty)) = (self.head, self.ty) else { return None };
        let lanes = self.literals.as_chunks().0.iter().map(|&[low, high]| u64::from(high) << 32 | u64::from(low));
        Some(Constant { ty, lanes: lanes.collect() })
    }
}

// egg copies and hashes each node several times, and the derived ways go item by item.
impl Clone for Node {
    fn clone(&self) -> Node {
        Node { children: SmallVec::from_slice(&self.children), literals: SmallVec::from_slice(&self.literals), ..*self }
    }
}

impl Hash for Node {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.head, self.ty).hash(hasher);
        self.children.iter().for_each(|child| child.hash(hasher));
        self.literals.iter().for_each(|&word| hasher.write_u32(word));
    }
}

impl Language for Node {
    /// The [`Index`](super::Index) finds nodes by opcode, so egg need not.
    type Discriminant = ();

    fn discriminant(&self) {}

    fn matches(&self, other: &Node) -> bool {
        (self.head, self.ty, self.flags, &self.literals, self.len())
            == (other.head, other.ty, other.flags, &other.literals, other.len())
    }

    fn children(&self) -> &[Key] {
        &self.children
    }

    fn children_mut(&mut self) -> &mut [Key] {
        &mut self.children
    }
}

#[derive(Debug)]
pub struct Facts {
    pub ty: Type,
    pub constant: Option<Constant>,
    pub bits: KnownBits,
}

pub struct Evaluator(pub Folding);

impl Analysis<Node> for Evaluator {
    type Data = Facts;

    fn make(graph: &mut EGraph<Node, Self>, node: &Node, _: Key) -> Facts {
        let (folding, operands) = (graph.analysis.0, || node.children.iter().map(|&child| &graph[child].data));
        let (mut constant, mut bits) = (None, KnownBits::default());
        match (node.head, node.ty) {
            (Head::Constant, _) => constant = node.constant(),
            (Head::Op(op), Type::Numeric(ty)) => {
                if operands().all(|facts| facts.constant.is_some()) {
                    let operands: SmallVec<[_; 3]> = operands().filter_map(|facts| facts.constant.clone()).collect();
                    constant = folding.of(&Operation { op, ty, operands: &operands, literals: &node.literals });
                }
                if ty.class == Class::Int {
                    let known = |facts: &Facts| Some(known_bits::Operand(facts.ty.numeric()?, facts.bits));
                    let known: Option<SmallVec<[_; 3]>> = operands().map(known).collect();
                    bits = known.map_or(bits, |known| known_bits::transfer(op, ty, &known, node.flags));
                }
            }
            _ => {}
        }
        Facts { ty: node.ty, bits: constant.as_ref().map_or(bits, KnownBits::of), constant }
    }

    fn merge(&mut self, ours: &mut Facts, theirs: Facts) -> DidMerge {
        let bits = ours.bits.both(theirs.bits);
        let learned = DidMerge(bits != ours.bits, bits != theirs.bits);
        ours.bits = bits;
        learned | egg::merge_option(&mut ours.constant, theirs.constant, |_, _| DidMerge(false, false))
    }
}
