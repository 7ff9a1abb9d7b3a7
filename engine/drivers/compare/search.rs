//! A coverage-guided search for inputs. It keeps each recipe on which an instruction of either module did something
//! new, and for each condition that has had only one outcome, the recipe that came nearest to the other.

use std::collections::BTreeMap;
use std::rc::Rc;

use fastrand::Rng;

use super::mutation::{Mutator, Sample, Site};
use super::pair::{BUDGET, Pair};
use super::trial::Trial;
use crate::running::{NearMiss, Observed, Recipe, Stop, Trace, Trouble};

/// In multiples of the starting runs: how long to go on after the last discovery, with nothing in sight, with a goal,
/// and with code that has run but couldn't be judged; and how long at all.
const PATIENCE: [usize; 3] = [3, 12, 48];
const MOST_TRIALS: usize = 96;
/// The steps that an invocation may always take. Most that take more have been given a huge count by chance.
const LEAST_ALLOWANCE: u64 = 5_000;

struct Goal {
    site: Site,
    sample: Rc<Sample>,
    miss: NearMiss,
    tries: u32,
}

pub struct Search<'a> {
    pair: &'a Pair<'a>,
    mutator: Mutator<'a>,
    rng: Rng,
    /// What each module has done in any run, and in those that were defined throughout.
    reached: [Vec<Observed>; 2],
    known: [Vec<Observed>; 2],
    samples: Vec<Rc<Sample>>,
    /// By module and instruction.
    goals: BTreeMap<(usize, usize), Goal>,
    /// The latest that gave a doubt. One near it may give a sure difference.
    suspect: Option<Sample>,
    /// Of the runs that did what no clean run has, the one that got furthest before it went wrong.
    broken: Option<Rc<Sample>>,
    trials: usize,
    last_discovery: usize,
    steps: u64,
    /// The most steps of an invocation in a sample that ended, and the number of runs that didn't end.
    longest: u64,
    timeouts: u32,
    /// Among whole workgroups, and among scouts.
    has_passed_over: [bool; 2],
}

/// Tells whether that added anything.
pub fn merge(all: &mut [Observed], more: impl Iterator<Item = Observed>) -> bool {
    all.iter_mut().zip(more).fold(false, |is_new, (all, more)| is_new | (std::mem::replace(all, *all | more) != *all))
}

impl<'a> Search<'a> {
    pub fn new(pair: &'a Pair<'a>) -> Search<'a> {
        let modules = pair.shaders.each_ref().map(|shader| shader.module);
        let nothing = modules.map(|module| Trace::new(module).observed);
        Search {
            pair,
            mutator: Mutator::new(modules),
            rng: Rng::with_seed(pair.settings.seed),
            reached: nothing.clone(),
            known: nothing,
            samples: Vec::new(),
            goals: BTreeMap::new(),
            suspect: None,
            broken: None,
            trials: 0,
            last_discovery: 0,
            steps: 0,
            longest: 0,
            timeouts: 0,
            has_passed_over: [false; 2],
        }
    }

    pub fn known(&self, side: usize) -> &[Observed] {
        &self.known[side]
    }

    pub fn is_starting(&self) -> bool {
        self.trials <= self.pair.settings.runs
    }

    /// The steps that an invocation may take in the next run. Now and then it is far more than usual, so that a loop
    /// that is just long gets to its end.
    pub fn allowance(&self) -> u64 {
        let doublings = if self.longest == 0 { self.timeouts } else { (self.timeouts + 1).trailing_zeros() };
        self.longest.saturating_mul(2).max(LEAST_ALLOWANCE).saturating_mul(1 << doublings.min(40))
    }

    /// `None` when it is time to stop.
    pub fn next_recipe(&mut self) -> Option<Recipe> {
        let (settings, rng) = (self.pair.settings, &mut self.rng);
        let has_goal = !self.goals.is_empty() || self.longest == 0;
        let is_unjudged = self.suspect.is_some() || self.broken.is_some();
        let patience = settings.runs.saturating_mul(PATIENCE[if is_unjudged { 2 } else { has_goal.into() }]);
        if self.steps / BUDGET >= settings.step_limit.max(1)
            || self.trials - self.last_discovery >= patience
            || self.trials >= settings.runs.saturating_mul(MOST_TRIALS)
        {
            return None;
        }
        let fresh = Recipe::new(settings.seed, self.trials);
        // A slow shader has no steps for all the starting runs.
        let is_early = self.trials < settings.runs && self.steps < settings.step_limit;
        self.trials += 1;
        let mut any_goal = || rng.choice(self.goals.iter()).map(|(&key, goal)| (goal.tries, key));
        let goal = any_goal().min(any_goal()).and_then(|(_, key)| self.goals.get_mut(&key));
        // The best of a few: one with output is a better start than one without, and later ones get further.
        let any_sample = |rng: &mut Rng| {
            let entrants = [(); 3].map(|()| rng.usize(..self.samples.len()));
            &self.samples[entrants.into_iter().max_by_key(|&it| (self.samples[it].is_fruitful, it)).unwrap_or(0)]
        };
        Some(match (rng.u8(..16), goal) {
            _ if is_early || self.samples.is_empty() => fresh,
            (0, _) => fresh,
            (1..5, _) if let Some(suspect) = &self.suspect => self.mutator.repair(suspect, rng),
            (3..8, _) if let Some(broken) = &self.broken => self.mutator.repair(broken, rng),
            (8.., Some(goal)) => {
                goal.tries += 1;
                self.mutator.approach(&goal.sample, goal.site, goal.miss, rng)
            }
            _ => match rng.u8(..4) {
                0 => self.mutator.splice(any_sample(rng), any_sample(rng)),
                1 => self.mutator.shake(any_sample(rng), rng),
                _ => self.mutator.repair(any_sample(rng), rng),
            },
        })
    }

    pub fn has_passed_over(&self, is_scout: bool) -> bool {
        self.has_passed_over[usize::from(is_scout)]
    }

    pub fn suspect(&mut self, recipe: &Recipe, trial: &Trial) {
        self.suspect = Some(Sample::new(recipe, trial));
    }

    /// Tells whether a defined run did something new.
    pub fn learn(&mut self, recipe: &Recipe, trial: &Trial) -> bool {
        let first = &trial.results[0];
        self.steps = self.steps.saturating_add(first.steps.max(trial.results[1].steps));
        self.has_passed_over[usize::from(trial.is_scout)] |= first.stopped.is_some();
        let is_endless = matches!(first.stopped, Some((Stop::StepLimit, _)));
        self.timeouts += u32::from(is_endless);
        let is_clean = trial.is_clean();
        let mut sample = None;
        let mut sample = || sample.get_or_insert_with(|| Rc::new(Sample::new(recipe, trial))).clone();
        let (mut reaches_more, mut knows_more) = (false, false);
        for (side, Trace { observed, near_misses, .. }) in trial.results.iter().map(|it| &it.trace).enumerate() {
            reaches_more |= merge(&mut self.reached[side], observed.iter().copied());
            // A number tells nothing in a run that has no output.
            let shown = if trial.is_fruitful() { Observed::all() } else { !Observed::TELLING };
            knows_more |= is_clean && merge(&mut self.known[side], observed.iter().map(|&observed| observed & shown));
            for (inst, &miss) in near_misses.iter().filter(|_| !is_endless) {
                // A tie is taken too, so that the search can drift where the distance is flat.
                let is_better = |goal: &Goal| {
                    miss.sought != goal.miss.sought
                        || (!is_clean, miss.distance, !trial.is_fruitful())
                            <= (!goal.sample.is_clean, goal.miss.distance, !goal.sample.is_fruitful)
                };
                let goal = self.goals.get(&(side, inst.index()));
                if goal.is_none_or(is_better) {
                    let tries = goal.map_or(0, |goal| goal.tries);
                    self.goals
                        .insert((side, inst.index()), Goal { site: (side, *inst), sample: sample(), miss, tries });
                }
            }
        }
        let progress = |trouble: Option<Trouble>| trouble.map(|it| it.progress);
        let is_unknown = |(observed, known): (&Observed, &Observed)| !known.contains(*observed & Observed::RAN);
        let is_further = progress(first.trace.trouble) >= self.broken.as_ref().and_then(|it| progress(it.trouble));
        if knows_more {
            self.broken = None;
        } else if !is_endless && is_further && first.trace.observed.iter().zip(&self.known[0]).any(is_unknown) {
            self.broken = Some(sample());
        }
        if reaches_more || knows_more {
            self.longest = self.longest.max(if first.stopped.is_none() { first.most_steps } else { 0 });
            self.samples.push(sample());
            self.last_discovery = self.trials;
            self.goals.retain(|&(side, index), goal| !self.known[side][index].contains(goal.miss.sought));
        }
        knows_more
    }
}
