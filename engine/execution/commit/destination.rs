//! Where the instructions of a plan go.

use enumerants::StorageClass;

use crate::execution::plan::{Operand, Plan, Span, Step};
use crate::language::Position;
use crate::spirv::traits::{Section, Traits};
use crate::spirv::{Inst, Module, Op};
use crate::transform::Editor;
use crate::transform::placement::beside;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Destination {
    Section(Section),
    Parameters,
    /// Among the variables at the start of the function.
    Variables,
    /// Among the phis at the start of the block.
    Phis,
    /// Where the matched code is, or where `before` or `after` says.
    Code,
}

impl Destination {
    pub fn of(step: &Step) -> Destination {
        let is_local =
            matches!(step.operands.first(), Some(&Operand::Literal(class)) if class == StorageClass::Function as u32);
        match step.op {
            Op::Phi if step.directive.is_none() => Destination::Phis,
            Op::FunctionParameter => Destination::Parameters,
            op if op.is_variable() && is_local => Destination::Variables,
            op if op.is_variable() || op.has(Traits::UNDEFINED) => Destination::Section(Section::Globals),
            op => op.section().map_or(Destination::Code, Destination::Section),
        }
    }
}

/// Whether the plan computes something from the value that it matched, which must then stay.
pub fn builds_on(module: &Module, plan: &Plan, root: Inst) -> bool {
    let id = module.result(root);
    let computes =
        |step: &&Step| !matches!(Destination::of(step), Destination::Section(section) if section < Section::Globals);
    let mut operands = plan.steps.iter().filter(computes).flat_map(|step| &step.operands);
    operands.any(|operand| matches!(*operand, Operand::Id(used) if Some(used) == id))
}

/// The instruction before which the code for a match goes. `None` outside functions.
pub fn anchor(module: &Module, plan: &Plan, root: Inst) -> Option<Inst> {
    beside(module, if builds_on(module, plan, root) { Position::After } else { Position::Before }, root)
}

/// Where a plan's region starts and ends, after the earlier edits of the batch.
pub fn current_span(editor: &Editor, plan: &Plan, root: Inst, span: Span) -> Option<Span> {
    let (module, forwarding) = (&editor.db.module, &editor.forwarding);
    let [first, end] =
        [span.first, span.end.or_else(|| anchor(module, plan, root))?].map(|it| forwarding.region_edge(it));
    (module.is_present(first) && module.is_present(end)).then_some(Span { first, end: Some(end) })
}
