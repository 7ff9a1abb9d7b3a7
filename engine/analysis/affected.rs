//! The instructions that a series of edits may have made invalid.
//!
//! Validity is mostly a matter of an instruction and its operands' definitions. So an edit affects the instruction,
//! its users and its neighbour. Beyond that, control flow affects its function, a call all that it runs, a declaration
//! all that is made of it and all that it is made of, and the head of the module everything.

use enumerants::StorageClass;
use rustc_hash::FxHashSet;

use crate::spirv::module::Touch;
use crate::spirv::traits::{Section, Traits};
use crate::spirv::{FunctionId, Id, Inst, Module, Op};

/// In the module's order. `None` stands for all.
pub fn affected(module: &Module, touches: &[Touch]) -> Option<Vec<Inst>> {
    // Where a descriptor may be loaded from turns on decorations of any kind.
    (module.history_len(Op::UntypedVariableKHR) == 0).then_some(())?;
    let mut search = Search { module, found: Vec::new(), done: FxHashSet::default(), pending: Vec::new() };
    for touch in touches {
        search.start(touch)?;
    }
    while let Some(step) = search.pending.pop() {
        if search.done.insert(step) {
            search.take(step);
        }
    }
    module.sort(&mut search.found);
    Some(search.found)
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Step {
    /// What it defines may have changed, for all its users.
    Changed(Inst),
    /// A declaration may be used in a new way.
    Used(Inst),
    Redecorated(Inst),
    /// Something that entry points depend on has changed, such as a variable of an interface.
    Listed,
    /// Its blocks or its signature may have changed.
    Reshaped(FunctionId),
    /// Other entry points may run it.
    Called(FunctionId),
}

struct Search<'a> {
    module: &'a Module,
    found: Vec<Inst>,
    done: FxHashSet<Step>,
    pending: Vec<Step>,
}

impl Search<'_> {
    fn start(&mut self, &Touch { inst, op, operands, function }: &Touch) -> Option<()> {
        let (module, is_present) = (self.module, self.module.is_present(inst));
        match op.section() {
            // Only its interface or its name has changed.
            _ if op == Op::EntryPoint && module.is_original(inst) && module.operands(inst).starts_with(&operands) => {
                self.found.extend(module.with_op(Op::Variable).filter(|&it| module.is_global(it)));
                self.pending.push(Step::Listed);
            }
            Some(section) if section <= Section::ExecutionModes && section != Section::Imports => return None,
            Some(Section::Annotations) if !op.is_decoration() => return None,
            Some(Section::Annotations) if module.op_of(Id(operands[0])) == Op::DecorationGroup => return None,
            Some(Section::Annotations) => {
                let target = module.definition(Id(operands[0]));
                if let Some(variable) = target.filter(|&it| module.op(it) == Op::Variable) {
                    self.redecorate(variable, inst, operands);
                    return Some(());
                }
                self.pending
                    .extend(target.into_iter().flat_map(|it| [Step::Changed(it), Step::Used(it), Step::Listed]));
            }
            Some(Section::Names) => self.found.extend(is_present.then_some(inst)),
            _ => {}
        }
        let shapes_function =
            matches!(op, Op::Label | Op::Function | Op::FunctionParameter | Op::FunctionEnd | Op::Unknown);
        if shapes_function || op.has(Traits::MERGE | Traits::TERMINATOR) {
            self.pending.extend(function.map(Step::Reshaped));
        }
        if is_present && op.section() != Some(Section::Names) {
            self.pending.push(Step::Changed(inst));
            self.found.extend(function.and_then(|_| module.after(inst).next()));
            self.pending.extend(module.callee(inst).map(Step::Called));
            self.add_globals_of(inst);
        }
        Some(())
    }

    /// No check of code asks for a variable's decorations, and none of a variable for their parameters.
    fn redecorate(&mut self, variable: Inst, decoration: Inst, former: [u32; 2]) {
        let module = self.module;
        match module.is_original(decoration) && module.operands(decoration).starts_with(&former) {
            true => self.found.push(decoration),
            false => self.pending.push(Step::Redecorated(variable)),
        }
        if [StorageClass::Input, StorageClass::Output, StorageClass::Workgroup]
            .iter()
            .any(|&it| module.literal(variable, 0) == Some(it as u32))
        {
            self.pending.push(Step::Listed);
        }
    }

    fn take(&mut self, step: Step) {
        let module = self.module;
        match step {
            Step::Changed(inst) => {
                self.add(inst);
                for user in module.users(module.result(inst)) {
                    // A value's users are judged by its type, and a pointer's or an image's by where it comes from.
                    let ty = module.result_type(user);
                    let is_traced = module.op_of(ty) == Op::TypePointer || module.is_handle(ty);
                    if module.is_global(user) || module.op(inst).is_type() || is_traced {
                        self.pending.push(Step::Changed(user));
                    } else {
                        self.found.push(user);
                    }
                }
                // Some checks of a value look at its users.
                let operands = module.used_by(inst).filter_map(|id| module.definition(id));
                operands.filter(|&it| !module.is_global(it)).for_each(|it| self.add(it));
            }
            Step::Used(inst) => {
                self.add(inst);
                self.add_globals_of(inst);
            }
            Step::Redecorated(variable) => self.add(variable),
            Step::Listed => self.found.extend(module.with_op(Op::EntryPoint)),
            Step::Reshaped(function) => {
                self.found.extend(module.definition(function).into_iter().chain(module.body_and_end(function)));
                self.found.extend(module.users(function));
            }
            Step::Called(function) => {
                self.pending.push(Step::Reshaped(function));
                for inst in module.body(function) {
                    self.pending.extend(module.callee(inst).map(Step::Called));
                    self.add_globals_of(inst);
                }
            }
        }
    }

    /// With its decorations.
    fn add(&mut self, inst: Inst) {
        let (module, id) = (self.module, self.module.result(inst));
        self.found.push(inst);
        if module.may_be_decorated(id) {
            self.found.extend(module.annotations(id).filter(|&it| module.op(it).is_decoration()));
        }
    }

    fn add_globals_of(&mut self, inst: Inst) {
        let module = self.module;
        let used = module.used_by(inst).filter(|&id| module.numeric(id.as_type()).is_none());
        let globals = used.filter_map(|id| module.definition(id)).filter(|&it| module.is_global(it));
        self.pending.extend(globals.map(Step::Used).filter(|step| !self.done.contains(step)));
    }
}
