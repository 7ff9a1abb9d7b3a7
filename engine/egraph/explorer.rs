//! Looking for a cheaper way to compute an instruction.

use std::sync::{Arc, PoisonError, RwLock};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::extract::Improvement;
use super::graph::{Remarks, RuleError};
use super::import::{Ids, Seed, is_transparent, source};
use super::index::{Index, Profile};
use super::memo::{Memo, Saturated};
use super::runner::FUEL;
use super::saturation::Saturation;
use crate::analysis::{Db, values};
use crate::execution::tree::Leaf;
use crate::execution::{Context, Matcher, Origin, Scratch};
use crate::language::outline::{SHAPED_OPERANDS, Shape};
use crate::spirv::{Id, Inst};

/// Every graph reaches this far below its root.
const MIN_DEPTH: usize = 2;

#[derive(Default)]
pub struct Exploration {
    pub improvement: Option<Improvement>,
    pub remarks: Option<Arc<Remarks>>,
    /// The instruction has other alternatives than before, which its users must hear of.
    pub has_new_shape: bool,
}

/// For one module.
pub struct Explorer<'a> {
    index: &'a Index<'a>,
    /// For values whose other forms were found and turned down: the shapes of those.
    alternatives: FxHashMap<Id, Shape>,
    shared: Arc<RwLock<Memo>>,
    /// For the seeds that name the module's own types.
    own: Memo,
    /// That of the module's globals for which the memos hold.
    revision: Option<u64>,
}

impl<'a> Explorer<'a> {
    pub fn new(index: &'a Index<'a>) -> Explorer<'a> {
        Explorer {
            index,
            alternatives: FxHashMap::default(),
            shared: Arc::default(),
            own: Memo::default(),
            revision: None,
        }
    }

    /// To be called before each pass.
    pub fn prepare(&mut self, db: &Db) {
        if self.revision.replace(db.globals_revision()) != Some(db.globals_revision()) {
            (self.shared, self.own) = (self.index.memo.for_module(db), Memo::default());
        }
    }

    pub fn explore(&mut self, cx: Context, scratch: &mut Scratch, inst: Inst) -> Result<Exploration, RuleError> {
        let (db, Some(id)) = (cx.db, cx.db.module.result(inst)) else { return Ok(Exploration::default()) };
        let (mut exploration, mut shape) = (Exploration::default(), None);
        let has_alternatives = |id| self.alternatives.contains_key(&id);
        if let Some(depth) = self.depth_to_explore(cx, scratch, inst)
            && let Some((seed, mut ids)) = Seed::of(db, inst, depth, has_alternatives)
        {
            let saturated = self.saturated(cx, scratch, seed, &mut ids)?;
            exploration.improvement = saturated.graph.as_ref().and_then(|graph| match self.index.takes_worst {
                true => graph.extract_worst(&ids),
                false => graph.extract(db, inst, &ids, depth, &self.index.costs),
            });
            exploration.remarks.clone_from(&saturated.remarks);
            // A new constant may yet be turned down for its size.
            shape = saturated
                .alternatives
                .filter(|shape| exploration.improvement.is_none() || shape.meets(Shape::CONSTANT));
        }
        let former = match shape {
            Some(shape) => self.alternatives.insert(id, shape),
            None if self.alternatives.is_empty() => None,
            None => self.alternatives.remove(&id),
        };
        Ok(Exploration { has_new_shape: former != shape, ..exploration })
    }

    /// If some rule may match an instruction: how far below it a graph should reach. That is as far as a pattern does
    /// after one step has brought more in sight.
    fn depth_to_explore(&self, cx: Context, scratch: &mut Scratch, inst: Inst) -> Option<usize> {
        let (db, module) = (cx.db, &cx.db.module);
        let constant_depth = if self.index.folds { 1 } else { cx.constant_depth };
        let (mut operands, mut sources, mut has_alternatives) =
            ([Shape::ANY; SHAPED_OPERANDS], SmallVec::<[Id; SHAPED_OPERANDS]>::new(), [false; SHAPED_OPERANDS]);
        for (position, &id) in module.inputs(inst).iter().take(SHAPED_OPERANDS).enumerate() {
            let source = source(db, id);
            let (alternatives, constant) = (
                self.alternatives.get(&source).copied(),
                values::constant_within(db, source, if self.index.folds { 0 } else { constant_depth }),
            );
            let others = alternatives.unwrap_or_default() | constant.as_ref().map_or(Shape::ANY, Shape::of_constant);
            (operands[position], has_alternatives[position]) =
                (Shape::of_op(module.op_of(source)) | others, alternatives.is_some());
            sources.push(source);
        }
        let may_repeat = matches!(sources[..], [a, b, ..] if a == b
            || operands[0].shares(operands[1], Shape::CONSTANT)
            || operands[0].shares(operands[1], Shape::OPCODES) && module.op_of(a).is_pure()
            || has_alternatives[0] || has_alternatives[1]);
        let is_constant = operands[..sources.len()].iter().all(|shape| shape.meets(Shape::CONSTANT));
        let candidates = self.index.candidates(&Profile { op: module.op(inst), is_constant, operands, may_repeat });
        let mut candidates = candidates.iter().map(|&leaf| self.index.leaf(leaf));
        let depth = candidates
            .clone()
            .map(|leaf| leaf.variant.outlines.depth.max(MIN_DEPTH))
            .max()
            .filter(|_| is_transparent(db, inst))?;
        // Most matches fail, and to find that out in the module is far quicker than to build a graph.
        let mut matcher = Matcher::new(Context { joins_congruent: true, constant_depth, ..cx }, scratch);
        let matches = |leaf: Leaf| {
            let (needs, mut is_found) = (cx.program.rules[leaf.rule].needs, false);
            let outcome = matcher.search(leaf.variant, needs, Origin::Inst(inst), FUEL, |_| {
                is_found = true;
                true
            });
            is_found || outcome.is_err()
        };
        (has_alternatives.contains(&true) || candidates.any(matches)).then_some(depth)
    }

    /// The graph that a seed grows into. `ids` are those of its values, to which rules may add.
    fn saturated(
        &mut self,
        cx: Context,
        scratch: &mut Scratch,
        seed: Seed,
        ids: &mut Ids,
    ) -> Result<Arc<Saturated>, RuleError> {
        let (db, is_shared) = (cx.db, seed.is_numeric());
        let holds = |kept: &Arc<Saturated>, ids: &[Id]| {
            kept.bits_read.iter().all(|read| values::known_bits(db, ids[read.value]) == read.bits)
        };
        let kept = if is_shared {
            self.shared.read().unwrap_or_else(PoisonError::into_inner).get(&seed)
        } else {
            self.own.get(&seed)
        };
        if let Some(kept) = kept.filter(|kept| db.is_incremental && holds(kept, ids)) {
            return Ok(kept);
        }

        let (mut saturation, recording) = (Saturation::new(db, &seed, ids), db.module.reads.start());
        let remarks = saturation.saturate(cx, scratch, self.index);
        let has_read_nothing = db.module.reads.finish(recording, |reads| reads.is_empty());
        let (graph, is_general) = (&saturation.graph, has_read_nothing && !saturation.knows_ids.get());
        let has_alternatives = graph.refinements.iter().any(|it| graph.find(it.from) == graph.find(graph.root));
        let saturated = Arc::new(Saturated {
            alternatives: has_alternatives.then(|| saturation.shape(graph.root)),
            remarks: Some(remarks?).filter(|it| it.over_budget.is_some() || !it.skipped.is_empty()).map(Arc::new),
            bits_read: saturation.bits_read.into_inner(),
            graph: Some(saturation.graph).filter(|graph| !graph.refinements.is_empty()),
        });
        // To ask for the bits again records what they rest on.
        if holds(&saturated, ids) && is_general {
            match is_shared {
                true => self.shared.write().unwrap_or_else(PoisonError::into_inner).insert(seed, saturated.clone()),
                false => self.own.insert(seed, saturated.clone()),
            }
        }
        Ok(saturated)
    }
}
