//! Making new recipes from those that got somewhere, with the modules' own constants and comparisons as hints.

use fastrand::Rng;

use super::judge::{Trial, Verdict};
use crate::running::{Input, NearMiss, Recipe, Style, number};
use crate::spirv::numbers::{float_bits, float_value};
use crate::spirv::{Class, Module, Numeric, Op};

/// A sample forgets those that were read later.
const MOST_INPUTS: usize = 2048;

/// A recipe, with what its run read.
pub struct Sample {
    recipe: Recipe,
    inputs: Vec<Input>,
    /// Its run was defined throughout.
    pub is_clean: bool,
    /// How many inputs had been read when the run went wrong.
    trouble: Option<usize>,
}

impl Sample {
    pub fn new(recipe: &Recipe, trial: &Trial) -> Sample {
        let (first, read) = (&trial.results[0], &trial.world.read);
        let trouble = first.trace.inputs_before_trap.or(first.stopped.map(|_| read.len()));
        Sample {
            recipe: recipe.clone(),
            inputs: read.iter().take(MOST_INPUTS).cloned().collect(),
            is_clean: trouble.is_none() && !matches!(trial.verdict, Verdict::PassedOver(_)),
            trouble,
        }
    }

    /// One of the first `count` inputs that suits. What went wrong, or just missed, mostly rests on the latest.
    fn pick(&self, count: usize, suits: impl Fn(&Input) -> bool, rng: &mut Rng) -> Option<&Input> {
        let all: Vec<_> = self.inputs.iter().take(count).filter(|input| suits(input)).collect();
        let reach = if rng.u8(..3) == 0 { all.len() } else { all.len().min(2 << rng.u8(..4)) };
        rng.choice(&all[all.len() - reach..]).copied()
    }
}

pub struct Mutator {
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
            float_bits(ty.width, value + sign * value.abs().max(0.1) * 0.5f64.powi(rng.i32(0..10)))
        }
        Class::Int => bits.wrapping_add_signed(sign as i64 * if rng.bool() { 1 } else { rng.i64(1..32) }) & ty.mask(),
        _ => bits,
    }
}

impl Mutator {
    pub fn new(modules: [&Module; 2]) -> Mutator {
        let mut constants = Vec::new();
        for module in modules {
            let ids = module.with_op(Op::Constant).map(|inst| module.result(inst));
            constants.extend(ids.filter_map(|id| module.numeric_of(id).zip(module.scalar_constant(id))));
        }
        Mutator { constants }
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

    /// A few changes with no aim, but to get past what went wrong.
    pub fn shake(&self, sample: &Sample, rng: &mut Rng) -> Recipe {
        let mut recipe = sample.recipe.clone();
        for _ in 0..1 << rng.u8(..3) {
            let input = match sample.trouble {
                Some(count) => sample.pick(count, |_| true, rng),
                None => rng.choice(&sample.inputs),
            };
            let other = Recipe::new(rng.u64(..), rng.usize(..1 << 16));
            match (rng.u8(..16), input) {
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
    pub fn approach(&self, sample: &Sample, miss: NearMiss, rng: &mut Rng) -> Recipe {
        let (ty, side) = (miss.ty, rng.usize(..2));
        let (from, to) = (miss.operands[side], miss.operands[1 - side]);
        let target = near(ty, to, rng);
        let (start, end) = (number(ty, from), number(ty, target));
        let is_operand = |input: &Input| number(input.ty, input.bits) == start;
        let (input, bits) = match (rng.u8(..8), sample.pick(miss.inputs, |_| true, rng)) {
            (0..3, _) if let Some(input) = sample.pick(miss.inputs, is_operand, rng) => {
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
            _ => return self.shake(sample, rng),
        };
        let mut recipe = sample.recipe.clone();
        recipe.chosen.insert(input.place.clone(), bits);
        recipe
    }
}
