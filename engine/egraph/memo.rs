//! Memoising saturation. Shaders repeat themselves and one another, so a graph is kept for all code that is alike.
//!
//! The invariant: a kept graph was made with no recorded read of the module, so it follows from its seed, from what
//! rules were told of the bits of its values, and from the module's [`Setting`].

use std::sync::{Arc, Mutex, PoisonError, RwLock};

use rustc_hash::FxHashMap;

use super::graph::{BitsRead, Graph, Remarks};
use super::import::Seed;
use crate::analysis::Db;
use crate::language::outline::Shape;
use crate::spirv::features::Features;

/// How many nodes the graphs of one memo may have in all, and how many settings are kept apart.
const MAX_NODES: usize = 1 << 16;
const MAX_SETTINGS: usize = 64;

pub struct Saturated {
    /// `None` if no rule has added anything.
    pub graph: Option<Graph>,
    /// The shape of the root, if rules have given it other forms.
    pub alternatives: Option<Shape>,

    pub bits_read: Vec<BitsRead>,
    /// `None` if there is nothing to say.
    pub remarks: Option<Arc<Remarks>>,
}

#[derive(Default)]
pub struct Memo {
    graphs: FxHashMap<Seed, Arc<Saturated>>,
    nodes: usize,
}

impl Memo {
    pub fn get(&self, seed: &Seed) -> Option<Arc<Saturated>> {
        self.graphs.get(seed).cloned()
    }

    pub fn insert(&mut self, seed: Seed, saturated: Arc<Saturated>) {
        if self.nodes > MAX_NODES {
            *self = Memo::default();
        }
        self.nodes += seed.size() + saturated.graph.as_ref().map_or(0, |graph| graph.nodes.len());
        self.graphs.insert(seed, saturated);
    }
}

/// All that rules can learn of a module without a recorded read, but for its declared types.
#[derive(PartialEq)]
struct Setting {
    features: Features,
    environment: Option<&'static str>,
}

/// A memo for each setting, which all modules and threads share. It takes the seeds that name no declared type.
#[derive(Default)]
pub struct SharedMemo(Mutex<Vec<(Setting, Arc<RwLock<Memo>>)>>);

impl SharedMemo {
    pub fn for_module(&self, db: &Db) -> Arc<RwLock<Memo>> {
        let setting = Setting { features: db.features.clone(), environment: db.environment.map(|it| it.name) };
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, memo)) = all.iter().find(|(own, _)| *own == setting) {
            return Arc::clone(memo);
        }
        if all.len() == MAX_SETTINGS {
            all.remove(0);
        }
        let memo = Arc::default();
        all.push((setting, Arc::clone(&memo)));
        memo
    }
}
