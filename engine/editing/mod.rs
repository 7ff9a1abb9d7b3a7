//! Carrying out plans, and keeping the module whole so that no rule has to.

mod commit;
mod declare;
mod interfaces;
mod notes;
mod placement;
mod sweep;

use rustc_hash::{FxHashMap, FxHashSet};
use thiserror::Error;

pub use placement::admit;
pub use sweep::{Dying, would_die};

use crate::matching::View;
use crate::semantics::typing::Type;
use crate::spirv::binary::MAX_BOUND;
use crate::spirv::features::{Feature, Features};
use crate::spirv::{Id, Inst};

#[derive(Debug, Error, miette::Diagnostic)]
pub enum Overflow {
    #[error("the result needs more ids than SPIR-V's limit of {MAX_BOUND}")]
    Ids,
    #[error("an entry point would list more variables than an instruction can hold")]
    Interface,
}

pub struct Editor {
    pub view: View,
    /// The capabilities and extensions that plans have needed.
    pub added: Vec<Feature>,
    /// The function made for each `fn` and list of parameter types.
    helpers: FxHashMap<(usize, Vec<Type>), Id>,
    pending: Pending,
}

/// What the commits so far have left for [`Editor::settle`].
#[derive(Default)]
struct Pending {
    /// What took the place of each replaced id, for plans that were made before that.
    replaced: FxHashMap<Id, Id>,
    /// Ids that lost a use.
    orphans: Vec<Id>,
    /// Local variables that lost a use.
    variables: Vec<Id>,
    /// Functions whose accesses to local variables changed.
    stale: FxHashSet<Id>,
    /// New or changed instructions outside functions, which may repeat others.
    statements: Vec<Inst>,
    new_globals: Vec<Id>,
    /// A function may use a global variable or call a function that it didn't before.
    reaches_further: bool,
}

impl Editor {
    pub fn new(view: View) -> Editor {
        Editor { view, added: Vec::new(), helpers: FxHashMap::default(), pending: Pending::default() }
    }

    /// Makes the module whole after a batch of commits. Plans made before this can't be committed after it.
    pub fn settle(&mut self) -> Result<(), Overflow> {
        self.pending.stale.drain().for_each(|function| self.view.forget_analysis(function));
        if !self.pending.statements.is_empty() {
            self.remove_repeats();
            self.view.features = Features::of(&self.view.module);
            self.view.forget_analyses();
        }
        self.sweep();
        self.sweep_variables();
        self.update_interfaces()?;
        self.pending = Pending::default();
        if self.view.module.next_id() > MAX_BOUND { Err(Overflow::Ids) } else { Ok(()) }
    }
}
