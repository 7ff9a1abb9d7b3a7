//! Putting a plan's instructions into the module, in place of the one that it matched.

use rspirv::spirv::StorageClass;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Editor;
use super::copying::Cutting;
use super::flow::Frame;
use super::placement::{Place, anchor, builds_on, entry_block};
use crate::matching::plan::{Directive, Operand, Plan, Step};
use crate::spirv::decorations::Marks;
use crate::spirv::module::{Words, encode};
use crate::spirv::opcodes::Section;
use crate::spirv::{Id, Inst, Module, Op, cfg};

pub type Made = SmallVec<[Inst; 4]>;

/// One plan on its way into the module.
pub(super) struct Job<'a> {
    pub plan: &'a Plan,
    /// The result of each step so far.
    pub ids: SmallVec<[Id; 4]>,
    /// New code goes before this.
    pub anchor: Option<Inst>,
    /// The instruction that the plan's result is to become, keeping its id.
    pub target: Option<Inst>,
    pub made: Made,
    /// New parameters go before this.
    pub parameters: Option<Inst>,
    pub frames: Vec<Frame>,
    /// The region that the plan moves.
    pub cutting: Option<Cutting>,
}

impl<'a> Job<'a> {
    pub fn new(plan: &'a Plan, anchor: Option<Inst>, target: Option<Inst>) -> Job<'a> {
        Job {
            plan,
            ids: SmallVec::new(),
            anchor,
            target,
            made: Made::new(),
            parameters: None,
            frames: Vec::new(),
            cutting: None,
        }
    }

    pub fn place(&self) -> Inst {
        self.anchor.expect("an admitted plan has a place for its code")
    }
}

impl Editor {
    /// False if another plan has removed an instruction that this one is for.
    pub fn can_commit(&self, plan: &Plan, root: Inst) -> bool {
        let module = &self.view.module;
        module.is_present(root)
            && plan.directives().all(|it| !matches!(it, Directive::Enter(_, at) | Directive::Replace(at) | Directive::Arguments(at) if !module.is_present(at)))
    }

    /// Carries out a plan that [`admit`](super::admit) accepts, and gives the instructions that it made.
    pub fn commit(&mut self, plan: &Plan, root: Inst) -> Made {
        plan.missing.iter().for_each(|&feature| self.declare_feature(feature));
        self.note_reach(plan, root);
        let module = &self.view.module;
        let (old, keeps_root) = (module.result(root), builds_on(module, plan, root));
        let former = (module.op(root), module.result_type(root));
        let mut job = Job::new(plan, anchor(module, plan, self.displaced(root)), (!keeps_root).then_some(root));
        let targets = if former.0.is_branch() { cfg::targets(module, root).collect() } else { Vec::new() };
        if let Some(first) = plan.directives().find_map(|it| {
            if let Directive::Region(first) | Directive::Outline(first) = it { Some(first) } else { None }
        }) {
            self.lift(&mut job, first);
        }
        let flags = self.stated_fast_math(old);
        self.run(&mut job);
        flags.inspect(|&flags| self.hand_down_fast_math(flags, &job.made));
        let has_fewer = |module: &Module| {
            targets.iter().any(|&to| cfg::targets(module, root).all(|it| it != to)) || module.op(root) != former.0
        };
        if let Some(result) = plan
            .result
            .as_ref()
            .filter(|_| former.0.is_variable() || former.0.is_branch() && has_fewer(&self.view.module))
        {
            let new = self.word(&job, result);
            self.note_change_of_shape(root, former, new);
        }
        for (fact, operands) in &plan.facts {
            let words = operands.iter().map(|operand| self.word(&job, operand)).collect();
            self.view.facts.insert((*fact, words));
        }
        match &plan.result {
            None => {}
            Some(_) if job.made.contains(&root) => {}
            Some(_) if old == 0 => self.discard(root),
            Some(Operand::Constant(constant)) if self.view.module.is_global(root) && !keeps_root => {
                let (op, ty, operands) = self.spell_constant(constant);
                self.overwrite(root, &encode(op, ty, old, &operands), Marks::empty());
            }
            Some(result) => {
                let new = self.word(&job, result);
                self.substitute(root, new, keeps_root, &mut job);
            }
        }
        job.made
    }

    /// Notes that a branch may have lost targets, or that a variable has become `new`, of another type.
    fn note_change_of_shape(&mut self, root: Inst, (op, ty): (Op, Id), new: Id) {
        let module = &self.view.module;
        if let Some(function) = module.function(root).filter(|_| op.is_branch()) {
            self.pending.narrowed.entry(function).or_default().push((root, op));
        } else if module.type_of(new) != ty {
            self.pending.retyped.push((new, ty));
        }
    }

    /// Notes what a plan may change beyond its own instructions.
    fn note_reach(&mut self, plan: &Plan, root: Inst) {
        let module = &self.view.module;
        let own = module.mentions(root);
        let new = || plan.operands().filter_map(Operand::id).filter(|&id| own.iter().all(|it| it.id != id));
        let is_global = |id| module.definition(id).is_some_and(|inst| module.is_global(inst));
        self.pending.reaches_further |=
            new().any(|id| module.op_of(id) == Op::Function || module.op_of(id).is_variable() && is_global(id));
        if new().chain(own.iter().map(|it| it.id)).chain([module.result(root)]).any(|id| module.is_local_pointer(id)) {
            self.pending.stale.extend(module.function(root));
            self.pending.stale.extend(new().filter_map(|id| module.function(module.definition(id)?)));
        }
    }

    /// Makes the steps that are not made yet.
    pub(super) fn run(&mut self, job: &mut Job) {
        let plan = job.plan;
        for (index, step) in plan.steps.iter().enumerate().skip(job.ids.len()) {
            let is_result = matches!(plan.result, Some(Operand::Step(result)) if result as usize == index);
            let once = step.once.filter(|_| matches!(Place::of(step), Place::Section(_)));
            let is_there = |&id: &Id| id == 0 || self.view.module.definition(id).is_some();
            let known = once.and_then(|key| self.made_once.get(&key).copied()).filter(is_there);
            self.pending.reaches_further |= known.is_some();
            let id = known.unwrap_or_else(|| self.make(job, step, is_result));
            self.made_once.extend(once.map(|key| (key, id)));
            job.ids.push(id);
        }
    }

    fn make(&mut self, job: &mut Job, step: &Step, is_result: bool) -> Id {
        let ty = step.ty.filter(|_| step.op.has_type()).map_or(0, |ty| self.word(job, &ty.into()));
        let mut operands: Words = step.operands.iter().map(|operand| self.word(job, operand)).collect();
        let (place, marks) = (Place::of(step), step.kept_marks(is_result));
        if let Some(directive) = step.directive {
            let id = self.direct(job, directive, ty, &operands);
            if ty != 0 {
                self.decorate(id, marks);
            }
            return id;
        }
        let module = &self.view.module;
        if !job.frames.is_empty()
            && step.operands.iter().filter_map(Operand::id).any(|id| module.is_handle(module.type_of(id)))
        {
            self.pending.rewired.extend(job.anchor.and_then(|anchor| module.function(anchor)));
        }
        match step.op {
            Op::Phi => {
                operands.iter_mut().skip(1).step_by(2).for_each(|from| *from = follow(&self.pending.tails, *from))
            }
            // Workgroup memory takes no other spelling of zero.
            Op::Variable
                if let [Operand::Literal(class), Operand::Constant(first)] = &step.operands[..]
                    && *class == StorageClass::Workgroup as u32
                    && first.lanes.iter().all(|&lane| lane == 0) =>
            {
                self.pending.orphans.push(operands[1]);
                operands[1] = self.declare(Op::ConstantNull, self.view.module.type_of(operands[1]), &[]);
            }
            Op::SampledImage => self.pending.rewired.extend(self.view.module.function(job.place())),
            Op::FunctionParameter => {
                self.pending.resigned.extend(job.parameters.and_then(|next| self.view.module.function(next)))
            }
            op if op.is_terminator() && !job.frames.is_empty() => {
                let words = self.encode(op, 0, 0, &operands);
                self.view.module.rewrite(job.place(), &words);
                self.pending.rewired.extend(self.view.module.function(job.place()));
                job.made.push(job.place());
                return 0;
            }
            _ => {}
        }
        let is_at_root = job.frames.is_empty() || matches!(place, Place::Section(_));
        if let Some(root) = job.target.filter(|&root| is_result && is_at_root && self.may_become(root, place)) {
            let id = self.view.module.result(root);
            let words = self.encode(step.op, ty, id, &operands);
            self.become_result(job, root, place, &words, marks);
            return id;
        }
        if let Some(id) = self.find_equal(job, step.op, ty, &operands) {
            return id;
        }
        let id = if step.op.has_result() { self.view.module.fresh(step.op.is_shared()) } else { 0 };
        let words = self.encode(step.op, ty, id, &operands);
        let inst = match place {
            Place::Section(section) => self.add_to(section, &words),
            _ => {
                let next = self.position(job, place);
                self.view.module.insert_before(next, &words)
            }
        };
        job.made.push(inst);
        if !matches!(place, Place::Section(_)) {
            self.decorate(id, marks);
        } else if step.op.is_variable() {
            self.pending.new_globals.push(id);
        }
        id
    }

    /// Whether an instruction can turn into one that belongs in `place`, and stay in its section or block.
    fn may_become(&self, root: Inst, place: Place) -> bool {
        let module = &self.view.module;
        match (place, module.op(root)) {
            (_, Op::Function) => true,
            (Place::Parameters, _) => false,
            (Place::Section(section), op) => {
                module.is_global(root) && op.section().unwrap_or(Section::Globals) == section
            }
            (Place::Variables, op) => op.is_variable() && !module.is_global(root),
            _ => module.block(root).is_some(),
        }
    }

    fn become_result(&mut self, job: &mut Job, root: Inst, place: Place, words: &[u32], marks: Marks) {
        let old_op = self.view.module.op(root);
        self.overwrite(root, words, marks);
        job.made.push(root);
        let op = self.view.module.op(root);
        if job.anchor == Some(root) && !op.is_terminator() && !op.is_merge() {
            job.anchor = self.view.module.after(root).next();
        }
        let was_head = old_op == Op::Phi || old_op.is_variable();
        if place == Place::Code && was_head || place == Place::Phis && old_op != Op::Phi {
            let next = self.position(job, place);
            self.view.module.move_into(root, next, self.view.module.block(next).unwrap_or(0));
        }
    }

    /// Gives an instruction other words, under the same id.
    pub(super) fn overwrite(&mut self, inst: Inst, words: &[u32], marks: Marks) {
        let module = &mut self.view.module;
        if module.words(inst) == words {
            return;
        }
        let old_op = module.op(inst);
        self.pending.orphans.extend(module.used_by(inst));
        module.rewrite(inst, words);
        if !module.is_global(inst) {
            self.redecorate(inst, old_op, marks);
        } else if module.result(inst) == 0 {
            self.pending.statements.push(inst);
        } else if module.op(inst) != Op::Function {
            self.redecorate_global(inst, old_op);
            let used: Vec<_> = self.view.module.mentions(inst).iter().map(|mention| mention.id).collect();
            self.hoist(&used, inst);
            self.pending.reaches_further |= old_op.is_variable();
        }
    }

    /// The instruction before which one of a function's goes.
    fn position(&self, job: &Job, place: Place) -> Inst {
        let module = &self.view.module;
        if let (Place::Parameters, Some(next)) = (place, job.parameters) {
            return next;
        }
        let anchor = job.place();
        let block = match place {
            Place::Variables => module.function(anchor).and_then(|function| entry_block(module, function)),
            Place::Phis => module.block(anchor),
            _ => None,
        };
        block.and_then(|label| module.block_body(label).next()).unwrap_or(anchor)
    }

    /// Makes the users of `root` use `new`.
    fn substitute(&mut self, root: Inst, new: Id, keeps_root: bool, job: &mut Job) {
        let module = &mut self.view.module;
        let old = module.result(root);
        if new == old {
            return;
        }
        let loses_mark = (module.marks(old) - module.marks(new)).contains(Marks::NON_UNIFORM);
        if !keeps_root
            && job.anchor.is_some()
            && (module.is_pinned(old) || loses_mark && !module.op_of(new).is_constant())
        {
            let copy = encode(Op::CopyObject, module.type_of(old), old, &[new]);
            return self.become_result(job, root, Place::Code, &copy, Marks::empty());
        }
        if module.is_global(root) {
            // Other declarations may use it, so the new one must come as early.
            let next = module
                .after(root)
                .next()
                .filter(|&next| module.order(next) < module.order(module.end_of(Section::Globals)));
            job.made.extend(next.map_or(Vec::new(), |next| self.hoist(&[new], next)));
            self.pending.reaches_further = true;
        }
        self.view.module.replace_uses(old, new, &job.made);
        self.pending.replaced.insert(old, new);
        if !keeps_root && self.view.module.use_count(old) == 0 {
            self.hand_over_notes(old, new);
            self.discard(root);
        }
    }

    /// Lets the users of a load or a call, which goes, have the value that it would give.
    pub(super) fn pass_on(&mut self, inst: Inst, value: Id) {
        let module = &mut self.view.module;
        let id = module.result(inst);
        if module.marks(id).is_opaque() || module.is_pinned(id) {
            return self.overwrite(
                inst,
                &encode(Op::CopyObject, self.view.module.type_of(id), id, &[value]),
                Marks::empty(),
            );
        }
        module.replace_uses(id, value, &[]);
        self.pending.replaced.insert(id, value);
        self.hand_over_notes(id, value);
        self.discard(inst);
    }

    /// The word that an operand has in the module. Whatever it needs is declared.
    pub(super) fn word(&mut self, job: &Job, operand: &Operand) -> u32 {
        match *operand {
            Operand::Id(id) => follow(&self.pending.replaced, id),
            Operand::Step(step) => job.ids[step as usize],
            Operand::Constant(ref constant) => self.declare_constant(constant),
            Operand::Type(numeric) => self.declare_numeric(numeric),
            Operand::Helper(ref helper) => self.declare_helper(helper),
            Operand::Literal(word) => word,
            Operand::Class(_) => unreachable!("extraction turns classes into values"),
        }
    }
}

/// What stands for `id` now. In an invalid module, values may stand for one another in a ring.
pub(super) fn follow(successors: &FxHashMap<Id, Id>, id: Id) -> Id {
    std::iter::successors(Some(id), |id| successors.get(id).copied()).take(successors.len() + 1).last().unwrap_or(id)
}
