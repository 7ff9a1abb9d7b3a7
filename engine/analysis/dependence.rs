//! The dependence graph of a whole module: what each value, each store and each block may be affected by.
//!
//! It has data dependences, control dependences and calls. It ignores the order of accesses to a variable, unless a
//! load has one known source, and doesn't tell the calls of a function apart. The invariant: where a change of one
//! value can change another, a path leads from the first to the second.

use std::cell::RefCell;

use enumerants::{Capability, Decoration, StorageClass};
use rustc_hash::FxHashMap;

use super::cfg::Cfg;
use super::post_dominance::PostDominators;
use super::{Analysis, Db, values};
use crate::spirv::log::Part;
use crate::spirv::traits::Effect;
use crate::spirv::{FunctionId, Id, Inst, Label, Module, Op};

/// Each instruction has two, and the first is for the memory that anything may overlap.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Node(pub usize);

impl Node {
    const SHARED_MEMORY: Node = Node(0);

    /// Its value or effect. That of a function is what it returns, and that of a label whether its block runs.
    pub fn of(inst: Inst) -> Node {
        Node(2 * inst.index())
    }

    /// What a variable holds, or any other pointer that no access chain has given.
    pub fn contents(root: Inst) -> Node {
        Node(2 * root.index() + 1)
    }

    /// Whether a callee has ended the invocation: before a label, after a call, or anywhere in a function.
    fn survival(inst: Inst) -> Node {
        Node::contents(inst)
    }
}

pub struct Dependences {
    /// For each node, those that it affects.
    pub affected: Vec<Vec<Node>>,
    /// For each instruction of a block, the nodes that decide whether it runs.
    pub control: Vec<Option<[Node; 2]>>,
    /// The instructions that have contents.
    pub roots: Vec<Inst>,
    /// What each global that has been asked about affects, and what affects the last of the other instructions.
    forward: RefCell<FxHashMap<Inst, Vec<bool>>>,
    backward: RefCell<Option<(Inst, Vec<bool>)>>,
}

impl Analysis for Dependences {
    type Scope = ();

    fn depends_on((): ()) -> Part {
        Part::Anything
    }

    fn compute(db: &Db, (): ()) -> Dependences {
        let (slots, (roots, forward, backward)) = (db.module.slot_count(), Default::default());
        let graph =
            Dependences { affected: vec![Vec::new(); 2 * slots], control: vec![None; slots], roots, forward, backward };
        let mut builder = Builder { db, graph, roots: FxHashMap::default() };
        for inst in db.module.instructions().filter(|&inst| db.module.is_global(inst)) {
            match db.module.started_function(inst) {
                Some(function) => builder.add_function(inst, function),
                None if db.module.op(inst).has_type() => builder.add_instruction(inst),
                None => {}
            }
        }
        builder.graph
    }
}

impl Dependences {
    /// Whether `cause` may affect `effect`, or the contents of that if it is a variable.
    pub fn may_affect(&self, module: &Module, cause: Inst, effect: Inst) -> bool {
        let end = if module.op(effect).is_variable() { Node::contents(effect) } else { Node::of(effect) };
        if module.is_global(cause) {
            let mut known = self.forward.borrow_mut();
            return known.entry(cause).or_insert_with(|| reach(&self.affected, Node::of(cause)))[end.0];
        }
        let mut known = self.backward.borrow_mut();
        known.take_if(|(own, _)| *own != effect);
        let (_, causes) = known.get_or_insert_with(|| (effect, reach(&self.reversed(), end)));
        causes[Node::of(cause).0]
    }

    fn reversed(&self) -> Vec<Vec<Node>> {
        let mut causes = vec![Vec::new(); self.affected.len()];
        for (cause, effects) in self.affected.iter().enumerate() {
            effects.iter().for_each(|effect| causes[effect.0].push(Node(cause)));
        }
        causes
    }
}

fn reach(edges: &[Vec<Node>], start: Node) -> Vec<bool> {
    let (mut is_reached, mut pending) = (vec![false; edges.len()], vec![start]);
    while let Some(Node(node)) = pending.pop() {
        if !std::mem::replace(&mut is_reached[node], true) {
            pending.extend(&edges[node]);
        }
    }
    is_reached
}

struct Builder<'a> {
    db: &'a Db,
    graph: Dependences,
    /// For each pointer and each image, the instruction whose contents it leads into.
    roots: FxHashMap<Id, Inst>,
}

impl Builder<'_> {
    fn add(&mut self, cause: Node, effect: Node) {
        self.graph.affected[cause.0].push(effect);
    }

    fn add_value(&mut self, cause: Id, effect: Node) {
        self.db.module.definition(cause).into_iter().for_each(|inst| self.add(Node::of(inst), effect));
    }

    fn unite(&mut self, a: Node, b: Node) {
        self.add(a, b);
        self.add(b, a);
    }

    fn contents(&self, pointer: Id) -> Option<Node> {
        let module = &self.db.module;
        let own = || module.definition(pointer).filter(|_| leads_to_memory(module, pointer));
        self.roots.get(&pointer).copied().or_else(own).map(Node::contents)
    }

    fn add_function(&mut self, start: Inst, function: FunctionId) {
        let (module, cfg) = (&self.db.module, self.db.get::<Cfg>(function));
        module.parameters(function).for_each(|parameter| self.add_instruction(parameter));
        let deciders = self.db.get::<PostDominators>(function).control_dependences(&cfg);
        let entry = cfg.labels.first().and_then(|&label| module.definition(label));
        for (&label, deciders) in cfg.labels.iter().zip(deciders) {
            let Some(block) = module.definition(label) else { continue };
            let branches = deciders.into_iter().filter_map(|decider| module.terminator(cfg.labels[decider]));
            branches.chain(entry).for_each(|cause| self.add(Node::of(cause), Node::of(block)));
            self.add_block(start, block, label);
        }
    }

    fn add_block(&mut self, function: Inst, block: Inst, label: Label) {
        let (module, mut control) = (&self.db.module, [Node::of(block), Node::survival(block)]);
        self.graph.control[block.index()] = Some(control);
        for inst in module.block_body(label).filter(|&inst| !module.op(inst).is_debug_info()) {
            let op = module.op(inst);
            self.graph.control[inst.index()] = Some(control);
            self.add_instruction(inst);
            if !op.has_result() || op.effect() == Effect::Acts && op != Op::FunctionCall {
                control.into_iter().for_each(|cause| self.add(cause, Node::of(inst)));
            }
            match op {
                Op::FunctionCall if let Some(callee) = module.definition(module.callee(inst)) => {
                    self.add_call(inst, callee, control);
                    self.add(Node::survival(callee), Node::survival(function));
                    let [_, before] = control;
                    [before, Node::survival(callee)]
                        .into_iter()
                        .for_each(|cause| self.add(cause, Node::survival(inst)));
                    control = [Node::of(block), Node::survival(inst)];
                }
                Op::ReturnValue => self.add(Node::of(inst), Node::of(function)),
                Op::Return | Op::Unreachable => {}
                _ if op.is_branch() => {
                    let targets = module.used_by(inst).filter(|&id| module.op_of(id) == Op::Label);
                    let [_, survival] = control;
                    targets
                        .filter_map(|id| module.definition(id))
                        .for_each(|to| self.add(survival, Node::survival(to)));
                }
                _ if op.is_terminator() => self.add(Node::of(inst), Node::survival(function)),
                _ => {}
            }
        }
    }

    fn add_call(&mut self, call: Inst, callee: Inst, control: [Node; 2]) {
        let module = &self.db.module;
        let function = module.started_function(callee);
        let entry = module.definition(module.labels(function).next());
        entry.into_iter().for_each(|entry| control.into_iter().for_each(|cause| self.add(cause, Node::of(entry))));
        self.add(Node::of(callee), Node::of(call));
        for (parameter, &argument) in module.parameters(function).zip(&module.id_operands(call)[1..]) {
            self.add_value(argument, Node::of(parameter));
            self.contents(argument).into_iter().for_each(|memory| self.unite(memory, Node::contents(parameter)));
            // Another module has the body.
            if entry.is_none() {
                self.unite(Node::of(parameter), Node::of(callee));
                self.unite(Node::contents(parameter), Node::of(callee));
            }
        }
    }

    fn add_instruction(&mut self, inst: Inst) {
        let (module, node) = (&self.db.module, Node::of(inst));
        let (op, result) = (module.op(inst), module.result(inst));
        result.filter(|&id| leads_to_memory(module, id)).into_iter().for_each(|id| self.add_pointer(inst, id));
        for id in module.used_by(inst).filter(|_| op != Op::FunctionCall) {
            match module.op_of(id) {
                Op::Label if op == Op::Phi => {
                    module.terminator(id.as_label()).into_iter().for_each(|edge| self.add(Node::of(edge), node))
                }
                _ if module.type_of(id).is_some() => self.add_value(id, node),
                _ => {}
            }
            let Some(memory) = self.contents(id) else { continue };
            match op.effect() {
                _ if op == Op::Load
                    && let Some(source) = result.and_then(|it| values::behind(self.db, it)) =>
                {
                    self.add_value(source, node)
                }
                _ if op == Op::Store => self.add(node, memory),
                Effect::Reads | Effect::Samples => self.add(memory, node),
                Effect::Acts | Effect::Unknown => self.unite(memory, node),
                Effect::Describes | Effect::Computes | Effect::Tangled => {}
            }
        }
        if let Some(first) = module.operand(inst, 1).filter(|_| op == Op::Variable) {
            self.add_value(first, Node::contents(inst));
        }
    }

    fn add_pointer(&mut self, inst: Inst, id: Id) {
        let (module, op) = (&self.db.module, self.db.module.op(inst));
        let is_derived = op.effect() == Effect::Computes || op == Op::Load && module.is_handle(module.type_of(id));
        let mut bases = module.used_by(inst).filter(|&base| is_derived && leads_to_memory(module, base));
        let is_choice = matches!(op, Op::Phi | Op::Select);
        if let Some(root) = bases.next().filter(|_| !is_choice).and_then(|base| self.roots.get(&base).copied()) {
            self.roots.insert(id, root);
            return;
        }
        self.roots.insert(id, inst);
        self.graph.roots.push(inst);
        // Nothing tells where such a pointer has come from, so whatever it may lead into counts as one.
        let is_named = op.is_variable() || op == Op::FunctionParameter;
        let class = module.storage_class(module.type_of(id)).and_then(StorageClass::from_u32);
        let features = &self.db.features;
        let may_be_chosen = features.has(Capability::Addresses) || !features.has_logical_pointers && may_vary(class);
        if !is_named || may_be_chosen || module.decoration(id, Decoration::Aliased).is_some() {
            self.unite(Node::contents(inst), Node::SHARED_MEMORY);
        }
    }
}

fn may_vary(class: Option<StorageClass>) -> bool {
    matches!(class, Some(StorageClass::StorageBuffer | StorageClass::Workgroup))
}

fn leads_to_memory(module: &Module, id: Id) -> bool {
    let ty = module.type_of(id);
    module.op_of(id) != Op::Function && ty.is_some() && (module.storage_class(ty).is_some() || module.is_handle(ty))
}
