//! Comparing on a device. The interpreter still runs the first module: it finds inputs on which that is defined, and
//! tells which outputs are.

use std::collections::BTreeMap;

use rspirv::spirv::{Capability, StorageClass};

use super::{Agreement, Comparison, Mismatch, Pair, difference};
use crate::running::{BufferKey, Results, World};
use crate::semantics::flat::Cell;

use crate::spirv::{Id, Module, Numeric, Op, operands};

const MAX_BYTES: u64 = 1 << 26;
const MAX_ELEMENTS: u64 = 64;

#[derive(Clone)]
pub struct Contents {
    pub is_uniform: bool,
    pub bytes: Vec<u8>,
}

pub type Memory = BTreeMap<BufferKey, Contents>;

/// Runs an entry point in some workgroups along x, and updates the memory.
pub type Device<'a> = &'a mut dyn FnMut(&Module, &str, u32, &mut Memory) -> Result<(), String>;

/// Whether a device is opened with the feature for a capability, if it has it.
fn is_core(capability: Capability) -> bool {
    use Capability::*;
    let number = capability as u32;
    (GroupNonUniform as u32..=GroupNonUniformQuad as u32).contains(&number)
        || (StorageBuffer16BitAccess as u32..=StoragePushConstant16 as u32).contains(&number)
        || (StorageBuffer8BitAccess as u32..=StoragePushConstant8 as u32).contains(&number)
        || matches!(capability, Matrix | Shader | Float16 | Float64 | Int8 | Int16 | Int64 | Int64Atomics)
        || matches!(capability, VariablePointers | VariablePointersStorageBuffer | ShaderNonUniform)
        || matches!(capability, VulkanMemoryModel | VulkanMemoryModelDeviceScope | SignedZeroInfNanPreserve)
        || matches!(capability, UniformBufferArrayDynamicIndexing | StorageBufferArrayDynamicIndexing)
}

fn read(memory: &Memory, (buffer, offset): (BufferKey, u64), ty: Numeric) -> Option<Cell> {
    let bytes = memory.get(&buffer)?.bytes.get(offset as usize..)?.get(..usize::from(ty.width / 8))?;
    Some(Cell { value: bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)), undefined: 0 })
}

impl Pair<'_> {
    pub(super) fn on_device(
        &self,
        device: &mut Device,
        expected: &Results,
        world: &mut World,
        agreement: &mut Agreement,
    ) -> Result<Option<Mismatch>, Comparison> {
        let mut memory = Memory::new();
        for side in 0..2 {
            self.add_buffers(side, expected, world, &mut memory)
                .map_err(|why| Comparison::Undecided(side, why.into()))?;
        }
        for (&(buffer, offset), &byte) in &world.bytes {
            memory
                .get_mut(&buffer)
                .and_then(|it| it.bytes.get_mut(offset as usize))
                .into_iter()
                .for_each(|it| *it = byte);
        }
        let mut memories = [memory.clone(), memory];
        for (side, memory) in memories.iter_mut().enumerate() {
            let ran = device(self.shaders[side].module, &self.entries[side].name, expected.groups, memory);
            ran.map_err(|why| Comparison::Undecided(side, format!("can't be run: {why}")))?;
        }
        let [first, mut second] = memories;
        for (&place @ (buffer, offset), &ty) in &expected.buffers.stores {
            let Some((ours, theirs)) = read(&first, place, ty).zip(read(&second, place, ty)) else { continue };
            let (meant, name) = (expected.buffers.load(world, place, ty), || buffer.place(offset));
            if let Some(mismatch) = self.mismatch(ty, Cell { value: ours.value, ..meant }, theirs, name) {
                return Ok(Some(mismatch));
            }
            if !expected.has_stand_ins
                && !expected.has_race
                && meant.undefined == 0
                && agreement.device_differs.is_none()
            {
                agreement.witnessed += 1;
                let mismatch = self.mismatch(ty, meant, ours, name);
                agreement.device_differs = mismatch.map(|it| difference(self.entries[0], it, world.read.clone()));
            }
            let judged = offset as usize..offset as usize + usize::from(ty.width / 8);
            second
                .entry(buffer)
                .and_modify(|it| it.bytes[judged.clone()].copy_from_slice(&first[&buffer].bytes[judged]));
        }
        Ok(first.iter().zip(second.values()).find_map(|((buffer, ours), theirs)| {
            let offset = ours.bytes.iter().zip(&theirs.bytes).position(|(a, b)| a != b)?;
            Some((buffer.place(offset as u64), ours.bytes[offset].to_string(), theirs.bytes[offset].to_string()))
        }))
    }

    /// Makes room for all that a module may reach.
    fn add_buffers(
        &self,
        side: usize,
        expected: &Results,
        world: &World,
        memory: &mut Memory,
    ) -> Result<(), &'static str> {
        let (shader, module) = (&self.shaders[side], self.shaders[side].module);
        if !self.entries[side].is_compute() {
            return Err("has a stage other than compute, which only the interpreter runs");
        }
        let handles =
            module.with_op(Op::Variable).any(|inst| module.operand(inst, 0) == StorageClass::UniformConstant as u32);
        if handles {
            return Err("has images or samplers, which only the interpreter runs");
        }
        let mut capabilities = module.with_op(Op::Capability).map(|inst| Capability::from_u32(module.operand(inst, 0)));
        let mut imports = module.with_op(Op::ExtInstImport).map(|inst| operands::string(module.operands(inst)));
        if !capabilities.all(|it| it.is_some_and(is_core)) || imports.any(|name| name.starts_with("SPV_")) {
            return Err("has addresses or a device extension, which only the interpreter runs");
        }
        let count = |ty: Id| module.part_count(ty).or(expected.lengths.get(&ty).copied()).unwrap_or(world.length);
        for resource in module.with_op(Op::Variable).filter_map(|inst| shader.resource(module.result(inst))) {
            let block = shader.innermost(resource.ty);
            let size = shader
                .extent(block, count)
                .filter(|&size| size <= MAX_BYTES)
                .ok_or("has a buffer of no usable size")?;
            let elements = if block == resource.ty { Some(1) } else { module.part_count(resource.ty) };
            for element in 0..elements.filter(|&it| it <= MAX_ELEMENTS).ok_or("has too long an array of buffers")? {
                let key = match resource.key {
                    BufferKey::Descriptor { set, binding, .. } => BufferKey::Descriptor { set, binding, element },
                    key => key,
                };
                let bytes =
                    &mut memory.entry(key).or_insert(Contents { is_uniform: resource.is_uniform, bytes: vec![] }).bytes;
                bytes.resize(bytes.len().max(size.next_multiple_of(4) as usize), 0);
            }
        }
        Ok(())
    }
}
