//! Whether a second module does all that a first one defines, on inputs that a coverage-guided search finds.
//!
//! "Different" always comes with inputs on which a device may show the difference. A difference that something made up
//! or undefined could explain is a doubt, and leaves the comparison undecided unless a sure one turns up.

mod coverage;
pub mod device;
mod judge;
pub mod launch;
mod mutation;
mod pair;
mod search;
mod slice;
mod trial;

pub use self::coverage::{Coverage, Share};
use self::launch::Device;
pub use self::pair::{Agreement, Comparison, Difference, Settings};
use self::pair::{BUDGET, Pair};
use self::search::Search;
use self::trial::{Mismatch, Trial, Verdict};
use crate::running::{Conditions, Observed, Shader, Trace, doubtful_stand_ins};
use crate::spirv::{Module, Op};

/// A workgroup with more invocations is explored by scouts.
const FEW_INVOCATIONS: u32 = 8;

pub fn compare(modules: [&Module; 2], settings: &Settings, mut device: Option<&mut dyn Device>) -> Comparison {
    let shaders = modules.map(Shader::new);
    if shaders[0].entries.is_empty() {
        return Comparison::Undecided(0, "has no entry point".into());
    }
    let conditions = Conditions {
        is_tangled: shaders.iter().any(Shader::is_tangled),
        measures_arrays: modules.iter().any(|module| module.with_op(Op::ArrayLength).next().is_some()),
        fast_math: settings.fast_math,
        device_subgroup_size: device.as_ref().map(|device| device.subgroup_size()),
        doubtful: doubtful_stand_ins(modules),
        ignored: settings.ignored,
    };
    let mut tally =
        Tally { agreement: Agreement::default(), observed: modules.map(|module| Trace::new(module).observed) };
    let mut undecided = None;
    for entry in &shaders[0].entries {
        let Some(twin) = shaders[1].entries.iter().find(|it| (it.model, &it.name) == (entry.model, &entry.name)) else {
            let missing = Mismatch { place: "it".into(), first: "there".into(), second: "missing".into() };
            return Comparison::Differs(missing.of(entry, Vec::new()).into());
        };
        let pair = Pair { shaders: &shaders, entries: [entry, twin], settings, conditions: &conditions };
        match pair.explore(&mut device, &mut tally) {
            Err(different @ Comparison::Differs(_)) => return different,
            ending => undecided = undecided.or(ending.err()),
        }
    }
    let coverage = [0, 1].map(|side| Coverage::of(&shaders[side], &shaders[side].entries, &tally.observed[side]));
    undecided.unwrap_or(Comparison::Same(Agreement { coverage, ..tally.agreement }.into()))
}

/// The runs that have been compared, of all entry points.
struct Tally {
    agreement: Agreement,
    observed: [Vec<Observed>; 2],
}

impl Tally {
    fn add(&mut self, trial: &Trial, values: usize) {
        self.agreement.runs += 1;
        self.agreement.values += values;
        for (observed, results) in self.observed.iter_mut().zip(&trial.results) {
            search::merge(observed, results.trace.observed.iter().copied());
        }
    }
}

impl Pair<'_> {
    /// A whole workgroup is slow to run, so scouts do most of the search: single invocations, or single subgroups.
    /// Where invocations work together, a scout only finds inputs, and a whole workgroup is compared on them.
    fn explore(&self, device: &mut Option<&mut dyn Device>, tally: &mut Tally) -> Result<(), Comparison> {
        let (settings, cooperate) = (self.settings, self.shaders.iter().any(Shader::cooperates));
        let (mut search, (known_values, known_runs)) =
            (Search::new(self), (tally.agreement.values, tally.agreement.runs));
        let (mut whole_steps, mut is_large, mut doubt, mut obstacle) = (0u64, false, None, None);
        while let Some(recipe) = search.next_recipe() {
            let is_scout = is_large && !(search.is_starting() && whole_steps < settings.step_limit / BUDGET);
            let mut trial = self.attempt(&recipe, &search, is_scout)?;
            let (is_new, mut counts) = (search.learn(&recipe, &trial), !(is_scout && cooperate));
            is_large |= device.is_none() && trial.results[0].shape.invocations > FEW_INVOCATIONS;
            let has_room = whole_steps / (BUDGET - 1) < settings.step_limit;
            if !is_scout {
                whole_steps += trial.results[0].steps;
            } else if matches!(trial.verdict, Verdict::Differs(_)) || !counts && is_new && has_room {
                let whole = self.attempt(&recipe, &search, false)?;
                search.learn(&recipe, &whole);
                whole_steps += whole.results[0].steps;
                if matches!(trial.verdict, Verdict::Differs(_)) {
                    search.suspect(&recipe, &whole);
                }
                (trial, counts) = (whole.or_scout(trial, cooperate), true);
            }
            if counts && matches!(trial.verdict, Verdict::Differs(_)) {
                trial = self.wait_for_second(trial, &mut search)?;
            }
            if let Some(device) = device {
                // A dispatch takes long, so the device gets only the inputs that add something.
                counts = is_new || tally.agreement.runs - known_runs < settings.runs;
                if counts && let Verdict::Agrees(values) = trial.verdict {
                    trial.verdict = self.on_device(*device, &mut trial, values, &mut tally.agreement)?;
                }
            }
            match trial.verdict {
                Verdict::Differs(mismatch) if counts => {
                    return Err(Comparison::Differs(mismatch.of(self.entries[0], trial.world.read).into()));
                }
                Verdict::Doubtful(ref why) if counts => {
                    doubt.get_or_insert(why.clone());
                    search.suspect(&recipe, &trial);
                }
                Verdict::Agrees(values) if counts => tally.add(&trial, values),
                // A run that got to its end says more than one that chance inputs stopped.
                Verdict::PassedOver(why) if counts && (obstacle.is_none() || trial.results[0].stopped.is_none()) => {
                    obstacle = Some(why);
                }
                _ => {}
            }
        }
        if let Some(why) = doubt {
            return Err(Comparison::Undecided(1, why));
        }
        let is_unrun =
            |side: usize| coverage::has_unrun_output(&self.shaders[side], self.entries[side], &tally.observed[side]);
        let obstacle = obstacle.or_else(|| (is_unrun(0) && is_unrun(1)).then(|| "never gets to a store".into()));
        match obstacle.filter(|_| tally.agreement.values == known_values) {
            Some(why) => {
                Err(Comparison::Undecided(0, format!("does nothing defined on any input that was tried: it {why}")))
            }
            None => Ok(()),
        }
    }
}
