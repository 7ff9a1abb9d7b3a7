//! Making new recipes from those that got somewhere, with the modules' own constants and comparisons as hints.

use fastrand::Rng;
use rustc_hash::FxHashSet;

use super::slice::slice;
use super::trial::Trial;
use crate::running::{Input, InputCell, NearMiss, Recipe, Style, Trouble, number};
use crate::spirv::numbers::{float_bits, float_value};
use crate::spirv::{Class, Inst, Module, Numeric, Op};

/// A sample forgets those that were read later.
const MOST_INPUTS: usize = 2048;

/// An instruction of the first module or of the second.
pub type Site = (usize, Inst);

/// A recipe, with what its run read.
pub struct Sample {
    recipe: Recipe,
    inputs: Vec<Input>,
    /// Its run was defined throughout.
    pub is_clean: bool,
    /// It also had output.
    pub is_fruitful: bool,
    pub trouble: Option<Trouble>,
    /// For each module.
    readers: [Vec<(Inst, InputCell)>; 2],
}

impl Sample {
    pub fn new(recipe: &Recipe, trial: &Trial) -> Sample {
        let trace = &trial.results[0].trace;
        let focus = trace.trouble.filter(|_| !trial.is_clean()).map_or(trace.pioneer, |it| it.invocation);
        Sample {
            recipe: recipe.with_scout(focus),
            inputs: trial.world.read.iter().take(MOST_INPUTS).cloned().collect(),
            is_clean: trial.is_clean(),
            is_fruitful: trial.is_fruitful(),
            trouble: trace.trouble,
            readers: trial.results.each_ref().map(|results| results.trace.readers.clone()),
        }
    }
}

/// One that suits. What went wrong, or just missed, mostly rests on the latest.
fn pick<'a>(inputs: &[&'a Input], suits: impl Fn(&Input) -> bool, rng: &mut Rng) -> Option<&'a Input> {
    let all: Vec<_> = inputs.iter().filter(|input| suits(input)).collect();
    let reach = if rng.bool() { all.len() } else { all.len().min(2 << rng.u8(..4)) };
    rng.choice(&all[all.len() - reach..]).map(|input| **input)
}

pub struct Mutator<'a> {
    modules: [&'a Module; 2],
    constants: Vec<(Numeric, u64)>,
}

fn is_like(a: Numeric, b: Numeric) -> bool {
    (a.class, a.width) == (b.class, b.width)
}

/// The nearest value of a type.
fn bits_of(ty: Numeric, number: f64) -> u64 {
    if ty.class == Class::Float { float_bits(ty.width, number) } else { number.round() as i64 as u64 & ty.mask() }
}

/// The same, or a little more or less.
fn near(ty: Numeric, bits: u64, rng: &mut Rng) -> u64 {
    let sign = [0.0, 1.0, -1.0][rng.usize(..3)];
    match ty.class {
        Class::Float if sign != 0.0 => {
            let value = float_value(ty.width, bits);
            float_bits(ty.width, value + sign * value.abs().max(0.1) * 0.5f64.powi(rng.i32(0..14)))
        }
        Class::Int => bits.wrapping_add_signed(sign as i64 * if rng.bool() { 1 } else { rng.i64(1..32) }) & ty.mask(),
        _ => bits,
    }
}

impl<'a> Mutator<'a> {
    pub fn new(modules: [&'a Module; 2]) -> Mutator<'a> {
        let mut constants = Vec::new();
        for module in modules {
            let ids = module.with_op(Op::Constant).map(|inst| module.result(inst));
            constants.extend(ids.filter_map(|id| module.numeric_of(id).zip(module.scalar_constant(id))));
        }
        Mutator { modules, constants }
    }

    /// Another value for an input.
    fn other(&self, &Input { ty, bits, .. }: &Input, rng: &mut Rng) -> u64 {
        let constants = || self.constants.iter().filter(|it| is_like(it.0, ty)).map(|it| it.1).collect::<Vec<_>>();
        match (rng.u8(..10), ty.class) {
            (_, Class::Bool) => bits ^ 1,
            (0 | 1, _) if let Some(constant) = rng.choice(constants()) => near(ty, constant, rng),
            (2, Class::Int) if let Some(flag) = rng.choice(constants()) => bits ^ flag,
            (3, Class::Int) => bits ^ 1 << rng.u8(..ty.width),
            (2, _) => bits_of(ty, -number(ty, bits)),
            (3 | 4, _) => bits_of(ty, number(ty, bits) * 2f64.powi(rng.i32(-6..=8))),
            (5, _) => near(ty, bits, rng),
            (6, _) => bits_of(ty, rng.u8(..2).into()),
            _ => Style::any(rng).make_up(ty, rng),
        }
    }

    /// Among the first `count` inputs of a sample, those that an instruction seems to rest on, and now and then all.
    fn causes<'s>(&self, sample: &'s Sample, (side, inst): Site, count: usize, rng: &mut Rng) -> Vec<&'s Input> {
        let slice = slice(self.modules[side], inst);
        let places: FxHashSet<_> =
            sample.readers[side].iter().filter(|it| slice.contains(&it.0)).map(|it| &it.1).collect();
        let takes_all = places.is_empty() || rng.u8(..4) == 0;
        sample.inputs.iter().take(count).filter(|input| takes_all || places.contains(&input.place)).collect()
    }

    /// A few changes with no aim.
    pub fn shake(&self, sample: &Sample, rng: &mut Rng) -> Recipe {
        self.change(sample, |rng| rng.choice(&sample.inputs), rng)
    }

    /// Changes that may get past what went wrong, if anything did.
    pub fn repair(&self, sample: &Sample, rng: &mut Rng) -> Recipe {
        let Some(Trouble { inst, inputs, .. }) = sample.trouble else { return self.shake(sample, rng) };
        let causes = self.causes(sample, (0, inst), inputs, rng);
        if rng.u8(..4) > 0 {
            return self.change(sample, |rng| pick(&causes, |_| true, rng), rng);
        }
        // Small positive numbers suit most indices, counts and conversions.
        let (mut recipe, style, share) = (sample.recipe.clone(), Style::tame(rng), rng.u8(1..=4));
        for input in causes {
            if rng.u8(..4) < share {
                recipe.chosen.insert(input.place.clone(), style.make_up(input.ty, rng));
            }
        }
        recipe
    }

    /// One recipe with what has been chosen for another, so that two rare things may happen in one run.
    pub fn splice(&self, sample: &Sample, other: &Sample) -> Recipe {
        let mut recipe = sample.recipe.clone();
        recipe.chosen.extend(other.recipe.chosen.clone());
        recipe
    }

    fn change<'s>(&self, sample: &Sample, any_input: impl Fn(&mut Rng) -> Option<&'s Input>, rng: &mut Rng) -> Recipe {
        let mut recipe = sample.recipe.clone();
        for _ in 0..1 << rng.u8(..3) {
            let other = Recipe::new(rng.u64(..), rng.usize(..1 << 16));
            match (rng.u8(..16), any_input(rng)) {
                (0, _) => (recipe.specialises, recipe.chooses_other) = (other.specialises, other.chooses_other),
                (1, _) => (recipe.groups, recipe.subgroup_size) = (other.groups, other.subgroup_size),
                (2 | 3, _) => {
                    // The integers mostly decide the path, so this tries the same path with other floats.
                    let integers = sample.inputs.iter().filter(|input| input.ty.class != Class::Float);
                    let chosen = integers.map(|input| (input.place.clone(), input.bits)).collect();
                    recipe = Recipe { chosen, specialises: recipe.specialises, ..other };
                }
                (4, _) | (_, None) => (recipe.seed, recipe.style) = (other.seed, other.style),
                (5..8, Some(input)) => _ = recipe.restyled.insert(input.place.0.clone(), (other.seed, other.style)),
                (_, Some(input)) => _ = recipe.chosen.insert(input.place.clone(), self.other(input, rng)),
            }
        }
        recipe
    }

    /// A change that may bring the operands of a comparison together, or past one another.
    pub fn approach(&self, sample: &Sample, site: Site, miss: NearMiss, rng: &mut Rng) -> Recipe {
        let causes = self.causes(sample, site, miss.inputs, rng);
        let (ty, side) = (miss.ty, rng.usize(..2));
        let (from, to) = (miss.operands[side], miss.operands[1 - side]);
        let target = near(ty, to, rng);
        let (start, end) = (number(ty, from), number(ty, target));
        let is_operand = |input: &Input| number(input.ty, input.bits) == start;
        let (input, bits) = match (rng.u8(..8), pick(&causes, |_| true, rng)) {
            (0..3, _) if let Some(input) = pick(&causes, is_operand, rng) => {
                (input, if is_like(input.ty, ty) { target } else { bits_of(input.ty, end) })
            }
            (3, Some(input)) => {
                let step = (end - start) * [1.0, -1.0, 2.0, -2.0, 0.5, -0.5][rng.usize(..6)];
                (input, bits_of(input.ty, number(input.ty, input.bits) + step))
            }
            (4, Some(input)) if start != 0.0 && end != 0.0 => {
                let factor = if rng.bool() { end / start } else { start / end };
                (input, bits_of(input.ty, number(input.ty, input.bits) * factor))
            }
            (..7, Some(input)) => (input, self.other(input, rng)),
            _ => return self.change(sample, |rng| pick(&causes, |_| true, rng), rng),
        };
        let mut recipe = sample.recipe.with_scout(miss.invocation);
        recipe.chosen.insert(input.place.clone(), bits);
        recipe
    }
}
