//! The partial evaluator: it walks the blocks that can be reached, in structured order, and emits what it can't compute.
//!
//! Throughout, `None` says that an attempt has failed: the control flow has a shape that can't be kept, or a budget has
//! ended.

mod loops;

use std::collections::BTreeMap;

use enumerants::StorageClass;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::dead_code::{self, Entry};
use super::freezing::Frozen;
use super::frontier::{Frontier, Rank, Role, Target};
use super::memory::{Cell, Edge, Memory, PLACE};
use super::nodes::{Node, NodeId, Operand, Operands, Purity};
use super::residual::Residual;
use super::stack::with_stack;
use super::template::{Block, Function, Template};
use crate::analysis::effects::is_plain_access;
use crate::spirv::Op;
use crate::spirv::decorations::DecorationFlags;

/// How many of a block's phis are searched for one.
const MAX_PHIS: usize = 64;
/// Copying so many cells counts as one instruction of work.
const CELLS_PER_STEP: usize = 32;

/// The code of each function that is an entry point.
pub fn evaluate(frozen: &mut Frozen) -> Option<Vec<Entry>> {
    let template = Some(frozen.graph.template).filter(|it| it.is_evaluable)?;
    // Calls within calls can double the code at each level.
    let (mut fuel, most) = ((1 << 20) + 64 * template.nodes.len(), (1 << 14) + 8 * template.nodes.len());
    let entry_points = template.globals.iter().filter(|&&it| template.node(it).op == Op::EntryPoint);
    let (mut entries, mut seen) = (Vec::new(), FxHashSet::default());
    for start in entry_points.map(|&it| template.operand(it, 1)).filter(|&it| seen.insert(it)) {
        let (function, mut in_memory) = (template.function(start?)?, FxHashSet::default());
        entries.push(loop {
            let mut evaluator = Evaluator {
                template,
                code: Residual::new(&mut frozen.graph),
                values: &mut frozen.values,
                memory: Memory::default(),
                in_memory: &in_memory,
                variables: Vec::new(),
                site: Site::default(),
                contexts: FxHashMap::default(),
                loops: FxHashMap::default(),
                fuel: &mut fuel,
                most,
            };
            evaluator.entry(function)?;
            let Evaluator { code: Residual { code, .. }, variables, .. } = evaluator;
            let (entry, escaped) = dead_code::finish(&mut frozen.graph, function.start, &variables, &code)?;
            fuel = fuel.checked_sub(frozen.graph.len() / CELLS_PER_STEP)?;
            if escaped.is_empty() {
                break entry;
            }
            // Only an invalid module can use a variable that is in memory as a place.
            escaped.into_iter().map(|variable| in_memory.insert(variable)).filter(|&is_new| is_new).last()?;
        });
    }
    Some(entries)
}

struct Evaluator<'e, 't> {
    template: &'t Template,
    code: Residual<'e, 't>,
    /// What stands for each node of the template. No function is entered twice at once, so one table serves all.
    values: &'e mut Vec<NodeId>,
    memory: Memory,
    /// The variables of the template that have escaped, and those of the residual code.
    in_memory: &'e FxHashSet<NodeId>,
    variables: Vec<NodeId>,
    site: Site,
    /// A number for each chain of calls, by that of the caller and the call.
    contexts: FxHashMap<(usize, NodeId), usize>,
    /// By context and header. Without this, a nest of loops would take exponential time.
    loops: FxHashMap<(usize, NodeId), KnownLoop>,
    fuel: &'e mut usize,
    /// The size at which the attempt at hand fails.
    most: usize,
}

/// Where the evaluation is.
#[derive(Clone, Copy, Default)]
struct Site {
    context: usize,
    depth: usize,
    /// In the continue construct of a residual loop, which can't be left but by its end.
    continues: bool,
}

#[derive(Default)]
struct KnownLoop {
    stays_rolled: bool,
    /// The cells that need a phi, each with its type.
    varying: BTreeMap<usize, NodeId>,
}

/// No valid module nests its calls deeper, since none may recurse.
fn is_too_deep(site: Site, template: &Template) -> bool {
    site.depth > template.functions.len()
}

impl<'t> Evaluator<'_, 't> {
    fn spend(&mut self, steps: usize) -> Option<()> {
        let left = self.fuel.checked_sub(steps + 1);
        *self.fuel = left.unwrap_or(0);
        (left.is_some() && self.code.size <= self.most).then_some(())
    }

    /// The operands of an instruction of the template, as the residual code has them.
    #[inline]
    fn operands(&self, id: NodeId) -> Operands {
        let mut operands = Operands::new();
        for &operand in self.template.operands(id) {
            operands.push(operand.node().map_or(operand, |node| Operand::Node(self.values[node.index()])));
        }
        operands
    }

    fn entry(&mut self, function: &'t Function) -> Option<()> {
        let first = self.code.new_label();
        self.code.code.push(first);
        for &variable in &self.template.privates {
            self.values[variable.index()] = self.hold(variable).unwrap_or(variable);
        }
        self.body(function, &mut Frontier::default()).filter(|()| function.parameters.is_empty())
    }

    fn body(&mut self, function: &'t Function, frontier: &mut Frontier) -> Option<()> {
        self.block(function, function.blocks.first()?, frontier)?;
        self.walk(function, frontier, Rank::EXIT)
    }

    /// Gives the place of a variable that can be held as values.
    fn hold(&mut self, variable: NodeId) -> Option<NodeId> {
        let (template, node) = (self.template, self.template.node(variable));
        let ty = template.operand(node.ty?, 1).filter(|_| template.node(variable).op == Op::Variable)?;
        let is_steady = !node.flags.is_opaque() && (!template.has_volatile || template.node(ty).numeric.is_some());
        (is_steady && template.ty(ty)?.cells > 0 && !self.in_memory.contains(&variable)).then_some(())?;
        let place = self.memory.allocate(&mut self.code, variable, ty)?;
        if let Some(first) = template.operand(variable, 1) {
            self.memory.store(&mut self.code, place, self.values[first.index()])?;
        }
        Some(place)
    }

    /// False if nothing after it can be reached.
    fn instruction(&mut self, id: NodeId) -> Option<bool> {
        let (node, written) = (self.template.node(id), self.template.operands(id));
        let value_at = |index: usize| Some(self.values[written.get(index)?.node()?.index()]);
        let place = value_at(0).filter(|&it| self.code.graph.op(it) == PLACE);
        let is_plain = |mask: usize| is_plain_access(written.get(mask).and_then(|it| it.literal()).as_slice());
        // These are most of what a compiler writes.
        match (node.op, place) {
            (Op::Load, Some(place)) if is_plain(1) => {
                let value = self.memory.load(&mut self.code, place)?;
                self.values[id.index()] = self.as_result(id, value);
                return Some(true);
            }
            (Op::Store, Some(place)) if is_plain(2) => {
                let value = value_at(1)?;
                return self.memory.store(&mut self.code, place, value).map(|()| true);
            }
            _ => {}
        }
        let operands = self.operands(id);
        let value = match (node.op, &operands[..], place) {
            (op, [_, indices @ ..], Some(base))
                if op.is_access_chain()
                    && let Some(part) = Memory::chain(&mut self.code, base, indices) =>
            {
                part
            }
            (Op::Variable, ..) => self.hold(id).unwrap_or_else(|| self.variable(node, &operands)),
            (Op::FunctionCall, [callee, arguments @ ..], _) => return self.call(id, callee.node()?, arguments),
            (Op::CompositeExtract, [whole, path @ ..], _) if !node.flags.is_opaque() => {
                self.code.extract(whole.node()?, path, node.clone())
            }
            (Op::Undef, ..) => self.code.graph.declare(Op::Undef, node.ty?, &[]),
            (Op::Line | Op::NoLine | Op::Nop, ..) => {
                self.code.line = Some(id).filter(|_| node.op == Op::Line);
                id
            }
            (Op::UntypedVariableKHR, ..) => return None,
            _ => self.code.emit(node.clone(), &operands),
        };
        self.values[id.index()] = value;
        Some(true)
    }

    /// It will stand at the start of the entry point, but must get its first value each time that it comes to life.
    fn variable(&mut self, node: &Node, operands: &[Operand]) -> NodeId {
        let variable = self.code.graph.add(node.clone(), &[Operand::Literal(StorageClass::Function as u32)]);
        self.variables.push(variable);
        operands.get(1).inspect(|&&first| _ = self.code.push(Node::new(Op::Store), &[Operand::Node(variable), first]));
        variable
    }

    /// What stands for an instruction that passes a value on. A decoration such as `NonUniform` takes a copy.
    fn as_result(&mut self, id: NodeId, value: NodeId) -> NodeId {
        let original = self.template.node(id);
        if !original.flags.is_opaque() {
            return value;
        }
        let mut copy = original.clone();
        (copy.op, copy.purity) = (Op::CopyObject, Purity::Disposable);
        self.code.push(copy, &[Operand::Node(value)])
    }

    fn call(&mut self, call: NodeId, callee: NodeId, arguments: &[Operand]) -> Option<bool> {
        let (function, site, line) = (self.template.function(callee)?, self.site, self.code.line);
        (arguments.len() == function.parameters.len() && !is_too_deep(site, self.template)).then_some(())?;
        for (parameter, argument) in function.parameters.iter().zip(arguments) {
            self.values[parameter.index()] = argument.node()?;
        }
        let (number, first_cell) = (self.contexts.len() + 1, self.memory.cells.len());
        let context = *self.contexts.entry((site.context, call)).or_insert(number);
        self.site = Site { context, depth: site.depth + 1, ..site };

        let (mut frontier, position) = (Frontier::default(), self.code.code.len());
        frontier.expect(Rank::EXIT, self.code.new_label(), Role::Latent { position, is_switch: true })?;
        with_stack(|| self.body(function, &mut frontier))?;
        let (mut exit, ty) = (frontier.take(Rank::EXIT)?, self.template.node(call).ty?);
        let has_value = self.template.node(ty).op != Op::TypeVoid;
        let kept = if has_value { self.template.ty(ty)?.cells.max(1) as usize } else { 0 };
        for Edge { cells, .. } in &mut exit.edges {
            let end = cells.len().checked_sub(kept).filter(|&end| end >= first_cell)?;
            cells.drain(first_cell..end);
        }
        self.memory.free(first_cell);
        let returns = self.enter(exit)?;
        (self.site, self.code.line) = (site, line);
        if returns && has_value {
            let value = self.memory.pop(&mut self.code, ty)?;
            self.values[call.index()] = self.as_result(call, value);
        }
        Some(returns)
    }

    /// Evaluates the blocks of the frontier, and those that they lead to, up to a rank.
    fn walk(&mut self, function: &'t Function, frontier: &mut Frontier, end: Rank) -> Option<()> {
        while let Some(target) = frontier.next_before(end) {
            let (block, is_named) = (function.blocks.get(target.rank.block())?, target.role == Role::Named);
            if self.enter(target)? {
                self.block(function, block, frontier)?;
            } else if is_named {
                self.end(Node::new(Op::Unreachable), &[])?;
            }
        }
        Some(())
    }

    /// Starts a block, or goes on with the last if only that leads there. False if nothing does.
    fn enter(&mut self, Target { label, role, edges, .. }: Target) -> Option<bool> {
        let is_last =
            |edge: &Edge| self.code.code.last() == Some(&edge.branch) && self.code.graph.op(edge.branch) == Op::Branch;
        match (role, &edges[..]) {
            (Role::Named, []) => self.code.code.push(label),
            (_, []) => {}
            (_, [only]) if role != Role::Named && is_last(only) => _ = self.code.code.pop(),
            (Role::Unrolled, _) => return None,
            (_, [first, ..]) => {
                if let Role::Latent { position, is_switch } = role {
                    (is_switch || !self.site.continues).then_some(())?;
                    self.code.enclose(position, label, is_switch)?;
                }
                self.code.forget_from(first.branch.index());
                self.code.code.push(label);
            }
        }
        if edges.is_empty() { Some(false) } else { self.memory.join(&mut self.code, edges).map(|()| true) }
    }

    /// Ends a block with a terminator that leads to no other.
    fn end(&mut self, node: Node, operands: &[Operand]) -> Option<()> {
        (!self.site.continues).then(|| _ = self.code.push(node, operands))
    }

    fn block(&mut self, function: &'t Function, block: &'t Block, frontier: &mut Frontier) -> Option<()> {
        let Some(merge) = block.merge.filter(|&it| self.template.node(it).op == Op::LoopMerge) else {
            return self.straight_line(function, block, frontier);
        };
        self.loop_at(function, block, merge, frontier)
    }

    fn rank(&self, function: &Function, label: NodeId) -> Option<Rank> {
        let index = self.code.graph.node(label).index;
        (function.blocks.get(index as usize)?.label == label).then(|| Rank::of(index))
    }

    /// Evaluates a block from its phis to its terminator.
    fn straight_line(&mut self, function: &'t Function, block: &'t Block, frontier: &mut Frontier) -> Option<()> {
        self.spend(block.body.len())?;
        self.code.line = None;
        for &phi in block.phis.iter().rev() {
            let original = self.template.node(phi);
            let value = self.memory.pop(&mut self.code, original.ty?)?;
            if original.flags == DecorationFlags::RELAXED
                && self.code.graph.op(value) == Op::Phi
                && self.is_at_hand(value)
            {
                let node = self.code.graph.node_mut(value);
                (node.origin, node.flags) = (original.origin, original.flags);
            }
            self.values[phi.index()] = self.as_result(phi, value);
        }
        for &id in &self.template.code[block.body.clone()] {
            if !self.instruction(id)? {
                return Some(());
            }
        }
        let (node, operands) = (self.template.node(block.terminator), self.operands(block.terminator));
        match node.op {
            Op::Return | Op::ReturnValue if self.site.depth > 0 => {
                let (mut cells, ty) = (std::mem::take(&mut self.memory.cells), self.template.node(function.start).ty?);
                operands.iter().try_for_each(|value| Memory::push(&mut cells, &mut self.code, ty, value.node()?))?;
                let exit = Some(frontier.target(Rank::EXIT, &mut self.code)).filter(|it| it.role != Role::Plain)?;
                exit.edges.push(Edge { branch: self.code.branch(exit.label), cells });
                Some(())
            }
            op if op.is_branch() => self.branch(function, block, operands, frontier),
            _ => self.end(node.clone(), &operands),
        }
    }

    /// Whether a phi was made for the block that has just been entered.
    fn is_at_hand(&self, phi: NodeId) -> bool {
        let head = self.code.code.iter().rev().take_while(|&&it| self.code.graph.op(it) == Op::Phi);
        head.take(MAX_PHIS).any(|&it| it == phi)
    }

    /// The one block that a branch can lead to.
    fn decide(&self, op: Op, operands: &[Operand]) -> Option<NodeId> {
        let graph = &self.code.graph;
        match (op, operands) {
            (Op::Branch, [only]) | (Op::Switch, [_, only]) => only.node(),
            (Op::BranchConditional, [_, yes, no, ..]) if yes == no => yes.node(),
            (Op::BranchConditional, [condition, yes, no, ..]) => {
                if graph.scalar(condition.node()?)? != 0 {
                    yes.node()
                } else {
                    no.node()
                }
            }
            (Op::Switch, [selector, default, cases @ ..]) => {
                let (bits, ty) = (graph.scalar(selector.node()?)?, graph.node(selector.node()?).numeric?);
                let value = |case: &[Operand]| {
                    case.iter().rev().filter_map(|it| it.literal()).fold(0, |high, low| high << 32 | u64::from(low))
                };
                let mut cases = cases.chunks_exact(1 + usize::from(ty.width.div_ceil(32)));
                cases.find(|case| value(case) & ty.mask() == bits).map_or(default, |case| &case[case.len() - 1]).node()
            }
            _ => None,
        }
    }

    fn branch(
        &mut self,
        function: &'t Function,
        block: &'t Block,
        mut operands: Operands,
        frontier: &mut Frontier,
    ) -> Option<()> {
        let (template, mut node) = (self.template, self.template.node(block.terminator).clone());
        let (own, is_switch) = (self.rank(function, block.label)?, node.op == Op::Switch);
        // A residual loop must keep its back edge, even if that is never taken.
        let is_back = |it: &Operand| it.node().and_then(|label| self.rank(function, label)).is_some_and(|it| it <= own);
        let keeps_all = self.site.continues && operands.iter().any(is_back);
        let decided = self.decide(node.op, &operands).filter(|&it| !keeps_all || is_back(&Operand::Node(it)));
        if let Some(only) = decided {
            (node, operands) = (Node::new(Op::Branch), Operands::from_slice(&[Operand::Node(only)]));
        }
        let merge = block.merge.filter(|&it| template.node(it).op == Op::SelectionMerge);
        if let Some(merge) = merge {
            let (rank, label) = (self.rank(function, template.operand(merge, 0)?)?, self.code.new_label());
            let latent = Role::Latent { position: self.code.code.len(), is_switch };
            frontier
                .expect(rank, label, if decided.is_some() { latent } else { Role::Named })
                .filter(|()| rank > own)?;
        }

        let (mut edges, mut leaves) = (SmallVec::<[(Rank, Vec<Cell>); 2]>::new(), false);
        for operand in operands.iter_mut().skip(usize::from(decided.is_none())) {
            let Operand::Node(label) = operand else { continue };
            let rank = self.rank(function, *label)?;
            let target = frontier.target(rank, &mut self.code);
            (target.rank > own && (decided.is_some() || target.role != Role::Unrolled)).then_some(())?;
            (*label, leaves) = (target.label, leaves || target.role != Role::Plain);
            if edges.iter().all(|&(other, _)| other != rank) {
                self.spend(if decided.is_some() {
                    0
                } else {
                    edges.len().max(self.memory.cells.len()) / CELLS_PER_STEP
                })?;
                let cells =
                    if decided.is_some() { std::mem::take(&mut self.memory.cells) } else { self.memory.cells.clone() };
                edges.push((rank, self.with_phis(cells, block, &function.blocks[rank.block()])?));
            }
        }
        match merge.filter(|_| decided.is_none()) {
            Some(merge) => {
                let mut operands = Operands::from_slice(template.operands(merge));
                let rank = self.rank(function, operands[0].node()?)?;
                operands[0] = Operand::Node(frontier.target(rank, &mut self.code).label);
                self.code.push(template.node(merge).clone(), &operands);
            }
            // With no merge, a branch may only choose whether to leave a construct.
            None => (decided.is_some() || leaves && !is_switch).then_some(())?,
        }
        let branch = self.code.push(node, &operands);
        edges
            .into_iter()
            .for_each(|(rank, cells)| frontier.target(rank, &mut self.code).edges.push(Edge { branch, cells }));
        Some(())
    }

    /// Puts on top what the phis of a block get from another.
    fn with_phis(&mut self, mut cells: Vec<Cell>, from: &Block, to: &Block) -> Option<Vec<Cell>> {
        for &phi in &to.phis {
            let incoming = self.template.operands(phi).as_chunks().0;
            self.spend(incoming.len() / CELLS_PER_STEP)?;
            let [value, _] = incoming.iter().find(|[_, source]| source.node() == Some(from.label))?;
            Memory::push(&mut cells, &mut self.code, self.template.node(phi).ty?, self.values[value.node()?.index()])?;
        }
        Some(cells)
    }
}
