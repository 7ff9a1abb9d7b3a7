//! Global value numbering over the dominator tree, with store-to-load forwarding and dead stores.
//!
//! Two instructions are *congruent* if they apply one operation to congruent operands, and the first of them is their
//! *leader*. The walk also carries the contents of a few memory locations, and forgets those that a store may alias.
//! The invariant: a value's leader dominates it, and is equal to it on every run.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::alias::MemoryLocation;
use super::cfg::{Block, Cfg};
use super::db::Analysis;
use super::{Db, effects};
use crate::spirv::decorations::DecorationFlags;
use crate::spirv::log::Part;
use crate::spirv::traits::{Effect, Traits};
use crate::spirv::{FunctionId, Id, Inst, Op, TypeId};

/// How many locations' contents are kept in mind, and how many instructions are looked at to carry them past a join.
const MAX_KNOWN: usize = 24;
const MAX_PASSED: usize = 256;

#[derive(Default)]
pub struct ValueNumbering {
    /// For a value, the first that dominates it and is sure to be equal.
    pub leaders: FxHashMap<Id, Id>,
    /// For one with no leader, the last before it that is congruent, and could serve if it dominated it.
    pub twins: FxHashMap<Inst, Inst>,
    /// The stores that are overwritten unread, or that write what is there.
    pub dead_stores: FxHashSet<Inst>,
}

/// What some memory holds.
#[derive(Clone, Copy)]
struct Known {
    pointer: Id,
    location: MemoryLocation,
    value: Id,
    /// The store of this block that put it there, if nothing may have read it since.
    unread: Option<Inst>,
}

/// The latest of a set of congruent instructions that none of the others dominates.
struct Computation {
    hash: u32,
    /// Where `keys` has its key.
    key: Range<u32>,
    inst: Inst,
    block: u32,
}

struct Walk<'a> {
    db: &'a Db,
    cfg: &'a Cfg,
    found: ValueNumbering,
    computed: HashTable<Computation>,
    keys: Vec<u32>,
    locations: FxHashMap<Id, MemoryLocation>,
    known: Vec<Known>,
    /// Those that write what is there.
    redundant_stores: FxHashSet<Inst>,
    /// The block at hand overwrites a store unread.
    has_overwritten: bool,
}

/// Whether an instruction leaves memory, and what other invocations have done to it, as it is.
fn is_quiet(db: &Db, inst: Inst) -> bool {
    db.module.op(inst).effect() == Effect::Describes || effects::has_no_effect(db, inst)
}

/// Appends words that are the same for instructions that compute alike from equal values.
fn push_key(keys: &mut Vec<u32>, db: &Db, leaders: &FxHashMap<Id, Id>, inst: Inst) {
    let (module, (ids, literals)) = (&db.module, db.module.split_operands(inst));
    let (op, flags) = (module.op(inst), module.flags(module.result(inst)));
    keys.push(op as u32 | u32::from(flags.bits()) << 16);
    keys.extend(module.result_type(inst).map(TypeId::word));
    let first = keys.len();
    keys.extend(ids.iter().map(|id| leaders.get(id).unwrap_or(id).word()));
    literals.iter().for_each(|&word| keys.push(word));
    if op.is_commutative() && ids.len() > 1 && keys[first] > keys[first + 1] {
        keys.swap(first, first + 1);
    }
}

impl Analysis for ValueNumbering {
    type Scope = FunctionId;

    fn depends_on(function: FunctionId) -> Part {
        Part::Code(function)
    }

    fn compute(db: &Db, function: FunctionId) -> ValueNumbering {
        let cfg = &*db.get::<Cfg>(function);
        let mut walk = Walk {
            db,
            cfg,
            found: ValueNumbering::default(),
            computed: HashTable::with_capacity(64 + 8 * cfg.labels.len()),
            keys: Vec::with_capacity(256 + 32 * cfg.labels.len()),
            redundant_stores: FxHashSet::default(),
            has_overwritten: false,
            locations: FxHashMap::default(),
            known: Vec::new(),
        };
        let mut open: Vec<(Block, Vec<Known>)> = Vec::new();
        for &block in &cfg.preorder {
            while open.pop_if(|(above, _)| *above != cfg.immediate_dominators[block]).is_some() {}
            walk.known = open.last().map_or(Vec::new(), |(_, known)| known.clone());
            walk.enter(block);
            db.module.block_body(cfg.labels[block]).for_each(|inst| walk.visit(inst, block));
            if std::mem::take(&mut walk.has_overwritten) {
                walk.trace_dead_stores(block);
            }
            open.push((block, std::mem::take(&mut walk.known)));
        }
        walk.found
    }
}

impl Walk<'_> {
    fn leader(&self, id: Id) -> Id {
        self.found.leaders.get(&id).copied().unwrap_or(id)
    }

    /// Forgets what may have changed on any way from the block's dominator.
    fn enter(&mut self, block: Block) {
        let (db, cfg) = (self.db, self.cfg);
        self.known.iter_mut().for_each(|known| known.unread = None);
        // A loop may be waiting for another invocation.
        if cfg.predecessors[block].iter().any(|&from| from >= block) {
            self.known.retain(|known| known.location.is_own());
        }
        let (mut between, mut passed) = (smallvec::SmallVec::<[Block; 8]>::new(), 0);
        let mut pending = cfg.predecessors[block].clone();
        while let Some(from) = pending.pop().filter(|_| !self.known.is_empty()) {
            if from == cfg.immediate_dominators[block] || between.contains(&from) {
                continue;
            }
            between.push(from);
            pending.extend_from_slice(&cfg.predecessors[from]);
            for inst in db.module.block_body(cfg.labels[from]) {
                passed += 1;
                match db.module.op(inst) {
                    _ if passed > MAX_PASSED || !is_quiet(db, inst) && !effects::is_plain_move(&db.module, inst) => {
                        return self.known.clear();
                    }
                    Op::Store => {
                        let location = self.location(self.leader(db.module.id_operands(inst)[0]));
                        self.forget(&location);
                    }
                    _ => {}
                }
            }
        }
    }

    fn location(&mut self, pointer: Id) -> MemoryLocation {
        MemoryLocation::of(self.db, pointer, &mut self.locations)
    }

    fn forget(&mut self, written: &MemoryLocation) {
        self.known.retain(|known| !known.location.may_alias(written, self.db));
    }

    fn learn(&mut self, known: Known) {
        if self.known.len() == MAX_KNOWN {
            self.known.remove(0);
        }
        self.known.extend(known.location.is_steady.then_some(known));
    }

    fn visit(&mut self, inst: Inst, block: Block) {
        let (db, op) = (self.db, self.db.module.op(inst));
        match op {
            Op::Load if effects::is_plain_move(&db.module, inst) => self.load(inst, block),
            Op::Store if effects::is_plain_move(&db.module, inst) => self.store(inst),
            _ if op.has(Traits::UNDEFINED) => {}
            _ if effects::has_no_effect(db, inst) => self.number(inst, block),
            _ if !is_quiet(db, inst) => self.known.clear(),
            _ => {}
        }
    }

    fn number(&mut self, inst: Inst, block: Block) {
        let (db, module, leaders) = (self.db, &self.db.module, &self.found.leaders);
        let (op, start) = (module.op(inst), self.keys.len());
        push_key(&mut self.keys, db, leaders, inst);
        let key = &self.keys[start..];
        // Handles stay in their blocks, and what involves other invocations depends on which of them are there.
        let is_bound = || module.is_handle(module.result_type(inst)) || !op.is_pure() && op != Op::Load;
        let (hash, spread) = (FxBuildHasher.hash_one(key) as u32, |hash: u32| u64::from(hash) << 32 | u64::from(hash));
        let is_alike =
            |it: &Computation| it.hash == hash && self.keys[it.key.start as usize..it.key.end as usize] == *key;
        match self.computed.entry(spread(hash), is_alike, |it| spread(it.hash)) {
            Entry::Vacant(entry) => {
                _ = entry.insert(Computation {
                    hash,
                    key: start as u32..self.keys.len() as u32,
                    inst,
                    block: block as u32,
                })
            }
            Entry::Occupied(entry) => {
                let Computation { inst: first, block: home, .. } = entry.into_mut();
                let is_there = *home as Block == block || !is_bound() && self.cfg.dominates(*home as Block, block);
                self.keys.truncate(start);
                if is_there && !module.flags(module.result(inst)).contains(DecorationFlags::OTHER) {
                    self.found.leaders.extend(module.result(inst).zip(module.result(*first)));
                } else {
                    self.found.twins.extend((!is_there && !is_bound()).then_some((inst, *first)));
                    (*first, *home) = (inst, block as u32);
                }
            }
        }
    }

    fn load(&mut self, inst: Inst, block: Block) {
        let (db, module) = (self.db, &self.db.module);
        let (Some(id), pointer) = (module.result(inst), self.leader(module.id_operands(inst)[0])) else { return };
        let location = self.location(pointer);
        if location.is_fixed() && location.is_steady {
            return self.number(inst, block);
        }
        self.known
            .iter_mut()
            .filter(|known| known.unread.is_some() && known.location.may_alias(&location, db))
            .for_each(|known| known.unread = None);
        let is_as_good = |value: Id| {
            (module.flags(value) - module.flags(id) - DecorationFlags::PRECISE - DecorationFlags::NO_WRAP).is_empty()
        };
        match self.known.iter().find(|known| known.pointer == pointer) {
            _ if module.is_handle(module.type_of(id)) || module.flags(id).contains(DecorationFlags::OTHER) => {}
            Some(known) if is_as_good(known.value) && module.type_of(known.value) == module.type_of(id) => {
                self.found.leaders.insert(id, known.value);
            }
            Some(_) => {}
            None => self.learn(Known { pointer, location, value: id, unread: None }),
        }
    }

    fn store(&mut self, inst: Inst) {
        let [pointer, value] = [0, 1].map(|index| self.leader(self.db.module.id_operands(inst)[index]));
        let (location, type_of) = (self.location(pointer), |id: Id| self.db.module.type_of(id));
        match self.known.iter().find(|known| known.pointer == pointer) {
            Some(known) if known.value == value && location.is_own() => {
                self.found.dead_stores.insert(inst);
                self.redundant_stores.insert(inst);
                return;
            }
            // Through an untyped pointer, the earlier store may have covered more.
            Some(known) if type_of(known.value) == type_of(value) => {
                self.has_overwritten |= known.unread.is_some();
                self.found.dead_stores.extend(known.unread);
            }
            _ => {}
        }
        self.forget(&location);
        self.learn(Known { pointer, location, value, unread: Some(inst) });
    }

    /// A dead store may have been all that needed a load, and that all that read an earlier store. One walk backwards
    /// follows such a chain to its end.
    fn trace_dead_stores(&mut self, block: Block) {
        let (db, module) = (self.db, &self.db.module);
        let (mut lost_uses, mut later) = (FxHashMap::<Id, u32>::default(), Vec::<Known>::new());
        for inst in Vec::from_iter(module.block_body(self.cfg.labels[block])).into_iter().rev() {
            let is_unused =
                module.result(inst).is_some_and(|id| *lost_uses.get(&id).unwrap_or(&0) == module.use_count(id));
            let is_dead = match (module.op(inst), module.id_operands(inst)) {
                _ if self.redundant_stores.contains(&inst) => false,
                _ if !effects::is_plain_move(module, inst) => {
                    later.retain(|_| is_quiet(db, inst));
                    is_unused && effects::has_no_effect(db, inst)
                }
                (Op::Store, &[pointer, value, ..]) => {
                    let (pointer, ty) = (self.leader(pointer), module.type_of(value));
                    if later.iter().any(|it| it.pointer == pointer && module.type_of(it.value) == ty) {
                        self.found.dead_stores.insert(inst);
                    } else if later.len() < MAX_KNOWN {
                        let location = self.location(pointer);
                        later.extend(location.is_steady.then_some(Known { pointer, location, value, unread: None }));
                    }
                    self.found.dead_stores.contains(&inst)
                }
                _ if is_unused && !db.features.has_volatile => true,
                (_, operands) => {
                    let location = self.location(self.leader(operands[0]));
                    later.retain(|it| !it.location.may_alias(&location, db));
                    false
                }
            };
            if is_dead {
                module.used_by(inst).for_each(|id| *lost_uses.entry(id).or_default() += 1);
            }
        }
    }
}
