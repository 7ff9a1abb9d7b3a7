//! Cloning and moving code: a region is detached from its function, and put back once or several times.
//!
//! The invariant: the first placing keeps the region's ids, and every further one gets fresh ids.

use enumerants::StorageClass;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::builder::Builder;
use super::regions::{between, crossing};
use super::{Editor, annotations, declarations, split};
use crate::spirv::module::{Parent, Words, encode, statement};
use crate::spirv::traits::Section;
use crate::spirv::{FunctionId, Id, Inst, Label, Module, Op, TypeId, words};

pub type Renaming = FxHashMap<Id, Id>;

/// An instruction apart from its module.
pub(super) struct DetachedInstruction {
    pub inst: Inst,
    pub op: Op,
    words: Words,
    /// The words that are ids, with its result.
    ids: SmallVec<[u16; 8]>,
}

/// Blocks apart from their function. The first is the way in.
pub struct DetachedRegion {
    code: Vec<DetachedInstruction>,
    /// The terminators that are its ways out.
    exits: FxHashSet<Inst>,
    /// What it uses of the function that it came from.
    taken: Vec<Id>,
    /// Its own ids are in the module again, so a further copy needs new ones.
    is_placed: bool,
}

impl DetachedInstruction {
    pub fn of(module: &Module, inst: Inst) -> DetachedInstruction {
        let (op, mut ids) = (module.op(inst), SmallVec::new());
        module.each_mention(inst, |it| ids.push(it.index));
        ids.extend(op.has_result().then_some(1 + u16::from(op.has_type())));
        DetachedInstruction { inst, op, words: Words::from_slice(module.words(inst)), ids }
    }

    pub fn result(&self) -> Option<Id> {
        self.op.has_result().then(|| Id(self.words[1 + usize::from(self.op.has_type())]))
    }

    pub fn renamed(&self, renaming: &Renaming) -> Words {
        let mut words = Words::from_slice(&self.words);
        for index in self.ids.iter().map(|&index| usize::from(index)) {
            words[index] = renaming.get(&Id(words[index])).map_or(words[index], |new| new.word());
        }
        words
    }
}

impl DetachedRegion {
    pub fn new(module: &Module, code: &[Inst], exits: Vec<Inst>, is_placed: bool) -> DetachedRegion {
        DetachedRegion {
            code: code.iter().map(|&inst| DetachedInstruction::of(module, inst)).collect(),
            exits: exits.into_iter().collect(),
            taken: Vec::new(),
            is_placed,
        }
    }

    /// Whether it is a function's body, so that any other return is one that can't be reached.
    fn returns_by_exits(&self) -> bool {
        self.code.iter().any(|it| it.op.is_terminator() && it.op != Op::Branch && self.exits.contains(&it.inst))
    }
}

fn add_local(editor: &mut Editor, function: Option<FunctionId>, words: &[u32]) {
    let module = &mut editor.db.module;
    let first = module.block_body(module.labels(function).next()).next();
    first.into_iter().for_each(|next| _ = module.insert_before(next, words));
}

/// Takes the code from `first` up to the builder's place out of its function. What it gives to later code goes
/// through new local variables, so that it may stand anywhere before that.
pub fn detach(editor: &mut Editor, builder: &mut Builder, first: Inst) -> DetachedRegion {
    let (module, end) = (&editor.db.module, builder.place());
    let (function, code) = (module.function(end), between(module, first, end).unwrap_or_default());
    let [_, given] = crossing(module, &code);
    editor.forwarding.moved.extend(code.iter().filter_map(|&inst| module.result(inst)));
    let (start, tail) = (split::split(editor, first).start, split::split(editor, end));
    let exit = editor.db.module.before(tail.start).next().expect("a split ends the first half in a branch");
    for value in given {
        let Some(ty) = editor.db.module.type_of(value) else { continue };
        let pointer = declarations::declare_type(editor, Op::TypePointer, &words![StorageClass::Function as u32, ty]);
        let [variable, loaded] = [(); 2].map(|()| editor.db.module.fresh_id());
        add_local(editor, function, &encode(Op::Variable, pointer, variable, &[StorageClass::Function as u32]));
        let module = &mut editor.db.module;
        let described =
            module.annotations(value).filter(|annotation| !module.is_global(*annotation) && !code.contains(annotation));
        for annotation in described.collect::<Vec<_>>() {
            if builder.anchor == Some(annotation) {
                builder.anchor = module.after(annotation).next();
            }
            module.remove(annotation);
        }
        module.replace_uses(value, loaded, &code);
        module.insert_before(exit, &statement(Op::Store, &words![variable, value]));
        builder.anchor = Some(module.insert_before(builder.place(), &encode(Op::Load, ty, loaded, &words![variable])));
        let flags = module.flags(value);
        annotations::decorate(&mut editor.db.module, loaded, flags);
    }
    let module = &mut editor.db.module;
    let body = module.after(start).next().and_then(|first| between(module, first, exit)).unwrap_or_default();
    let mut all: Vec<Inst> = [start].into_iter().chain(body).chain([exit]).collect();
    // The last block may stand before others.
    module.sort(&mut all);
    let [taken, _] = crossing(module, &all);
    let region = DetachedRegion { taken, ..DetachedRegion::new(module, &all, vec![exit], false) };
    let entering = module.before(start).next();
    entering.into_iter().for_each(|branch| module.set_word(branch, 1, tail.tail));
    editor.forwarding.region_starts.extend(entering.map(|branch| (first, branch)));
    all.into_iter().for_each(|inst| module.remove(inst));
    region
}

/// Puts blocks before the label or the function's end `next`, with `last` for their way out. Gives the first label.
fn put(
    editor: &mut Editor,
    region: &mut DetachedRegion,
    renaming: &mut Renaming,
    next: Inst,
    last: &[u32],
) -> Option<Label> {
    let is_copy = std::mem::replace(&mut region.is_placed, true);
    if is_copy {
        for old in region.code.iter().filter_map(DetachedInstruction::result) {
            let module = &mut editor.db.module;
            let new = *renaming.entry(old).or_insert(module.fresh_id());
            annotations::copy_decorations(module, old, new);
        }
    }
    let (function, mut labels) = (editor.db.module.function(next), Vec::new());
    let returns_by_exits = region.returns_by_exits();
    for detached in &region.code {
        let is_exit = detached.op.is_terminator() && region.exits.contains(&detached.inst);
        let words = if is_exit { Words::from_slice(last) } else { detached.renamed(renaming) };
        let (module, block) =
            (&mut editor.db.module, labels.last().map_or(function.into(), |&label| Parent::Block(label)));
        match (detached.op, &words[..]) {
            (Op::Label, _) => {
                labels.push(Label(words[1]));
                module.insert(next, function, &words);
            }
            // It must start anew each time that the code runs.
            (Op::Variable, &[_, ty, id, class, ref first @ ..]) => {
                first.iter().for_each(|&first| _ = module.insert(next, block, &statement(Op::Store, &[id, first])));
                add_local(editor, function, &encode(Op::Variable, TypeId(ty), Id(id), &[class]));
            }
            (Op::Return | Op::ReturnValue, _) if !is_exit && returns_by_exits => {
                module.insert(next, block, &statement(Op::Unreachable, &[]));
            }
            // What is only moved stays the instruction that logs and diffs know.
            _ if !is_copy && !is_exit => module.restore(detached.inst, next, block, &words),
            _ => _ = module.insert(next, block, &words),
        }
    }
    labels.first().copied()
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
    let (entering, last) = (editor.db.module.before(tail.start).next(), statement(Op::Branch, &words![tail.tail]));
    let first = put(editor, region, renaming, tail.start, &last)?;
    entering.inspect(|&branch| editor.db.module.set_word(branch, 1, first))
}

/// Puts the region into a new function, and calls that.
pub fn outline(editor: &mut Editor, builder: &Builder, region: &mut DetachedRegion) {
    let void = declarations::declare_type(editor, Op::TypeVoid, &[]);
    let types = Vec::from_iter(region.taken.iter().filter_map(|&id| editor.db.module.type_of(id)));
    let signature = declarations::declare_signature(editor, void, types.iter().copied());
    let module = &mut editor.db.module;
    let (end, function, mut renaming) =
        (module.end_of(Section::Functions), module.fresh_id().as_function(), Renaming::default());
    module.insert_before(end, &encode(Op::Function, void, function, &words![0, signature]));
    for (&id, &ty) in region.taken.iter().zip(&types) {
        let parameter = *renaming.entry(id).or_insert(module.fresh_id());
        module.insert(end, function, &encode(Op::FunctionParameter, ty, parameter, &[]));
    }
    let function_end = module.insert(end, function, &statement(Op::FunctionEnd, &[]));
    put(editor, region, &mut renaming, function_end, &statement(Op::Return, &[]));
    let (module, operands) =
        (&mut editor.db.module, Words::from_iter([function.id()].iter().chain(&region.taken).map(|id| id.word())));
    let id = module.fresh_id();
    module.insert_before(builder.place(), &encode(Op::FunctionCall, void, id, &operands));
}
