//! Running both modules on one recipe, and judging what they leave behind.

use rustc_hash::{FxHashMap, FxHashSet};

use super::pair::{Comparison, Pair};
use super::search::Search;
use super::trial::{Mismatch, Trial, Verdict};
use crate::running::{Manner, Race, Recipe, Results, Shader, Stop, Stopped, World, casts_floats_to_integers, run};
use crate::semantics::flat::{Cell, POISON};
use crate::spirv::names::Names;
use crate::spirv::numbers::float_value;
use crate::spirv::{Class, Constant, Numeric, Op, disassemble};

/// The second module may take this many times the steps that the first may, or that many times those that it took.
const LEEWAY: u64 = 8;
const SLOWDOWN: u64 = 128;
/// An invocation that takes this many times the steps of the first module's longest counts as endless.
const ENDLESS: u64 = 4096;
/// How many other sets of made-up functions a difference must outlast.
const SALTS: u64 = 6;
/// The same for other roundings, of each module in turn, under a tolerance.
const JITTERS: u64 = 12;

/// What two runs disagree on.
#[derive(Default)]
struct Findings {
    sure: Vec<Mismatch>,
    /// With what could explain it.
    doubtful: Option<(Mismatch, &'static str)>,
}

impl Pair<'_> {
    fn explain(&self, side: usize, (stop, inst): Stopped) -> String {
        let module = self.shaders[side].module;
        format!("{stop}, at `{}`", disassemble::instruction(module, inst, &Names::friendly(module)))
    }

    /// That of the first module.
    fn manner<'s>(&self, search: &'s Search, is_scout: bool) -> Manner<'s> {
        Manner {
            is_reference: true,
            is_scout,
            watches_races: self.conditions.is_for_device(),
            flips_choices: false,
            salt: 0,
            jitter: None,
            step_limit: self.settings.step_limit,
            invocation_step_limit: search.allowance(),
            known: search.known(0),
        }
    }

    pub(super) fn attempt<'w>(
        &'w self,
        recipe: &'w Recipe,
        search: &Search,
        is_scout: bool,
    ) -> Result<Trial<'w>, Comparison> {
        let (mut world, manner) = (World::new(recipe, self.conditions), self.manner(search, is_scout));
        let first = run(&self.shaders[0], self.entries[0], &mut world, manner);
        if let Some(stopped) = first.stopped {
            // Saying why takes long, and only the first reason is ever shown.
            let why = if search.has_passed_over(is_scout) { String::new() } else { self.explain(0, stopped) };
            self.endure(0, stopped, &world)?;
            return Ok(Trial {
                world,
                results: [first, Results::default()],
                verdict: Verdict::PassedOver(why),
                is_scout,
            });
        }
        let usual_limit = if is_scout { search.allowance() } else { self.settings.step_limit };
        let step_limit = usual_limit.saturating_mul(LEEWAY).max(first.steps.saturating_mul(SLOWDOWN));
        let limits = Manner { step_limit, invocation_step_limit: u64::MAX, known: search.known(1), ..manner };
        self.follow(world, first, [manner, limits])
    }

    /// Runs the second module again for longer if it reached its step limit, since it may only be slow.
    pub(super) fn wait_for_second<'w>(&self, trial: Trial<'w>, search: &mut Search) -> Result<Trial<'w>, Comparison> {
        let [first, second] = &trial.results;
        let invocation_step_limit = first.most_steps.saturating_mul(ENDLESS);
        let is_cut_short = second.trapped.is_none() && matches!(second.stopped, Some((Stop::StepLimit, _)));
        if !is_cut_short || second.most_steps > invocation_step_limit {
            return Ok(trial);
        }
        let Trial { world, results: [first, _], is_scout, .. } = trial;
        let manner = Manner { invocation_step_limit: u64::MAX, ..self.manner(search, is_scout) };
        let step_limit = self.settings.step_limit.saturating_mul(SLOWDOWN);
        let limits = Manner { step_limit, invocation_step_limit, known: search.known(1), ..manner };
        let trial = self.follow(world, first, [manner, limits])?;
        search.learn(trial.world.recipe, &trial);
        Ok(trial)
    }

    /// Runs the second module on the inputs of the first.
    fn follow<'w>(&self, mut world: World<'w>, first: Results, manners: [Manner; 2]) -> Result<Trial<'w>, Comparison> {
        let [manner, other_manner] = [manners[0], Manner { is_reference: false, watches_races: false, ..manners[1] }];
        let second = run(&self.shaders[1], self.entries[1], &mut world, other_manner);
        second.stopped.map_or(Ok(()), |stopped| self.endure(1, stopped, &world))?;
        let results = [first, second];
        let verdict = self.verdict(&results, &mut world, [manner, other_manner]);
        Ok(Trial { world, results, verdict, is_scout: manner.is_scout })
    }

    /// Whether the comparison can go on after a run has stopped.
    fn endure(&self, side: usize, stopped: Stopped, world: &World) -> Result<(), Comparison> {
        match stopped.0 {
            Stop::Undefined(_) | Stop::StepLimit => Ok(()),
            // Not all values of specialisation constants suit a module.
            Stop::TooLarge | Stop::Invalid if world.specialises() => Ok(()),
            _ => Err(Comparison::Undecided(side, self.explain(side, stopped))),
        }
    }

    fn verdict(&self, results @ [first, second]: &[Results; 2], world: &mut World, manners: [Manner; 2]) -> Verdict {
        if let Some(stopped @ (Stop::TooLarge | Stop::Invalid, _)) = second.stopped {
            return Verdict::Doubtful(self.explain(1, stopped));
        }
        let mut stores = first.buffers.stores.iter().filter(|it| !self.conditions.ignores_buffer(it.0.0)).peekable();
        let writes = stores.peek().is_some() || !first.outputs.is_empty();
        let cells = stores.map(|(&place, &ty)| first.buffers.load(world, place, ty));
        let cells = cells.chain(first.outputs.values().map(|output| output.1));
        let values = cells.filter(|cell| cell.undefined == 0).count() + first.effects.values().flatten().count();
        let agreement = match values {
            0 if writes => Verdict::PassedOver("writes only undefined values".into()),
            _ => Verdict::Agrees(values),
        };
        if self.conditions.is_for_device() {
            return agreement;
        }
        let Findings { sure, doubtful } = self.findings(first, second, world);
        match (sure.first(), first.trapped, second.trapped) {
            (Some(mismatch), Some(trap), _) => {
                mismatch.doubt(&format!("the first module, which {},", self.explain(0, trap)))
            }
            (Some(_), ..) => self.confirm(sure, results, world, manners).unwrap_or(agreement),
            (None, Some(_), _) => agreement,
            (None, ..) if let Some((mismatch, cause)) = doubtful => mismatch.doubt(cause),
            (None, None, Some(trap)) => {
                Verdict::Doubtful(format!("{}, though no output shows it", self.explain(1, trap)))
            }
            (None, None, None) => agreement,
        }
    }

    /// Runs again with all that is a device's choice changed. A mismatch is sure if it stays just as it is. `None` if
    /// the first module may do what the second did.
    fn confirm(
        &self,
        mut sure: Vec<Mismatch>,
        [first, second]: &[Results; 2],
        world: &mut World,
        manners: [Manner; 2],
    ) -> Option<Verdict> {
        let example = sure[0].clone();
        let again =
            |side: usize, world: &mut World, manner| run(&self.shaders[side], self.entries[side], world, manner);
        if self.conditions.is_tangled {
            // Invocations take turns at other points in the two modules.
            let race = again(0, world, Manner { watches_races: true, ..manners[0] }).race;
            if race == Race::Read || race == Race::Order && first.tangles != second.tangles {
                return Some(example.doubt("a race between invocations"));
            }
        }
        let mut keep_common = |first: &Results, second: &Results, world: &mut World| {
            let found = first.stopped.is_none().then(|| self.findings(first, second, world).sure);
            let others: FxHashSet<_> = found.iter().flatten().collect();
            sure.retain(|mismatch| others.contains(mismatch));
            (sure.is_empty(), found.is_some_and(|found| found.is_empty()))
        };
        if first.has_choices {
            match keep_common(&again(0, world, Manner { flips_choices: true, ..manners[0] }), second, world) {
                (_, true) => return None,
                (true, _) => return Some(example.doubt("a result that the device may choose")),
                _ => {}
            }
        }
        for salt in (1..=SALTS).filter(|_| first.has_doubtful_stand_ins || second.has_doubtful_stand_ins) {
            let [first, second] = [0, 1].map(|side| again(side, world, Manner { salt, ..manners[side] }));
            if keep_common(&first, &second, world).0 {
                return Some(example.doubt("a function that the interpreter makes up"));
            }
        }
        for seed in (0..JITTERS).filter(|_| self.settings.tolerance > 0.0 && second.stopped.is_none()) {
            let side = seed as usize % 2;
            let shaken = again(side, world, Manner { jitter: Some(seed), ..manners[side] });
            let moved = self.findings([first, second][side], &shaken, world).sure;
            let distances = FxHashMap::from_iter(moved.iter().map(|it| (&it.place, it.distance())));
            sure.retain(|it| distances.get(&it.place).is_none_or(|&moved| 2.0 * moved < it.distance()));
            if sure.is_empty() {
                return Some(example.doubt("rounding that a module amplifies"));
            }
        }
        sure.into_iter().next().map(Verdict::Differs)
    }

    pub(super) fn stop_of_second(&self, stopped: Stopped) -> Mismatch {
        Mismatch { place: "the run".into(), first: "ends normally".into(), second: self.explain(1, stopped) }
    }

    fn findings(&self, first: &Results, second: &Results, world: &mut World) -> Findings {
        let only = |mismatch| Findings { sure: vec![mismatch], doubtful: None };
        if let Some(stopped) = second.stopped {
            return only(self.stop_of_second(second.trapped.unwrap_or(stopped)));
        }
        let mut invocations = first.effects.keys().chain(second.effects.keys());
        if let Some(number) = invocations.find(|number| first.effects.get(number) != second.effects.get(number)) {
            let show = |results: &Results| {
                let effects: Vec<_> = results.effects.get(number).into_iter().flatten().map(Op::to_string).collect();
                format!("[{}]", effects.join(", "))
            };
            let whose = if *number == 0 { String::new() } else { format!("invocation {number}, ") };
            return only(Mismatch { place: whose + "the list of effects", first: show(first), second: show(second) });
        }
        let mut findings = Findings::default();
        let mut check = |ty: Numeric, ours: Cell, theirs: Cell, place: &dyn Fn() -> String| {
            if let Some(mismatch) = self.mismatch(ty, ours, theirs, place) {
                if self.are_alike(ty, ours.value, theirs.value) {
                    // It has the right bits, and may be one like `0 * (2 * u)`, that can have no others.
                    findings.doubtful.get_or_insert((mismatch, "arithmetic that cancels an undefined value"));
                } else if self.may_be_close_floats(ty, ours.value, theirs.value) {
                    findings.doubtful.get_or_insert((mismatch, "a float that is stored as an integer"));
                } else {
                    findings.sure.push(mismatch);
                }
            }
        };
        for (key @ (name, index), &(ty, cell)) in &first.outputs {
            let unwritten = Cell { value: !cell.value & ty.mask(), undefined: POISON };
            check(ty, cell, second.outputs.get(key).map_or(unwritten, |it| it.1), &|| format!("{name}[{index}]"));
        }
        let stores = first.buffers.stores.iter().chain(&second.buffers.stores);
        for (&place, &ty) in stores.filter(|it| !self.conditions.ignores_buffer(it.0.0)) {
            let (ours, theirs) = (first.buffers.load(world, place, ty), second.buffers.load(world, place, ty));
            check(ty, ours, theirs, &|| place.0.place(place.1));
        }
        findings
    }

    /// All NaNs are one.
    fn are_alike(&self, ty: Numeric, first: u64, second: u64) -> bool {
        let are_close = || {
            let ((a, b), tolerance) =
                ((float_value(ty.width, first), float_value(ty.width, second)), self.settings.tolerance);
            let error = tolerance * a.abs().max(b.abs()).max(1.0);
            a.is_nan() && b.is_nan() || tolerance > 0.0 && error.is_finite() && (a - b).abs() <= error
        };
        first == second || ty.class == Class::Float && are_close()
    }

    fn may_be_close_floats(&self, ty: Numeric, first: u64, second: u64) -> bool {
        let is_cast = |shader: &Shader| casts_floats_to_integers(shader.module);
        (ty.class, ty.width >= 16, self.settings.tolerance > 0.0) == (Class::Int, true, true)
            && self.are_alike(Numeric::float(ty.width), first, second)
            && self.shaders.iter().all(is_cast)
    }

    /// The second may define what the first left undefined.
    pub(super) fn mismatch(
        &self,
        ty: Numeric,
        first: Cell,
        second: Cell,
        place: impl Fn() -> String,
    ) -> Option<Mismatch> {
        let is_excused =
            self.settings.fast_math && ty.class == Class::Float && !float_value(ty.width, first.value).is_finite();
        let agree = first.undefined != 0
            || is_excused
            || second.undefined == 0 && self.are_alike(ty, first.value, second.value);
        let show = |cell: Cell| {
            if cell.undefined == 0 { Constant::splat(ty, cell.value).to_string() } else { "undefined".into() }
        };
        (!agree).then(|| Mismatch { place: place(), first: show(first), second: show(second) })
    }
}
