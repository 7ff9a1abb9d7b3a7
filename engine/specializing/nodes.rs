//! Instructions as nodes that name one another directly. A node is also the value that it gives.

use std::num::NonZeroU32;
use std::ops::Range;

use smallvec::SmallVec;

use crate::spirv::decorations::DecorationFlags;
use crate::spirv::{Inst, Numeric, Op};

/// Those of a template are the slots of its module. A variant's follow them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(NonZeroU32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operand {
    Node(NodeId),
    Literal(u32),
}

pub type Operands = SmallVec<[Operand; 8]>;

/// What may be done with an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purity {
    /// An equal one that dominates it may serve instead, and it may go if it is unused.
    Repeatable,
    /// It may go if it is unused.
    Disposable,
    Effectful,
}

#[derive(Clone)]
pub struct Node {
    pub op: Op,
    pub ty: Option<NodeId>,
    /// That of its type, or what it declares.
    pub numeric: Option<Numeric>,
    pub flags: DecorationFlags,
    pub purity: Purity,
    /// The node of the template whose name and decorations it has.
    pub origin: Option<NodeId>,
    /// The `OpLine` that holds for it.
    pub line: Option<NodeId>,
    /// Its place among the template's types or functions, or among the blocks of its function.
    pub index: u32,
    operands: Range<u32>,
}

#[derive(Default)]
pub struct Nodes {
    nodes: Vec<Node>,
    operands: Vec<Operand>,
}

impl NodeId {
    pub fn at(index: usize) -> NodeId {
        NodeId(NonZeroU32::new(index as u32).expect("slot zero holds no instruction"))
    }

    pub fn of(inst: Inst) -> NodeId {
        NodeId::at(inst.index())
    }

    pub fn index(self) -> usize {
        self.0.get() as usize
    }
}

impl Operand {
    pub fn node(self) -> Option<NodeId> {
        if let Operand::Node(node) = self { Some(node) } else { None }
    }

    pub fn literal(self) -> Option<u32> {
        if let Operand::Literal(word) = self { Some(word) } else { None }
    }
}

impl Node {
    /// With no type, and with effects.
    pub fn new(op: Op) -> Node {
        Node {
            op,
            ty: None,
            numeric: None,
            flags: DecorationFlags::empty(),
            purity: Purity::Effectful,
            origin: None,
            line: None,
            index: 0,
            operands: 0..0,
        }
    }
}

impl Nodes {
    pub fn with_capacity(nodes: usize) -> Nodes {
        Nodes { nodes: Vec::with_capacity(nodes), operands: Vec::with_capacity(2 * nodes) }
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn push(&mut self, node: Node, operands: &[Operand]) {
        let start = self.operands.len() as u32;
        self.operands.extend_from_slice(operands);
        self.nodes.push(Node { operands: start..self.operands.len() as u32, ..node });
    }

    #[inline]
    pub fn get(&self, index: usize) -> &Node {
        &self.nodes[index]
    }

    pub fn get_mut(&mut self, index: usize) -> &mut Node {
        &mut self.nodes[index]
    }

    #[inline]
    pub fn operands(&self, index: usize) -> &[Operand] {
        let Range { start, end } = self.nodes[index].operands;
        &self.operands[start as usize..end as usize]
    }

    pub fn operands_mut(&mut self, index: usize) -> &mut [Operand] {
        let Range { start, end } = self.nodes[index].operands;
        &mut self.operands[start as usize..end as usize]
    }
}
