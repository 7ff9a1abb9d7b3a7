//! A module with what has been worked out about it: its control flow, its declarations, and what its floats may assume.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use rspirv::spirv::{Capability, Decoration, ExecutionMode};
use rustc_hash::FxHashMap;

use super::numbering::Numbering;
use crate::semantics::typing::Type;
use crate::semantics::{Dialect, Freedoms};
use crate::spirv::cfg::{Block, Cfg};
use crate::spirv::constructs::Constructs;
use crate::spirv::decorations::Marks;
use crate::spirv::features::Features;
use crate::spirv::locals::Locals;
use crate::spirv::module::{Words, encode};
use crate::spirv::{Environment, Id, Inst, Module, Numeric, Op};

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
    /// With the module's clock when they were found.
    numberings: RefCell<(u32, FxHashMap<Id, Rc<Numbering>>)>,
    /// Types and constants by their words, with zero for the result.
    declarations: OnceCell<FxHashMap<Words, Inst>>,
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
            numberings: RefCell::default(),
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
        let (clock, known) = &mut *self.numberings.borrow_mut();
        if std::mem::replace(clock, self.module.clock()) != self.module.clock() {
            known.clear();
        }
        known.entry(function).or_insert_with(|| Numbering::of(self, function).into()).clone()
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

    /// The freedoms that the module leaves to a float instruction of this width. `id` is its result, if it has one yet.
    pub fn freedoms(&self, id: Option<Id>, marks: Marks, width: u8) -> Freedoms {
        // `Fast` implies the others.
        let of_mask = |mask: u32| if mask & 0x10 != 0 { Freedoms::all() } else { Freedoms::from_bits_truncate(mask) };
        if let Some(&[mask]) = id.and_then(|id| self.module.decoration(id, Decoration::FPFastMathMode)) {
            return of_mask(mask);
        }
        let mut allowed = if marks.contains(Marks::PRECISE) { Freedoms::empty() } else { Freedoms::all() };
        if self.features.modes(ExecutionMode::SignedZeroInfNanPreserve).any(|it| it == [u32::from(width)]) {
            allowed &= Freedoms::CONTRACTION | Freedoms::REASSOCIATION;
        }
        if self.features.modes(ExecutionMode::ContractionOff).next().is_some() {
            allowed -= Freedoms::CONTRACTION | Freedoms::REASSOCIATION;
        }
        for mode in self.features.modes(ExecutionMode::FPFastMathDefault) {
            if let &[ty, mask] = mode
                && self.module.numeric(ty) == Some(Numeric::float(width))
            {
                allowed &= self.module.scalar_constant(mask).map_or(Freedoms::empty(), |mask| of_mask(mask as u32));
            }
        }
        allowed
    }

    fn declaration_key(&self, inst: Inst) -> Words {
        encode(self.module.op(inst), self.module.result_type(inst), 0, self.module.operands(inst))
    }

    /// A type or a constant of the module that a new declaration would only repeat.
    pub fn find_declaration(&self, op: Op, ty: Id, operands: &[u32]) -> Option<Id> {
        let index = self.declarations.get_or_init(|| {
            let globals = self.module.before(self.module.end_of(crate::spirv::layout::Section::Globals));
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
        op.is_shared() && (is_unique || self.module.decorations(self.module.result(inst)).is_empty())
    }

    pub fn add_declaration(&mut self, inst: Inst) {
        let key = self.declaration_key(inst);
        self.declarations.get_mut().map(|index| index.insert(key, inst));
    }
}
