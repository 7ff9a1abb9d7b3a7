//! Whether a second module does all that a first one defines, on seeded inputs.

pub mod device;

use self::device::Device;
use crate::running::{Entry, Results, Shader, Stop, Stopped, World, run};
use crate::semantics::flat::Cell;
use crate::spirv::names::Names;
use crate::spirv::numbers::float_value;
use crate::spirv::{Class, Constant, Module, Numeric, Op, disassemble};

/// How many inputs are tried for each one that is wanted.
const RETRIES: usize = 4;
/// The second module may take this many times the steps that the first may, or that many times those that it took.
const LEEWAY: u64 = 8;
const SLOWDOWN: u64 = 128;

pub struct Settings {
    pub seed: u64,
    pub runs: usize,
    pub step_limit: u64,
    /// Relative, or absolute for values below one.
    pub tolerance: f64,
    /// The second module may assume that there are no NaNs and infinities.
    pub fast_math: bool,
}

#[derive(Default)]
pub struct Agreement {
    pub runs: usize,
    /// The defined scalars that were compared.
    pub values: usize,
    /// Where the device and the interpreter disagree on the first module.
    pub device_differs: Option<Difference>,
    /// How many scalars those two were compared on.
    pub witnessed: usize,
}

pub struct Difference {
    pub entry: String,
    pub place: String,
    pub first: String,
    pub second: String,
    /// Each input that was read.
    pub inputs: Vec<(String, Constant)>,
}

pub enum Comparison {
    Same(Box<Agreement>),
    Differs(Box<Difference>),
    /// With the module at fault, 0 or 1, and the reason.
    Undecided(usize, String),
}

/// A place, and what each of two runs left there.
type Mismatch = (String, String, String);

pub fn compare(modules: [&Module; 2], settings: &Settings, mut device: Option<Device>) -> Comparison {
    let (shaders, mut agreement) = (modules.map(Shader::new), Agreement::default());
    if shaders[0].entries.is_empty() {
        return Comparison::Undecided(0, "has no entry point".into());
    }
    for entry in &shaders[0].entries {
        let Some(twin) = shaders[1].entries.iter().find(|it| (it.model, &it.name) == (entry.model, &entry.name)) else {
            return Comparison::Differs(
                difference(entry, ("it".into(), "there".into(), "missing".into()), Vec::new()).into(),
            );
        };
        let pair = Pair { shaders: &shaders, entries: [entry, twin], settings };
        if let Err(ending) = pair.compare(&mut device, &mut agreement) {
            return ending;
        }
    }
    Comparison::Same(agreement.into())
}

fn difference(entry: &Entry, (place, first, second): Mismatch, inputs: Vec<(String, Constant)>) -> Difference {
    Difference { entry: entry.describe(), place, first, second, inputs }
}

fn explain(module: &Module, (stop, inst): Stopped) -> String {
    format!("{stop}, at `{}`", disassemble::instruction(module, inst, &Names::friendly(module)))
}

/// One entry point in both modules.
struct Pair<'a> {
    shaders: &'a [Shader<'a>; 2],
    entries: [&'a Entry; 2],
    settings: &'a Settings,
}

impl Pair<'_> {
    fn compare(&self, device: &mut Option<Device>, agreement: &mut Agreement) -> Result<(), Comparison> {
        let (settings, known_values) = (self.settings, agreement.values);
        let (mut runs, mut steps, mut obstacle) = (0, 0u64, None);
        for number in 0..settings.runs.saturating_mul(RETRIES) {
            let has_values = agreement.values > known_values;
            let is_enough = has_values && (runs >= settings.runs || steps > settings.step_limit);
            if is_enough || steps / RETRIES as u64 > settings.step_limit {
                break;
            }
            let mut world = World::new(settings.seed, number);
            (world.specialises, world.watches_races) = (world.specialises && device.is_none(), device.is_some());
            let ended = run(&self.shaders[0], self.entries[0], &mut world, settings.step_limit);
            steps = steps.saturating_add(world.steps);
            let first = match ended {
                Ok(results) => results,
                Err(stopped) => {
                    let why = || explain(self.shaders[0].module, stopped);
                    match stopped.0 {
                        Stop::Undefined(_) | Stop::StepLimit => _ = obstacle.get_or_insert_with(why),
                        // Not all values of specialisation constants suit a module.
                        Stop::TooLarge | Stop::Invalid if world.specialises => {}
                        _ => return Err(Comparison::Undecided(0, why())),
                    }
                    continue;
                }
            };
            let stored = first.buffers.stores.iter().map(|(&place, &ty)| first.buffers.load(&mut world, place, ty));
            let cells: Vec<Cell> = stored.chain(first.outputs.values().map(|output| output.1)).collect();
            let defined = cells.iter().filter(|cell| cell.undefined == 0).count() + first.effects.len();
            if defined == 0 && !cells.is_empty() {
                obstacle.get_or_insert("writes only undefined values".into());
            }
            let mismatch = match device {
                Some(device) => match self.on_device(device, &first, &mut world, agreement)? {
                    Some(_) if first.has_race => {
                        obstacle = Some("has a race that the device may settle either way".into());
                        continue;
                    }
                    mismatch => mismatch,
                },
                None => self.interpreted(&first, &mut world)?,
            };
            if let Some(mismatch) = mismatch {
                return Err(Comparison::Differs(difference(self.entries[0], mismatch, world.read).into()));
            }
            runs += usize::from(defined > 0 || cells.is_empty());
            agreement.values += defined;
        }
        agreement.runs += runs;
        match obstacle.filter(|_| agreement.values == known_values) {
            Some(why) => {
                Err(Comparison::Undecided(0, format!("does nothing defined on any input that was tried: it {why}")))
            }
            None => Ok(()),
        }
    }

    fn interpreted(&self, first: &Results, world: &mut World) -> Result<Option<Mismatch>, Comparison> {
        let limit = self.settings.step_limit.saturating_mul(LEEWAY).max(world.steps.saturating_mul(SLOWDOWN));
        let second = match run(&self.shaders[1], self.entries[1], world, limit) {
            Ok(results) => results,
            Err(stopped @ (Stop::Undefined(_) | Stop::StepLimit, _)) => {
                let why = explain(self.shaders[1].module, stopped);
                return Ok(Some(("the run".into(), "ends normally".into(), why)));
            }
            Err(stopped) => return Err(Comparison::Undecided(1, explain(self.shaders[1].module, stopped))),
        };
        if first.effects != second.effects {
            let show =
                |effects: &[Op]| format!("[{}]", effects.iter().map(Op::to_string).collect::<Vec<_>>().join(", "));
            return Ok(Some(("the list of effects".into(), show(&first.effects), show(&second.effects))));
        }
        let mut outputs = first.outputs.iter();
        let of_stage = outputs.find_map(|(key @ (name, index), &(ty, cell))| {
            let other = second.outputs.get(key).map_or(Cell { value: 0, undefined: 1 }, |other| other.1);
            self.mismatch(ty, cell, other, || format!("{name}[{index}]"))
        });
        let mut stores = first.buffers.stores.iter().chain(&second.buffers.stores);
        Ok(of_stage.or_else(|| {
            stores.find_map(|(&place, &ty)| {
                let (ours, theirs) = (first.buffers.load(world, place, ty), second.buffers.load(world, place, ty));
                self.mismatch(ty, ours, theirs, || place.0.place(place.1))
            })
        }))
    }

    /// The second may define what the first left undefined. All NaNs are one.
    fn mismatch(&self, ty: Numeric, first: Cell, second: Cell, place: impl Fn() -> String) -> Option<Mismatch> {
        let are_close = || {
            let ((a, b), tolerance) =
                ((float_value(ty.width, first.value), float_value(ty.width, second.value)), self.settings.tolerance);
            let error = tolerance * a.abs().max(b.abs()).max(1.0);
            a.is_nan() && b.is_nan()
                || self.settings.fast_math && !a.is_finite()
                || tolerance > 0.0 && error.is_finite() && (a - b).abs() <= error
        };
        let agree = second.undefined == 0 && (first.value == second.value || ty.class == Class::Float && are_close());
        let show = |cell: Cell| {
            if cell.undefined == 0 { Constant::splat(ty, cell.value).to_string() } else { "undefined".into() }
        };
        (first.undefined == 0 && !agree).then(|| (place(), show(first), show(second)))
    }
}
