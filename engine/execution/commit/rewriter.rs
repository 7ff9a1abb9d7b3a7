//! Batches of commits.
//!
//! A batch commits plans that were all made against one state of the module. The invariant: the module is valid, and
//! its analyses are fresh, after [`Rewriter::finalise`]; within a batch it may be neither.

use super::destination::current_span;
use super::job::{Job, Shared};
use crate::analysis::{Db, verifier};
use crate::execution::plan::{Directive, Instance, Operand, Plan, Span};
use crate::spirv::features::Feature;
use crate::spirv::{FunctionId, Id, Inst};
use crate::transform::builder::Made;
use crate::transform::removal::Removal;
use crate::transform::retype::Retyping;
use crate::transform::{
    Editor, Refusal, Transformation, cfg_repair, declarations, interfaces, peeling, regions, removal, sweep,
    type_change, version,
};

/// A larger module is verified after ever fewer of its batches, or its tests would take quadratic time.
const ALWAYS_VERIFIED: usize = 2000;

/// It is for tests on valid modules. Others may pass the verifier at first, and fail it later through no fault of ours.
fn is_verifying() -> bool {
    cfg!(debug_assertions) && std::env::var_os("REWRITE_VERIFY").is_some()
}

pub struct Rewriter {
    pub editor: Editor,
    /// The capabilities and extensions that plans have needed.
    pub added: Vec<Feature>,
    /// The loops that the last batch was to peel, and could not in the end.
    pub unpeeled: Vec<Inst>,
    shared: Shared,
    retyping: Retyping,
    /// The local variables that have lost a use in this batch.
    less_used: Vec<Id>,
    /// How many batches there have been, if each is to be verified.
    verified_batches: Option<usize>,
}

impl Rewriter {
    pub fn new(db: Db) -> Rewriter {
        Rewriter {
            verified_batches: (is_verifying() && verifier::verify(&db.module).is_ok()).then_some(0),
            editor: Editor::new(db),
            added: Vec::new(),
            unpeeled: Vec::new(),
            shared: Shared::default(),
            retyping: Retyping::default(),
            less_used: Vec::new(),
        }
    }

    pub fn db(&self) -> &Db {
        &self.editor.db
    }

    /// False if another plan has removed an instruction that this one is for.
    pub fn can_commit(&self, plan: &Plan, root: Inst) -> bool {
        let module = &self.db().module;
        let place = |directive| match directive {
            Directive::Enter(_, at) | Directive::Replace(at) | Directive::Arguments(at) | Directive::Retype(at) => {
                Some(at)
            }
            _ => None,
        };
        let moved = &self.editor.forwarding.moved;
        let is_intact = |(span, is_outlined)| {
            let Some(Span { first, end: Some(end) }) = current_span(&self.editor, plan, root, span) else {
                return false;
            };
            // Those of a moved region reach later code only through variables.
            plan.operands().filter_map(Operand::id).all(|id| !moved.contains(&id))
                && (self.editor.batch_start == module.slot_count()
                    || regions::region(self.db(), first, end, is_outlined).is_some())
        };
        plan.directives().filter_map(place).chain([root]).all(|inst| module.is_present(inst))
            && plan.region().is_none_or(is_intact)
    }

    /// Carries out a plan that `admit` accepts, and gives the instructions that it made.
    pub fn commit(&mut self, plan: &Plan, root: Inst) -> Made {
        self.job(plan).replace(root)
    }

    /// Carries out a plan that only declares, and gives its result.
    pub fn add_declarations(&mut self, plan: &Plan) -> Option<Id> {
        self.job(plan).declare()
    }

    /// Adds a function that nothing calls yet.
    pub fn add_function(&mut self, function: &Instance) -> FunctionId {
        self.job(&function.body).declare_helper(function)
    }

    /// Starts a job, once the module has the features that its plan needs.
    fn job<'a>(&'a mut self, plan: &'a Plan) -> Job<'a> {
        for &feature in &plan.missing {
            declarations::declare_feature(&mut self.editor, feature);
            self.added.extend(Some(feature).filter(|it| !self.added.contains(it)));
        }
        Job::new(&mut self.editor, &mut self.shared, plan)
    }

    /// Removes the values that the commits so far have left unused.
    pub fn sweep(&mut self) {
        sweep::sweep_values(&mut self.editor, &mut self.less_used);
    }

    /// Makes the module whole after a batch of commits. Plans made before this can't be committed after it.
    pub fn finalise(&mut self) -> Result<(), Refusal> {
        self.run_deferred()?;
        // Repairs look at types, and the sweep at what repairs leave unused.
        version::repair(&mut self.editor);
        self.retyping.carry_types(&mut self.editor)?;
        type_change::apply_all(&mut self.editor)?;
        self.retyping.carry_types(&mut self.editor)?;
        cfg_repair::repair(&mut self.editor);
        declarations::remove_repeats(&mut self.editor);
        self.editor.db.sync();
        if self.editor.is_replayable {
            self.editor.db.module.orphans.clear();
        } else {
            self.sweep();
            sweep::sweep_variables(&mut self.editor, std::mem::take(&mut self.less_used));
            self.editor.db.sync();
            self.update_interfaces()?;
        }
        (self.editor.forwarding, self.editor.repairs) = Default::default();
        self.editor.batch_start = self.editor.db.module.slot_count();
        self.editor.has_room_for(0)?;
        self.assert_invariants();
        Ok(())
    }

    fn assert_invariants(&mut self) {
        let (db, Some(batches)) = (&self.editor.db, &mut self.verified_batches) else { return };
        *batches += 1;
        assert!(db.is_fresh(), "a batch ends with a sync");
        if db.module.slot_count() <= ALWAYS_VERIFIED || batches.is_power_of_two() {
            db.module.assert_indexed();
            assert_eq!(verifier::verify(&db.module), Ok(()));
        }
    }

    /// Runs the transformations that have waited for the end of the batch, phase by phase.
    fn run_deferred(&mut self) -> Result<(), Refusal> {
        let mut deferred = std::mem::take(&mut self.shared.deferred);
        self.unpeeled = peeling::apply_all(&mut self.editor, std::mem::take(&mut self.shared.peelings))?;
        deferred.sort_by_key(|(transform, _)| transform.phase);
        for alike in deferred.chunk_by(|(a, _), (b, _)| a == b) {
            let (transform, _) = alike[0];
            self.editor.db.sync();
            (transform.apply_all)(&mut self.editor, alike.iter().map(|&(_, at)| at).collect())?;
        }
        let emptied = std::mem::take(&mut self.editor.repairs.emptied);
        Removal::apply_all(&mut self.editor, emptied)
    }

    fn update_interfaces(&mut self) -> Result<(), Refusal> {
        interfaces::update(&mut self.editor.db, std::mem::take(&mut self.shared.new_globals))?;
        self.editor.db.sync();
        // To list a variable makes no interface stale.
        self.editor.db.has_stale_interfaces = false;
        Ok(())
    }

    /// Ends a run that has kept what is unused. Interfaces have waited for this.
    pub fn finish(&mut self) -> Result<(), Refusal> {
        self.editor.db.has_stale_interfaces = true;
        self.update_interfaces()?;
        self.verify()
    }

    /// Removes what only the removed entry points needed.
    pub fn remove_abandoned(&mut self) -> Result<(), Refusal> {
        if self.editor.abandoned.is_empty() {
            return Ok(());
        }
        removal::remove_abandoned(&mut self.editor);
        self.finalise()
    }

    /// Whether a rule has asked for the ids to be renumbered in the end.
    pub fn renumbers(&self) -> bool {
        self.shared.renumbers
    }

    /// Whether the changes of types and parameters add up to a valid module.
    pub fn verify(&self) -> Result<(), Refusal> {
        self.retyping.verify(&self.editor)
    }
}
