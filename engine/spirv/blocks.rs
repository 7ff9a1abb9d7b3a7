//! What the neighbours of a block tell of it, with no analysis of its function.

use super::constants::literal_bits;
use super::grammar::Op;
use super::ids::{FunctionId, Id, Inst, Label};
use super::module::Module;
use super::uses::Use;

impl Module {
    /// The merge instruction that goes with a terminator.
    pub fn merge_before(&self, terminator: Inst) -> Option<Inst> {
        self.before(terminator).next().filter(|&inst| self.op(inst).is_merge())
    }

    /// The labels of a function's blocks, in the module's order.
    pub fn labels(&self, function: impl Into<Option<FunctionId>>) -> impl Iterator<Item = Label> {
        self.body(function).filter_map(|inst| self.label(inst))
    }

    /// The blocks that may branch to a block, in the module's order.
    pub fn predecessors(&self, label: impl Into<Option<Label>>) -> impl Iterator<Item = Label> {
        self.branches_to(label).into_iter().filter_map(|branch| self.block(branch))
    }

    /// The values of a phi, each with the block that it comes from.
    pub fn incoming(&self, phi: Inst) -> impl Iterator<Item = (Id, Label)> {
        self.operands(phi).as_chunks().0.iter().map(|&[value, from]| (Id(value), Label(from)))
    }

    /// Those of a block. Debug information may stand among them.
    pub fn phis(&self, label: impl Into<Option<Label>>) -> impl Iterator<Item = Inst> {
        let is_head = |op: Op| matches!(op, Op::Phi | Op::Line | Op::NoLine | Op::Undef) || op.is_debug_info();
        self.block_body(label).take_while(move |&inst| is_head(self.op(inst))).filter(|&inst| self.op(inst) == Op::Phi)
    }

    /// The terminators that may branch to a block, in the module's order.
    pub fn branches_to(&self, label: impl Into<Option<Label>>) -> Vec<Inst> {
        let mut branches: Vec<Inst> = self.users(label.into()).filter(|&user| self.op(user).is_branch()).collect();
        self.sort(&mut branches);
        branches
    }

    /// An earlier block that dominates this one, if its neighbours alone show one.
    pub fn near_dominator(&self, label: Label) -> Option<Label> {
        let own = self.order(self.definition(label)?);
        let (mut before, mut has_later) = (None, false);
        let mut users = self.users(label).filter(|&user| self.op(user) != Op::Phi);
        if let Some(Use { user: merge, .. }) =
            self.construct_uses(label).find(|it| self.op(it.user).is_merge() && it.word == 1)
        {
            return self.block(merge).filter(|_| self.order(merge) < own);
        }
        let is_sole = users.all(|user| match self.op(user) {
            Op::LoopMerge => true,
            _ if self.order(user) > own => !std::mem::replace(&mut has_later, true),
            _ => *before.get_or_insert(user) == user,
        });
        before
            .filter(|_| is_sole && (!has_later || self.loop_merge(label).is_some()))
            .and_then(|branch| self.block(branch))
    }

    /// Whether an instruction is the merge of a loop or of a switch.
    pub fn is_breakable(&self, merge: Inst) -> bool {
        let op = self.op(merge);
        op == Op::LoopMerge
            || op == Op::SelectionMerge && self.after(merge).next().is_some_and(|it| self.op(it) == Op::Switch)
    }

    /// The merge instruction of the loop that a block heads.
    pub fn loop_merge(&self, label: Label) -> Option<Inst> {
        self.merge_before(self.terminator(label)?).filter(|&inst| self.op(inst) == Op::LoopMerge)
    }
}

/// The labels that an instruction may branch to.
pub fn targets(module: &Module, inst: Inst) -> impl Iterator<Item = Label> {
    let branches = module.op(inst).is_branch() || module.op(inst) == Op::Unknown;
    let mentions = branches.then(|| module.mentions(inst)).into_iter().flatten();
    mentions.map(|mention| mention.id).filter(|&id| module.op_of(id) == Op::Label).map(Id::as_label)
}

/// Where a switch goes when its selector has these bits.
pub fn switch_target(module: &Module, switch: Inst, selector: u64) -> Label {
    let (operands, ty) = (module.operands(switch), module.numeric_of(module.operand(switch, 0)));
    let (words, mask) = ty.map_or((1, u64::MAX), |ty| (usize::from(ty.width.div_ceil(32)), ty.mask()));
    let mut cases = operands[2..].chunks_exact(words + 1);
    Label(cases.find(|case| literal_bits(&case[..words]) & mask == selector).map_or(operands[1], |case| case[words]))
}
