//! Memory that the host sees, as bytes.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::World;
use crate::semantics::flat::Cell;
use crate::spirv::Numeric;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum BufferKey {
    Descriptor {
        set: u32,
        binding: u32,
        element: u64,
    },
    PushConstants,
    /// All that physical addresses point to.
    Device,
    /// The texels of an image that atomics reach, by its handle.
    Texels(u64),
}

impl BufferKey {
    pub fn place(self, offset: u64) -> String {
        match self {
            BufferKey::Descriptor { set, binding, element: 0 } => format!("set {set} binding {binding}, byte {offset}"),
            BufferKey::Descriptor { set, binding, element } => {
                format!("set {set} binding {binding}[{element}], byte {offset}")
            }
            BufferKey::PushConstants => format!("push constants, byte {offset}"),
            BufferKey::Device => format!("address {offset:#x}"),
            BufferKey::Texels(_) => "a texel of an image".into(),
        }
    }
}

/// What a run has written over the world's contents.
#[derive(Default)]
pub struct Buffers {
    /// `None` for an undefined byte.
    bytes: FxHashMap<(BufferKey, u64), Option<u8>>,
    /// The type last stored at each place.
    pub stores: BTreeMap<(BufferKey, u64), Numeric>,
}

/// A boolean has no layout in Vulkan, and is a word in OpenGL.
fn stored(ty: Numeric) -> Numeric {
    if ty == Numeric::BOOL { Numeric::U32 } else { ty }
}

impl Buffers {
    pub fn load(&self, world: &mut World, (buffer, offset): (BufferKey, u64), ty: Numeric) -> Cell {
        let places = (0..u64::from(stored(ty).width / 8)).map(|byte| (buffer, offset.wrapping_add(byte)));
        if !places.clone().all(|place| self.bytes.contains_key(&place)) {
            world.fill(buffer, offset, stored(ty), false);
        }
        let byte = |place| self.bytes.get(&place).copied().unwrap_or_else(|| world.bytes.get(&place).copied());
        let bits = places.rev().try_fold(0, |bits: u64, place| Some(bits << 8 | u64::from(byte(place)?)));
        let value = bits.map(|bits| if ty == Numeric::BOOL { (bits != 0).into() } else { bits });
        Cell { value: value.unwrap_or(0), undefined: value.is_none().into() }
    }

    pub fn store(&mut self, (buffer, offset): (BufferKey, u64), ty: Numeric, cell: Cell) {
        self.stores.insert((buffer, offset), stored(ty));
        for (index, byte) in (0..stored(ty).width / 8).zip(cell.value.to_le_bytes()) {
            self.bytes.insert((buffer, offset.wrapping_add(index.into())), (cell.undefined == 0).then_some(byte));
        }
    }
}
