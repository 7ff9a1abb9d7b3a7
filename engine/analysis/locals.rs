//! Reaching definitions of local variables: the store that each load reads, or an earlier load of the same contents.
//!
//! This is SSA construction without the editing: one walk of the dominator tree, with the contents unknown at the
//! iterated dominance frontiers of the stores. The invariant: only a variable whose address never escapes is tracked.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::cfg::{Block, Cfg, DominanceFrontiers};
use super::db::{Analysis, Db};
use super::effects::is_plain_access;
use crate::spirv::features::Features;
use crate::spirv::log::Part;
use crate::spirv::{FunctionId, Id, Inst, Module, Op};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Store(Inst),
    /// An initialiser, or an earlier load.
    Value(Id),
}

#[derive(Default)]
pub struct Readers {
    /// The loads that read this store and nothing else. Some may have been removed since.
    pub loads: SmallVec<[Id; 2]>,
    /// How many of them remain.
    pub remaining: Cell<u32>,
    /// Something else may read it too: a load after a join, a part's load, a callee or the caller.
    pub has_others: bool,
}

#[derive(Default)]
pub struct Locals {
    sources: FxHashMap<Id, Source>,
    readers: FxHashMap<Inst, Readers>,
}

impl Analysis for Locals {
    type Scope = FunctionId;

    fn depends_on(function: FunctionId) -> Part {
        Part::Memory(function)
    }

    fn compute(db: &Db, function: FunctionId) -> Locals {
        let (module, features) = (&db.module, &db.features);
        if !has_local_pointers(module, function) {
            return Locals::default();
        }
        let cfg = &*db.get::<Cfg>(function);
        let Accesses { variables, all, by_block } = Accesses::of(module, features, function, cfg);
        let mut walk = Walk { module, variables, undo: Vec::new(), found: Locals::default() };
        if walk.variables.iter().any(|variable| variable.is_tracked) {
            walk.found.sources.reserve(all.len() / 2);
            walk.found.readers.reserve(all.len() / 2);
            walk.visit_blocks(cfg, &db.get(function), |block| &all[by_block[block].clone()]);
        }
        walk.found
    }
}

/// Variables stand in the first block.
fn has_local_pointers(module: &Module, function: FunctionId) -> bool {
    let mut head = module.body(function).take_while(|&inst| !module.op(inst).is_terminator());
    head.any(|it| {
        matches!(module.op(it), Op::Variable | Op::FunctionParameter) && module.is_local_pointer(module.result(it))
    })
}

impl Locals {
    /// The analysis of the function in which `access` loads or stores a local variable.
    pub fn of_access(db: &Db, access: Inst) -> Option<Rc<Locals>> {
        let pointer = db.module.operand(access, 0);
        (db.module.is_local_pointer(pointer)
            && matches!(db.module.op_of(pointer), Op::Variable | Op::FunctionParameter))
        .then_some(())?;
        Some(db.get(db.module.function(db.module.head(pointer)?)?))
    }

    pub fn source(&self, load: Id) -> Option<Source> {
        self.sources.get(&load).copied()
    }

    /// `None` unless `store` writes the whole of a variable whose every access is in sight.
    pub fn readers(&self, store: Inst) -> Option<&Readers> {
        self.readers.get(&store)
    }
}

#[derive(Clone, Copy)]
struct Contents {
    source: Option<Source>,
    /// They came through a join, so from any store that ends a block's accesses.
    joined: bool,
}

const UNKNOWN: Contents = Contents { source: None, joined: false };

struct Variable {
    is_parameter: bool,
    /// Its address never goes out of sight.
    is_tracked: bool,
    /// The uses of it, and of pointers into it, that have not been met as accesses.
    unseen_uses: u32,
    contents: Contents,
    written_in: SmallVec<[Block; 4]>,
    read_after_join: bool,
    /// The stores that are the last write in their blocks.
    last_stores: SmallVec<[Inst; 4]>,
}

/// A load, a store or a call that is given a pointer to a variable or into it.
struct Access {
    inst: Inst,
    variable: u32,
    is_whole: bool,
}

#[derive(Clone, Copy)]
struct Pointer {
    variable: u32,
    is_whole: bool,
}

/// A function's variables and pointer parameters, and what accesses them in each block.
struct Accesses {
    variables: Vec<Variable>,
    all: Vec<Access>,
    by_block: Vec<Range<usize>>,
}

impl Accesses {
    fn of(module: &Module, features: &Features, function: FunctionId, cfg: &Cfg) -> Accesses {
        let mut found = Accesses { variables: Vec::new(), all: Vec::new(), by_block: vec![0..0; cfg.labels.len()] };
        let mut pointers: FxHashMap<Id, Pointer> = FxHashMap::default();
        let mut block = None;
        for inst in module.body(function) {
            let (op, operands) = (module.op(inst), module.operands(inst));
            let accessed = match op {
                Op::Load if is_plain_access(&operands[1..]) => &operands[..1],
                Op::Store if is_plain_access(&operands[2..]) => &operands[..1],
                Op::FunctionCall if features.has_logical_pointers => operands,
                Op::AccessChain | Op::InBoundsAccessChain => &operands[..1],
                Op::Variable | Op::FunctionParameter if module.is_local_pointer(module.result(inst)) => {
                    let pointer = Pointer { variable: found.variables.len() as u32, is_whole: true };
                    pointers.extend(module.result(inst).map(|id| (id, pointer)));
                    found.variables.push(Variable::new(module, features, inst));
                    continue;
                }
                Op::Label => {
                    block = cfg.block(module.label(inst));
                    block.inspect(|&block| found.by_block[block] = found.all.len()..found.all.len());
                    continue;
                }
                _ => continue,
            };
            for pointer in Id::all(accessed) {
                let Some(&Pointer { variable: index, is_whole }) = pointers.get(pointer) else { continue };
                let variable = &mut found.variables[index as usize];
                variable.unseen_uses -= 1;
                if op.is_access_chain() {
                    variable.unseen_uses += module.use_count(module.result(inst));
                    pointers.extend(module.result(inst).map(|id| (id, Pointer { variable: index, is_whole: false })));
                } else if let Some(block) = block {
                    if op != Op::Load && variable.written_in.last() != Some(&block) {
                        variable.written_in.push(block);
                    }
                    found.all.push(Access { inst, variable: index, is_whole });
                    found.by_block[block].end = found.all.len();
                }
            }
        }
        found.variables.iter_mut().for_each(|variable| variable.is_tracked &= variable.unseen_uses == 0);
        found.join_parameters(features);
        found
    }

    /// Parameters may alias one another, so they are tracked all together or not at all.
    fn join_parameters(&mut self, features: &Features) {
        let count = self.variables.iter().take_while(|variable| variable.is_parameter).count();
        let parameters = &mut self.variables[..count];
        let is_tracked = features.has_logical_pointers && parameters.iter().all(|it| it.is_tracked);
        let mut written_in: SmallVec<_> = parameters.iter().flat_map(|it| &it.written_in).copied().collect();
        written_in.sort_unstable();
        written_in.dedup();
        for parameter in parameters {
            (parameter.is_tracked, parameter.written_in) = (is_tracked, written_in.clone());
        }
    }
}

impl Variable {
    fn new(module: &Module, features: &Features, inst: Inst) -> Variable {
        let id = module.result(inst);
        let pointee = || module.numeric(module.pointee(module.type_of(id)));
        Variable {
            is_parameter: module.op(inst) == Op::FunctionParameter,
            is_tracked: !features.has_volatile || !module.flags(id).is_opaque() && pointee().is_some(),
            unseen_uses: module.use_count(id),
            contents: Contents { source: module.operand(inst, 1).map(Source::Value), joined: false },
            written_in: SmallVec::new(),
            read_after_join: false,
            last_stores: SmallVec::new(),
        }
    }
}

struct Walk<'a> {
    module: &'a Module,
    variables: Vec<Variable>,
    /// Earlier contents, to restore on leaving a subtree of the dominator tree.
    undo: Vec<(usize, Contents)>,
    found: Locals,
}

impl Walk<'_> {
    /// For each block, the variables whose contents may differ among the paths that join there.
    fn joins(&mut self, cfg: &Cfg, frontiers: &DominanceFrontiers) -> Vec<SmallVec<[u32; 4]>> {
        let mut joins = vec![SmallVec::new(); cfg.labels.len()];
        for (index, variable) in (0..).zip(&mut self.variables) {
            let mut pending = std::mem::take(&mut variable.written_in);
            while let Some(block) = pending.pop() {
                for &join in &frontiers.joins[block] {
                    if joins[join].last() != Some(&index) {
                        joins[join].push(index);
                        pending.push(join);
                    }
                }
            }
        }
        joins
    }

    fn visit_blocks<'a>(
        &mut self,
        cfg: &Cfg,
        frontiers: &DominanceFrontiers,
        accesses: impl Fn(Block) -> &'a [Access],
    ) {
        let joins = self.joins(cfg, frontiers);
        let mut open: Vec<(Block, usize)> = Vec::new();
        for &block in &cfg.preorder {
            while let Some((_, mark)) = open.pop_if(|(above, _)| !cfg.dominates(*above, block)) {
                self.undo.drain(mark..).rev().for_each(|(index, old)| self.variables[index].contents = old);
            }
            let mark = self.undo.len();
            open.push((block, mark));
            joins[block].iter().for_each(|&index| self.set(index as usize, Contents { source: None, joined: true }));
            accesses(block).iter().for_each(|access| self.visit(access));
            for &(index, _) in &self.undo[mark..] {
                let variable = &mut self.variables[index];
                if let Some(Source::Store(store)) = variable.contents.source
                    && variable.last_stores.last() != Some(&store)
                {
                    variable.last_stores.push(store);
                }
            }
        }
        for variable in self.variables.iter().filter(|variable| variable.read_after_join) {
            variable
                .last_stores
                .iter()
                .for_each(|&store| self.found.readers.entry(store).or_default().has_others = true);
        }
    }

    fn visit(&mut self, &Access { inst, variable, is_whole }: &Access) {
        let index = variable as usize;
        match self.module.op(inst) {
            _ if !self.variables[index].is_tracked => {}
            Op::Load if let (true, Some(load)) = (is_whole, self.module.result(inst)) => self.load(index, load),
            Op::Load => self.read_otherwise(index),
            Op::Store if is_whole => {
                let has_others = self.variables[index].is_parameter;
                self.found.readers.insert(inst, Readers { has_others, ..Readers::default() });
                self.write(index, Contents { source: Some(Source::Store(inst)), joined: false });
            }
            _ => {
                self.read_otherwise(index);
                self.write(index, UNKNOWN);
            }
        }
    }

    fn load(&mut self, index: usize, load: Id) {
        let contents = self.variables[index].contents;
        self.variables[index].read_after_join |= contents.joined;
        match contents.source {
            None => self.set(index, Contents { source: Some(Source::Value(load)), ..contents }),
            Some(source) => {
                self.found.sources.insert(load, source);
                if let Source::Store(store) = source {
                    let readers = self.found.readers.entry(store).or_default();
                    readers.loads.push(load);
                    *readers.remaining.get_mut() += 1;
                }
            }
        }
    }

    fn read_otherwise(&mut self, index: usize) {
        let variable = &mut self.variables[index];
        variable.read_after_join |= variable.contents.joined;
        if let Some(Source::Store(store)) = variable.contents.source {
            self.found.readers.entry(store).or_default().has_others = true;
        }
    }

    fn write(&mut self, index: usize, contents: Contents) {
        if self.variables[index].is_parameter {
            let parameters = self.variables.iter().take_while(|variable| variable.is_parameter).count();
            (0..parameters).for_each(|other| self.set(other, UNKNOWN));
        }
        self.set(index, contents);
    }

    fn set(&mut self, index: usize, contents: Contents) {
        self.undo.push((index, std::mem::replace(&mut self.variables[index].contents, contents)));
    }
}
