//! Which values of a function repeat earlier ones, which stores nothing can see, and which values nothing needs.

use std::cell::OnceCell;
use std::hash::BuildHasher;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::View;
use super::memory::Place;
use crate::spirv::cfg::{Block, Cfg};
use crate::spirv::decorations::Marks;
use crate::spirv::locals::is_plain_access;
use crate::spirv::module::Words;
use crate::spirv::opcodes::{Effect, Traits};
use crate::spirv::{Id, Inst, Op};

/// How many places' contents are kept in mind, and how many instructions are looked at to carry them past a join.
const MAX_KNOWN: usize = 24;
const MAX_PASSED: usize = 256;

#[derive(Default)]
pub struct Numbering {
    function: Id,
    dead: OnceCell<FxHashSet<Inst>>,
    /// For a value, the first that dominates it and is sure to be equal.
    pub earlier: FxHashMap<Id, Id>,
    /// The stores that are overwritten unread, or that write what is there.
    pub futile: FxHashSet<Inst>,
}

/// What some memory holds.
#[derive(Clone, Copy)]
struct Known {
    pointer: Id,
    place: Place,
    value: Id,
    /// The store of this block that put it there, if nothing may have read it since.
    unread: Option<Inst>,
}

struct Walk<'a> {
    view: &'a View,
    cfg: &'a Cfg,
    found: Numbering,
    /// The latest of each kind of computation, with its hash and its block.
    computed: HashTable<(u32, Inst, u32)>,
    places: FxHashMap<Id, Place>,
    known: Vec<Known>,
}

/// Whether an instruction leaves memory, and what other invocations have done to it, as it is.
fn is_quiet(view: &View, inst: Inst) -> bool {
    view.module.op(inst).effect() == Effect::Describes || view.has_no_effect(inst)
}

fn is_plain(view: &View, inst: Inst) -> bool {
    let (op, operands) = (view.module.op(inst), view.module.operands(inst));
    matches!(op, Op::Load | Op::Store) && is_plain_access(&operands[if op == Op::Load { 1 } else { 2 }..])
}

/// The same for instructions that compute alike from equal values.
fn key(view: &View, earlier: &FxHashMap<Id, Id>, inst: Inst) -> Words {
    let (module, (ids, literals)) = (&view.module, view.split_operands(inst));
    let (op, marks) = (module.op(inst), module.marks(module.result(inst)));
    let mut key = Words::from_slice(&[op as u32 | u32::from(marks.bits()) << 16, module.result_type(inst)]);
    ids.iter().for_each(|id| key.push(*earlier.get(id).unwrap_or(id)));
    literals.iter().for_each(|&word| key.push(word));
    if op.is_commutative() && key.len() > 3 && key[2] > key[3] {
        key.swap(2, 3);
    }
    key
}

impl Numbering {
    pub fn of(view: &View, function: Id) -> Numbering {
        let cfg = &view.analysis(function).cfg;
        let mut walk = Walk {
            view,
            cfg,
            found: Numbering { function, ..Numbering::default() },
            computed: HashTable::with_capacity(8 * cfg.labels.len()),
            places: FxHashMap::default(),
            known: Vec::new(),
        };
        let mut open: Vec<(Block, Vec<Known>)> = Vec::new();
        for &block in &cfg.preorder {
            while open.pop_if(|above| above.0 != cfg.parents[block]).is_some() {}
            walk.known = open.last().map_or(Vec::new(), |above| above.1.clone());
            walk.enter(block);
            view.module.block_body(cfg.labels[block]).for_each(|inst| walk.visit(inst, block));
            open.push((block, std::mem::take(&mut walk.known)));
        }
        walk.found
    }

    pub fn dead(&self, view: &View) -> &FxHashSet<Inst> {
        self.dead.get_or_init(|| dead_values(view, self.function))
    }
}

impl Walk<'_> {
    fn first(&self, id: Id) -> Id {
        self.found.earlier.get(&id).copied().unwrap_or(id)
    }

    /// Forgets what may have changed on any way from the block's dominator.
    fn enter(&mut self, block: Block) {
        let (view, cfg) = (self.view, self.cfg);
        self.known.iter_mut().for_each(|known| known.unread = None);
        // A loop may be waiting for another invocation.
        if cfg.predecessors[block].iter().any(|&from| from >= block) {
            self.known.retain(|known| known.place.is_own());
        }
        let (mut between, mut passed) = (smallvec::SmallVec::<[Block; 8]>::new(), 0);
        let mut pending = cfg.predecessors[block].clone();
        while let Some(from) = pending.pop().filter(|_| !self.known.is_empty()) {
            if from == cfg.parents[block] || between.contains(&from) {
                continue;
            }
            between.push(from);
            pending.extend_from_slice(&cfg.predecessors[from]);
            for inst in view.module.block_body(cfg.labels[from]) {
                passed += 1;
                match view.module.op(inst) {
                    _ if passed > MAX_PASSED || !is_quiet(view, inst) && !is_plain(view, inst) => {
                        return self.known.clear();
                    }
                    Op::Store => {
                        let place = self.place(self.first(view.module.operand(inst, 0)));
                        self.forget(&place);
                    }
                    _ => {}
                }
            }
        }
    }

    fn place(&mut self, pointer: Id) -> Place {
        Place::of(self.view, pointer, &mut self.places)
    }

    fn forget(&mut self, written: &Place) {
        self.known.retain(|known| !known.place.may_meet(written, self.view));
    }

    fn learn(&mut self, known: Known) {
        if self.known.len() == MAX_KNOWN {
            self.known.remove(0);
        }
        self.known.extend(known.place.is_steady.then_some(known));
    }

    fn visit(&mut self, inst: Inst, block: Block) {
        let (view, op) = (self.view, self.view.module.op(inst));
        match op {
            Op::Load if is_plain(view, inst) => self.load(inst, block),
            Op::Store if is_plain(view, inst) => self.store(inst),
            _ if op.has(Traits::UNDEFINED) => {}
            _ if view.has_no_effect(inst) => self.number(inst, block),
            _ if !is_quiet(view, inst) => self.known.clear(),
            _ => {}
        }
    }

    fn number(&mut self, inst: Inst, block: Block) {
        let (view, module, earlier) = (self.view, &self.view.module, &self.found.earlier);
        let (op, id, key) = (module.op(inst), module.result(inst), key(view, earlier, inst));
        // Handles stay in their blocks, and what involves other invocations depends on which of them are there.
        let is_bound = || module.is_handle(module.result_type(inst)) || !op.is_pure() && op != Op::Load;
        let (hash, spread) =
            (FxBuildHasher.hash_one(&key[..]) as u32, |hash: u32| u64::from(hash) << 32 | u64::from(hash));
        let is_alike = |it: &(u32, Inst, u32)| it.0 == hash && self::key(view, earlier, it.1) == key;
        match self.computed.entry(spread(hash), is_alike, |it| spread(it.0)) {
            Entry::Vacant(entry) => _ = entry.insert((hash, inst, block as u32)),
            Entry::Occupied(entry) => {
                let (_, first, home) = entry.into_mut();
                let is_there = *home as Block == block || !is_bound() && self.cfg.dominates(*home as Block, block);
                if is_there && !module.marks(id).contains(Marks::OTHER) {
                    self.found.earlier.insert(id, module.result(*first));
                } else {
                    (*first, *home) = (inst, block as u32);
                }
            }
        }
    }

    fn load(&mut self, inst: Inst, block: Block) {
        let (view, module) = (self.view, &self.view.module);
        let (id, pointer) = (module.result(inst), self.first(module.operand(inst, 0)));
        let place = self.place(pointer);
        if place.is_fixed() && place.is_steady {
            return self.number(inst, block);
        }
        self.known.iter_mut().filter(|known| known.place.may_meet(&place, view)).for_each(|known| known.unread = None);
        let is_as_good =
            |value: Id| (module.marks(value) - module.marks(id) - Marks::PRECISE - Marks::NO_WRAP).is_empty();
        match self.known.iter().find(|known| known.pointer == pointer) {
            _ if module.is_handle(module.type_of(id)) || module.marks(id).contains(Marks::OTHER) => {}
            Some(known) if is_as_good(known.value) && module.type_of(known.value) == module.type_of(id) => {
                self.found.earlier.insert(id, known.value);
            }
            Some(_) => {}
            None => self.learn(Known { pointer, place, value: id, unread: None }),
        }
    }

    fn store(&mut self, inst: Inst) {
        let [pointer, value] = [0, 1].map(|index| self.first(self.view.module.operand(inst, index)));
        let (place, type_of) = (self.place(pointer), |id| self.view.module.type_of(id));
        match self.known.iter().find(|known| known.pointer == pointer) {
            Some(known) if known.value == value && place.is_own() => {
                self.found.futile.insert(inst);
                return;
            }
            // Through an untyped pointer, the earlier store may have covered more.
            Some(known) if type_of(known.value) == type_of(value) => self.found.futile.extend(known.unread),
            _ => {}
        }
        self.forget(&place);
        self.learn(Known { pointer, place, value, unread: Some(inst) });
    }
}

/// The values of a function on which nothing that it does depends.
fn dead_values(view: &View, function: Id) -> FxHashSet<Inst> {
    let module = &view.module;
    let has_no_effect = |inst: Inst| {
        view.has_no_effect(inst) || module.op(inst) == Op::Load && is_plain(view, inst) && !view.features.has_volatile
    };
    // Only by a phi can a value keep itself alive. Any other goes when its last user does.
    let is_suspect =
        |&inst: &Inst| module.op(inst) == Op::Phi || module.use_count(module.result(inst)) == 0 && has_no_effect(inst);
    let (mut dead, mut live) = (FxHashSet::default(), FxHashSet::<Inst>::default());
    for start in module.body(function).filter(is_suspect) {
        let (mut seen, mut pending) = (FxHashMap::from_iter([(start, start)]), vec![start]);
        let mut reason = None;
        while let Some(inst) = pending.pop() {
            if live.contains(&inst) || !has_no_effect(inst) {
                reason = Some(inst);
                break;
            }
            for (user, _) in module.uses(module.result(inst)).filter(|it| !dead.contains(&it.0)) {
                seen.entry(user).or_insert_with(|| {
                    pending.push(user);
                    inst
                });
            }
        }
        match reason {
            Some(end) => live.extend(std::iter::successors(Some(end), |&inst| (inst != start).then(|| seen[&inst]))),
            None => dead.extend(seen.into_keys()),
        }
    }
    dead
}
