//! The static call trees of the entry points, by a depth-first search from each.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Analysis, Db};
use crate::spirv::log::Part;
use crate::spirv::{FunctionId, Id, Inst, Module, Op};

/// `OpEntryPoint`s, in the module's order.
pub type EntryPoints = SmallVec<[Inst; 2]>;

#[derive(Default)]
pub struct CallGraph {
    reaching: FxHashMap<FunctionId, EntryPoints>,
    listing: FxHashMap<Id, EntryPoints>,
    entry_points: usize,
    /// The calls of a function that is still running.
    pub recursive_calls: FxHashSet<Inst>,
}

impl Analysis for CallGraph {
    type Scope = ();

    fn depends_on((): ()) -> Part {
        Part::Anything
    }

    fn compute(Db { module, .. }: &Db, (): ()) -> CallGraph {
        let mut calls: FxHashMap<Option<FunctionId>, Vec<Inst>> = FxHashMap::default();
        module.with_op(Op::FunctionCall).for_each(|call| calls.entry(module.function(call)).or_default().push(call));
        let calls_in = |function| calls.get(&Some(function)).map_or(&[][..], Vec::as_slice).iter();
        let (mut graph, mut running) = (CallGraph::default(), FxHashSet::default());
        for entry in module.instructions_with(Some(&[Op::EntryPoint])) {
            let mut ids = module.used_by(entry);
            let (mut next, mut stack) = (ids.next().map(Id::as_function), Vec::new());
            ids.for_each(|variable| _ = add(graph.listing.entry(variable).or_default(), entry));
            graph.entry_points += 1;
            loop {
                if let Some(function) = next.take().filter(|&it| add(graph.reaching.entry(it).or_default(), entry)) {
                    running.insert(function);
                    stack.push((function, calls_in(function)));
                }
                let Some((function, rest)) = stack.last_mut() else { break };
                if let Some(&call) = rest.next() {
                    next = module.callee(call);
                    graph.recursive_calls.extend(next.filter(|it| running.contains(it)).map(|_| call));
                } else {
                    running.remove(function);
                    stack.pop();
                }
            }
        }
        graph
    }
}

/// False if it has just been added.
fn add(all: &mut EntryPoints, entry: Inst) -> bool {
    let is_new = all.last() != Some(&entry);
    all.extend(is_new.then_some(entry));
    is_new
}

impl CallGraph {
    /// Those that run an instruction, or that run one which uses it if it is global.
    pub fn reaching(&self, module: &Module, inst: Inst) -> EntryPoints {
        let of = |function| self.reaching.get(&function).map_or(&[][..], SmallVec::as_slice);
        if let Some(function) = module.enclosing_function(inst) {
            return of(function).into();
        }
        let (mut found, mut last) = (EntryPoints::new(), None);
        for function in module.users(module.result(inst)).filter_map(|user| module.function(user)) {
            if found.len() == self.entry_points {
                break;
            }
            if last.replace(function) != Some(function) {
                found.extend_from_slice(of(function));
                found.sort_unstable_by_key(|&entry| module.order(entry));
                found.dedup();
            }
        }
        found
    }

    /// Those that have an id in their interface.
    pub fn listing(&self, id: Id) -> &[Inst] {
        self.listing.get(&id).map_or(&[], SmallVec::as_slice)
    }
}
