//! A module as all its variants share it. It is never changed, so any number of threads may read it.
//!
//! The invariant of one that [is evaluable](Template::is_evaluable): blocks are in structured order, in which those of
//! a construct come together, and a function that is called returns from no loop or switch.

use std::ops::Range;
use std::sync::Arc;

use enumerants::{Capability, Decoration, FunctionControl, StorageClass};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::nodes::{Node, NodeId, Nodes, Operand, Operands, Purity};
use crate::analysis::alias::MemoryLocation;
use crate::analysis::cfg::reverse_postorder;
use crate::analysis::types::{is_first_class, is_joinable};
use crate::analysis::{Db, effects};
use crate::semantics::{Dialect, Folding};
use crate::spirv::decorations::DecorationFlags;
use crate::spirv::grammar::Set;
use crate::spirv::traits::{Effect, Section, Traits};
use crate::spirv::{FunctionId, Id, Inst, Module, Numeric, Op, TypeId, Version, binary, blocks, operands};
use crate::transform::{Editor, declarations, inlining};

/// A variable with more cells stays in memory, since each access to all of it visits each.
const MAX_CELLS: u64 = 256;

pub struct Template {
    /// As it came in.
    pub words: Arc<[u32]>,
    pub version: Version,
    pub(super) nodes: Nodes,
    /// The result of each node outside functions.
    pub(super) ids: Vec<Option<Id>>,
    /// What stands outside functions, in order, but for annotations.
    pub(super) globals: Vec<NodeId>,
    /// The names and decorations of each node that has any.
    pub(super) annotations: FxHashMap<NodeId, SmallVec<[NodeId; 2]>>,
    pub(super) imports: Vec<(&'static Set, NodeId)>,
    pub(super) types: Vec<Type>,
    /// The boolean and the 32-bit unsigned type, which new constructs need.
    pub(super) selector_types: [NodeId; 2],
    pub(super) functions: Vec<Function>,
    /// The instructions of all blocks.
    pub(super) code: Vec<NodeId>,
    /// Each constant by its opcode, type and operands.
    pub(super) constants: FxHashMap<(Op, NodeId, Operands), NodeId>,
    /// For each node, the first that is sure to be equal.
    pub(super) leaders: Vec<NodeId>,
    pub(super) spec_constants: Vec<SpecConstant>,
    /// The private variables that may be held as values.
    pub(super) privates: Vec<NodeId>,
    pub(super) folding: Folding,
    pub(super) has_volatile: bool,
    /// All its instructions are known, and none would be lost if its functions became one.
    pub(super) is_evaluable: bool,
    /// A specialisation constant is more than an operand of arithmetic, so some values may make the module invalid.
    pub has_limits: bool,
}

pub struct SpecConstant {
    pub node: NodeId,
    pub id: Id,
    pub spec_id: Option<u32>,
    pub name: Option<String>,
}

#[derive(Clone, Copy)]
pub struct Type {
    /// How many scalars, vectors and matrices a variable of it is held as. Zero if it stays in memory.
    pub cells: u32,
    pub part_count: Option<u32>,
    pub is_first_class: bool,
    pub is_joinable: bool,
    pub is_handle: bool,
}

pub struct Function {
    pub start: NodeId,
    pub parameters: Vec<NodeId>,
    pub blocks: Vec<Block>,
}

pub struct Block {
    pub label: NodeId,
    pub phis: Vec<NodeId>,
    /// Where [`Template::code`] has the rest.
    pub body: Range<usize>,
    pub merge: Option<NodeId>,
    pub terminator: NodeId,
}

impl Template {
    pub fn new(db: Db) -> Template {
        let (words, mut editor) = (binary::to_words(&db.module).into(), Editor::new(db));
        let is_evaluable = is_evaluable(&editor.db) && inlining::lift_all_returns(&mut editor).is_ok();
        let selector_types = [Numeric::BOOL, Numeric::U32].map(|ty| {
            let id = declarations::declare_numeric(&mut editor, ty);
            NodeId::of(editor.db.module.definition(id).expect("it has just been declared"))
        });
        editor.db.sync();
        let (db, module) = (&editor.db, &editor.db.module);
        let mut template = Template {
            words,
            version: module.version,
            nodes: nodes(db),
            ids: Vec::new(),
            globals: Vec::new(),
            annotations: FxHashMap::default(),
            imports: Vec::new(),
            types: Vec::new(),
            selector_types,
            functions: Vec::new(),
            code: Vec::with_capacity(module.slot_count()),
            constants: FxHashMap::default(),
            leaders: (0..module.slot_count()).map(|index| NodeId::at(index.max(1))).collect(),
            spec_constants: Vec::new(),
            privates: Vec::new(),
            // What an invariant output is computed from stays as it is written.
            folding: Folding {
                rounds_otherwise: db.folding().rounds_otherwise || db.features.has_invariant,
                ..db.folding()
            },
            has_volatile: db.features.has_volatile,
            is_evaluable,
            has_limits: false,
        };
        let globals = module.instructions().take_while(|&inst| module.op(inst) != Op::Function);
        globals.for_each(|inst| template.add_global(db, inst));
        template.is_evaluable &= module.functions().all(|function| template.add_function(module, function).is_some());
        template
    }

    #[inline]
    pub(super) fn node(&self, id: NodeId) -> &Node {
        self.nodes.get(id.index())
    }

    #[inline]
    pub(super) fn operands(&self, id: NodeId) -> &[Operand] {
        self.nodes.operands(id.index())
    }

    pub(super) fn operand(&self, id: NodeId, index: usize) -> Option<NodeId> {
        self.operands(id).get(index)?.node()
    }

    #[inline]
    pub(super) fn ty(&self, id: NodeId) -> Option<Type> {
        Some(self.node(id)).filter(|it| it.op.is_type()).and_then(|it| self.types.get(it.index as usize)).copied()
    }

    pub(super) fn function(&self, id: NodeId) -> Option<&Function> {
        let node = (id.index() < self.nodes.len()).then(|| self.node(id)).filter(|it| it.op == Op::Function)?;
        self.functions.get(node.index as usize)
    }

    pub(super) fn part_type(&self, ty: NodeId, index: u32) -> Option<NodeId> {
        (index < self.ty(ty)?.part_count?).then_some(())?;
        self.operand(ty, if self.node(ty).op == Op::TypeStruct { index as usize } else { 0 })
    }

    /// Whether a variable has cells for each part of such a type.
    pub(super) fn is_split(&self, ty: NodeId) -> bool {
        matches!(self.node(ty).op, Op::TypeStruct | Op::TypeArray) && self.ty(ty).is_some_and(|it| it.cells > 0)
    }

    fn add_global(&mut self, db: &Db, inst: Inst) {
        let (module, node, op) = (&db.module, NodeId::of(inst), db.module.op(inst));
        if op.is_decoration() || op.section() == Some(Section::Names) {
            self.operand(node, 0).into_iter().for_each(|target| self.annotations.entry(target).or_default().push(node));
            return;
        }
        self.globals.extend((!matches!(op, Op::Line | Op::NoLine | Op::Nop)).then_some(node));
        let Some(id) = module.result(inst) else { return };
        self.ids.resize(self.ids.len().max(node.index() + 1), None);
        self.ids[node.index()] = Some(id);
        if op.is_type() {
            self.add_type(db, node, id.as_type());
        } else if op == Op::ExtInstImport {
            self.imports.extend(Set::from_import(&operands::string(module.operands(inst))).map(|set| (set, node)));
        } else if op.is_spec_constant() {
            let spec_id = module.decoration(id, Decoration::SpecId).and_then(|it| it.first().copied());
            let name = module.annotations(id).find(|&it| module.op(it) == Op::Name);
            let name = name.map(|it| operands::string(&module.operands(it)[1..]));
            self.spec_constants.push(SpecConstant { node, id, spec_id, name });
            self.has_limits |= module.flags(id).is_opaque() && spec_id.is_none()
                || module.users(id).any(|user| !takes_any_value(module.op(user)));
        } else if let (true, Some(ty)) = (op.is_shared() && module.flags(id).is_empty(), self.node(node).ty) {
            let leader = |it: &Operand| it.node().map_or(*it, |part| Operand::Node(self.leaders[part.index()]));
            let key = (op, ty, self.operands(node).iter().map(leader).collect());
            self.leaders[node.index()] = *self.constants.entry(key).or_insert(node);
        } else if op == Op::Variable && module.literal(inst, 0) == Some(StorageClass::Private as u32) {
            let is_own = module.users(id).all(|user| !module.is_global(user) || module.op(user) == Op::EntryPoint);
            self.privates.extend(is_own.then_some(node));
        }
    }

    fn add_type(&mut self, db: &Db, node: NodeId, id: TypeId) {
        let (module, is_first_class) = (&db.module, is_first_class(db, id));
        let part_count = module.part_count(id).and_then(|count| u32::try_from(count).ok());
        let cells_of = |part: &Operand| u64::from(part.node().and_then(|it| self.ty(it)).map_or(0, |it| it.cells));
        let cells = match (self.node(node).op, self.operands(node)) {
            _ if !is_first_class => 0,
            (Op::TypeStruct, members) if members.iter().any(|it| cells_of(it) == 0) => 0,
            (Op::TypeStruct, members) => members.iter().map(cells_of).sum(),
            (Op::TypeArray, [element, ..]) => cells_of(element) * u64::from(part_count.unwrap_or(0)),
            _ => 1,
        };
        self.nodes.get_mut(node.index()).index = self.types.len() as u32;
        self.types.push(Type {
            cells: if cells <= MAX_CELLS { cells as u32 } else { 0 },
            part_count,
            is_first_class,
            is_joinable: is_first_class || is_joinable(db, id),
            is_handle: module.is_handle(id),
        });
    }

    /// `None` if it is malformed.
    fn add_function(&mut self, module: &Module, function: FunctionId) -> Option<()> {
        let start = NodeId::of(module.definition(function)?);
        let labels = Vec::from_iter(module.labels(function));
        let places: FxHashMap<_, usize> = labels.iter().copied().zip(0..).collect();
        // The search takes the last successor first, so a merge block comes after all else, and a continue target next.
        let successors = |&label| {
            let end = module.terminator(label)?;
            let merge = module.merge_before(end);
            let ends = merge.into_iter().flat_map(|it| module.used_by(it).collect::<SmallVec<[Id; 2]>>()).rev();
            blocks::targets(module, end).chain(ends.map(Id::as_label)).map(|it| places.get(&it).copied()).collect()
        };
        let mut blocks = Vec::with_capacity(labels.len());
        for place in reverse_postorder(&labels.iter().map(successors).collect::<Option<_>>()?) {
            let (label, first) = (NodeId::of(module.definition(labels[place])?), self.code.len());
            let (mut phis, mut merge, end) = (Vec::new(), None, module.terminator(labels[place])?);
            for inst in module.block_body(labels[place]).take_while(|&inst| inst != end) {
                match module.op(inst) {
                    Op::Phi => phis.push(NodeId::of(inst)),
                    op if op.is_merge() => merge = Some(NodeId::of(inst)),
                    _ => self.code.push(NodeId::of(inst)),
                }
            }
            self.nodes.get_mut(label.index()).index = blocks.len() as u32;
            blocks.push(Block { label, phis, body: first..self.code.len(), merge, terminator: NodeId::of(end) });
        }
        self.nodes.get_mut(start.index()).index = self.functions.len() as u32;
        let parameters = module.parameters(function).map(NodeId::of).collect();
        self.functions.push(Function { start, parameters, blocks });
        Some(())
    }
}

fn takes_any_value(op: Op) -> bool {
    op.is_pure() || op.is_spec_constant() || op.is_terminator() || matches!(op, Op::Store | Op::Phi | Op::FunctionCall)
}

fn is_evaluable(db: &Db) -> bool {
    let module = &db.module;
    let is_plain = |inst: Inst| {
        let (op, flags) = (module.op(inst), || module.flags(module.result(inst)));
        match op {
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR | Op::DecorationGroup => false,
            Op::Function => !flags().is_opaque() && module.operands(inst)[0] & FunctionControl::DONT_INLINE.bits() == 0,
            Op::FunctionParameter => !flags().is_opaque(),
            _ => op.effect() != Effect::Unknown && !op.has(Traits::CONTINUATION | Traits::DEBUG_INFO),
        }
    };
    db.dialect() == Dialect::Shader
        && !db.features.has(Capability::Linkage)
        && module.with_op(Op::EntryPoint).next().is_some()
        && !module.has_pinned_ids()
        && module.instructions().all(is_plain)
}

fn nodes(db: &Db) -> Nodes {
    let (module, mut roots) = (&db.module, FxHashMap::default());
    let (mut nodes, mut operands) = (Nodes::with_capacity(module.slot_count()), Operands::new());
    let node_of = |id: Id| module.definition(id).map(NodeId::of);
    for slot in 0..module.slot_count() {
        operands.clear();
        let Some(inst) = module.at_slot(slot) else {
            nodes.push(Node::new(Op::Nop), &[]);
            continue;
        };
        let (op, id) = (module.op(inst), module.result(inst));
        operands.extend(module.operands(inst).iter().copied().map(Operand::Literal));
        module.each_mention(inst, |mention| {
            if let Some((index, node)) = usize::from(mention.index).checked_sub(op.head()).zip(node_of(mention.id)) {
                operands[index] = Operand::Node(node);
            }
        });
        let mut node = Node::new(op);
        node.ty = module.result_type(inst).and_then(|ty| node_of(ty.id()));
        node.numeric = module.numeric(module.result_type(inst).or(id.map(Id::as_type)));
        (node.flags, node.origin) = (module.flags(id), id.map(|_| NodeId::of(inst)));
        node.purity = purity(db, inst, node.flags, &mut roots);
        nodes.push(node, &operands);
    }
    nodes
}

fn purity(db: &Db, inst: Inst, flags: DecorationFlags, roots: &mut FxHashMap<Id, MemoryLocation>) -> Purity {
    let (module, op) = (&db.module, db.module.op(inst));
    if !effects::is_disposable(db, inst) {
        return Purity::Effectful;
    }
    let is_repeatable = match (op, module.operand(inst, 0)) {
        (Op::Load, Some(pointer)) => {
            !module.is_local_pointer(pointer) && MemoryLocation::of(db, pointer, roots).is_fixed()
        }
        _ => op.effect() == Effect::Computes,
    };
    if is_repeatable && !flags.contains(DecorationFlags::OTHER) { Purity::Repeatable } else { Purity::Disposable }
}
