//! The nodes of a variant beside those of its template, and what can be computed of them.
//!
//! The invariant: a constant is made once, so that equal constants are mostly one node.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::nodes::{Node, NodeId, Nodes, Operand, Operands, Purity};
use super::template::Template;
use crate::semantics::Operation;
use crate::spirv::constants::{Lanes, spell_scalar};
use crate::spirv::{Constant, Op};

/// How many insertions are looked through for a part.
const MAX_INSERTIONS: usize = 64;

pub struct Graph<'t> {
    pub template: &'t Template,
    made: Nodes,
    constants: FxHashMap<(Op, NodeId, Operands), NodeId>,
}

impl<'t> Graph<'t> {
    pub fn new(template: &'t Template) -> Graph<'t> {
        Graph { template, made: Nodes::with_capacity(1024), constants: FxHashMap::default() }
    }

    pub fn len(&self) -> usize {
        self.template.nodes.len() + self.made.len()
    }

    pub fn is_made(&self, id: NodeId) -> bool {
        id.index() >= self.template.nodes.len()
    }

    #[inline]
    fn home(&self, id: NodeId) -> (&Nodes, usize) {
        let own = id.index().checked_sub(self.template.nodes.len());
        own.map_or((&self.template.nodes, id.index()), |index| (&self.made, index))
    }

    #[inline]
    pub fn node(&self, id: NodeId) -> &Node {
        let (nodes, index) = self.home(id);
        nodes.get(index)
    }

    #[inline]
    pub fn op(&self, id: NodeId) -> Op {
        self.node(id).op
    }

    #[inline]
    pub fn operands(&self, id: NodeId) -> &[Operand] {
        let (nodes, index) = self.home(id);
        nodes.operands(index)
    }

    /// Its type and those of its operands that are nodes.
    pub fn used_by(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        self.operands(id).iter().filter_map(|it| it.node()).chain(self.node(id).ty)
    }

    pub fn node_mut(&mut self, made: NodeId) -> &mut Node {
        self.made.get_mut(made.index() - self.template.nodes.len())
    }

    pub fn operands_mut(&mut self, made: NodeId) -> &mut [Operand] {
        self.made.operands_mut(made.index() - self.template.nodes.len())
    }

    pub fn add(&mut self, node: Node, operands: &[Operand]) -> NodeId {
        self.made.push(node, operands);
        NodeId::at(self.len() - 1)
    }

    /// A node that only computes a value.
    pub fn value(&self, op: Op, ty: NodeId) -> Node {
        let mut node = Node::new(op);
        (node.ty, node.numeric, node.purity) = (Some(ty), self.node(ty).numeric, Purity::Repeatable);
        node
    }

    /// A constant or an `OpUndef`.
    pub fn declare(&mut self, op: Op, ty: NodeId, operands: &[Operand]) -> NodeId {
        let key = (op, ty, Operands::from_slice(operands));
        if let Some(&known) = self.template.constants.get(&key).or_else(|| self.constants.get(&key)) {
            return known;
        }
        let made = self.add(self.value(op, ty), operands);
        *self.constants.entry(key).or_insert(made)
    }

    pub fn declare_constant(&mut self, ty: NodeId, constant: &Constant) -> Option<NodeId> {
        let scalar = |graph: &mut Graph, ty, bits| {
            let (op, words) = spell_scalar(constant.ty.scalar(), bits);
            graph.declare(op, ty, &Operands::from_iter(words.into_iter().map(Operand::Literal)))
        };
        if let [bits] = constant.lanes[..] {
            return Some(scalar(self, ty, bits));
        }
        let lane = self.template.operand(ty, 0)?;
        let lanes = Operands::from_iter(constant.lanes.iter().map(|&bits| Operand::Node(scalar(self, lane, bits))));
        Some(self.declare(Op::ConstantComposite, ty, &lanes))
    }

    #[inline]
    pub fn scalar(&self, id: NodeId) -> Option<u64> {
        let node = self.node(id);
        let bits = match (node.op, self.operands(id)) {
            (Op::ConstantTrue, _) => 1,
            (Op::ConstantFalse | Op::ConstantNull, _) => 0,
            (Op::Constant, [low]) => low.literal()?.into(),
            (Op::Constant, [low, high]) => u64::from(high.literal()?) << 32 | u64::from(low.literal()?),
            _ => return None,
        };
        node.numeric.filter(|ty| ty.lanes == 1).map(|ty| bits & ty.mask())
    }

    pub fn constant(&self, id: NodeId) -> Option<Constant> {
        let ty = self.node(id).numeric?;
        let lanes: Lanes = match (self.op(id), self.operands(id)) {
            (Op::ConstantComposite, lanes) => lanes.iter().map(|it| self.scalar(it.node()?)).collect::<Option<_>>()?,
            (Op::ConstantCompositeReplicateEXT, [lane]) => {
                return Some(Constant::splat(ty, self.scalar(lane.node()?)?));
            }
            (Op::ConstantNull, _) => return Some(Constant::splat(ty, 0)),
            _ => Lanes::from_buf_and_len([self.scalar(id)?; 4], 1),
        };
        (lanes.len() == usize::from(ty.lanes)).then_some(Constant { ty, lanes })
    }

    pub fn is_constant(&self, operand: Operand) -> bool {
        operand.node().is_none_or(|id| self.op(id).is_constant())
    }

    /// What `compute` makes of an instruction on constant scalars and vectors.
    pub fn compute(
        &mut self,
        (op, ty): (Op, NodeId),
        operands: &[Operand],
        compute: impl FnOnce(&Operation) -> Option<Constant>,
    ) -> Option<NodeId> {
        let (mut constants, mut literals) = (SmallVec::<[Constant; 3]>::new(), SmallVec::<[u32; 4]>::new());
        for &operand in operands {
            match operand {
                Operand::Node(id) => constants.push(self.constant(id)?),
                Operand::Literal(word) => literals.push(word),
            }
        }
        let result = compute(&Operation { op, ty: self.node(ty).numeric?, operands: &constants, literals: &literals })?;
        self.declare_constant(ty, &result)
    }

    /// A node that gives what a pure instruction would, if constants decide that.
    pub fn fold(&mut self, op: Op, ty: NodeId, operands: &[Operand]) -> Option<NodeId> {
        let is_all = |id: Operand, bits: i128| {
            let constant = self.is_constant(id).then(|| self.constant(id.node()?)).flatten();
            constant.is_some_and(|it| it.lanes.iter().all(|&lane| lane == bits as u64 & it.ty.mask()))
        };
        match (op, operands) {
            (Op::CopyObject, [only]) => return only.node(),
            (Op::Select, &[condition, yes, _]) if is_all(condition, 1) => return yes.node(),
            (Op::Select, &[condition, _, no]) if is_all(condition, 0) => return no.node(),
            _ if !self.template.ty(ty)?.is_first_class => return None,
            _ => {}
        }
        if let Some(bits) = op.deciding_bits().filter(|&bits| operands.iter().any(|&it| is_all(it, bits))) {
            let numeric = self.node(ty).numeric?;
            return self.declare_constant(ty, &Constant::splat(numeric, bits as u64 & numeric.mask()));
        }
        operands.iter().all(|&it| self.is_constant(it)).then_some(())?;
        if op == Op::CompositeConstruct && self.template.ty(ty)?.part_count == Some(operands.len() as u32) {
            return Some(self.declare(Op::ConstantComposite, ty, operands));
        }
        let folding = self.template.folding;
        self.compute((op, ty), operands, |operation| folding.of(operation).or_else(|| folding.quotient(operation)))
    }

    /// The node that is a part of a composite, if there is one.
    pub fn part(&mut self, mut whole: NodeId, index: u32) -> Option<NodeId> {
        for _ in 0..MAX_INSERTIONS {
            let Node { op, ty, flags, .. } = *self.node(whole);
            let (part_type, count) = (self.template.part_type(ty?, index)?, self.template.ty(ty?)?.part_count?);
            match (op, self.operands(whole)) {
                _ if flags.is_opaque() && !op.is_constant() => break,
                (Op::ConstantComposite | Op::CompositeConstruct, parts) if parts.len() == count as usize => {
                    return parts[index as usize].node();
                }
                (Op::ConstantCompositeReplicateEXT, [part]) => return part.node(),
                (Op::ConstantNull | Op::Undef, _) => return Some(self.declare(op, part_type, &[])),
                (Op::CompositeInsert, &[part, _, Operand::Literal(at)]) if at == index => return part.node(),
                (Op::CompositeInsert, &[_, base, Operand::Literal(at), ..]) if at != index => whole = base.node()?,
                _ => break,
            }
        }
        None
    }
}
