//! What each load of a local variable reads: the store that reaches it, or an earlier load of the same contents.
//!
//! This is SSA construction without the editing. Where paths with different contents join, the contents are unknown.

use std::cell::Cell;

use rspirv::spirv::MemoryAccess;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::cfg::{Block, Cfg};
use super::features::Features;
use super::{Id, Inst, Module, Op};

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

impl Locals {
    pub fn of(module: &Module, features: &Features, function: Id, cfg: &Cfg) -> Locals {
        let mut walk = Walk {
            module,
            variables: Vec::new(),
            pointers: FxHashMap::default(),
            undo: Vec::new(),
            found: Locals::default(),
        };
        walk.find_variables(features, function, cfg);
        if !walk.variables.is_empty() {
            walk.visit_blocks(cfg);
        }
        walk.found
    }

    pub fn source(&self, load: Id) -> Option<Source> {
        self.sources.get(&load).copied()
    }

    /// `None` unless `store` writes the whole of a variable whose every access is in sight.
    pub fn readers(&self, store: Inst) -> Option<&Readers> {
        self.readers.get(&store)
    }
}

/// Whether a load or store with these memory operands does nothing but move the value.
pub fn is_plain_access(memory_operands: &[u32]) -> bool {
    let harmless = MemoryAccess::ALIGNED | MemoryAccess::NONTEMPORAL;
    memory_operands.first().is_none_or(|mask| mask & !harmless.bits() == 0)
}

#[derive(Clone, Copy)]
struct Contents {
    source: Option<Source>,
    /// They came through a join, so from any store that ends a block's accesses.
    joined: bool,
}

const UNKNOWN: Contents = Contents { source: None, joined: false };

struct Variable {
    id: Id,
    is_parameter: bool,
    contents: Contents,
    written_in: Vec<Block>,
    read_after_join: bool,
    /// The stores that are the last write in their blocks.
    last_stores: Vec<Inst>,
}

struct Walk<'a> {
    module: &'a Module,
    variables: Vec<Variable>,
    /// Each tracked variable and each pointer into it, with the variable's index.
    pointers: FxHashMap<Id, usize>,
    /// Earlier contents, to restore on leaving a subtree of the dominator tree.
    undo: Vec<(usize, Contents)>,
    found: Locals,
}

impl Walk<'_> {
    fn find_variables(&mut self, features: &Features, function: Id, cfg: &Cfg) {
        let module = self.module;
        let header = module.body(function).take_while(|&inst| module.op(inst) != Op::Label);
        let parameters = header.filter(|&inst| module.is_local_pointer(module.result(inst)));
        // Parameters may alias one another, so they are tracked all together or not at all.
        if !(features.has_logical_pointers && parameters.into_iter().all(|inst| self.track(features, inst, cfg))) {
            self.variables.clear();
            self.pointers.clear();
        }
        let mut written_in: Vec<Block> = self.variables.iter().flat_map(|it| &it.written_in).copied().collect();
        written_in.sort_unstable();
        written_in.dedup();
        self.variables.iter_mut().for_each(|parameter| parameter.written_in.clone_from(&written_in));

        for inst in cfg.labels.first().into_iter().flat_map(|&entry| module.block_body(entry)) {
            if module.op(inst) == Op::Variable {
                self.track(features, inst, cfg);
            }
        }
    }

    /// Starts to track a variable or a parameter, unless its address goes out of sight.
    fn track(&mut self, features: &Features, inst: Inst, cfg: &Cfg) -> bool {
        let (module, id) = (self.module, self.module.result(inst));
        let pointee = module.pointer(module.type_of(id)).map_or(0, |(_, pointee)| pointee);
        if features.has_volatile && (module.marks(id).is_opaque() || module.numeric(pointee).is_none()) {
            return false;
        }
        let mut pointers: SmallVec<[Id; 8]> = SmallVec::from_slice(&[id]);
        let (mut written_in, mut next) = (Vec::new(), 0);
        while let Some(&pointer) = pointers.get(next) {
            next += 1;
            for (user, word) in module.uses(pointer) {
                let (op, operands) = (module.op(user), module.operands(user));
                let block = || module.block(user).and_then(|label| cfg.block(label));
                match (op, word.checked_sub(op.head())) {
                    (Op::Load, Some(0)) if is_plain_access(&operands[1..]) => {}
                    (Op::Store, Some(0)) if is_plain_access(&operands[2..]) => written_in.extend(block()),
                    (Op::FunctionCall, _) if features.has_logical_pointers => written_in.extend(block()),
                    (_, Some(0)) if op.is_access_chain() => pointers.push(module.result(user)),
                    _ => return false,
                }
            }
        }
        self.pointers.extend(pointers.iter().map(|&pointer| (pointer, self.variables.len())));
        let source = module.operands(inst).get(1).map(|&initialiser| Source::Value(initialiser));
        self.variables.push(Variable {
            id,
            is_parameter: module.op(inst) == Op::FunctionParameter,
            contents: Contents { source, joined: false },
            written_in,
            read_after_join: false,
            last_stores: Vec::new(),
        });
        true
    }

    /// For each block, the variables whose contents may differ among the paths that join there.
    fn joins(&mut self, cfg: &Cfg) -> Vec<SmallVec<[u32; 4]>> {
        let frontiers = cfg.frontiers();
        let mut joins = vec![SmallVec::new(); cfg.labels.len()];
        for (index, variable) in (0..).zip(&mut self.variables) {
            let mut pending = std::mem::take(&mut variable.written_in);
            while let Some(block) = pending.pop() {
                for &join in &frontiers[block] {
                    if joins[join].last() != Some(&index) {
                        joins[join].push(index);
                        pending.push(join);
                    }
                }
            }
        }
        joins
    }

    fn visit_blocks(&mut self, cfg: &Cfg) {
        let joins = self.joins(cfg);
        let mut open: Vec<(Block, usize)> = Vec::new();
        for &block in &cfg.preorder {
            while let Some((_, mark)) = open.pop_if(|(above, _)| !cfg.dominates(*above, block)) {
                self.undo.drain(mark..).rev().for_each(|(index, old)| self.variables[index].contents = old);
            }
            let mark = self.undo.len();
            open.push((block, mark));
            joins[block].iter().for_each(|&index| self.set(index as usize, Contents { source: None, joined: true }));
            self.module.block_body(cfg.labels[block]).for_each(|inst| self.visit(inst));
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

    fn visit(&mut self, inst: Inst) {
        let op = self.module.op(inst);
        let pointers = match op {
            Op::Load | Op::Store => &self.module.operands(inst)[..1],
            Op::FunctionCall => self.module.operands(inst),
            _ => return,
        };
        for pointer in pointers {
            let Some(&index) = self.pointers.get(pointer) else { continue };
            let whole = self.variables[index].id == *pointer;
            match op {
                Op::Load if whole => self.load(index, self.module.result(inst)),
                Op::Load => self.read_otherwise(index),
                Op::Store if whole => {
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
