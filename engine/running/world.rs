//! The inputs of one run.

use std::hash::{BuildHasher, Hash};

use fastrand::Rng;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::BufferKey;
use crate::semantics::samples;
use crate::spirv::numbers::float_bits;
use crate::spirv::{Class, Constant, Numeric};

/// Most integers that a shader reads are indices or counts, so most are below a small limit. Each style has its
/// limit, the share in 64 of edge and random values, and the length of runtime arrays.
const STYLES: [(u64, u8, u64); 8] =
    [(4, 0, 4096), (4, 8, 256), (2, 0, 16), (8, 32, 4096), (48, 0, 256), (3, 2, 3), (1, 1, 1024), (8, 64, 1024)];

pub struct World {
    seed: u64,
    usual_below: u64,
    wild_share: u8,
    /// Of every runtime array.
    pub length: u64,
    /// Along x.
    pub groups: u32,
    /// Specialisation constants take other values than their defaults.
    pub specialises: bool,
    pub watches_races: bool,
    named: FxHashMap<(String, u64), u64>,
    pub bytes: FxHashMap<(BufferKey, u64), u8>,
    /// Each input that has been read, in order.
    pub read: Vec<(String, Constant)>,
    /// The work of the runs so far.
    pub steps: u64,
}

pub fn hash(value: impl Hash) -> u64 {
    Rng::with_seed(FxBuildHasher.hash_one(value)).u64(..)
}

impl World {
    pub fn new(seed: u64, number: usize) -> World {
        let (usual_below, wild_share, length) = STYLES[number % STYLES.len()];
        let (named, bytes, read) = Default::default();
        let (seed, groups, specialises) = (hash((seed, number)), 1 + number as u32 % 3, number % 5 >= 3);
        World {
            seed,
            usual_below,
            wild_share,
            length,
            groups,
            specialises,
            named,
            bytes,
            read,
            watches_races: false,
            steps: 0,
        }
    }

    pub fn hash(&self, value: impl Hash) -> u64 {
        hash((self.seed, value))
    }

    fn make_up(&self, place: impl Hash, ty: Numeric) -> u64 {
        let mut rng = Rng::with_seed(self.hash(place));
        match ty.class {
            Class::Bool => rng.u64(..2),
            _ if rng.u8(..64) < self.wild_share => {
                [samples::edge, samples::edge, samples::random][rng.usize(..3)](ty, &mut rng)
            }
            Class::Int => rng.u64(..self.usual_below),
            // Some are positive throughout, for roots and logarithms.
            Class::Float if self.usual_below <= 3 => float_bits(ty.width, 0.05 + 0.9 * rng.f64()),
            Class::Float => float_bits(ty.width, (rng.f64() - 0.3) * self.usual_below as f64),
        }
    }

    /// A scalar of a stage's input, or a specialisation constant.
    pub fn input(&mut self, name: &str, index: u64, ty: Numeric) -> u64 {
        let key = (name.to_string(), index);
        if !self.named.contains_key(&key) {
            let bits = self.make_up(&key, ty);
            self.read.push((format!("{name}[{index}]"), Constant::splat(ty, bits)));
            self.named.insert(key.clone(), bits);
        }
        self.named[&key] & ty.mask()
    }

    /// Makes sure that the bytes of a scalar have first contents. Those of an address point somewhere of their own.
    pub fn fill(&mut self, buffer: BufferKey, offset: u64, ty: Numeric, is_address: bool) {
        let places = (0..u64::from(ty.width / 8)).map(|byte| (buffer, offset.wrapping_add(byte)));
        if places.clone().all(|place| self.bytes.contains_key(&place)) {
            return;
        }
        let fresh =
            if is_address { self.hash((buffer, offset)) >> 40 << 24 } else { self.make_up((buffer, offset), ty) };
        let mut bits = 0;
        for (index, place) in places.enumerate() {
            bits |= u64::from(*self.bytes.entry(place).or_insert(fresh.to_le_bytes()[index])) << (8 * index);
        }
        self.read.push((buffer.place(offset), Constant::splat(ty, bits)));
    }
}
