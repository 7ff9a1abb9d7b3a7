//! Carrying out one mutation at a time, and recording each.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::log::{Place, Step, Variant};
use crate::analysis::{Db, values};
use crate::drivers::selection::Chosen;
use crate::drivers::{Failure, Selection, Tally};
use crate::execution::commit::{Rewriter, admit};
use crate::execution::plan::{Directive, Plan};
use crate::execution::{Choice, Context, FUEL, Fault, Matched, Matcher, Origin, Scratch};
use crate::spirv::module::{IdQueue, Supply};
use crate::spirv::{Id, Inst};

pub struct Stepper<'a> {
    selection: &'a Selection<'a>,
    rewriter: Rewriter,
    scratch: Scratch,
    steps: Vec<Step>,
    sources: BTreeSet<usize>,
    tally: Tally,
    /// The instructions that have no result to be known by, in both directions.
    places: FxHashMap<Inst, Place>,
    placed: FxHashMap<Place, Inst>,
}

/// When a search gives up.
#[derive(Clone, Copy)]
pub struct Effort {
    fuel: u64,
    plans: u64,
}

impl Effort {
    /// For a random place, where another may serve as well.
    pub const TRY: Effort = Effort { fuel: 1 << 12, plans: 2 };
    pub const FULL: Effort = Effort { fuel: FUEL, plans: u64::MAX };
}

/// A match that can be carried out.
pub struct Found<'a> {
    chosen: &'a Chosen<'a>,
    variant: usize,
    root: Inst,
    choices: Vec<Choice>,
    plan: Plan,
}

impl<'a> Stepper<'a> {
    pub fn new(selection: &'a Selection<'a>, db: Db, seed: u64, tally: Tally) -> Stepper<'a> {
        let (steps, sources, places, placed) = Default::default();
        let (rewriter, scratch) = (Rewriter::new(db), Scratch::default());
        let mut stepper = Stepper { selection, rewriter, scratch, steps, sources, tally, places, placed };
        stepper.rewriter.editor.is_replayable = true;
        stepper.scratch.seed(seed);
        stepper.name_places(0, 0);
        stepper
    }

    pub fn db(&self) -> &Db {
        &self.rewriter.editor.db
    }

    pub fn count(&self) -> usize {
        self.steps.len()
    }

    /// Names the instructions from the slot `first` on, which are those of one step.
    fn name_places(&mut self, step: u32, first: usize) {
        let module = &self.rewriter.editor.db.module;
        let made = (first..module.slot_count()).filter_map(|slot| module.at_slot(slot));
        for (index, inst) in (0..).zip(made.filter(|&inst| module.result(inst).is_none())) {
            self.places.insert(inst, Place::Made(step, index));
            self.placed.insert(Place::Made(step, index), inst);
        }
    }

    fn place_of(&self, inst: Inst) -> Option<Place> {
        match self.db().module.result(inst) {
            None => self.places.get(&inst).copied(),
            Some(id) => Some(Place::Result(id)),
        }
    }

    pub fn at(&self, place: Place) -> Option<Inst> {
        match place {
            Place::Result(id) => self.db().module.definition(id),
            Place::Made(..) => self.placed.get(&place).copied().filter(|&inst| self.db().module.is_present(inst)),
        }
    }

    /// A match of one variant of a rule, with random choices or with those in `forced`.
    pub fn find(
        &mut self,
        (chosen, variant): (&'a Chosen<'a>, usize),
        root: Inst,
        forced: Option<Vec<Choice>>,
        Effort { fuel, mut plans }: Effort,
    ) -> Result<Option<Found<'a>>, Failure> {
        let (db, rule, mut found) = (&self.rewriter.editor.db, chosen.rule, None);
        self.scratch.force(forced);
        let mut matcher =
            Matcher::new(Context { sees_through: false, ..self.selection.context(db) }, &mut self.scratch);
        let searched = matcher.search(&rule.variants[variant], rule.needs, Origin::Inst(root), fuel, |matcher| {
            let plan = matcher.plan(&rule.variants[variant], db.type_of(db.module.result(root)));
            let plan = plan.and_then(Plan::needing_nothing).ok().filter(|plan| admit(db, plan, root).is_ok());
            let plan = plan.filter(|plan| !rule.is_reversed || is_as_defined(db, plan, matcher.matched()));
            let plan =
                plan.filter(|plan| !rule.is_reversed && rule.needs.is_empty() || matcher.allows_plan(rule.needs, plan));
            found = plan.map(|plan| Found { chosen, variant, root, choices: matcher.choices(), plan });
            plans -= 1;
            found.is_some() || plans == 0
        });
        match searched {
            Ok(()) | Err(Fault::OutOfFuel) => Ok(found),
            // Its free variables are tried on values of every kind, also where only a literal will do.
            Err(_) if rule.is_reversed => Ok(None),
            Err(fault) => Err(Failure::of_rule(self.selection.program, chosen.id, fault, db, root)),
        }
    }

    /// `planned` are the ids to take first: the step's own, and the shared ones.
    pub fn take(&mut self, found: Found, number: u32, planned: [&[Id]; 2]) -> Result<(), Failure> {
        let Found { chosen, variant, root, choices, plan } = found;
        let spell = |choice| match choice {
            Choice::Place(inst) => self.place_of(inst).map(String::from),
            Choice::Text(text) => Some(text),
        };
        let (Some(at), Some(choices)) = (self.place_of(root), choices.into_iter().map(spell).collect()) else {
            return Ok(());
        };
        let module = &mut self.rewriter.editor.db.module;
        let first = module.slot_count();
        let [own, shared] =
            planned.map(|ids| IdQueue { planned: ids.iter().rev().copied().collect(), given: Vec::new() });
        self.tally.fire(&[chosen.id], module, root);
        module.supply = Some(Supply { own, shared });
        self.rewriter.commit(&plan, root);
        self.rewriter.finalise()?;

        self.name_places(number, first);
        let Supply { own, shared } = self.rewriter.editor.db.module.supply.take().unwrap_or_default();
        let (ids, shared_ids) = (own.given, shared.given);
        self.steps.push(Step { number, rule: chosen.rule.name.clone(), variant, at, choices, ids, shared_ids });
        let donors =
            plan.directives().filter_map(|it| if let Directive::Borrow(donor) = it { Some(donor) } else { None });
        self.sources.extend(donors.chain([chosen.rule.span.file]));
        Ok(())
    }

    pub fn finish(mut self) -> Result<Variant, Failure> {
        self.rewriter.finish()?;
        self.tally.journal.iter_mut().for_each(|journal| journal.attribute(&self.rewriter.editor.db.module));
        Ok(Variant { db: self.rewriter.editor.db, steps: self.steps, sources: self.sources, tally: self.tally })
    }
}

/// Whether new code is defined wherever the matched code is. A proof of a rule shows that only for its own direction.
fn is_as_defined(db: &Db, plan: &Plan, matched: &[Matched]) -> bool {
    !plan.steps.is_empty()
        && plan.steps.iter().all(|step| step.op.is_total() || step.op.is_shared())
        && !matched.iter().any(|it| matches!(it.origin, Origin::Inst(inst) if values::may_hide_undefined(db, inst)))
}
