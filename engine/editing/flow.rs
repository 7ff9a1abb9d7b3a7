//! Carrying out directives: going to other places, and making the blocks of branches and loops.

use super::Editor;
use super::commit::Job;
use super::placement::{among_parameters, beside, first_code};
use crate::language::Position;
use crate::matching::plan::Directive;
use crate::spirv::cfg::Cfg;
use crate::spirv::module::encode;
use crate::spirv::{Id, Inst, Op};

/// A form that is open. `anchor` is where code goes after it.
pub(super) struct Frame {
    anchor: Option<Inst>,
    form: Open,
}

enum Open {
    Site {
        parameters: Option<Inst>,
    },
    /// With the terminators of the head and of each arm, and the value of the first arm.
    Branch {
        head: Inst,
        ends: [Inst; 2],
        merge: Id,
        value: Id,
    },
    Loop {
        phi: Option<Inst>,
        merge: Id,
    },
}

impl Editor {
    /// Gives the step's result, if it has a type.
    pub(super) fn direct(&mut self, job: &mut Job, directive: Directive, ty: Id, operands: &[Id]) -> Id {
        let operand = operands.first().copied().unwrap_or(0);
        match directive {
            Directive::Enter(position, at) => {
                let (module, at) = (&self.view.module, self.displaced(at));
                let parameters = std::mem::replace(&mut job.parameters, among_parameters(module, position, at));
                job.frames.push(Frame { anchor: job.anchor, form: Open::Site { parameters } });
                job.anchor = beside(module, position, at);
                self.pending.stale.extend(job.anchor.and_then(|anchor| module.function(anchor)));
                self.pending.reaches_further = true;
            }
            Directive::If => self.open_branch(job, operand),
            Directive::Loop => return self.open_loop(job, ty, operand),
            Directive::Else => {
                if let Some(Frame { form: Open::Branch { ends, value, .. }, .. }) = job.frames.last_mut() {
                    (job.anchor, *value) = (Some(ends[1]), operand);
                }
            }
            Directive::Leave | Directive::Join | Directive::Repeat => return self.close(job, ty, operand),
            Directive::Break(outer) => {
                let own = job
                    .frames
                    .iter()
                    .rev()
                    .find_map(|it| if let Open::Loop { merge, .. } = it.form { Some(merge) } else { None });
                let module = &mut self.view.module;
                let target = outer.map(|(merge, operand)| module.operand(merge, operand.into())).or(own);
                module.rewrite(job.place(), &encode(Op::Branch, 0, 0, &[target.unwrap_or(0)]));
                self.pending.rewired.extend(module.function(job.place()));
            }
            Directive::Here => return self.view.module.block(job.place()).unwrap_or(0),
            Directive::Borrow(_) => return operand,
            Directive::Replace(inst) => self.replace(job, inst, operand),
            Directive::Set(inst, word) => {
                self.pending.orphans.extend(self.view.module.used_by(inst));
                self.pending.stale.extend(self.view.module.function(inst));
                self.view.module.set_word(inst, word.into(), operand);
            }
            Directive::Arguments(call) => {
                let module = &self.view.module;
                let (callee, id) = (module.operand(call, 0), module.result(call));
                self.pending.stale.extend(module.function(call));
                self.overwrite(
                    call,
                    &encode(Op::FunctionCall, module.result_type(call), id, &[&[callee], operands].concat()),
                    module.marks(id),
                );
                self.view.resigned.insert(callee);
            }
            Directive::Split(at) => {
                let mut own = Job::new(job.plan, beside(&self.view.module, Position::Before, at), None);
                self.clear_header(&mut own);
                self.split(own.place());
            }
            Directive::Swap(inst) => self.swap(inst),
            Directive::Region(_) => self.paste(job),
            Directive::Outline(_) => self.outline(job),
            Directive::Inline(call) => self.pending.inlinings.push(call),
            Directive::Promote(variable) => self.pending.promotions.push(variable),
            Directive::Hoist(inst) => {
                let (module, next) = (&mut self.view.module, job.place());
                if module.is_present(inst) {
                    module.move_into(inst, next, module.block(next).unwrap_or(0));
                }
            }
            Directive::Remove(inst) => self.pending.removals.push(inst),
            Directive::Raise(version) => self.raise_version(version),
        }
        0
    }

    fn replace(&mut self, job: &Job, inst: Inst, new: Id) {
        let module = &mut self.view.module;
        let old = module.result(inst);
        if old != new {
            self.pending.stale.extend(module.function(inst));
            module.replace_uses(old, new, &job.made);
            self.pending.replaced.insert(old, new);
            self.pending.removals.push(inst);
        }
    }

    /// What stands for a part of a loop's header, whose code may have moved to a block of its own.
    pub(super) fn displaced(&self, inst: Inst) -> Inst {
        self.pending.displaced.get(&inst).copied().unwrap_or(inst)
    }

    /// Adds an instruction to the end of the block before the label `next`.
    fn append(&mut self, next: Inst, block: Id, op: Op, operands: &[u32]) -> Inst {
        self.view.module.insert(next, block, &encode(op, 0, 0, operands))
    }

    fn add_label(&mut self, next: Inst, label: Id) -> Inst {
        let function = self.view.module.function(next).unwrap_or(0);
        self.view.module.insert(next, function, &encode(Op::Label, 0, label, &[]))
    }

    /// Starts a block at `at`, and leaves the one before with no terminator. Gives that one's label, and the new.
    fn cut(&mut self, at: Inst) -> (Id, Inst) {
        let module = &mut self.view.module;
        let (head, tail) = (module.block(at).unwrap_or(0), module.fresh_id());
        let moved: Vec<Inst> =
            [at].into_iter().chain(module.after(at)).take_while(|&inst| module.block(inst) == Some(head)).collect();
        let takes_handle =
            moved.iter().flat_map(|&inst| module.used_by(inst)).any(|id| module.is_handle(module.type_of(id)));
        let label = self.add_label(at, tail);
        let module = &mut self.view.module;
        for inst in moved {
            match module.op(inst) {
                // It must stay in the function's first block.
                Op::ShaderDebugInfo_DebugFunctionDefinition => module.move_before(inst, label),
                _ => module.adopt(inst, tail),
            }
        }
        let phis: Vec<_> = module.uses(head).filter(|it| module.op(it.0) == Op::Phi).collect();
        phis.into_iter().for_each(|(phi, word)| module.set_word(phi, word, tail));
        self.pending.tails.insert(head, tail);
        let function = module.function(label);
        self.pending.reshaped.extend(function);
        self.pending.rewired.extend(function.filter(|_| takes_handle));
        // What is known of a block holds for both its halves.
        for fact in 0..self.view.facts.last().map_or(0, |last| last.0 + 1) {
            if self.view.facts.contains(&(fact, vec![head])) {
                self.view.facts.insert((fact, vec![tail]));
            }
        }
        (head, label)
    }

    /// Cuts a block in two that are joined by a branch. Gives the new label.
    pub(super) fn split(&mut self, at: Inst) -> Inst {
        let (head, label) = self.cut(at);
        self.append(label, head, Op::Branch, &[self.view.module.result(label)]);
        label
    }

    /// A loop's merge instruction must stay in the block that the back edge reaches, so the code there moves out.
    pub(super) fn clear_header(&mut self, job: &mut Job) {
        let module = &self.view.module;
        let Some(header) = module.block(job.place()) else { return };
        let Some((merge, branch)) =
            module.loop_merge(header).and_then(|merge| Some((merge, module.after(merge).next()?)))
        else {
            return;
        };
        let phis = module.block_body(header).filter(|&inst| module.op(inst) == Op::Phi);
        let (heads, first): (Vec<Inst>, _) =
            (phis.chain(module.definition(header)).collect(), first_code(module, header));
        let body = self.split(first.unwrap_or(merge));
        let module = &mut self.view.module;
        let jump = module.before(body).next().unwrap_or(body);
        module.move_before(merge, jump);
        module.adopt(merge, header);
        self.pending.displaced.extend(heads.into_iter().map(|inst| (inst, body)).chain([(merge, branch)]));
        for anchor in job
            .frames
            .iter_mut()
            .map(|frame| &mut frame.anchor)
            .chain([&mut job.anchor])
            .filter(|it| **it == Some(merge))
        {
            *anchor = Some(branch);
        }
        // A header that is its own continue target would make the whole loop a continue construct.
        if module.operand(merge, 1) == header {
            let cfg = Cfg::of(module, module.function(merge).unwrap_or(0));
            let is_back = |&&back: &&Inst| {
                let blocks = cfg.block(header).zip(module.block(back).and_then(|label| cfg.block(label)));
                blocks.is_some_and(|(header, from)| cfg.dominates(header, from))
            };
            let Some(&back) = module.branches_to(header).iter().find(is_back) else { return };
            let target = self.split(back);
            let module = &mut self.view.module;
            module.set_word(merge, 2, module.result(target));
            let jump = module.before(target).next();
            for anchor in job
                .frames
                .iter_mut()
                .map(|frame| &mut frame.anchor)
                .chain([&mut job.anchor])
                .filter(|it| **it == Some(back))
            {
                *anchor = jump;
            }
        }
    }

    /// Adds a block that goes on to `to`, and gives its terminator.
    fn add_block(&mut self, next: Inst, label: Id, to: Id) -> Inst {
        self.add_label(next, label);
        self.append(next, label, Op::Branch, &[to])
    }

    fn open_branch(&mut self, job: &mut Job, condition: Id) {
        self.clear_header(job);
        let (block, tail) = self.cut(job.place());
        let (merge, arms) = (self.view.module.result(tail), [(); 2].map(|()| self.view.module.fresh_id()));
        self.append(tail, block, Op::SelectionMerge, &[merge, 0]);
        let head = self.append(tail, block, Op::BranchConditional, &[condition, arms[0], arms[1]]);
        job.made.push(head);
        let ends = arms.map(|arm| self.add_block(tail, arm, merge));
        job.frames
            .push(Frame { anchor: job.anchor.replace(ends[0]), form: Open::Branch { head, ends, merge, value: 0 } });
    }

    fn open_loop(&mut self, job: &mut Job, ty: Id, first: Id) -> Id {
        self.clear_header(job);
        let (block, tail) = self.cut(job.place());
        let (merge, [header, body, target]) =
            (self.view.module.result(tail), [(); 3].map(|()| self.view.module.fresh_id()));
        self.append(tail, block, Op::Branch, &[header]);
        self.add_label(tail, header);
        let module = &mut self.view.module;
        let carried = if ty == 0 { 0 } else { module.fresh_id() };
        let phi = (ty != 0)
            .then(|| module.insert(tail, header, &encode(Op::Phi, ty, carried, &[first, block, carried, target])));
        job.made.extend(phi);
        self.append(tail, header, Op::LoopMerge, &[merge, target, 0]);
        self.append(tail, header, Op::Branch, &[body]);
        let end = self.add_block(tail, body, target);
        self.add_block(tail, target, header);
        job.frames.push(Frame { anchor: job.anchor.replace(end), form: Open::Loop { phi, merge } });
        carried
    }

    fn close(&mut self, job: &mut Job, ty: Id, last: Id) -> Id {
        let (module, Some(Frame { anchor, form })) = (&mut self.view.module, job.frames.pop()) else { return 0 };
        job.anchor = anchor;
        match form {
            Open::Site { parameters } => job.parameters = parameters,
            Open::Loop { phi, .. } => phi.into_iter().for_each(|phi| module.set_word(phi, 5, last)),
            Open::Branch { ends, merge, value, .. } if ty != 0 => {
                let (id, [first, second]) = (module.fresh_id(), ends.map(|end| module.block(end).unwrap_or(0)));
                let next = module.block_body(merge).next().unwrap_or(job.place());
                job.made.push(module.insert_before(next, &encode(Op::Phi, ty, id, &[value, first, last, second])));
                return id;
            }
            Open::Branch { head, ends: [_, end], merge, .. } => {
                let label = module.definition(module.operand(head, 2));
                if module.before(end).next() == label && module.words(end) == &encode(Op::Branch, 0, 0, &[merge])[..] {
                    module.set_word(head, 3, merge);
                    label.into_iter().chain([end]).for_each(|inst| module.remove(inst));
                }
            }
        }
        0
    }
}
