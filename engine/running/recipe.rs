//! What decides all the inputs of a run. It is small, so a search can keep many and change them.

use std::hash::{BuildHasher, Hash};
use std::rc::Rc;

use fastrand::Rng;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::BufferKey;
use crate::semantics::samples;
use crate::spirv::numbers::float_bits;
use crate::spirv::{Class, Numeric};

/// The name of the input that says which invocation runs, where only one does.
pub const SCOUT: &str = "the invocation";
pub const SPECIALISATION: &str = "specialisation constant";
const SUBGROUP_SIZES: [u32; 5] = [32, 4, 8, 64, 16];

/// Something that the host fills.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Source {
    Buffer(BufferKey),
    Named(Rc<str>),
}

/// With an offset in a buffer, or else the index of a scalar.
pub type InputCell = (Source, u64);

/// Which values are likely. Most integers that a shader reads are indices or counts, and most floats are near one.
#[derive(Clone, Copy)]
pub struct Style {
    integers: (u64, u64),
    floats: (f64, f64),
    /// The share in 64 of edge and random values.
    wild_share: u8,
    /// Of every runtime array.
    pub length: u64,
}

const STYLES: [Style; 11] = [
    Style { integers: (1, 4), floats: (0.05, 0.95), wild_share: 0, length: 4096 },
    Style { integers: (0, 3), floats: (-1.0, 1.0), wild_share: 0, length: 4096 },
    Style { integers: (1, 2), floats: (0.5, 1.5), wild_share: 0, length: 1024 },
    Style { integers: (0, 3), floats: (-1.2, 2.8), wild_share: 8, length: 256 },
    Style { integers: (0, 1), floats: (0.01, 0.3), wild_share: 0, length: 16 },
    Style { integers: (1, 256), floats: (0.1, 4.0), wild_share: 0, length: 4096 },
    Style { integers: (0, 7), floats: (-2.4, 5.6), wild_share: 32, length: 4096 },
    Style { integers: (0, 47), floats: (-15.0, 35.0), wild_share: 0, length: 256 },
    Style { integers: (0, 2), floats: (0.05, 0.95), wild_share: 2, length: 3 },
    Style { integers: (0, 0), floats: (-0.3, 0.7), wild_share: 1, length: 1024 },
    Style { integers: (0, 7), floats: (0.0, 1.0), wild_share: 64, length: 1024 },
];

impl Style {
    pub fn any(rng: &mut Rng) -> Style {
        STYLES[rng.usize(..STYLES.len())]
    }

    /// One with only small numbers that aren't negative.
    pub fn tame(rng: &mut Rng) -> Style {
        STYLES[[0, 2, 4][rng.usize(..3)]]
    }

    pub fn make_up(&self, ty: Numeric, rng: &mut Rng) -> u64 {
        match ty.class {
            Class::Bool => rng.u64(..2),
            _ if rng.u8(..64) < self.wild_share => {
                [samples::edge, samples::edge, samples::random][rng.usize(..3)](ty, rng)
            }
            Class::Int => {
                // In a wide range, short numbers are as likely as long ones.
                let (least, most) = self.integers;
                let most = most >> rng.u32(..=(most / 4).max(1).ilog2());
                rng.u64(least..=most) & ty.mask()
            }
            Class::Float => float_bits(ty.width, self.floats.0 + (self.floats.1 - self.floats.0) * rng.f64()),
        }
    }
}

#[derive(Clone)]
pub struct Recipe {
    pub seed: u64,
    pub style: Style,
    /// The sources that have a seed and a style of their own.
    pub restyled: FxHashMap<Source, (u64, Style)>,
    pub chosen: FxHashMap<InputCell, u64>,
    /// Along x.
    pub groups: u32,
    pub subgroup_size: u32,
    /// Specialisation constants that aren't chosen may take other values than their defaults.
    pub specialises: bool,
    /// Where a device may give either of two results, it gives the less usual.
    pub chooses_other: bool,
    /// An integer that is loaded to be cast to a float is made up as a float.
    pub puns: bool,
}

pub fn hash(value: impl Hash) -> u64 {
    Rng::with_seed(FxBuildHasher.hash_one(value)).u64(..)
}

impl Recipe {
    /// The periods of its parts have no common factor, so successive numbers give all combinations.
    pub fn new(seed: u64, number: usize) -> Recipe {
        Recipe {
            seed: hash((seed, number)),
            style: STYLES[number % STYLES.len()],
            restyled: FxHashMap::default(),
            chosen: FxHashMap::default(),
            groups: 1 + number as u32 % 3,
            subgroup_size: SUBGROUP_SIZES[number % SUBGROUP_SIZES.len()],
            specialises: number % 2 == 1,
            chooses_other: number % 7 >= 4,
            puns: number % 13 < 9,
        }
    }

    pub fn with_scout(&self, invocation: u32) -> Recipe {
        let mut recipe = self.clone();
        recipe.chosen.insert((Source::Named(SCOUT.into()), 0), invocation.into());
        recipe
    }

    pub fn value(&self, place: &InputCell, ty: Numeric) -> u64 {
        if let Some(bits) = self.chosen.get(place) {
            return bits & ty.mask();
        }
        let (seed, style) = self.restyled.get(&place.0).copied().unwrap_or((self.seed, self.style));
        style.make_up(ty, &mut Rng::with_seed(hash((seed, place))))
    }
}
