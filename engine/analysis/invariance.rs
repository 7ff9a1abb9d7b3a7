//! The backward slice of the outputs that are decorated `Invariant`.
//!
//! Two shaders that compute such an output alike must still do so after each has been simplified by itself. What pays
//! in one may not in the other, so the float arithmetic in the slice stays as it is written.
//!
//! The slice ignores the order of instructions: a load depends on every store to its variable, and each instruction on
//! every branch of its function and of that one's callers.

use enumerants::{Decoration, StorageClass};
use rustc_hash::FxHashSet;

use super::db::{Analysis, Db};
use crate::spirv::log::Part;
use crate::spirv::{FunctionId, Id, Inst, Module, Op};

pub struct InvariantSlice(FxHashSet<Id>);

impl Analysis for InvariantSlice {
    type Scope = ();

    fn depends_on((): ()) -> Part {
        Part::Anything
    }

    fn compute(db: &Db, (): ()) -> InvariantSlice {
        InvariantSlice(slice(&db.module))
    }
}

/// Whether a value goes into an output that is decorated `Invariant`.
pub fn feeds_invariant(db: &Db, id: Id) -> bool {
    db.features.has_invariant && db.get::<InvariantSlice>(()).0.contains(&id)
}

fn slice(module: &Module) -> FxHashSet<Id> {
    let mut slicer = Slicer { module, found: FxHashSet::default(), pending: Vec::new(), steered: FxHashSet::default() };
    invariant_outputs(module).into_iter().for_each(|output| slicer.add(output));
    while let Some(id) = slicer.pending.pop() {
        slicer.follow(id);
    }
    slicer.found
}

/// The outputs that have the decoration, or whose types have it on a member at any depth.
fn invariant_outputs(module: &Module) -> Vec<Id> {
    let mut holders = FxHashSet::default();
    let mut outputs = Vec::new();
    for inst in module.instructions().take_while(|&inst| module.op(inst) != Op::Function) {
        let (op, Some(id)) = (module.op(inst), module.result(inst)) else { continue };
        let is_output = op.is_variable() && module.literal(inst, 0) == Some(StorageClass::Output as u32);
        let is_decorated = || module.decorations(id).iter().any(|it| it.decoration == Decoration::Invariant as u32);
        if (op.is_type() || is_output) && (is_decorated() || module.used_by(inst).any(|part| holders.contains(&part))) {
            holders.insert(id);
            outputs.extend(is_output.then_some(id));
        }
    }
    outputs
}

struct Slicer<'a> {
    module: &'a Module,
    found: FxHashSet<Id>,
    pending: Vec<Id>,
    /// The functions whose branches are in the slice.
    steered: FxHashSet<FunctionId>,
}

impl Slicer<'_> {
    fn add(&mut self, id: Id) {
        if self.module.type_of(id).is_some() && self.found.insert(id) {
            self.pending.push(id);
        }
    }

    fn add_instruction(&mut self, inst: Inst) {
        let module = self.module;
        module.used_by(inst).chain(module.result(inst)).for_each(|id| self.add(id));
        let mut functions = Vec::from_iter(module.function(inst));
        while let Some(function) = functions.pop() {
            if self.steered.insert(function) {
                let branches = module.body(function).filter(|&it| module.op(it).is_branch());
                branches.filter_map(|branch| module.operand(branch, 0)).for_each(|condition| self.add(condition));
                functions.extend(module.users(function).filter_map(|call| module.function(call)));
            }
        }
    }

    fn follow(&mut self, id: Id) {
        let (module, Some(inst)) = (self.module, self.module.definition(id)) else { return };
        self.add_instruction(inst);
        let users = |id: Id| module.users(id).filter(|&user| !module.is_global(user));
        match module.op(inst) {
            Op::Function => {
                let returns = module.body(id.as_function()).filter(|&it| module.op(it) == Op::ReturnValue);
                returns.for_each(|end| self.add_instruction(end));
                // It may write through those that are pointers.
                module.parameters(id.as_function()).filter_map(|it| module.result(it)).for_each(|it| self.add(it));
            }
            Op::FunctionParameter => module
                .function(inst)
                .into_iter()
                .flat_map(|it| users(it.id()))
                .for_each(|call| self.add_instruction(call)),
            _ => {}
        }
        if module.storage_class(module.type_of(id)).is_some() {
            users(id).filter(|&user| module.op(user) != Op::Load).for_each(|user| self.add_instruction(user));
        }
    }
}
