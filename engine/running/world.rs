//! The inputs of one run.

use std::hash::Hash;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::recipe::{SPECIALISATION, hash};
use super::{Binding, BufferKey, InputCell, Recipe, Source};
use crate::spirv::numbers::{float_bits, float_value};
use crate::spirv::{Class, Inst, Numeric, Op};

/// The length of a runtime array that nobody asks about: long enough for any index that is meant.
const UNMEASURED_LENGTH: u64 = 1 << 28;
const MOST_READERS: usize = 1 << 13;

/// What holds for all runs of two modules.
pub struct Conditions<'a> {
    /// One of them has subgroup operations or derivatives.
    pub is_tangled: bool,
    /// One of them asks for the length of a runtime array.
    pub measures_arrays: bool,
    /// The second may assume that there are no NaNs and infinities.
    pub fast_math: bool,
    /// That of the device which will repeat the runs, if one will.
    pub device_subgroup_size: Option<u32>,
    /// The made-up functions that could explain a difference.
    pub doubtful: FxHashSet<StandIn>,
    pub ignored: &'a [Binding],
}

impl Conditions<'_> {
    pub fn is_for_device(&self) -> bool {
        self.device_subgroup_size.is_some()
    }

    pub fn ignores(&self, set: u32, binding: u32) -> bool {
        self.ignored.iter().any(|it| it.set == set && it.binding.is_none_or(|it| it == binding))
    }

    pub fn ignores_buffer(&self, buffer: BufferKey) -> bool {
        match buffer {
            BufferKey::Descriptor { set, binding, .. } => self.ignores(set, binding),
            BufferKey::Texels { is_ignored, .. } => is_ignored,
            _ => false,
        }
    }
}

/// A scalar that has been read.
#[derive(Clone)]
pub struct Input {
    pub place: InputCell,
    pub ty: Numeric,
    pub bits: u64,
}

impl Input {
    pub fn name(&self) -> String {
        match &self.place {
            (Source::Buffer(buffer), offset) => buffer.place(*offset),
            (Source::Named(name), index) => format!("{name}[{index}]"),
        }
    }
}

pub struct World<'a> {
    pub recipe: &'a Recipe,
    pub conditions: &'a Conditions<'a>,
    named: FxHashMap<InputCell, u64>,
    pub bytes: FxHashMap<(BufferKey, u64), u8>,
    /// In the order in which they were first read.
    pub read: Vec<Input>,
    /// The instruction at hand, if it runs for the first time, and what such instructions have read in this run.
    pub(super) reader: Option<Inst>,
    pub(super) readers: Vec<(Inst, InputCell)>,
}

impl<'a> World<'a> {
    pub fn new(recipe: &'a Recipe, conditions: &'a Conditions<'a>) -> World<'a> {
        let (named, bytes, read, reader, readers) = Default::default();
        World { recipe, conditions, named, bytes, read, reader, readers }
    }

    pub(super) fn note_read(&mut self, place: impl FnOnce() -> InputCell) {
        self.readers.extend(self.reader.filter(|_| self.readers.len() < MOST_READERS).map(|inst| (inst, place())));
    }

    pub fn hash(&self, value: impl Hash) -> u64 {
        hash((self.recipe.seed, value))
    }

    /// That of every runtime array.
    pub fn length(&self) -> u64 {
        let matters = self.conditions.measures_arrays || self.conditions.is_for_device();
        if matters { self.recipe.style.length } else { UNMEASURED_LENGTH }
    }

    /// A device runs the defaults.
    pub fn specialises(&self) -> bool {
        let is_constant = |place: &InputCell| matches!(&place.0, Source::Named(name) if **name == *SPECIALISATION);
        (self.recipe.specialises || self.recipe.chosen.keys().any(is_constant)) && !self.conditions.is_for_device()
    }

    fn make_up(&self, place: &InputCell, ty: Numeric) -> u64 {
        let bits = self.recipe.value(place, ty);
        let is_barred =
            self.conditions.fast_math && ty.class == Class::Float && !float_value(ty.width, bits).is_finite();
        if is_barred { float_bits(ty.width, 1.0) } else { bits }
    }

    /// A scalar of a stage's input, or of anything else that has a name.
    pub fn input(&mut self, name: &Rc<str>, index: u64, ty: Numeric) -> u64 {
        self.input_or(name, index, ty, None)
    }

    /// The same, but `usual` unless the recipe chooses this very scalar.
    pub fn input_or(&mut self, name: &Rc<str>, index: u64, ty: Numeric, usual: Option<u64>) -> u64 {
        let place = (Source::Named(name.clone()), index);
        self.note_read(|| place.clone());
        if let Some(bits) = self.named.get(&place) {
            return bits & ty.mask();
        }
        let usual = usual.filter(|_| !self.recipe.chosen.contains_key(&place));
        let bits = usual.unwrap_or_else(|| self.make_up(&place, ty));
        self.named.insert(place.clone(), bits);
        self.read.push(Input { place, ty, bits });
        bits
    }

    pub fn is_chosen(&self, name: &Rc<str>, index: u64) -> bool {
        self.recipe.chosen.contains_key(&(Source::Named(name.clone()), index))
    }

    /// Makes sure that the bytes of a scalar have first contents. Those of an address point somewhere of their own.
    pub fn fill(&mut self, buffer: BufferKey, offset: u64, ty: Numeric, is_address: bool) {
        let bytes = (0..u64::from(ty.width / 8)).map(|byte| (buffer, offset.wrapping_add(byte)));
        if bytes.clone().all(|byte| self.bytes.contains_key(&byte)) {
            return;
        }
        let place = (Source::Buffer(buffer), offset);
        let fresh = if is_address { self.hash(&place) >> 40 << 24 } else { self.make_up(&place, ty) };
        let mut bits = 0;
        for (index, byte) in bytes.enumerate() {
            bits |= u64::from(*self.bytes.entry(byte).or_insert(fresh.to_le_bytes()[index])) << (8 * index);
        }
        self.read.push(Input { place, ty, bits });
    }
}

/// A made-up function: an opcode, with its image operands if it has any.
pub type StandIn = (Op, u32);
