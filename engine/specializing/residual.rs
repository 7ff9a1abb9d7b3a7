//! The residual code of an entry point, as it is emitted.
//!
//! Instructions are numbered by value as they come. The invariant: each node in scope dominates the end of the code.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::graph::Graph;
use super::nodes::{Node, NodeId, Operand, Operands, Purity};
use crate::spirv::{Constant, Numeric, Op};

pub struct Residual<'g, 't> {
    pub graph: &'g mut Graph<'t>,
    /// In order. A phi names the branches that lead to it, since blocks may yet be cut.
    pub code: Vec<NodeId>,
    /// An estimate of how much of it will stay.
    pub size: usize,
    /// The `OpLine` for what comes next.
    pub line: Option<NodeId>,
    computed: HashTable<(u64, NodeId)>,
    /// The same entries, from the oldest.
    scope: Vec<(u64, NodeId)>,
}

/// A state to go back to.
#[derive(Clone, Copy)]
pub struct Mark {
    pub position: usize,
    pub size: usize,
    first_node: usize,
}

impl<'g, 't> Residual<'g, 't> {
    pub fn new(graph: &'g mut Graph<'t>) -> Residual<'g, 't> {
        let (code, scope) = (Vec::with_capacity(512), Vec::with_capacity(256));
        Residual { graph, code, size: 0, line: None, computed: HashTable::with_capacity(256), scope }
    }

    pub fn mark(&self) -> Mark {
        Mark { position: self.code.len(), size: self.size, first_node: self.graph.len() }
    }

    /// Takes out the code since then.
    pub fn rewind(&mut self, mark: Mark) -> Vec<NodeId> {
        self.forget_from(mark.first_node);
        self.size = mark.size;
        self.code.split_off(mark.position)
    }

    /// Puts the nodes from this index on out of scope.
    pub fn forget_from(&mut self, first_node: usize) {
        while let Some(entry) = self.scope.pop_if(|(_, node)| node.index() >= first_node) {
            _ = self.computed.find_entry(entry.0, |&it| it == entry).map(|found| found.remove());
        }
    }

    pub fn new_label(&mut self) -> NodeId {
        self.graph.add(Node::new(Op::Label), &[])
    }

    /// Adds an instruction as it is.
    pub fn push(&mut self, mut node: Node, operands: &[Operand]) -> NodeId {
        node.line = self.line;
        self.size +=
            usize::from(!matches!(node.op, Op::Branch | Op::Phi | Op::CompositeExtract | Op::CompositeConstruct));
        let id = self.graph.add(node, operands);
        self.code.push(id);
        id
    }

    pub fn branch(&mut self, label: NodeId) -> NodeId {
        self.push(Node::new(Op::Branch), &[Operand::Node(label)])
    }

    /// Gives the value of an instruction, which is added unless that is known.
    pub fn emit(&mut self, node: Node, operands: &[Operand]) -> NodeId {
        let (Purity::Repeatable, Some(ty)) = (node.purity, node.ty) else { return self.push(node, operands) };
        if node.op.is_pure()
            && !node.flags.is_opaque()
            && let Some(known) = self.graph.fold(node.op, ty, operands)
        {
            return known;
        }
        let (graph, hash) = (&*self.graph, FxBuildHasher.hash_one((node.op, ty, operands)));
        let is_alike = |&(_, id): &(u64, NodeId)| {
            let other = graph.node(id);
            (other.op, other.ty, other.flags) == (node.op, node.ty, node.flags) && graph.operands(id) == operands
        };
        if let Some(&(_, earlier)) = self.computed.find(hash, is_alike) {
            return earlier;
        }
        let id = self.push(node, operands);
        self.computed.insert_unique(hash, (hash, id), |&(hash, _)| hash);
        self.scope.push((hash, id));
        id
    }

    /// The part of a composite that some indices lead to.
    pub fn extract(&mut self, mut whole: NodeId, mut path: &[Operand], node: Node) -> NodeId {
        while let Some(part) = path.first().and_then(|index| self.graph.part(whole, index.literal()?)) {
            (whole, path) = (part, &path[1..]);
        }
        if path.is_empty() {
            return whole;
        }
        let mut operands = match self.graph.node(whole) {
            Node { op: Op::CompositeExtract, flags, .. } if flags.is_empty() => self.graph.operands(whole).into(),
            _ => Operands::from_slice(&[Operand::Node(whole)]),
        };
        operands.extend_from_slice(path);
        self.emit(node, &operands)
    }

    /// A struct or an array of these parts. If they all come from one, it is that.
    pub fn construct(&mut self, ty: NodeId, parts: &[Operand]) -> NodeId {
        let (graph, template) = (&*self.graph, self.graph.template);
        let source = |(index, part): (u32, &Operand)| {
            let part =
                part.node().filter(|&it| graph.op(it) == Op::CompositeExtract && graph.node(it).flags.is_empty())?;
            graph.operands(part).strip_suffix(&[Operand::Literal(index)])
        };
        let mut sources = (0..).zip(parts).map(source);
        if let Some(common @ [Operand::Node(whole), path @ ..]) = sources.next().flatten()
            && sources.all(|it| it == Some(common))
            && graph
                .node(*whole)
                .ty
                .and_then(|ty| path.iter().try_fold(ty, |ty, at| template.part_type(ty, at.literal()?)))
                == Some(ty)
        {
            return self.extract(*whole, &Operands::from_slice(path), self.graph.value(Op::CompositeExtract, ty));
        }
        self.emit(self.graph.value(Op::CompositeConstruct, ty), parts)
    }

    /// Makes the code from a position on a construct that is always entered, so that it may be left for `end`.
    pub fn enclose(&mut self, position: usize, end: NodeId, is_switch: bool) -> Option<()> {
        use Operand::{Literal, Node as Of};
        let selector = if is_switch { Constant::splat(Numeric::U32, 0) } else { Constant::splat(Numeric::BOOL, 1) };
        let (ty, start) = (self.graph.template.selector_types[usize::from(is_switch)], self.new_label());
        let selector = Of(self.graph.declare_constant(ty, &selector)?);
        let mut head = vec![self.graph.add(Node::new(Op::SelectionMerge), &[Of(end), Literal(0)])];
        if is_switch {
            head.push(self.graph.add(Node::new(Op::Switch), &[selector, Of(start)]));
        } else {
            // An edge straight to the end would keep the values within from dominating it.
            let never = self.new_label();
            let branch = self.graph.add(Node::new(Op::BranchConditional), &[selector, Of(start), Of(never)]);
            head.extend([branch, never, self.graph.add(Node::new(Op::Unreachable), &[])]);
        }
        self.code.splice(position..position, head.into_iter().chain([start]));
        self.size += 2;
        Some(())
    }
}
