//! Where the instructions of a plan go, and whether they can stand there.

use rspirv::spirv::StorageClass;

use crate::matching::View;
use crate::matching::plan::{Operand, Plan, Skip, Step};
use crate::spirv::layout::Section;
use crate::spirv::{Id, Inst, Module, Op, cfg};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Section(Section),
    /// Among the variables at the start of the function.
    Variables,
    /// Among the phis at the start of the block.
    Phis,
    /// Where the matched code is.
    Code,
}

impl Place {
    pub fn of(step: &Step) -> Place {
        let is_local =
            matches!(step.operands.first(), Some(&Operand::Literal(class)) if class == StorageClass::Function as u32);
        match step.op {
            Op::Phi => Place::Phis,
            op if op.is_variable() && is_local => Place::Variables,
            op if op.is_variable() || op == Op::Undef => Place::Section(Section::Globals),
            op => op.section().map_or(Place::Code, Place::Section),
        }
    }
}

/// Whether the plan computes something from the value that it matched, which must then stay.
pub fn builds_on(module: &Module, plan: &Plan, root: Inst) -> bool {
    let id = module.result(root);
    let computes = |step: &&Step| !matches!(Place::of(step), Place::Section(section) if section < Section::Globals);
    let mut operands = plan.steps.iter().filter(computes).flat_map(|step| &step.operands);
    operands.any(|operand| matches!(*operand, Operand::Id(used) if used == id))
}

/// The first block of a function.
pub fn entry_block(module: &Module, function: Id) -> Option<Id> {
    module.body(function).find(|&inst| module.op(inst) == Op::Label).map(|label| module.result(label))
}

/// The first instruction of a block after its phis and variables.
fn first_code(module: &Module, label: Id) -> Option<Inst> {
    let is_head = |op: Op| op == Op::Phi || op.is_variable();
    let is_between = |op: Op| matches!(op, Op::Line | Op::NoLine | Op::Undef) || op.is_debug_info();
    let head = module.block_body(label).take_while(|&inst| is_head(module.op(inst)) || is_between(module.op(inst)));
    let last = head.filter(|&inst| is_head(module.op(inst))).last();
    module.after(last.or(module.definition(label))?).next()
}

/// The instruction before which new code goes. `None` outside functions.
pub fn anchor(module: &Module, plan: &Plan, root: Inst) -> Option<Inst> {
    let op = module.op(root);
    match op {
        Op::Function => first_code(module, entry_block(module, module.result(root))?),
        Op::FunctionParameter => first_code(module, entry_block(module, module.function(root)?)?),
        Op::Label => first_code(module, module.result(root)),
        _ if op == Op::Phi || op.is_variable() => first_code(module, module.block(root)?),
        _ if module.block(root).is_none() => None,
        _ if op.is_terminator() => module.before(root).next().filter(|&it| module.op(it).is_merge()).or(Some(root)),
        _ if builds_on(module, plan, root) => module.after(root).next(),
        _ => Some(root),
    }
}

/// Checks that a plan can be carried out at `root` and leave the module valid.
pub fn admit(view: &View, plan: &Plan, root: Inst) -> Result<(), Skip> {
    let site = Site { view, plan, root, anchor: anchor(&view.module, plan, root) };
    for (index, step) in (0..).zip(&plan.steps) {
        let is_result = matches!(plan.result, Some(Operand::Step(result)) if result == index);
        if !site.may_stand(step, is_result) {
            return Err(Skip::Misplaced(step.op));
        }
        if !site.has_operands(step) {
            return Err(Skip::Unavailable);
        }
    }
    match &plan.result {
        Some(Operand::Id(id)) if *id == view.module.result(root) => Ok(()),
        Some(result) if view.module.is_global(root) && !site.is_global(result) => Err(Skip::Unavailable),
        Some(result) if !site.is_available(result) => Err(Skip::Unavailable),
        _ => Ok(()),
    }
}

struct Site<'a> {
    view: &'a View,
    plan: &'a Plan,
    root: Inst,
    anchor: Option<Inst>,
}

impl Site<'_> {
    fn may_stand(&self, step: &Step, is_result: bool) -> bool {
        let (module, op) = (&self.view.module, step.op);
        let root_op = module.op(self.root);
        let shapes_module =
            |op: Op| op.is_terminator() || op.is_merge() || matches!(op, Op::Function | Op::MemoryModel);
        if shapes_module(op) || is_result && shapes_module(root_op) {
            let same_role = op == root_op || op.is_terminator() && root_op.is_terminator();
            return is_result && same_role && self.keeps_control_flow(step);
        }
        matches!(Place::of(step), Place::Section(_)) || self.anchor.is_some()
    }

    /// A branch or a merge may change how it chooses, but not among which blocks.
    fn keeps_control_flow(&self, step: &Step) -> bool {
        let module = &self.view.module;
        let labels = |ids: &mut dyn Iterator<Item = Id>| {
            let mut labels: Vec<_> = ids.filter(|&id| module.op_of(id) == Op::Label).collect();
            if step.op.is_terminator() {
                labels.sort_unstable();
                labels.dedup();
            }
            labels
        };
        let forbidden = match module.before(self.root).next().map(|inst| module.op(inst)) {
            Some(Op::SelectionMerge) => Op::Branch,
            Some(Op::LoopMerge) => Op::Switch,
            _ => Op::Unknown,
        };
        let mut planned = step.operands.iter().filter_map(Operand::id);
        step.op != forbidden && labels(&mut planned) == labels(&mut module.mentions(self.root).iter().map(|it| it.id))
    }

    fn has_operands(&self, step: &Step) -> bool {
        match Place::of(step) {
            Place::Section(section) if section < Section::Globals => true,
            Place::Section(_) | Place::Variables => step.operands.iter().all(|operand| self.is_global(operand)),
            Place::Phis => self.has_incoming(step),
            Place::Code => step.operands.iter().all(|operand| self.is_available(operand)),
        }
    }

    fn is_global(&self, operand: &Operand) -> bool {
        let module = &self.view.module;
        match *operand {
            Operand::Id(id) => module.definition(id).is_some_and(|inst| module.is_global(inst)),
            Operand::Step(step) => {
                let step = &self.plan.steps[step as usize];
                step.op == Op::Function || matches!(Place::of(step), Place::Section(_))
            }
            _ => true,
        }
    }

    fn is_available(&self, operand: &Operand) -> bool {
        let (module, Some(id)) = (&self.view.module, operand.id()) else { return true };
        let is_own = module.op(self.root) != Op::Phi && module.mentions(self.root).iter().any(|it| it.id == id);
        is_own || self.is_global(operand) || self.anchor.is_some_and(|anchor| self.view.is_available(id, anchor))
    }

    /// A phi has a value for each predecessor, which must be there when that block ends.
    fn has_incoming(&self, phi: &Step) -> bool {
        let module = &self.view.module;
        let Some(block) = self.anchor.and_then(|anchor| module.block(anchor)) else { return false };
        let mut branches: Vec<Inst> = module
            .uses(block)
            .map(|it| it.0)
            .filter(|&user| cfg::targets(module, user).any(|to| to == block))
            .collect();
        branches.sort_unstable();
        branches.dedup();
        let pairs = phi.operands.as_chunks().0;
        let supplies = |branch: Inst, [value, from]: &[Operand; 2]| {
            from.id() == module.block(branch)
                && (self.is_global(value) || value.id().is_some_and(|id| self.view.is_available(id, branch)))
        };
        pairs.len() == branches.len() && branches.iter().all(|&branch| pairs.iter().any(|pair| supplies(branch, pair)))
    }
}
