//! Cloning and moving code: a region is detached from its function, and put back once or several times.
//!
//! The invariant: the first placing keeps the region's ids, and every further one gets fresh ids.

use enumerants::StorageClass;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::builder::Builder;
use super::placement::entry_block;
use super::regions::{between, crossing};
use super::{Editor, annotations, declarations, split};
use crate::spirv::module::{Words, encode};
use crate::spirv::opcodes::Section;
use crate::spirv::{Id, Inst, Module, Op};

pub type Renaming = FxHashMap<Id, Id>;

/// An instruction apart from its module.
struct DetachedInstruction {
    inst: Inst,
    op: Op,
    words: Words,
    /// The words that are ids, with its result.
    ids: SmallVec<[u16; 8]>,
}

/// Blocks apart from their function. The first is the way in.
pub struct DetachedRegion {
    code: Vec<DetachedInstruction>,
    /// The terminators that are its ways out.
    exits: Vec<Inst>,
    /// What it uses of the function that it came from.
    taken: Vec<Id>,
    /// Its own ids are in the module again, so a further copy needs new ones.
    is_placed: bool,
}

impl DetachedInstruction {
    fn of(module: &Module, inst: Inst) -> DetachedInstruction {
        let (op, mut ids) = (module.op(inst), SmallVec::new());
        module.each_mention(inst, |it| ids.push(it.index));
        ids.extend(op.has_result().then_some(1 + u16::from(op.has_type())));
        DetachedInstruction { inst, op, words: Words::from_slice(module.words(inst)), ids }
    }

    fn result(&self) -> Option<Id> {
        self.op.has_result().then(|| self.words[1 + usize::from(self.op.has_type())])
    }

    fn renamed(&self, renaming: &Renaming) -> Words {
        let mut words = Words::from_slice(&self.words);
        for index in self.ids.iter().map(|&index| usize::from(index)) {
            words[index] = renaming.get(&words[index]).copied().unwrap_or(words[index]);
        }
        words
    }
}

impl DetachedRegion {
    pub fn new(module: &Module, code: &[Inst], exits: Vec<Inst>, is_placed: bool) -> DetachedRegion {
        DetachedRegion {
            code: code.iter().map(|&inst| DetachedInstruction::of(module, inst)).collect(),
            exits,
            taken: Vec::new(),
            is_placed,
        }
    }

    /// Whether it is a function's body, so that any other return is one that can't be reached.
    fn returns_by_exits(&self) -> bool {
        self.code.iter().any(|it| it.inst == self.exits[0] && it.op != Op::Branch)
    }
}

fn add_local(editor: &mut Editor, function: Id, words: &[u32]) {
    let module = &mut editor.db.module;
    let first = entry_block(module, function).and_then(|label| module.block_body(label).next());
    first.into_iter().for_each(|next| _ = module.insert_before(next, words));
}

/// Takes the code from `first` up to the builder's place out of its function. What it gives to later code goes
/// through new local variables, so that it may stand anywhere before that.
pub fn detach(editor: &mut Editor, builder: &mut Builder, first: Inst) -> DetachedRegion {
    let (module, end) = (&editor.db.module, builder.place());
    let (function, code) =
        (module.function(end).unwrap_or(0), between(module, first, end, usize::MAX).unwrap_or_default());
    let [_, given] = crossing(module, &code);
    let (start, tail) = (split::split(editor, first), split::split(editor, end));
    let exit = editor.db.module.before(tail).next().expect("a split ends the first half in a branch");
    for value in given {
        let ty = editor.db.module.type_of(value);
        let pointer = declarations::declare(editor, Op::TypePointer, 0, &[StorageClass::Function as u32, ty]);
        let [variable, loaded] = [(); 2].map(|()| editor.db.module.fresh_id());
        add_local(editor, function, &encode(Op::Variable, pointer, variable, &[StorageClass::Function as u32]));
        let module = &mut editor.db.module;
        let described = module.notes(value).filter(|note| !module.is_global(*note) && !code.contains(note));
        for note in described.collect::<Vec<_>>() {
            if builder.anchor == Some(note) {
                builder.anchor = module.after(note).next();
            }
            module.remove(note);
        }
        module.replace_uses(value, loaded, &code);
        module.insert_before(exit, &encode(Op::Store, 0, 0, &[variable, value]));
        builder.anchor = Some(module.insert_before(builder.place(), &encode(Op::Load, ty, loaded, &[variable])));
        let marks = module.marks(value);
        annotations::decorate(&mut editor.db.module, loaded, marks);
    }
    let module = &mut editor.db.module;
    let body =
        module.after(start).next().and_then(|first| between(module, first, exit, usize::MAX)).unwrap_or_default();
    let mut all: Vec<Inst> = [start].into_iter().chain(body).chain([exit]).collect();
    // The last block may stand before others.
    all.sort_unstable_by_key(|&inst| module.order(inst));
    let [taken, _] = crossing(module, &all);
    let region = DetachedRegion { taken, ..DetachedRegion::new(module, &all, vec![exit], false) };
    let way_in = module.before(start).next();
    way_in.into_iter().for_each(|branch| module.set_word(branch, 1, module.result(tail)));
    all.into_iter().for_each(|inst| module.remove(inst));
    region
}

/// Puts blocks before the label or the function's end `next`, with `last` for their way out. Gives the first label.
fn put(editor: &mut Editor, region: &mut DetachedRegion, renaming: &mut Renaming, next: Inst, last: &[u32]) -> Id {
    let is_copy = std::mem::replace(&mut region.is_placed, true);
    if is_copy {
        for old in region.code.iter().filter_map(DetachedInstruction::result) {
            let module = &mut editor.db.module;
            let new = *renaming.entry(old).or_insert(module.fresh_id());
            let own = module.decorations(old).into_iter().map(|it| Words::from_slice(module.words(it.inst)));
            for mut words in own.collect::<Vec<_>>() {
                words[1] = new;
                module.insert(module.end_of(Section::Annotations), 0, &words);
            }
        }
    }
    let (function, mut labels) = (editor.db.module.function(next).unwrap_or(0), Vec::new());
    for detached in &region.code {
        let is_exit = detached.op.is_terminator() && region.exits.contains(&detached.inst);
        let words = if is_exit { Words::from_slice(last) } else { detached.renamed(renaming) };
        let (module, block) = (&mut editor.db.module, labels.last().copied().unwrap_or(function));
        match (detached.op, &words[..]) {
            (Op::Label, _) => {
                labels.push(words[1]);
                module.insert(next, function, &words);
            }
            // It must start anew each time that the code runs.
            (Op::Variable, &[_, ty, id, class, ref first @ ..]) => {
                first.iter().for_each(|&first| _ = module.insert(next, block, &encode(Op::Store, 0, 0, &[id, first])));
                add_local(editor, function, &encode(Op::Variable, ty, id, &[class]));
            }
            (Op::Return | Op::ReturnValue, _) if !is_exit && region.returns_by_exits() => {
                module.insert(next, block, &encode(Op::Unreachable, 0, 0, &[]));
            }
            // What is only moved stays the instruction that logs and diffs know.
            _ if !is_copy && !is_exit => module.restore(detached.inst, next, block, &words),
            _ => _ = module.insert(next, block, &words),
        }
    }
    labels.first().copied().unwrap_or(0)
}

/// Gives the branch that leads into the code.
pub fn put_at(
    editor: &mut Editor,
    builder: &mut Builder,
    region: &mut DetachedRegion,
    renaming: &mut Renaming,
) -> Option<Inst> {
    builder.clear_header(editor);
    let tail = split::split(editor, builder.place());
    let (way_in, last) =
        (editor.db.module.before(tail).next(), encode(Op::Branch, 0, 0, &[editor.db.module.result(tail)]));
    let first = put(editor, region, renaming, tail, &last);
    way_in.inspect(|&branch| editor.db.module.set_word(branch, 1, first))
}

/// Puts the region into a new function, and calls that.
pub fn outline(editor: &mut Editor, builder: &Builder, region: &mut DetachedRegion) {
    let void = declarations::declare(editor, Op::TypeVoid, 0, &[]);
    let types: Words = [void].into_iter().chain(region.taken.iter().map(|&id| editor.db.module.type_of(id))).collect();
    let signature = declarations::declare(editor, Op::TypeFunction, 0, &types);
    let module = &mut editor.db.module;
    let (end, function, mut renaming) = (module.end_of(Section::Functions), module.fresh_id(), Renaming::default());
    module.insert(end, 0, &encode(Op::Function, void, function, &[0, signature]));
    for (&id, &ty) in region.taken.iter().zip(&types[1..]) {
        let parameter = *renaming.entry(id).or_insert(module.fresh_id());
        module.insert(end, function, &encode(Op::FunctionParameter, ty, parameter, &[]));
    }
    let function_end = module.insert(end, function, &encode(Op::FunctionEnd, 0, 0, &[]));
    put(editor, region, &mut renaming, function_end, &encode(Op::Return, 0, 0, &[]));
    let (module, operands) = (&mut editor.db.module, [&[function][..], &region.taken].concat());
    let id = module.fresh_id();
    module.insert_before(builder.place(), &encode(Op::FunctionCall, void, id, &operands));
}
