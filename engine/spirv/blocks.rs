//! What the neighbours of a block tell of it, with no analysis of its function.

use super::grammar::Op;
use super::ids::{Id, Inst};
use super::module::Module;

impl Module {
    /// The merge instruction that goes with a terminator.
    pub fn merge_before(&self, terminator: Inst) -> Option<Inst> {
        self.before(terminator).next().filter(|&inst| self.op(inst).is_merge())
    }

    /// The terminators that may branch to a block, in the module's order.
    pub fn branches_to(&self, label: Id) -> Vec<Inst> {
        let mut branches: Vec<Inst> =
            self.uses(label).map(|it| it.0).filter(|&user| self.op(user).is_branch()).collect();
        self.sort(&mut branches);
        branches
    }

    /// An earlier block that dominates this one, if its neighbours alone show one.
    pub fn near_dominator(&self, label: Id) -> Option<Id> {
        let own = self.order(self.definition(label)?);
        let (mut before, mut has_later) = (None, false);
        let mut users = self.uses(label).filter(|it| self.op(it.0) != Op::Phi);
        if let Some((merge, _)) = self.uses(label).find(|&(user, word)| self.op(user).is_merge() && word == 1) {
            return self.block(merge).filter(|_| self.order(merge) < own);
        }
        let is_sole = users.all(|(user, _)| match self.op(user) {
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
    pub fn loop_merge(&self, label: Id) -> Option<Inst> {
        self.merge_before(self.terminator(label)?).filter(|&inst| self.op(inst) == Op::LoopMerge)
    }
}

/// The labels that an instruction may branch to.
pub fn targets(module: &Module, inst: Inst) -> impl Iterator<Item = Id> {
    let branches = module.op(inst).is_branch() || module.op(inst) == Op::Unknown;
    let mentions = branches.then(|| module.mentions(inst)).into_iter().flatten();
    mentions.map(|mention| mention.id).filter(|&id| module.op_of(id) == Op::Label)
}
