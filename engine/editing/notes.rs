//! The names, decorations and debug information of values that are made, changed or removed.

use rspirv::spirv::{Capability, Decoration};
use smallvec::SmallVec;

use super::Editor;
use crate::spirv::decorations::Marks;
use crate::spirv::module::{Words, encode};
use crate::spirv::opcodes::Section;
use crate::spirv::operands::string_words;
use crate::spirv::{Id, Inst, Op};

impl Editor {
    fn add_note(&mut self, op: Op, operands: &[u32]) {
        let module = &mut self.view.module;
        module.insert(module.end_of(op.section().unwrap_or(Section::Annotations)), 0, &encode(op, 0, 0, operands));
    }

    pub(super) fn name(&mut self, id: Id, name: &str) {
        self.add_note(Op::Name, &[id].into_iter().chain(string_words(name.as_bytes())).collect::<Words>());
    }

    /// Gives a value the decorations for those of `marks` that it lacks.
    pub(super) fn decorate(&mut self, id: Id, marks: Marks) {
        if id == 0 || marks.is_empty() {
            return;
        }
        let lacking = marks - self.view.module.marks(id);
        for decoration in [Decoration::RelaxedPrecision, Decoration::NoContraction, Decoration::NonUniform] {
            if lacking.contains(Marks::of(decoration as u32)) {
                self.add_note(Op::Decorate, &[id, decoration as u32]);
            }
        }
    }

    /// The fast-math flags of a value in a shader, where they may be fewer than the default.
    pub(super) fn stated_fast_math(&self, id: Id) -> Option<u32> {
        self.view.features.has(Capability::FloatControls2).then_some(())?;
        self.view.module.decoration(id, Decoration::FPFastMathMode)?.first().copied()
    }

    /// Holds new arithmetic to the flags of the instruction that it replaces.
    pub(super) fn hand_down_fast_math(&mut self, flags: u32, made: &[Inst]) {
        for &inst in made {
            let id = self.view.module.result(inst);
            if self.view.module.op(inst).computes_with_floats() && self.stated_fast_math(id).is_none() {
                self.add_note(Op::Decorate, &[id, Decoration::FPFastMathMode as u32, flags]);
            }
        }
    }

    /// Keeps those decorations of a rewritten instruction that still hold, and adds `marks`.
    pub(super) fn redecorate(&mut self, inst: Inst, old_op: Op, marks: Marks) {
        let (id, op) = (self.view.module.result(inst), self.view.module.op(inst));
        let is_same = op == old_op;
        self.retain_decorations(id, |decoration| match Marks::of(decoration) {
            Marks::NON_UNIFORM => true,
            Marks::NO_WRAP => false,
            Marks::RELAXED => marks.contains(Marks::RELAXED) || is_same && !op.is_pure(),
            Marks::PRECISE => is_same || op.computes_with_floats(),
            _ => is_same || decoration == Decoration::FPFastMathMode as u32 && op.computes_with_floats(),
        });
        self.decorate(id, marks);
    }

    /// The same outside functions, where only a change of kind takes decorations away.
    pub(super) fn redecorate_global(&mut self, inst: Inst, old_op: Op) {
        let (id, op) = (self.view.module.result(inst), self.view.module.op(inst));
        let has_default = matches!(op, Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse);
        self.retain_decorations(id, |decoration| {
            decoration != Decoration::SpecId as u32 || has_default || op == old_op
        });
    }

    fn retain_decorations(&mut self, id: Id, keep: impl Fn(u32) -> bool) {
        let module = &self.view.module;
        if module.decorations(id).iter().all(|it| keep(it.decoration)) {
            return;
        }
        let kept = module.decorations(id).into_iter().filter(|it| keep(it.decoration));
        let kept: Vec<_> =
            kept.map(|it| (it.inst, module.op(it.inst), Words::from_slice(module.operands(it.inst)))).collect();
        let is_dropped = |&note: &Inst| {
            module.op(note).section() == Some(Section::Annotations) && kept.iter().all(|it| it.0 != note)
        };
        for note in module.notes(id).filter(is_dropped).collect::<Vec<_>>() {
            self.detach(note, id);
        }
        // What came through a group that the value has now left is said directly.
        for (_, op, mut operands) in kept {
            if std::mem::replace(&mut operands[0], id) != id {
                self.add_note(op, &operands);
            }
        }
    }

    /// Makes a note stop describing `id`.
    fn detach(&mut self, note: Inst, id: Id) {
        let module = &mut self.view.module;
        if let (Op::GroupMemberDecorate, [group, targets @ ..]) = (module.op(note), module.operands(note))
            && let others @ [_, ..] = &Vec::from_iter(targets.chunks(2).filter(|it| it[0] != id))[..]
        {
            let operands = [&[*group][..], &others.concat()].concat();
            return module.rewrite(note, &encode(Op::GroupMemberDecorate, 0, 0, &operands));
        }
        if let (Op::GroupDecorate, [group, targets @ ..]) = (module.op(note), module.operands(note))
            && targets.iter().any(|&target| target != id)
        {
            let operands: Words = [group].into_iter().chain(targets).copied().filter(|&it| it != id).collect();
            return module.rewrite(note, &encode(Op::GroupDecorate, 0, 0, &operands));
        }
        module.remove(note);
    }

    /// Lets the value that replaces `old` have its name, unless it has one, and its place in the debugger.
    pub(super) fn hand_over_notes(&mut self, old: Id, new: Id) {
        let module = &mut self.view.module;
        let is_shared = module.op_of(new).is_shared();
        for note in module.notes(old).collect::<SmallVec<[Inst; 2]>>() {
            let op = module.op(note);
            let position = match op {
                Op::Name if !is_shared && module.notes(new).all(|note| module.op(note) != Op::Name) => 0,
                _ if op.is_debug_location() => 1,
                _ => continue,
            };
            let mut words = Words::from_slice(module.words(note));
            words[op.head() + position] = new;
            module.rewrite(note, &words);
        }
    }

    /// Removes an instruction with its notes. What it used may be left unused.
    pub(super) fn discard(&mut self, inst: Inst) {
        let module = &mut self.view.module;
        let id = module.result(inst);
        self.pending.orphans.extend(module.used_by(inst));
        if id == 0 && module.is_global(inst) {
            self.pending.statements.push(inst);
        }
        module.remove(inst);
        for note in module.notes(id).collect::<SmallVec<[Inst; 2]>>() {
            self.detach(note, id);
        }
    }
}
