//! Whether the instructions of a plan can stand where they go.
//!
//! The invariant: a plan that is admitted can be committed with no further check, and leaves valid SSA.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::destination::{Destination, anchor};
use crate::analysis::alias::MemoryLocation;
use crate::analysis::constructs::Constructs;
use crate::analysis::effects;
use crate::analysis::{Db, dominance, handles};
use crate::execution::plan::{Directive, Operand, Plan, Skip, Span, Step};
use crate::language::Position;
use crate::semantics::typing::Type;
use crate::spirv::traits::Section;
use crate::spirv::{Id, Inst, Label, Op};
use crate::transform::placement::{among_parameters, beside};

use crate::transform::split::can_split;
use crate::transform::{Reason, peeling, regions, removal};

/// Checks that a plan can be carried out at `root` and leave the module valid.
pub fn admit(db: &Db, plan: &Plan, root: Inst) -> Result<(), Skip> {
    match admit_in_batch(db, plan, root)? {
        Admitted::Alone => Ok(()),
        Admitted::IfUsersGo => Err(Skip::Illegal(removal::IN_USE)),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Admitted {
    Alone,
    /// It removes something that is in use, which is right if the batch removes the users too.
    IfUsersGo,
}

pub fn admit_in_batch(db: &Db, plan: &Plan, root: Inst) -> Result<Admitted, Skip> {
    let (entered, anchors) = Default::default();
    let mut admission = Admission {
        db,
        plan,
        root,
        own_anchor: anchor(&db.module, plan, root),
        entered,
        anchors,
        depth: 0,
        has_split: false,
        verdict: Admitted::Alone,
        moved: None,
    };
    admission.moved = plan.region().map(|(span, is_outlined)| admission.region(span, is_outlined)).transpose()?;
    for (index, step) in (0..).zip(&plan.steps) {
        let is_result = matches!(plan.result, Some(Operand::Step(result)) if result == index);
        match step.directive {
            Some(directive) => admission.follow(directive)?,
            None if !admission.may_stand(step, is_result) => return Err(Skip::Misplaced(step.op)),
            None => {}
        }
        if !admission.has_operands(step) {
            return Err(Skip::Unavailable);
        }
        if !admission.is_apart_from_region(step) {
            return Err(Skip::Illegal(Reason::IMMOVABLE));
        }
        admission.anchors.push(admission.anchor());
    }
    match &plan.result {
        Some(Operand::Id(id)) if Some(*id) == db.module.result(root) => Ok(admission.verdict),
        Some(result) if db.module.is_global(root) && !admission.is_global(result) => Err(Skip::Unavailable),
        Some(result) if !admission.is_available(result) => Err(Skip::Unavailable),
        _ => Ok(admission.verdict),
    }
}

/// The region that a plan moves.
struct Moved {
    directive: Directive,
    code: Vec<Inst>,
    within: FxHashSet<Inst>,
    end: Inst,
}

struct Admission<'a> {
    db: &'a Db,
    plan: &'a Plan,
    root: Inst,
    own_anchor: Option<Inst>,
    entered: Vec<(Position, Inst)>,
    /// That of each step so far.
    anchors: SmallVec<[Option<Inst>; 4]>,
    /// How many of the plan's own branches and loops are open, and whether there has been one.
    depth: usize,
    has_split: bool,
    verdict: Admitted,
    moved: Option<Moved>,
}

impl Admission<'_> {
    fn anchor(&self) -> Option<Inst> {
        self.entered.last().map_or(self.own_anchor, |&(position, at)| beside(&self.db.module, position, at))
    }

    fn follow(&mut self, directive: Directive) -> Result<(), Skip> {
        let module = &self.db.module;
        match directive {
            Directive::Enter(position, at) => self.entered.push((position, at)),
            Directive::Leave => _ = self.entered.pop(),
            Directive::If | Directive::Loop if self.anchor().is_some_and(|at| handles::strands_handle(self.db, at)) => {
                return Err(Skip::StrandsHandle);
            }
            Directive::If | Directive::Loop if !self.anchor().is_some_and(|anchor| can_split(self.db, anchor)) => {
                return Err(Skip::Misplaced(Op::BranchConditional));
            }
            Directive::If | Directive::Loop => (self.depth, self.has_split) = (self.depth + 1, true),
            Directive::Join | Directive::Repeat => self.depth -= 1,
            Directive::Replace(inst) if module.is_pinned(module.result(inst)) => {
                return Err(Skip::Illegal(removal::IN_USE));
            }
            Directive::Transform(transform, at) => match (transform.check)(self.db, at) {
                Err(removal::IN_USE) if removal::is_separable(module, at) => self.verdict = Admitted::IfUsersGo,
                checked => checked.map_err(Skip::Illegal)?,
            },
            Directive::Retype(old) if module.result(old).is_none() || module.is_pinned(module.result(old)) => {
                return Err(Skip::Illegal(removal::IN_USE));
            }
            Directive::Peel(merge, _) => peeling::check(self.db, merge).map_err(Skip::Illegal)?,
            Directive::Here if self.anchor().is_none() => return Err(Skip::Misplaced(Op::Label)),
            Directive::Hoist(inst) if !self.may_hoist(inst) => return Err(Skip::Illegal(Reason::IMMOVABLE)),

            Directive::Region(_) | Directive::Outline(_) => {
                let may_stand = |(moved, anchor): (&Moved, Inst)| {
                    moved.directive == directive
                        && (anchor == moved.end || regions::may_move_to(self.db, &moved.code, anchor))
                };
                Reason::IMMOVABLE
                    .unless(self.moved.as_ref().zip(self.anchor()).is_some_and(may_stand))
                    .map_err(Skip::Illegal)?;
                self.has_split = true;
            }
            Directive::Else
            | Directive::Break(_)
            | Directive::Here
            | Directive::Borrow(_)
            | Directive::Replace(_)
            | Directive::Set(..)
            | Directive::Arguments(_)
            | Directive::Hoist(_)
            | Directive::Retype(_)
            | Directive::Raise(_)
            | Directive::Renumber => {}
        }
        Ok(())
    }

    fn region(&self, span: Span, is_outlined: bool) -> Result<Moved, Skip> {
        let end = span.end.or(self.own_anchor).filter(|_| self.plan.result.is_none());
        let found = end.and_then(|end| Some((regions::region(self.db, span.first, end, is_outlined)?, end)));
        let (code, end) = found.ok_or(Skip::Illegal(Reason::IMMOVABLE))?;
        let directive = if is_outlined { Directive::Outline(span) } else { Directive::Region(span) };
        Ok(Moved { directive, within: code.iter().copied().collect(), code, end })
    }

    /// New code can't stand in the region, which is out of the module at times, nor use its values.
    fn is_apart_from_region(&self, step: &Step) -> bool {
        let Some(Moved { within, .. }) = &self.moved else { return true };
        let (is_placed, subject) = match step.directive {
            Some(Directive::Enter(..) | Directive::Leave | Directive::Raise(_)) => (false, None),
            Some(
                Directive::Replace(at)
                | Directive::Set(at, _)
                | Directive::Arguments(at)
                | Directive::Hoist(at)
                | Directive::Transform(_, at),
            ) => (true, Some(at)),
            _ => (!matches!(Destination::of(step), Destination::Section(_)), None),
        };
        let used = step.operands.iter().filter_map(|operand| self.db.module.definition(operand.id()));
        !is_placed || !used.chain(subject).chain(self.anchor()).any(|inst| within.contains(&inst))
    }

    /// Whether an instruction can move up to the place of new code.
    fn may_hoist(&self, inst: Inst) -> bool {
        let (module, Some(anchor)) = (&self.db.module, self.anchor()) else { return false };
        let is_there = |id: Id| {
            let mut earlier = self.plan.directives().take_while(|&it| it != Directive::Hoist(inst));
            dominance::is_available(self.db, id, anchor)
                || earlier.any(|it| matches!(it, Directive::Hoist(it) if module.result(it) == Some(id)))
        };
        let reads_fixed_memory = || {
            let location = |pointer| MemoryLocation::of(self.db, pointer, &mut Default::default());
            module.op(inst) == Op::Load
                && effects::is_disposable(self.db, inst)
                && !module.is_handle(module.result_type(inst))
                && module.operand(inst, 0).is_some_and(|pointer| location(pointer).is_fixed())
        };
        (module.op(inst).is_pure() || module.op(inst).is_access_chain() || reads_fixed_memory())
            && dominance::dominates(self.db, anchor, inst)
            && !self.has_split
            && module.used_by(inst).all(is_there)
    }

    fn may_stand(&self, step: &Step, is_result: bool) -> bool {
        let (module, op) = (&self.db.module, step.op);
        let root_op = module.op(self.root);
        let shapes_module =
            |op: Op| op.is_terminator() || op.is_merge() || matches!(op, Op::Function | Op::MemoryModel);
        if self.depth > 0 && op.is_terminator() {
            return !op.is_branch() && self.anchor().is_some_and(|anchor| self.may_exit(step, anchor));
        }
        if shapes_module(op) || is_result && shapes_module(root_op) {
            let same_role = op == root_op || op.is_terminator() && root_op.is_terminator();
            return is_result && same_role && self.keeps_structure(step);
        }
        match Destination::of(step) {
            Destination::Section(_) => true,
            Destination::Parameters => {
                self.entered.last().is_some_and(|&(position, at)| among_parameters(module, position, at).is_some())
            }
            Destination::Phis if self.has_split => false,
            _ => self.anchor().is_some(),
        }
    }

    /// Whether the function or the invocation may end at `at`.
    fn may_exit(&self, step: &Step, at: Inst) -> bool {
        let module = &self.db.module;
        let returned = module.type_of(module.function(at));
        // Code that can't be reached may be part of a continue construct all the same.
        let continues = dominance::continues(self.db, at).unwrap_or(self.depth > 0 || module.op(self.root).is_branch());
        let suits = match step.op {
            Op::Return => module.op_of(returned) == Op::TypeVoid,
            Op::ReturnValue => {
                let ty = match step.operands[0] {
                    Operand::Id(id) => self.db.type_of(id),
                    Operand::Step(step) => self.plan.steps[step as usize].ty,
                    Operand::Constant(ref constant) => Some(Type::Numeric(constant.ty)),
                    _ => None,
                };
                self.depth == 0 || ty == returned.map(|ty| self.db.as_type(ty))
            }
            _ => true,
        };
        suits && !continues
    }

    /// A merge keeps its blocks. A branch may change how it chooses, and may give up some of its targets.
    fn keeps_structure(&self, step: &Step) -> bool {
        let module = &self.db.module;
        let is_label = |&id: &Id| module.op_of(id) == Op::Label;
        let new: Vec<Id> = step.operands.iter().filter_map(Operand::id).filter(is_label).collect();
        let old: Vec<Id> = module.mentions(self.root).iter().map(|it| it.id).filter(is_label).collect();
        if !step.op.is_terminator() {
            return new == old;
        }
        let merge = module.merge_before(self.root);
        let suits_merge = match merge.map(|merge| module.op(merge)) {
            Some(Op::LoopMerge) => matches!(step.op, Op::Branch | Op::BranchConditional),
            Some(_) => step.op.is_branch(),
            None => step.op.is_branch() || self.may_exit(step, self.root),
        };
        let goes_back =
            |&to: &Id| module.definition(to).is_some_and(|label| dominance::dominates(self.db, label, self.root));
        suits_merge
            && new.iter().all(|to| old.contains(to))
            && !old.iter().filter(|to| !new.contains(to)).any(goes_back)
            && !(step.op == Op::Branch
                && merge.is_some_and(|merge| new.first().is_none_or(|&to| self.must_stay(merge, to, &old))))
    }

    /// Whether an `if` with one arm would have to be put back as it is.
    fn must_stay(&self, merge: Inst, target: Id, old: &[Id]) -> bool {
        let module = &self.db.module;
        module.op(merge) == Op::SelectionMerge
            && old.iter().all(|&to| to == target || Some(to) == module.operand(merge, 0))
            && dominance::locate(self.db, merge).is_some_and(|it| {
                self.db.get::<Constructs>(it.function).has_early_exits(module, &it.cfg, merge, target.as_label())
            })
    }

    fn has_operands(&self, step: &Step) -> bool {
        let module = &self.db.module;
        // A function has the type of what it returns, but is no such value.
        let takes_values = step.op.is_pure() || step.directive.is_some() || matches!(step.op, Op::Store | Op::Phi);
        if takes_values && step.operands.iter().filter_map(Operand::id).any(|id| module.op_of(id) == Op::Function) {
            return false;
        }
        if let Some(Directive::Replace(at) | Directive::Set(at, _) | Directive::Arguments(at)) = step.directive {
            let place = match step.directive {
                Some(Directive::Set(_, word)) if module.op(at) == Op::Phi => {
                    module.words(at).get(usize::from(word) + 1).and_then(|&from| module.terminator(Label(from)))
                }
                _ => beside(module, Position::Before, at),
            };
            return place.is_some() && step.operands.iter().all(|operand| self.reaches(operand, place));
        }
        if matches!(step.directive, Some(Directive::Retype(_))) {
            return true;
        }
        match Destination::of(step) {
            Destination::Section(section) if section < Section::Globals => true,
            Destination::Section(_) | Destination::Variables => {
                step.operands.iter().all(|operand| self.is_global(operand))
            }
            Destination::Phis => self.has_incoming(step),
            _ if step.op.is_terminator() || step.op.is_merge() => {
                let is_label =
                    |operand: &&Operand| operand.id().is_some_and(|id| self.db.module.op_of(id) == Op::Label);
                step.operands.iter().filter(|it| !is_label(it)).all(|operand| self.is_available(operand))
            }
            _ => step.operands.iter().all(|operand| self.is_available(operand)),
        }
    }

    fn is_global(&self, operand: &Operand) -> bool {
        let module = &self.db.module;
        match *operand {
            Operand::Id(id) => module.definition(id).is_some_and(|inst| module.is_global(inst)),
            Operand::Step(step) => {
                let step = &self.plan.steps[step as usize];
                step.op == Op::Function || matches!(Destination::of(step), Destination::Section(_))
            }
            _ => true,
        }
    }

    fn is_available(&self, operand: &Operand) -> bool {
        let module = &self.db.module;
        let is_own = |id| {
            self.entered.is_empty()
                && module.op(self.root) != Op::Phi
                && module.mentions(self.root).iter().any(|it| it.id == id)
        };
        operand.id().is_some_and(is_own) || self.reaches(operand, self.anchor())
    }

    /// Whether code before `anchor` may use an operand.
    fn reaches(&self, operand: &Operand, anchor: Option<Inst>) -> bool {
        let module = &self.db.module;
        match (operand, anchor) {
            _ if self.is_global(operand) => true,
            (&Operand::Id(id), Some(anchor)) => dominance::is_available(self.db, id, anchor),
            (&Operand::Step(step), Some(anchor)) if let Some(own) = self.anchors[step as usize] => {
                let is_everywhere = matches!(
                    Destination::of(&self.plan.steps[step as usize]),
                    Destination::Variables | Destination::Parameters
                );
                own == anchor
                    || if is_everywhere {
                        module.function(own) == module.function(anchor)
                    } else {
                        dominance::dominates(self.db, own, anchor)
                    }
            }
            _ => false,
        }
    }

    /// A phi has a value for each predecessor, which must be there when that block ends.
    fn has_incoming(&self, phi: &Step) -> bool {
        let module = &self.db.module;
        let Some(block) = self.anchor().and_then(|anchor| module.block(anchor)) else { return false };
        let (branches, pairs) = (module.branches_to(block), phi.operands.as_chunks().0);
        let supplies = |branch: Inst, [value, from]: &[Operand; 2]| {
            from.id() == module.block(branch).map(Label::id) && self.reaches(value, Some(branch))
        };
        pairs.len() == branches.len() && branches.iter().all(|&branch| pairs.iter().any(|pair| supplies(branch, pair)))
    }
}
