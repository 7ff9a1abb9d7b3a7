//! Looking for a cheaper way to compute an instruction. Shaders repeat themselves, so each graph is kept for code
//! that is alike.

use rustc_hash::FxHashMap;

use super::extract::Improvement;
use super::graph::Graph;
use super::import::Seed;
use super::index::{Index, Shape, Shapes};
use super::saturate::Remarks;
use super::site::Site;
use crate::analysis::{Db, values};
use crate::execution::{Context, State};
use crate::semantics::known_bits::KnownBits;
use crate::spirv::{Id, Inst};

/// How many nodes the kept graphs may have in all.
const MAX_KEPT: usize = 1 << 15;

#[derive(Default)]
pub struct Exploration {
    pub improvement: Option<Improvement>,
    pub remarks: Remarks,
}

struct Saturated {
    /// `None` if no rule has added anything.
    graph: Option<Graph>,
    /// The shape of the root, if rules have given it other forms.
    alternatives: Option<Shape>,
    told: Vec<(usize, KnownBits)>,
    remarks: Remarks,
}

/// For one module, whose capabilities and execution modes must stay as they are until [`Explorer::forget_graphs`].
pub struct Explorer<'a> {
    pub index: &'a Index<'a>,
    pub shapes: Shapes,
    kept: FxHashMap<Seed, Saturated>,
    kept_nodes: usize,
}

impl<'a> Explorer<'a> {
    pub fn new(index: &'a Index<'a>) -> Explorer<'a> {
        Explorer { index, shapes: Shapes::default(), kept: FxHashMap::default(), kept_nodes: 0 }
    }

    pub fn forget_graphs(&mut self) {
        self.kept.clear();
        self.kept_nodes = 0;
    }

    /// An error has the index of the rule at fault.
    pub fn explore(&mut self, cx: Context, state: &mut State, inst: Inst) -> Result<Exploration, (usize, String)> {
        let (db, index) = (cx.db, self.index);
        let depth = self.shapes.depth_to_explore(index, cx, state, inst);
        let Some((seed, mut ids)) = depth.and_then(|depth| Seed::of(db, inst, depth, &self.shapes)) else {
            return Ok(Exploration::default());
        };
        let holds =
            |kept: &&Saturated| kept.told.iter().all(|&(value, bits)| values::known_bits(db, ids[value]) == bits);
        if let Some(kept) = self.kept.get(&seed).filter(holds) {
            return Ok(kept.choose(db, index, &mut self.shapes, inst, &ids));
        }

        let mut site = Site::new(db, &seed, &mut ids);
        state.has_read_module = false;
        let remarks = site.saturate(cx, state, index)?;
        let (is_general, nodes) = (!site.is_particular.get() && !state.has_read_module, site.graph.notes.len());
        let (graph, root) = (&site.graph, site.graph.root);
        let alternatives =
            graph.offers.iter().any(|it| graph.find(it.from) == graph.find(root)).then(|| site.shape(root));
        let graph = Some(site.graph).filter(|graph| !graph.offers.is_empty());
        let saturated = Saturated { graph, alternatives, told: site.told.into_inner(), remarks };
        let exploration = saturated.choose(db, index, &mut self.shapes, inst, &ids);
        if self.kept_nodes > MAX_KEPT {
            self.forget_graphs();
        }
        if is_general {
            self.kept_nodes += nodes;
            self.kept.insert(seed, saturated);
        }
        Ok(exploration)
    }
}

impl Saturated {
    fn choose(&self, db: &Db, index: &Index, shapes: &mut Shapes, inst: Inst, ids: &[Id]) -> Exploration {
        let improvement = self.graph.as_ref().and_then(|graph| {
            if index.takes_worst { graph.extract_worst(ids) } else { graph.extract(db, inst, ids, &index.costs) }
        });
        if let (None, Some(shape)) = (&improvement, self.alternatives) {
            shapes.record_alternatives(db.module.result(inst), shape);
        }
        Exploration { improvement, remarks: self.remarks.clone() }
    }
}
