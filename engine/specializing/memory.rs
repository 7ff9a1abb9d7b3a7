//! The variables that are held as values.
//!
//! Each scalar, vector and matrix in such a variable has a *cell*, and a pointer into it is a *place*: a node that is
//! in no code. If residual code uses a place, as for a computed index, its variable has *escaped*, and the evaluation
//! is done again with that variable in memory.

use super::nodes::{Node, NodeId, Operand, Operands, Purity};
use super::residual::Residual;
use super::stack::with_stack;
use crate::spirv::Op;
use crate::spirv::decorations::DecorationFlags;

/// The opcode of a place. Its type is what it points to, and its origin the variable. Its operands are the first cell,
/// and then the indices within that.
pub const PLACE: Op = Op::Unknown;

/// `None` while it is undefined.
pub type Cell = Option<NodeId>;

#[derive(Clone, Default)]
pub struct Memory {
    /// A stack. On an edge, the values of its target's phis lie on top.
    pub cells: Vec<Cell>,
    /// The variable of each cell, but for those on top.
    owners: Vec<NodeId>,
}

/// A branch of the residual code, with what the variables hold there.
pub struct Edge {
    pub branch: NodeId,
    pub cells: Vec<Cell>,
}

impl Memory {
    /// Gives the place of a new variable.
    pub fn allocate(&mut self, code: &mut Residual, variable: NodeId, ty: NodeId) -> Option<NodeId> {
        let (first, count) = (self.cells.len(), code.graph.template.ty(ty)?.cells as usize);
        self.cells.resize(first + count, None);
        self.owners.resize(first + count, variable);
        Some(place(code, Some(variable), ty, &[Operand::Literal(first as u32)]))
    }

    /// Frees the variables from this cell on. What lies on top stays.
    pub fn free(&mut self, first: usize) {
        self.owners.truncate(first);
    }

    /// The place of a part, if the indices are constant and in bounds.
    pub fn chain(code: &mut Residual, base: NodeId, indices: &[Operand]) -> Option<NodeId> {
        let (graph, template) = (&*code.graph, code.graph.template);
        let (mut ty, mut path) = (graph.node(base).ty?, Operands::from_slice(graph.operands(base)));
        for index in indices {
            let index = u32::try_from(graph.scalar(index.node()?)?).ok()?;
            let (part, cells) = (template.part_type(ty, index)?, |ty| template.ty(ty).map(|it| it.cells));
            let before = match template.node(ty).op {
                Op::TypeArray => Some(index * cells(part)?),
                Op::TypeStruct => (0..index).map(|it| cells(template.part_type(ty, it)?)).sum(),
                _ => None,
            };
            match before {
                Some(before) => path[0] = Operand::Literal(path[0].literal()? + before),
                None => path.push(Operand::Literal(index)),
            }
            ty = part;
        }
        Some(place(code, graph.node(base).origin, ty, &path))
    }

    pub fn load(&self, code: &mut Residual, place: NodeId) -> Option<NodeId> {
        let (ty, (first, path)) = (code.graph.node(place).ty?, code.graph.operands(place).split_first()?);
        let cells = self.cells.get(first.literal()? as usize..)?;
        match *cells.first()? {
            Some(whole) if !path.is_empty() => {
                Some(code.extract(whole, &Operands::from_slice(path), code.graph.value(Op::CompositeExtract, ty)))
            }
            _ => gather(code, ty, &mut cells.iter().copied()),
        }
    }

    pub fn store(&mut self, code: &mut Residual, place: NodeId, value: NodeId) -> Option<()> {
        let (ty, path) = (code.graph.node(place).ty?, code.graph.operands(place));
        let first = path[0].literal()? as usize;
        if path.len() == 1 {
            let mut cells = self.cells.get_mut(first..)?.iter_mut();
            return scatter(code, ty, value, &mut |cell| cells.next().map(|it| *it = cell));
        }
        let path = Operands::from_slice(path);
        let (owner, template) = (*self.owners.get(first)?, code.graph.template);
        let whole = self.cells[first].or_else(|| {
            let ty = cell_type(code, template.operand(template.node(owner).ty?, 1)?, first - self.first_cell(first))?;
            Some(code.graph.declare(Op::Undef, ty, &[]))
        })?;
        let operands =
            Operands::from_iter([value, whole].map(Operand::Node).into_iter().chain(path[1..].iter().copied()));
        let mut node = code.graph.value(Op::CompositeInsert, code.graph.node(whole).ty?);
        self.relax(code, &mut node, first);
        self.cells[first] = Some(code.emit(node, &operands));
        Some(())
    }

    /// That of the variable which has a cell.
    fn first_cell(&self, cell: usize) -> usize {
        self.owners[..cell].iter().rposition(|&it| it != self.owners[cell]).map_or(0, |last| last + 1)
    }

    /// Gives a new value for a cell the precision of its variable.
    fn relax(&self, code: &Residual, node: &mut Node, cell: usize) {
        let is_number = node.numeric.is_some_and(|ty| ty.width > 1);
        let owner = self.owners.get(cell).copied();
        if is_number && owner.is_some_and(|it| code.graph.node(it).flags == DecorationFlags::RELAXED) {
            (node.origin, node.flags) = (owner, DecorationFlags::RELAXED);
        }
    }

    /// Puts a value on top.
    pub fn push(cells: &mut Vec<Cell>, code: &mut Residual, ty: NodeId, value: NodeId) -> Option<()> {
        scatter(code, ty, value, &mut |cell| Some(cell).map(|it| cells.push(it)))
    }

    /// Takes the topmost value off.
    pub fn pop(&mut self, code: &mut Residual, ty: NodeId) -> Option<NodeId> {
        let first = self.cells.len().checked_sub(code.graph.template.ty(ty)?.cells.max(1) as usize)?;
        gather(code, ty, &mut self.cells.drain(first..))
    }

    /// Adds a phi for a cell, with a value for each branch.
    pub fn phi(&self, code: &mut Residual, cell: usize, ty: NodeId, incoming: &[(Cell, NodeId)]) -> NodeId {
        let mut operands = Operands::new();
        for &(value, branch) in incoming {
            let value = value.unwrap_or_else(|| code.graph.declare(Op::Undef, ty, &[]));
            operands.extend([value, branch].map(Operand::Node));
        }
        let mut node = code.graph.value(Op::Phi, ty);
        node.purity = Purity::Disposable;
        self.relax(code, &mut node, cell);
        code.push(node, &operands)
    }

    /// Takes on what the cells hold on some edges, with phis where those differ.
    pub fn join(&mut self, code: &mut Residual, mut edges: Vec<Edge>) -> Option<()> {
        let Edge { branch, cells } = edges.pop()?;
        self.cells = cells;
        edges.iter().all(|edge| edge.cells.len() == self.cells.len()).then_some(())?;
        for index in 0..if edges.is_empty() { 0 } else { self.cells.len() } {
            let last = self.cells[index];
            if edges.iter().all(|edge| edge.cells[index] == last) {
                continue;
            }
            let incoming = Vec::from_iter(edges.iter().map(|it| (it.cells[index], it.branch)).chain([(last, branch)]));
            let mut defined = incoming.iter().filter_map(|&(value, _)| value);
            let first = defined.next()?;
            // A constant may stand for an undefined value. Another might be poison, or not dominate this block.
            let is_settled = code.graph.op(first).is_constant() && defined.all(|it| it == first);
            let ty = code.graph.node(first).ty?;
            self.cells[index] = Some(if is_settled { first } else { self.phi(code, index, ty, &incoming) });
        }
        Some(())
    }
}

fn place(code: &mut Residual, variable: Option<NodeId>, ty: NodeId, path: &[Operand]) -> NodeId {
    let mut node = Node::new(PLACE);
    (node.ty, node.origin) = (Some(ty), variable);
    code.graph.add(node, path)
}

/// The type of one cell of a variable.
fn cell_type(code: &Residual, mut ty: NodeId, mut cell: usize) -> Option<NodeId> {
    let template = code.graph.template;
    while template.is_split(ty) {
        let mut parts = (0..).map_while(|index| template.part_type(ty, index));
        ty = parts.find(|&part| {
            let rest = template.ty(part).and_then(|it| cell.checked_sub(it.cells as usize));
            rest.map(|rest| cell = rest).is_none()
        })?;
    }
    Some(ty)
}

/// The value that the next cells make up.
fn gather(code: &mut Residual, ty: NodeId, cells: &mut impl Iterator<Item = Cell>) -> Option<NodeId> {
    let template = code.graph.template;
    if !template.is_split(ty) {
        return Some(cells.next()?.unwrap_or_else(|| code.graph.declare(Op::Undef, ty, &[])));
    }
    let parts = (0..).map_while(|index| template.part_type(ty, index));
    let parts: Operands =
        with_stack(|| parts.map(|it| gather(code, it, cells).map(Operand::Node)).collect::<Option<_>>())?;
    Some(code.construct(ty, &parts))
}

/// Hands on the contents of each cell that a value fills.
fn scatter(code: &mut Residual, ty: NodeId, value: NodeId, fill: &mut impl FnMut(Cell) -> Option<()>) -> Option<()> {
    let template = code.graph.template;
    if !template.is_split(ty) {
        return fill(Some(value).filter(|&it| code.graph.op(it) != Op::Undef));
    }
    with_stack(|| {
        (0..).map_while(|index| Some((index, template.part_type(ty, index)?))).try_for_each(|(index, ty)| {
            let part = code.extract(value, &[Operand::Literal(index)], code.graph.value(Op::CompositeExtract, ty));
            scatter(code, ty, part, fill)
        })
    })
}
