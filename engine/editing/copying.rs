//! Moving and copying code: regions and outlining.

use rspirv::spirv::StorageClass;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Editor;
use super::commit::Job;
use super::placement::entry_block;
use super::regions::{between, crossing};
use crate::spirv::module::{Words, encode};
use crate::spirv::opcodes::Section;
use crate::spirv::{Id, Inst, Module, Op};

pub(super) type Renaming = FxHashMap<Id, Id>;

/// An instruction apart from its module.
struct Loose {
    inst: Inst,
    op: Op,
    words: Words,
    /// The words that are ids, with its result.
    ids: SmallVec<[u16; 8]>,
}

/// Blocks apart from their function. The first is the way in.
pub(super) struct Cutting {
    code: Vec<Loose>,
    /// The terminators that are its ways out.
    exits: Vec<Inst>,
    /// What it uses of the function that it came from.
    taken: Vec<Id>,
    /// Its own ids are in the module again, so a further copy needs new ones.
    is_placed: bool,
}

impl Loose {
    fn of(module: &Module, inst: Inst) -> Loose {
        let (op, mut ids) = (module.op(inst), SmallVec::new());
        module.each_mention(inst, |it| ids.push(it.index));
        ids.extend(op.has_result().then_some(1 + u16::from(op.has_type())));
        Loose { inst, op, words: Words::from_slice(module.words(inst)), ids }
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

impl Cutting {
    pub fn new(module: &Module, code: &[Inst], exits: Vec<Inst>, is_placed: bool) -> Cutting {
        Cutting {
            code: code.iter().map(|&inst| Loose::of(module, inst)).collect(),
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

impl Editor {
    fn add_local(&mut self, function: Id, words: &[u32]) {
        let module = &mut self.view.module;
        let first = entry_block(module, function).and_then(|label| module.block_body(label).next());
        first.into_iter().for_each(|next| _ = module.insert_before(next, words));
    }

    /// Takes the code from `first` up to the job's place out of its function. What it gives to later code goes
    /// through new local variables, so that it may stand anywhere before that.
    pub(super) fn lift(&mut self, job: &mut Job, first: Inst) {
        let (module, end) = (&self.view.module, job.place());
        let (function, code) =
            (module.function(end).unwrap_or(0), between(module, first, end, usize::MAX).unwrap_or_default());
        let [_, given] = crossing(module, &code);
        let (start, tail) = (self.split(first), self.split(end));
        let Some(exit) = self.view.module.before(tail).next() else { return };
        for value in given {
            let ty = self.view.module.type_of(value);
            let pointer = self.declare(Op::TypePointer, 0, &[StorageClass::Function as u32, ty]);
            let [variable, loaded] = [(); 2].map(|()| self.view.module.fresh_id());
            self.add_local(function, &encode(Op::Variable, pointer, variable, &[StorageClass::Function as u32]));
            let module = &mut self.view.module;
            let described = module.notes(value).filter(|note| !module.is_global(*note) && !code.contains(note));
            for note in described.collect::<Vec<_>>() {
                if job.anchor == Some(note) {
                    job.anchor = module.after(note).next();
                }
                module.remove(note);
            }
            module.replace_uses(value, loaded, &code);
            module.insert_before(exit, &encode(Op::Store, 0, 0, &[variable, value]));
            job.anchor = Some(module.insert_before(job.place(), &encode(Op::Load, ty, loaded, &[variable])));
            let marks = module.marks(value);
            self.decorate(loaded, marks);
        }
        let module = &mut self.view.module;
        let body =
            module.after(start).next().and_then(|first| between(module, first, exit, usize::MAX)).unwrap_or_default();
        let mut all: Vec<Inst> = [start].into_iter().chain(body).chain([exit]).collect();
        // The last block may stand before others.
        all.sort_unstable_by_key(|&inst| module.order(inst));
        job.cutting =
            Some(Cutting { taken: crossing(module, &all)[0].clone(), ..Cutting::new(module, &all, vec![exit], false) });
        let way_in = module.before(start).next();
        way_in.into_iter().for_each(|branch| module.set_word(branch, 1, module.result(tail)));
        all.into_iter().for_each(|inst| module.remove(inst));
    }

    /// Puts blocks before the label or the function's end `next`, with `last` for their way out. Gives the first label.
    fn put(&mut self, cutting: &mut Cutting, renaming: &mut Renaming, next: Inst, last: &[u32]) -> Id {
        let is_copy = std::mem::replace(&mut cutting.is_placed, true);
        if is_copy {
            for old in cutting.code.iter().filter_map(Loose::result) {
                let module = &mut self.view.module;
                let new = *renaming.entry(old).or_insert(module.fresh_id());
                let own = module.decorations(old).into_iter().map(|it| Words::from_slice(module.words(it.inst)));
                for mut words in own.collect::<Vec<_>>() {
                    words[1] = new;
                    module.insert(module.end_of(Section::Annotations), 0, &words);
                }
            }
        }
        let (function, mut labels) = (self.view.module.function(next).unwrap_or(0), Vec::new());
        for loose in &cutting.code {
            let is_exit = loose.op.is_terminator() && cutting.exits.contains(&loose.inst);
            let words = if is_exit { Words::from_slice(last) } else { loose.renamed(renaming) };
            let (module, block) = (&mut self.view.module, labels.last().copied().unwrap_or(function));
            match (loose.op, &words[..]) {
                (Op::Label, _) => {
                    labels.push(words[1]);
                    module.insert(next, function, &words);
                }
                // It must start anew each time that the code runs.
                (Op::Variable, &[_, ty, id, class, ref first @ ..]) => {
                    first
                        .iter()
                        .for_each(|&first| _ = module.insert(next, block, &encode(Op::Store, 0, 0, &[id, first])));
                    self.add_local(function, &encode(Op::Variable, ty, id, &[class]));
                }
                (Op::Return | Op::ReturnValue, _) if !is_exit && cutting.returns_by_exits() => {
                    module.insert(next, block, &encode(Op::Unreachable, 0, 0, &[]));
                }
                // What is only moved stays the instruction that logs and diffs know.
                _ if !is_copy && !is_exit => module.restore(loose.inst, next, block, &words),
                _ => _ = module.insert(next, block, &words),
            }
        }
        labels.first().copied().unwrap_or(0)
    }

    /// Gives the branch that leads into the code.
    pub(super) fn put_at(&mut self, job: &mut Job, cutting: &mut Cutting, renaming: &mut Renaming) -> Option<Inst> {
        self.clear_header(job);
        let tail = self.split(job.place());
        let (way_in, last) =
            (self.view.module.before(tail).next(), encode(Op::Branch, 0, 0, &[self.view.module.result(tail)]));
        let first = self.put(cutting, renaming, tail, &last);
        way_in.inspect(|&branch| self.view.module.set_word(branch, 1, first))
    }

    pub(super) fn paste(&mut self, job: &mut Job) {
        if let Some(mut cutting) = job.cutting.take() {
            self.put_at(job, &mut cutting, &mut Renaming::default());
            job.cutting = Some(cutting);
        }
    }

    pub(super) fn outline(&mut self, job: &mut Job) {
        let Some(mut cutting) = job.cutting.take() else { return };
        let void = self.declare(Op::TypeVoid, 0, &[]);
        let types: Words =
            [void].into_iter().chain(cutting.taken.iter().map(|&id| self.view.module.type_of(id))).collect();
        let signature = self.declare(Op::TypeFunction, 0, &types);
        let module = &mut self.view.module;
        let (end, function, mut renaming) = (module.end_of(Section::Functions), module.fresh_id(), Renaming::default());
        module.insert(end, 0, &encode(Op::Function, void, function, &[0, signature]));
        for (&id, &ty) in cutting.taken.iter().zip(&types[1..]) {
            let parameter = *renaming.entry(id).or_insert(module.fresh_id());
            module.insert(end, function, &encode(Op::FunctionParameter, ty, parameter, &[]));
        }
        let function_end = module.insert(end, function, &encode(Op::FunctionEnd, 0, 0, &[]));
        self.put(&mut cutting, &mut renaming, function_end, &encode(Op::Return, 0, 0, &[]));
        let (module, operands) = (&mut self.view.module, [&[function][..], &cutting.taken].concat());
        let id = module.fresh_id();
        module.insert_before(job.place(), &encode(Op::FunctionCall, void, id, &operands));
        job.cutting = Some(cutting);
    }
}
