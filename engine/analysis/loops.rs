//! Natural loops: their nest, and the test that each starts with.
//!
//! An edge to a block that dominates its source is a back edge. The loop of that *header* is all that reaches the edge
//! without passing the header, which a walk backwards finds, inner loops first. It needs no merge instructions, so it
//! serves kernels too. The invariant: two loops are disjoint, or one holds the other.

use super::cfg::{Block, Cfg};
use super::db::{Analysis, Db};
use crate::spirv::log::Part;
use crate::spirv::{FunctionId, Id, Inst, Module, Op};

/// How many unconditional branches may lie between a header and its test.
const MAX_STEPS: usize = 4;

pub struct Loops {
    /// Each before those around it.
    pub all: Vec<Loop>,
    /// For each block, the index of the innermost loop that holds it.
    innermost: Vec<Option<usize>>,
}

pub struct Loop {
    pub header: Block,
    /// The index of the loop around it.
    pub parent: Option<usize>,
    pub test: Option<ExitTest>,
}

/// A branch at the start of each iteration that either leaves the loop or goes on.
pub struct ExitTest {
    pub condition: Id,
    /// The value of the condition with which the loop goes on.
    pub goes_on_if: bool,
    /// Where it goes on. Nothing else leads there.
    pub body: Block,
}

impl Analysis for Loops {
    type Scope = FunctionId;

    /// The condition of a test can change while the edges stay.
    fn depends_on(function: FunctionId) -> Part {
        Part::Code(function)
    }

    fn compute(db: &Db, function: FunctionId) -> Loops {
        let cfg = db.get::<Cfg>(function);
        let mut loops = Loops { all: Vec::new(), innermost: vec![None; cfg.labels.len()] };
        // For each loop, one that is around it or is itself. It skips the nest in one step on later walks.
        let mut outermost: Vec<usize> = Vec::new();
        for header in (0..cfg.labels.len()).rev() {
            let mut pending =
                Vec::from_iter(cfg.predecessors[header].iter().copied().filter(|&from| cfg.dominates(header, from)));
            if pending.is_empty() {
                continue;
            }
            let index = loops.all.len();
            loops.all.push(Loop { header, parent: None, test: None });
            loops.innermost[header] = Some(index);
            outermost.push(index);
            while let Some(block) = pending.pop() {
                let Some(mut inner) = loops.innermost[block] else {
                    loops.innermost[block] = Some(index);
                    pending.extend(&cfg.predecessors[block]);
                    continue;
                };
                while outermost[inner] != inner {
                    inner = std::mem::replace(&mut outermost[inner], index);
                }
                if inner != index {
                    (loops.all[inner].parent, outermost[inner]) = (Some(index), index);
                    pending.extend(&cfg.predecessors[loops.all[inner].header]);
                }
            }
            loops.all[index].test = loops.exit_test(&db.module, &cfg, index);
        }
        loops
    }
}

impl Loops {
    /// The loops that hold a block, from the innermost.
    pub fn around(&self, block: Block) -> impl Iterator<Item = usize> {
        std::iter::successors(self.innermost[block], |&inner| self.all[inner].parent)
    }

    /// Whether a block is in a loop, or in one within it.
    pub fn contains(&self, index: usize, block: Block) -> bool {
        // A loop comes before those around it.
        self.around(block).find(|&it| it >= index) == Some(index)
    }

    fn exit_test(&self, module: &Module, cfg: &Cfg, index: usize) -> Option<ExitTest> {
        let onwards = |&branch: &Inst| {
            (module.op(branch) == Op::Branch).then(|| module.terminator(module.label_operand(branch, 0)))?
        };
        let branch = std::iter::successors(module.terminator(cfg.labels[self.all[index].header]), onwards)
            .take(MAX_STEPS)
            .last()?;
        let (Op::BranchConditional, &[condition, yes, no, ..]) = (module.op(branch), module.id_operands(branch)) else {
            return None;
        };
        let (yes, no) = (cfg.block(yes.as_label())?, cfg.block(no.as_label())?);
        let goes_on_if = self.contains(index, yes);
        let body = if goes_on_if { yes } else { no };
        (goes_on_if != self.contains(index, no) && cfg.predecessors[body].len() == 1).then_some(ExitTest {
            condition,
            goes_on_if,
            body,
        })
    }
}
