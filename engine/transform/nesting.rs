//! Turning the `break`s of a switch with no cases into nested selections: what follows `if (c) break;` becomes its `else`.
//!
//! Inlining makes such switches of early returns, and drivers make worse code of them. The invariant: no edge changes but
//! for new blocks on the way to the switch's merge block, so every value dominates what it did.

use super::exits::interpose;
use super::{Editor, Phase, Reason, Transformation};
use crate::analysis::cfg::{Block, Cfg};
use crate::analysis::constructs::Constructs;
use crate::analysis::{Db, dominance};
use crate::spirv::module::statement;
use crate::spirv::{FunctionId, Inst, Label, Op, words};

const TANGLED: Reason = Reason("that is no switch whose `break`s can become selections");

/// Each may add a level of nesting.
const MAX_BREAKS: usize = 32;

pub struct Nesting {
    function: FunctionId,
    end: Label,
    /// The branches to the merge block. Each step adds the one that it makes.
    breaks: Vec<Inst>,
    steps: Vec<Step>,
}

/// A selection that is to end where some `break`s meet, by their indices.
struct Step {
    branch: Inst,
    joined: Vec<usize>,
}

/// A way to the merge block, or several that a step has joined.
#[derive(Clone, Copy)]
struct Way {
    index: usize,
    block: Block,
    /// The terminator of the header of the innermost construct around it, or its own if that chooses.
    within: Inst,
}

impl Transformation for Nesting {
    const PHASE: Phase = Phase::Rewriting;

    fn check(db: &Db, switch: Inst) -> Result<Nesting, Reason> {
        plan(db, switch).ok_or(TANGLED)
    }

    fn apply(self, editor: &mut Editor) {
        let Nesting { function, end, mut breaks, steps } = self;
        for Step { branch, joined } in steps {
            let Some(meeting) = interpose(editor, end, &Vec::from_iter(joined.iter().map(|&it| breaks[it]))) else {
                return;
            };
            let module = &mut editor.db.module;
            match module.merge_before(branch) {
                Some(merge) => module.set_word(merge, 1, meeting),
                None => _ = module.insert_before(branch, &statement(Op::SelectionMerge, &words![meeting, 0])),
            }
            breaks.extend(module.terminator(meeting));
        }
        // A merge block that nothing led to is now named by nothing.
        editor.repairs.narrowed.entry(function).or_default();
    }
}

fn plan(db: &Db, switch: Inst) -> Option<Nesting> {
    let module = &db.module;
    let merge = module
        .merge_before(switch)
        .filter(|_| module.op(switch) == Op::Switch && module.operands(switch).len() == 2)?;
    let (function, end) = (dominance::locate(db, switch)?.function, module.label_operand(merge, 0)?);
    let (cfg, constructs, breaks) = (db.get::<Cfg>(function), db.get::<Constructs>(function), module.branches_to(end));
    let block_of = |inst: Inst| cfg.block(module.block(inst));
    let around = |block: Block| module.after(constructs.around(module, block).next()?).next();
    let way = |(index, &branch): (usize, &Inst)| {
        let block = block_of(branch).filter(|_| module.op(branch) != Op::Switch)?;
        Some(Way { index, block, within: if module.op(branch) == Op::Branch { around(block)? } else { branch } })
    };
    let mut ways: Vec<Way> =
        (breaks.len() <= MAX_BREAKS).then(|| breaks.iter().enumerate().map(way).collect::<Option<_>>())??;
    let mut steps = Vec::new();
    // The last selection goes first, so that the code after the one before has a single way out.
    while let Some(branch) = ways.iter().map(|it| it.within).filter(|&it| it != switch).max_by_key(|&it| block_of(it)) {
        let header =
            block_of(branch).filter(|_| module.op(branch) == Op::BranchConditional && steps.len() < 2 * MAX_BREAKS)?;
        let outer = around(header)?;
        let joined = Vec::from_iter(ways.extract_if(.., |it| cfg.dominates(header, it.block)));
        // Its merge block becomes a plain one, and so must join nothing.
        let former_end = module.merge_before(branch).and_then(|it| module.label_operand(it, 0));
        (joined.len() <= 2 && module.branches_to(former_end).len() <= 1).then_some(())?;
        ways.push(Way { index: breaks.len() + steps.len(), block: header, within: outer });
        steps.push(Step { branch, joined: joined.iter().map(|it| it.index).collect() });
    }
    (ways.len() == 1 && !steps.is_empty()).then_some(Nesting { function, end, breaks, steps })
}
