//! Memory that the host sees, as bytes.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::World;
use super::buffer_key::BufferKey;
use crate::semantics::flat::Cell;
use crate::spirv::Numeric;

/// What a run has written over the world's contents.
#[derive(Default)]
pub struct Buffers {
    /// Each with the flag of the cell that it is from.
    bytes: FxHashMap<(BufferKey, u64), (u8, u8)>,
    /// The type last stored at each place.
    pub stores: BTreeMap<(BufferKey, u64), Numeric>,
}

/// A boolean has no layout in Vulkan, and is a word in OpenGL.
fn stored(ty: Numeric) -> Numeric {
    if ty == Numeric::BOOL { Numeric::U32 } else { ty }
}

impl Buffers {
    pub fn load(&self, world: &mut World, (buffer, offset): (BufferKey, u64), ty: Numeric) -> Cell {
        let mut cell = Cell { value: 0, undefined: 0 };
        for place in (0..u64::from(stored(ty).width / 8)).rev().map(|byte| (buffer, offset.wrapping_add(byte))) {
            let mut first = || {
                world.bytes.get(&place).copied().unwrap_or_else(|| {
                    world.fill(buffer, offset, stored(ty), false);
                    world.bytes[&place]
                })
            };
            let (byte, flag) = self.bytes.get(&place).copied().unwrap_or_else(|| (first(), 0));
            cell = Cell { value: cell.value << 8 | u64::from(byte), undefined: cell.undefined | u64::from(flag) };
        }
        if ty == Numeric::BOOL { Cell { value: (cell.value != 0).into(), ..cell } } else { cell }
    }

    pub fn store(&mut self, (buffer, offset): (BufferKey, u64), ty: Numeric, cell: Cell) {
        self.stores.insert((buffer, offset), stored(ty));
        for (index, byte) in (0..stored(ty).width / 8).zip(cell.value.to_le_bytes()) {
            self.bytes.insert((buffer, offset.wrapping_add(index.into())), (byte, cell.undefined as u8));
        }
    }
}
