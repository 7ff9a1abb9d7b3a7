//! What a debugger is told when variables become values, and when calls are inlined.
//!
//! The invariant: it never changes the code, and never shows a variable with a value that it no longer has.

use rustc_hash::FxHashMap;

use super::Editor;
use super::declarations::{self, encode_any};
use crate::spirv::module::Words;
use crate::spirv::traits::Section;
use crate::spirv::{Constant, Id, Inst, Module, Numeric, Op};

/// The `DebugDeclare`s that say that a variable of the source lives in this one.
pub fn declarations_of(module: &Module, variable: Option<Id>) -> Vec<Inst> {
    let mut found = Vec::from_iter(module.annotations(variable).filter(|&it| value_op(module.op(it)).is_some()));
    module.sort(&mut found);
    found
}

/// The `DebugValue` of the set that has this `DebugDeclare`.
fn value_op(declare: Op) -> Option<Op> {
    match declare {
        Op::ShaderDebugInfo_DebugDeclare => Some(Op::ShaderDebugInfo_DebugValue),
        Op::OpenCLDebugInfo_DebugDeclare => Some(Op::OpenCLDebugInfo_DebugValue),
        _ => None,
    }
}

/// Says before an instruction that the variable of a `DebugDeclare`, or a part of it, now has a value.
pub fn show_value(editor: &mut Editor, declare: Inst, next: Inst, value: Id, path: &[u32]) {
    let module = &editor.db.module;
    let (Some(op), ty) = (value_op(module.op(declare)), module.result_type(declare)) else { return };
    let mut operands = Words::from_slice(module.operands(declare));
    // One that a function declares for itself need not dominate this place.
    if !module.used_by(declare).all(|id| module.is_global_id(id)) {
        return;
    }
    operands[1] = value.word();
    operands.extend(path.iter().map(|&index| number(editor, index)));
    let id = editor.db.module.fresh_id();
    let words = encode_any(editor, op, ty, Some(id), &operands);
    editor.db.module.insert_before(next, &words);
}

fn number(editor: &mut Editor, value: u32) -> u32 {
    declarations::declare_constant(editor, &Constant::splat(Numeric::U32, value.into())).word()
}

/// The scope and the line that hold at an instruction. Both end with their block.
pub struct Place {
    scope: Option<Inst>,
    /// By debug information, and by `OpLine`.
    lines: [Option<Inst>; 2],
}

impl Place {
    pub fn of(module: &Module, inst: Inst) -> Place {
        let latest = |[start, end]: [Op; 2]| {
            (module.history_len(start) > 0).then_some(())?;
            let mut earlier = module.before(inst).take_while(|&it| module.op(it) != Op::Label);
            earlier.find(|&it| [start, end].contains(&module.op(it))).filter(|&it| module.op(it) == start)
        };
        Place {
            scope: latest([Op::ShaderDebugInfo_DebugScope, Op::ShaderDebugInfo_DebugNoScope]),
            lines: [[Op::ShaderDebugInfo_DebugLine, Op::ShaderDebugInfo_DebugNoLine], [Op::Line, Op::NoLine]]
                .map(latest),
        }
    }

    /// Makes them hold again after an instruction that now starts a block.
    pub fn resume_after(&self, module: &mut Module, first: Inst) {
        let Some(next) = module.after(first).next() else { return };
        for &marker in self.scope.iter().chain(self.lines.iter().flatten()) {
            let mut words = Words::from_slice(module.words(marker));
            if module.op(marker).has_result() {
                words[2] = module.fresh_id().word();
            }
            module.insert_before(next, &words);
        }
    }

    /// Says of the scopes of inlined code that they are those of a call here.
    pub fn adopt(&self, editor: &mut Editor, scopes: impl IntoIterator<Item = Inst>) {
        let module = &editor.db.module;
        let Some(caller) = self.scope.filter(|&it| module.used_by(it).all(|id| module.is_global_id(id))) else {
            return;
        };
        let (ty, place) = (module.result_type(caller), Words::from_slice(module.operands(caller)));
        let line = self.lines[0].and_then(|it| module.literal(it, 1)).unwrap_or_else(|| number(editor, 0));
        let add = |editor: &mut Editor, operands: &[u32]| {
            let id = editor.db.module.fresh_id();
            let words = encode_any(editor, Op::ShaderDebugInfo_DebugInlinedAt, ty, Some(id), operands);
            declarations::add_to(editor, Section::Globals, &words);
            id
        };
        // For each chain of calls that the code has been inlined through, the same with this one at its end.
        let mut extended = FxHashMap::from_iter([(None, add(editor, &[&[line], &place[..]].concat()))]);
        for scope in scopes {
            let module = &editor.db.module;
            let outer = |&id: &Id| module.operand(module.definition(id)?, 2);
            let is_new = |&id: &Id| !extended.contains_key(&Some(id));
            let chain = std::iter::successors(module.operand(scope, 1), outer).take(module.slot_count());
            for link in Vec::from_iter(chain.take_while(is_new)).into_iter().rev() {
                let Some((_, &[line, within, ref rest @ ..])) = editor.db.module.definition_of(link) else { continue };
                let Some(outer) = extended.get(&rest.first().copied().map(Id)) else { continue };
                extended.insert(Some(link), add(editor, &[line, within, outer.word()]));
            }
            let module = &editor.db.module;
            let Some(inlined_at) = extended.get(&module.operand(scope, 1)) else { continue };
            let (id, operands) = (module.result(scope), [module.operands(scope)[0], inlined_at.word()]);
            let words = encode_any(editor, Op::ShaderDebugInfo_DebugScope, ty, id, &operands);
            editor.db.module.rewrite(scope, &words);
        }
    }
}

/// Whether debug information in a function still holds once that is inlined.
pub fn survives_inlining(op: Op) -> bool {
    op != Op::ShaderDebugInfo_DebugFunctionDefinition
        && op.set().zip(Op::ShaderDebugInfo_DebugScope.set()).is_some_and(|(a, b)| std::ptr::eq(a, b))
}
