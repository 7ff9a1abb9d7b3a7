//! Finding or adding what stands outside functions: types, constants, imports, capabilities and helper functions.

use rspirv::spirv::FunctionControl;
use rustc_hash::FxHashSet;

use super::Editor;
use super::commit::Job;
use crate::matching::plan::{Instance, Operand, Plan};
use crate::semantics::typing::Type;
use crate::spirv::constants::spell_scalar;
use crate::spirv::features::Feature;
use crate::spirv::module::{Words, encode};
use crate::spirv::opcodes::Section;
use crate::spirv::operands::string_words;
use crate::spirv::{Constant, Id, Inst, Numeric, Op, Version};

impl Editor {
    pub(super) fn add_to(&mut self, section: Section, words: &[u32]) -> Inst {
        let module = &mut self.view.module;
        let inst = module.insert(module.end_of(section), 0, words);
        if module.op(inst).is_shared() {
            self.view.add_declaration(inst);
        } else if module.result(inst) == 0 {
            self.pending.statements.push(inst);
        }
        inst
    }

    /// An instruction of the module that a step would only repeat.
    pub(super) fn find_equal(&self, job: &Job, op: Op, ty: Id, operands: &[u32]) -> Option<Id> {
        let (module, index) = (&self.view.module, job.ids.len() as u32);
        if matches!(op, Op::ExtInstImport | Op::String) {
            return module.with_op(op).find(|&inst| module.operands(inst) == operands).map(|inst| module.result(inst));
        }
        if !op.is_shared() {
            return None;
        }
        // What the plan goes on to decorate is a thing of its own.
        let mut decorations = job.plan.steps.iter().filter(|step| step.op.is_decoration());
        let is_own = decorations.any(|step| matches!(step.operands[0], Operand::Step(target) if target == index));
        self.view.find_declaration(op, ty, operands).filter(|_| !is_own)
    }

    pub(super) fn declare(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        self.view.find_declaration(op, ty, operands).unwrap_or_else(|| {
            let id = self.view.module.fresh(true);
            self.add_to(Section::Globals, &encode(op, ty, id, operands));
            id
        })
    }

    pub(super) fn declare_numeric(&mut self, ty: Numeric) -> Id {
        if let Some(id) = self.view.module.find_numeric(ty) {
            return id;
        }
        let operands = match ty.op() {
            Op::TypeVector => vec![self.declare_numeric(ty.scalar()), ty.lanes.into()],
            Op::TypeInt => vec![ty.width.into(), ty.signed.into()],
            Op::TypeFloat => vec![ty.width.into()],
            _ => Vec::new(),
        };
        self.declare(ty.op(), 0, &operands)
    }

    /// The opcode, type and operands of a constant's declaration.
    pub(super) fn spell_constant(&mut self, Constant { ty, lanes }: &Constant) -> (Op, Id, Words) {
        let (op, operands) = match lanes.as_slice() {
            &[bits] => {
                let (op, operands) = spell_scalar(*ty, bits);
                (op, Words::from_slice(&operands))
            }
            lanes => {
                let parts = lanes.iter().map(|&bits| self.declare_constant(&Constant::splat(ty.scalar(), bits)));
                (Op::ConstantComposite, parts.collect())
            }
        };
        (op, self.declare_numeric(*ty), operands)
    }

    pub(super) fn declare_constant(&mut self, constant: &Constant) -> Id {
        let (op, ty, operands) = self.spell_constant(constant);
        self.declare(op, ty, &operands)
    }

    /// Encodes any instruction, importing the set of an extended one.
    pub(super) fn encode(&mut self, op: Op, ty: Id, id: Id, operands: &[u32]) -> Words {
        let Some(set) = op.set() else { return encode(op, ty, id, operands) };
        let import = self.view.module.find_import(set).unwrap_or_else(|| {
            let (import, name): (Id, Words) =
                (self.view.module.fresh(true), string_words(set.import.as_bytes()).collect());
            self.add_to(Section::Imports, &encode(Op::ExtInstImport, 0, import, &name));
            import
        });
        encode(Op::ExtInst, ty, id, &[&[import, op.info().number], operands].concat())
    }

    pub(super) fn declare_feature(&mut self, feature: Feature) {
        if self.pending.features.contains(&feature) {
            return;
        }
        self.pending.features.push(feature);
        self.added.extend(Some(feature).filter(|it| !self.added.contains(it)));
        match feature {
            Feature::Capability(value) => {
                self.add_to(Section::Capabilities, &encode(Op::Capability, 0, 0, &[value]));
            }
            Feature::Extension(name) => {
                let name: Words = string_words(name.as_bytes()).collect();
                self.add_to(Section::Extensions, &encode(Op::Extension, 0, 0, &name));
            }
            Feature::Version(version) => self.raise_version(version),
        }
    }

    pub(super) fn raise_version(&mut self, version: Version) {
        self.view.module.version = self.view.module.version.max(version);
        self.pending.has_new_version = true;
    }

    /// Carries out a plan that only declares, and gives its result.
    pub fn add_declarations(&mut self, plan: &Plan) -> Id {
        plan.missing.iter().for_each(|&feature| self.declare_feature(feature));
        let mut job = Job::new(plan, None, None);
        self.run(&mut job);
        plan.result.as_ref().map_or(0, |result| self.word(&job, result))
    }

    /// Adds a function that nothing calls yet.
    pub fn add_function(&mut self, function: &Instance) -> Id {
        function.body.missing.iter().for_each(|&feature| self.declare_feature(feature));
        self.declare_helper(function)
    }

    /// The function for a `fn` at some types.
    pub(super) fn declare_helper(&mut self, helper: &Instance) -> Id {
        let key = (helper.index, helper.parameters.iter().map(|parameter| parameter.1).collect::<Vec<Type>>());
        let is_intact = |id: &&Id| self.view.module.definition(**id).is_some() && !self.view.resigned.contains(id);
        if let Some(&id) = self.helpers.get(&key).filter(is_intact) {
            return id;
        }
        if let Some((source, donor, function)) = &helper.linked {
            // Mutations may have been at work on an earlier copy.
            if self.is_stepping {
                self.linked.clear();
            }
            return self.link(*source, donor, *function);
        }
        let mut job = Job::new(&helper.body, None, None);
        let types: Words = [&helper.result].into_iter().chain(&key.1).map(|&ty| self.word(&job, &ty.into())).collect();
        let signature = self.declare(Op::TypeFunction, 0, &types);

        let module = &mut self.view.module;
        let (end, function) = (module.end_of(Section::Functions), module.fresh_id());
        module.insert(end, 0, &encode(Op::Function, types[0], function, &[FunctionControl::NONE.bits(), signature]));
        for &ty in &types[1..] {
            let parameter = module.fresh_id();
            job.ids.push(parameter);
            module.insert(end, function, &encode(Op::FunctionParameter, ty, parameter, &[]));
        }
        let label = module.fresh_id();
        module.insert(end, function, &encode(Op::Label, 0, label, &[]));
        let placeholder = module.insert(end, label, &encode(Op::Unreachable, 0, 0, &[]));
        module.insert(end, function, &encode(Op::FunctionEnd, 0, 0, &[]));

        self.name(function, &helper.name);
        job.ids.iter().zip(&helper.parameters).for_each(|(&id, parameter)| self.name(id, &parameter.0));
        job.anchor = Some(placeholder);
        self.run(&mut job);
        self.view.module.remove(placeholder);
        self.pending.reaches_further |=
            helper.body.operands().filter_map(Operand::id).any(|id| !self.view.module.op_of(id).is_type())
                || helper.body.steps.iter().any(|step| step.once.is_some());
        self.helpers.insert(key, function);
        function
    }

    /// Moves declarations, and those that they use, before `limit`. Gives the ones that moved.
    pub(super) fn hoist(&mut self, ids: &[Id], limit: Inst) -> Vec<Inst> {
        let module = &mut self.view.module;
        let (mut pending, mut late) = (ids.to_vec(), FxHashSet::default());
        let end = module.order(module.end_of(Section::Globals));
        while let Some(id) = pending.pop() {
            let is_late = |&inst: &Inst| (module.order(limit)..end).contains(&module.order(inst));
            if let Some(inst) = module.definition(id).filter(is_late).filter(|&inst| late.insert(inst)) {
                pending.extend(module.mentions(inst).iter().map(|mention| mention.id));
            }
        }
        let mut late: Vec<_> = late.into_iter().collect();
        late.sort_unstable_by_key(|&inst| module.order(inst));
        // Where `limit` is among them, the others follow it.
        let stays = late.first() == Some(&limit);
        let next = if stays { module.after(limit).find(|inst| !late.contains(inst)) } else { Some(limit) };
        if let Some(next) = next.filter(|&next| module.order(next) < end) {
            late.iter().for_each(|&inst| module.move_before(inst, next));
        }
        late
    }

    /// Capabilities, decorations and the like are sets.
    pub(super) fn remove_repeats(&mut self) {
        let module = &mut self.view.module;
        for &inst in &self.pending.statements {
            let op = module.op(inst);
            let repeats = |other: Inst| other != inst && module.words(other) == module.words(inst);
            let is_repeat = match op {
                _ if !module.is_present(inst) => false,
                _ if op.is_decoration() || op.section() == Some(Section::Names) => {
                    module.notes(module.operand(inst, 0)).any(repeats)
                }
                Op::Capability | Op::Extension | Op::ExecutionMode | Op::ExecutionModeId => {
                    module.with_op(op).any(repeats)
                }
                _ => false,
            };
            if is_repeat {
                module.remove(inst);
            }
        }
    }
}
