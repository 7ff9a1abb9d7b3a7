//! A module with what has been worked out about it: its control flow, its data flow and its declarations.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::rc::Rc;

use rspirv::spirv::{Capability, ImageOperands};
use rustc_hash::{FxHashMap, FxHashSet};

use super::numbering::Numbering;
use super::{handles, invariance};
use crate::semantics::Dialect;
use crate::semantics::typing::Type;
use crate::spirv::cfg::{Block, Cfg};
use crate::spirv::constructs::Constructs;
use crate::spirv::features::Features;
use crate::spirv::locals::Locals;
use crate::spirv::module::{Words, encode};
use crate::spirv::opcodes::Effect;
use crate::spirv::operands::Span;
use crate::spirv::{Environment, Id, Inst, Kind, Module, Op};

/// How many blocks up a dominator is looked for before the whole function is analysed.
const NEAR: usize = 24;

pub struct View {
    pub module: Module,
    pub features: Features,
    pub environment: Option<Environment>,
    /// Each fact that a rule has recorded, by its index, with its ids and numbers.
    pub facts: BTreeSet<(usize, Vec<u32>)>,
    /// The functions whose parameters rules have changed. Their calls need not suit them until the end.
    pub resigned: BTreeSet<Id>,
    analyses: RefCell<FxHashMap<Id, Rc<Analysis>>>,
    /// By function, and by block.
    numberings: UntilEdited<Numbering>,
    uncuttable: UntilEdited<Vec<RangeInclusive<u64>>>,
    invariant_slice: OnceCell<FxHashSet<Id>>,
    /// Types and constants by their words, with zero for the result.
    declarations: OnceCell<FxHashMap<Words, Inst>>,
}

/// Results that any edit of the module makes stale.
#[derive(Default)]
struct UntilEdited<T> {
    clock: Cell<u32>,
    known: RefCell<FxHashMap<Id, Rc<T>>>,
}

impl<T> UntilEdited<T> {
    fn get(&self, module: &Module, key: Id, compute: impl FnOnce() -> T) -> Rc<T> {
        let mut known = self.known.borrow_mut();
        if self.clock.replace(module.clock()) != module.clock() {
            known.clear();
        }
        known.entry(key).or_insert_with(|| compute().into()).clone()
    }
}

pub struct Analysis {
    pub cfg: Cfg,
    locals: OnceCell<Locals>,
    function: Id,
    constructs: OnceCell<Constructs>,
}

impl Analysis {
    fn new(function: Id, cfg: Cfg) -> Rc<Analysis> {
        Rc::new(Analysis { cfg, function, locals: OnceCell::new(), constructs: OnceCell::new() })
    }

    pub fn locals(&self, view: &View) -> &Locals {
        self.locals.get_or_init(|| Locals::of(&view.module, &view.features, self.function, &self.cfg))
    }

    pub fn constructs(&self, module: &Module) -> &Constructs {
        self.constructs.get_or_init(|| Constructs::of(module, self.function, &self.cfg))
    }
}

impl View {
    pub fn new(module: Module, environment: Option<Environment>) -> View {
        let features = Features::of(&module);
        View {
            module,
            features,
            environment,
            facts: BTreeSet::new(),
            resigned: BTreeSet::new(),
            analyses: RefCell::default(),
            numberings: UntilEdited::default(),
            uncuttable: UntilEdited::default(),
            invariant_slice: OnceCell::new(),
            declarations: OnceCell::new(),
        }
    }

    pub fn dialect(&self) -> Dialect {
        if self.features.has(Capability::Kernel) { Dialect::Kernel } else { Dialect::Shader }
    }

    pub fn analysis(&self, function: Id) -> Rc<Analysis> {
        let analyse = || Analysis::new(function, Cfg::of(&self.module, function));
        self.analyses.borrow_mut().entry(function).or_insert_with(analyse).clone()
    }

    pub(super) fn numbering(&self, function: Id) -> Rc<Numbering> {
        self.numberings.get(&self.module, function, || Numbering::of(self, function))
    }

    /// The block that an instruction is in, or that it labels, unless that can't be reached.
    pub fn locate(&self, inst: Inst) -> Option<(Rc<Analysis>, Block)> {
        let analysis = self.analysis(self.module.function(inst)?);
        let block = analysis.cfg.block(self.module.block(inst).unwrap_or(self.module.result(inst)))?;
        Some((analysis, block))
    }

    /// Whether an instruction is in the continue construct of a loop. `None` if it can't be reached.
    pub fn continues(&self, inst: Inst) -> Option<bool> {
        let (analysis, block) = self.locate(inst)?;
        Some(analysis.constructs(&self.module).loops(&self.module, &analysis.cfg, block).any(|it| it.1))
    }

    /// Whether every way to `below` is through `above`, or they are the same.
    pub fn dominates(&self, above: Inst, below: Inst) -> bool {
        let (Some((analysis, first)), Some((other, second))) = (self.locate(above), self.locate(below)) else {
            return above == below;
        };
        Rc::ptr_eq(&analysis, &other)
            && analysis.cfg.dominates(first, second)
            && (first != second || self.module.order(above) <= self.module.order(below))
    }

    /// To be called when a function's accesses to memory have changed.
    pub fn forget_locals(&mut self, function: Id) {
        self.analyses.get_mut().get_mut(&function).and_then(Rc::get_mut).map(|analysis| analysis.locals.take());
    }

    /// To be called when its blocks have.
    pub fn forget_analysis(&mut self, function: Id) {
        self.analyses.get_mut().remove(&function);
    }

    /// The same, where its new graph is at hand.
    pub fn renew_analysis(&mut self, function: Id, cfg: Cfg) {
        self.analyses.get_mut().insert(function, Analysis::new(function, cfg));
    }

    pub fn forget_analyses(&mut self) {
        self.analyses.get_mut().clear();
    }

    /// The instructions with any of these opcodes, or all, in the module's order.
    pub fn instructions_with(&self, ops: Option<&[Op]>) -> Vec<Inst> {
        let Some(ops) = ops.filter(|ops| !ops.contains(&Op::ExtInst)) else {
            return self.module.instructions().collect();
        };
        let mut found: Vec<_> = ops.iter().flat_map(|&op| self.module.with_op(op)).collect();
        found.sort_by_key(|&inst| self.module.order(inst));
        found.dedup();
        found
    }

    pub fn as_type(&self, ty: Id) -> Type {
        self.module.numeric(ty).map_or(Type::Declared(ty), Type::Numeric)
    }

    pub fn type_of(&self, value: Id) -> Option<Type> {
        Some(self.module.type_of(value)).filter(|&ty| ty != 0).map(|ty| self.as_type(ty))
    }

    /// Whether an instruction in the place of `at` may use `id`.
    pub fn is_available(&self, id: Id, at: Inst) -> bool {
        let module = &self.module;
        let Some(definition) = module.definition(id) else { return false };
        let Some(function) = module.function(definition) else { return true };
        if module.function(at) != Some(function) {
            return false;
        }
        match (module.block(definition), module.block(at)) {
            (Some(above), Some(below)) if above == below => module.order(definition) < module.order(at),
            (Some(_), _) if module.is_handle(module.type_of(id)) => false,
            (Some(above), Some(below)) => {
                let shows =
                    |cfg: &Cfg| cfg.block(above).zip(cfg.block(below)).is_some_and(|(a, b)| cfg.dominates(a, b));
                let nearest = std::iter::successors(Some(below), |&it| module.near_dominator(it));
                let is_known = self.analyses.borrow().get(&function).is_some_and(|it| shows(&it.cfg));
                is_known || nearest.take(NEAR).any(|it| it == above) || shows(&self.analysis(function).cfg)
            }
            (block, _) => block.is_none(),
        }
    }

    /// Whether an instruction does nothing but give its result, so that it may go once nothing uses that, and an equal
    /// one may serve in its place. Loads are judged apart.
    pub fn has_no_effect(&self, inst: Inst) -> bool {
        let module = &self.module;
        let watched =
            ImageOperands::VOLATILE_TEXEL | ImageOperands::NON_PRIVATE_TEXEL | ImageOperands::MAKE_TEXEL_VISIBLE;
        let is_plain = |span: Span| match span.kind {
            Some(Kind::ImageOperands) => module.operand(inst, span.words.start) & watched.bits() == 0,
            kind => kind.is_some(),
        };
        match module.op(inst).effect() {
            Effect::Computes => true,
            Effect::Samples => !self.features.has_volatile && module.spans(inst).all(is_plain),
            _ => false,
        }
    }

    /// Whether a value goes into an output that is decorated `Invariant`.
    pub fn feeds_invariant(&self, id: Id) -> bool {
        self.invariant_slice.get_or_init(|| invariance::slice(&self.module)).contains(&id)
    }

    /// To be called when the data flow may have changed.
    pub fn forget_invariant_slice(&mut self) {
        self.invariant_slice.take();
    }

    /// Whether a cut before an instruction would part a handle from its users for good.
    pub fn strands_handle(&self, at: Inst) -> bool {
        let (module, Some(block)) = (&self.module, self.module.block(at)) else { return false };
        let spans = self.uncuttable.get(module, block, || handles::uncuttable(module, block));
        let next = spans.partition_point(|span| *span.end() < module.order(at));
        spans.get(next).is_some_and(|span| span.contains(&module.order(at)))
    }

    fn declaration_key(&self, inst: Inst) -> Words {
        encode(self.module.op(inst), self.module.result_type(inst), 0, self.module.operands(inst))
    }

    /// A type or a constant of the module that a new declaration would only repeat.
    pub fn find_declaration(&self, op: Op, ty: Id, operands: &[u32]) -> Option<Id> {
        let index = self.declarations.get_or_init(|| {
            let globals = self.module.before(self.module.end_of(crate::spirv::opcodes::Section::Globals));
            let shared = globals.filter(|&inst| self.is_shareable(inst));
            shared.map(|inst| (self.declaration_key(inst), inst)).collect()
        });
        let key = encode(op, ty, 0, operands);
        let inst = *index.get(&key)?;
        (self.module.is_present(inst) && self.declaration_key(inst) == key && self.is_shareable(inst))
            .then(|| self.module.result(inst))
    }

    /// A decorated declaration is a thing of its own.
    fn is_shareable(&self, inst: Inst) -> bool {
        let op = self.module.op(inst);
        let is_unique =
            op.is_type() && !matches!(op, Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray | Op::TypePointer);
        op.is_shared() && (is_unique || self.module.marks(self.module.result(inst)).is_empty())
    }

    pub fn add_declaration(&mut self, inst: Inst) {
        let key = self.declaration_key(inst);
        self.declarations.get_mut().map(|index| index.insert(key, inst));
    }
}
