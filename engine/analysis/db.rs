//! The analysis manager: a module, with a cache of all that has been worked out about it.
//!
//! An [`Analysis`] names the one part of the module that it depends on, and only the change log invalidates it. The
//! invariant: after [`Db::sync`], each cached analysis equals a fresh one. Between two syncs it is a snapshot, so a
//! batch of edits pays for one analysis and not for one each.

use std::any::Any;
use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use enumerants::Capability;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::language::{FactId, RuleId};
use crate::semantics::typing::Type;
use crate::semantics::{Dialect, Folding};
use crate::spirv::features::Features;
use crate::spirv::log::Part;
use crate::spirv::module::Words;
use crate::spirv::names::Names;
use crate::spirv::traits::Section;
use crate::spirv::{AnyId, Environment, FunctionId, Id, Inst, Module, Op, TypeId};

/// A result that is computed on demand, and kept until the part that it depends on changes.
pub trait Analysis: Any {
    /// What one result is about, such as a function.
    type Scope: Copy;

    /// The part that holds all that `compute` reads. No two scopes may share one.
    fn depends_on(scope: Self::Scope) -> Part;
    fn compute(db: &Db, scope: Self::Scope) -> Self;
}

pub struct Db {
    pub module: Module,
    pub features: Features,
    pub environment: Option<Environment>,
    /// The functions whose parameters rules have changed. Their calls need not suit them until the end.
    pub changed_signatures: BTreeSet<FunctionId>,
    /// The instructions that a change of types has touched. They need not suit it until the end either.
    pub suspects: BTreeMap<Inst, Suspect>,
    pub pipeline: Option<Pipeline>,
    /// Off, nothing outlasts a sync and nothing is memoised. That must change no result.
    pub is_incremental: bool,
    facts: BTreeSet<Fact>,
    cache: RefCell<Cache>,
    /// Types and constants by all but their results. An entry is checked when it is found.
    declarations: OnceCell<FxHashMap<Words, Inst>>,
    has_stale_features: bool,
    has_stale_globals: bool,
    /// Some code may use a global variable that its entry point doesn't list, or the reverse.
    pub has_stale_interfaces: bool,
    /// What has changed since a subscriber last asked, if there is one.
    changes: Option<Vec<Part>>,
    revision: u64,
    globals_revision: u64,
}

/// The stages of a pipeline as they came in, and the place of one among them.
#[derive(Clone)]
pub struct Pipeline {
    pub stages: Rc<[Db]>,
    pub index: usize,
}

#[derive(Clone, Copy)]
pub struct Suspect {
    /// The one that changed the types.
    pub rule: Option<RuleId>,
    /// Its types alone can't show that it is right, so a rule must write it anew.
    pub needs_rewriting: bool,
}

/// Something that a rule has recorded.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fact {
    pub index: FactId,
    /// Its ids and numbers.
    pub words: Vec<u32>,
}

#[derive(Default)]
struct Cache {
    results: FxHashMap<Part, Results>,
    /// The parts whose results go at the next sync.
    stale: Vec<Part>,
}

#[derive(Default)]
struct Results {
    all: SmallVec<[Rc<dyn Any>; 4]>,
    is_stale: bool,
}

impl Cache {
    /// False if nothing depends on the part.
    fn mark_stale(&mut self, part: Part) -> bool {
        let Some(results) = self.results.get_mut(&part) else { return false };
        if !std::mem::replace(&mut results.is_stale, true) {
            self.stale.push(part);
        }
        true
    }
}

impl Db {
    pub fn new(mut module: Module, environment: Option<Environment>) -> Db {
        module.changes.drain(drop);
        module.orphans.clear();
        Db {
            features: Features::of(&module),
            module,
            environment,
            changed_signatures: BTreeSet::new(),
            suspects: BTreeMap::new(),
            pipeline: None,
            is_incremental: true,
            facts: BTreeSet::new(),
            cache: RefCell::default(),
            declarations: OnceCell::new(),
            has_stale_features: false,
            has_stale_globals: false,
            has_stale_interfaces: false,
            changes: None,
            revision: 0,
            globals_revision: 0,
        }
    }

    /// Another state of the same module, in the same surroundings.
    pub fn with_module(&self, module: Module) -> Db {
        Db { pipeline: self.pipeline.clone(), ..Db::new(module, self.environment) }
    }

    pub fn get<A: Analysis>(&self, scope: A::Scope) -> Rc<A> {
        self.cached(scope).unwrap_or_else(|| {
            let part = A::depends_on(scope);
            let result = Rc::new(self.module.reads.summarised(part, || A::compute(self, scope)));
            let mut cache = self.cache.borrow_mut();
            cache.results.entry(part).or_default().all.push(result.clone());
            // It may rest on a snapshot.
            if !cache.stale.is_empty() {
                cache.mark_stale(part);
            }
            result
        })
    }

    /// The result, if it costs nothing.
    pub fn cached<A: Analysis>(&self, scope: A::Scope) -> Option<Rc<A>> {
        let (part, cache) = (A::depends_on(scope), self.cache.borrow());
        let result = cache.results.get(&part)?.all.iter().find(|result| result.is::<A>())?;
        self.module.reads.add(part);
        result.clone().downcast().ok()
    }

    /// Brings the features up to date, and drops the analyses that the change log has made stale.
    pub fn sync(&mut self) {
        self.poll();
        if std::mem::take(&mut self.has_stale_features) || self.has_stale_globals || !self.is_incremental {
            let features = Features::of(&self.module);
            self.has_stale_globals |= features != self.features;
            self.features = features;
        }
        let Cache { results, stale } = self.cache.get_mut();
        self.revision += u64::from(!stale.is_empty());
        for part in stale.drain(..) {
            results.remove(&part);
            self.changes.iter_mut().for_each(|changes| changes.push(part));
        }
        if std::mem::take(&mut self.has_stale_globals) {
            self.globals_revision += 1;
            results.retain(|part, _| matches!(part, Part::Cfg(_)));
            self.changes.iter_mut().for_each(|changes| changes.push(Part::Globals));
        }
        if !self.is_incremental {
            results.clear();
        }
    }

    /// Reads the change log. Subscribers hear of a part that an analysis depends on when that analysis goes.
    #[inline]
    fn poll(&mut self) {
        if !self.module.changes.is_empty() {
            self.read_log();
        }
    }

    fn read_log(&mut self) {
        let (cache, mut log) = (self.cache.get_mut(), std::mem::take(&mut self.module.changes));
        log.drain(|part| {
            let is_held_back = match part {
                Part::Instruction(inst) if self.module.is_global(inst) => {
                    self.has_stale_features |= self.features.may_depend_on(&self.module, inst);
                    false
                }
                Part::Instruction(_) | Part::Head(_) | Part::Uses(_) => false,
                Part::Opcode(op) => op.section().is_some() && cache.mark_stale(part),
                Part::Globals => {
                    self.has_stale_globals = true;
                    true
                }
                Part::Anything => {
                    self.revision += 1;
                    cache.mark_stale(part)
                }
                Part::Interfaces => {
                    self.has_stale_interfaces = true;
                    true
                }
                _ => cache.mark_stale(part),
            };
            self.changes.iter_mut().filter(|_| !is_held_back).for_each(|changes| changes.push(part));
        });
        self.module.changes = log;
    }

    /// Whether nothing has changed since the last sync.
    pub fn is_fresh(&self) -> bool {
        self.module.changes.is_empty() && self.cache.borrow().stale.is_empty()
    }

    /// It grows whenever an answer about the module may have changed.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// It grows with each change of [`Part::Globals`].
    pub fn globals_revision(&self) -> u64 {
        self.globals_revision
    }

    /// From now on, changes are kept for [`Db::take_changes`].
    pub fn subscribe(&mut self) {
        self.sync();
        self.changes = Some(Vec::new());
    }

    /// Exchanges an empty list for that of the parts that have changed since the last call.
    pub fn take_changes(&mut self, into: &mut Vec<Part>) {
        self.poll();
        self.changes.iter_mut().for_each(|changes| std::mem::swap(changes, into));
    }

    pub fn facts(&self) -> &BTreeSet<Fact> {
        self.module.reads.add(Part::Facts);
        &self.facts
    }

    pub fn record(&mut self, fact: Fact) {
        if self.facts.insert(fact) {
            self.module.changes.add(Part::Facts);
        }
    }

    /// The environment, or else that of the module's own version.
    pub fn target(&self) -> Environment {
        self.environment.unwrap_or(Environment::universal(self.module.version))
    }

    pub fn dialect(&self) -> Dialect {
        if self.features.has(Capability::Kernel) { Dialect::Kernel } else { Dialect::Shader }
    }

    pub fn as_type(&self, ty: TypeId) -> Type {
        self.module.numeric(ty).map_or(Type::Declared(ty), Type::Numeric)
    }

    #[inline]
    pub fn type_of(&self, value: impl AnyId) -> Option<Type> {
        self.module.type_of(value).map(|ty| self.as_type(ty))
    }

    fn declaration_key(&self, inst: Inst) -> Words {
        declaration_key(self.module.op(inst), self.module.result_type(inst), self.module.operands(inst))
    }

    /// A type or a constant of the module that a new declaration would only repeat.
    pub fn find_declaration(&self, op: Op, ty: Option<TypeId>, operands: &[u32]) -> Option<Id> {
        let index = self.module.reads.summarised(Part::Declarations, || {
            self.declarations.get_or_init(|| {
                let globals = self.module.before(self.module.end_of(Section::Globals));
                let shared = globals.filter(|&inst| self.is_shareable(inst));
                shared.map(|inst| (self.declaration_key(inst), inst)).collect()
            })
        });
        let key = declaration_key(op, ty, operands);
        let inst = *index.get(&key)?;
        (self.module.is_present(inst) && self.declaration_key(inst) == key && self.is_shareable(inst))
            .then(|| self.module.result(inst))?
    }

    /// A decorated declaration is a thing of its own.
    fn is_shareable(&self, inst: Inst) -> bool {
        let op = self.module.op(inst);
        let is_unique = op.is_type() && !op.is_aggregate() && op != Op::TypePointer;
        op.is_shared() && (is_unique || self.module.flags(self.module.result(inst)).is_empty())
    }

    pub fn add_declaration(&mut self, inst: Inst) {
        let key = self.declaration_key(inst);
        self.declarations.get_mut().map(|index| index.insert(key, inst));
    }

    pub fn folding(&self) -> Folding {
        Folding { dialect: self.dialect(), rounds_otherwise: self.features.floats.is_unusual }
    }
}

fn declaration_key(op: Op, ty: Option<TypeId>, operands: &[u32]) -> Words {
    let mut key = Words::from_slice(&[op as u32]);
    key.extend(ty.filter(|_| op.has_type()).map(TypeId::word));
    key.extend_from_slice(operands);
    key
}

impl Analysis for Names {
    type Scope = ();

    fn depends_on((): ()) -> Part {
        Part::Anything
    }

    fn compute(db: &Db, (): ()) -> Names {
        Names::friendly(&db.module)
    }
}
