//! The names, decorations and debug information of values that are made, changed or removed.

use enumerants::Decoration;
use smallvec::SmallVec;

use crate::spirv::decorations::Marks;
use crate::spirv::module::{Words, encode};
use crate::spirv::opcodes::Section;
use crate::spirv::operands::string_words;
use crate::spirv::{Id, Inst, Module, Op};

fn add_note(module: &mut Module, op: Op, operands: &[u32]) {
    module.insert(module.end_of(op.section().unwrap_or(Section::Annotations)), 0, &encode(op, 0, 0, operands));
}

pub fn name(module: &mut Module, id: Id, name: &str) {
    add_note(module, Op::Name, &[id].into_iter().chain(string_words(name.as_bytes())).collect::<Words>());
}

/// Gives a value the decorations for those of `marks` that it lacks.
pub fn decorate(module: &mut Module, id: Id, marks: Marks) {
    if id == 0 || marks.is_empty() {
        return;
    }
    let lacking = marks - module.marks(id);
    for decoration in [Decoration::RelaxedPrecision, Decoration::NoContraction, Decoration::NonUniform] {
        if lacking.contains(Marks::of(decoration as u32)) {
            add_note(module, Op::Decorate, &[id, decoration as u32]);
        }
    }
}

/// The fast-math flags of a value in a shader, where they may be fewer than the default.
pub fn stated_fast_math(module: &Module, id: Id) -> Option<u32> {
    module.decoration(id, Decoration::FPFastMathMode)?.first().copied()
}

/// Holds new arithmetic to the flags of the instruction that it replaces.
pub fn hand_down_fast_math(module: &mut Module, flags: u32, made: &[Inst]) {
    for &inst in made {
        let id = module.result(inst);
        if module.op(inst).computes_with_floats() && stated_fast_math(module, id).is_none() {
            add_note(module, Op::Decorate, &[id, Decoration::FPFastMathMode as u32, flags]);
        }
    }
}

/// Keeps those decorations of a rewritten instruction that still hold, and adds `marks`.
pub fn redecorate(module: &mut Module, inst: Inst, old_op: Op, marks: Marks) {
    let (id, op) = (module.result(inst), module.op(inst));
    let is_same = op == old_op;
    retain_decorations(module, id, |decoration| match Marks::of(decoration) {
        Marks::NON_UNIFORM => true,
        Marks::NO_WRAP => false,
        Marks::RELAXED => marks.contains(Marks::RELAXED) || is_same && !op.is_pure(),
        Marks::PRECISE => is_same || op.computes_with_floats(),
        _ => is_same || decoration == Decoration::FPFastMathMode as u32 && op.computes_with_floats(),
    });
    decorate(module, id, marks);
}

/// The same outside functions, where only a change of kind takes decorations away.
pub fn redecorate_global(module: &mut Module, inst: Inst, old_op: Op) {
    let (id, op) = (module.result(inst), module.op(inst));
    let has_default = matches!(op, Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse);
    retain_decorations(module, id, |decoration| decoration != Decoration::SpecId as u32 || has_default || op == old_op);
}

fn retain_decorations(module: &mut Module, id: Id, keep: impl Fn(u32) -> bool) {
    if module.decorations(id).iter().all(|it| keep(it.decoration)) {
        return;
    }
    let kept = module.decorations(id).into_iter().filter(|it| keep(it.decoration));
    let kept: Vec<_> =
        kept.map(|it| (it.inst, module.op(it.inst), Words::from_slice(module.operands(it.inst)))).collect();
    let is_dropped =
        |&note: &Inst| module.op(note).section() == Some(Section::Annotations) && kept.iter().all(|it| it.0 != note);
    for note in module.notes(id).filter(is_dropped).collect::<Vec<_>>() {
        detach(module, note, id);
    }
    // What came through a group that the value has now left is said directly.
    for (_, op, mut operands) in kept {
        if std::mem::replace(&mut operands[0], id) != id {
            add_note(module, op, &operands);
        }
    }
}

/// Makes a note stop describing `id`.
fn detach(module: &mut Module, note: Inst, id: Id) {
    if let (Op::GroupMemberDecorate, [group, targets @ ..]) = (module.op(note), module.operands(note))
        && let others @ [_, ..] = &Vec::from_iter(targets.chunks(2).filter(|it| it[0] != id))[..]
    {
        let operands = [&[*group][..], &others.concat()].concat();
        return module.rewrite(note, &encode(Op::GroupMemberDecorate, 0, 0, &operands));
    }
    if let (Op::GroupDecorate, [group, targets @ ..]) = (module.op(note), module.operands(note))
        && targets.iter().any(|&target| target != id)
    {
        let operands: Words = [group].into_iter().chain(targets).copied().filter(|&it| it != id).collect();
        return module.rewrite(note, &encode(Op::GroupDecorate, 0, 0, &operands));
    }
    module.remove(note);
}

/// Lets the value that replaces `old` have its name, unless it has one, and its place in the debugger.
pub fn hand_over(module: &mut Module, old: Id, new: Id) {
    let is_shared = module.op_of(new).is_shared();
    for note in module.notes(old).collect::<SmallVec<[Inst; 2]>>() {
        let op = module.op(note);
        let position = match op {
            Op::Name if !is_shared && module.notes(new).all(|note| module.op(note) != Op::Name) => 0,
            _ if op.is_debug_location() => 1,
            _ => continue,
        };
        let mut words = Words::from_slice(module.words(note));
        words[op.head() + position] = new;
        module.rewrite(note, &words);
    }
}

pub fn remove_all(module: &mut Module, id: Id) {
    for note in module.notes(id).collect::<SmallVec<[Inst; 2]>>() {
        detach(module, note, id);
    }
}
