//! Structured control flow as section 2.11 of the specification defines it, for modules that may break its rules.
//!
//! The *structural* graph has the branches, and an edge from each header to its merge block and its continue target.
//! Constructs are read off its dominator tree. The invariant: they form a tree, whatever the branches do.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::cfg::{Block, Cfg};
use super::post_dominance::PostDominators;
use super::{Analysis, Db};
use crate::spirv::blocks::targets;
use crate::spirv::log::Part;
use crate::spirv::{FunctionId, Inst, Label, Module, Op};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ConstructKind {
    Selection,
    Switch,
    Case,
    Loop,
    Continue,
}

/// A construct by its index, or `None` for the function's top level.
type Scope = Option<usize>;

#[derive(Clone, Copy)]
pub struct Construct {
    pub kind: ConstructKind,
    /// For a case, that of its switch. For a continue construct, that of its loop.
    pub merge: Inst,
    start: Block,
    /// Each comes after its parent. A continue construct lies beside its loop.
    parent: Scope,
    /// How many selections and loops it takes to get here.
    depth: usize,
}

#[derive(Clone, Copy, Default)]
struct Place {
    /// Where forward branches to the block should come from.
    approach: Scope,
    /// What holds it, apart from what it heads.
    around: Scope,
    /// What holds its terminator.
    inside: Scope,
}

/// What a branch does to the constructs on its way to one target.
pub struct Crossing {
    pub target: Label,
    /// From the innermost.
    pub left: Vec<Construct>,
    /// Those that it gets into other than at their start.
    pub entered: Vec<Construct>,
}

pub struct Structure {
    pub cfg: Cfg,
    constructs: Vec<Construct>,
    places: Vec<Place>,
    /// By a switch's merge instruction: each case that branches to another, with that one.
    pub fallthroughs: FxHashMap<Inst, Vec<[Label; 2]>>,
    /// The edges that close a cycle among the blocks which even the structural graph doesn't reach.
    pub stranded_back_edges: FxHashSet<[Label; 2]>,
    post_dominators: OnceCell<PostDominators>,
}

impl Analysis for Structure {
    type Scope = FunctionId;

    fn depends_on(function: FunctionId) -> Part {
        Part::Cfg(function)
    }

    fn compute(db: &Db, function: FunctionId) -> Structure {
        let cfg = Cfg::structural(&db.module, function);
        let mut structure = Structure {
            stranded_back_edges: stranded_back_edges(&db.module, &cfg),
            cfg,
            constructs: Vec::new(),
            places: Vec::new(),
            fallthroughs: FxHashMap::default(),
            post_dominators: OnceCell::new(),
        };
        (0..structure.cfg.labels.len()).for_each(|block| structure.place(&db.module, block));
        structure.find_fallthroughs();
        structure
    }
}

/// By a depth-first search from each such block in turn.
fn stranded_back_edges(module: &Module, cfg: &Cfg) -> FxHashSet<[Label; 2]> {
    let (mut edges, mut is_open) = (FxHashSet::default(), FxHashMap::default());
    let successors = |label| Vec::from_iter(module.terminator(label).into_iter().flat_map(|end| targets(module, end)));
    let mut stack = vec![(None, cfg.unreachable.iter().rev().copied().collect::<Vec<_>>())];
    while let Some((from, rest)) = stack.last_mut() {
        match (rest.pop(), *from) {
            (Some(to), _) if cfg.block(to).is_some() => {}
            (Some(to), from) if let Some(&is_open) = is_open.get(&to) => {
                edges.extend(from.filter(|_| is_open).map(|from| [from, to]))
            }
            (Some(to), _) => {
                is_open.insert(to, true);
                stack.push((Some(to), successors(to)));
            }
            (None, from) => {
                is_open.extend(from.map(|from| (from, false)));
                stack.pop();
            }
        }
    }
    edges
}

impl Structure {
    fn place(&mut self, module: &Module, block: Block) {
        let (label, dominator) = (self.cfg.labels[block], self.cfg.immediate_dominators[block]);
        let outer = self.places.get(dominator).copied().unwrap_or_default();
        let (mut approach, mut begun) = (outer.inside, None);
        if let Some(headed) = self.headed_by(dominator) {
            let names = |operand| module.label_operand(headed.merge, operand) == Some(label);
            match headed.kind {
                _ if names(0) => approach = headed.parent,
                ConstructKind::Loop if names(1) => {
                    begun = Some(Construct { kind: ConstructKind::Continue, start: block, ..headed })
                }
                ConstructKind::Switch if self.cfg.predecessors[block].contains(&dominator) => {
                    begun = Some(Construct { kind: ConstructKind::Case, start: block, parent: approach, ..headed })
                }
                _ => {}
            }
        }
        let around = begun.map_or(approach, |construct| self.add(construct));
        let end = module.terminator(label);
        let headed = end.and_then(|end| module.merge_before(end)).map(|merge| {
            let kind = match (module.op(merge), end.map(|end| module.op(end))) {
                (Op::LoopMerge, _) => ConstructKind::Loop,
                (_, Some(Op::Switch)) => ConstructKind::Switch,
                _ => ConstructKind::Selection,
            };
            let depth = 1 + around.map_or(0, |it| self.constructs[it].depth);
            Construct { kind, merge, start: block, parent: around, depth }
        });
        let inside = headed.map_or(around, |construct| self.add(construct));
        self.places.push(Place { approach, around, inside });
    }

    fn add(&mut self, construct: Construct) -> Scope {
        self.constructs.push(construct);
        Some(self.constructs.len() - 1)
    }

    fn headed_by(&self, block: Block) -> Option<Construct> {
        let place = self.places.get(block).filter(|place| place.inside != place.around)?;
        Some(self.constructs[place.inside?])
    }

    fn find_fallthroughs(&mut self) {
        for case in self.constructs.iter().filter(|it| it.kind == ConstructKind::Case) {
            for &from in &self.cfg.predecessors[case.start] {
                let mut outwards = std::iter::successors(self.places[from].inside, |&it| self.constructs[it].parent);
                let other = outwards.find(|&it| self.constructs[it].parent == case.parent);
                if let Some(other) = other.map(|it| self.constructs[it].start).filter(|&it| it != case.start) {
                    let pair = [other, case.start].map(|block| self.cfg.labels[block]);
                    let known = self.fallthroughs.entry(case.merge).or_default();
                    known.extend((known.last() != Some(&pair)).then_some(pair));
                }
            }
        }
    }

    /// How many selections and loops a block's terminator is in.
    pub fn depth(&self, block: Block) -> usize {
        self.places[block].inside.map_or(0, |it| self.constructs[it].depth)
    }

    /// Those of a block's terminator, but for branches within a construct and from it to its own merge block.
    pub fn crossings(&self, module: &Module, block: Block, terminator: Inst) -> Vec<Crossing> {
        let crossing = |target: Label| {
            let reached = self.cfg.block(target)?;
            let Place { approach, around, .. } = self.places[reached];
            let (mut from, mut to) = (self.places[block].inside, if reached <= block { around } else { approach });
            let ends_here = |it: &Construct| it.parent == to && module.label_operand(it.merge, 0) == Some(target);
            (from != to && !from.is_some_and(|it| ends_here(&self.constructs[it]))).then_some(())?;
            let mut crossing = Crossing { target, left: Vec::new(), entered: Vec::new() };
            while from != to {
                let (scope, passed) =
                    if from > to { (&mut from, &mut crossing.left) } else { (&mut to, &mut crossing.entered) };
                let construct = self.constructs[(*scope)?];
                passed.push(construct);
                *scope = construct.parent;
            }
            Some(crossing)
        };
        targets(module, terminator).filter_map(crossing).collect()
    }

    pub fn post_dominates(&self, later: Block, earlier: Block) -> bool {
        later == earlier || self.post_dominators.get_or_init(|| PostDominators::of(&self.cfg)).holds(later, earlier)
    }
}
