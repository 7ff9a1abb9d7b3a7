//! Building structured control flow in the middle of existing code.
//!
//! The invariant: after each call every block has its terminator, and each open construct has its merge block.

use smallvec::SmallVec;

use super::editor::Editor;
use super::placement::{among_parameters, beside};
use super::split::{self, Cut};
use crate::language::Position;
use crate::spirv::module::{encode, statement};
use crate::spirv::{Id, Inst, Label, Op, TypeId, words};

pub type Made = SmallVec<[Inst; 4]>;

/// A place for new code, within the constructs that are open there.
#[derive(Default)]
pub struct Builder {
    /// New code goes before this. There is none outside functions.
    pub anchor: Option<Inst>,
    /// New parameters go before this.
    pub parameters: Option<Inst>,
    pub made: Made,
    frames: Vec<Frame>,
}

/// A form that is open. `anchor` is where code goes after it.
struct Frame {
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
        merge: Label,
        value: Option<Id>,
    },
    Loop {
        phi: Option<Inst>,
        merge: Label,
    },
}

impl Builder {
    pub fn at(anchor: Option<Inst>) -> Builder {
        Builder { anchor, ..Builder::default() }
    }

    pub fn place(&self) -> Inst {
        self.anchor.expect("an admitted plan has a place for its code")
    }

    /// Whether code goes elsewhere than where the builder started.
    pub fn is_nested(&self) -> bool {
        !self.frames.is_empty()
    }

    /// Goes beside another instruction until the next [`Builder::close`].
    pub fn enter(&mut self, editor: &Editor, position: Position, at: Inst) {
        let (module, at) = (&editor.db.module, editor.forwarding.place(at));
        let parameters = std::mem::replace(&mut self.parameters, among_parameters(module, position, at));
        self.frames.push(Frame { anchor: self.anchor, form: Open::Site { parameters } });
        self.anchor = beside(module, position, at);
    }

    /// Makes the block at hand one that can be split.
    pub fn clear_header(&mut self, editor: &mut Editor) {
        let at = self.place();
        let anchors = self.frames.iter_mut().map(|frame| &mut frame.anchor).chain([&mut self.anchor]);
        split::clear_header(editor, at, anchors.flatten());
    }

    pub fn open_branch(&mut self, editor: &mut Editor, condition: Id) {
        self.clear_header(editor);
        let Cut { head: block, tail: merge, start: tail } = split::cut(editor, self.place());
        let arms = [(); 2].map(|()| editor.db.module.fresh_label());
        split::append(editor, tail, block, Op::SelectionMerge, &words![merge, 0]);
        let head = split::append(editor, tail, block, Op::BranchConditional, &words![condition, arms[0], arms[1]]);
        self.made.push(head);
        let ends = arms.map(|arm| add_block(editor, tail, arm, merge));
        self.frames.push(Frame {
            anchor: self.anchor.replace(ends[0]),
            form: Open::Branch { head, ends, merge, value: None },
        });
    }

    /// Ends the first arm of a branch, which gives `first`.
    pub fn open_else(&mut self, first: Option<Id>) {
        if let Some(Frame { form: Open::Branch { ends, value, .. }, .. }) = self.frames.last_mut() {
            (self.anchor, *value) = (Some(ends[1]), first);
        }
    }

    /// `carries` is the type and the first of the values that go from one iteration to the next. Gives the one at hand.
    pub fn open_loop(&mut self, editor: &mut Editor, carries: Option<(TypeId, Id)>) -> Option<Id> {
        self.clear_header(editor);
        let Cut { head: block, tail: merge, start: tail } = split::cut(editor, self.place());
        let [header, body, target] = [(); 3].map(|()| editor.db.module.fresh_label());
        split::append(editor, tail, block, Op::Branch, &words![header]);
        split::add_label(editor, tail, header);
        let module = &mut editor.db.module;
        let phi = carries.map(|(ty, first)| {
            let carried = module.fresh_id();
            module.insert(tail, header, &encode(Op::Phi, ty, carried, &words![first, block, carried, target]))
        });
        self.made.extend(phi);
        split::append(editor, tail, header, Op::LoopMerge, &words![merge, target, 0]);
        split::append(editor, tail, header, Op::Branch, &words![body]);
        let end = add_block(editor, tail, body, target);
        add_block(editor, tail, target, header);
        self.frames.push(Frame { anchor: self.anchor.replace(end), form: Open::Loop { phi, merge } });
        editor.db.module.result(phi?)
    }

    /// Ends an arm with a branch to `target`, or else to the end of the innermost open loop.
    pub fn leave_loop(&mut self, editor: &mut Editor, target: Option<Label>) {
        let end = |frame: &Frame| if let Open::Loop { merge, .. } = frame.form { Some(merge) } else { None };
        let target =
            target.or_else(|| self.frames.iter().rev().find_map(end)).expect("an admitted plan has a loop to leave");
        self.terminate(editor, &statement(Op::Branch, &words![target]));
    }

    /// Gives the arm at hand another terminator.
    pub fn terminate(&mut self, editor: &mut Editor, words: &[u32]) {
        editor.db.module.rewrite(self.place(), words);
        editor.repairs.dominance.extend(editor.db.module.function(self.place()));
    }

    /// Ends the innermost open form, whose last value is `last`. Gives the value of a branch that has a type.
    pub fn close(&mut self, editor: &mut Editor, ty: Option<TypeId>, last: Option<Id>) -> Option<Id> {
        let (module, Frame { anchor, form }) = (&mut editor.db.module, self.frames.pop()?);
        self.anchor = anchor;
        match form {
            Open::Site { parameters } => self.parameters = parameters,
            Open::Loop { phi, .. } => module.set_word(phi?, 5, last?),
            Open::Branch { ends, merge, value, .. } if ty.is_some() => {
                let (id, [first, second]) = (module.fresh_id(), ends.map(|end| module.block(end)));
                let next = module.block_body(merge).next().unwrap_or(self.place());
                self.made.push(
                    module.insert_before(next, &encode(Op::Phi, ty, id, &words![value?, first?, last?, second?])),
                );
                return Some(id);
            }
            Open::Branch { head, ends: [_, end], merge, .. } => {
                let label = module.definition(module.operand(head, 2));
                if module.before(end).next() == label && module.words(end) == &statement(Op::Branch, &words![merge])[..]
                {
                    module.set_word(head, 3, merge);
                    label.into_iter().chain([end]).for_each(|inst| module.remove(inst));
                }
            }
        }
        None
    }
}

/// Adds a block that goes on to `to`, and gives its terminator.
fn add_block(editor: &mut Editor, next: Inst, label: Label, to: Label) -> Inst {
    split::add_label(editor, next, label);
    split::append(editor, next, label, Op::Branch, &words![to])
}
