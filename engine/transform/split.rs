//! Splitting a block in two.
//!
//! The invariant: a loop's merge instruction stays in the block that the back edge reaches, and phis name the half
//! that ends in the old terminator.

use super::editor::Editor;
use super::placement::{beside, first_code};
use super::transformation::{Phase, Reason, Transformation};
use crate::analysis::cfg::Cfg;
use crate::analysis::{Db, Fact, handles};
use crate::language::{FactId, Position};
use crate::spirv::module::{encode, statement};
use crate::spirv::{Inst, Label, Op, blocks, words};

/// Starts a block at an instruction.
pub struct Split {
    at: Inst,
}

impl Transformation for Split {
    const PHASE: Phase = Phase::AtOnce;

    fn check(db: &Db, at: Inst) -> Result<Split, Reason> {
        let at = beside(&db.module, Position::Before, at).filter(|&at| can_split(db, at));
        Ok(Split { at: at.ok_or(Reason::IMMOVABLE)? })
    }

    fn apply(mut self, editor: &mut Editor) {
        clear_header(editor, self.at, [&mut self.at]);
        split(editor, self.at);
    }
}

/// Whether a block may be cut before an instruction.
pub fn can_split(db: &Db, at: Inst) -> bool {
    let module = &db.module;
    let Some(block) = module.block(at) else { return false };
    // A loop's header passes its branch on to a block with no merge of its own, so that may not choose within the loop.
    !handles::strands_handle(db, at)
        && module.loop_merge(block).is_none_or(|merge| {
            let targets = module.after(merge).take(1).flat_map(|branch| blocks::targets(module, branch));
            let mut within = targets.filter(|to| !module.operands(merge)[..2].contains(&to.word()));
            within.next().is_none_or(|first| within.all(|other| other == first))
        })
}

/// Adds an instruction to the end of the block before the label `next`.
pub fn append(editor: &mut Editor, next: Inst, block: Label, op: Op, operands: &[u32]) -> Inst {
    editor.db.module.insert(next, block, &statement(op, operands))
}

pub fn add_label(editor: &mut Editor, next: Inst, label: Label) -> Inst {
    let function = editor.db.module.function(next);
    editor.db.module.insert(next, function, &encode(Op::Label, None, label, &[]))
}

/// The halves of a block.
pub struct Cut {
    pub head: Label,
    pub tail: Label,
    /// The instruction that defines `tail`.
    pub start: Inst,
}

/// Starts a block at `at`, and leaves the one before with no terminator.
pub fn cut(editor: &mut Editor, at: Inst) -> Cut {
    let module = &mut editor.db.module;
    let (head, tail) = (module.block(at).expect("only a block is cut"), module.fresh_label());
    let moved: Vec<Inst> =
        [at].into_iter().chain(module.after(at)).take_while(|&inst| module.block(inst) == Some(head)).collect();
    let takes_handle =
        moved.iter().flat_map(|&inst| module.used_by(inst)).any(|id| module.is_handle(module.type_of(id)));
    let label = add_label(editor, at, tail);
    let module = &mut editor.db.module;
    for inst in moved {
        match module.op(inst) {
            // It must stay in the function's first block.
            Op::ShaderDebugInfo_DebugFunctionDefinition => module.move_before(inst, label),
            _ => module.adopt(inst, tail),
        }
    }
    let phis: Vec<_> = module.uses(head).filter(|it| module.op(it.user) == Op::Phi).collect();
    phis.into_iter().for_each(|it| module.set_word(it.user, it.word, tail));
    editor.forwarding.split_block(head, tail);
    editor.repairs.dominance.extend(module.function(label).filter(|_| takes_handle));
    // What is known of a block holds for both its halves.
    for index in (0..editor.db.facts().last().map_or(0, |last| last.index.0 + 1)).map(FactId) {
        if editor.db.facts().contains(&Fact { index, words: vec![head.word()] }) {
            editor.db.record(Fact { index, words: vec![tail.word()] });
        }
    }
    Cut { head, tail, start: label }
}

/// Cuts a block in two that are joined by a branch.
pub fn split(editor: &mut Editor, at: Inst) -> Cut {
    let cut = cut(editor, at);
    append(editor, cut.start, cut.head, Op::Branch, &words![cut.tail]);
    cut
}

/// A loop's merge instruction must stay in the block that the back edge reaches, so the code there moves out.
///
/// `anchors` are places for new code, which follow it.
pub fn clear_header<'a>(editor: &mut Editor, at: Inst, anchors: impl IntoIterator<Item = &'a mut Inst>) {
    let module = &editor.db.module;
    let Some(header) = module.block(at) else { return };
    let Some((merge, branch)) = module.loop_merge(header).and_then(|merge| Some((merge, module.after(merge).next()?)))
    else {
        return;
    };
    let phis = module.block_body(header).filter(|&inst| module.op(inst) == Op::Phi);
    let (heads, first): (Vec<Inst>, _) = (phis.chain(module.definition(header)).collect(), first_code(module, header));
    let body = split(editor, first.unwrap_or(merge)).start;
    let module = &mut editor.db.module;
    let jump = module.before(body).next().unwrap_or(body);
    module.move_before(merge, jump);
    module.adopt(merge, header);
    editor.forwarding.header_parts.extend(heads.into_iter().map(|inst| (inst, body)).chain([(merge, branch)]));
    let mut anchors = Vec::from_iter(anchors);
    anchors.iter_mut().filter(|it| ***it == merge).for_each(|anchor| **anchor = branch);
    // A header that is its own continue target would make the whole loop a continue construct.
    if module.label_operand(merge, 1) == Some(header)
        && let Some(function) = module.function(merge)
    {
        let cfg = Cfg::of(module, function);
        let is_back = |&&back: &&Inst| {
            let blocks = cfg.block(header).zip(cfg.block(module.block(back)));
            blocks.is_some_and(|(header, from)| cfg.dominates(header, from))
        };
        let Some(&back) = module.branches_to(header).iter().find(is_back) else { return };
        let target = split(editor, back);
        let module = &mut editor.db.module;
        module.set_word(merge, 2, target.tail);
        let jump = module.before(target.start).next().unwrap_or(back);
        anchors.into_iter().filter(|it| **it == back).for_each(|anchor| *anchor = jump);
    }
}
